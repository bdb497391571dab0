"""Tracing the entries of a snapshot, which may be the work tree or a past commit."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

from memgit.engine.workspace import Workspace
from memgit.errors import NotFoundError, UsageError
from memgit.formats.dates import looks_like_day, read_loose_day
from memgit.git.status import read_status
from memgit.history.index.writes import EntryKey
from memgit.history.library import Library
from memgit.history.lineage import TracedChange, trace_entries
from memgit.history.past_evidence import PastEvidence
from memgit.history.provenance import Origin, recorded_refs
from memgit.history.sources import Sources
from memgit.history.timeline import Timeline
from memgit.model import Entry
from memgit.store.diff import Delta, diff_snapshots
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot

if TYPE_CHECKING:
    from memgit.history.origins import OriginFinder
    from memgit.history.turns.library import TurnLibrary
    from memgit.history.turns.origins import TurnOriginFinder


class Tracer:
    """A snapshot and the history behind it. `commit` is its last commit, or None if there is none."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot, commit: str | None, *, is_past: bool = False) -> None:
        self._workspace = workspace
        self._is_past = is_past
        self.snapshot = snapshot
        self.commit = commit
        self.today = workspace.today
        self.sources = workspace.sources
        self._traced: dict[Entry, list[TracedChange]] = {}
        if is_past and commit:
            self.sources = Sources(workspace.find_timeline, commit, workspace.turns)

    @classmethod
    def at(cls, workspace: Workspace, when: str | date | None = None, snapshot: Snapshot | None = None) -> "Tracer":
        """Open the store as it was at a revision or at the end of a day, or as it is now."""
        snapshot = snapshot or workspace.snapshot()
        if when is None:
            head = workspace.repo.commit_id("HEAD") if workspace.repo else None
            return cls(workspace, snapshot, head)
        commit = _commit_at(workspace.timeline(snapshot.layout), str(when).strip())
        return cls(workspace, workspace.snapshot_at(commit, snapshot), commit, is_past=True)

    @cached_property
    def timeline(self) -> Timeline:
        return self._workspace.timeline(self.snapshot.layout)

    @cached_property
    def library(self) -> Library:
        return self._workspace.library(self.snapshot)

    @property
    def turns(self) -> "TurnLibrary":
        return self._workspace.turns(self.snapshot)

    @cached_property
    def past_evidence(self) -> PastEvidence | None:
        return PastEvidence(self.timeline, self.library, self.commit) if self.commit else None

    @cached_property
    def origins(self) -> "OriginFinder":
        from memgit.history.origins import OriginFinder

        return OriginFinder(self.library, self.past_evidence, is_live=not self._is_past)

    @cached_property
    def turn_origins(self) -> "TurnOriginFinder":
        from memgit.history.turns.origins import TurnOriginFinder
        from memgit.history.turns.wordings import Wordings

        wordings = Wordings(self.snapshot, self.library, lambda: self.committed, lambda: self.timeline)
        return TurnOriginFinder(self.turns, wordings)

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
        edits = {EntryKey.of(delta.new): delta for delta in self.uncommitted if delta.new}
        histories: list[list[TracedChange]] = []
        committed_entries: dict[int, Entry] = {}
        for position, entry in enumerate(entries):
            edit = edits.get(EntryKey.of(entry))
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

    def snapshot_before(self, history: Sequence[TracedChange]) -> Snapshot:
        """Return the store as it was before the oldest of these changes."""
        commit = history[-1].commit if history else None
        if commit is None:
            return self.committed
        return self._workspace.snapshot_at(next(iter(commit.parents), None), self.snapshot)

    def cited_by(self, entry: Entry) -> tuple[str, ...]:
        return self.sources.cited_by(self.snapshot, entry)

    def recorded_refs(self, entry: Entry, history: Sequence[TracedChange]) -> tuple[str, ...]:
        return recorded_refs(entry, history, self.cited_by)

    def infer(self, entry: Entry, history: Sequence[TracedChange]) -> list[Origin]:
        return self.origins.infer([(entry, history)])[0]

    def _trace_committed(self, entries: Sequence[Entry]) -> list[list[TracedChange]]:
        if not entries or self.commit is None:
            return [[] for _ in entries]
        # The report asks for the same entries for its verdicts, its origins and its links.
        if untraced := [entry for entry in entries if entry not in self._traced]:
            self._traced.update(zip(untraced, trace_entries(self.timeline, self.commit, untraced), strict=True))
        return [self._traced[entry] for entry in entries]


def _commit_at(timeline: Timeline, when: str) -> str | None:
    """Return the commit that a revision names, or the last one of a day. None is for a day before the first."""
    repo = timeline.repo
    if not looks_like_day(when):
        if commit := repo.commit_id(when):
            return commit
        hint = repo.deepen_hint or "give a revision such as HEAD~3, or a date such as 2026-01-05"
        raise NotFoundError("no-revision", f"{when!r} is not a commit", hint)
    day = read_loose_day(when)
    if day is None:
        raise UsageError("bad-date", f"{when!r} is not a date", "give one such as 2026-01-05, or a revision")
    head = repo.commit_id("HEAD")
    if head and (commit := timeline.last_landed_by(head, day)):
        return commit
    if repo.is_shallow:
        raise NotFoundError("shallow", f"this clone has no commit as old as {day}", repo.deepen_hint)
    return None
