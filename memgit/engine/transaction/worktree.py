"""Swapping files in the work tree while agents that take no lock may be writing to them.

A file is replaced by a rename, so that nobody reads half of it. But a process that has the old file open would go
on writing to that, and lose it all. So such a file is changed in place, and is emptied instead of deleted.
"""

import os
import time
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import BinaryIO

from memgit.engine.transaction.index_lock import IndexLock
from memgit.engine.transaction.journal import LINK, Swap
from memgit.engine.transaction.modes import read_permissions, read_unfollowed
from memgit.engine.transaction.system import has_writer, remove_empty_folders, temporary_for, write_temporary
from memgit.git.repo import Repo
from memgit.store.layouts import STATE_FOLDER

_LATE_WRITER_SECONDS = 1.0
_PAUSE_SECONDS = 0.001


class StaleError(Exception):
    """The store changed under a plan. Nothing was published, and the job should plan again.

    Its text names what changed, such as a path.
    """


class GitRaceError(StaleError):
    """It was the user's git that came between, and that can be kept out of the next attempt."""


def order_swaps(swaps: Sequence[Swap]) -> list[Swap]:
    """Put files that only gain text first and deletions last, so that a moved entry is never in neither place."""
    return sorted(swaps, key=lambda swap: (swap.after is None, swap.loses_text, swap.path))


class WorkTree:
    """The files of one run. `reached` has the swaps that `apply` has made, or was making when it was stopped."""

    def __init__(self, repo: Repo, index: IndexLock) -> None:
        self._repo = repo
        self._root = repo.root
        self._index = index
        self._prepared: set[Swap] = set()
        self.reached: list[Swap] = []

    def apply(self, swaps: Sequence[Swap], *, carries_appends: bool) -> None:
        """Put the new contents in place, or raise `StaleError` at the first file that has changed.

        With `carries_appends`, text appended since the plan is kept at the end of the new content
        instead, so that an agent that never pauses cannot starve us.
        """
        with self._index.littering(self._temporary(swap) for swap in swaps):
            try:
                # Written up front, so that a full disk stops the run before any file has changed.
                for swap in swaps:
                    self._prepare(swap)
                # It is better not to begin than to have to take a file back.
                for swap in swaps[1:]:
                    _require_expected(swap, self._read(swap), carries_appends=carries_appends)
                for swap in swaps:
                    self.reached.append(swap)
                    try:
                        self._swap(swap, carries_appends=carries_appends)
                    except StaleError:
                        self.reached.pop()
                        raise
            except BaseException:
                self.tidy(swaps)
                raise

    def restore(self, swaps: Sequence[Swap], records: Collection[str]) -> None:
        """Take back what was published, never at the cost of an edit that somebody made since."""
        traced = [swap for swap in swaps if self.has_trace(swap)]
        inverses = {swap: self._invert(swap) for swap in traced}
        # If a file that lost text was edited since, it cannot be restored, and the copies must stay.
        keeps_gains = any(swap.loses_text and not inverses[swap] for swap in traced)
        with self._index.littering(self._temporary(swap) for swap in traced):
            # In reverse, so that a moved entry is back in its old place before it leaves the new one.
            for swap in reversed(traced):
                inverse = inverses[swap]
                is_record = swap.path in records or swap.path.startswith(STATE_FOLDER)
                may_hold_copies = swap.after is not None and not is_record
                if inverse is None or (keeps_gains and may_hold_copies):
                    continue
                try:
                    self._prepared.discard(inverse)
                    self._swap(inverse, carries_appends=True)
                except StaleError:
                    keeps_gains = keeps_gains or swap.loses_text
        self.tidy(swaps)

    def tidy(self, swaps: Sequence[Swap]) -> None:
        """Leave no file half written, no temporary, and no folder that was made for one."""
        from memgit.engine.transaction import in_place

        in_place.mend(self._repo)
        self._prepared.clear()
        for swap in swaps:
            if os.path.lexists(self._temporary(swap)):
                self._temporary(swap).unlink()
            if swap.before is None:
                remove_empty_folders(self._root, self._root / swap.path)

    def shows(self, swap: Swap) -> bool:
        if swap.before == swap.after:
            return read_permissions(self._root / swap.path) == swap.mode
        return swap.shows_in(self._read(swap))

    def has_trace(self, swap: Swap) -> bool:
        if swap.before == swap.after:
            return self.shows(swap)
        return swap.has_trace_in(self._read(swap))

    def _read(self, swap: Swap) -> bytes | None:
        return read_unfollowed(self._root, swap.path)

    def _temporary(self, swap: Swap) -> Path:
        return temporary_for(self._root / swap.path)

    def _invert(self, swap: Swap) -> Swap | None:
        """Return the swap that takes this one back, or None if more than an append has come since."""
        current = self._read(swap)
        if current == swap.after:
            return swap.inverse
        if current is None or LINK in (swap.mode, swap.old_mode):
            return None
        if swap.after:
            return swap.inverse if current.startswith(swap.after) else None
        # All that is in a file which we emptied or deleted was appended since.
        return swap.inverse._replace(before=b"") if swap.shows_in(current) else None

    def _prepare(self, swap: Swap) -> None:
        """Write what will be renamed into place, unless that is done."""
        if swap.after is None or swap in self._prepared:
            return
        file = self._root / swap.path
        if swap.mode == LINK:
            file.parent.mkdir(parents=True, exist_ok=True)
            self._temporary(swap).unlink(missing_ok=True)
            self._temporary(swap).symlink_to(os.fsdecode(swap.after))
        else:
            write_temporary(file, swap.after, swap.mode)
        self._prepared.add(swap)

    def _swap(self, swap: Swap, *, carries_appends: bool) -> None:
        file = self._root / swap.path
        if swap.before is None:
            self._create(swap)
        elif LINK in (swap.mode, swap.old_mode):
            _require_expected(swap, self._read(swap), carries_appends=False)
            self._replace(swap)
        elif file.is_file() and not file.is_symlink():
            self._change(swap, carries_appends=carries_appends)
        else:
            raise StaleError(swap.path)
        if swap.after is None:
            remove_empty_folders(self._root, file)

    def _create(self, swap: Swap) -> None:
        file = self._root / swap.path
        self._prepare(swap)
        # Unlike a rename, a link fails if an agent has just made the file. Not every file system has links.
        try:
            os.link(self._temporary(swap), file, follow_symlinks=False)
        except (OSError, NotImplementedError):
            if os.path.lexists(file):
                raise StaleError(swap.path) from None
            self._temporary(swap).replace(file)
        else:
            self._temporary(swap).unlink()

    def _replace(self, swap: Swap) -> None:
        if swap.after is None:
            (self._root / swap.path).unlink()
        else:
            self._prepare(swap)
            self._temporary(swap).replace(self._root / swap.path)

    def _change(self, swap: Swap, *, carries_appends: bool) -> None:
        """Swap a regular file that exists."""
        assert swap.before is not None
        file = self._root / swap.path
        with file.open("rb") as old:
            # Read again just before the rename, which leaves an agent the least time to slip an edit in between.
            current = old.read()
            _require_expected(swap, current, carries_appends=carries_appends)
            if not _must_stay(file, old, is_deleted=swap.after is None, has_grown=current != swap.before):
                self._replace(swap)
                old.seek(len(swap.before))
                _carry_late_appends(old, file)
                return
        self._change_in_place(swap)

    def _change_in_place(self, swap: Swap) -> None:
        # Few runs come here, and the others need not pay for the import.
        from memgit.engine.transaction import in_place

        file = self._root / swap.path
        self._temporary(swap).unlink(missing_ok=True)
        try:
            in_place.rewrite(self._repo, file, swap.before or b"", swap.after or b"")
        except (in_place.OverwrittenError, FileNotFoundError):
            raise StaleError(swap.path) from None
        if swap.mode is not None and swap.mode != read_permissions(file):
            file.chmod(swap.mode)


