"""What a job may know about the world outside the store's text. A failed lookup never means "gone"."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from functools import cache, cached_property
from pathlib import Path

from memgit.formats.dates import ISO_DAY, matched_day
from memgit.git.commits import list_changes, list_commits
from memgit.git.repo import Repo
from memgit.git.status import read_status
from memgit.patterns import lazy_pattern
from memgit.store.files import is_linked

_DAY_IN_NAME = lazy_pattern(
    r"(?<![0-9A-Za-z])(?P<year>20\d\d)(?P<mark>[-_.]?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d)(?![0-9A-SU-Za-z])"
)
_TIMESTAMP = re.compile(f'"timestamp": ?"({ISO_DAY})'.encode())
_TAIL_BYTES = 1 << 16
_HOME = lazy_pattern(r"(?:~|\$HOME|\$\{HOME\})(?=/)")
_MOUNT = lazy_pattern(r"/(?:Volumes|mnt|net|(?:run/)?media/[^/]+)/[^/]+")


class Facts:
    """Looks things up on demand. `is_home` says that this is the machine whose paths the entries name."""

    def __init__(self, root: Path, repo: Repo | None, env: Mapping[str, str], *, is_home: bool) -> None:
        self._root = root
        self._repo = repo if repo and repo.commit_id("HEAD") else None
        self._home = env.get("HOME")
        self._is_home = is_home
        self._commit_days = cache(self._read_commit_days)

    def is_missing(self, name: str) -> bool:
        """Whether `name` is one absolute path that is known not to exist. `shop` and `acme/shop` are namespaces."""
        if (home := _HOME.match(name)) and self._home and Path(self._home).is_dir():
            name = self._home + name[home.end() :]
        if not self._is_home or not re.fullmatch(r"/(?!/)[^*?{}<>$,;|()#:\\\0]+", name):
            return False
        with suppress(OSError, ValueError):
            # A drive that is not plugged in leaves no folder, or an empty one.
            if (mount := _MOUNT.match(name)) and not any(Path(mount[0]).iterdir()):
                return False
            # In "~/site frontend" the path may end at the space.
            return _is_absent(name) and _is_absent(name.split()[0])
        return False

    def file_day(self, path: str) -> date | None:
        """Return the day in a file's name, else that of its last commit, else that of its last write."""
        match = _DAY_IN_NAME.search(path.rpartition("/")[2])
        if match and (day := matched_day(match)):
            return day
        if path in self._tracked and (day := self._commit_days(path.rpartition("/")[0]).get(path)):
            return day
        with suppress(OSError, ValueError, OverflowError):
            return datetime.fromtimestamp((self._root / path).stat().st_mtime).date()
        return None

    def transcripts(self, glob: str) -> dict[str, date]:
        """Map each untracked plain file that matches `glob` to its day, or to that of its last record if later."""
        paths = (file.relative_to(self._root).as_posix() for file in sorted(self._root.glob(glob)) if file.is_file())
        own = (path for path in paths if path not in self._tracked and not is_linked(self._root, path))
        return {path: max(day, self._last_record(path)) for path in own if (day := self.file_day(path))}

    @cached_property
    def _tracked(self) -> frozenset[str]:
        return frozenset(self._repo.list_tracked() if self._repo else ())

    def _read_commit_days(self, folder: str) -> dict[str, date]:
        """A file that was edited since its last commit is left out."""
        repo = self._repo
        if repo is None:
            return {}
        pathspecs = repo.literal([folder or "."])
        commits = list_commits(repo, "HEAD", pathspecs=pathspecs)
        changes = list_changes(repo, commits, pathspecs)
        days = {c.path: commit.day for commit in sorted(commits, key=lambda c: c.day) for c in changes[commit.id]}
        dirty = read_status(repo, [f"{folder}/*" if folder else "*"]).dirty
        return {path: day for path, day in days.items() if path not in dirty}

    def _last_record(self, path: str) -> date:
        """A conversation keeps the name of its first day for as long as it goes on."""
        try:
            with (self._root / path).open("rb") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
                days = _TIMESTAMP.findall(file.read())
            return date.fromisoformat(max(days).decode()) if days else date.min
        except (OSError, ValueError):
            return date.max


def _is_absent(name: str) -> bool:
    try:
        Path(name).lstat()
    except (FileNotFoundError, NotADirectoryError):
        return True
    return False
