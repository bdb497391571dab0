"""The logs as they stood at any commit, including those that had been rotated or deleted by then."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import cached_property, lru_cache
from typing import NamedTuple

from memgit.formats.archives import split_archive
from memgit.formats.logs import Log, Section, log_day, split_sections
from memgit.formats.text import plain_text
from memgit.git.commits import list_changes, list_commits
from memgit.git.lines import added_lines
from memgit.history.logindex import LogIndex
from memgit.history.timeline import Timeline
from memgit.store.layouts import Role

_MAX_LOGS_WRITTEN_TOGETHER = 3
_CACHED_FILES = 256


class _Version(NamedTuple):
    order: int
    commit: str
    blob: str


class PastLogs:
    def __init__(self, timeline: Timeline, revision: str) -> None:
        self._timeline = timeline
        self._revision = revision
        self._read = lru_cache(maxsize=_CACHED_FILES)(self._read_logs)
        self.written_with = lru_cache(maxsize=_CACHED_FILES)(self._written_with)

    @cached_property
    def _order(self) -> dict[str, int]:
        ids = self._timeline.repo.text("rev-list", "--date-order", "--reverse", self._revision, "--").split()
        return {commit: order for order, commit in enumerate(ids)}

    @cached_property
    def _versions(self) -> dict[str, list[_Version]]:
        """Each log's and archive's versions, oldest first."""
        repo, pathspecs = self._timeline.repo, self._timeline.pathspecs(Role.LOG, Role.ARCHIVE)
        commits = list_commits(repo, "--full-history", self._revision, pathspecs=pathspecs) if pathspecs else []
        versions = defaultdict(list)
        for commit, changes in list_changes(repo, commits, pathspecs).items():
            for change in changes:
                if change.new:
                    versions[change.path].append(_Version(self._order[commit], commit, change.new))
        return {path: sorted(found) for path, found in versions.items()}

    @cached_property
    def _days(self) -> dict[str, date | None]:
        """The day of each daily log, and None for each archive."""
        days = {path: log_day(path.rpartition("/")[2]) for path in self._versions}
        return {path: day for path, day in days.items() if day or self._timeline.layout.role_of(path) is Role.ARCHIVE}

    @cached_property
    def _months(self) -> dict[str, list[str]]:
        """The paths that may hold each month's logs, with the months in order."""
        paths = defaultdict(list)
        for path, day in self._days.items():
            paths[str(day or path.rpartition("/")[2])[:7]].append(path)
        return dict(sorted(paths.items()))

    @cached_property
    def index(self) -> LogIndex:
        return LogIndex(section for log in self.every_log() for section in sections_of(log))

    @cached_property
    def _written_by(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path, versions in self._versions.items():
            for version in versions if self._days.get(path) else ():
                paths[version.commit].append(path)
        return paths

    def logs(self, commit: str | None, first: date = date.min, last: date = date.max) -> list[Log]:
        """Return the logs of those days that had been written by `commit`, or by the end for None."""
        order = self._order[commit] if commit else len(self._order)
        start, end = str(first)[:7], str(last)[:7]
        return [log for month in self._months if start <= month <= end for log in self._of(month, order, first, last)]

    def has_before(self, day: date) -> bool:
        return any(month <= str(day)[:7] for month in self._months)

    def every_log(self) -> Iterator[Log]:
        """Yield the last version of each log, a month at a time."""
        for month in self._months:
            yield from self._of(month, len(self._order), date.min, date.max)

    def _written_with(self, commit: str) -> set[tuple[str, int]]:
        """Return the path and line of each section that `commit` wrote, unless it brought in logs in bulk."""
        paths = self._written_by.get(commit, [])
        found = set()
        for path in paths if len(paths) <= _MAX_LOGS_WRITTEN_TOGETHER else ():
            lines = added_lines(self._timeline.repo, commit, path)
            blob = next(version.blob for version in self._versions[path] if version.commit == commit)
            for section in (section for log in self._read(path, blob) for section in sections_of(log)):
                if not lines.isdisjoint(range(section.line, section.line + section.text.count("\n") + 1)):
                    found.add((path, section.line))
        return found

    def _of(self, month: str, order: int, first: date, last: date) -> list[Log]:
        """A log that was once a file of its own is read from there, and not from its archive."""
        paths = [path for path in self._months[month] if first <= (self._days[path] or first) <= last]
        live = [log for path in paths if self._days[path] for log in self._at(path, order)]
        known = {(log.day, log.file) for log in live}
        archived = (log for path in paths if not self._days[path] for log in self._at(path, order))
        logs = live + [log for log in archived if first <= log.day <= last and (log.day, log.file) not in known]
        return sorted({(log.day, log.file, log.text): log for log in logs}.values(), key=lambda g: (g.day, len(g.file)))

    def _at(self, path: str, order: int) -> list[Log]:
        versions = self._versions[path]
        at = bisect_right(versions, order, key=lambda version: version.order)
        return self._read(path, versions[at - 1].blob) if at else []

    def _read_logs(self, path: str, blob: str) -> list[Log]:
        text, day = plain_text(self._timeline.blobs.read(blob)), self._days[path]
        return [Log(day, path.rpartition("/")[2], path, text)] if day else split_archive(path, text)


@lru_cache(maxsize=_CACHED_FILES)
def sections_of(log: Log) -> list[Section]:
    """Return the sections of a log that can report a fact."""
    return [section for section in split_sections(log) if section.is_evidence]
