"""Tracing the entries of a snapshot, which may be the work tree or a past commit."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property

from memgit.engine.workspace import Workspace
from memgit.errors import NotFoundError, UsageError
from memgit.formats.dates import looks_like_day, read_loose_day
from memgit.git.commits import list_commits
from memgit.git.repo import Repo
from memgit.git.status import read_status
from memgit.history.lineage import TracedChange, trace_entries
from memgit.history.past_logs import PastLogs
from memgit.history.provenance import Origin, inferred_origins
from memgit.history.sources import Sources
from memgit.history.timeline import Timeline
from memgit.model import Entry
from memgit.store.diff import DIFFED_ROLES, Delta, diff_snapshots
from memgit.store.identity import words_in_file
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot


class Tracer:
    """A snapshot and the history behind it. `commit` is its last commit, or None if there is none."""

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
            head = workspace.repo.commit_id("HEAD") if workspace.repo else None
            return cls(workspace, snapshot, head)
        commit = _commit_at(workspace.require_repo(), str(when).strip())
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
        if self._is_past:
            return self.snapshot
        repo = self._workspace.repo
        if repo is None:
            return self.snapshot.with_files(dict.fromkeys(self.snapshot.paths(*Role), None))

        contents: dict[str, bytes | None] = {}
        blobs_in_head = {}
        for path, state in read_status(repo, self.snapshot.layout.globs).dirty.items():
            if self.snapshot.rule(path):
                contents[path] = None
                if state.head:
                    blobs_in_head[path] = state.head.id
        contents.update(repo.read_blobs_at(blobs_in_head))
        return self.snapshot.with_files(contents)

    @cached_property
    def uncommitted(self) -> list[Delta]:
        edited_paths = self.committed.overlay.keys() - self.snapshot.overlay.keys()
        return diff_snapshots(self.committed, self.snapshot, edited_paths)

    def histories(self, entries: Sequence[Entry]) -> list[list[TracedChange]]:
        """Return each entry's changes, newest first, starting with any that is not committed yet."""
        edits = {words_in_file(delta.new): delta for delta in self.uncommitted if delta.new}
        histories: list[list[TracedChange]] = []
        committed_entries: dict[int, Entry] = {}
        for position, entry in enumerate(entries):
            edit = edits.get(words_in_file(entry))
            if edit is None:
                histories.append([])
                committed_entries[position] = entry
            else:
                histories.append([TracedChange(None, edit)])
                if edit.old:
                    committed_entries[position] = edit.old

        traced = self._trace_committed(list(committed_entries.values()))
        for position, earlier in zip(committed_entries, traced, strict=True):
            histories[position] += earlier
        return histories

    def infer(self, entry: Entry, history: Sequence[TracedChange]) -> list[Origin]:
        if self.commit is None:
            return []
        return inferred_origins(entry, history, self.past_logs, self.today)

    def _trace_committed(self, entries: Sequence[Entry]) -> list[list[TracedChange]]:
        if not entries or self.commit is None:
            return [[] for _ in entries]
        roles = {self.snapshot.role(entry.path) for entry in entries}
        extra_roles = [role for role in roles if role and role not in DIFFED_ROLES]
        timeline = self.timeline
        if extra_roles:
            timeline = Timeline(timeline.repo, self.snapshot.layout, (*DIFFED_ROLES, *extra_roles))
        return trace_entries(timeline, self.commit, entries)


def _commit_at(repo: Repo, when: str) -> str | None:
    """Return the commit that a revision names, or the last one of a day. None is for a day before the first."""
    if not looks_like_day(when):
        return repo.require_commit(when)
    day = read_loose_day(when)
    if day is None:
        raise UsageError("bad-date", f"{when!r} is not a date", "give one such as 2026-01-05, or a revision")
    if repo.commit_id("HEAD"):
        for commit in list_commits(repo, "--first-parent", "HEAD"):
            if commit.landed <= day:
                return commit.id
    if repo.is_shallow:
        raise NotFoundError("shallow", f"this clone has no commit as old as {day}", repo.deepen_hint)
    return None
