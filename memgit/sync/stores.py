"""Merging whole stores: what one file cannot know is settled first, and then each file is merged."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import PurePosixPath

from memgit.formats.archives import archive_logs, split_archive
from memgit.formats.entries import format_entry, marker_of
from memgit.formats.logs import Log, log_day
from memgit.formats.watermark import fingerprint
from memgit.merge.files import FileMerger
from memgit.merge.restoring import reinsert
from memgit.merge.sides import Three
from memgit.messages import quoted
from memgit.model import Entry, Finding
from memgit.store.diff import Action, Delta, diff_entries
from memgit.store.identity import words_in_file, words_of
from memgit.store.layouts import ENTRY_ROLES, Role
from memgit.store.pairs import needs_context
from memgit.store.retractions import read_retractions, restates
from memgit.store.snapshot import Snapshot, Writes, saved, saved_state
from memgit.store.window import current_watermark

_SIDES = (("remote", "local"), ("local", "remote"))


@dataclass
class StoreMerge:
    """`paths` are the memory files that either side changed. The stores are adjusted as the merge goes."""

    stores: Three[Snapshot]
    paths: set[str]
    notes: list[Finding] = field(default_factory=list)

    def run(self, merger: FileMerger) -> Snapshot:
        """Return the merged store."""
        self._share_rotations()
        self._share_skill_moves()
        self._follow_moves()
        remote = self.stores.remote
        merged = {
            path: merger.merge(path, remote.rule(path), Three(*(store.read(path) for store in self.stores)))
            for path in sorted(self.paths)
            if self.stores.local.read(path) != self.stores.base.read(path)
        }
        return remote.with_files(merged)

    def drop_withdrawn(self, promoted: Mapping[str, Collection[str]], copied: Mapping[str, Collection[str]]) -> None:
        """Take out what one side added although the other has dealt with it. Both maps have ids by side.

        A log bullet is promoted once: if both flushes took it and one side then forgot or reworded it,
        the other side's copy must not bring it back. The same holds for an entry whose commits were
        `copied` to the other side. Nor may a claim return that one side retracted.
        """
        standing = {name: {entry.id for entry in self._entries(name)} for name in Three._fields}
        known = {retraction.id for retraction in read_retractions(self.stores.base)}
        for side, other in _SIDES:
            withdrawn = (set(promoted[side]) & set(promoted[other])) | set(copied[other])
            retracted = [found for found in read_retractions(self._store(side)) if found.id not in known]
            for entry in self._entries(other):
                if entry.id in standing["base"] or entry.id in standing[side]:
                    continue
                is_promoted = entry.id in promoted[other]
                if any(r.id == entry.id or (is_promoted and restates(entry.text, r.text)) for r in retracted):
                    message = f"left out {quoted(entry.text)}, which was retracted on the {side} side"
                    self.notes.append(Finding("retracted", "note", entry.path, None, message))
                elif entry.id not in withdrawn:
                    continue
                self._edit(other, entry, None)

    def drop_outdated(self, side: str, once: Collection[str], adopted: Collection[str]) -> None:
        """For stores that began apart, as copies of one folder: what `side` has let go does not come back.

        `once` has the ids that `side` has had, and `adopted` those that the other side began with.
        """
        other = dict(_SIDES)[side]
        gone = (set(once) & set(adopted)) - {entry.id for entry in self._entries(side)}
        for entry in self._entries(other):
            if entry.id in gone and self._store(side).read(entry.path) is not None:
                message = f"left out {quoted(entry.text)}, which the {side} side had too, and removed or reworded"
                self.notes.append(Finding("outdated", "note", entry.path, None, message))
                self._edit(other, entry, None)

    def _store(self, side: str) -> Snapshot:
        store: Snapshot = getattr(self.stores, side)
        return store

    def _write(self, side: str, writes: Writes) -> None:
        self.stores = self.stores._replace(**{side: self._store(side).with_files(writes)})
        self.paths.update(writes)

    def _having(self, *roles: Role) -> list[str]:
        return sorted(path for path in self.paths if self.stores.base.role(path) in roles)

    def _entries(self, side: str) -> list[Entry]:
        return [entry for path in self._having(*ENTRY_ROLES) for entry in self._store(side).document(path).entries]

    def _edit(self, side: str, entry: Entry, raw: str | None) -> None:
        document = self._store(side).document(entry.path)
        if found := document.find(entry):
            self._write(side, saved(document.replaced({found: raw})))

    def _share_rotations(self) -> None:
        """Archive in the base and on the other side what one side archived, so a late append merges there."""
        rotated: dict[str, dict[str, date]] = {}
        folder = self.stores.base.layout.folder_of(Role.LOG)
        for archive in self._having(Role.ARCHIVE):
            before = {(log.file, log.text) for log in split_archive(archive, self.stores.base.text(archive))}
            for store in self.stores[1:]:
                for log in split_archive(archive, store.text(archive)):
                    path = f"{folder}{log.file}"
                    is_moved = (log.file, log.text) not in before and store.read(path) is None
                    if is_moved and store.role(path) is Role.LOG:
                        rotated.setdefault(archive, {})[path] = log.day
        for archive, days in rotated.items():
            for side in Three._fields:
                store = self._store(side)
                live = {path: day for path, day in days.items() if store.read(path) is not None}
                if logs := [Log(day, path.rpartition("/")[2], path, store.text(path)) for path, day in live.items()]:
                    self._write(
                        side, {archive: archive_logs(archive, store.read(archive), logs), **dict.fromkeys(live)}
                    )

    def _share_skill_moves(self) -> None:
        """Move a skill's folder in the base and on the other side too, or an edit would leave half of it behind."""
        folders = [path.removesuffix("SKILL.md") for path in self._having(Role.SKILL) if path.endswith("/SKILL.md")]

        def has(side: str, folder: str) -> bool:
            return self._store(side).read(f"{folder}SKILL.md") is not None

        for side, other in _SIDES:
            left = [f for f in folders if has("base", f) and has(other, f) and not has(side, f)]
            come = [f for f in folders if has(side, f) and not has("base", f) and not has(other, f)]
            for old in left:
                found = [new for new in come if PurePosixPath(new).name == PurePosixPath(old).name]
                is_touched = any(
                    self._store(other).read(p) != self.stores.base.read(p) for p in self.paths if p.startswith(old)
                )
                if len(found) == 1 and is_touched:
                    come.remove(found[0])
                    self._move_folder(old, found[0], "base", other)
                    message = f"the {side} side moved this skill from {old}; the {other} side's changes went with it"
                    self.notes.append(Finding("skill-moved", "note", f"{found[0]}SKILL.md", None, message))

    def _move_folder(self, old: str, new: str, *sides: str) -> None:
        for side in sides:
            store = self._store(side)
            files = [path for path in store.paths(Role.SKILL) if path.startswith(old)]
            self._write(side, dict.fromkeys(files) | {new + path.removeprefix(old): store.read(path) for path in files})

    def _follow_moves(self) -> None:
        """If one side moved an entry to another file, do to it there what the other side did to it."""
        if sum(any(s.read(p) != self.stores.base.read(p) for p in self._having(*ENTRY_ROLES)) for s in self.stores) < 2:
            return
        for side, other in _SIDES:
            moves = list(_moves(self._entries("base"), self._entries(side)))
            deltas = diff_entries(self._entries("base"), self._entries(other)) if moves else []
            fates = {delta.old: delta for delta in deltas if delta.old}
            for old, moved in moves:
                if fate := fates.get(old):
                    self._follow_move(side, other, moved, fate)
        self._drop_twins()

    def _follow_move(self, side: str, other: str, moved: Entry, fate: Delta) -> None:
        assert fate.old
        new = fate.new
        if new is None:
            self._edit(side, moved, None)
        elif new.path == fate.old.path and fate.action is not Action.MOVED:
            raw = (
                new.raw
                if new.kind is moved.kind
                else format_entry(new.text, moved.kind, new.sources, marker_of(moved.raw))
            )
            self._edit(side, moved, raw)
            self._edit(other, new, fate.old.raw)
        elif new.path == fate.old.path:
            self._edit(other, new, None)

    def _drop_twins(self) -> None:
        """A fact that each side put in another file stays in one, with both sides' tags."""
        base, remote, local = (self._entries(side) for side in Three._fields)
        shared = {words_in_file(e) for e in base} | (
            {words_in_file(e) for e in remote} & {words_in_file(e) for e in local}
        )
        theirs = {words_of(entry): entry for entry in remote if words_in_file(entry) not in shared}
        for entry in local:
            twin = theirs.get(words_of(entry))
            if not twin or words_in_file(entry) in shared:
                continue
            is_hot = [self.stores.base.role(found.path) is Role.HOT for found in (twin, entry)]
            shares_source = bool(set(twin.sources) & set(entry.sources))
            # Short text means another thing in another file, and two hot files may belong to two agents.
            if all(is_hot) or (needs_context(entry.text) and not shares_source):
                continue
            # If both flushes promoted it and one has moved it to a topic since, the move holds.
            copies = [("remote", twin), ("local", entry)]
            (side, kept), (other, dropped) = copies[::-1] if shares_source and is_hot[0] else copies
            self._edit(other, dropped, None)
            if set(dropped.sources) - set(kept.sources):
                tags = list(dict.fromkeys([*kept.sources, *dropped.sources]))
                self._edit(side, kept, format_entry(kept.text, kept.kind, tags, marker_of(kept.raw)))


