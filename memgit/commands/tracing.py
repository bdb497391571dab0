"""Tracing the entries of a snapshot, which may be the work tree or a past commit."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property

from memgit.engine.workspace import Workspace
from memgit.errors import NotFoundError, UsageError
from memgit.formats.dates import looks_like_day, read_loose_day
from memgit.git.commits import list_commits
from memgit.git.status import read_status
from memgit.history.lineage import Event, trace_entries
from memgit.history.pastlogs import PastLogs
from memgit.history.provenance import Origin, inferred_origins
from memgit.history.sources import Sources
from memgit.history.timeline import Timeline
from memgit.model import Entry
from memgit.store.diff import DIFFED_ROLES, Delta, diff_snapshots
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot


class Tracer:
    """`commit` is the last commit behind `snapshot`, or None if there is none."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot, commit: str | None, *, is_past: bool = False) -> None:
        self._workspace = workspace
        self._is_past = is_past
        self.snapshot = snapshot
        self.commit = commit
        self.today = workspace.today
        self.sources = Sources(lambda: workspace.repo, commit) if is_past and commit else workspace.sources

    @classmethod
    def at(cls, workspace: Workspace, when: str | date | None = None, snapshot: Snapshot | None = None) -> "Tracer":
        """Open the store as it was at a revision or at the end of a day, or as it is now."""
        snapshot = snapshot or workspace.snapshot()
        if when is None:
            return cls(workspace, snapshot, workspace.repo.commit_id("HEAD") if workspace.repo else None)
        commit = _commit_at(workspace, str(when).strip())
        return cls(workspace, workspace.snapshot_at(commit, snapshot), commit, is_past=True)

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self._workspace.require_repo(), self.snapshot.layout)

    @cached_property
    def past_logs(self) -> PastLogs:
        return PastLogs(self.timeline, self.commit or "HEAD")

    @cached_property
    def committed(self) -> Snapshot:
        """The snapshot without its outside edits."""
        repo = self._workspace.repo
        if self._is_past:
            return self.snapshot
        if repo is None:
            return self.snapshot.with_files(dict.fromkeys(self.snapshot.paths(*Role)))
        status = read_status(repo, self.snapshot.layout.globs)
        dirty = {path: state.head for path, state in status.dirty.items() if self.snapshot.rule(path)}
        tracked = {path: leaf.id for path, leaf in dirty.items() if leaf}
        contents = repo.read_blobs_at(tracked)
        return self.snapshot.with_files(dict.fromkeys(dirty) | contents)

    @cached_property
    def uncommitted(self) -> list[Delta]:
        return diff_snapshots(
            self.committed, self.snapshot, self.committed.overlay.keys() - self.snapshot.overlay.keys()
        )

    def events(self, entries: Sequence[Entry]) -> list[list[Event]]:
        """Return each entry's changes, newest first."""
        edits = {(delta.new.path, delta.new.id): delta for delta in self.uncommitted if delta.new}
        deltas = [edits.get((entry.path, entry.id)) for entry in entries]
        starts = [delta.old if delta else entry for entry, delta in zip(entries, deltas, strict=True)]
        followed = [start for start in starts if start]
        past = iter(self._trace(followed))
        return [
            [*([Event(None, delta)] if delta else []), *(next(past) if start else [])]
            for delta, start in zip(deltas, starts, strict=True)
        ]

    def life_of(self, query: str) -> list[Event]:
        """Return the changes to an entry, newest first. It may be one that is gone, or an earlier wording."""
        from memgit.history.removals import find_departed
        from memgit.store.selection import select_entry

        try:
            return self.events([select_entry(self.snapshot, query).entry])[0]
        except NotFoundError:
            events = find_departed(self.timeline, self.commit, self.uncommitted, query) if self.commit else []
            if not events:
                raise
        # An id from before a rewording still names the entry, if that lives on.
        last = events[0]
        for history in self.events(self.snapshot.entries()) if last.delta.new else ():
            if any(event.commit == last.commit and event.delta.entry.id == last.delta.entry.id for event in history):
                return history
        return events

    def infer(self, entry: Entry, events: Sequence[Event]) -> list[Origin]:
        return inferred_origins(entry, events, self.past_logs, self.today) if self.commit else []

    def _trace(self, entries: Sequence[Entry]) -> list[list[Event]]:
        if not entries or self.commit is None:
            return [[] for _ in entries]
        others = {role for entry in entries if (role := self.snapshot.role(entry.path)) and role not in DIFFED_ROLES}
        timeline = self.timeline
        if others:
            timeline = Timeline(timeline.repo, self.snapshot.layout, (*DIFFED_ROLES, *others))
        return trace_entries(timeline, self.commit, entries)


def _commit_at(workspace: Workspace, when: str) -> str | None:
    repo = workspace.require_repo()
    if not looks_like_day(when):
        return repo.require_commit(when)
    day = read_loose_day(when)
    if day is None:
        raise UsageError("bad-date", f"{when!r} is not a date", "give one such as 2026-01-05, or a revision")
    commits = list_commits(repo, "--first-parent", "HEAD") if repo.commit_id("HEAD") else []
    commit = next((commit.id for commit in commits if commit.landed <= day), None)
    if commit is None and repo.is_shallow:
        raise NotFoundError("shallow", f"this clone has no commit as old as {day}", repo.deepen_hint)
    return commit
