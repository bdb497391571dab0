"""What a gc may know about the world outside the store's text. A failed lookup never means "gone"."""

import os
import re
from collections.abc import Mapping
from datetime import UTC, date, datetime
from functools import cache, cached_property
from pathlib import Path

from memgit.formats.dates import ISO_DAY, matched_day
from memgit.git.status import read_status
from memgit.history.timeline import Timeline
from memgit.patterns import lazy_pattern
from memgit.store.files import is_linked
from memgit.store.layouts import Role

# "2026-01-05", "2026_01_05" or "20260105". No letter or digit may touch it, except the "T" before a time.
_DAY_IN_NAME = lazy_pattern(
    r"(?<![0-9A-Za-z])(?P<year>20\d\d)(?P<mark>[-_.]?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d)(?![0-9A-SU-Za-z])"
)
_TIMESTAMP = re.compile(f'"timestamp": ?"({ISO_DAY})'.encode())
# Seconds or milliseconds since 1970.
_EPOCH_TIMESTAMP = re.compile(rb'"timestamp": ?"?(\d{10})(?:\d{3})?(?!\d)')
_TAIL_BYTES = 64 * 1024
_HOME = lazy_pattern(r"(?:~|\$HOME|\$\{HOME\})(?=/)")
# Not a URL, a glob, a variable, a list of paths, or a path with a remark.
_ONE_ABSOLUTE_PATH = lazy_pattern(r"/(?!/)[^*?{}<>$,;|()#:\\\0]+")
# Where a drive or a share is mounted, as in "/Volumes/Backup" or "/media/ann/stick".
_MOUNT = lazy_pattern(r"/(?:Volumes|mnt|net|(?:run/)?media/[^/]+)/[^/]+")


class GcFacts:
    """Looks things up on demand. `is_home` says that this is the machine whose paths the entries name."""

    def __init__(self, root: Path, timeline: Timeline | None, env: Mapping[str, str], *, is_home: bool) -> None:
        self._root = root
        self._timeline = timeline if timeline and timeline.repo.commit_id("HEAD") else None
        self._home = env.get("HOME")
        self._is_home = is_home
        self._commit_days = cache(self._read_commit_days)

    def is_missing(self, name: str) -> bool:
        """Whether `name` is one absolute path that is known not to exist. `shop` and `acme/shop` are namespaces."""
        name = self._expand_home(name)
        if not self._is_home or not _ONE_ABSOLUTE_PATH.fullmatch(name):
            return False
        try:
            # A drive that is not plugged in leaves no folder, or an empty one.
            mount = _MOUNT.match(name)
            if mount and not any(Path(mount[0]).iterdir()):
                return False
            # In "~/site frontend" the path may end at the space.
            return _is_absent(name) and _is_absent(name.split()[0])
        except (OSError, ValueError):
            return False

    def file_day(self, path: str) -> date | None:
        """Return the day in a file's name, else that of its last commit, else that of its last write."""
        return _day_in_name(path) or self._last_commit_day(path) or self._last_write_day(path)

    def is_in_other_repository(self, path: str) -> bool:
        """Whether a folder above the file is a clone or a submodule, whose files the store's history never gets."""
        folders = Path(path).parents[:-1]
        return any(os.path.lexists(self._root / folder / ".git") for folder in folders)

    def transcripts(self, glob: str) -> dict[str, date]:
        """Map each untracked plain file that matches `glob` to its day, or to that of its last record if later."""
        days = {}
        for file in sorted(self._root.glob(glob)):
            path = file.relative_to(self._root).as_posix()
            if not file.is_file() or path in self._tracked or is_linked(self._root, path):
                continue
            if self.is_in_other_repository(path):
                continue
            if day := self.file_day(path):
                # A conversation keeps the name of its first day for as long as it goes on.
                days[path] = max(day, self._last_record_day(path))
        return days

    @cached_property
    def _tracked(self) -> frozenset[str]:
        return frozenset(self._timeline.repo.list_tracked() if self._timeline else ())

    def _expand_home(self, name: str) -> str:
        prefix = _HOME.match(name)
        if prefix and self._home and Path(self._home).is_dir():
            return self._home + name[prefix.end() :]
        return name

    def _last_commit_day(self, path: str) -> date | None:
        if path not in self._tracked:
            return None
        folder = path.rpartition("/")[0]
        return self._commit_days(folder).get(path)

    def _read_commit_days(self, folder: str) -> dict[str, date]:
        """Map the logs under `folder` to the days of their last commits. One that was edited since is left out."""
        timeline = self._timeline
        if timeline is None:
            return {}
        # Merges count too, since one that settles a conflict writes the file.
        changes = dict(timeline.versions("HEAD", (Role.LOG,), folder))
        days = {}
        for commit in sorted(timeline.commits(changes), key=lambda commit: commit.day):
            for change in changes[commit.id]:
                days[change.path] = commit.day
        dirty = read_status(timeline.repo, [f"{folder}/*" if folder else "*"]).dirty
        return {path: day for path, day in days.items() if path not in dirty}

    def _last_write_day(self, path: str) -> date | None:
        try:
            return datetime.fromtimestamp((self._root / path).stat().st_mtime).date()
        except (OSError, ValueError, OverflowError):
            return None

    def _last_record_day(self, path: str) -> date:
        """Return the latest `timestamp` near the end of a transcript. One that cannot be read is never old."""
        try:
            with (self._root / path).open("rb") as file:
                size = file.seek(0, os.SEEK_END)
                file.seek(max(size - _TAIL_BYTES, 0))
                tail = file.read()
            days = [date.fromisoformat(day.decode()) for day in _TIMESTAMP.findall(tail)]
            days += [datetime.fromtimestamp(int(seconds), UTC).date() for seconds in _EPOCH_TIMESTAMP.findall(tail)]
            return max(days, default=date.min)
        except (OSError, ValueError):
            return date.max


def _day_in_name(path: str) -> date | None:
    match = _DAY_IN_NAME.search(path.rpartition("/")[2])
    return matched_day(match) if match else None


def _is_absent(name: str) -> bool:
    try:
        Path(name).lstat()
    except (FileNotFoundError, NotADirectoryError):
        return True
    return False
