"""Ranking texts against a query, by BM25."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from memgit.text.tokens import term_list

_SATURATION = 1.2
_LENGTH_WEIGHT = 0.75


class Ranker:
    """Give `only` if there will be one query: then no other term is kept in memory."""

    def __init__(
        self, texts: Sequence[str], split: Callable[[str], list[str]] = term_list, *, only: str | None = None
    ) -> None:
        self._split = split
        kept = None if only is None else set(split(only))
        self._postings: dict[str, dict[int, int]] = defaultdict(dict)
        self._lengths = []
        for position, text in enumerate(texts):
            found = split(text)
            self._lengths.append(len(found))
            for term, count in Counter(found if kept is None else filter(kept.__contains__, found)).items():
                self._postings[term][position] = count

    def rank(self, query: str) -> list[tuple[int, float]]:
        """Return the position and score of each text that has a term of `query`, best first."""
        total = len(self._lengths)
        average = max(sum(self._lengths) / max(total, 1), 1.0)
        wanted = set(self._split(query))
        scores: dict[int, float] = defaultdict(float)
        matched: Counter[int] = Counter()
        for term in sorted(wanted):
            postings = self._postings.get(term, {})
            rarity = math.log(1 + (total - len(postings) + 0.5) / (len(postings) + 0.5))
            for position, count in postings.items():
                length = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * self._lengths[position] / average
                scores[position] += rarity * count * (_SATURATION + 1) / (count + _SATURATION * length)
                matched[position] += 1
        # People expect a text with all their words to come before one that repeats a few.
        ranked = [(position, score * matched[position] / len(wanted)) for position, score in scores.items()]
        return sorted(ranked, key=lambda pair: (-pair[1], pair[0]))
