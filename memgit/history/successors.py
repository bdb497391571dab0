"""Following an entry forward from the commit that wrote it."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from memgit.formats import trailers
from memgit.git.commits import Commit, FileChange
from memgit.history.revisions import op_of
from memgit.history.timeline import Timeline
from memgit.model import Entry
from memgit.store.diff import Delta
from memgit.store.identity import words_in_place


class Successor(NamedTuple):
    """What later changes made of an entry."""

    entry: Entry | None
    """Its latest wording, or None if it was removed."""
    commit: str
    """How a message names the last change: a short commit id, or a few words if there is none."""
    stubs: tuple[Entry, ...] = ()
    """The short lines that stayed behind when its detail moved."""


class Successors:
    """Follows entries through what came after `commit`, including the outside edits that are not committed yet."""

    def __init__(self, timeline: Timeline, commit: str | None, uncommitted: Sequence[Delta]) -> None:
        self._timeline = timeline
        self._commit = commit
        self._uncommitted = _Deltas(uncommitted)

    def __call__(self, entry: Entry) -> Successor:
        # The walk leaves out merges, so a change that it does not find was made by one.
        successor = Successor(entry, "a merge")
        if not self._commit:
            return successor
        followed = entry
        for later in self._later_commits:
            if words_in_place(followed) in later.changed:
                successor = _advance(successor, followed, later.commit, later.deltas)
                # A removed entry is still looked for, since an undo may have put it back.
                followed = successor.entry or followed
        return _advance(successor, followed, None, self._uncommitted)

    @cached_property
    def _later_commits(self) -> list["_LaterCommit"]:
        walk = self._timeline.walk("--reverse", f"{self._commit}..HEAD")
        return [_LaterCommit(self._timeline, commit, changes) for commit, changes in walk]


class _Deltas:
    """One change's deltas, to look up by the entry that they start from."""

    def __init__(self, deltas: Sequence[Delta]) -> None:
        self.all = deltas
        self._by_old = {words_in_place(delta.old): delta for delta in reversed(deltas) if delta.old}

    def of(self, entry: Entry) -> Delta | None:
        return self._by_old.get(words_in_place(entry))


@dataclass
class _LaterCommit:
    timeline: Timeline
    commit: Commit
    changes: Sequence[FileChange]

    @cached_property
    def changed(self) -> Collection[Hashable]:
        """The entries that it touched. This is quicker to find than what became of them."""
        return set(map(words_in_place, self.timeline.changed_across(self.changes).old))

    @cached_property
    def deltas(self) -> _Deltas:
        return _Deltas(self.timeline.deltas(self.commit, self.changes))


def _advance(successor: Successor, followed: Entry, commit: Commit | None, deltas: _Deltas) -> Successor:
    """Apply one commit's `deltas`, or for None those of the uncommitted edits."""
    delta = deltas.of(followed)
    if delta is None:
        return successor
    if commit is None:
        return Successor(delta.new, "an edit that is not committed", successor.stubs)

    replacements = []
    if followed.id in trailers.read_values(commit.message, trailers.REPLACES):
        replacements = [other.new for other in deltas.all if other.new and other is not delta]

    latest = delta.new
    stubs = successor.stubs
    if op_of(commit) == "move":
        stubs += tuple(entry for entry in replacements if entry.path == followed.path)
    elif latest is None and len(replacements) == 1:
        latest = replacements[0]
    return Successor(latest, commit.id[:7], stubs)
