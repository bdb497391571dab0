"""File locks, leases and durable renames: the transaction's calls that are particular to POSIX."""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from memgit.errors import RefusedError, unsupported_system

# Commands import this module before they can report an error, so its absence is told only when it is needed.
with suppress(ImportError):
    import fcntl

LOCK_WAIT_SECONDS = 120.0
_FIRST_PAUSE_SECONDS = 0.002
_MAX_PAUSE_SECONDS = 0.025
_PAUSE_GROWTH = 1.5
# Leaves room for the temporary's prefix and suffix within a file system's limit on names.
_MAX_NAME_CHARS = 100
# Layouts are known by these even one level down, as in memory/logs.
_LAYOUT_FOLDERS = ("logs", "topics", "recall")

_patience: ContextVar[float | None] = ContextVar("patience", default=None)


@contextmanager
def waiting_at_most(seconds: float) -> Iterator[None]:
    """Give up on a lock sooner, for a caller that somebody is waiting for."""
    token = _patience.set(seconds)
    try:
        yield
    finally:
        _patience.reset(token)


@contextmanager
def hold_lock(file: Path) -> Iterator[int]:
    """Hold an exclusive `flock`, as Hermes does. The file is never deleted: a waiter may have it open."""
    if "fcntl" not in globals():
        raise unsupported_system()
    fd = os.open(file, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o666)
    try:
        _wait_for_lock(fd, file)
        yield fd
    finally:
        # Closing is not enough, since a daemon that a git hook started may have inherited the lock.
        fcntl.flock(fd, fcntl.LOCK_UN)
        os.close(fd)


def _wait_for_lock(fd: int, file: Path) -> None:
    """Poll, since `flock` has no timeout."""
    wait_seconds = _patience.get() or LOCK_WAIT_SECONDS
    deadline = time.monotonic() + wait_seconds
    pause_seconds = _FIRST_PAUSE_SECONDS
    while not _try_lock(fd):
        if time.monotonic() > deadline:
            message = f"another process has held {file} for {wait_seconds:.0f} s; nothing changed"
            raise RefusedError("busy", message, "wait for it or stop it, then try again")
        time.sleep(pause_seconds)
        pause_seconds = min(pause_seconds * _PAUSE_GROWTH, _MAX_PAUSE_SECONDS)


def _try_lock(fd: int) -> bool:
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def has_writer(read_only_fd: int) -> bool | None:
    """Whether any process has the file open for writing. None where that cannot be told.

    Linux refuses a read lease on such a file. It answers only the file's owner, and not on every file system.
    """
    if sys.platform != "linux":
        return None
    try:
        # We are signalled if somebody opens the file meanwhile, and the default signal would end us.
        fcntl.fcntl(read_only_fd, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(read_only_fd, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(read_only_fd, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except BlockingIOError:
        return True
    except OSError:
        return None
    return False


def link_or_copy(file: Path, new_name: Path) -> None:
    """Give a file a second name, or where there are no hard links a copy. Raises `FileExistsError` if it is taken."""
    try:
        os.link(file, new_name)
    except (FileExistsError, FileNotFoundError):
        raise
    except OSError:
        import shutil

        new_name.touch(exist_ok=False)
        try:
            shutil.copy2(file, new_name)
        except BaseException:
            new_name.unlink()
            raise


def temporary_for(file: Path) -> Path:
    """The name is always the same, so that recovery can find what a killed run left."""
    return file.with_name(f".{file.name[:_MAX_NAME_CHARS]}.memgit.tmp")


def write_temporary(file: Path, data: bytes, mode: int | None) -> Path:
    """Write what will replace `file` beside it, and flush that to the disk."""
    temporary = temporary_for(file)
    file.parent.mkdir(parents=True, exist_ok=True)
    temporary.unlink(missing_ok=True)
    fd = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode or 0o666)
    with os.fdopen(fd, "wb") as stream:
        # The umask has had its say in `os.open`, and the file's own permissions must come through whole.
        if mode is not None:
            os.fchmod(stream.fileno(), mode)
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())
    return temporary


def replace_file(file: Path, data: bytes, mode: int | None = None) -> None:
    """Write a file so that a reader sees the old content or the new, and never a part."""
    try:
        write_temporary(file, data, mode).replace(file)
    except OSError:
        with suppress(OSError):
            temporary_for(file).unlink()
        raise


def remove_empty_folders(root: Path, file: Path) -> None:
    """Remove the folders that deleting `file` emptied, but none of the two levels a layout is known by."""
    for folder in file.parents:
        depth = len(folder.relative_to(root).parts)
        if depth <= 1 or (depth == 2 and folder.name in _LAYOUT_FOLDERS):
            return
        try:
            folder.rmdir()
        except FileNotFoundError:
            continue
        except OSError:
            return
