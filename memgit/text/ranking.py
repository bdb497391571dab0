"""Ranking texts against a query, by BM25."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from memgit.text.tokens import term_list

# BM25's k1: how soon further repeats of a term stop raising the score.
_SATURATION = 1.2
# BM25's b: how much a long text is marked down.
_LENGTH_WEIGHT = 0.75


class Ranker:
    """An index of `texts`, each cut into terms by `split`.

    If there will be one query, give it as `only`: then no other term is kept in memory.
    """

    def __init__(
        self, texts: Sequence[str], split: Callable[[str], list[str]] = term_list, *, only: str | None = None
    ) -> None:
        self._split = split
        # For each term, how often the text at each position has it.
        self._postings: dict[str, dict[int, int]] = defaultdict(dict)
        self._lengths: list[int] = []
        kept = None if only is None else set(split(only))
        for position, text in enumerate(texts):
            found = split(text)
            self._lengths.append(len(found))
            if kept is not None:
                found = [term for term in found if term in kept]
            for term, count in Counter(found).items():
                self._postings[term][position] = count

    def rank(self, query: str) -> list[tuple[int, float]]:
        """Return the position and score of each text that has a term of `query`, best first."""
        text_count = len(self._lengths)
        average_length = max(sum(self._lengths) / max(text_count, 1), 1.0)
        wanted = set(self._split(query))
        scores: dict[int, float] = defaultdict(float)
        terms_matched: Counter[int] = Counter()
        # A sum of floats depends on its order, and a set's order differs from run to run.
        for term in sorted(wanted):
            postings = self._postings.get(term, {})
            rarity = math.log(1 + (text_count - len(postings) + 0.5) / (len(postings) + 0.5))
            for position, count in postings.items():
                length_factor = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * self._lengths[position] / average_length
                scores[position] += rarity * count * (_SATURATION + 1) / (count + _SATURATION * length_factor)
                terms_matched[position] += 1
        # People expect a text with all their words to come before one that repeats a few.
        for position, matched in terms_matched.items():
            scores[position] = scores[position] * matched / len(wanted)
        best_first = sorted(scores, key=lambda position: (-scores[position], position))
        return [(position, scores[position]) for position in best_first]
