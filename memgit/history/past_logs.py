"""The logs as they stood at any commit, including those that had been rotated or deleted by then."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import cached_property, lru_cache
from posixpath import basename
from typing import NamedTuple

from memgit.formats.archives import split_archive
from memgit.formats.logs import Log, Section, log_day, split_sections
from memgit.formats.text import plain_text
from memgit.git.commits import list_changes, list_commits
from memgit.git.lines import added_lines
from memgit.history.log_index import LogIndex
from memgit.history.timeline import Timeline
from memgit.store.layouts import Role

_MAX_LOGS_WRITTEN_TOGETHER = 3
_CACHED_FILES = 256


class _LogVersion(NamedTuple):
    position: int
    """Of its commit in the history, from 0 for the oldest."""
    commit: str
    blob: str


class PastLogs:
    """The daily logs and monthly archives in the history of `revision`."""

    def __init__(self, timeline: Timeline, revision: str) -> None:
        self._timeline = timeline
        self._revision = revision
        self._read_logs = lru_cache(maxsize=_CACHED_FILES)(self._parse_logs)
        self.sections_written_by = lru_cache(maxsize=_CACHED_FILES)(self._find_sections_written_by)

    def logs(self, commit: str | None, first: date = date.min, last: date = date.max) -> list[Log]:
        """Return the logs of those days that had been written by `commit`, or by the end for None."""
        position = self._positions[commit] if commit else len(self._positions)
        first_month = _month_of(first)
        last_month = _month_of(last)
        logs = []
        for month in self._paths_by_month:
            if first_month <= month <= last_month:
                logs += self._logs_of_month(month, position, first, last)
        return logs

    def every_log(self) -> Iterator[Log]:
        """Yield the last version of each log, a month at a time."""
        for month in self._paths_by_month:
            yield from self._logs_of_month(month, len(self._positions), date.min, date.max)

    def may_have_logs_before(self, day: date) -> bool:
        return any(month <= _month_of(day) for month in self._paths_by_month)

    @cached_property
    def index(self) -> LogIndex:
        return LogIndex(self._every_section())

    def _every_section(self) -> Iterator[Section]:
        for log in self.every_log():
            yield from sections_of(log)

    def _find_sections_written_by(self, commit: str) -> set[tuple[str, int]]:
        """Return the path and line of each section that `commit` wrote, unless it brought in logs in bulk."""
        written = self._daily_blobs_by_commit.get(commit, {})
        if len(written) > _MAX_LOGS_WRITTEN_TOGETHER:
            return set()
        found = set()
        for path, blob in written.items():
            new_lines = added_lines(self._timeline.repo, commit, path)
            (log,) = self._read_logs(path, blob)
            for section in sections_of(log):
                last_line = section.line + section.text.count("\n")
                if not new_lines.isdisjoint(range(section.line, last_line + 1)):
                    found.add((path, section.line))
        return found

    def _logs_of_month(self, month: str, position: int, first: date, last: date) -> list[Log]:
        """Return a month's logs from `first` to `last`, by day, and a day's plain name before its odd ones."""
        logs = []
        archived = []
        for path in self._paths_by_month[month]:
            day = self._days.get(path)
            if day is None:
                archived += self._logs_at(path, position)
            elif first <= day <= last:
                logs += self._logs_at(path, position)

        # A log that was once a file of its own is read from there, and not from its archive.
        own_files = {(log.day, log.file) for log in logs}
        for log in archived:
            if first <= log.day <= last and (log.day, log.file) not in own_files:
                logs.append(log)
        distinct = {(log.day, log.file, log.text): log for log in logs}
        return sorted(distinct.values(), key=lambda log: (log.day, len(log.file)))

    def _logs_at(self, path: str, position: int) -> list[Log]:
        """Read the last version that a file had by the commit at `position`."""
        versions = self._versions[path]
        count = bisect_right(versions, position, key=lambda version: version.position)
        return self._read_logs(path, versions[count - 1].blob) if count else []

    def _parse_logs(self, path: str, blob: str) -> list[Log]:
        text = plain_text(self._timeline.blobs.read(blob))
        if path in self._days:
            return [Log(self._days[path], basename(path), path, text)]
        return split_archive(path, text)

    @cached_property
    def _positions(self) -> dict[str, int]:
        commits = self._timeline.repo.text("rev-list", "--date-order", "--reverse", self._revision, "--").split()
        return {commit: position for position, commit in enumerate(commits)}

    @cached_property
    def _versions(self) -> dict[str, list[_LogVersion]]:
        """Each log's and archive's versions, oldest first."""
        repo = self._timeline.repo
        pathspecs = self._timeline.pathspecs(Role.LOG, Role.ARCHIVE)
        if not pathspecs:
            return {}
        commits = list_commits(repo, "--full-history", self._revision, pathspecs=pathspecs)
        versions = defaultdict(list)
        for commit, changes in list_changes(repo, commits, pathspecs).items():
            for change in changes:
                if change.new:
                    versions[change.path].append(_LogVersion(self._positions[commit], commit, change.new))
        return {path: sorted(found) for path, found in versions.items()}

    @cached_property
    def _days(self) -> dict[str, date]:
        """The day of each daily log. An archive has none."""
        days = {}
        for path in self._versions:
            if day := log_day(basename(path)):
                days[path] = day
        return days

    @cached_property
    def _paths_by_month(self) -> dict[str, list[str]]:
        """The paths that may hold each month's logs, with the months in order."""
        paths = defaultdict(list)
        for path in self._versions:
            if path in self._days:
                paths[_month_of(self._days[path])].append(path)
            elif self._timeline.layout.role_of(path) is Role.ARCHIVE:
                paths[_month_of(basename(path))].append(path)
        return dict(sorted(paths.items()))

    @cached_property
    def _daily_blobs_by_commit(self) -> dict[str, dict[str, str]]:
        """Maps each commit to the daily logs that it wrote, by path."""
        blobs: dict[str, dict[str, str]] = defaultdict(dict)
        for path in self._days:
            for version in self._versions[path]:
                blobs[version.commit][path] = version.blob
        return blobs


@lru_cache(maxsize=_CACHED_FILES)
def sections_of(log: Log) -> list[Section]:
    """Return the sections of a log that can report a fact."""
    return [section for section in split_sections(log) if section.is_evidence]


def _month_of(day_or_archive_name: date | str) -> str:
    return str(day_or_archive_name)[: len("2026-01")]
