"""The lines of the store's logs, found through the index."""

import re
from collections.abc import Callable, Collection, Iterable
from datetime import date
from functools import cache, cached_property

from memgit.commands.verify.lines import Line, split_lines
from memgit.commands.verify.verdicts import Citation
from memgit.history.evidence.kind import Passage
from memgit.history.index.memo import Key, key_of
from memgit.history.index.postings import Choose, Pool, Spot
from memgit.history.library import Library
from memgit.patterns import lazy_pattern
from memgit.secrets import hide_secrets
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot
from memgit.text.ranking import Scores

# OpenClaw wraps what a web page or a mail said in these. One that is never closed runs to the section's end.
_FROM_OUTSIDE = lazy_pattern(r"<<<EXTERNAL_UNTRUSTED_CONTENT.*?(?:<<<END_EXTERNAL_UNTRUSTED_CONTENT|\Z)", re.DOTALL)
# Five words or more in quotation marks are somebody else's. Fewer are a name.
_QUOTATION = lazy_pattern(r"(?<![\w=])[\"“](?=\S)(?:[^\"“”\s]+ +){4,}[^\"“”]*[\"”]")
_ECHO = lazy_pattern(
    r"\bMEMORY(?:\.md)?\b|\b(?i:(?:from|per|in|according to) (?:my )?memory|memory (?:says|has|lists))\b"
)
# Of the sections that share words with a claim, so many of the closest are read.
_CLOSEST_SECTIONS = 20


class LogLine(Line):
    def __init__(self, line: Line, passage: Passage, position: int) -> None:
        super().__init__(_QUOTATION.sub("", line.written), line.above)
        self._whole = line.written
        self.passage = passage
        self.day = passage.day or date.min
        self.order = (self.day, passage.path, passage.line, position)

    @property
    def slug(self) -> str:
        """The name under which its writer logs."""
        return self.passage.ref.partition("#")[2]

    @property
    def is_echo(self) -> bool:
        """Whether it speaks of memory, and so may only repeat it."""
        return bool(_ECHO.search(self.label or self.clauses[0].text)) if self.clauses else False

    def cite(self) -> Citation:
        return Citation(self.passage.ref, str(self.day), self.passage.heading, (hide_secrets(self._whole),))


class Logs:
    """The daily logs and archives that the store has now. Every method returns lines newest first."""

    def __init__(self, library: Library, snapshot: Snapshot) -> None:
        self._library = library
        self._snapshot = snapshot
        self._lines_at = cache(self._read)

    def having(self, terms: frozenset[str], since: date = date.min) -> list[LogLine]:
        """Return the lines that have all of `terms`, in their own words or in those above them."""

        def having_all(scores: Scores) -> list[int]:
            return [number for number, matched in scores.matched.items() if matched == len(terms)]

        return [line for line in self.read(self._find(terms, since, having_all)) if terms <= line.terms_in_context]

    def near(self, terms: frozenset[str], since: date) -> list[LogLine]:
        """Return the lines with any of `terms`, from the sections that match them best."""
        return [line for line in self.read(self.closest(terms, since)) if not terms.isdisjoint(line.terms_in_context)]

    def closest(self, terms: frozenset[str], since: date) -> set[Spot]:
        return self._find(terms, since, lambda scores: scores.best(_CLOSEST_SECTIONS))

    def read(self, sections: Iterable[Spot]) -> list[LogLine]:
        lines = [line for spot in sections for line in self._lines_at(spot)]
        return sorted(lines, key=lambda line: line.order, reverse=True)

    def has_any(self, sections: Collection[Spot], test: Callable[[LogLine], bool], name: Key) -> bool:
        """Whether a line of `sections` passes `test`. The index keeps each section's answer under the test's `name`."""
        index = self._library.index
        passages = zip(sections, self._library.passages_at(list(sections)), strict=True)
        keys = {spot: key_of(name, passage.ref, passage.text) for spot, passage in passages}
        answers = dict(zip(keys, index.recall(list(keys.values())), strict=True))
        new = {spot: any(map(test, self._lines_at(spot))) for spot, answer in answers.items() if answer is None}
        index.remember({keys[spot]: answer for spot, answer in new.items()})
        return any((answers | new).values())

    def of_day(self, day: date) -> list[LogLine]:
        lines = []
        for file in self._pool.files:
            if self._last_days.get(file.path, day) == day:
                passages = enumerate(self._library.passages(file))
                lines += [line for at, one in passages if one.day == day for line in self._lines_at(Spot(file, at))]
        return lines

    def _find(self, terms: frozenset[str], since: date, choose: Choose) -> set[Spot]:
        files = frozenset(file for file in self._pool.files if self._last_days.get(file.path, date.max) >= since)
        matches = self._library.rank(Pool(files), terms, choose).matches if terms and files else []
        return {match.spots[0] for match in matches if match.day and match.day >= since}

    def _read(self, spot: Spot) -> list[LogLine]:
        (passage,) = self._library.passages_at([spot])
        body = passage.text.partition("\n")[2] if passage.heading else passage.text
        slug = passage.ref.partition("#")[2]
        lines = split_lines(_FROM_OUTSIDE.sub("", body), [slug, passage.heading])
        lines.insert(0, Line(passage.heading, ()))
        return [LogLine(line, passage, position) for position, line in enumerate(lines)]

    @cached_property
    def _pool(self) -> Pool:
        return Pool(self._library.live(Role.LOG, Role.ARCHIVE))

    @cached_property
    def _last_days(self) -> dict[str, date]:
        return self._snapshot.log_days()
