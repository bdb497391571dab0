"""Guessing which log section a fact came from, in history that recorded no source.

1. The entry's terms are weighed: rare ones, and those that the change brought, count most.
2. A section is a candidate if a few of its lines cover enough of that weight. Quoted phrases, its heading
   and its timing add to its score.
3. Echoes give way: if an earlier candidate already has what the best one matched, the earlier one
   reported it first-hand.
"""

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
from memgit.text.tokens import term_list, terms

_MIN_COVERAGE = 0.3
_STRONG_COVERAGE = 0.55
_WORDS_ONLY_COVERAGE = 0.65
_FOCUS_LINES = 3
_RECENT_DAYS = 30
_LONG_LINE_CHARS = 600
_LONG_ENTRY_TERMS = 15
_NEW_TERM_WEIGHT = 2.5
_UNSEEN_TERM_WEIGHT = 0.6
_BEST_MATCHES = 48
_EARLIEST_MATCHES = 16

# What each sign adds to a score, on a scale where covering the whole entry gives 1.
_QUOTED = 0.25
_IN_HEADING = 0.3
_WRITTEN_TOGETHER = 0.3
_DATED = 0.2
_NAMED = 0.15
_HEARSAY = -0.06
_OLD_STATE = -0.15
_AGE = -0.04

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
_CONSOLIDATION_NAME = lazy_pattern(r"reflect|consolidat|memory-(?:clean|dedup|prun|maint|updat|review)")


class Query(NamedTuple):
    """`added` has the terms that the change in question brought. `day` is when that change was made."""

    text: str
    added: frozenset[str]
    day: date
    written_with: Collection[tuple[str, int]] = ()
    own_day: date | None = None
    new_values: Collection[str] = ()
    """Values that took the place of others. A section that has none of them reported the old state."""

    @property
    def is_long(self) -> bool:
        """A long entry makes several claims, so that one value can change and the rest keep their evidence."""
        return len(terms(self.text)) >= _LONG_ENTRY_TERMS


@dataclass(frozen=True)
class Candidate:
    section: Section
    coverage: float
    score: float
    matched: frozenset[str]
    focus: float
    """The share of the section that is about the entry."""
    is_hearsay: bool
    is_dated: bool
    """The entry gives this section's day as its own."""
    is_pinned: bool
    """The entry was written with this section, or names it, so no earlier one can take its place."""

    @property
    def is_strong(self) -> bool:
        return self.coverage >= _STRONG_COVERAGE

    @property
    def moment(self) -> tuple[date, int]:
        return self.section.log.day, self.section.line


def rank_origins(query: Query, sections: Sequence[Section]) -> list[Candidate]:
    """Return the sections that may be the origin, best first; none if the evidence is weak.

    `sections` are in the order they were written.
    """
    search = _Search(query, sections)
    candidates = sorted(filter(None, search.readings()), key=lambda candidate: -candidate.score)
    ranked: list[Candidate] = []
    # The other places allow for either mistake: an echo that passed for a report, and the reverse.
    for pick in (search.first_hand, itemgetter(0), _earliest_good):
        if candidates:
            ranked.append(pick(candidates))
            candidates.remove(ranked[-1])
    return [candidate for candidate in ranked if candidate.score >= 0.4 * ranked[0].score]


def _earliest_good(candidates: Sequence[Candidate]) -> Candidate:
    good = (candidate for candidate in candidates if candidate.score >= 0.7 * candidates[0].score)
    return min(good, key=lambda candidate: (candidate.is_hearsay, candidate.section.log.day), default=candidates[0])


