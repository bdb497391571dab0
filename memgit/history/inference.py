"""Guessing which log section a fact came from, in history that recorded no source.

1. The entry's terms are weighed: rare ones, and those that the change brought, count most.
2. A section is a candidate if a few of its lines cover enough of that weight. Quoted phrases, its heading
   and its timing add to its score.
3. Echoes give way: if an earlier candidate already has what the best one matched, the earlier one
   reported it first-hand. So Monday's "relay moved to port 2525" beats Tuesday's "reminder: the relay is
   on port 2525", even if the entry was worded after Tuesday's.
"""

import heapq
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from itertools import pairwise
from operator import itemgetter
from sys import intern
from typing import NamedTuple

from memgit.formats.logs import Section
from memgit.patterns import lazy_pattern
from memgit.text.support import statements
from memgit.text.tokens import is_value, is_value_or_date, term_list, terms

# Weighing the entry's terms.
_NEW_TERM_WEIGHT = 2.5
_UNSEEN_TERM_WEIGHT = 0.6
_MIN_POOL_SECTIONS = 30
_LONG_ENTRY_TERMS = 15

# Choosing the sections to read closely, and the lines in them.
_BEST_MATCHES = 48
_EARLIEST_MATCHES = 16
_GOOD_MATCH_SHARE = 0.6
_FOCUS_LINES = 3
_TERMS_PER_EXTRA_LINE = 25
_LONG_LINE_CHARS = 600
_SCATTERED_TERM_DISCOUNT = 0.5
_ON_TOPIC_LINE_SHARE = 0.2

# Coverage is the share of the entry's weight that a section has. This is how much of it a candidate needs.
_MIN_COVERAGE = 0.3
_STRONG_COVERAGE = 0.55
_WORDS_ONLY_COVERAGE = 0.65
_SHORT_ENTRY_TERMS = 12
_COVERAGE_PER_TERM_SHORT = 0.03
_EXPECTED_COVERAGE_RELIEF = 0.1
_FAR_FETCHED_COVERAGE = 0.15
_RECENT_DAYS = 30
_MIN_MATCHED_TERMS = 2
_MIN_QUOTED_PHRASES = 2
_PHRASES_PER_QUOTE = 6

# What each sign adds to a score, on a scale where covering the whole entry gives 1.
_QUOTED = 0.25
_IN_HEADING = 0.3
_WRITTEN_TOGETHER = 0.3
_DATED = 0.2
_NAMED = 0.15
_HEARSAY = -0.06
_OLD_STATE = -0.15
_AGE = -0.04

# How much of a later candidate's match an earlier one must have, for the later to count as its echo.
_HEARSAY_ECHO_SHARE = 0.55
_LIKELY_ECHO_SHARE = 0.7
_UNLIKELY_ECHO_SHARE = 0.85
_SHARPER_FOCUS_RATIO = 1.5

# Shares of the leading candidate's score.
_GOOD_SCORE_SHARE = 0.7
_SHOWN_SCORE_SHARE = 0.4

_CACHED_SECTIONS = 1 << 13

# What a periodic summary tends to be called, and how it words something that it only repeats.
_SUMMARY_NAME = lazy_pattern(
    r"heartbeat|brief|recap|summary|review|reflect|retro|standup|check-?in|health|status|scorecard|tracker|routine"
    r"|planner|priorit|consolidat"
)
_HEARSAY_WORDS = lazy_pattern(
    r"MEMORY\.md|\b(?:already|still|unchanged|carried|carry-?over|carry-?forward|yesterday|previously|earlier"
    r"|as (?:noted|reported|logged)|reminder|known|remains?|no change|flagged|ongoing|recap|same as|dedup)\b",
    re.IGNORECASE,
)
# What a job that rewrites memory tends to be called.
_CONSOLIDATION_NAME = lazy_pattern(r"reflect|consolidat|memory-(?:clean|dedup|prun|maint|updat|review)")


class OriginQuery(NamedTuple):
    """An entry's text, and one change to it whose origin is wanted."""

    text: str
    added: frozenset[str]
    """The terms that the change brought."""
    day: date
    """When the change was made."""
    written_with: Collection[tuple[str, int]] = ()
    """The path and line of each section that the same commit wrote."""
    own_day: date | None = None
    """The day that the entry gives as its own."""
    new_values: Collection[str] = ()
    """Values that took the place of others. A section that has none of them reported the old state."""

    @property
    def is_long(self) -> bool:
        """A long entry makes several claims, so that one value can change and the rest keep their evidence."""
        return len(terms(self.text)) >= _LONG_ENTRY_TERMS


