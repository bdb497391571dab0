"""Guessing which log section a fact came from, in history that recorded no source.

A section scores by how much of the entry it covers, rare terms and newly added ones counting most, and
above all in a few lines. Timing adds a little. Then echoes give way: if an earlier section already has
what the best one matched, the earlier one reported it first-hand.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from memgit.formats.logs import Section
from memgit.meaning.support import statements
from memgit.meaning.tokens import term_list, terms

MIN_COVERAGE = 0.3
STRONG_COVERAGE = 0.55
_WORDS_ONLY_COVERAGE = 0.65
_FOCUS_LINES = 3
_NEW_TERM_WEIGHT = 2.5
_UNSEEN_TERM_WEIGHT = 0.6
_RIVALS = 12
# What a periodic summary tends to be called, and how it words something that it only repeats.
_SUMMARY_NAME = re.compile(
    r"heartbeat|brief|recap|summary|review|reflect|retro|standup|check-?in|health|status|scorecard|tracker|routine"
)
_HEARSAY = re.compile(
    r"MEMORY\.md|\b(?:already|still|unchanged|carried|carry-?over|carry-?forward|yesterday|previously|earlier"
    r"|as (?:noted|reported|logged)|reminder|known|remains?|no change|flagged|ongoing|recap)\b",
    re.IGNORECASE,
)


class Query(NamedTuple):
    """`added` has the terms that the change in question brought. `day` is when that change was made."""

    text: str
    added: frozenset[str]
    day: date
    written_with: Collection[tuple[str, int]] = ()
    own_day: date | None = None
    new_values: Collection[str] = ()
    """Values that took the place of others. A section that has none of them reported the old state."""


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


def rank_origins(query: Query, sections: Sequence[Section]) -> list[Candidate]:
    """Return the sections that may be the origin, best first; none if the evidence is weak."""
    wanted = terms(query.text)
    if not wanted or not sections:
        return []
    matches = [wanted & _section_terms(section.text) for section in sections]
    weights = _weigh(query, Counter(term for matched in matches for term in matched), len(sections))
    if query.new_values:
        matches = [frozenset() if matched.isdisjoint(query.new_values) else matched for matched in matches]
    rough = sorted(range(len(sections)), key=lambda n: -sum(weights[term] for term in matches[n]))
    together = [n for n, s in enumerate(sections) if (s.log.path, s.line) in query.written_with]
    chosen = dict.fromkeys([*rough[: 4 * _RIVALS], *together])
    assessed = [_assess(query, sections[n], matches[n], weights) for n in chosen if matches[n]]
    candidates = sorted(filter(None, assessed), key=lambda c: -c.score)[:_RIVALS]
    ranked: list[Candidate] = []
    while candidates and len(ranked) < 3:
        ranked.append(_first_hand(candidates, weights))
        candidates.remove(ranked[-1])
    return [candidate for candidate in ranked if candidate.score >= 0.4 * ranked[0].score]


@lru_cache(maxsize=1 << 15)
def _section_terms(text: str) -> frozenset[str]:
    return frozenset().union(*map(terms, statements(text)))


def _weigh(query: Query, counts: Mapping[str, int], total: int) -> dict[str, float]:
    """Weigh terms by rarity. One that no log has is the author's own wording, and counts for less."""
    total = max(total, 30)
    rarest = math.log(1 + total)
    is_partial = query.added != terms(query.text)
    return {
        term: (math.log(1 + total / counts[term]) if counts.get(term) else _UNSEEN_TERM_WEIGHT * rarest)
        * (_NEW_TERM_WEIGHT if is_partial and term in query.added else 1)
        for term in terms(query.text)
    }


def _assess(query: Query, section: Section, matched: frozenset[str], weights: Mapping[str, float]) -> Candidate | None:
    """Return None if the section is too weak to be shown as evidence."""

    def weight(found: Collection[str]) -> float:
        return sum(weights[term] for term in found)

    lines = statements(section.text)
    named = terms(section.heading) & matched
    left, best = set(matched - named), []
    # A long entry sums up more of its section.
    for _ in range(_FOCUS_LINES + len(weights) // 25):
        line = max(lines, key=lambda line: weight(terms(line) & left))
        if not terms(line) & left:
            break
        best.append(line)
        left -= terms(line)
    total = weight(weights)
    coverage = (weight(matched) - 0.5 * weight(left)) / total
    phrases = set(pairwise(term_list(query.text)))
    quoted = len(phrases & {pair for line in (section.heading, *best) for pair in pairwise(term_list(line))})
    about = sum(len(line) for line in lines if weight(terms(line) & matched) >= 0.2 * weight(matched))
    slug = terms(section.slug)
    is_named = bool(slug) and slug <= terms(query.text)
    is_summary = not is_named and _SUMMARY_NAME.search(section.ref.slug) is not None
    is_hearsay = is_summary or bool(best and _HEARSAY.search(best[0]) and not _HEARSAY.search(query.text))
    is_together = (section.log.path, section.line) in query.written_with
    is_dated = section.log.day == query.own_day or f"@{section.log.day:%m-%d}" in query.added
    score = coverage + 0.25 * quoted / max(len(phrases), 1) + 0.3 * weight(named) / total
    score += 0.3 * (is_together and not is_summary) + 0.2 * is_dated + 0.15 * is_named - 0.06 * is_hearsay
    score -= 0.04 * math.log1p(max((query.day - section.log.day).days, 0))
    # Common words meet by chance, so without a value or a phrase in common nearly all must be there.
    is_specific = quoted >= max(2, len(phrases) // 6) or any(not term[0].isalpha() for term in matched)
    needed = MIN_COVERAGE + 0.03 * max(12 - len(weights), 0) - 0.1 * (is_together or is_dated or bool(query.new_values))
    is_credible = coverage >= (needed if is_specific else _WORDS_ONLY_COVERAGE) and len(matched) >= min(2, len(weights))
    is_pinned = (is_together and not is_summary) or (is_named and is_dated)
    focus = about / sum(map(len, lines))
    return Candidate(section, coverage, score, matched, focus, is_hearsay, is_dated, is_pinned) if is_credible else None


def _first_hand(candidates: Sequence[Candidate], weights: Mapping[str, float]) -> Candidate:
    """Return the best candidate, or the earlier one that it echoes."""
    best = candidates[0]

    def is_source_of_best(other: Candidate) -> bool:
        if _moment(other) >= _moment(best) or best.is_dated > other.is_dated or other.is_hearsay > best.is_hearsay:
            return False
        # A summary rewords what it repeats, and an entry may have been written from the summary.
        needed = 0.55 if best.is_hearsay > other.is_hearsay else 0.7 if other.focus > 1.5 * best.focus else 0.85
        shared = sum(weights[term] for term in other.matched & best.matched)
        return shared >= needed * sum(weights[t] for t in best.matched) and other.coverage >= needed * best.coverage

    sources = [] if best.is_pinned else [other for other in candidates[1:] if is_source_of_best(other)]
    return _first_hand(sources, weights) if sources else best


def _moment(candidate: Candidate) -> tuple[date, int]:
    return candidate.section.log.day, candidate.section.line
