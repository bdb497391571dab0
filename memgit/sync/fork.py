"""Merging the tips of two lines of commits aside, with plumbing alone.

A *path* starts at the store's root, and a *name* at the top of the repository.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from memgit.engine.transaction.advance import memory_changes
from memgit.errors import RefusedError
from memgit.git.changes import diff_trees, merge_base
from memgit.git.commits import Commit, LeafChange, list_commits
from memgit.git.merging import find_nested, write_blob
from memgit.git.objects import FILE_MODE, Leaf, TreeBuilder, list_tree
from memgit.git.remotes import list_bases
from memgit.git.repo import Repo
from memgit.history.later import Logs, with_later_evidence
from memgit.history.library import Library
from memgit.history.sources import Sources
from memgit.history.timeline import Timeline
from memgit.history.weighing import Background, Side, examine
from memgit.merge.entries import EntryMerge
from memgit.merge.files import FileMerger
from memgit.merge.sides import Decide, Keep, MergeConflict, Three
from memgit.messages import listing
from memgit.model import Entry, Finding
from memgit.store.files import GitFiles
from memgit.store.layouts import ENTRY_ROLES, LISTED_ROLES
from memgit.store.retractions import new_retractions
from memgit.store.snapshot import Snapshot, Writes
from memgit.sync import records
from memgit.sync.corrections import drop_retracted, keep_last_copies, report_outdated
from memgit.sync.entry_files import EntryFiles
from memgit.sync.memories import ForgottenMemories
from memgit.sync.stores import StoreMerge
from memgit.sync.tracing import Branch
from memgit.sync.unflushed import reopen_unflushed

Leaves = dict[str, Leaf | None]
"""Changes to a tree, by name. None deletes the file."""


@dataclass(frozen=True)
class Merged:
    store: Snapshot
    paths: frozenset[str]
    """The memory files that may differ between the three versions and this."""
    notes: Sequence[Finding]
    entries: EntryMerge


@dataclass
class Fork:
    """Two tips that have each gone on from `commits.base`, which is None if they share no history."""

    timeline: Timeline
    commits: Three[str | None]
    stores: Three[Snapshot]

    @property
    def repo(self) -> Repo:
        return self.timeline.repo

    @cached_property
    def local_commits(self) -> list[Commit]:
        """The commits that only the local side has, oldest first."""
        return self._only_in(self.commits.local, self.commits.remote)

    @cached_property
    def remote_commits(self) -> list[Commit]:
        return self._only_in(self.commits.remote, self.commits.local)

    @cached_property
    def local_changes(self) -> dict[str, LeafChange]:
        return diff_trees(self.repo, self.commits.base, self.commits.local)

    @cached_property
    def remote_changes(self) -> dict[str, LeafChange]:
        return diff_trees(self.repo, self.commits.base, self.commits.remote)

    @cached_property
    def entry_files(self) -> EntryFiles:
        """The files whose entries have to be followed through the commits: none, if only one side changed any."""
        base = self.stores.base
        remote, local = self._branches
        unsaved = {path for path in self.stores.local.overlay if base.role(path) in ENTRY_ROLES}
        local_paths = local.entry_paths | unsaved
        has_retractions = any(new_retractions(base, side) for side in self.stores.sides)
        paths = set()
        if has_retractions or (local_paths and remote.entry_paths):
            paths = {path for path in local_paths | remote.entry_paths if self.repo.prefix + path not in self._links}
        return EntryFiles.trace(paths, self.stores, remote, local)

    @property
    def can_rebase(self) -> bool:
        """Not if a commit is a merge, or is on another remote too: copies would fork that history."""
        unpublished = self.repo.text("rev-list", "--count", str(self.commits.local), "--not", "--remotes", "--")
        return int(unpublished) >= len(self.local_commits) and not self._has_local_merges

    def on_true_base(self) -> "Fork":
        """Where two commits have equal claim to be the base, take their merge, as git does.

        Either one alone lacks what the other added, so a later deletion of that would not hold.
        """
        remote, local = self.commits.sides
        if not (self._has_local_merges and remote and local):
            return self
        bases = list_bases(self.repo, remote, local)
        if len(bases) < 2:
            return self

        first, second = bases[:2]
        commits = Three(merge_base(self.repo, first, second), first, second)
        inner = Fork(self.timeline, commits, commits.map(self._store_at)).on_true_base()
        tree = inner.write_tree(inner.merge_memory(_keep_local), inner.merge_others(_keep_local))
        return replace(
            self,
            commits=self.commits._replace(base=tree),
            stores=self.stores._replace(base=self._store_at(tree)),
        )

    def examine(self, remote: Entry, local: Entry) -> tuple[Side, Side]:
        """Look up the evidence for two versions of an entry. What either side has logged since counts for both."""
        sides = (self._examine_side(Keep.REMOTE, remote, local), self._examine_side(Keep.LOCAL, local, remote))
        return with_later_evidence(*sides, self._logs)

    @cached_property
    def _logs(self) -> list[Logs]:
        return [Logs.of(Library(store, self.timeline.index, None)) for store in self.stores.sides]

    def _examine_side(self, side: Keep, entry: Entry, rival: Entry) -> Side:
        """Look up an entry's evidence on its own side. A `§` file has no tags, so the trailers count too."""
        if side is Keep.LOCAL:
            commits, tip, store = self.local_commits, self.commits.local, self.stores.local
        else:
            commits, tip, store = self.remote_commits, self.commits.remote, self.stores.remote
        recorded: list[str] = []
        written = None
        for commit in commits:
            record = records.read_record(commit)
            # A commit that names several entries does not say which source is whose.
            if record.entries == (entry.id,):
                recorded += record.sources
                written = commit.day
        sources = Sources(lambda _: self.timeline, str(tip))
        background = Background(recorded, written=written)
        return examine(entry, rival, background, partial(sources.evidence, store), self.timeline.index)

    def merge_memory(self, decide: Decide) -> Merged:
        paths = set(self.memory_among(self.remote_changes)) | set(self.memory_among(self.local_changes))
        # In a dry run, the outside edits are in no commit.
        paths.update(self.stores.local.overlay)
        forgotten = ForgottenMemories(self.stores, paths, decide)
        merger = self.merger(forgotten.decide)
        copied = self._copied_files()
        stores = self.stores._replace(base=self.stores.base.with_files(copied))
        files = StoreMerge(stores, paths.union(copied).difference(self.entry_files.paths))
        store = files.run(merger)

        entries = self.entry_files.merge(forgotten.decide)
        notes = [*files.notes, *report_outdated(entries)]
        notes += keep_last_copies(entries, store)
        notes += drop_retracted(entries, self.stores)
        writes = dict(self.entry_files.write(entries, merger, self.stores.local))
        writes |= forgotten.complete(store.with_files(writes))
        writes |= reopen_unflushed(self.stores, store.with_files(writes), files.paths)
        return Merged(store.with_files(writes), frozenset(files.paths).union(writes), notes, entries)

    def merge_others(self, decide: Decide) -> Leaves:
        """Return what the local side changes, on top of the remote's tip, in files that are not memory."""
        written = {name for name, change in self._all_changes if change.new}
        if nested := sorted(find_nested(written)):
            message = listing("one side has a file where the other has a folder; nothing was merged", nested)
            raise RefusedError("conflict", message, "rename one of them, then sync again")

        leaves = {}
        for name, change in self.others_among(self.local_changes).items():
            remote = self.remote_changes[name].new if name in self.remote_changes else change.old
            leaves[name] = self.merge_leaf(name, Three(change.old, remote, change.new), decide)
        return leaves

    def merge_leaf(self, name: str, leaves: Three[Leaf | None], decide: Decide) -> Leaf | None:
        """Merge a file that is not memory. Return None if it is deleted."""
        if not leaves.is_disputed:
            return leaves.changed
        if any(leaf and not leaf.is_file for leaf in leaves):
            texts = leaves.map(lambda leaf: f"link {leaf.id}" if leaf else None)
            keep = decide(MergeConflict(name, texts, can_keep_both=False))
            return leaves.remote if keep is Keep.REMOTE else leaves.local
        data = self.merger(decide).merge(name, None, leaves.map(self.read_leaf))
        if data is None:
            return None
        mode = leaves.map(_mode_of).changed or FILE_MODE
        return Leaf(mode, write_blob(self.repo, data))

    def merger(self, decide: Decide) -> FileMerger:
        return FileMerger(decide, self.repo.env)

    def write_tree(self, merged: Merged, others: Leaves) -> str:
        """Store the results of `merge_memory` and `merge_others` as a tree, and return its id."""
        tree = self.remote_tree()
        writes = {path: merged.store.read(path) for path in merged.paths}
        memory = self.write_leaves(tree, self.stores.remote, writes, self.local_changes)
        return tree.write(memory | others)

    def write_leaves(
        self, tree: TreeBuilder, onto: Snapshot, writes: Writes, local_changes: Mapping[str, LeafChange]
    ) -> Leaves:
        """Store the memory files that differ from `onto`, each in the mode that the local side gave it."""
        leaves: Leaves = {}
        for path, data in writes.items():
            name = self.repo.prefix + path
            old, new = local_changes.get(name, (None, None))
            remote = tree.get(name)
            mode = Three(old, remote, new or old).map(_mode_of).changed or _mode_of(new)
            keeps_mode = remote is None or remote.mode == mode
            if keeps_mode and data == onto.read(path):
                continue
            leaves[name] = None if data is None else Leaf(mode or FILE_MODE, write_blob(self.repo, data))
        return leaves

    def remote_tree(self) -> TreeBuilder:
        """Return a builder that starts from the remote's tip, and takes names."""
        return TreeBuilder(replace(self.repo, prefix=""), self.commits.remote)

    def tree_of(self, commit: str) -> str:
        return self.repo.text("rev-parse", f"{commit}^{{tree}}")

    def read_leaf(self, leaf: Leaf | None) -> bytes | None:
        return self.timeline.changes.blobs.read(leaf.id) if leaf else None

    def memory_among(self, changes: Mapping[str, LeafChange]) -> dict[str, LeafChange]:
        """Return the changes to memory files, by path."""
        ordinary = {name: change for name, change in changes.items() if name not in self._links}
        return memory_changes(self.repo, self.stores.base.layout, ordinary)

    def others_among(self, changes: Mapping[str, LeafChange]) -> dict[str, LeafChange]:
        """Return the changes to all other files, by name."""
        memory = {self.repo.prefix + path for path in self.memory_among(changes)}
        return {name: change for name, change in changes.items() if name not in memory}

    @property
    def _has_local_merges(self) -> bool:
        return any(len(commit.parents) > 1 for commit in self.local_commits)

    @property
    def _all_changes(self) -> list[tuple[str, LeafChange]]:
        return [*self.remote_changes.items(), *self.local_changes.items()]

    @cached_property
    def _links(self) -> set[str]:
        """The names that either side made a symlink or a submodule. They are not memory, whatever they are called."""
        return {name for name, change in self._all_changes if not change.is_of_files}

    @cached_property
    def _branches(self) -> tuple[Branch, Branch]:
        """The remote one and the local one."""
        base = self.stores.base
        remote = Branch(self.timeline, self.remote_commits, self.commits.base, base)
        return remote, Branch(self.timeline, self.local_commits, self.commits.base, base)

    def _copied_files(self) -> dict[str, bytes]:
        """Return the versions that a squash has given both sides. Their merge starts there, and not at the base."""
        remote, local = self._branches
        copied = {}
        for path, data in local.copied_files(remote).items():
            rule = self.stores.base.rule(path)
            # Two machines that each count one use of a skill write the same file.
            if rule and rule.role not in LISTED_ROLES and not rule.rides and self.repo.prefix + path not in self._links:
                copied[path] = data
        return copied

    def _only_in(self, tip: str | None, other: str | None) -> list[Commit]:
        if tip is None:
            return []
        excluded = [f"^{other}"] if other else []
        return list_commits(self.repo, "--topo-order", "--reverse", tip, *excluded)

    def _store_at(self, commit: str | None) -> Snapshot:
        """Return the store in a commit or a tree, with the base's layout and settings."""
        base = self.stores.base
        leaves = list_tree(self.repo, commit) if commit else {}
        return Snapshot(base.layout, base.settings, GitFiles(leaves, self.timeline.changes.blobs), base.host_config)


def _mode_of(leaf: Leaf | None) -> str | None:
    return leaf.mode if leaf else None


def _keep_local(conflict: MergeConflict) -> Keep:
    return Keep.BOTH if conflict.is_guess else Keep.LOCAL