class _Search:
    """One entry against one pool of sections, which decides how rare each term is."""

    def __init__(self, query: Query, sections: Sequence[Section]) -> None:
        self.query = query
        self.wanted = terms(query.text)
        self.phrases = set(pairwise(term_list(query.text)))
        self._matches = [(section, self.wanted.intersection(_vocabulary(section.text))) for section in sections]
        counts = Counter(term for _, matched in self._matches for term in matched)
        self._weights = {term: self._weigh(term, counts[term], max(len(sections), 30)) for term in self.wanted}
        self.total = self.weight(self.wanted)

    def weight(self, found: Iterable[str]) -> float:
        return math.fsum(self._weights[term] for term in found)

    def readings(self) -> list[Candidate | None]:
        """Read closely the best matches, and the earliest good ones, which many echoes would crowd out."""
        readings = [_Reading(self, section, matched) for section, matched in self._matches if matched]
        readings = [r for r in readings if not r.is_own_report and (self.query.is_long or not r.is_old_state)]
        best = sorted(readings, key=lambda reading: -reading.weight)[:_BEST_MATCHES]
        earliest = [r for r in readings if r.weight >= 0.6 * best[0].weight][:_EARLIEST_MATCHES]
        together = [reading for reading in readings if reading.is_together]
        return [reading.candidate() for reading in dict.fromkeys([*best, *earliest, *together])]

    def first_hand(self, candidates: Sequence[Candidate]) -> Candidate:
        """Return the best candidate, or the earlier one that it echoes, or the one that this echoes in turn."""
        best = candidates[0]
        sources = [] if best.is_pinned else [other for other in candidates[1:] if self._echoes(best, other)]
        return self.first_hand(sources) if sources else best

    def _echoes(self, later: Candidate, earlier: Candidate) -> bool:
        is_same_day = earlier.section.log.day == later.section.log.day
        if earlier.moment >= later.moment or later.is_dated > earlier.is_dated:
            return False
        # A morning's brief announces the work that a later section of that day reports.
        if is_same_day and earlier.is_hearsay > later.is_hearsay:
            return False
        # An echo rewords what it repeats, and the entry may have been written from the echo.
        brings_a_value = any(not term[0].isalpha() and term[0] != "@" for term in later.matched - earlier.matched)
        if later.is_hearsay > earlier.is_hearsay:
            needed = 0.55
        elif earlier.focus > 1.5 * later.focus or not (is_same_day or brings_a_value):
            needed = 0.7
        else:
            needed = 0.85
        shared = self.weight(earlier.matched & later.matched) / self.weight(later.matched)
        return shared >= needed and earlier.coverage >= needed * later.coverage

    def _weigh(self, term: str, count: int, total: int) -> float:
        """A term that no log has is the author's own wording, and counts for less than the rarest."""
        rarity = math.log(1 + total / count) if count else _UNSEEN_TERM_WEIGHT * math.log(1 + total)
        is_new = term in self.query.added and self.query.added != self.wanted
        return rarity * _NEW_TERM_WEIGHT if is_new else rarity


