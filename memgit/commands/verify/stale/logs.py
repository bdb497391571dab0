"""The lines of the store's logs, found through the index."""

from collections.abc import Callable, Iterable, Iterator
from datetime import date
from functools import cache, cached_property
from typing import Protocol

from memgit.commands.verify.lines import Line, split_lines
from memgit.commands.verify.verdicts import Citation
from memgit.formats.untrusted import untrusted_lines
from memgit.history.evidence.kind import Passage
from memgit.history.index.memo import Key, key_of
from memgit.history.index.postings import FileVersion, Match, Pool, Spot
from memgit.history.library import Library
from memgit.patterns import lazy_pattern
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot

# Five words or more in quotation marks are somebody else's. Fewer are a name.
_QUOTATION = lazy_pattern(r"(?<![\w=])[\"“](?=\S)(?:[^\"“”\s]+ +){4,}[^\"“”]*[\"”]")
_ECHO = lazy_pattern(
    r"\bMEMORY(?:\.md)?\b|\b(?i:(?:from|per|in|according to) (?:my )?memory|memory (?:says|has|lists))\b"
)
# Of the sections that share words with a claim, so many of the closest are read.
_CLOSEST_SECTIONS = 20
# A term that more sections have is slow to score, and barely changes their order.
_MAX_SECTIONS_OF_TERM = 1000


class LogLine(Line):
    def __init__(self, line: Line, section: Spot, passage: Passage, position: int) -> None:
        super().__init__(_QUOTATION.sub("", line.written), line.above)
        self.whole = line.written
        self.section = section
        self.passage = passage
        self.day = passage.day or date.min
        self.order: tuple[date, str, int, int] = (*_order_of(passage), position)

    @property
    def slug(self) -> str:
        """The name under which its writer logs."""
        return self.passage.ref.partition("#")[2]

    @property
    def is_echo(self) -> bool:
        """Whether it speaks of memory, and so may only repeat it."""
        return bool(_ECHO.search(self.label or self.clauses[0].text)) if self.clauses else False

    def cite(self) -> Citation:
        return Citation(self.passage.ref, str(self.day), self.passage.heading, (self.whole,))


def _order_of(passage: Passage) -> tuple[date, str, int]:
    return passage.day or date.min, passage.path, passage.line


def _spots_since(since: date, matches: Iterable[Match]) -> set[Spot]:
    """An archive has the sections of other days too."""
    return {match.spots[0] for match in matches if match.day and match.day >= since}


class Logs(Protocol):
    """Where the rules look for reports."""

    def having(self, terms: frozenset[str], since: date = date.min) -> set[Spot]:
        """Return the sections that have all of `terms`."""

    def closest(self, terms: frozenset[str], since: date) -> set[Spot]:
        """Return the sections that match `terms` best."""

    def of_day(self, day: date) -> set[Spot]: ...

    def passing(self, sections: Iterable[Spot], test: Callable[[LogLine], bool], name: Key) -> set[Spot]:
        """Return the sections with a line that passes `test`. Each answer may be kept under the test's `name`."""

    def read(self, sections: Iterable[Spot]) -> Iterator[LogLine]:
        """Yield their lines, newest first."""


class DailyLogs:
    """The daily logs and archives that the store has now."""

    def __init__(self, library: Library, snapshot: Snapshot) -> None:
        self._library = library
        self._snapshot = snapshot
        self._pool_since = cache(self._find_pool)
        self._section_counts: dict[str, int] = {}
        self._lines_at = cache(self._read)
        self._untrusted_lines = cache(lambda file: untrusted_lines(library.text(file)))

    @property
    def is_empty(self) -> bool:
        return not self._files

    def having(self, terms: frozenset[str], since: date = date.min) -> set[Spot]:
        return _spots_since(since, self._library.having(self._pool_since(since), terms, len(terms)))

    def closest(self, terms: frozenset[str], since: date) -> set[Spot]:
        pool = self._pool_since(since)
        if uncounted := terms - self._section_counts.keys():
            self._section_counts.update(self._library.count_passages(Pool(self._files), uncounted))
        telling = [term for term in terms if self._section_counts[term] <= _MAX_SECTIONS_OF_TERM] or terms
        ranking = self._library.rank(pool, telling, lambda scores: scores.best(_CLOSEST_SECTIONS))
        return _spots_since(since, ranking.matches)

    def of_day(self, day: date) -> set[Spot]:
        sections = set()
        for file in self._files:
            if self._last_days.get(file.path, day) == day:
                passages = enumerate(self._library.passages(file))
                sections |= {Spot(file, position) for position, passage in passages if passage.day == day}
        return sections

    def passing(self, sections: Iterable[Spot], test: Callable[[LogLine], bool], name: Key) -> set[Spot]:
        index = self._library.index
        keys = {}
        for spot, passage in self._passages(sections).items():
            keys[spot] = key_of(name, passage.ref, passage.text, passage.line in self._untrusted_lines(spot.file))
        answers = dict(zip(keys, index.recall(list(keys.values())), strict=True))
        new = {spot: any(map(test, self._lines_at(spot))) for spot, answer in answers.items() if answer is None}
        index.remember({keys[spot]: answer for spot, answer in new.items()})
        return {spot for spot, answer in (answers | new).items() if answer}

    def read(self, sections: Iterable[Spot]) -> Iterator[LogLine]:
        """A section is cut into lines only when its turn comes."""
        passages = self._passages(sections)
        for spot in sorted(passages, key=lambda spot: _order_of(passages[spot]), reverse=True):
            yield from reversed(self._lines_at(spot))

    def _passages(self, sections: Iterable[Spot]) -> dict[Spot, Passage]:
        spots = list(sections)
        return dict(zip(spots, self._library.passages_at(spots), strict=True))

    def _find_pool(self, since: date) -> Pool:
        return Pool(frozenset(file for file in self._files if self._last_days.get(file.path, date.max) >= since))

    def _read(self, spot: Spot) -> list[LogLine]:
        (passage,) = self._library.passages_at([spot])
        outside = self._untrusted_lines(spot.file)
        rows = ["" if number in outside else row for number, row in enumerate(passage.text.split("\n"), passage.line)]
        body = "\n".join(rows[1:] if passage.heading else rows)
        lines = split_lines(body, [passage.ref.partition("#")[2], passage.heading])
        if passage.line not in outside:
            lines.insert(0, Line(passage.heading, ()))
        return [LogLine(line, spot, passage, position) for position, line in enumerate(lines)]

    @cached_property
    def _files(self) -> frozenset[FileVersion]:
        return self._library.live(Role.LOG, Role.ARCHIVE)

    @cached_property
    def _last_days(self) -> dict[str, date]:
        return self._snapshot.log_days()