def _require_expected(swap: Swap, current: bytes | None, *, carries_appends: bool) -> None:
    if current == swap.before:
        return
    is_appended_to = current is not None and swap.before is not None and current.startswith(swap.before)
    if not (carries_appends and is_appended_to):
        raise StaleError(swap.path)


def _must_stay(file: Path, old: BinaryIO, *, is_deleted: bool, has_grown: bool) -> bool:
    """Whether somebody may write to this very file later, so that it must not be replaced or deleted."""
    if not os.access(file, os.W_OK):
        return False
    is_open = has_writer(old.fileno())
    # A change in place would show under the other names too, and they may be a backup.
    has_other_names = os.fstat(old.fileno()).st_nlink > 1
    if is_deleted:
        return not has_other_names and (has_grown or (bool(is_open) and _can_tell_writers(file)))
    if is_open is None:
        return has_grown or not has_other_names
    return has_grown or is_open


def _can_tell_writers(file: Path) -> bool:
    """A network disk may say of every file that it has a writer, even of one that we have just made."""
    probe = write_temporary(file, b"", None)
    try:
        with probe.open("rb") as stream:
            return has_writer(stream.fileno()) is False
    finally:
        probe.unlink()


def _carry_late_appends(old: BinaryIO, file: Path) -> None:
    """Copy what went to the old file, from a writer who opened it in the instant before the rename."""
    deadline = time.monotonic() + _LATE_WRITER_SECONDS
    while True:
        is_open = has_writer(old.fileno())
        if appended := old.read():
            with file.open("ab") as new:
                new.write(appended)
        is_nameless = os.fstat(old.fileno()).st_nlink == 0
        if not (is_open and is_nameless) or time.monotonic() > deadline:
            return
        time.sleep(_PAUSE_SECONDS)
