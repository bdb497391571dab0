"""Putting right what two sides, each sound by itself, get wrong once they are merged."""

import posixpath
from collections.abc import Collection, Iterable, Iterator
from datetime import date

from memgit.formats.logs import log_day
from memgit.formats.watermark import fingerprint
from memgit.merge.restoring import reinsert
from memgit.merge.sides import Three
from memgit.messages import quoted
from memgit.model import Entry, Finding
from memgit.store.diff import Action, diff_entries, entries_in
from memgit.store.layouts import ENTRY_ROLES, Role
from memgit.store.snapshot import Snapshot, Writes, saved, saved_state
from memgit.store.window import current_watermark
from memgit.sync.records import Succession


def keep_last_copies(
    stores: Three[Snapshot], merged: Snapshot, paths: Collection[str], opposed: Collection[Succession]
) -> tuple[Snapshot, list[Finding]]:
    """Put back what is gone only because each side dropped the copy that the other kept, with a note on each.

    `opposed` has the remote's successions that the local side made the other way round.
    """
    files = sorted(path for path in paths if merged.role(path) in ENTRY_ROLES)
    entries = stores.map(lambda store: entries_in(store, files))
    merged_ids = _ids(entries_in(merged, files))
    lost = _lost_copies(entries, merged_ids) | _lost_rivals(entries, merged_ids, opposed)

    notes = []
    for store, side_entries in zip(stores.sides, entries.sides, strict=True):
        for entry in side_entries:
            if entry.id not in lost:
                continue
            lost.remove(entry.id)
            restored = reinsert(merged.document(entry.path), store.document(entry.path), entry)
            merged = merged.with_files(saved(restored))
            message = f"kept {quoted(entry.text)}, since each side dropped the version that the other kept"
            notes.append(Finding("last-copy", "note", entry.path, None, message))
    return merged, notes


def _lost_copies(entries: Three[list[Entry]], merged_ids: set[str]) -> set[str]:
    """Return the old ids that both sides still have and the merge lacks, unless a side reworded a copy."""
    ids = entries.map(_ids)
    kept_by_both = ids.remote & ids.local
    lost = (kept_by_both - merged_ids) & ids.base
    if not lost:
        return lost
    for side in entries.sides:
        for delta in diff_entries(entries.base, side):
            if delta.old and delta.action is Action.EDITED:
                lost.discard(delta.old.id)
    return lost


def _lost_rivals(entries: Three[list[Entry]], merged_ids: set[str], opposed: Iterable[Succession]) -> set[str]:
    """Return the old ids of which each side kept one in place of the other, so that the merge has neither."""
    ids = entries.map(_ids)
    lost: set[str] = set()
    for succession in opposed:
        if succession.new in ids.remote and succession.old in ids.local and merged_ids.isdisjoint(succession):
            lost.update(succession)
    return lost & ids.base


def _ids(entries: Iterable[Entry]) -> set[str]:
    return {entry.id for entry in entries}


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
