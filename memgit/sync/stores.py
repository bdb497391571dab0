"""Merging whole stores: what one file cannot know is settled first, and then each file is merged.

To settle something is to edit the three versions in memory until a merge file by file gives the right result.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import PurePosixPath

from memgit.formats.archives import archive_logs, split_archive
from memgit.formats.entries import format_entry, marker_of
from memgit.merge.files import FileMerger
from memgit.merge.sides import Three
from memgit.messages import quoted
from memgit.model import Entry, Finding
from memgit.store.diff import Action, Delta, diff_entries, entries_in
from memgit.store.identity import words_in_file, words_of
from memgit.store.layouts import ENTRY_ROLES, Role
from memgit.store.pairs import needs_context
from memgit.store.retractions import Retraction, read_retractions, restates
from memgit.store.snapshot import Snapshot, Writes, saved

# The fields of `Three`, which messages use too.
BASE = "base"
REMOTE = "remote"
LOCAL = "local"
_OTHER_SIDE = {REMOTE: LOCAL, LOCAL: REMOTE}


@dataclass
class StoreMerge:
    """`paths` are the memory files that either side changed. It and `stores` are adjusted as the merge goes."""

    stores: Three[Snapshot]
    paths: set[str]
    notes: list[Finding] = field(default_factory=list)

    def run(self, merger: FileMerger) -> Snapshot:
        """Return the merged store."""
        self._share_rotations()
        for side in (REMOTE, LOCAL):
            self._share_skill_moves(side)
        entry_files = self._having(*ENTRY_ROLES)
        if self._has_changed(REMOTE, entry_files) and self._has_changed(LOCAL, entry_files):
            for side in (REMOTE, LOCAL):
                self._follow_moves(side)
            self._drop_twins()

        merged = {}
        base, remote, local = self.stores
        for path in sorted(self.paths):
            if local.read(path) != base.read(path):
                versions = Three(base.read(path), remote.read(path), local.read(path))
                merged[path] = merger.merge(path, remote.rule(path), versions)
        return remote.with_files(merged)

    def drop_withdrawn(self, promoted: Mapping[str, set[str]], copied: Mapping[str, set[str]]) -> None:
        """Take out what one side added although the other has dealt with it. Both maps have ids by side.

        A log bullet is promoted once: if both flushes took it and one side then forgot or reworded it,
        the other side's copy must not bring it back. The same holds for an entry whose commits were
        `copied` to the other side. Nor may a claim return that one side retracted.
        """
        ids = {version: self._ids(version) for version in (BASE, REMOTE, LOCAL)}
        promoted_by_both = promoted[REMOTE] & promoted[LOCAL]
        for side, other in _OTHER_SIDE.items():
            retractions = self._new_retractions(side)
            for entry in self._entries(other):
                if entry.id in ids[BASE] or entry.id in ids[side]:
                    continue
                if _is_retracted(entry, retractions, is_promoted=entry.id in promoted[other]):
                    message = f"left out {quoted(entry.text)}, which was retracted on the {side} side"
                    self._note("retracted", entry.path, message)
                    self._replace(other, entry, None)
                elif entry.id in promoted_by_both or entry.id in copied[other]:
                    self._replace(other, entry, None)

    def drop_outdated(self, side: str, has_had: set[str], other_began_with: set[str]) -> None:
        """For stores that began apart, as copies of one folder: the ids that `side` has let go do not come back."""
        other = _OTHER_SIDE[side]
        let_go = (has_had & other_began_with) - self._ids(side)
        for entry in self._entries(other):
            if entry.id in let_go and self._has_file(side, entry.path):
                message = f"left out {quoted(entry.text)}, which the {side} side had too, and removed or reworded"
                self._note("outdated", entry.path, message)
                self._replace(other, entry, None)

    def _share_rotations(self) -> None:
        """Archive in the base and on the other side what one side archived, so a late append merges there."""
        rotated = {archive: self._rotated_into(archive) for archive in self._having(Role.ARCHIVE)}
        for archive, days in rotated.items():
            for version in (BASE, REMOTE, LOCAL):
                self._rotate(version, archive, days)

    def _rotated_into(self, archive: str) -> dict[str, date]:
        """Map each log that either side moved into an archive to its day."""
        base = self.stores.base
        folder = base.layout.folder_of(Role.LOG)
        archived_before = {(log.file, log.text) for log in split_archive(archive, base.text(archive))}
        days = {}
        for store in self.stores.sides:
            for log in split_archive(archive, store.text(archive)):
                path = f"{folder}{log.file}"
                is_moved = (log.file, log.text) not in archived_before and store.read(path) is None
                if is_moved and store.role(path) is Role.LOG:
                    days[path] = log.day
        return days

    def _rotate(self, version: str, archive: str, days: Mapping[str, date]) -> None:
        store = self._store(version)
        live_paths = [path for path in days if self._has_file(version, path)]
        if not live_paths:
            return
        logs = [store.live_log(path, days[path]) for path in live_paths]
        self._write(version, {archive: archive_logs(archive, store.read(archive), logs)})
        self._write(version, dict.fromkeys(live_paths))

    def _share_skill_moves(self, side: str) -> None:
        """Move a skill's folder in the base and on the other side too, or an edit would leave half of it behind."""
        other = _OTHER_SIDE[side]
        left, arrived = [], []
        for path in self._having(Role.SKILL):
            if not path.endswith("/SKILL.md"):
                continue
            holders = {version for version in (BASE, REMOTE, LOCAL) if self._has_file(version, path)}
            if holders == {BASE, other}:
                left.append(path.removesuffix("SKILL.md"))
            elif holders == {side}:
                arrived.append(path.removesuffix("SKILL.md"))

        for old in left:
            namesakes = [new for new in arrived if PurePosixPath(new).name == PurePosixPath(old).name]
            files = [path for path in self.paths if path.startswith(old)]
            if len(namesakes) != 1 or not self._has_changed(other, files):
                continue
            new = namesakes[0]
            arrived.remove(new)
            self._move_skill(BASE, old, new)
            self._move_skill(other, old, new)
            message = f"the {side} side moved this skill from {old}; the {other} side's changes went with it"
            self._note("skill-moved", f"{new}SKILL.md", message)

    def _move_skill(self, version: str, old: str, new: str) -> None:
        store = self._store(version)
        writes: dict[str, bytes | None] = {}
        for path in store.paths(Role.SKILL):
            if path.startswith(old):
                writes.setdefault(path, None)
                writes[new + path.removeprefix(old)] = store.read(path)
        self._write(version, writes)

    def _follow_moves(self, side: str) -> None:
        """If `side` moved an entry to another file, do to it there what the other side did to it."""
        base_entries = self._entries(BASE)
        moves = list(_find_moves(base_entries, self._entries(side)))
        if not moves:
            return
        other_deltas = diff_entries(base_entries, self._entries(_OTHER_SIDE[side]))
        deltas_by_old = {delta.old: delta for delta in other_deltas if delta.old}
        for old, moved in moves:
            if old in deltas_by_old:
                self._follow_move(side, moved, deltas_by_old[old])

    def _follow_move(self, side: str, moved: Entry, other_delta: Delta) -> None:
        other = _OTHER_SIDE[side]
        old, new = other_delta.old, other_delta.new
        assert old
        if new is None:
            self._replace(side, moved, None)
        elif new.path != old.path:
            # Both sides moved it to another file, which is for `_drop_twins`.
            return
        elif other_delta.action is Action.MOVED:
            # A move to another file beats one to another section.
            self._replace(other, new, None)
        else:
            # The edit goes to the new file, and is taken back in the old one, where it would clash with the removal.
            self._replace(side, moved, _in_form_of(new, moved))
            self._replace(other, new, old.raw)

    def _drop_twins(self) -> None:
        """A fact that each side put in another file stays in one, with both sides' tags."""
        remote_entries = self._entries(REMOTE)
        local_entries = self._entries(LOCAL)
        in_base = _keys_in_file(self._entries(BASE))
        agreed = in_base | (_keys_in_file(remote_entries) & _keys_in_file(local_entries))
        remote_additions = {words_of(entry): entry for entry in remote_entries if words_in_file(entry) not in agreed}
        for local in local_entries:
            remote = remote_additions.get(words_of(local))
            if remote and words_in_file(local) not in agreed:
                self._keep_one_twin(remote, local)

    def _keep_one_twin(self, remote: Entry, local: Entry) -> None:
        shares_source = not set(remote.sources).isdisjoint(local.sources)
        # Two hot files may belong to two agents.
        if self._is_hot(remote) and self._is_hot(local):
            return
        # Short text means another thing in another file.
        if needs_context(local.text) and not shares_source:
            return
        # If both flushes promoted it and one has moved it to a topic since, the move holds.
        if shares_source and self._is_hot(remote):
            self._absorb(LOCAL, kept=local, dropped=remote)
        else:
            self._absorb(REMOTE, kept=remote, dropped=local)

    def _absorb(self, side: str, kept: Entry, dropped: Entry) -> None:
        """Remove the other side's entry, and give its tags to the one on `side`."""
        self._replace(_OTHER_SIDE[side], dropped, None)
        if set(dropped.sources) - set(kept.sources):
            tags = list(dict.fromkeys(kept.sources + dropped.sources))
            self._replace(side, kept, format_entry(kept.text, kept.kind, tags, marker_of(kept.raw)))

    def _store(self, version: str) -> Snapshot:
        store: Snapshot = getattr(self.stores, version)
        return store

    def _having(self, *roles: Role) -> list[str]:
        return sorted(path for path in self.paths if self.stores.base.role(path) in roles)

    def _entries(self, version: str) -> list[Entry]:
        return entries_in(self._store(version), self._having(*ENTRY_ROLES))

    def _ids(self, version: str) -> set[str]:
        return {entry.id for entry in self._entries(version)}

    def _new_retractions(self, side: str) -> list[Retraction]:
        known = {retraction.id for retraction in read_retractions(self.stores.base)}
        return [retraction for retraction in read_retractions(self._store(side)) if retraction.id not in known]

    def _has_file(self, version: str, path: str) -> bool:
        return self._store(version).read(path) is not None

    def _has_changed(self, side: str, paths: Iterable[str]) -> bool:
        return any(self._store(side).read(path) != self.stores.base.read(path) for path in paths)

    def _is_hot(self, entry: Entry) -> bool:
        return self.stores.base.role(entry.path) is Role.HOT

    def _write(self, version: str, writes: Writes) -> None:
        self.stores = self.stores._replace(**{version: self._store(version).with_files(writes)})
        self.paths.update(writes)

    def _replace(self, side: str, entry: Entry, raw: str | None) -> None:
        """Give an entry new lines, or remove it for None, if it is still there."""
        document = self._store(side).document(entry.path)
        if found := document.find(entry):
            self._write(side, saved(document.replaced({found: raw})))

    def _note(self, code: str, path: str, message: str) -> None:
        self.notes.append(Finding(code, "note", path, None, message))


