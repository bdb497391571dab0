"""All that happened to memory from one commit until now, as one net change for each entry.

`review`, the report and `undo --to` read the same `Period`, so a row and the command beside it cannot disagree.
`undo/offering.py` words those commands.
"""

from collections import Counter
from collections.abc import Hashable
from datetime import date
from functools import cached_property
from typing import NamedTuple

from memgit.commands.diff.comparing import Comparison
from memgit.commands.diff.versions import Version, open_commit, open_work_tree
from memgit.engine.workspace import Workspace
from memgit.git.commits import Commit
from memgit.history.field_changes import FieldChange
from memgit.history.net_changes import follow_entries
from memgit.history.revisions import op_of
from memgit.model import Entry
from memgit.store.diff import Delta
from memgit.store.identity import address_of, words_in_place
from memgit.store.layouts import LISTED_ROLES
from memgit.store.snapshot import Snapshot


class PeriodChange(NamedTuple):
    """`delta.old` is the entry at the start, with its line there, and `delta.new` the entry in the work tree."""

    delta: Delta
    copies: int
    """How many exact doubles in one place this happened to. Nothing tells them apart, so they are one change."""


class Period:
    """From `start`, which is None for the empty store, to the work tree."""

    def __init__(self, workspace: Workspace, present: Snapshot, start: str | None, now: Version | None = None) -> None:
        """`now` spares reading the work tree again, if another period has."""
        self.workspace = workspace
        self.before = open_commit(workspace, present, start)
        self.after = now or open_work_tree(workspace, present, workspace.require_repo().commit_id("HEAD"))
        self._comparison = Comparison(workspace, self.before, self.after, LISTED_ROLES)

    @cached_property
    def changes(self) -> list[PeriodChange]:
        """In the order of the files."""
        deltas = self._comparison.deltas
        copies = Counter(map(key_of, deltas))
        first_of_each: dict[Hashable, Delta] = {}
        for delta in deltas:
            first_of_each.setdefault(key_of(delta), delta)
        return [PeriodChange(delta, copies[key]) for key, delta in first_of_each.items()]

    @property
    def fields(self) -> list[FieldChange]:
        return self._comparison.fields

    def doubles_of(self, delta: Delta) -> list[Delta]:
        return [other for other in self._comparison.deltas if key_of(other) == key_of(delta)]

    def last_commit(self, delta: Delta) -> Commit | None:
        """Return None if its last change is not committed yet, or was made by a merge."""
        return self._last_commits.get((delta.new is None, words_in_place(delta.entry)))

    def last_commit_to(self, path: str) -> Commit | None:
        """Return None if the file has changed since, or if only a merge changed it."""
        head = self.after.commit
        if head is None or path in self.after.dirty_paths:
            return None
        landings = self.workspace.timeline(self.after.snapshot.layout).walk(head, after=self.before.commit)
        return next((commit for commit, changes in landings if any(one.path == path for one in changes)), None)

    @cached_property
    def _last_commits(self) -> dict[Hashable, Commit | None]:
        commits: dict[Hashable, Commit | None] = {}
        for followed in follow_entries(self._comparison.later_batches):
            # A removed entry is known by the words that it had at the start.
            entry = followed.first if followed.is_gone else followed.last
            if entry:
                commits[followed.is_gone, words_in_place(entry)] = followed.last_commit
        return commits


def key_of(delta: Delta) -> Hashable:
    return side_key(delta.old), side_key(delta.new)


def side_key(entry: Entry | None) -> Hashable:
    return entry and (address_of(entry), entry.raw.strip())


def start_after(workspace: Workspace, snapshot: Snapshot, day: date) -> str | None:
    """Return the commit from which to count what happened after `day`, or None if memory began later.

    What `init` adopted was there before, and so was all that the oldest commit of a shallow clone seems to add.
    """
    repo = workspace.require_repo()
    head = repo.commit_id("HEAD")
    if head is None:
        return None
    timeline = workspace.timeline(snapshot.layout)
    start = timeline.last_landed_by(head, day)
    versions = timeline.versions(head, LISTED_ROLES)
    if not versions:
        return start
    oldest_id, _ = versions[-1]
    (first,) = timeline.commits([oldest_id])
    is_adoption = op_of(first) == "init" or first.id in repo.shallow_commits
    return first.id if is_adoption and (start is None or repo.is_ancestor(start, first.id)) else start
