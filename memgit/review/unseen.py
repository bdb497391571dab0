"""The changes that nobody has reviewed yet, and the marks that leave just some of them for next time."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import timedelta
from functools import cached_property
from typing import NamedTuple

from memgit.commands.diff.period import Period, PeriodChange, side_key, start_after
from memgit.commands.diff.versions import open_work_tree
from memgit.engine.workspace import Workspace
from memgit.history.field_changes import FieldChange
from memgit.model import Entry
from memgit.review.marks import Marks, Start, digest, read_marks
from memgit.store.snapshot import Snapshot

_FIRST_REVIEW = timedelta(days=7)


class Unseen(NamedTuple):
    """A change to one entry, or to one field of a file's front matter."""

    start: Start
    period: Period
    change: PeriodChange | FieldChange
    old: str
    """A digest of how it was, or "" if it was not there."""
    new: str

    @property
    def key(self) -> str:
        return f"{self.old}>{self.new}"


class Backlog:
    def __init__(self, workspace: Workspace, snapshot: Snapshot) -> None:
        self._workspace = workspace
        self._snapshot = snapshot
        self._repo = workspace.require_repo()
        self._now = open_work_tree(workspace, snapshot, self._repo.commit_id("HEAD"))
        self.warnings = self._now.findings
        self.marks = read_marks(self._repo) or self._first_marks()

    @cached_property
    def changes(self) -> list[Unseen]:
        recent = [one for one in self._changes_since(self.marks.start) if one.key not in self.marks.seen]
        earlier: list[Unseen] = []
        for start, keys in self.marks.skipped:
            # A skipped entry that has changed again is shown once, from how it was at first, or not if it is so again.
            olds = {key.partition(">")[0] for key in keys} - {""}
            news = {key.partition(">")[2] for key in keys} - {""}
            again = {one.key for one in recent if one.old in news or (not one.old and one.new in olds)}
            news |= {one.new for one in recent if one.key in again and one.new}
            found = [one for one in self._changes_since(start) if one.old in olds or one.new in news]
            again |= {one.key for one in found}
            recent = [one for one in recent if one.key not in again]
            earlier += found
        return earlier + recent

    @property
    def since(self) -> Start:
        return min((one.start for one in self.changes), key=lambda start: start.day, default=self.marks.start)

    def marks_after(self, keys: Collection[str], commits: Collection[str], findings: Collection[str]) -> Marks:
        """Return marks by which the changes with these `keys` are seen, and those that these `commits` made."""
        skipped = defaultdict(set)
        for one in self.changes:
            if one.key not in keys and not (commits and _last_commit_id(one) in commits):
                skipped[one.start].add(one.key)
        start = Start(self._now.commit, self._workspace.today)
        return Marks(
            start=start,
            seen=frozenset(one.key for one in self._changes_since(start)),
            skipped=tuple((start, frozenset(keys)) for start, keys in skipped.items()),
            findings=self.marks.findings.union(findings),
        )

    def _first_marks(self) -> Marks:
        day = self._workspace.today - _FIRST_REVIEW
        return Marks(Start(start_after(self._workspace, self._snapshot, day), day + timedelta(1)))

    def _changes_since(self, start: Start) -> Iterator[Unseen]:
        commit = start.commit
        if commit and not self._repo.commit_id(commit):
            commit = start_after(self._workspace, self._snapshot, start.day - timedelta(1))
        period = Period(self._workspace, self._snapshot, commit, self._now)
        for change in period.changes:
            yield Unseen(start, period, change, _form_of(change.delta.old), _form_of(change.delta.new))
        for field in period.fields:
            old, new = (digest(field.path, field.field, value) for value in (field.was, field.text))
            yield Unseen(start, period, field, old, new)


def _form_of(entry: Entry | None) -> str:
    return digest(side_key(entry)) if entry else ""


def _last_commit_id(unseen: Unseen) -> str | None:
    if isinstance(unseen.change, FieldChange):
        commit = unseen.period.last_commit_to(unseen.change.path)
    else:
        commit = unseen.period.last_commit(unseen.change.delta)
    return commit.id if commit else None