def _is_retracted(entry: Entry, retractions: Collection[Retraction], *, is_promoted: bool) -> bool:
    """A retraction holds against the same words. Against what a job promoted, it holds in other words too."""
    for retraction in retractions:
        if retraction.id == entry.id or (is_promoted and restates(entry.text, retraction.text)):
            return True
    return False


def _in_form_of(entry: Entry, model: Entry) -> str:
    """Return the lines of `entry` as the kind of block that `model` is."""
    if entry.kind is model.kind:
        return entry.raw
    return format_entry(entry.text, model.kind, entry.sources, marker_of(model.raw))


def _keys_in_file(entries: Iterable[Entry]) -> set[tuple[str, str]]:
    return set(map(words_in_file, entries))


def _find_moves(base: Sequence[Entry], side: Sequence[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """Yield each entry that left its file with no shorter wording left behind, and the same in its new file."""
    in_base = _keys_in_file(base)
    in_side = _keys_in_file(side)
    arrived = {words_of(entry): entry for entry in side if words_in_file(entry) not in in_base}
    left = [entry for entry in base if words_in_file(entry) not in in_side and words_of(entry) in arrived]
    for path in sorted({entry.path for entry in left}):
        deltas = diff_entries(_in_file(base, path), _in_file(side, path))
        reworded = {delta.old for delta in deltas if delta.action is Action.EDITED}
        for entry in _in_file(left, path):
            if entry not in reworded:
                yield entry, arrived[words_of(entry)]


def _in_file(entries: Iterable[Entry], path: str) -> list[Entry]:
    return [entry for entry in entries if entry.path == path]
