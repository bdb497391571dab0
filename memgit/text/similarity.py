"""Whether one text is a later wording of another. This follows an entry; it never merges two."""

from collections.abc import Sequence

from memgit.text.index import NeighbourIndex
from memgit.text.subjects import Match, match_subjects
from memgit.text.tokens import terms

_MIN_SIMILARITY = 0.5


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """Return 0 to 1: mostly how much of the smaller set is in the larger, a little how alike in size."""
    if not first or not second:
        return 0.0
    shared = len(first & second)
    return 0.6 * shared / min(len(first), len(second)) + 0.8 * shared / (len(first) + len(second))


def similarity(older: str, newer: str) -> float:
    """Score how likely it is that `newer` was written by changing `older`."""
    score = overlap(terms(older), terms(newer))
    match = match_subjects(older, newer)
    if match is Match.OTHER_KEY:
        return 0.0
    if match is Match.SAME:
        return 0.45 + 0.6 * score
    return score - 0.15 if match is Match.OTHER else score


def match_rewordings(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Pair positions in `old` and `new`, each at most once, the closest kin first."""
    if not old or not new:
        return []
    index = NeighbourIndex(old)
    scored = [(similarity(old[o], text), o, n) for n, text in enumerate(new) for o in index.neighbours(text)]
    pairs: dict[int, int] = {}
    taken = set()
    for score, o, n in sorted(scored, key=lambda row: (-row[0], row[1], row[2])):
        if score >= _MIN_SIMILARITY and o not in pairs and n not in taken:
            pairs[o] = n
            taken.add(n)
    return list(pairs.items())
