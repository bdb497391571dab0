"""Finding the texts that share rare terms, without comparing every text with every other."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from memgit.text.tokens import terms

_MAX_POSTINGS = 60
_RAREST_TERMS = 12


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
        known = sorted((len(self._postings[key]), key) for key in _keys(text) if key in self._postings)
        scores: Counter[int] = Counter()
        for count, key in known[:_RAREST_TERMS]:
            for position in self._postings[key][-_MAX_POSTINGS:]:
                scores[position] += 1000 // (count + 2) + 1
        return [position for position, _ in scores.most_common(most)]


def _keys(text: str) -> set[str]:
    """The terms, and the words as one key, which finds a twin that differs only in common numbers."""
    found = terms(text)
    return {*found, " ".join(sorted(term for term in found if term[0].isalpha()))}
