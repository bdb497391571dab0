"""Whether a piece of evidence really says what an entry claims, and in which lines."""

from memgit.text.support.lines import has_words_of, statements, supporting_lines
from memgit.text.support.sides import sides_with
from memgit.text.support.stance import Stance, stance_of
from memgit.text.support.standing import void_lines

__all__ = ["Stance", "has_words_of", "sides_with", "stance_of", "statements", "supporting_lines", "void_lines"]
