"""BM25: the one measure of how rare a term is, and of how well a text matches a query."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from memgit.text.search_terms import search_terms

# BM25's k1: how soon further repeats of a term stop raising the score.
_SATURATION = 1.2
# BM25's b: how much a long text is marked down.
_LENGTH_WEIGHT = 0.75
# A term that is in all of three texts is not thereby common, so this many others are taken to lack it.
_UNSEEN_TEXTS = 30


class Scores(NamedTuple):
    """Texts go by their numbers. One with no term of the query is left out."""

    by_text: dict[int, float]
    matched: Counter[int]
    """How many of the query's terms each text has."""
    rarities: dict[str, float]
    average_length: float

    def best(self, count: int, share: float = 1) -> list[int]:
        """Return the best `count` texts, any that tie with them, and any that have this `share` of the top score."""
        top = heapq.nlargest(count, self.by_text.values())
        least = min(top[-1], share * top[0]) if top else 0
        return [text for text, score in self.by_text.items() if score >= least]


def rarity(texts_with_term: int, text_count: int) -> float:
    return math.log(1 + (text_count + _UNSEEN_TEXTS - texts_with_term + 0.5) / (texts_with_term + 0.5))


def mean_length(total_length: int, text_count: int) -> float:
    return max(total_length / max(text_count, 1), 1.0)


def most_added_by(term_rarity: float) -> float:
    """No text gets as much as this for a term, however often it has it."""
    return term_rarity * (_SATURATION + 1)


def score_texts(postings: Mapping[str, Mapping[int, int]], lengths: Mapping[int, int]) -> Scores:
    """`postings` has each term of the query, and how often each text has it. Only the texts in `lengths` count."""
    having = _texts_having(postings, lengths)
    rarities = {term: rarity(len(texts), len(lengths)) for term, texts in having.items()}
    return _score(postings, having, lengths, rarities, mean_length(sum(lengths.values()), len(lengths)))


def score_part(
    postings: Mapping[str, Mapping[int, int]],
    lengths: Mapping[int, int],
    rarities: dict[str, float],
    average_length: float,
) -> Scores:
    """Like `score_texts`, for some texts of a larger collection, in which the last two were measured."""
    return _score(postings, _texts_having(postings, lengths), lengths, rarities, average_length)


def _texts_having(postings: Mapping[str, Mapping[int, int]], lengths: Mapping[int, int]) -> dict[str, set[int]]:
    # A sum of floats depends on its order, and a set's order differs from run to run.
    return {term: postings[term].keys() & lengths.keys() for term in sorted(postings)}


def _score(
    postings: Mapping[str, Mapping[int, int]],
    having: Mapping[str, set[int]],
    lengths: Mapping[int, int],
    rarities: dict[str, float],
    average_length: float,
) -> Scores:
    fixed = _SATURATION * (1 - _LENGTH_WEIGHT)
    per_term = _SATURATION * _LENGTH_WEIGHT / average_length
    by_text: dict[int, float] = defaultdict(float)
    matched: Counter[int] = Counter()
    for term, texts in having.items():
        counts = postings[term]
        weight = most_added_by(rarities[term])
        for text in texts:
            count = counts[text]
            by_text[text] += weight * count / (count + fixed + per_term * lengths[text])
        matched.update(texts)
    return Scores(by_text, matched, rarities, average_length)


def favouring_complete(score: float, matched: int, wanted: int) -> float:
    """People expect a text with all their words to come before one that repeats a few."""
    return score * matched / wanted


class Ranker:
    """Ranks a few texts that are at hand. The passages of a store are in its index."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._postings: dict[str, dict[int, int]] = defaultdict(dict)
        self._lengths: dict[int, int] = {}
        for position, text in enumerate(texts):
            found = search_terms(text)
            self._lengths[position] = len(found)
            for term, count in Counter(found).items():
                self._postings[term][position] = count

    def rank(self, query: str) -> list[tuple[int, float]]:
        """Return the position and score of each text that has a term of `query`, best first."""
        wanted = set(search_terms(query))
        scores = score_texts({term: self._postings.get(term, {}) for term in wanted}, self._lengths)
        ranked = [
            (position, favouring_complete(score, scores.matched[position], len(wanted)))
            for position, score in scores.by_text.items()
        ]
        return sorted(ranked, key=lambda scored: (-scored[1], scored[0]))
