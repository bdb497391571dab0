"""Between the modes that git records and what is on disk: permissions, and symlinks."""

import os
import stat
from pathlib import Path

from memgit.engine.transaction.journal import LINK
from memgit.git.objects import EXECUTABLE_MODE, FILE_MODE, LINK_MODE, Leaf
from memgit.git.repo import Repo
from memgit.store.files import read_file

_READ_BITS = 0o444
_EXECUTE_BITS = 0o111


def read_permissions(file: Path) -> int | None:
    """Return a file's permissions as a swap holds them, or None if there is no file."""
    if file.is_symlink():
        return LINK
    return stat.S_IMODE(file.stat().st_mode) if file.is_file() else None


def read_unfollowed(root: Path, path: str) -> bytes | None:
    """Return a file's content, or where a symlink leads."""
    file = root / path
    if file.is_symlink():
        # `Path.readlink` would drop a leading `./` or a final slash.
        return os.readlink(os.fsencode(file))  # noqa: PTH115
    return read_file(root, path)


def read_git_mode(repo: Repo, path: str, committed: Leaf | None) -> str:
    """Return the mode that `git add` would give: the file's own, unless git distrusts the file system's."""
    permissions = read_permissions(repo.root / path)
    if permissions not in (None, LINK) and repo.is_enabled("core.filemode"):
        return EXECUTABLE_MODE if (permissions or 0) & stat.S_IXUSR else FILE_MODE
    return committed.mode if committed and committed.is_file else FILE_MODE


def permissions_for(git_mode: str, current: int | None) -> int | None:
    """Return the permissions that have this mode, and are otherwise the `current` ones."""
    if git_mode == LINK_MODE:
        return LINK
    is_executable = git_mode == EXECUTABLE_MODE
    if current is None or current == LINK:
        return 0o755 if is_executable else None
    if is_executable == bool(current & stat.S_IXUSR):
        return current
    if is_executable:
        # Whoever may read it may run it: 640 becomes 750.
        return current | ((current & _READ_BITS) >> 2)
    return current & ~_EXECUTE_BITS
