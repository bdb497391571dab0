"""Inverting a change to a file that is not made of entries."""

from memgit.formats.logs import log_day
from memgit.formats.text import append_text, count_lines, decode, plain_text, split_lines
from memgit.merge.patching import revert_keys, revert_lines
from memgit.recall.consistency import read_index
from memgit.skills.host_files import SUPPRESSED, undo_names
from memgit.skills.usage import SIDECAR, undo_states
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot, format_state, state_path

# Decisions can be taken back. The watermark and the record of what was promoted stay, or it would return.
_DECISIONS = tuple(map(state_path, ("retracted", "compatible", "allowed-secrets", "accepted", "claims")))


class ChangedSinceError(Exception):
    """The file has changed again in the same place."""


def invert_file(path: str, current: Snapshot, before: Snapshot, after: Snapshot) -> bytes | None:
    """Return what `path` should hold once the change from `before` to `after` is taken back."""
    old, new, now = before.read(path), after.read(path), current.read(path)
    role = current.role(path)
    if role in (Role.LOG, Role.ARCHIVE):
        return _with_lost_lines(path, current, before, after)
    if path == f"{current.layout.skills}{SIDECAR}":
        return undo_states(now, old, new, path)
    if path in _DECISIONS:
        name = path.rpartition("/")[2].removesuffix(".json")
        states = [side.state(name) for side in (before, after, current)]
        reverted = revert_keys(*states)
        if reverted == states[2]:
            return now
        return format_state(reverted) if reverted or old else None
    if role in (Role.EVICTIONS, Role.QUEUE) or (role is Role.STATE and not path.endswith(SUPPRESSED)):
        return now
    if now in (new, old):
        return old
    if role is Role.STATE:
        return undo_names(now, old, new, path)
    if role is Role.RECALL_INDEX and (notes := set(after.paths(Role.RECALL)) - set(before.paths(Role.RECALL))):
        return read_index(current).without_files({note.rpartition("/")[2] for note in notes}) or None
    if now is None or new is None or old is None or b"\0" in now:
        raise ChangedSinceError
    text, encoding = decode(now)
    lines = revert_lines(split_lines(decode(old)[0]), split_lines(decode(new)[0]), split_lines(text))
    if lines is None:
        raise ChangedSinceError
    return encoding.encode("".join(lines), path)


def _with_lost_lines(path: str, current: Snapshot, before: Snapshot, after: Snapshot) -> bytes | None:
    """Logs only grow: what the change appended stays, and what it destroyed comes back."""
    old, now = before.text(path), current.read(path)
    day = log_day(path.rpartition("/")[2])
    elsewhere = "\n".join(log.text for log in current.logs(day, day) if log.path != path) if day else ""
    destroyed = count_lines(old) - count_lines(after.text(path))
    if not destroyed - count_lines(f"{plain_text(now)}\n{elsewhere}"):
        return now
    # The old text goes first, then each section that it does not have as it is.
    chunks = plain_text(now).replace("\n#", "\n\0#").split("\0")
    later = "".join(chunk for chunk in chunks if chunk.strip() not in old).strip("\n")
    return append_text(before.read(path), f"{later}\n", path, gap=True) if later else before.read(path)
