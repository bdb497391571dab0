"""Finding the texts that share rare terms, without comparing every text with every other."""

import heapq
from collections import defaultdict
from collections.abc import Sequence

from memgit.text.ranking import rarity
from memgit.text.tokens import terms

# A lookup uses this many of a text's keys, the rarest, and for each this many of the latest texts that have it.
_MAX_KEYS = 12
_MAX_POSTINGS = 60


class NeighbourIndex:
    """Each lookup reads a bounded number of postings, so finding all pairs takes linear time."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._postings: dict[str, list[int]] = defaultdict(list)
        self._size = 0
        for text in texts:
            self.add(text)

    def add(self, text: str) -> None:
        """Give `text` the next position."""
        for key in _keys(text):
            self._postings[key].append(self._size)
        self._size += 1

    def neighbours(self, text: str, most: int = 8) -> list[int]:
        """Return the positions of the texts most like `text`, best first."""
        rarest_first = sorted((len(self._postings[key]), key) for key in _keys(text) if key in self._postings)
        scores: dict[int, float] = defaultdict(float)
        for text_count, key in rarest_first[:_MAX_KEYS]:
            # Both texts have the key, and each weighs it by its rarity.
            weight = rarity(text_count, self._size) ** 2
            for position in self._postings[key][-_MAX_POSTINGS:]:
                scores[position] += weight
        return heapq.nlargest(most, scores, key=scores.__getitem__)


def _keys(text: str) -> set[str]:
    """Return the terms, and all the words as one key, which finds a twin that differs only in common numbers."""
    found = terms(text)
    words = sorted(term for term in found if term[0].isalpha())
    return {*found, " ".join(words)}
