"""Whether one text is a later wording of another. This follows an entry; it never merges two."""

from collections.abc import Sequence

from memgit.text.index import NeighbourIndex
from memgit.text.subjects import Match, match_subjects
from memgit.text.tokens import terms

# The least similarity at which a new text counts as a rewording of an old one.
_MIN_SIMILARITY = 0.5
_MIN_OVERLAP_IN_PLACE = 0.3
# The two parts of an overlap. The second is at most a half before it is weighted, so equal sets score 1.
_SMALLER_SET_WEIGHT = 0.6
_BOTH_SETS_WEIGHT = 0.8
# Texts with the same subject start from this score, and their overlap adds to it with this weight.
_SAME_SUBJECT_SCORE = 0.45
_SAME_SUBJECT_OVERLAP_WEIGHT = 0.6
_OTHER_SUBJECT_PENALTY = 0.15


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """Return 0 to 1: mostly how much of the smaller set is in the larger, a little how alike in size."""
    if not first or not second:
        return 0.0
    shared = len(first & second)
    of_smaller_set = _SMALLER_SET_WEIGHT * shared / min(len(first), len(second))
    of_both_sets = _BOTH_SETS_WEIGHT * shared / (len(first) + len(second))
    return of_smaller_set + of_both_sets


def similarity(older: str, newer: str) -> float:
    """Score, from about 0 to about 1, how likely it is that `newer` was written by changing `older`."""
    match = match_subjects(older, newer)
    if match is Match.OTHER_KEY:
        return 0.0
    score = overlap(terms(older), terms(newer))
    if match is Match.SAME:
        return _SAME_SUBJECT_SCORE + _SAME_SUBJECT_OVERLAP_WEIGHT * score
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
