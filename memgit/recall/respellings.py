"""Names that are one series although they are spelled apart: Fix-Lawn_Mower and Lawn_Mowers-Fixing."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from memgit.recall.names import series_key
from memgit.text.tokens import stem

_DIRECTIONS = frozenset(("to", "from", "into", "onto", "before", "after", "over", "without"))
# After these a plural takes "es", whose e is then no part of the word.
_HISSING_ENDINGS = ("s", "x", "z", "ch", "sh", "o")


class Gist(NamedTuple):
    """What the respellings of a name share.

    `bonds` are the pairs of words whose order carries meaning, so that Move-Redis_to_Valkey is not
    Move-Valkey_to_Redis, and Pin-Node_18-Ruby_3 is not Pin-Node_3-Ruby_18.
    """

    stems: tuple[str, ...]
    bonds: frozenset[tuple[str, str]]


def gist_of(name: str) -> Gist:
    stems = [stem(word) for word in _words(name)]
    return Gist(tuple(sorted(stems)), frozenset(_find_bonds(stems)))


def has_same_words(name: str, other: str) -> bool:
    """Of two names with one gist, whether they differ only by endings. A stem alone takes "pipe" for "pip"."""
    pairs = zip(sorted(_words(name), key=stem), sorted(_words(other), key=stem), strict=True)
    return all(_is_same_word(first, second) for first, second in pairs)


def _words(name: str) -> list[str]:
    return [word for word in series_key(name).split("-") if word != "the"]


def _find_bonds(stems: list[str]) -> Iterator[tuple[str, str]]:
    directions = {stem(word) for word in _DIRECTIONS}
    numbers = [word for word in stems if word[:1].isdigit()]
    for first, second in pairwise(stems):
        if first in directions or (len(numbers) > 1 and second in numbers):
            yield first, second


def _is_same_word(first: str, second: str) -> bool:
    # A verb's ending takes the place of a final e, so the word no longer shows whether it had one.
    if first.endswith(("ing", "ed")) or second.endswith(("ing", "ed")):
        return True
    shorter, longer = sorted((first, second), key=len)
    plurals = [f"{shorter}s", f"{shorter.removesuffix('y')}ies"]
    if shorter.endswith(_HISSING_ENDINGS):
        plurals.append(f"{shorter}es")
    return longer == shorter or longer in plurals or longer.endswith("ings")
