"""Guessing which passage a fact came from, in history that recorded no source.

BM25 picks a few passages, and each is then read line by line. Its *support* is how much of the entry it says, where 1
is a line with all of the entry's terms. Unless some passage has enough support, the origin is unknown. Of those that
do, the one that reads most like a first report wins: Monday's "relay moved to port 2525" beats Tuesday's "reminder:
the relay is on port 2525", even if the entry was worded after Tuesday's.

Each constant is pinned by a case in tests/history/test_inference.py.

It matches words and does not see a "not". So it misses a loose paraphrase, and can take a close echo for the report.
"""

import heapq
import math
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from memgit.history.evidence.kind import Passage
from memgit.history.index.postings import Match, Pool, Ranking, Spot
from memgit.history.library import Library
from memgit.patterns import lazy_pattern
from memgit.text.search_terms import search_terms, telling_terms
from memgit.text.subjects import read_claim
from memgit.text.support import statements
from memgit.text.tokens import is_value

# Which passages are read closely: the best by BM25, and the earliest of the good, which echoes would crowd out.
_BEST_MATCHES = 16
_EARLIEST_MATCHES = 4
_GOOD_MATCH_SHARE = 0.5

# What counts towards support, beside the best line. `read_closely` has the sum.
_BM25 = 0.2
_NEIGHBOURING_LINES = 0.4
_SAME_PHRASES = 0.5
_SAME_COMMIT_FACTOR = 2
_NAMED_DAY = 0.1
_AGE = -0.25
_MAX_AGE_DAYS = 14
_PASSAGES_IN_A_FULL_DAY = 8
_MIN_SUPPORT = 0.35
_MIN_MATCHED_TERMS = 3
_MAX_CHANCE_MATCHES = 3
_SHORT_ENTRY_TERMS = 10

# A first report goes before an echo: what a passage loses for its length or for repeating, and what makes an echo.
_LENGTH = -0.4
_SAID_BEFORE = -0.3
_ECHO_SHARE = 0.85
_QUOTE_ECHO_SHARE = 0.5
_SUMMARY_NAME = lazy_pattern(r"brief|heartbeat|recap|standup|summary")
_CONSOLIDATION_NAME = lazy_pattern(r"reflect(?:ions?)?\b|consolidat")

_MAX_ORIGINS = 3
_CACHED_PASSAGES = 2048


class Scene(NamedTuple):
    """What history says of the moment at which something was written."""

    pool: Pool
    is_timed: bool = False
    """Whether it was learned where the pool ends. That is not known after a folder was imported."""
    written_with: Collection[Spot] = ()


class OriginQuery(NamedTuple):
    """An entry's text, and what is known of the change to it whose origin is wanted."""

    text: str
    scene: Scene
    own_day: date | None = None
    """The day that the entry gives as its own."""
    new_values: frozenset[str] = frozenset()
    """Values that took the place of others."""

    @property
    def is_short(self) -> bool:
        """A longer entry makes several claims, so that one value can change and the rest keep their evidence."""
        return len(set(search_terms(self.text))) < _SHORT_ENTRY_TERMS


class _Candidate(NamedTuple):
    spot: Spot
    passage: Passage
    matched: frozenset[str]
    best_line: frozenset[str]
    """The entry's terms in the heading and the one line that has most of them."""
    nearby: frozenset[str]
    """The same for a line and its two neighbours."""
    support: float
    focus: float
    """High for a short passage that speaks of little else. A digest of many things repeats, and seldom reports."""
    is_quote: bool
    """It has the entry's terms side by side, in their order."""
    is_pinned: bool
    """The entry names its day, or was written with it and it is no summary. Only another such can take its place."""

    @property
    def order(self) -> tuple[date, int]:
        return self.passage.day or date.max, self.passage.line


def infer_origins(query: OriginQuery, library: Library) -> list[Spot]:
    """Return up to three passages that may be the origin, best first; none if the evidence is weak."""
    wanted = telling_terms(query.text)
    ranking = library.rank(query.scene.pool, set(wanted), lambda scores: scores.best(_BEST_MATCHES, _GOOD_MATCH_SHARE))
    matches = _shortlist(ranking.matches)
    passages = library.passages_at([match.spots[0] for match in matches])

    search = _Search(query, wanted, ranking)
    candidates = list(filter(None, map(search.read_closely, matches, passages)))
    # What reports the entry's new value comes before what says more of its old state.
    updates = [candidate for candidate in candidates if not candidate.nearby.isdisjoint(query.new_values)]
    if any(map(_is_supported, updates)):
        candidates = updates
    elif not any(map(_is_supported, candidates)):
        return []
    ranked = sorted(candidates, key=lambda candidate: -search.score(candidate, candidates))
    spots: dict[tuple[str, str], Spot] = {}
    for candidate in [search.first_report(ranked), *filter(_is_supported, ranked)]:
        spots.setdefault((candidate.passage.ref, candidate.passage.heading), candidate.spot)
    return list(spots.values())[:_MAX_ORIGINS]


def _is_supported(candidate: _Candidate) -> bool:
    return candidate.support >= _MIN_SUPPORT


def _shortlist(matches: Sequence[Match]) -> list[Match]:
    others = matches[_BEST_MATCHES:]
    earliest = heapq.nsmallest(_EARLIEST_MATCHES, others, key=lambda match: match.day or date.max)
    return [*matches[:_BEST_MATCHES], *earliest]


