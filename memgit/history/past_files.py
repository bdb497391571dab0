"""Every version that a file has had, for evidence that was since deleted or overwritten."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from functools import cached_property
from posixpath import basename
from typing import TYPE_CHECKING, NamedTuple

from memgit.formats.logs import log_day
from memgit.formats.text import plain_text
from memgit.git.commits import Commit, FileChange, list_commits
from memgit.git.repo import Repo
from memgit.store.layouts import Role

if TYPE_CHECKING:
    from memgit.history.timeline import Timeline


class FileText(NamedTuple):
    """One version of a file. `commit` is the first to have it, and None for the live file."""

    commit: str | None
    path: str
    text: str


class FileBlob(NamedTuple):
    """One version of a file, not read yet. `commit` is the first to have it."""

    commit: str
    path: str
    id: str


class PastFiles:
    """The files in the history of `revision`. Without a repository there are none."""

    def __init__(self, find_timeline: "Callable[[], Timeline | None]", revision: str) -> None:
        self._find_timeline = find_timeline
        self._revision = revision
        self._texts: dict[tuple[Role, str], list[FileText]] = {}
        self._logs: dict[date, list[FileText]] = {}

    @property
    def repo(self) -> Repo | None:
        """Looked up late: a live or archived log needs no git at all."""
        timeline = self._find_timeline()
        return timeline.repo if timeline else None

    @property
    def is_cut_short(self) -> bool:
        """Whether this is a shallow clone, which may lack a version that once existed."""
        repo = self.repo
        return repo is not None and repo.is_shallow

    def versions(self, role: Role, start: str) -> list[FileText]:
        """Return every version of the files of `role` whose paths have that `start`, newest first."""
        if (role, start) not in self._texts:
            self._texts[role, start] = self._read(self._list(role, start))
        return self._texts[role, start]

    def logs_of(self, day: date) -> list[FileText]:
        """Return every version of a day's logs, in whatever folder, newest first."""
        if day not in self._logs:
            self._logs[day] = self._read(self._log_changes.get(day, ()))
        return self._logs[day]

    def blobs_of(self, role: Role, start: str) -> list[FileBlob]:
        """Return the `versions` unread, for a caller who needs few of them, or their exact bytes."""
        return _distinct_blobs(self._list(role, start))

    def read(self, blob: FileBlob) -> bytes:
        timeline = self._find_timeline()
        return timeline.changes.blobs.read(blob.id) if timeline else b""

    def commits_with(self, trailer: str) -> list[Commit]:
        """Return at least the commits that have a trailer, newest first."""
        repo = self.repo
        if repo is None or self._tip is None:
            return []
        return list_commits(repo, "-F", f"--grep={trailer}: ", self._tip)

    @cached_property
    def _log_changes(self) -> dict[date | None, list[tuple[str, FileChange]]]:
        by_day = defaultdict(list)
        for commit, change in self._list(Role.LOG, ""):
            by_day[log_day(basename(change.path))].append((commit, change))
        return by_day

    def _list(self, role: Role, start: str) -> Iterator[tuple[str, FileChange]]:
        timeline = self._find_timeline()
        if timeline is None or self._tip is None:
            return
        for commit, changes in timeline.versions(self._tip, (role,), start):
            for change in changes:
                yield commit, change

    def _read(self, changes: Iterable[tuple[str, FileChange]]) -> list[FileText]:
        timeline = self._find_timeline()
        if timeline is None:
            return []
        blobs = _distinct_blobs(changes)
        timeline.changes.blobs.read_ahead(blob.id for blob in blobs)
        return [FileText(blob.commit, blob.path, plain_text(self.read(blob))) for blob in blobs]

    @cached_property
    def _tip(self) -> str | None:
        repo = self.repo
        return repo.commit_id(self._revision) if repo else None


def _distinct_blobs(changes: Iterable[tuple[str, FileChange]]) -> list[FileBlob]:
    """Content that several commits wrote keeps the place of the newest, and takes the id of the oldest."""
    first_commits = {}
    for commit, change in changes:
        if change.new:
            first_commits[change.path, change.new] = commit
    return [FileBlob(commit, path, blob) for (path, blob), commit in first_commits.items()]
