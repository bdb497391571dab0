"""Whether one text is a later wording of another. This follows an entry; it never merges two."""

from collections.abc import Sequence

from memgit.text.index import NeighbourIndex
from memgit.text.subjects import Match, match_subjects
from memgit.text.tokens import terms

# The least similarity at which a new text counts as a rewording of an old one.
_MIN_SIMILARITY = 0.5
_MIN_OVERLAP_IN_PLACE = 0.3
# What the subjects of two texts add to their overlap, or take from it.
_SAME_SUBJECT_BONUS = 0.4
_OTHER_SUBJECT_PENALTY = 0.15


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """Return 0 to 1: the mean of the shared part of the smaller set and that of both sets together."""
    if not first or not second:
        return 0.0
    shared = len(first & second)
    of_smaller_set = shared / min(len(first), len(second))
    of_both_sets = 2 * shared / (len(first) + len(second))
    return (of_smaller_set + of_both_sets) / 2


def similarity(older: str, newer: str) -> float:
    """Score how likely it is that `newer` was written by changing `older`."""
    match = match_subjects(older, newer)
    if match is Match.OTHER_KEY:
        return 0.0
    score = overlap(terms(older), terms(newer))
    if match is Match.SAME:
        return score + _SAME_SUBJECT_BONUS
    if match is Match.OTHER:
        return score - _OTHER_SUBJECT_PENALTY
    return score


def could_stand_for(older: str, newer: str) -> bool:
    """Whether a text that was put just where another stood has enough of it to be its rewording."""
    if match_subjects(older, newer) is Match.OTHER_KEY:
        return False
    return overlap(terms(older), terms(newer)) >= _MIN_OVERLAP_IN_PLACE


def match_rewordings(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Pair positions in `old` and `new`, each at most once, the most similar first."""
    if not old or not new:
        return []
    index = NeighbourIndex(old)
    scores = {}
    for new_position, text in enumerate(new):
        for old_position in index.neighbours(text):
            score = similarity(old[old_position], text)
            if score >= _MIN_SIMILARITY:
                scores[old_position, new_position] = score

    new_by_old: dict[int, int] = {}
    taken = set()
    for old_position, new_position in sorted(scores, key=lambda pair: (-scores[pair], pair)):
        if old_position not in new_by_old and new_position not in taken:
            new_by_old[old_position] = new_position
            taken.add(new_position)
    return list(new_by_old.items())
