"""Inverting a change to a file that is not made of entries."""

import posixpath

from memgit.formats.logs import log_day
from memgit.formats.text import count_lines, decode, split_lines
from memgit.merge.logs import restore_log
from memgit.merge.patching import revert_keys, revert_lines
from memgit.recall.consistency import read_index
from memgit.skills.host_files import SUPPRESSED, undo_names
from memgit.skills.usage import SIDECAR, undo_states
from memgit.store.layouts import Role
from memgit.store.snapshot import ALLOWED_SECRETS, Snapshot, format_state, state_path

# Decisions can be taken back. The watermark and the record of what was promoted stay, or it would return.
_DECISIONS = {
    state_path(name): name
    for name in ("retracted", "compatible", ALLOWED_SECRETS, "accepted", "claims", "checked", "merged")
}


class ChangedSinceError(Exception):
    """The file has changed again in the same place."""


def invert_file(path: str, current: Snapshot, before: Snapshot, after: Snapshot) -> bytes | None:
    """Return what `path` should hold once the change from `before` to `after` is taken back."""
    old, new, now = before.read(path), after.read(path), current.read(path)
    role = current.role(path)
    if role in (Role.LOG, Role.ARCHIVE):
        # Logs only grow: what the change appended stays, and what it destroyed comes back.
        return restore_log(path, old, now) if _lacks_destroyed_lines(path, current, before, after) else now
    if path == f"{current.layout.skills}{SIDECAR}":
        return undo_states(now, old, new, path)
    if path in _DECISIONS:
        return _revert_decisions(path, current, before, after)

    is_bookkeeping = role is Role.STATE and not path.endswith(SUPPRESSED)
    if is_bookkeeping or role in (Role.EVICTIONS, Role.QUEUE):
        return now
    if now in (new, old):
        return old
    if role is Role.STATE:
        return undo_names(now, old, new, path)
    if role is Role.RECALL_INDEX and (notes := _added_notes(before, after)):
        return read_index(current).without_files(notes) or None
    return _revert_text(path, old, new, now)


def _lacks_destroyed_lines(path: str, current: Snapshot, before: Snapshot, after: Snapshot) -> bool:
    """Whether the change took lines from a log that are not back in it, nor in another log of its day."""
    destroyed = count_lines(before.text(path)) - count_lines(after.text(path))
    texts = [current.text(path)]
    if day := log_day(posixpath.basename(path)):
        texts += [log.text for log in current.logs(day, day) if log.path != path]
    return bool(destroyed - count_lines(*texts))


def _revert_decisions(path: str, current: Snapshot, before: Snapshot, after: Snapshot) -> bytes | None:
    name = _DECISIONS[path]
    reverted = revert_keys(before.state(name), after.state(name), current.state(name))
    if reverted == current.state(name):
        return current.read(path)
    if not reverted and not before.read(path):
        return None
    return format_state(reverted)


def _added_notes(before: Snapshot, after: Snapshot) -> set[str]:
    """Return the file names of the recall notes that the change made."""
    paths = set(after.paths(Role.RECALL)) - set(before.paths(Role.RECALL))
    return set(map(posixpath.basename, paths))


def _revert_text(path: str, old: bytes | None, new: bytes | None, now: bytes | None) -> bytes:
    if old is None or new is None or now is None or b"\0" in now:
        raise ChangedSinceError
    old_text, _ = decode(old)
    new_text, _ = decode(new)
    text, encoding = decode(now)
    lines = revert_lines(split_lines(old_text), split_lines(new_text), split_lines(text))
    if lines is None:
        raise ChangedSinceError
    return encoding.encode("".join(lines), path)
