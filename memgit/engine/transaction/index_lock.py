"""Holding git's own lock on the index, which keeps `git add` and `git commit` away from a run that is half done.

Git has no command that holds the lock for another program, so we make the lock file as git does. Our own git
commands then work on a *draft* of the index, which is renamed over the real one.

A lock file outlives a killed process, and would stop the user's git for good. So a small shell waits beside us, on
a pipe that closes when we die, and then tidies up. If it dies too, the next writer knows the file by its text.
"""

import os
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memgit.engine.transaction.system import link_or_copy, replace_file, temporary_for
from memgit.errors import GitError
from memgit.git.repo import Repo

WAIT_SECONDS = 5.0
# A user who commits without pause leaves gaps of a few milliseconds.
_PAUSE_SECONDS = 0.001
_MARK = b"memgit\n"
# The user's next command may be on its way, so this starts a program only where there is work for one.
_JANITOR = """
exec 2>/dev/null
lock=$1 index=$2 draft=$3 litter=$4
read -r _
read -r mark <"$lock" && [ "$mark" = memgit ] || exit
[ -e "$draft" ] && ! [ "$draft" -ef "$index" ] && mv -f "$draft" "$index"
[ -s "$litter" ] && xargs -0 rm -f <"$litter"
exec rm -f "$lock"
"""


class IndexLock:
    """Only for use under memgit's own lock, `lock_fd`, which is what makes any marked lock file ours."""

    def __init__(self, repo: Repo, lock_fd: int) -> None:
        self._repo = repo
        self._index = repo.git_dir / "index"
        self._lock = repo.git_dir / "index.lock"
        self._draft = repo.private_dir / "index"
        self._litter = repo.private_dir / "litter"
        self._lock_fd = lock_fd
        self._pipe_fd: int | None = None

    @property
    def is_held(self) -> bool:
        return self._pipe_fd is not None

    @property
    def fds(self) -> list[int]:
        """What a command must inherit for both locks to last until it ends."""
        return [self._lock_fd] if self._pipe_fd is None else [self._lock_fd, self._pipe_fd]

    @contextmanager
    def held(self) -> Iterator[None]:
        """Hold the lock, if we do not already. Raises `GitError` if the user's git does not let go of it."""
        if self.is_held:
            yield
            return
        janitor = self._start_janitor()
        assert janitor.stdin
        try:
            self._acquire()
            self._pipe_fd = janitor.stdin.fileno()
            yield
        finally:
            self._pipe_fd = None
            self.clear()
            with janitor:
                janitor.kill()

    def clear(self) -> None:
        """Remove the lock file if it is ours, as it may be after a crash of the whole machine."""
        if self._is_ours():
            self._lock.unlink()

    @contextmanager
    def drafting(self) -> Iterator[dict[str, str]]:
        """Yield the environment in which git changes the index although we hold its lock."""
        assert self.is_held
        # Git replaces an index and never writes into it, so a link will do. It keeps the time, which git relies on.
        with suppress(FileNotFoundError):
            link_or_copy(self._index, temporary_for(self._draft))
            temporary_for(self._draft).rename(self._draft)
        try:
            yield {"GIT_INDEX_FILE": str(self._draft)}
        finally:
            # Also after a failure: the draft describes whatever git has checked out so far.
            with suppress(FileNotFoundError):
                self._draft.replace(self._index)
            # Renaming does nothing if both are still one file.
            self._draft.unlink(missing_ok=True)

    @contextmanager
    def littering(self, files: Iterable[Path]) -> Iterator[None]:
        """Have temporary files removed after a kill, before `git add -A` can take them."""
        # On a full disk, a roll-back matters more than this.
        with suppress(OSError):
            self._litter.write_bytes(b"\0".join(map(os.fsencode, files)))
        try:
            yield
        finally:
            self._litter.unlink(missing_ok=True)

    def _start_janitor(self) -> "subprocess.Popen[bytes]":
        """It shares our output, so that a caller who reads that to its end also waits for the tidying."""
        return subprocess.Popen(
            ["/bin/sh", "-c", _JANITOR, "memgit", self._lock, self._index, self._draft, self._litter],
            stdin=subprocess.PIPE,
            env={"PATH": os.pathsep.join([os.defpath, *os.get_exec_path(self._repo.env)])},
            start_new_session=True,
            pass_fds=[self._lock_fd],
        )

    def _acquire(self) -> None:
        # What a crash left of a draft is out of date. It goes first, or the janitor might put it in place.
        for file in (self._draft, Path(f"{self._draft}.lock"), temporary_for(self._draft)):
            file.unlink(missing_ok=True)
        # A link to a finished file, so that the lock is never there without its mark.
        mark = self._repo.private_dir / "index-mark"
        if not mark.exists():
            replace_file(mark, _MARK)
        # Some tools delete a lock file that looks old.
        with suppress(OSError):
            mark.touch()
        deadline = time.monotonic() + WAIT_SECONDS
        while not self._try_to_acquire(mark):
            if time.monotonic() > deadline:
                message = f"another git process holds {self._lock}; nothing changed"
                raise GitError("git-failed", message, "let it finish; if none is running, delete that file")
            time.sleep(_PAUSE_SECONDS)

    def _try_to_acquire(self, mark: Path) -> bool:
        try:
            link_or_copy(mark, self._lock)
        except FileExistsError:
            return False
        return True

    def _is_ours(self) -> bool:
        try:
            with self._lock.open("rb") as stream:
                return stream.read(len(_MARK) + 1) == _MARK
        except OSError:
            return False