@dataclass(frozen=True)
class OriginCandidate:
    """A log section that may be where an entry came from."""

    section: Section
    coverage: float
    score: float
    matched: frozenset[str]
    focus: float
    """The share of the section that is about the entry."""
    is_hearsay: bool
    """The section seems to repeat what was reported elsewhere."""
    is_dated: bool
    """The entry gives this section's day as its own."""
    is_pinned: bool
    """The entry was written with this section, or names it, so no earlier one can take its place."""

    @property
    def is_strong(self) -> bool:
        return self.coverage >= _STRONG_COVERAGE

    @property
    def day(self) -> date:
        return self.section.log.day

    def is_before(self, other: "OriginCandidate") -> bool:
        return (self.day, self.section.line) < (other.day, other.section.line)


def rank_origins(query: OriginQuery, sections: Sequence[Section]) -> list[OriginCandidate]:
    """Return up to three sections that may be the origin, best first; none if the evidence is weak.

    `sections` are in the order they were written.
    """
    search = _OriginSearch(query, sections)
    candidates = sorted(search.candidates(), key=lambda candidate: -candidate.score)
    best_scoring = itemgetter(0)
    ranked: list[OriginCandidate] = []
    # The other places allow for either mistake: an echo that passed for a report, and the reverse.
    for pick in (search.first_hand, best_scoring, _earliest_good):
        if candidates:
            picked = pick(candidates)
            candidates.remove(picked)
            ranked.append(picked)
    return [candidate for candidate in ranked if candidate.score >= _SHOWN_SCORE_SHARE * ranked[0].score]


def _earliest_good(candidates: Sequence[OriginCandidate]) -> OriginCandidate:
    best = candidates[0]
    good = [candidate for candidate in candidates if candidate.score >= _GOOD_SCORE_SHARE * best.score]
    return min(good, key=lambda candidate: (candidate.is_hearsay, candidate.day), default=best)


class _OriginSearch:
    """One entry against one pool of sections, which decides how rare each term is."""

    def __init__(self, query: OriginQuery, sections: Sequence[Section]) -> None:
        self.query = query
        self.wanted = terms(query.text)
        self.phrases = set(pairwise(term_list(query.text)))
        self._matches = [(section, self.wanted.intersection(_vocabulary(section.text))) for section in sections]

        counts: Counter[str] = Counter()
        for _, matched in self._matches:
            if matched:
                counts.update(matched)
        pool_size = max(len(sections), _MIN_POOL_SECTIONS)
        # Where a change brought every term, none is newer than another.
        self._new_terms = frozenset() if query.added == self.wanted else query.added
        self._weights = {term: self._weigh_term(term, counts[term], pool_size) for term in self.wanted}
        self.total_weight = self.weight(self.wanted)

    def weight(self, found: Iterable[str]) -> float:
        # The order of a set varies from run to run, and `fsum` gives one result whatever the order.
        return math.fsum(self._weights[term] for term in found)

    def candidates(self) -> list[OriginCandidate]:
        """Read closely the best matches, and the earliest good ones, which many echoes would crowd out."""
        matches = [_SectionMatch(self, section, matched) for section, matched in self._matches if matched]
        matches = [match for match in matches if not match.is_own_report]
        if not self.query.is_long:
            matches = [match for match in matches if not match.is_old_state]

        best = sorted(matches, key=lambda match: -match.weight)[:_BEST_MATCHES]
        good = [match for match in matches if match.weight >= _GOOD_MATCH_SHARE * best[0].weight]
        written_together = [match for match in matches if match.is_written_together]

        candidates = []
        for match in dict.fromkeys(best + good[:_EARLIEST_MATCHES] + written_together):
            if candidate := match.read_closely():
                candidates.append(candidate)
        return candidates

    def first_hand(self, candidates: Sequence[OriginCandidate]) -> OriginCandidate:
        """Return the best candidate, or the earlier one that it echoes, or the one that this echoes in turn."""
        best, *others = candidates
        if best.is_pinned:
            return best
        echoed = [other for other in others if self._is_echo(best, other)]
        return self.first_hand(echoed) if echoed else best

    def _is_echo(self, later: OriginCandidate, earlier: OriginCandidate) -> bool:
        if not earlier.is_before(later):
            return False
        if later.is_dated and not earlier.is_dated:
            return False
        # A morning's brief announces the work that a later section of that day reports.
        if earlier.day == later.day and earlier.is_hearsay and not later.is_hearsay:
            return False
        needed = _echo_share(later, earlier)
        shared = self.weight(earlier.matched & later.matched) / self.weight(later.matched)
        return shared >= needed and earlier.coverage >= needed * later.coverage

    def _weigh_term(self, term: str, count: int, pool_size: int) -> float:
        rarity = math.log(1 + pool_size / max(count, 1))
        # A term that no log has is the author's own wording, and counts for less than the rarest.
        if not count:
            rarity *= _UNSEEN_TERM_WEIGHT
        return rarity * _NEW_TERM_WEIGHT if term in self._new_terms else rarity


