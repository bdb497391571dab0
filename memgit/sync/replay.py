"""Copying the local commits onto the remote's tip, to keep their messages. None loses a conflict.

A copy keeps its author and date too. A commit whose change the remote has made as well is dropped. So if one side
wiped a file while the other forgot an entry of it, a later `check --restore` brings that entry back with the rest.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from memgit.formats import trailers
from memgit.git.changes import diff_trees
from memgit.git.commits import Commit, LeafChange
from memgit.git.merging import copy_commit
from memgit.merge.alignment import Key
from memgit.merge.documents import Kept
from memgit.merge.sides import Keep, MergeConflict, Three
from memgit.patterns import lazy_pattern
from memgit.store.diff import entries_in
from memgit.store.snapshot import Snapshot
from memgit.sync.conflict_policy import Settlement
from memgit.sync.fork import Fork, Leaves
from memgit.sync.records import credited_sources
from memgit.sync.stores import StoreMerge

_COMMIT_ID = lazy_pattern(r"\b[0-9a-f]{12,64}\b")


class Replayed(NamedTuple):
    """The last copy, the store in it, and the entries that were merged into that."""

    tip: str
    store: Snapshot
    kept: Mapping[Key, Kept]


def replay(fork: Fork, settled: Sequence[Settlement], when: datetime) -> Replayed:
    """`settled` has the conflicts between the two tips. No ref moves."""
    state = _Replay(fork, settled, when)
    for commit in fork.local_commits:
        state.copy(commit)
    return Replayed(state.tip, state.store, state.kept)


class _Replay:
    def __init__(self, fork: Fork, settled: Sequence[Settlement], when: datetime) -> None:
        self._fork = fork
        self._when = when
        self._outcomes = {settlement.conflict.key: settlement.keep for settlement in settled if settlement.conflict.key}
        self.tip = str(fork.commits.remote)
        self.store = fork.stores.remote
        """The store at `tip`."""
        self.kept: Mapping[Key, Kept] = {}
        self._original = fork.stores.base
        """The local store as it was before the next commit to copy."""
        self._tree = fork.remote_tree()
        self._tree_id = fork.tree_of(self.tip)
        self._traced = set(fork.entry_files.paths)
        self._paths = set(fork.memory_among(fork.remote_changes)) - self._traced
        """The other memory files that may differ between `store` and `_original`."""
        self._copies: dict[str, str] = {}
        self._credited_remotely = credited_sources(fork.remote_commits)

    def copy(self, commit: Commit) -> None:
        parent = commit.parents[0] if commit.parents else None
        changes = diff_trees(self._fork.repo, parent, commit.id)
        before = self.store
        leaves = self._apply_to_memory(commit, changes) | self._apply_to_others(changes)
        tree_id = self._tree.write(leaves)

        # A commit that the remote has made too is dropped, unless it alone names some evidence.
        is_made_already = bool(changes) and tree_id == self._tree_id
        self._tree_id = tree_id
        if is_made_already and credited_sources([commit]) <= self._credited_remotely:
            return
        message = _rewrite_message(commit.message, self._copies, _ids_gone(before, self.store, self._traced))
        self.tip = copy_commit(self._fork.repo, commit.id, tree_id, self.tip, message, self._when)
        self._copies[commit.id] = self.tip

    def _decide(self, conflict: MergeConflict) -> Keep:
        """Keep both wherever the merge will, or a clone that syncs later would take one for the other's rewording."""
        outcome = self._outcomes.get(conflict.key)
        keeps_both = outcome is Keep.BOTH if outcome else conflict.is_guess
        return Keep.BOTH if keeps_both else Keep.LOCAL

    def _apply_to_memory(self, commit: Commit, changes: Mapping[str, LeafChange]) -> Leaves:
        """Merge one commit's memory files into `store`, and return the leaves that change."""
        fork = self._fork
        merger = fork.merger(self._decide)
        edits = {path: fork.read_leaf(change.new) for path, change in fork.memory_among(changes).items()}
        edited = self._original.with_files(edits)
        stores = Three(base=self._original, remote=self.store, local=edited)
        merge = StoreMerge(stores, self._paths | (edits.keys() - self._traced))
        merged = merge.run(merger)
        writes = {path: merged.read(path) for path in merge.paths}
        if not self._traced.isdisjoint(edits):
            entries = fork.entry_files.merge(self._decide, up_to=commit.id)
            writes |= fork.entry_files.write(entries, merger, edited)
            self.kept = entries.kept
        leaves = fork.write_leaves(self._tree, self.store, writes, changes)

        self._original = edited
        self.store = self.store.with_files(writes)
        self._paths = merge.paths
        return leaves

    def _apply_to_others(self, changes: Mapping[str, LeafChange]) -> Leaves:
        leaves = {}
        for name, change in self._fork.others_among(changes).items():
            versions = Three(base=change.old, remote=self._tree.get(name), local=change.new)
            leaves[name] = self._fork.merge_leaf(name, versions, self._decide)
        return leaves


def _ids_gone(before: Snapshot, after: Snapshot, paths: Collection[str]) -> list[str]:
    changed = sorted(path for path in paths if before.read(path) != after.read(path))
    ids_after = {entry.id for entry in entries_in(after, changed)}
    return [entry.id for entry in entries_in(before, changed) if entry.id not in ids_after]


def _rewrite_message(message: str, copies: Mapping[str, str], ids_gone: Sequence[str]) -> str:
    """Point ids of copied commits at their copies, and name the remote's entries that this one now replaces."""

    def id_of_copy(match: re.Match[str]) -> str:
        mentioned = match[0]
        for original, copy in copies.items():
            if original.startswith(mentioned):
                return copy[: len(mentioned)]
        return mentioned

    message = _COMMIT_ID.sub(id_of_copy, message.rstrip("\n")) + "\n"
    if trailers.OP not in trailers.read_trailers(message):
        return message
    named = trailers.named_entries(message)
    replaced = [entry_id for entry_id in ids_gone if entry_id not in named]
    return message + trailers.format_trailers((trailers.REPLACES, entry_id) for entry_id in replaced)
