"""The two places a snapshot reads from: a folder on disk, and git's objects."""

import errno
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import filterfalse
from pathlib import Path
from typing import Protocol

from memgit.errors import RefusedError
from memgit.git.commits import BlobReader
from memgit.git.objects import Leaf
from memgit.store.layouts import glob_pattern, is_denied
from memgit.store.survey import Survey

MAX_FILE_BYTES = 32 * 1024 * 1024
# The coarsest file systems keep times to this.
_CLOCK_TICK_SECONDS = 2


class Files(Protocol):
    def list(self, folder: str, *, deep: bool) -> list[str]:
        """Return the files in `folder`, which is empty or ends in a slash, and if `deep` in all below it."""

    def find(self, glob: str) -> Sequence[str]:
        """Return the files that match `glob`, less those that git ignores."""

    def read(self, path: str) -> bytes | None:
        """Return None for a file that is not there."""

    def signature(self, path: str) -> str | None:
        """Return what is sure to be different whenever the content is, without reading it. None if nothing is."""


class DiskFiles:
    """Reads each file once, so that a plan and its transaction agree on what was there."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._root = survey.root
        self._settled_by = time.time() - _CLOCK_TICK_SECONDS
        self._contents: dict[str, bytes | None] = {}
        self._listings: dict[tuple[str, bool], list[str]] = {}
        self.is_alias: Callable[[str], bool] = lambda path: False
        """Whether a symlink at this path is only another name for its target, and so no file of its own."""

    def read(self, path: str) -> bytes | None:
        if path not in self._contents:
            self._contents[path] = None if self._is_skipped(path) else read_file(self._root, path)
        return self._contents[path]

    def real_name(self, path: str) -> str:
        """Return the file in this folder that an alias stands for, and any other path as it is."""
        return (self._is_skipped(path) and link_target(self._root, path)) or path

    def _is_skipped(self, path: str) -> bool:
        return self.is_alias(path) and is_linked(self._root, path)

    def signature(self, path: str) -> str | None:
        try:
            status = os.stat(f"{self._root}/{path}")  # noqa: PTH116  A `Path` would cost more than the call.
        except OSError:
            return None
        # A file that was just written can change again, or may have since it was read, and keep these values.
        if max(status.st_mtime, status.st_ctime) >= self._settled_by:
            return None
        return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"

    def list(self, folder: str, *, deep: bool) -> list[str]:
        if (folder, deep) not in self._listings:
            self._listings[folder, deep] = list(filterfalse(self._is_skipped, self._walk(folder, deep=deep)))
        return self._listings[folder, deep]

    def find(self, glob: str) -> Sequence[str]:
        return list(filterfalse(self._is_skipped, self._survey.find(glob)))

    def _walk(self, folder: str, *, deep: bool) -> Iterator[str]:
        try:
            with os.scandir(self._root / folder) as found:
                children = list(found)
        except (FileNotFoundError, NotADirectoryError):
            return
        for child in children:
            if child.is_dir(follow_symlinks=False):
                if deep and not is_denied(child.name):
                    yield from self._walk(f"{folder}{child.name}/", deep=deep)
            elif _is_file(child):
                yield folder + child.name


def _is_file(child: os.DirEntry[str]) -> bool:
    """Links that lead in a circle are no more a file than one that leads nowhere."""
    try:
        return child.is_file()
    except OSError as error:
        if error.errno != errno.ELOOP:
            raise
        return False


class GitFiles:
    """The files of a commit or of the index."""

    def __init__(self, leaves: Mapping[str, Leaf], blobs: BlobReader) -> None:
        self._ids = {path: leaf.id for path, leaf in leaves.items() if leaf.is_file}
        self._blobs = blobs
        self._contents: dict[str, bytes] = {}

    def read(self, path: str) -> bytes | None:
        if path in self._ids and path not in self._contents:
            self._contents[path] = self._blobs.read(self._ids[path])
        return self._contents.get(path)

    def signature(self, path: str) -> str | None:
        return self._ids.get(path)

    def find(self, glob: str) -> Sequence[str]:
        return [path for path in self._ids if glob_pattern(glob).fullmatch(path)]

    def list(self, folder: str, *, deep: bool) -> list[str]:
        below = [path for path in self._ids if path.startswith(folder)]
        if deep:
            return below
        return [path for path in below if "/" not in path.removeprefix(folder)]


def read_file(root: Path, path: str) -> bytes | None:
    """Return None only if there is no such file. One that cannot be read is an error, never "gone"."""
    file = root / path
    if not file.is_file():
        return None
    try:
        with file.open("rb") as stream:
            if os.fstat(stream.fileno()).st_size > MAX_FILE_BYTES:
                message = f"{path} is larger than {MAX_FILE_BYTES >> 20} MiB; nothing changed"
                raise RefusedError("limit", message, "split it, or move it out of the store")
            return stream.read()
    except FileNotFoundError:
        return None


def is_too_large(root: Path, path: str) -> bool:
    file = root / path
    return file.is_file() and file.stat().st_size > MAX_FILE_BYTES


def link_target(root: Path, path: str) -> str | None:
    """Return where a symlink ends, from `root`, or None if that is outside it."""
    real = Path(os.path.realpath(root / path))
    return real.relative_to(root).as_posix() if root in real.parents else None


UNLINK_ADVICE = "put the real file here, and link to it from the other place"
"""For a memory file that `is_linked`, whose changes git would not see."""


def is_linked(root: Path, path: str) -> bool:
    """Whether `path` is a symlink, or lies behind one."""
    return os.path.realpath(root / path) != str(root / path)