def _echo_share(later: OriginCandidate, earlier: OriginCandidate) -> float:
    """Never ask for all: an echo rewords what it repeats, and the entry may have been written from the echo."""
    if later.is_hearsay and not earlier.is_hearsay:
        return _HEARSAY_ECHO_SHARE
    if earlier.focus > _SHARPER_FOCUS_RATIO * later.focus:
        return _LIKELY_ECHO_SHARE
    brings_a_value = any(map(is_value, later.matched - earlier.matched))
    if earlier.day == later.day or brings_a_value:
        return _UNLIKELY_ECHO_SHARE
    return _LIKELY_ECHO_SHARE


class _SectionMatch:
    """The signs that one section gives for and against being the origin."""

    def __init__(self, search: _OriginSearch, section: Section, matched: frozenset[str]) -> None:
        self._search = search
        self._query = search.query
        self._section = section
        self._day_term = f"@{section.log.day:%m-%d}"
        # A report does not spell out its own day, though the entry and every echo do.
        self._matched = matched | (search.wanted & {self._day_term})
        self.weight = search.weight(self._matched)
        self.is_written_together = (section.log.path, section.line) in self._query.written_with
        self.is_old_state = bool(self._query.new_values) and matched.isdisjoint(self._query.new_values)

    @property
    def is_own_report(self) -> bool:
        """Whether the job that wrote the entry says here that it did, which is no evidence for the entry."""
        return self.is_written_together and _CONSOLIDATION_NAME.match(self._section.ref.slug) is not None

    def read_closely(self) -> OriginCandidate | None:
        """Return None if the section is too weak to be shown as evidence."""
        search = self._search
        in_heading = terms(self._section.heading) & self._matched
        lines, scattered = self._best_lines(self._matched - in_heading - {self._day_term})
        coverage = (self.weight - _SCATTERED_TERM_DISCOUNT * search.weight(scattered)) / search.total_weight
        quoted_phrases = self._count_quoted_phrases([self._section.heading, *lines])
        if not self._is_credible(coverage, quoted_phrases):
            return None

        is_hearsay = self._is_summary or (bool(lines) and self._sounds_second_hand(lines[0]))
        return OriginCandidate(
            section=self._section,
            coverage=coverage,
            score=self._score(coverage, quoted_phrases, in_heading, is_hearsay=is_hearsay),
            matched=self._matched,
            focus=self._focus(),
            is_hearsay=is_hearsay,
            is_dated=self._is_dated,
            is_pinned=self._is_written_for_entry or (self._is_named and self._is_dated),
        )

    def _score(self, coverage: float, quoted_phrases: int, in_heading: frozenset[str], *, is_hearsay: bool) -> float:
        search = self._search
        score = coverage
        score += _QUOTED * quoted_phrases / max(len(search.phrases), 1)
        score += _IN_HEADING * search.weight(in_heading) / search.total_weight
        if self._is_written_for_entry:
            score += _WRITTEN_TOGETHER
        if self._is_dated:
            score += _DATED
        if self._is_named:
            score += _NAMED
        if is_hearsay:
            score += _HEARSAY
        if self.is_old_state:
            score += _OLD_STATE
        return score + _AGE * math.log1p(self._age_days)

    def _best_lines(self, uncovered: frozenset[str]) -> tuple[list[str], frozenset[str]]:
        """Return the few lines that cover most of those terms, best first, and the terms that are only elsewhere."""
        # A long entry sums up more of its section.
        max_lines = _FOCUS_LINES + len(self._search.wanted) // _TERMS_PER_EXTRA_LINE
        left = set(uncovered)
        line_terms = [terms(line) & uncovered for line in self._lines]

        def rank(index: int) -> tuple[float, int]:
            return -self._search.weight(line_terms[index] & left), index

        # A line only ever loses weight, so it is weighed again only when it comes to the top.
        heap = sorted(map(rank, range(len(line_terms))))
        best: list[str] = []
        while heap and len(best) < max_lines:
            _, index = earlier_rank = heapq.heappop(heap)
            if left.isdisjoint(line_terms[index]):
                continue
            if rank(index) == earlier_rank:
                best.append(self._lines[index])
                left -= line_terms[index]
            else:
                heapq.heappush(heap, rank(index))
        return best, frozenset(left)

    def _count_quoted_phrases(self, lines: Iterable[str]) -> int:
        """Count the entry's pairs of neighbouring terms that are also neighbours in one of `lines`."""
        phrases: set[tuple[str, str]] = set()
        for line in lines:
            phrases.update(pairwise(term_list(line)))
        return len(phrases & self._search.phrases)

    def _is_credible(self, coverage: float, quoted_phrases: int) -> bool:
        entry_terms = len(self._search.wanted)
        if len(self._matched) < min(_MIN_MATCHED_TERMS, entry_terms):
            return False

        # Common words meet by chance, so without a value or a phrase in common nearly all must be there.
        has_value = any(map(is_value_or_date, self._matched - {self._day_term}))
        is_quoted = quoted_phrases >= max(_MIN_QUOTED_PHRASES, len(self._search.phrases) // _PHRASES_PER_QUOTE)
        if not has_value and not is_quoted:
            return coverage >= _WORDS_ONLY_COVERAGE

        needed = _MIN_COVERAGE + _COVERAGE_PER_TERM_SHORT * max(_SHORT_ENTRY_TERMS - entry_terms, 0)
        has_new_value = bool(self._query.new_values) and not self.is_old_state
        if self.is_written_together or self._is_dated or has_new_value:
            needed -= _EXPECTED_COVERAGE_RELIEF
        # The longer the search, the likelier a chance match.
        if not has_value and self._age_days > _RECENT_DAYS:
            needed += _FAR_FETCHED_COVERAGE
        return coverage >= needed

    def _focus(self) -> float:
        min_weight = _ON_TOPIC_LINE_SHARE * self.weight
        on_topic = [line for line in self._lines if self._search.weight(terms(line) & self._matched) >= min_weight]
        return sum(map(len, on_topic)) / sum(map(len, self._lines))

    def _sounds_second_hand(self, line: str) -> bool:
        """A word such as "still" tells nothing if the entry has it too."""
        entry_text = self._query.text.lower()
        return any(word.lower() not in entry_text for word in set(_HEARSAY_WORDS.findall(line)))

    @property
    def _age_days(self) -> int:
        return max((self._query.day - self._section.log.day).days, 0)

    @property
    def _is_written_for_entry(self) -> bool:
        return self.is_written_together and not self._is_summary

    @cached_property
    def _lines(self) -> list[str]:
        lines = []
        for statement in statements(self._section.text):
            lines += _split_long_line(statement)
        return lines

    @cached_property
    def _is_named(self) -> bool:
        """Whether the entry has every word of the section's slug."""
        slug_terms = terms(self._section.slug)
        return bool(slug_terms) and slug_terms <= self._search.wanted

    @cached_property
    def _is_summary(self) -> bool:
        return not self._is_named and _SUMMARY_NAME.search(self._section.ref.slug) is not None

    @cached_property
    def _is_dated(self) -> bool:
        return self._section.log.day == self._query.own_day or self._day_term in self._query.added


def _split_long_line(line: str) -> list[str]:
    """A very long line matches by chance, so it counts as several. It is cut between sentences."""
    if len(line) <= _LONG_LINE_CHARS:
        return [line]
    pieces = [""]
    for sentence in re.split(r"(?<=[.;] )", line):
        if pieces[-1] and len(pieces[-1]) + len(sentence) > _LONG_LINE_CHARS:
            pieces.append("")
        pieces[-1] += sentence
    return pieces


@lru_cache(maxsize=_CACHED_SECTIONS)
def _vocabulary(text: str) -> tuple[str, ...]:
    """Return the terms of a section. A tuple of shared strings takes a tenth of the memory of a set."""
    found: set[str] = set()
    for line in statements(text):
        found.update(terms(line))
    return tuple(map(intern, found))
