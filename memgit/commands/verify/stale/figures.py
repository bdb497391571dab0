"""A count, a price or another running figure that a log reports anew."""

from collections.abc import Iterator
from heapq import merge
from typing import NamedTuple

from memgit.commands.verify import mood
from memgit.commands.verify.days import DAY, find_as_of
from memgit.commands.verify.lines import Line, terms_of
from memgit.commands.verify.stale.claims import Bearing, Period, Report
from memgit.commands.verify.stale.logs import Logs
from memgit.commands.verify.stale.quantities import Figure, read_figures, read_levels
from memgit.commands.verify.stale.series import Sighting, find_series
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


class FigureClaim(NamedTuple):
    line: Line
    figure: Figure
    as_of: str

    @property
    def terms(self) -> frozenset[str]:
        """A small figure comes back by chance, as "1 open PR" does, so it is only as old as its line."""
        return terms_of(self.figure.spelling) if self.figure.is_telling else self.line.terms

    def find_reports(self, logs: Logs, period: Period) -> Iterator[Report]:
        all_series = find_series(self.figure, period.latest if self.as_of else None, logs)
        # On a day when a routine job reported the figure, other lines only pass it on. The merge keeps those last.
        sources = [*(series.follow(logs, period.earliest) for series in all_series), self._by_label(logs, period)]
        for line, figure in merge(*sources, key=lambda sighting: sighting.line.day, reverse=True):
            bearing = Bearing.AGREES if figure.equals(self.figure) else Bearing.DIFFERS
            yield Report(line, bearing, f"{self.figure.shown} is now {figure.spelling}")

    def _by_label(self, logs: Logs, period: Period) -> Iterator[Sighting]:
        ours = self.figure
        sections = logs.having(ours.noun, period.earliest) | logs.having(ours.lead, period.earliest)
        name = key_of("figures of label", self.line.written, *self.line.above, ours.shown)
        for line in logs.read(logs.passing(sections, lambda line: bool(self._like_in(line)), name)):
            if figures := self._like_in(line):
                yield Sighting(line, min(figures, key=lambda figure: abs(figure.amount - ours.amount)))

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
    if ours.equals(theirs) or (ours.is_labelled and theirs.is_labelled and not ours.noun):
        return True
    has_same_lead = bool(ours.lead) and ours.lead == theirs.lead
    if has_same_lead and ours.amount <= theirs.amount:
        return True
    has_same_words = has_same_lead or (len(ours.trail) > 1 and ours.trail == theirs.trail)
    return ours.is_near(theirs) and (ours.is_telling or theirs.is_marked_present or has_same_words)


def read_claims(entry: Entry, line: Line) -> Iterator[FigureClaim]:
    if mood.is_listed_as_done(line):
        return
    for figure in read_figures(line):
        if figure.is_level and (figure.is_marked_present or _is_plain_fact(figure)):
            yield FigureClaim(line, figure, find_as_of(figure.clause.text, line.text))


def _is_plain_fact(figure: Figure) -> bool:
    """Whether it measures something, with no day or past tense to make it part of an event."""
    sentence = f"{figure.clause.host} {figure.clause.text}"
    before = mood.phrase_before(sentence, sentence.find(figure.spelling))
    is_measure = bool(figure.noun or (figure.lead and figure.is_labelled))
    return is_measure and not DAY.search(sentence) and not mood.has_past_verb(before)
