"""A count, a price or another running figure that a log reports anew.

A log's figure is the entry's if it has the same label and subject. Labels are often reworded on the way into
memory, so there is a second way: find the log line that reported the entry's very figure, and follow its *series*,
the later lines of that shape. "`$0.0042` as of 01-05" is tied to "price=0.00421" of that day, and so to today's.
"""

from collections.abc import Iterator
from datetime import date
from heapq import merge
from itertools import groupby
from typing import NamedTuple

from memgit.commands.verify import mood
from memgit.commands.verify.days import DAY, find_as_of
from memgit.commands.verify.lines import Line, terms_of
from memgit.commands.verify.stale.claims import Bearing, Period, Report
from memgit.commands.verify.stale.logs import LogLine, Logs
from memgit.commands.verify.stale.quantities import Figure, read_figures, read_levels
from memgit.commands.verify.stale.subjects import (
    Subject,
    is_mostly_in,
    is_same_subject,
    names_owner,
    owner_of,
    subject_terms,
    telling,
)
from memgit.history.index.memo import key_of
from memgit.model import Entry

_MAX_SERIES = 3


class _Sighting(NamedTuple):
    line: LogLine
    figure: Figure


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
        """A small figure comes back by chance, as "1 open PR" does, so it is only as old as its line."""
        return terms_of(self.figure.spelling) if self.figure.is_telling else self.line.terms

    def find_reports(self, logs: Logs, period: Period) -> Iterator[Report]:
        since = period.earliest
        # On a day when a routine job reported the figure, other lines only pass it on. So those count last.
        sources = [_follow(series, logs, since) for series in self._find_series(logs, period)]
        sources.append(self._by_label(logs, since))
        ranked = [_ranked(sightings, rank) for rank, sightings in enumerate(sources)]
        for _, of_day in groupby(merge(*ranked, key=_day_of, reverse=True), key=_day_of):
            for _, (line, figure) in sorted(of_day, key=lambda ranked: ranked[0]):
                bearing = Bearing.AGREES if figure.equals(self.figure) else Bearing.DIFFERS
                yield Report(line, bearing, f"{self.figure.shown} is now {figure.spelling}")

    def _by_label(self, logs: Logs, since: date) -> Iterator[_Sighting]:
        name = key_of("figures of label", self.line.written, *self.line.above, self.figure.shown)
        sections = logs.passing(
            logs.having(self.figure.label, since) | logs.having(self.figure.lead, since),
            lambda line: bool(self._like_in(line)),
            name,
        )
        for line in logs.read(sections):
            if figures := self._like_in(line):
                yield _Sighting(line, min(figures, key=lambda figure: abs(figure.amount - self.figure.amount)))

    def _like_in(self, line: Line) -> list[Figure]:
        if line.terms.isdisjoint(self.figure.noun | self.figure.lead):
            return []
        return [figure for figure in read_levels(line) if self._is_like(figure, line)]

    def _is_like(self, theirs: Figure, line: Line) -> bool:
        """Whether a log's figure measures what the entry's does."""
        ours = self.figure
        around = line.terms_around(theirs.clause)
        if ours.unit != theirs.unit or not _has_label_of(ours, theirs, line):
            return False
        # Small figures are everywhere, so one word more makes another label: "PRs: 1" and "PRs merged: 3".
        if not ours.is_telling and not ours.noun and not theirs.lead <= self.line.terms_in_context:
            return False
        if is_same_subject(ours.noun | ours.lead, self.line, Subject(theirs.noun | theirs.lead, around)):
            return _is_level_of(ours, theirs) and (names_owner(line, self.line) or ours.is_near(theirs))
        # A figure that the entry dates is expected to move. One of its label and size is the same, unless it is
        # another's, or so round that it is an aim or a guess.
        is_named = not (telling(subject_terms(self.line.text)) | owner_of(self.line)).isdisjoint(around - ours.label)
        is_foreign = not is_mostly_in(theirs.lead - ours.label, self.line.terms_in_context)
        is_comparable = ours.is_telling and ours.is_near(theirs) and not theirs.spelling.endswith("00")
        return ours.is_marked_present and is_comparable and (is_named or not is_foreign)

    def _find_series(self, logs: Logs, period: Period) -> list[_Series]:
        """Return the series that reported the entry's very figure, in the order in which they did."""
        if not self.figure.is_telling:
            return []
        # The index cannot find a figure that was rounded on its way into memory, but its day can.
        sections = logs.having(self.terms) | (logs.of_day(period.latest) if self.as_of else set())
        name = key_of("same figure", self.line.written, self.figure.shown)
        found = []
        for line in logs.read(logs.passing(sections, lambda line: bool(self._same_in(line)), name)):
            found += [_Series.of(line, figure) for figure in self._same_in(line)]
        return list(dict.fromkeys(reversed(found)))[:_MAX_SERIES]

    def _same_in(self, line: Line) -> list[Figure]:
        equal = (figure for figure in read_levels(line) if figure.is_telling and figure.equals(self.figure))
        return [figure for figure in equal if figure.label and self._may_be(figure)]

    def _may_be(self, theirs: Figure) -> bool:
        ours = self.figure
        if theirs.unit not in ("", ours.unit):
            return False
        return bool(ours.label & theirs.label) or (ours.is_marked_present and (bool(ours.unit) or ours.amount > 999))