class _Search:
    """One entry against one pool of passages, which decides how rare each term is."""

    def __init__(self, query: OriginQuery, wanted: Sequence[str], ranking: Ranking) -> None:
        self._query = query
        self._wanted = frozenset(wanted)
        self._phrases = set(pairwise(wanted))
        self._ranking = ranking
        self._total_weight = self._weight(self._wanted)
        self._values = frozenset(filter(is_value, wanted))

    def read_closely(self, match: Match, passage: Passage) -> _Candidate | None:
        """Return None for a passage that cannot be the origin."""
        lines = _terms_by_line(passage.text)
        found = [self._wanted.intersection(line) for line in lines]
        matched = frozenset(chain(*found))
        is_same_commit = any(spot in self._query.scene.written_with for spot in match.spots)
        # A job that rewrites memory reports that it did, which is no evidence for what it wrote.
        if is_same_commit and _CONSOLIDATION_NAME.search(passage.ref):
            return None
        if not self._is_enough(matched) or self._is_by_chance(matched, passage.day):
            return None

        in_heading = self._wanted.intersection(search_terms(passage.heading))
        with_neighbours = [in_heading.union(*found[max(line - 1, 0) : line + 2]) for line in range(len(found))]
        best_line = max((in_heading | terms for terms in found), key=self._weight)
        nearby = max(with_neighbours, key=self._weight)
        terms = list(chain(*lines))
        is_named_day = self._names(passage.day)

        said = self._weight(best_line) + _NEIGHBOURING_LINES * (self._weight(nearby) - self._weight(best_line))
        support = (said + _BM25 * match.score) / self._total_weight
        phrases = self._phrases.intersection(pairwise(terms))
        support += _SAME_PHRASES * len(phrases) / len(self._wanted)
        support *= _SAME_COMMIT_FACTOR if is_same_commit else 1
        support += _NAMED_DAY * is_named_day + _AGE * math.log1p(self._age_days(passage.day))

        on_topic = sum(map(self._wanted.__contains__, terms)) / len(terms)
        focus = on_topic + _LENGTH * math.log1p(len(terms) / self._ranking.average_length)
        is_quote = best_line == self._wanted and phrases == self._phrases
        is_pinned = is_named_day or (is_same_commit and not _SUMMARY_NAME.search(passage.ref))
        return _Candidate(match.spots[0], passage, matched, best_line, nearby, support, focus, is_quote, is_pinned)

    def score(self, candidate: _Candidate, candidates: Sequence[_Candidate]) -> float:
        earlier = [other for other in candidates if other.order < candidate.order]
        said_before = max((self._share(other.matched, candidate.matched) for other in earlier), default=0)
        return candidate.support + candidate.focus + _SAID_BEFORE * said_before

    def first_report(self, ranked: Sequence[_Candidate]) -> _Candidate:
        """Return the best that has support, or the earlier one that it echoes, or the one that this echoes in turn."""
        best = next(filter(_is_supported, ranked))
        while echoed := next((other for other in ranked if self._is_echo(best, other)), None):
            best = echoed
        return best

    def _is_enough(self, matched: frozenset[str]) -> bool:
        """Whether these terms could be more than chance, and more than a report of another value."""
        if not matched.isdisjoint(self._query.new_values):
            return len(matched) > 1
        needs_one_of = self._query.new_values or self._values
        if self._query.is_short and needs_one_of and matched.isdisjoint(needs_one_of):
            return False
        # One term of one, two of up to four, and from there the minimum.
        return len(matched) >= min(math.sqrt(len(self._wanted)), _MIN_MATCHED_TERMS)

    def _is_by_chance(self, matched: frozenset[str], day: date | None) -> bool:
        """Whether these are so few terms, and so common, that several passages as recent would have them anyway."""
        if len(matched) >= _MIN_MATCHED_TERMS:
            return False
        days = self._ranking.days
        older = bisect_left(days, day.toordinal()) if day and self._query.scene.is_timed else 0
        # A term's rarity is the logarithm of the odds against a passage having it.
        return (len(days) - older) * math.exp(-self._weight(matched)) > _MAX_CHANCE_MATCHES

    def _is_echo(self, later: _Candidate, earlier: _Candidate) -> bool:
        if earlier.order >= later.order or (later.is_pinned and not earlier.is_pinned):
            return False
        share = self._share(earlier.best_line, later.nearby)
        # A reminder repeats an entry word for word, where the report had words of its own.
        if later.is_quote and _is_supported(earlier) and self._is_about_the_same(earlier):
            return share >= _QUOTE_ECHO_SHARE
        return share >= _ECHO_SHARE

    def _is_about_the_same(self, candidate: _Candidate) -> bool:
        """A line on the port of production has most of an entry on that of staging, and is no report of it."""
        subject = set(telling_terms(read_claim(self._query.text).subject))
        has_subject = not subject or len(subject & candidate.matched) > len(subject - candidate.matched)
        return has_subject and candidate.nearby >= self._values

    def _names(self, day: date | None) -> bool:
        return day is not None and (day == self._query.own_day or f"@{day:%m-%d}" in self._wanted)

    def _age_days(self, day: date | None) -> float:
        """Most entries come from the latest logs. Quiet days count for less, as they hold few chance matches."""
        if day is None or not self._query.scene.is_timed:
            return 0
        days = self._ranking.days
        later_passages = len(days) - bisect_right(days, day.toordinal())
        return min(days[-1] - day.toordinal(), later_passages / _PASSAGES_IN_A_FULL_DAY, _MAX_AGE_DAYS)

    def _share(self, had: frozenset[str], of: frozenset[str]) -> float:
        return self._weight(had & of) / self._weight(of)

    def _weight(self, terms: Iterable[str]) -> float:
        # The order of a set varies from run to run, and `fsum` gives one result whatever the order.
        return math.fsum(map(self._ranking.rarities.__getitem__, terms))


@lru_cache(maxsize=_CACHED_PASSAGES)
def _terms_by_line(text: str) -> list[list[str]]:
    return list(map(telling_terms, statements(text)))
