"""Putting right what two sides, each sound by itself, get wrong once they are merged."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import date

from memgit.formats.logs import log_day
from memgit.formats.watermark import fingerprint
from memgit.merge.alignment import Key
from memgit.merge.documents import Kept
from memgit.merge.entries import EntryMerge
from memgit.merge.lineage import Standing, Version
from memgit.merge.sides import Keep, Three
from memgit.messages import quoted
from memgit.model import Entry, Finding
from memgit.store.identity import address_of, words_at_address
from memgit.store.layouts import Role
from memgit.store.pairs import needs_context
from memgit.store.retractions import Retraction, read_retractions, restates
from memgit.store.snapshot import Snapshot, Writes, saved_state
from memgit.store.window import current_watermark

# These remove an entry because another, which they name, stands for it.
_ABSORBING_OPS = ("merge", "resolve", "move")


def new_retractions(base: Snapshot, side: Snapshot) -> list[Retraction]:
    known = {retraction.id for retraction in read_retractions(base)}
    return [retraction for retraction in read_retractions(side) if retraction.id not in known]


def drop_retracted(merge: EntryMerge, stores: Three[Snapshot]) -> list[Finding]:
    """Leave out a claim that one side wrote while the other retracted it, with a note on each."""
    notes = []
    base_ids = {entry.id for entry, _ in merge.lineages.base.standing.values()}
    for (side, lineage), store in zip(merge.sides(), stores.sides, strict=True):
        retractions = new_retractions(stores.base, store)
        if not retractions:
            continue
        known_ids = base_ids | {entry.id for entry, _ in lineage.standing.values()}
        for life, written in merge.lineage_of(side.other).standing.items():
            key = merge.key_of(side.other, life)
            is_kept = key in merge.kept and merge.kept[key].entry.id == written.entry.id
            if is_kept and written.entry.id not in known_ids and _is_retracted(written, retractions):
                del merge.kept[key]
                message = f"left out {quoted(written.entry.text)}, which was retracted on the {side} side"
                notes.append(_note("retracted", written.entry, message))
    return notes


def _is_retracted(written: Standing, retractions: Collection[Retraction]) -> bool:
    """A retraction holds against the same words. Against what a job promoted, it holds in other words too."""
    entry = written.entry
    ops = [version.cause.op for version in written.version.back_to() if version.entry.id == entry.id]
    is_promoted = "promote" in ops
    for retraction in retractions:
        if retraction.id == entry.id or (is_promoted and restates(entry.text, retraction.text)):
            return True
    return False


def report_outdated(merge: EntryMerge) -> Iterator[Finding]:
    """Name what is left out because it was taken for a copy, where no trailer says that it is one."""
    for match in merge.matches:
        base, remote, local = merge.entries_of(match)
        if not match.is_inferred or base is None:
            continue
        ids_now = [entry.id if entry else None for entry in (remote, local)]
        if ids_now.count(base.id) == 1:
            side = Keep.LOCAL if ids_now[0] == base.id else Keep.REMOTE
            message = f"left out {quoted(base.text)}, which the {side} side had too, and removed or reworded"
            if match not in merge.kept or merge.kept[match].entry.id != base.id:
                yield _note("outdated", base, message)


def keep_last_copies(merge: EntryMerge, store: Snapshot) -> list[Finding]:
    """Put back what one side dropped in favour of an entry that the other side dropped, with a note on each."""
    rescued: dict[str, tuple[Key, Kept]] = {}
    for side, lineage in merge.sides():
        lost: dict[str, list[Entry]] = defaultdict(list)
        for life, (entry, _) in lineage.standing.items():
            if merge.key_of(side, life) not in merge.kept:
                lost[entry.id].append(entry)
        for life, removal in lineage.gone.items() if lost else ():
            key = merge.key_of(side, life)
            rival = merge.entry_across(side, life)
            is_as_removed = rival is not None and rival.id == removal.entry.id and key not in merge.kept
            if rival and is_as_removed and _has_heir_among(lost, removal, store):
                rescued.setdefault(rival.id, (key, Kept(rival, side.other)))

    notes = []
    still_there = {words_at_address(kept.entry) for kept in merge.kept.values()}
    for key, kept in rescued.values():
        if words_at_address(kept.entry) not in still_there:
            merge.kept[key] = kept
            message = f"kept {quoted(kept.entry.text)}, since each side dropped the version that the other kept"
            notes.append(_note("last-copy", kept.entry, message))
    return notes


def _has_heir_among(lost: dict[str, list[Entry]], removal: Version, store: Snapshot) -> bool:
    """Whether an entry was removed because one of these stood for it."""
    removed = removal.entry
    if removal.cause.op in _ABSORBING_OPS and removal.is_recorded:
        return any(entry_id in lost for entry_id in removal.cause.account.named)
    for twin in lost.get(removed.id, ()):
        if address_of(twin) == address_of(removed):
            return True
        # Agents tidy away what both the hot file and a topic say, and without trailers any removal may be that.
        is_across_roles = store.role(twin.path) is not store.role(removed.path)
        may_be_tidying = removal.cause.op is None or (removal.cause.op == "capture" and is_across_roles)
        # Short text means another thing in another place.
        if may_be_tidying and not needs_context(removed.text):
            return True
    return False


def _note(code: str, entry: Entry, message: str) -> Finding:
    return Finding(code, "note", entry.path, None, message)


def reopen_unflushed(stores: Three[Snapshot], merged: Snapshot, paths: Collection[str]) -> Writes:
    """Have the next flush go back for logs that one side wrote before the day of the other side's flush."""
    watermark = current_watermark(merged)
    logs = [path for path in paths if merged.role(path) is Role.LOG]
    days: list[date] = []
    for side in stores.sides:
        days += _unflushed_days(side, stores.base, logs)
    if not days or watermark is None or min(days) >= watermark.day:
        return {}

    earliest = str(min(days))
    state = merged.state("flush")
    for key in ("retry_since", "unread_since"):
        state[key] = min(earliest, str(state.get(key, earliest)))
    return saved_state("flush", state)


def _unflushed_days(side: Snapshot, base: Snapshot, logs: Iterable[str]) -> Iterator[date]:
    """Yield the days of the logs that `side` wrote, and that no flush of its own has read."""
    watermark = current_watermark(side)
    for path in logs:
        file = posixpath.basename(path)
        day = log_day(file)
        digest = fingerprint(side.text(path))
        if day is None or not digest or digest == fingerprint(base.text(path)):
            continue
        if watermark is None:
            yield day
            continue
        seen = watermark.seen or {}
        if day >= watermark.day and seen.get(file) != digest:
            yield day