def keep_last_copies(
    stores: Three[Snapshot], merged: Snapshot, paths: Collection[str], rivals: Collection[tuple[str, str]]
) -> Iterator[tuple[Entry, Writes]]:
    """Put back what is gone only because each side dropped the copy that the other kept.

    `rivals` pairs an id that the remote kept with one that it dropped for it, where the local side did the opposite.
    """
    files = sorted(path for path in paths if merged.role(path) in ENTRY_ROLES)
    base, remote, local, result = ([e for p in files for e in s.document(p).entries] for s in (*stores, merged))
    was, theirs, ours, left = ({entry.id for entry in entries} for entries in (base, remote, local, result))
    pairs = [pair for pair in rivals if pair[0] in theirs and pair[1] in ours and left.isdisjoint(pair)]
    lost = was & ((theirs & ours) - left)
    if lost:
        deltas = (delta for side in (remote, local) for delta in diff_entries(base, side))
        lost -= {delta.old.id for delta in deltas if delta.old and delta.action is Action.EDITED}
    lost |= was & {entry_id for pair in pairs for entry_id in pair}
    for store, entries in ((stores.remote, remote), (stores.local, local)):
        for entry in entries:
            if entry.id in lost:
                lost.remove(entry.id)
                writes = saved(reinsert(merged.document(entry.path), store.document(entry.path), entry))
                merged = merged.with_files(writes)
                yield entry, writes


