"""Choosing the turn that an entry came from."""

from collections.abc import Sequence

from memgit.conversations.turns import Turn
from memgit.text.support import has_words_of


def deciding_turn(claim: str, turns: Sequence[Turn]) -> Turn | None:
    """Return the first report of `claim` among the consecutive turns that led up to its being written, if any."""
    return next((turn for turn in turns if not turn.is_echo and has_words_of(turn.text, claim)), None)
