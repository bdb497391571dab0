"""Following an entry forward from the commit that wrote it."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from memgit.formats import trailers
from memgit.git.commits import Commit, FileChange
from memgit.history.timeline import Timeline, op_of
from memgit.model import Entry
from memgit.store.diff import Delta
from memgit.store.identity import words_in_file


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
        self._uncommitted = uncommitted

    def __call__(self, entry: Entry) -> Successor:
        # The walk leaves out merges, so a change that it does not find was made by one.
        successor = Successor(entry, "a merge")
        if not self._commit:
            return successor
        followed = entry
        for commit, changes in self._later_commits:
            if not self._is_changed(followed, changes):
                continue
            successor = _advance(successor, followed, commit, self._timeline.deltas(commit, changes))
            # A removed entry is still looked for, since an undo may have put it back.
            followed = successor.entry or followed
        return _advance(successor, followed, None, self._uncommitted)

    @cached_property
    def _later_commits(self) -> list[tuple[Commit, list[FileChange]]]:
        return list(self._timeline.walk("--reverse", f"{self._commit}..HEAD"))

    def _is_changed(self, entry: Entry, changes: Sequence[FileChange]) -> bool:
        for change in changes:
            if change.path != entry.path:
                continue
            if any(old.id == entry.id for old in self._timeline.changed_entries(change).old):
                return True
        return False


def _advance(successor: Successor, followed: Entry, commit: Commit | None, deltas: Sequence[Delta]) -> Successor:
    """Apply one commit's `deltas`, or for None those of the uncommitted edits."""
    delta = _delta_of(followed, deltas)
    if delta is None:
        return successor
    if commit is None:
        return Successor(delta.new, "an edit that is not committed", successor.stubs)

    replacements = []
    if followed.id in trailers.read_values(commit.message, trailers.REPLACES):
        replacements = [other.new for other in deltas if other.new and other is not delta]

    latest = delta.new
    stubs = successor.stubs
    if op_of(commit) == "move":
        stubs += tuple(entry for entry in replacements if entry.path == followed.path)
    elif latest is None and len(replacements) == 1:
        latest = replacements[0]
    return Successor(latest, commit.id[:7], stubs)


def _delta_of(entry: Entry, deltas: Sequence[Delta]) -> Delta | None:
    for delta in deltas:
        if delta.old and words_in_file(delta.old) == words_in_file(entry):
            return delta
    return None