def reopen_unflushed(stores: Three[Snapshot], merged: Snapshot, paths: Collection[str]) -> Writes:
    """Have the next flush go back for logs that one side wrote before the day of the other side's flush."""
    mark = current_watermark(merged)
    days = []
    for store in stores[1:]:
        own = current_watermark(store)
        for path in (path for path in paths if merged.role(path) is Role.LOG):
            file, digest = path.rpartition("/")[2], fingerprint(store.text(path))
            day = log_day(file)
            is_new = digest and digest != fingerprint(stores.base.text(path))
            is_flushed = own and day and (day < own.day or (own.seen or {}).get(file) == digest)
            if mark and day and day < mark.day and is_new and not is_flushed:
                days.append(str(day))
    if not days:
        return {}
    state = merged.state("flush")
    earliest = {key: min(*days, str(state.get(key, days[0]))) for key in ("retry_since", "unread_since")}
    return saved_state("flush", state | earliest)


def _moves(base: Sequence[Entry], side: Sequence[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """Yield each entry that left its file for another, with no shorter wording left behind."""
    was, now = ({words_in_file(entry) for entry in entries} for entries in (base, side))
    arrived = {words_of(entry): entry for entry in side if words_in_file(entry) not in was}
    left = [entry for entry in base if words_in_file(entry) not in now and words_of(entry) in arrived]
    for path in {entry.path for entry in left}:
        deltas = diff_entries(*([entry for entry in entries if entry.path == path] for entries in (base, side)))
        reworded = {delta.old for delta in deltas if delta.action is Action.EDITED}
        yield from ((entry, arrived[words_of(entry)]) for entry in left if entry.path == path and entry not in reworded)
