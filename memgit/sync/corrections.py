"""Putting right what two sides, each sound by itself, get wrong once their entries are merged one by one."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence

from memgit.commands.labels import safe_short_line
from memgit.formats.entries import with_raw
from memgit.merge.alignment import Key
from memgit.merge.documents import Kept
from memgit.merge.entries import EntryMerge
from memgit.merge.lineage import Standing, Version
from memgit.merge.sides import Keep, Three
from memgit.messages import quoted
from memgit.model import Entry, Finding
from memgit.store.budgets import max_line_chars
from memgit.store.identity import address_of, words_at_address
from memgit.store.pairs import needs_context
from memgit.store.retractions import Retraction, new_retractions, restates
from memgit.store.snapshot import Snapshot

# These remove an entry because another, which they name, stands for it.
_ABSORBING_OPS = ("merge", "resolve", "move")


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
        is_on_one_side = ids_now.count(base.id) == 1
        is_kept = match in merge.kept and merge.kept[match].entry.id == base.id
        if is_on_one_side and not is_kept:
            side = Keep.LOCAL if remote and remote.id == base.id else Keep.REMOTE
            message = f"left out {quoted(base.text)}, which the {side} side had too, and removed or reworded"
            yield _note("outdated", base, message)


def keep_last_copies(merge: EntryMerge, store: Snapshot) -> list[Finding]:
    """Put back what one side dropped in favour of an entry that the other side dropped, with a note on each."""
    _keep_what_both_have(merge)
    # If each side dropped another copy of the same words, one is enough.
    rescued: dict[str, tuple[Key, Kept]] = {}
    for side, _ in merge.sides():
        for key, entry in _dropped_for_lost_heirs(merge, side, store):
            rescued.setdefault(entry.id, (key, Kept(entry, side.other)))

    notes = []
    still_there = {words_at_address(kept.entry) for kept in merge.kept.values()}
    for key, kept in rescued.values():
        if words_at_address(kept.entry) not in still_there:
            merge.kept[key] = kept
            message = f"kept {quoted(kept.entry.text)}, since each side dropped the version that the other kept"
            notes.append(_note("last-copy", kept.entry, message))
    return notes


def _keep_what_both_have(merge: EntryMerge) -> None:
    """Words that both sides have in one place stay, even if each removed the entry that the other has there."""

    def dropped_on(side: Keep) -> dict[Hashable, tuple[Key, Entry]]:
        dropped: dict[Hashable, tuple[Key, Entry]] = {}
        for life, (entry, _) in merge.lineage_of(side).standing.items():
            key = merge.key_of(side, life)
            if key not in merge.kept:
                dropped[words_at_address(entry)] = key, entry
        return dropped

    dropped_locally = dropped_on(Keep.LOCAL)
    for words, (key, entry) in dropped_on(Keep.REMOTE).items():
        if words in dropped_locally:
            merge.kept[key] = Kept(entry, Keep.REMOTE)


def _dropped_for_lost_heirs(merge: EntryMerge, side: Keep, store: Snapshot) -> Iterator[tuple[Key, Entry]]:
    """Yield the other side's entries that this side removed because one that the merge lacks stood for them."""
    lineage = merge.lineage_of(side)
    # How the other side removed each entry that this one still has, by id.
    lost: dict[str, list[Version]] = defaultdict(list)
    for life, (entry, _) in lineage.standing.items():
        removal_across = merge.latest_across(side, life)
        if merge.key_of(side, life) not in merge.kept and removal_across:
            lost[entry.id].append(removal_across)
    kept_ids = {kept.entry.id for kept in merge.kept.values()}

    for life, removal in lineage.gone.items():
        key = merge.key_of(side, life)
        across = merge.entry_across(side, life)
        if key in merge.kept or across is None or across.id != removal.entry.id:
            continue
        is_tidied = any(_may_be_tidying(removal, twins_removal, store) for twins_removal in lost[across.id])
        if _is_absorbed_by(lost, removal) or (is_tidied and across.id not in kept_ids):
            yield key, across


def _is_absorbed_by(heirs: Mapping[str, Sequence[Version]], removal: Version) -> bool:
    """Whether a job says that one of these entries, given by id, stands for the one that it removed."""
    if removal.cause.op not in _ABSORBING_OPS or not removal.is_recorded:
        return False
    account = removal.cause.account
    heir_ids = account.named if removal.entry.id in account.replaced else [removal.entry.id]
    return any(heirs.get(heir_id) for heir_id in heir_ids)


def _may_be_tidying(removal: Version, twins_removal: Version, store: Snapshot) -> bool:
    """Whether each side may have removed one copy of some words only because the other copy stood."""
    removed, twin = removal.entry, twins_removal.entry
    if address_of(twin) == address_of(removed):
        return True
    # Agents tidy away what both the hot file and a topic say, and without trailers any removal may be that.
    is_across_roles = store.role(twin.path) is not store.role(removed.path)
    by_hand = (None, "capture") if is_across_roles else (None,)
    are_by_hand = all(
        version.cause.op in by_hand and not version.cause.is_squash for version in (removal, twins_removal)
    )
    # Short text means another thing in another place.
    return are_by_hand and not needs_context(removed.text)


def mend_short_lines(merge: EntryMerge, store: Snapshot) -> None:
    """A short line that one side left behind follows what the other side did to the entry that it stands for.

    It goes if that entry went, or if its new words have no label.
    """
    for side, lineage in merge.sides():
        for life, (line, version) in lineage.standing.items():
            first = version.first
            key = merge.key_of(side, life)
            is_as_left = first.entry.id == line.id and key in merge.kept and not merge.entry_across(side, life)
            detail = lineage.entry_of(first.detail)
            if not (first.detail and detail and is_as_left):
                continue
            merged = merge.kept.get(merge.key_of(side, first.detail))
            if merged and merged.entry.id == detail.id:
                continue
            max_chars = max_line_chars(store, first.entry.path)
            raw = safe_short_line(merged.entry, merged.entry.path, max_chars) if merged else None
            if merged and raw and merged.entry.kind is line.kind:
                merge.kept[key] = Kept(with_raw(line, raw), side)
            else:
                del merge.kept[key]


def _note(code: str, entry: Entry, message: str) -> Finding:
    return Finding(code, "note", entry.path, None, message)
