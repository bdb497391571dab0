"""Joining two lines of commits aside, with plumbing alone.

What the store should hold comes from one merge of the two tips, so an edit that was later taken back
disputes nothing. The local commits are then replayed on the remote's to keep their messages, each winning
its own conflicts, and one last commit makes up any difference from that merge.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial

from memgit.engine.transaction.advance import memory_changes
from memgit.errors import RefusedError
from memgit.git.changes import diff_trees, merge_base
from memgit.git.commits import BlobReader, Commit, LeafChange, list_changes, list_commits
from memgit.git.merging import copy_commit, find_nested, write_blob
from memgit.git.objects import FILE_MODE, Leaf, TreeBuilder, list_tree
from memgit.git.remotes import list_bases
from memgit.git.repo import Repo
from memgit.history.sources import Sources
from memgit.history.weighing import Background, Side, examine
from memgit.merge.files import FileMerger
from memgit.merge.sides import Conflict, Decide, Keep, Three
from memgit.messages import listing, quoted
from memgit.model import Entry, Finding
from memgit.store.files import GitFiles
from memgit.store.layouts import ENTRY_ROLES, Role
from memgit.store.snapshot import Snapshot, Writes
from memgit.sync import records
from memgit.sync.stores import StoreMerge, keep_last_copies, reopen_unflushed

Leaves = dict[str, Leaf | None]


@dataclass(frozen=True)
class Merged:
    store: Snapshot
    paths: frozenset[str]
    """The memory files that may differ between the three versions and this."""
    notes: Sequence[Finding]


@dataclass
class Fork:
    """Two tips that have each gone on from `commits.base`, which is None if they share no history."""

    repo: Repo
    blobs: BlobReader
    commits: Three[str | None]
    stores: Three[Snapshot]

    def on_true_base(self) -> "Fork":
        """Where two commits have equal claim to be the base, take their merge, as git does.

        Either one alone lacks what the other added, so a later deletion of that would not hold.
        """
        _, remote, local = self.commits
        has_merges = any(len(commit.parents) > 1 for commit in self.ours)
        bases = list_bases(self.repo, remote, local) if remote and local and has_merges else []
        if len(bases) < 2:
            return self
        commits = Three(merge_base(self.repo, bases[0], bases[1]), bases[0], bases[1])
        inner = Fork(self.repo, self.blobs, commits, commits.map(self._store_at)).on_true_base()
        decide = partial(_keep_local, lambda conflict: None)
        tree = inner.write_tree(inner.merge_memory(decide), inner.merge_others(decide))
        return replace(
            self, commits=self.commits._replace(base=tree), stores=self.stores._replace(base=self._store_at(tree))
        )

    @cached_property
    def ours(self) -> list[Commit]:
        """The local commits, oldest first."""
        return self._only_in(self.commits.local, self.commits.remote)

    @cached_property
    def theirs(self) -> list[Commit]:
        return self._only_in(self.commits.remote, self.commits.local)

    @cached_property
    def _changes(self) -> tuple[dict[str, LeafChange], ...]:
        return tuple(diff_trees(self.repo, self.commits.base, tip) for tip in self.commits[1:])

    @cached_property
    def _links(self) -> set[str]:
        """The paths that either side made a symlink or a submodule. They are not memory, whatever their names."""
        return {name for side in self._changes for name, change in side.items() if not change.is_of_files}

    @cached_property
    def _replaces(self) -> Mapping[str, str]:
        said = map(records.read_record, (*self.theirs, *self.ours))
        return {r.entries[0]: r.replaces[0] for r in said if len(r.entries) == len(r.replaces) == 1}

    @property
    def can_rebase(self) -> bool:
        """Not if a commit is a merge, or is on another remote too: copies would fork that history."""
        unpublished = self.repo.text("rev-list", "--count", str(self.commits.local), "--not", "--remotes", "--")
        return int(unpublished) >= len(self.ours) and all(len(commit.parents) < 2 for commit in self.ours)

    def examine(self, side: Keep, entry: Entry, rival: Entry) -> Side:
        """Look up an entry's evidence on its own side. A `§` file has no tags, so the trailers count too."""
        is_local = side is Keep.LOCAL
        commits, tip = (self.ours, self.commits.local) if is_local else (self.theirs, self.commits.remote)
        # A commit that names several entries does not say which source is whose.
        own = [commit for commit in commits if records.read_record(commit).entries == (entry.id,)]
        recorded = [source for commit in own for source in records.read_record(commit).sources]
        background = Background(recorded, written=own[-1].day if own else None)
        store = self.stores.local if is_local else self.stores.remote
        return examine(entry, rival, store, Sources(lambda: self.repo, str(tip)), background)

    def merge_memory(self, decide: Decide) -> Merged:
        paths = {path for changes in self._changes for path in self._memory(changes)} | set(self.stores.local.overlay)
        merge = StoreMerge(self.stores, paths)
        promoted = {"remote": self._promoted(self.theirs), "local": self._promoted(self.ours)}
        copied = {
            "remote": records.copied_entries(self.theirs, self.ours),
            "local": records.copied_entries(self.ours, self.theirs),
        }
        merge.drop_withdrawn(promoted, copied)
        if self.commits.base is None:
            theirs, ours = self._adopted(self.theirs), self._adopted(self.ours)
            merge.drop_outdated("remote", theirs | records.named_entries(self.theirs), ours)
            merge.drop_outdated("local", ours | records.named_entries(self.ours), theirs)
        store = merge.run(self._merger(decide))
        rivals = records.successions(self.theirs) & {(old, new) for new, old in records.successions(self.ours)}
        for entry, writes in keep_last_copies(self.stores, store, paths, rivals):
            store = store.with_files(writes)
            message = f"kept {quoted(entry.text)}, since each side dropped the version that the other kept"
            merge.notes.append(Finding("last-copy", "note", entry.path, None, message))
        reopened = reopen_unflushed(self.stores, store, paths)
        return Merged(store.with_files(reopened), frozenset({*merge.paths, *reopened}), merge.notes)

    def merge_others(self, decide: Decide) -> Leaves:
        """Return what the local side changes, on top of the remote's tip, in files that are not memory."""
        theirs, ours = self._changes
        present = {name for changes in self._changes for name, change in changes.items() if change.new}
        if nested := sorted(find_nested(present)):
            message = listing("one side has a file where the other has a folder; nothing was merged", nested)
            raise RefusedError("conflict", message, "rename one of them, then sync again")
        return {
            name: self._merge_leaf(name, Three(old, theirs[name].new if name in theirs else old, new), decide)
            for name, (old, new) in self._others(ours).items()
        }

    def write_tree(self, merged: Merged, others: Leaves) -> str:
        tree = TreeBuilder(replace(self.repo, prefix=""), self.commits.remote)
        writes = {p: merged.store.read(p) for p in merged.paths}
        return tree.write(self._leaves(tree, self.stores.remote, writes, self._changes[1]) | others)

    def replay(self, when: datetime) -> tuple[str, Snapshot]:
        """Copy the local commits onto the remote's tip. Return the last copy, and the store in it."""
        tip, (before, onto, _) = str(self.commits.remote), self.stores
        tree = TreeBuilder(replace(self.repo, prefix=""), tip)
        tree_id = self.repo.text("rev-parse", f"{tip}^{{tree}}")
        paths, copies = set(self._memory(self._changes[0])), dict[str, str]()
        credited = {pair for commit in self.theirs for pair in records.credited_sources(commit)}
        for commit in self.ours:
            changes = diff_trees(self.repo, commit.parents[0] if commit.parents else None, commit.id)
            edits = {path: new and self.blobs.read(new.id) for path, (_, new) in self._memory(changes).items()}
            after, overruled = before.with_files(edits), list[Conflict]()
            decide = partial(_keep_local, overruled.append)
            merge = StoreMerge(Three(before, onto, after), paths | set(edits))
            merged = merge.run(self._merger(decide))
            paths, writes = merge.paths, {path: merged.read(path) for path in merge.paths}
            leaves = self._leaves(tree, onto, writes, changes)
            for name, (old, new) in self._others(changes).items():
                leaves[name] = self._merge_leaf(name, Three(old, tree.get(name), new), decide)
            before, onto, was, tree_id = after, merged, tree_id, tree.write(leaves)
            # A commit that the remote has made too is dropped, unless it alone names some evidence.
            if tree_id != was or not changes or records.credited_sources(commit) - credited:
                message = records.rewrite_message(commit.message, copies, overruled)
                tip = copies[commit.id] = copy_commit(self.repo, commit.id, tree_id, tip, message, when)
        return tip, onto

    def _only_in(self, tip: str | None, other: str | None) -> list[Commit]:
        excluded = [f"^{other}"] if other else []
        return list_commits(self.repo, "--topo-order", "--reverse", tip, *excluded) if tip else []

    def _store_at(self, commit: str | None) -> Snapshot:
        like, leaves = self.stores.base, list_tree(self.repo, commit) if commit else {}
        return Snapshot(like.layout, like.settings, GitFiles(leaves, self.blobs), like.host_config)

    def _promoted(self, commits: Sequence[Commit]) -> set[str]:
        """Return the ids of the entries that were taken from a log, or drained from the queue."""
        queue = self.stores.base.path_of(Role.QUEUE)
        drains = list_changes(self.repo, commits, self.repo.literal([queue])) if queue else {}
        taken = (c for c in commits if records.read_record(c).ops == ("add" if drains.get(c.id) else "promote",))
        return {entry for commit in taken for entry in records.read_record(commit).entries}

    def _adopted(self, commits: Sequence[Commit]) -> set[str]:
        """Return the ids of the entries that a history began with."""
        first = self._store_at(commits[0].id if commits else None)
        return {entry.id for path in first.paths(*ENTRY_ROLES) for entry in first.document(path).entries}

    def _memory(self, changes: Mapping[str, LeafChange]) -> dict[str, LeafChange]:
        ordinary = {name: change for name, change in changes.items() if name not in self._links}
        return memory_changes(self.repo, self.stores.base.layout, ordinary)

    def _others(self, changes: Mapping[str, LeafChange]) -> dict[str, LeafChange]:
        memory = {self.repo.prefix + path for path in self._memory(changes)}
        return {name: change for name, change in changes.items() if name not in memory}

    def _merger(self, decide: Decide) -> FileMerger:
        return FileMerger(decide, self.repo.env, self._replaces)

    def _leaves(self, tree: TreeBuilder, onto: Snapshot, writes: Writes, changes: Mapping[str, LeafChange]) -> Leaves:
        """Store the memory files that differ from `onto`, each in the mode that the local side gave it."""
        leaves: Leaves = {}
        for path, data in writes.items():
            name = self.repo.prefix + path
            old, new = changes.get(name, (None, None))
            theirs = tree.get(name)
            mode = Three(*(leaf and leaf.mode for leaf in (old, theirs, new or old))).changed or (new and new.mode)
            if data != onto.read(path) or (theirs and theirs.mode != mode):
                leaves[name] = None if data is None else Leaf(mode or FILE_MODE, write_blob(self.repo, data))
        return leaves

    def _merge_leaf(self, name: str, leaves: Three[Leaf | None], decide: Decide) -> Leaf | None:
        if not leaves.is_disputed:
            return leaves.changed
        if not all(leaf.is_file for leaf in leaves if leaf):
            keep = decide(Conflict(name, leaves.map(lambda leaf: leaf and f"link {leaf.id}"), can_keep_both=False))
            return leaves.remote if keep is Keep.REMOTE else leaves.local
        data = self._merger(decide).merge(name, None, leaves.map(lambda leaf: leaf and self.blobs.read(leaf.id)))
        mode = leaves.map(lambda leaf: leaf and leaf.mode).changed or FILE_MODE
        return None if data is None else Leaf(mode, write_blob(self.repo, data))


def _keep_local(record: Callable[[Conflict], None], conflict: Conflict) -> Keep:
    record(conflict)
    return Keep.LOCAL
