"""Swapping files in the work tree while agents that take no lock may be writing to them."""

from collections.abc import Sequence
from pathlib import Path

from memgit.engine.transaction.journal import Swap
from memgit.engine.transaction.system import remove_empty_folders, replace_file, temporary_for, write_temporary
from memgit.store.files import read_file
from memgit.store.layouts import STATE_FOLDER


class StaleError(Exception):
    """The store changed under a plan. Nothing was published, and the job should plan again."""


def order_swaps(swaps: Sequence[Swap]) -> list[Swap]:
    """Put files that only gain text first, so that at no moment is a moved entry in neither place."""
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
        _apply(root, swap, carries_appends)


def restore_swaps(root: Path, swaps: Sequence[Swap]) -> None:
    """Take back what was published, never at the cost of an edit that somebody made since."""
    current = {swap.path: read_file(root, swap.path) for swap in swaps}
    discard_temporaries(root, swaps)
    # If a file that lost text was edited since, it cannot be restored, and the copies must stay.
    keeps_gains = any(current[s.path] != s.after and s.loses_text and s.shows_in(current[s.path]) for s in swaps)
    for swap in reversed(swaps):
        file, now = root / swap.path, current[swap.path]
        if keeps_gains and swap.after is not None and not swap.path.startswith(STATE_FOLDER):
            continue
        if now == swap.after and swap.before is None:
            file.unlink(missing_ok=True)
            remove_empty_folders(root, file)
        elif now == swap.after:
            replace_file(file, swap.before or b"", swap.mode)
        elif now and swap.after and now.startswith(swap.after) and not _is_untouched(swap, now):
            replace_file(file, (swap.before or b"") + now[len(swap.after) :], swap.mode)


def _is_untouched(swap: Swap, now: bytes) -> bool:
    """A swap that only cuts the end off also seems to show in a file that it never reached."""
    return swap.before is not None and swap.before.startswith(swap.after or b"") and now.startswith(swap.before)


def discard_temporaries(root: Path, swaps: Sequence[Swap]) -> None:
    for swap in swaps:
        if (temporary := temporary_for(root / swap.path)).exists():
            temporary.unlink()


def _apply(root: Path, swap: Swap, carries_appends: bool) -> None:
    file = root / swap.path
    if swap.before is None:
        if file.exists():
            raise StaleError(swap.path)
        temporary_for(file).replace(file)
        return
    if not file.is_file():
        raise StaleError(swap.path)
    with file.open("rb") as old:
        current = old.read()
        is_appended = carries_appends and swap.after is not None and current.startswith(swap.before)
        if current != swap.before and not is_appended:
            raise StaleError(swap.path)
        if swap.after is None:
            file.unlink()
        else:
            temporary_for(file).replace(file)
        # An append that raced the rename went to the old file, which we still have open.
        late = current[len(swap.before) :] + old.read()
    if late:
        with file.open("ab") as new:
            new.write(late)
    elif swap.after is None:
        remove_empty_folders(root, file)
