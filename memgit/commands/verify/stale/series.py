"""Following a figure through the routine line that reports it.

Labels are reworded on the way into memory, or left out. But "`$0.0042` as of 01-05" can be tied to the
"price=0.00421" of that day's log, and the later lines of that shape are its *series*.
"""

from collections.abc import Iterator
from datetime import date
from itertools import groupby
from typing import NamedTuple

from memgit.commands.verify.lines import Line, terms_of
from memgit.commands.verify.stale.logs import LogLine, Logs
from memgit.commands.verify.stale.quantities import Figure, read_levels
from memgit.commands.verify.stale.subjects import subject_terms
from memgit.history.index.memo import key_of

_MAX_SERIES = 3
# With no unit and no label in common, a smaller figure could be the same by chance.
_MIN_UNLABELLED_AMOUNT = 1000


class Sighting(NamedTuple):
    line: LogLine
    figure: Figure


class Series(NamedTuple):
    """All that a routine job writes alike each time that it reports a figure."""

    slug: str
    label: frozenset[str]
    lead: frozenset[str]
    noun: frozenset[str]
    unit: str

    @classmethod
    def of(cls, line: LogLine, figure: Figure) -> "Series":
        return cls(line.slug, subject_terms(line.label), figure.lead, figure.noun, figure.unit)

    def follow(self, logs: Logs, since: date) -> Iterator[Sighting]:
        """Yield its figures, newest first."""
        lines = logs.read(logs.having(self.label | self.lead | self.noun, since))
        for _, of_section in groupby(lines, key=lambda line: line.section):
            sightings = [sighting for line in of_section for sighting in self._sightings_in(line)]
            # A section that has the shape twice lists several things, so the shape does not tell which is meant.
            if len({figure.amount for _, figure in sightings}) > 1:
                return
            yield from sightings[:1]

    def _sightings_in(self, line: LogLine) -> list[Sighting]:
        if line.slug != self.slug:
            return []
        return [Sighting(line, figure) for figure in read_levels(line) if Series.of(line, figure) == self]


def find_series(ours: Figure, day: date | None, logs: Logs) -> list[Series]:
    """Return the series that reported an entry's very figure, in the order in which they did.

    The index cannot find a figure that was rounded, so all the logs of its `day` are read too.
    """
    if not ours.is_telling:
        return []

    def find_same(line: Line) -> list[Figure]:
        return [theirs for theirs in read_levels(line) if _is_same(ours, theirs)]

    sections = logs.having(terms_of(ours.spelling)) | (logs.of_day(day) if day else set())
    name = key_of("same figure", ours.spelling, ours.is_marked_present, *sorted(ours.label))
    lines = logs.read(logs.passing(sections, lambda line: bool(find_same(line)), name))
    newest_first = [Series.of(line, figure) for line in lines for figure in find_same(line)]
    return list(dict.fromkeys(reversed(newest_first)))[:_MAX_SERIES]


def _is_same(ours: Figure, theirs: Figure) -> bool:
    if not (theirs.is_telling and theirs.label and theirs.equals(ours)) or theirs.unit not in ("", ours.unit):
        return False
    is_rare = bool(ours.unit) or ours.amount >= _MIN_UNLABELLED_AMOUNT
    return bool(ours.label & theirs.label) or (ours.is_marked_present and is_rare)
