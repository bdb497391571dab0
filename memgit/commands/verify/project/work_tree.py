"""What a repository has now. Paths are from its top."""

import os
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from posixpath import basename

from memgit.commands.verify.project.file_kinds import DEPENDENCY_FOLDERS
from memgit.git.changes import list_names, with_folders
from memgit.git.listings import Tracked, list_ignored, list_index, list_untracked
from memgit.git.repo import Repo, folders_above

# These hold copies of the project as it once was, or files without number.
_UNSEARCHED_FOLDERS = DEPENDENCY_FOLDERS | frozenset(
    ".git .tox .nox .next .cache .mypy_cache __pycache__ worktrees .worktrees target dist build coverage".split()
)
_MAX_FILES_PER_FOLDER = 5000
# Git leaves these behind, and with them the folder that it would have removed.
_LITTER = frozenset({"__pycache__", ".DS_Store"})


class PathEndings:
    """Finds the paths that end in some whole names."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = {}
        for path in paths:
            self._by_name.setdefault(basename(path), []).append(path)

    def find(self, ending: str, prefix: str) -> list[str]:
        paths = self._by_name.get(basename(ending), [])
        return [path for path in paths if path.startswith(prefix) and f"/{path}".endswith(f"/{ending}")]


class WorkTree:
    def __init__(self, repo: Repo, head: str) -> None:
        self.repo = repo
        self._head = head

    @cached_property
    def committed(self) -> frozenset[str]:
        """The files and folders of HEAD."""
        return list_names(self.repo, self._head)

    @cached_property
    def tracked(self) -> dict[str, Tracked]:
        return list_index(self.repo)

    @cached_property
    def untracked(self) -> list[str]:
        """The files that git does not track here: new ones, ignored ones, and those of submodules."""
        submodules = [f"{name}/" for name, file in self.tracked.items() if file.is_submodule]
        files = []
        for name in (*list_untracked(self.repo), *list_ignored(self.repo), *submodules):
            files += self._walk(name) if name.endswith("/") else [name]
        return files

    @cached_property
    def absent_submodules(self) -> list[str]:
        submodules = [name for name, file in self.tracked.items() if file.is_submodule]
        return [name for name in submodules if not (self.repo.top / name / ".git").exists()]

    def has(self, path: str) -> bool:
        """Whether a file or folder is there, or is where this checkout cannot see it."""
        if is_on_disk(self.repo.top / path) or path in self._left_out:
            return True
        # A clone that was never checked out has deleted nothing.
        if not self.tracked and path in self.committed:
            return True
        return any(self.tracked[name].is_submodule for name in (path, *folders_above(path)) if name in self.tracked)

    def find(self, ending: str, prefix: str) -> list[str]:
        """Return the files and folders below `prefix` whose path ends so."""
        found = list(filter(self.has, self._tracked_endings.find(ending, prefix)))
        return found or list(filter(self.has, self._untracked_endings.find(ending, prefix)))

    def read(self, paths: Iterable[str], max_bytes: int = sys.maxsize) -> Iterator[tuple[str, bytes | None]]:
        """Yield the content of each of these that is a file, or None if it is too large or cannot be read."""
        left_out = {}
        for path in paths:
            file = self.repo.top / path
            try:
                if file.is_file() and not file.is_symlink():
                    yield path, file.read_bytes() if file.stat().st_size <= max_bytes else None
                elif path in self.tracked and self.tracked[path].is_left_out:
                    left_out[path] = self.tracked[path].blob
            except OSError:
                yield path, None
        yield from self.repo.read_blobs_at(left_out).items()

    @cached_property
    def _left_out(self) -> frozenset[str]:
        return with_folders(name for name, file in self.tracked.items() if file.is_left_out)

    @cached_property
    def _tracked_endings(self) -> PathEndings:
        return PathEndings(self.committed | with_folders(self.tracked))

    @cached_property
    def _untracked_endings(self) -> PathEndings:
        return PathEndings(with_folders(self.untracked))

    def _walk(self, folder: str) -> list[str]:
        files: list[str] = []
        if not _UNSEARCHED_FOLDERS.isdisjoint(folder.split("/")) and folder[:-1] not in self.tracked:
            return [folder[:-1]]
        for place, subfolders, names in os.walk(self.repo.top / folder):
            if ".git" in names and _is_linked_worktree(Path(place)):
                subfolders.clear()
                continue
            subfolders[:] = sorted(set(subfolders) - _UNSEARCHED_FOLDERS)
            relative = os.path.relpath(place, self.repo.top)
            files += [f"{relative}/{name}" for name in names]
            if len(files) > _MAX_FILES_PER_FOLDER:
                break
        return files


def _is_linked_worktree(folder: Path) -> bool:
    """It is a copy of a project as some other branch has it. A submodule's `.git` points into `modules`."""
    pointer = folder / ".git"
    try:
        return pointer.is_file() and Path(os.fsdecode(pointer.read_bytes())).parent.name == "worktrees"
    except OSError:
        return False


def is_on_disk(path: Path) -> bool:
    return os.path.lexists(path) and not _holds_only_litter(path)


def _holds_only_litter(folder: Path) -> bool:
    """False for an empty folder, which may be waiting for its files."""
    try:
        children = [] if folder.is_symlink() else list(folder.iterdir())
    except OSError:
        return False
    return bool(children) and all(child.name in _LITTER or _holds_only_litter(child) for child in children)
