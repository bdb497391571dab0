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
from memgit.git.patches import added_lines
from memgit.history.timeline import Timeline
from memgit.layouts import Role

_MAX_LOGS_WRITTEN_TOGETHER = 3


class _Version(NamedTuple):
    order: int
    commit: str
    blob: str


class PastLogs:
    def __init__(self, timeline: Timeline, revision: str) -> None:
        self._timeline = timeline
        self._revision = revision
        self._read = lru_cache(maxsize=None)(self._read_logs)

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
    def _written_by(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path, versions in self._versions.items():
            for version in versions if self._days.get(path) else ():
                paths[version.commit].append(path)
        return paths

    def logs(self, commit: str | None, first: date = date.min, last: date = date.max) -> list[Log]:
        """Return the logs of those days that had been written by `commit`, or by the end for None."""
        order = self._order[commit] if commit else len(self._order)
        live = {(log.day, log.file): log for log in self._latest(order, first, last, archives=False)}
        archived = [log for log in self._latest(order, first, last, archives=True) if (log.day, log.file) not in live]
        return sorted([*live.values(), *archived], key=lambda log: (log.day, len(log.file)))

    def written_with(self, commit: str) -> set[tuple[str, int]]:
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

    def _latest(self, order: int, first: date, last: date, *, archives: bool) -> Iterator[Log]:
        for path, day in self._days.items():
            month = path.rpartition("/")[2][:7]
            is_wanted = first <= day <= last if day else str(first)[:7] <= month <= str(last)[:7]
            if is_wanted and archives == (day is None):
                versions = self._versions[path]
                if at := bisect_right(versions, order, key=lambda version: version.order):
                    yield from (log for log in self._read(path, versions[at - 1].blob) if first <= log.day <= last)

    def _read_logs(self, path: str, blob: str) -> list[Log]:
        text, day = plain_text(self._timeline.blobs.read(blob)), self._days[path]
        return [Log(day, path.rpartition("/")[2], path, text)] if day else split_archive(path, text)


@lru_cache(maxsize=4096)
def sections_of(log: Log) -> list[Section]:
    """Return the sections of a log that can report a fact."""
    return [section for section in split_sections(log) if section.is_evidence]
