"""Copying the local commits onto the remote's tip, to keep their messages. Each wins its own conflicts."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime

from memgit.formats import trailers
from memgit.git.changes import diff_trees
from memgit.git.commits import Commit, LeafChange
from memgit.git.merging import copy_commit
from memgit.merge.sides import Decide, Keep, MergeConflict, Three
from memgit.patterns import lazy_pattern
from memgit.store.snapshot import Snapshot
from memgit.sync.fork import Fork, Leaves
from memgit.sync.records import credited_sources
from memgit.sync.stores import StoreMerge

_COMMIT_ID = lazy_pattern(r"\b[0-9a-f]{12,64}\b")


def replay(fork: Fork, when: datetime) -> tuple[str, Snapshot]:
    """Return the last copy, and the store in it. No ref moves."""
    state = _Replay(fork, when)
    for commit in fork.local_commits:
        state.copy(commit)
    return state.tip, state.store


class _Replay:
    def __init__(self, fork: Fork, when: datetime) -> None:
        self._fork = fork
        self._when = when
        self.tip = str(fork.commits.remote)
        self.store = fork.stores.remote
        """The store at `tip`."""
        self._original = fork.stores.base
        """The local store as it was before the next commit to copy."""
        self._tree = fork.remote_tree()
        self._tree_id = fork.tree_of(self.tip)
        self._paths = set(fork.memory_among(fork.remote_changes))
        """The memory files that may differ between `store` and `_original`."""
        self._copies: dict[str, str] = {}
        self._credited_remotely = credited_sources(fork.remote_commits)

    def copy(self, commit: Commit) -> None:
        overruled: list[MergeConflict] = []

        def keep_local(conflict: MergeConflict) -> Keep:
            overruled.append(conflict)
            return Keep.LOCAL

        parent = commit.parents[0] if commit.parents else None
        changes = diff_trees(self._fork.repo, parent, commit.id)
        leaves = self._apply_to_memory(changes, keep_local) | self._apply_to_others(changes, keep_local)
        tree_id = self._tree.write(leaves)

        # A commit that the remote has made too is dropped, unless it alone names some evidence.
        is_made_already = bool(changes) and tree_id == self._tree_id
        self._tree_id = tree_id
        if is_made_already and credited_sources([commit]) <= self._credited_remotely:
            return
        message = _rewrite_message(commit.message, self._copies, overruled)
        self.tip = copy_commit(self._fork.repo, commit.id, tree_id, self.tip, message, self._when)
        self._copies[commit.id] = self.tip

    def _apply_to_memory(self, changes: Mapping[str, LeafChange], decide: Decide) -> Leaves:
        """Merge one commit's memory files into `store`, and return the leaves that change."""
        fork = self._fork
        edits = {path: fork.read_leaf(change.new) for path, change in fork.memory_among(changes).items()}
        edited = self._original.with_files(edits)
        merge = StoreMerge(Three(base=self._original, remote=self.store, local=edited), self._paths | set(edits))
        merged = merge.run(fork.merger(decide))
        writes = {path: merged.read(path) for path in merge.paths}
        leaves = fork.write_leaves(self._tree, self.store, writes, changes)

        self._original = edited
        self.store = merged
        self._paths = merge.paths
        return leaves

    def _apply_to_others(self, changes: Mapping[str, LeafChange], decide: Decide) -> Leaves:
        leaves = {}
        for name, change in self._fork.others_among(changes).items():
            versions = Three(base=change.old, remote=self._tree.get(name), local=change.new)
            leaves[name] = self._fork.merge_leaf(name, versions, decide)
        return leaves


def _rewrite_message(message: str, copies: Mapping[str, str], overruled: Sequence[MergeConflict]) -> str:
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
    replaced = [conflict.remote_entry.id for conflict in overruled if conflict.remote_entry]
    return message + trailers.format_trailers((trailers.REPLACES, entry_id) for entry_id in replaced)