class _Reading:
    """The signs that one section gives for and against being the origin."""

    def __init__(self, search: _Search, section: Section, matched: frozenset[str]) -> None:
        self._search = search
        self._query = search.query
        self._section = section
        self._day = f"@{section.log.day:%m-%d}"
        # A report does not spell out its own day, though the entry and every echo do.
        self._matched = matched | (search.wanted & {self._day})
        self.weight = search.weight(self._matched)
        self.is_together = (section.log.path, section.line) in self._query.written_with
        self.is_old_state = bool(self._query.new_values) and matched.isdisjoint(self._query.new_values)

    @property
    def is_own_report(self) -> bool:
        """Whether the job that wrote the entry says here that it did, which is no evidence for the entry."""
        return self.is_together and _CONSOLIDATION_NAME.match(self._section.ref.slug) is not None

    def candidate(self) -> Candidate | None:
        """Return None if the section is too weak to be shown as evidence."""
        search, section = self._search, self._section
        in_heading = terms(section.heading) & self._matched
        lines, scattered = self._best_lines(self._matched - in_heading - {self._day})
        coverage = (self.weight - 0.5 * search.weight(scattered)) / search.total
        quoted = len(
            search.phrases & {pair for line in (section.heading, *lines) for pair in pairwise(term_list(line))}
        )
        if not self._is_credible(coverage, quoted):
            return None
        is_hearsay = self._is_summary or any(map(self._sounds_second_hand, lines[:1]))
        is_written_for_it = self.is_together and not self._is_summary
        score = (
            coverage
            + _QUOTED * quoted / max(len(search.phrases), 1)
            + _IN_HEADING * search.weight(in_heading) / search.total
            + _WRITTEN_TOGETHER * is_written_for_it
            + _DATED * self._is_dated
            + _NAMED * self._is_named
            + _HEARSAY * is_hearsay
            + _OLD_STATE * self.is_old_state
            + _AGE * math.log1p(max((self._query.day - section.log.day).days, 0))
        )
        is_pinned = is_written_for_it or (self._is_named and self._is_dated)
        return Candidate(section, coverage, score, self._matched, self._focus(), is_hearsay, self._is_dated, is_pinned)

    def _best_lines(self, left: frozenset[str]) -> tuple[list[str], frozenset[str]]:
        """Return the few lines that cover most of `left`, and the terms that are only elsewhere."""
        best = []
        # A long entry sums up more of its section.
        for _ in range(_FOCUS_LINES + len(self._search.wanted) // 25):
            line = max(self._lines, key=lambda line: self._search.weight(terms(line) & left))
            if not terms(line) & left:
                break
            best.append(line)
            left -= terms(line)
        return best, left

    def _is_credible(self, coverage: float, quoted: int) -> bool:
        size = len(self._search.wanted)
        if len(self._matched) < min(2, size):
            return False
        # Common words meet by chance, so without a value or a phrase in common nearly all must be there.
        has_value = any(not term[0].isalpha() for term in self._matched - {self._day})
        if not has_value and quoted < max(2, len(self._search.phrases) // 6):
            return coverage >= _WORDS_ONLY_COVERAGE
        is_expected = self.is_together or self._is_dated or (bool(self._query.new_values) and not self.is_old_state)
        # The longer the search, the likelier a chance match.
        is_far_fetched = not has_value and (self._query.day - self._section.log.day).days > _RECENT_DAYS
        return coverage >= _MIN_COVERAGE + 0.03 * max(12 - size, 0) - 0.1 * is_expected + 0.15 * is_far_fetched

    def _focus(self) -> float:
        about = (line for line in self._lines if self._search.weight(terms(line) & self._matched) >= 0.2 * self.weight)
        return sum(map(len, about)) / sum(map(len, self._lines))

    def _sounds_second_hand(self, line: str) -> bool:
        """A word such as "still" tells nothing if the entry has it too."""
        return any(word.lower() not in self._query.text.lower() for word in _HEARSAY_WORDS.findall(line))

    @cached_property
    def _lines(self) -> list[str]:
        """A very long line matches by chance, so it counts as several."""
        return [piece for line in statements(self._section.text) for piece in _pieces(line)]

    @cached_property
    def _is_named(self) -> bool:
        slug = terms(self._section.slug)
        return bool(slug) and slug <= self._search.wanted

    @cached_property
    def _is_summary(self) -> bool:
        return not self._is_named and _SUMMARY_NAME.search(self._section.ref.slug) is not None

    @cached_property
    def _is_dated(self) -> bool:
        return self._section.log.day == self._query.own_day or self._day in self._query.added


def _pieces(line: str) -> list[str]:
    pieces = [""]
    for sentence in re.split(r"(?<=[.;] )", line) if len(line) > _LONG_LINE_CHARS else [line]:
        if pieces[-1] and len(pieces[-1]) + len(sentence) > _LONG_LINE_CHARS:
            pieces.append("")
        pieces[-1] += sentence
    return pieces


@lru_cache(maxsize=1 << 13)
def _vocabulary(text: str) -> tuple[str, ...]:
    """A tuple of shared strings takes a tenth of the memory of a set."""
    return tuple({intern(term) for line in statements(text) for term in terms(line)})
