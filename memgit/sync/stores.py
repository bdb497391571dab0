"""Merging a store's files one by one, once the moves of logs and skills between files are settled.

To settle something is to edit the three versions in memory until a merge file by file gives the right result.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import PurePosixPath

from memgit.formats.archives import archive_logs, split_archive
from memgit.merge.files import FileMerger
from memgit.merge.sides import Three
from memgit.model import Finding
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot, Writes

# The fields of `Three`, which messages use too.
BASE = "base"
REMOTE = "remote"
LOCAL = "local"
_OTHER_SIDE = {REMOTE: LOCAL, LOCAL: REMOTE}


@dataclass
class StoreMerge:
    """`paths` are the memory files to merge. It and `stores` are adjusted as the merge goes."""

    stores: Three[Snapshot]
    paths: set[str]
    notes: list[Finding] = field(default_factory=list)

    def run(self, merger: FileMerger) -> Snapshot:
        """Return the merged store."""
        self._share_rotations()
        for side in (REMOTE, LOCAL):
            self._share_skill_moves(side)

        merged = {}
        base, remote, local = self.stores
        for path in sorted(self.paths):
            if local.read(path) != base.read(path):
                versions = Three(base.read(path), remote.read(path), local.read(path))
                merged[path] = merger.merge(path, remote.rule(path), versions)
        return remote.with_files(merged)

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
            self.notes.append(Finding("skill-moved", "note", f"{new}SKILL.md", None, message))

    def _move_skill(self, version: str, old: str, new: str) -> None:
        store = self._store(version)
        writes: dict[str, bytes | None] = {}
        for path in store.paths(Role.SKILL):
            if path.startswith(old):
                writes.setdefault(path, None)
                writes[new + path.removeprefix(old)] = store.read(path)
        self._write(version, writes)

    def _store(self, version: str) -> Snapshot:
        store: Snapshot = getattr(self.stores, version)
        return store

    def _having(self, *roles: Role) -> list[str]:
        return sorted(path for path in self.paths if self.stores.base.role(path) in roles)

    def _has_file(self, version: str, path: str) -> bool:
        return self._store(version).read(path) is not None

    def _has_changed(self, side: str, paths: Iterable[str]) -> bool:
        return any(self._store(side).read(path) != self.stores.base.read(path) for path in paths)

    def _write(self, version: str, writes: Writes) -> None:
        self.stores = self.stores._replace(**{version: self._store(version).with_files(writes)})
        self.paths.update(writes)
