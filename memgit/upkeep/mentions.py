"""Finding the log lines and the entries that bear on a text, to show them to a judge."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple, TypeVar

from memgit.formats.entries import read_stamp
from memgit.formats.logs import Section
from memgit.formats.untrusted import without_untrusted
from memgit.history.index.postings import FileVersion, Pool
from memgit.history.library import Library
from memgit.model import Entry
from memgit.secrets import hide_secrets
from memgit.store.layouts import Role
from memgit.text.ranking import Ranker
from memgit.text.search_terms import search_terms
from memgit.text.support import statements

_SEARCHED_SECTIONS = 20
_SEARCHED_ENTRIES = 24


class LogLine(NamedTuple):
    section: Section
    text: str
    is_heading: bool = False


_Line = TypeVar("_Line", LogLine, Entry)


class LogLines:
    """The lines of some sections of the library's snapshot, with secrets hidden. Nothing is read until it is asked."""

    def __init__(self, library: Library, sections: Iterable[Section]) -> None:
        self._library = library
        self._unread = sections
        self._lines_of = cache(_cut_into_lines)

    def all(self) -> list[LogLine]:
        return [line for section in self._sections for line in self._lines_of(section)]

    def near(self, text: str, since: date = date.min) -> list[LogLine]:
        """Return the lines of the sections that match `text` best, in their own order.

        The index knows sections and not lines, so `matching` has to rank these.
        """
        recent = [section for section in self._sections if section.log.day >= since]
        # An archive has the sections of other days too.
        wanted = {(section.log.day, section.text) for section in recent}
        best = set(islice(filter(wanted.__contains__, self._rank_sections(text)), _SEARCHED_SECTIONS))
        lines = []
        for section in recent:
            if (section.log.day, section.text) in best or section in self._unindexed:
                lines += self._lines_of(section)
        return lines

    def _rank_sections(self, text: str) -> Iterator[tuple[date | None, str]]:
        """Yield the day and text of each section that has a term of `text`, best first."""
        ranking = self._library.rank(self._pool, set(search_terms(text)), lambda scores: scores.by_text)
        for match in ranking.matches:
            (passage,) = self._library.passages_at(match.spots[:1])
            yield passage.day, passage.text

    @cached_property
    def _sections(self) -> list[Section]:
        return list(self._unread)

    @cached_property
    def _unindexed(self) -> set[Section]:
        """The index leaves out a bare heading, and what was appended below a flush's report."""
        return {section for section in self._sections if not section.is_evidence}

    @cached_property
    def _pool(self) -> Pool:
        paths = {section.log.path for section in self._sections}
        return Pool(frozenset(file for file in self._library.live(Role.LOG, Role.ARCHIVE) if file.path in paths))


def _cut_into_lines(section: Section) -> list[LogLine]:
    # A private key is known only as a whole, so it is hidden before the text is cut.
    lines = [LogLine(section, text) for text in statements(hide_secrets(without_untrusted(section).body))]
    if not section.heading:
        return lines
    heading = hide_secrets(section.text.partition("\n")[0].strip())
    return [LogLine(section, heading, is_heading=True), *lines]


def entries_near(library: Library, files: Collection[FileVersion], text: str) -> list[Entry]:
    """Return the entries of `files` that match `text` best, the closest first."""
    wanted = set(search_terms(text))
    ranking = library.rank(Pool(frozenset(files)), wanted, lambda scores: scores.best(_SEARCHED_ENTRIES))
    spots = [spot for match in ranking.matches for spot in match.spots]
    entries = {file: library.entries(file) for file in {spot.file for spot in spots}}
    return [entries[spot.file][spot.position] for spot in spots]


def matching(text: str, lines: Sequence[_Line], min_shared_terms: int) -> list[_Line]:
    """Return those of `lines` that have so many terms of `text`, best first. Of equal ones, the last comes first."""
    last_first = lines[::-1]
    ranked = [last_first[position] for position, _ in Ranker([_words_of(line) for line in last_first]).rank(text)]
    wanted = frozenset(search_terms(text))
    return [line for line in ranked if len(_shared_terms(wanted, line)) >= min_shared_terms]


def most_telling(text: str, ranked: Sequence[_Line], count: int) -> list[_Line]:
    """Return `count` of the `ranked` lines, the best among them first.

    A log repeats itself, and the line that decides is often a short one. So a line goes ahead of better ones if
    it has a term of `text` that they all lack, or failing that, if none of them has just the same terms of it.
    """
    wanted = frozenset(search_terms(text))
    shown: set[str] = set()
    repeats: Counter[frozenset[str]] = Counter()
    order = []
    for position, line in enumerate(ranked):
        shared = _shared_terms(wanted, line)
        order.append((shared <= shown, repeats[shared], position))
        shown |= shared
        repeats[shared] += 1
    return [ranked[position] for _, _, position in sorted(order)[:count]]


def _shared_terms(wanted: frozenset[str], line: LogLine | Entry) -> frozenset[str]:
    return wanted.intersection(search_terms(_words_of(line)))


def _words_of(line: LogLine | Entry) -> str:
    return read_stamp(line.text).body
