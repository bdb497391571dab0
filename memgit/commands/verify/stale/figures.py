"""A count, a price or another running figure that a log reports anew.

A log's figure is the entry's if it has the same label and subject. Labels are often reworded on the way into
memory, so there is a second way: find the log line that reported the entry's very figure, and follow its *series*,
the later lines of that shape. "`$0.0042` as of 01-05" is tied to "price=0.00421" of that day, and so to today's.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from memgit.commands.verify import mood
from memgit.commands.verify.days import DAY, find_as_of
from memgit.commands.verify.lines import Clause, Line, terms_of
from memgit.commands.verify.stale.claims import Bearing, Period, Report
from memgit.commands.verify.stale.logs import LogLine, Logs
from memgit.commands.verify.stale.subjects import (
    Subject,
    is_mostly_in,
    is_same_subject,
    owner_of,
    subject_terms,
    telling,
)
from memgit.model import Entry
from memgit.patterns import lazy_pattern

_FIGURE = lazy_pattern(
    r"(?<![\w#@/.,$€£¥^])(?<!\w-)(?<!\d:)(?P<sign>[+−-])?[~≈]?(?P<currency>[$€£¥])?"
    r"(?P<number>(?:\d{1,3}(?:,\d{3})+|\d{1,15})(?:\.\d{1,18})?)(?P<scale>[kKMB])?(?P<percent>%)?(?![\w+×]|[-/.:,]\w)",
    re.ASCII,
)
_SCALES = {None: 1, "k": 10**3, "K": 10**3, "M": 10**6, "B": 10**9}
_NOUN = lazy_pattern(r" (?:of )?((?:[^\W\d]+[ -]){0,1}?[^\W\d]{2,}s|[^\W\d]+)\b(?![=:])|\s?([^\x00-\x7f\W]{1,4})")
_LINK = lazy_pattern(
    r"(?:[:：=|為为是]|\b(?:is|are|at|now|port|version|limit|timeout|budget|cap|quota))\s*$", re.IGNORECASE
)
_PRESENT = lazy_pattern(
    r"\b(?:as of|current(?:ly)?|now|so far|to date|total|latest|stands at|up to)\b|目前|[當当]前|[現现]在|截至|共",
    re.IGNORECASE,
)
# The words before a figure that is a former one, a step, an aim or a rate, and no level.
_NO_LEVEL_BEFORE = lazy_pattern(
    r"(?:\b(?:from|was|were|vs\.?|by|than|over|under|above|below|within|every|top|last|first|next|past|another|of"
    r"|plus|toward|towards|until|for|after|in|added|gained|lost|crossed|passed)|[<>≥≤→])\s*$"
    r"|\b(?:new|target|goal|threshold|milestone|projected|previous\w*|prior|delta|change|avg\w*|average|per|peak\w*"
    r"|daily|24h|7d|30d)\b[^,]*$|新增",
    re.IGNORECASE,
)
_NO_LEVEL_AFTER = lazy_pattern(
    r"\s*(?:→|->)|(?: [\w-]+){0,2}?(?: (?:new|more|fewer|ago|away|left|added|per|by|in \d"
    r"|today|this|each|24h|7d|30d)\b|/\w)",
    re.IGNORECASE,
)

# A figure of fewer than three digits meets its like by chance.
_MIN_TELLING_STEPS = 100
# A running figure that has moved by more than this factor is taken for another thing's.
_MAX_DRIFT = Decimal("1.5")


class Figure(NamedTuple):
    spelling: str
    amount: Decimal
    precision: Decimal
    """One in its last digit."""
    unit: str
    noun: frozenset[str]
    """The terms of the word after it, as in "733 stars"."""
    lead: frozenset[str]
    """The terms before it in its phrase, as in "Stars: 733"."""
    trail: frozenset[str]
    """All the terms after it in its phrase."""
    is_labelled: bool
    """Whether `lead` is what it measures, as in "Stars: 733" or "port 80", and not what it names, as in "step 4"."""
    is_level: bool
    is_marked_present: bool
    clause: Clause
    shown: str

    @property
    def label(self) -> frozenset[str]:
        return self.noun or self.lead

    @property
    def is_telling(self) -> bool:
        return self.amount / self.precision >= _MIN_TELLING_STEPS

    def equals(self, other: "Figure") -> bool:
        """Either may be the other, rounded."""
        return abs(self.amount - other.amount) < max(self.precision, other.precision)

    def is_near(self, other: "Figure") -> bool:
        return other.amount / _MAX_DRIFT <= self.amount <= other.amount * _MAX_DRIFT


class _Series(NamedTuple):
    """All that a routine job writes alike each time that it reports a figure."""

    slug: str
    label: frozenset[str]
    lead: frozenset[str]
    noun: frozenset[str]
    unit: str

    @classmethod
    def of(cls, line: LogLine, figure: Figure) -> "_Series":
        return cls(line.slug, subject_terms(line.label), figure.lead, figure.noun, figure.unit)


class FigureClaim(NamedTuple):
    line: Line
    figure: Figure
    as_of: str

    @property
    def terms(self) -> frozenset[str]:
        return terms_of(self.figure.spelling)

    def find_reports(self, logs: Logs, period: Period) -> Iterator[Report]:
        since = period.earliest
        found = dict(self._by_label(logs, since))
        for series in self._find_series(logs, period):
            followed = dict(_follow(series, logs, since))
            # On a day when the routine job reported the figure, other lines only pass it on.
            days = {line.day for line in followed}
            found = {line: figure for line, figure in found.items() if line.day not in days} | followed
        for line in sorted(found, key=lambda line: line.order, reverse=True):
            figure = found[line]
            bearing = Bearing.AGREES if figure.equals(self.figure) else Bearing.DIFFERS
            yield Report(line, bearing, f"{self.figure.shown} is now {figure.spelling}")

    def _by_label(self, logs: Logs, since: date) -> Iterator[tuple[LogLine, Figure]]:
        for line in logs.having(self.figure.label, since):
            figures = [figure for figure in _levels_in(line) if self._has_same_label(figure, line)]
            if figures:
                yield line, min(figures, key=lambda figure: abs(figure.amount - self.figure.amount))

    def _has_same_label(self, theirs: Figure, line: Line) -> bool:
        ours = self.figure
        words = theirs.noun | theirs.lead | subject_terms(line.label)
        if ours.unit != theirs.unit or not ours.label <= words or (ours.noun and not theirs.noun <= ours.noun):
            return False
        around = line.terms_around(theirs.clause)
        if is_same_subject(ours.noun | ours.lead, self.line, Subject(theirs.noun | theirs.lead, around)):
            # "Limit: 12" is a level. "12 tests" is as often a step, but a step is smaller than the total.
            is_setting = ours.is_labelled and theirs.is_labelled and not ours.noun
            is_grown = bool(ours.lead and ours.lead == theirs.lead) and ours.amount <= theirs.amount
            is_total = (
                ours.is_telling or theirs.is_marked_present or (len(ours.trail) > 1 and ours.trail == theirs.trail)
            )
            return is_setting or is_grown or (is_total and ours.is_near(theirs))
        # A figure that the entry dates is expected to move. One of its label and size is the same, unless it is
        # another's, or so round that it is an aim or a guess.
        is_named = not (telling(subject_terms(self.line.text)) | owner_of(self.line)).isdisjoint(around - ours.label)
        is_foreign = not is_mostly_in(theirs.lead - ours.label, self.line.terms_in_context)
        is_comparable = ours.is_telling and ours.is_near(theirs) and not theirs.spelling.endswith("00")
        return ours.is_marked_present and is_comparable and (is_named or not is_foreign)

    def _find_series(self, logs: Logs, period: Period) -> list[_Series]:
        """Return them with the one that reported the figure first at the end, since that is first-hand."""
        if not self.figure.is_telling:
            return []
        lines = logs.having(self.terms) + (logs.of_day(period.latest) if self.as_of else [])
        found = []
        for line in sorted(lines, key=lambda line: line.order):
            for figure in _levels_in(line):
                if figure.is_telling and figure.equals(self.figure) and figure.label and self._may_be(figure):
                    found.append(_Series.of(line, figure))
        return list(dict.fromkeys(found))[::-1]

    def _may_be(self, theirs: Figure) -> bool:
        ours = self.figure
        if theirs.unit not in ("", ours.unit):
            return False
        return bool(ours.label & theirs.label) or (ours.is_marked_present and (bool(ours.unit) or ours.amount > 999))


def _follow(series: _Series, logs: Logs, since: date) -> Iterator[tuple[LogLine, Figure]]:
    """A section that has the shape twice lists several things, and tells nothing of this one."""
    by_section: dict[object, list[tuple[LogLine, Figure]]] = {}
    for line in logs.having(series.label | series.lead | series.noun, since):
        for figure in _levels_in(line):
            if _Series.of(line, figure) == series:
                by_section.setdefault(line.order[:-1], []).append((line, figure))
    if all(len({figure.amount for _, figure in found}) == 1 for found in by_section.values()):
        yield from (found[0] for found in by_section.values())


def read_claims(entry: Entry, line: Line) -> Iterator[FigureClaim]:
    if mood.is_listed_as_done(line):
        return
    for figure in _read_figures(line):
        sentence = f"{figure.clause.host} {figure.clause.text}"
        is_past = DAY.search(sentence) or mood.has_past_verb(
            mood.phrase_before(sentence, sentence.find(figure.spelling))
        )
        if figure.is_level and (
            figure.is_marked_present or (figure.label and (figure.noun or figure.is_labelled) and not is_past)
        ):
            yield FigureClaim(line, figure, find_as_of(figure.clause.text, line.text))


def _levels_in(line: Line) -> list[Figure]:
    return [] if mood.is_planned(line) else [figure for figure in _read_figures(line) if figure.is_level]


@lru_cache(maxsize=1 << 13)
def _read_figures(line: Line) -> Sequence[Figure]:
    figures = []
    for clause in line.clauses:
        text = DAY.sub(lambda day: "_" * len(day[0]), clause.text)
        start = 0
        for match in _FIGURE.finditer(text):
            noun = _NOUN.match(text, match.end())
            figures.append(_read_figure(line, clause, match, start, noun[1] or noun[2] if noun else ""))
            start = noun.end() if noun else match.end()
    return figures


def _read_figure(line: Line, clause: Clause, match: re.Match[str], start: int, noun: str) -> Figure:
    """`start` is where the words of the figure before it end."""
    text = match.string
    before = mood.phrase_before(text[start:], match.start() - start) if start < match.start() else ""
    number = Decimal(match["number"].replace(",", ""))
    scale = _SCALES[match["scale"]]
    digits_after_point = len(match["number"].partition(".")[2])
    is_level = not (match["sign"] or _NO_LEVEL_BEFORE.search(before) or _NO_LEVEL_AFTER.match(text, match.end()))
    nouns = subject_terms(noun) if not before.endswith("=") else frozenset()
    is_present = bool(_PRESENT.search(text))
    # In "500 readers (currently 342)" the label stands before the parenthesis.
    borrowed = subject_terms(clause.host.rpartition(" ")[2]) if is_present and not nouns else frozenset()
    return Figure(
        spelling=match[0],
        amount=number * scale,
        precision=Decimal(scale).scaleb(-digits_after_point),
        unit=match["currency"] or match["percent"] or "",
        noun=nouns,
        lead=subject_terms(before) or borrowed,
        trail=subject_terms(mood.phrase_after(text, match.end())),
        is_labelled=bool(_LINK.search(before) or match["currency"] or match["percent"] or "," in match["number"]),
        is_level=is_level and mood.is_stated(Line("", ()), text, match.start()),
        is_marked_present=is_present,
        clause=clause,
        shown=f"{match[0]} {noun}" if nouns else f"{' '.join(before.split()[-2:])} {match[0]}".strip(),
    )