def _has_label_of(ours: Figure, theirs: Figure, line: Line) -> bool:
    words = theirs.noun | theirs.lead | subject_terms(line.label)
    if not ours.noun:
        # "Newsletter readers: 214" is the "Readers: 238" of a section on the newsletter.
        return bool(ours.lead & words) and ours.lead <= line.terms_in_context
    if theirs.noun:
        return theirs.noun == ours.noun
    return ours.noun <= words or (len(ours.lead) > 1 and ours.lead == theirs.lead)


def _is_level_of(ours: Figure, theirs: Figure) -> bool:
    """Given one subject, "Limit: 12" is its level. "12 tests" is as often a step, which is smaller than the total."""
    if ours.is_labelled and theirs.is_labelled and not ours.noun:
        return True
    has_same_lead = bool(ours.lead) and ours.lead == theirs.lead
    if has_same_lead and ours.amount <= theirs.amount:
        return True
    has_same_words = has_same_lead or (len(ours.trail) > 1 and ours.trail == theirs.trail)
    return ours.is_near(theirs) and (ours.is_telling or theirs.is_marked_present or has_same_words)


def _follow(series: _Series, logs: Logs, since: date) -> Iterator[_Sighting]:
    lines = logs.read(logs.having(series.label | series.lead | series.noun, since))
    for _, of_section in groupby(lines, key=lambda line: line.passage):
        sightings = [
            _Sighting(line, figure)
            for line in of_section
            if line.slug == series.slug
            for figure in read_levels(line)
            if _Series.of(line, figure) == series
        ]
        # A section that has the shape twice lists several things, so the shape does not tell which is meant.
        if len({figure.amount for _, figure in sightings}) > 1:
            return
        yield from sightings[:1]


def _ranked(sightings: Iterator[_Sighting], rank: int) -> Iterator[tuple[int, _Sighting]]:
    return ((rank, sighting) for sighting in sightings)


def _day_of(ranked: tuple[int, _Sighting]) -> date:
    return ranked[1].line.day


def read_claims(entry: Entry, line: Line) -> Iterator[FigureClaim]:
    if mood.is_listed_as_done(line):
        return
    for figure in read_figures(line):
        sentence = f"{figure.clause.host} {figure.clause.text}"
        is_past = DAY.search(sentence) or mood.has_past_verb(
            mood.phrase_before(sentence, sentence.find(figure.spelling))
        )
        if figure.is_level and (
            figure.is_marked_present or (figure.label and (figure.noun or figure.is_labelled) and not is_past)
        ):
            yield FigureClaim(line, figure, find_as_of(figure.clause.text, line.text))
