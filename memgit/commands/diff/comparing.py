"""Comparing two versions of a store, with the commits between them to say which entry became which."""

from collections.abc import Iterator
from functools import cached_property

from memgit.commands.diff.versions import Version
from memgit.engine.workspace import Workspace
from memgit.git.changes import diff_trees
from memgit.history.field_changes import FieldChange, compare_fields
from memgit.history.net_changes import Batch, diff_across
from memgit.history.timeline import Roles
from memgit.progress import counting
from memgit.store.diff import Delta, diff_snapshots, entries_in
from memgit.store.layouts import MEMORY_ROLES


class Comparison:
    """`roles` picks the files whose entries are compared."""

    def __init__(self, workspace: Workspace, before: Version, after: Version, roles: Roles) -> None:
        self._workspace = workspace
        self._repo = workspace.require_repo()
        self._before = before
        self._after = after
        self.paths = self._find_differing_paths()
        """Every memory file that differs, logs too."""
        self.entry_paths = [path for path in self.paths if after.snapshot.role(path) in roles]

    @cached_property
    def deltas(self) -> list[Delta]:
        old = entries_in(self._before.snapshot, self.entry_paths)
        new = entries_in(self._after.snapshot, self.entry_paths)
        return diff_across(old, new, self._batches_between())

    @cached_property
    def fields(self) -> list[FieldChange]:
        fields = []
        for path in self.entry_paths:
            fields += compare_fields(path, self._before.snapshot.read(path), self._after.snapshot.read(path))
        return fields

    @cached_property
    def later_batches(self) -> list[Batch]:
        """What each commit did that only the second version has, oldest first, and then its uncommitted edits."""
        older, newer = self._before.commit, self._after.commit
        committed = self._read_batches(older, newer) if newer and newer != older else []
        return [*reversed(committed), (None, self._uncommitted_deltas())]

    def _batches_between(self) -> Iterator[Batch]:
        """Yield what each commit did on the way from one version to the other. Between two branches there is no way."""
        older, newer = self._before.commit, self._after.commit
        if older is None or newer is None or older == newer:
            return
        if self._repo.is_ancestor(older, newer):
            yield from self.later_batches
        elif self._repo.is_ancestor(newer, older):
            for commit, deltas in self._read_batches(newer, older):
                yield commit, [Delta(delta.new, delta.old) for delta in deltas]

    def _find_differing_paths(self) -> list[str]:
        before, after = self._before, self._after
        paths = set()
        for name, leaves in diff_trees(self._repo, before.commit, after.commit).items():
            change = leaves.at(self._repo.in_store(name) or "")
            if change.old != change.new and after.snapshot.role(change.path) in MEMORY_ROLES:
                paths.add(change.path)
        for path in after.dirty_paths:
            if before.snapshot.read(path) == after.snapshot.read(path):
                paths.discard(path)
            else:
                paths.add(path)
        return sorted(paths)

    def _uncommitted_deltas(self) -> list[Delta]:
        after = self._after
        committed = self._workspace.snapshot_at(after.commit, after.snapshot)
        return diff_snapshots(committed, after.snapshot, sorted(after.dirty_paths))

    def _read_batches(self, older: str | None, newer: str) -> list[Batch]:
        """Return them newest first. A merge says nothing of its branch's edits, so the branch itself is read."""
        timeline = self._workspace.timeline(self._after.snapshot.layout)
        batches: list[Batch] = []
        for commit, changes in counting("reading commit", list(timeline.walk(newer, after=older))):
            # The commit at which a shallow clone ends seems to add everything.
            if commit.id not in self._repo.shallow_commits:
                batches.append((commit, timeline.deltas(commit, changes)))
        return batches
