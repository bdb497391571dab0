"""Swapping files in the work tree while agents that take no lock may be writing to them."""

from collections.abc import Sequence
from pathlib import Path

from memgit.engine.transaction.journal import Swap
from memgit.engine.transaction.system import remove_empty_folders, replace_file, temporary_for, write_temporary
from memgit.store.files import read_file
from memgit.store.layouts import STATE_FOLDER


class StaleError(Exception):
    """The store changed under a plan. Nothing was published, and the job should plan again.

    Its text names what changed: a path, or HEAD.
    """


def order_swaps(swaps: Sequence[Swap]) -> list[Swap]:
    """Put files that only gain text first and deletions last, so that a moved entry is never in neither place."""
    return sorted(swaps, key=lambda swap: (swap.after is None, swap.loses_text, swap.path))


def apply_swaps(root: Path, swaps: Sequence[Swap], *, carries_appends: bool) -> None:
    """Put the new contents in place, or raise `StaleError` at the first file that has changed.

    With `carries_appends`, text appended since the plan is kept at the end of the new content
    instead, so that an agent that never pauses cannot starve us.
    """
    # Written up front, so that a full disk stops the run before any file has changed.
    for swap in swaps:
        if swap.after is not None:
            write_temporary(root / swap.path, swap.after, swap.mode)
    for swap in swaps:
        _apply_swap(root, swap, carries_appends=carries_appends)


def restore_swaps(root: Path, swaps: Sequence[Swap]) -> None:
    """Take back what was published, never at the cost of an edit that somebody made since."""
    current = {swap.path: read_file(root, swap.path) for swap in swaps}
    discard_temporaries(root, swaps)
    # If a file that lost text was edited since, it cannot be restored, and the copies must stay.
    keeps_gains = any(_is_loss_for_good(swap, current[swap.path]) for swap in swaps)
    # In reverse, so that a moved entry is back in its old place before it leaves the new one.
    for swap in reversed(swaps):
        may_hold_copies = swap.after is not None and not swap.path.startswith(STATE_FOLDER)
        if not (keeps_gains and may_hold_copies):
            _restore_swap(root, swap, current[swap.path])


def discard_temporaries(root: Path, swaps: Sequence[Swap]) -> None:
    for swap in swaps:
        temporary = temporary_for(root / swap.path)
        if temporary.exists():
            temporary.unlink()


def _apply_swap(root: Path, swap: Swap, *, carries_appends: bool) -> None:
    """Rename a swap's temporary into place, or delete its file."""
    file = root / swap.path
    if swap.before is None:
        if file.exists():
            raise StaleError(swap.path)
        temporary_for(file).replace(file)
        return
    if not file.is_file():
        raise StaleError(swap.path)
    with file.open("rb") as old:
        # Read again just before the rename, which leaves an agent the least time to slip an edit in between.
        current = old.read()
        can_carry = carries_appends and swap.after is not None and current.startswith(swap.before)
        if current != swap.before and not can_carry:
            raise StaleError(swap.path)
        if swap.after is None:
            file.unlink()
        else:
            temporary_for(file).replace(file)
        # An append that raced the rename went to the old file, which we still have open.
        appended = current.removeprefix(swap.before) + old.read()
    if appended:
        with file.open("ab") as new:
            new.write(appended)
    elif swap.after is None:
        remove_empty_folders(root, file)


def _is_loss_for_good(swap: Swap, current: bytes | None) -> bool:
    """Whether the swap took text out of a file that somebody has edited since."""
    return current != swap.after and swap.loses_text and swap.shows_in(current)


def _restore_swap(root: Path, swap: Swap, current: bytes | None) -> None:
    """Put one file back, with whatever was appended since. One that was edited in any other way stays."""
    file = root / swap.path
    before = swap.before or b""
    if current == swap.after and swap.before is None:
        file.unlink(missing_ok=True)
        remove_empty_folders(root, file)
    elif current == swap.after:
        replace_file(file, before, swap.mode)
    elif current and swap.after and current.startswith(swap.after) and not _is_untouched(swap, current):
        replace_file(file, before + current.removeprefix(swap.after), swap.mode)


def _is_untouched(swap: Swap, current: bytes) -> bool:
    """A swap that only cuts the end off also seems to show in a file that it never reached."""
    if swap.before is None:
        return False
    only_cuts_end = swap.before.startswith(swap.after or b"")
    return only_cuts_end and current.startswith(swap.before)
