"""`review`: listing what waits, and recording what a person has seen."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from memgit.commands.resolve.conflicts import Conflict
from memgit.commands.resolve.listing import list_conflicts
from memgit.commands.tracing import Tracer
from memgit.commands.verify.command import VerifiedEntry, verify, worst_first
from memgit.engine.judging import Judging
from memgit.engine.pipeline import run_capture
from memgit.engine.workspace import Workspace
from memgit.git.unfinished import find_unfinished, require_settled
from memgit.model import Change, Entry, Finding
from memgit.remedies import Command, Remedy
from memgit.review.changes import ReviewedChange, describe_changes
from memgit.review.findings import key_of_conflict, key_of_verdict
from memgit.review.grouping import group_changes
from memgit.review.marks import write_marks
from memgit.review.unseen import Backlog
from memgit.store.snapshot import Snapshot


@dataclass(frozen=True)
class Review:
    """The `changes` from the day `since` on, the `entries` that `verify` doubts, and the open `conflicts`.

    Each list is riskiest first. `seen` counts the doubted entries and conflicts that still stand, and are left out
    since an earlier review showed them. `captured` is the commit of the agent's edits that accepting made first.
    """

    since: date | None
    changes: tuple[ReviewedChange, ...]
    entries: tuple[VerifiedEntry, ...]
    conflicts: tuple[Conflict, ...]
    seen: int
    findings: tuple[Finding, ...]
    accepted: bool = False
    captured: Change | None = None


Item = ReviewedChange | VerifiedEntry | Conflict


def review(workspace: Workspace, project: Path | None, accept: bool, dry_run: bool) -> Review:
    if accept:
        workspace.require_repo()
    found = _list_waiting(workspace, project)
    if not accept or dry_run:
        return found
    captured, findings = mark_seen(workspace, items_of(found))
    return replace(found, accepted=True, captured=captured, findings=(*found.findings, *findings))


def items_of(review: Review) -> list[Item]:
    """Return them in the order of showing. A certain conflict is riskier than a verdict that is in doubt."""
    faults = [entry for entry in review.entries if entry.is_fault]
    doubts = [entry for entry in review.entries if not entry.is_fault]
    certain = [conflict for conflict in review.conflicts if conflict.certain]
    possible = [conflict for conflict in review.conflicts if not conflict.certain]
    return [*review.changes, *faults, *certain, *doubts, *possible]


def keys_of(item: Item) -> frozenset[str]:
    if isinstance(item, ReviewedChange):
        return item.keys
    if isinstance(item, Conflict):
        return frozenset([key_of_conflict(side.entry for side in item.sides)])
    return frozenset([key_of_verdict(item, item.verdict, item.evidence)])


def refresh(workspace: Workspace, review: Review) -> Review:
    """Read the changes again after a write. Verifying takes seconds, so findings only follow their entries, or go."""
    snapshot = workspace.snapshot()
    entries = [replace(entry, line=now.line) for entry in review.entries if (now := find_now(snapshot, entry))]
    conflicts = []
    for conflict in review.conflicts:
        sides = [replace(side, entry=now) for side in conflict.sides if (now := find_now(snapshot, side.entry))]
        if len(sides) == len(conflict.sides):
            conflicts.append(replace(conflict, sides=(sides[0], sides[1])))
    changes = _list_changes(workspace, snapshot, Backlog(workspace, snapshot), entries)
    return replace(review, changes=changes, entries=tuple(entries), conflicts=tuple(conflicts))


def find_now(snapshot: Snapshot, entry: Entry) -> Entry | None:
    """Return the entry on its present line, or None if it has other words or another heading by now."""
    found = snapshot.any_document(entry.path).find(entry)
    return found if found and found.headings == entry.headings else None


def is_as_shown(workspace: Workspace, change: ReviewedChange) -> bool:
    """If the agent has written to its entry or its file meanwhile, an undo would take back that too."""
    groups = group_changes(Backlog(workspace, workspace.snapshot()).changes)
    return any(group.keys == change.keys and bool(group.whole_file) == change.whole_file for group in groups)


def mark_seen(
    workspace: Workspace, items: Collection[Item], commits: Collection[str] = ()
) -> tuple[Change | None, tuple[Finding, ...]]:
    """Record `items` as seen, and the changes of the reviewer's own `commits`. What came meanwhile stays unseen.

    In an adopted store the agent's edits are committed first, or one that was kept could vanish with no trace.
    Return that commit, and what it warned of.
    """
    # Halfway through a rebase, the files and HEAD are not what the next review should count from.
    require_settled(workspace.require_repo())
    changes: set[str] = set()
    findings: set[str] = set()
    for item in items:
        (changes if isinstance(item, ReviewedChange) else findings).update(keys_of(item))
    is_adopted = workspace.snapshot().settings.layout is not None
    capture = run_capture(workspace) if changes and is_adopted else None
    backlog = Backlog(workspace, workspace.snapshot())
    write_marks(workspace.require_repo(), backlog.marks_after(changes, commits, findings))
    if capture is None:
        return None, ()
    return next(iter(capture.changes), None), capture.findings


def _list_waiting(workspace: Workspace, project: Path | None) -> Review:
    snapshot = workspace.snapshot()
    # A judge that is set as the default could take minutes, and costs money.
    verified = verify(workspace, None, project, (), Judging("rules"), dry_run=True)
    doubted = worst_first(entry for entry in verified.entries if entry.verdict.needs_attention)
    conflicts = list_conflicts(workspace, snapshot)
    if workspace.repo is None:
        fix = Remedy(Command("memgit", "init"), " starts one")
        note = Finding("no-history", "note", None, None, "there is no history yet, so no change can be shown", fix)
        return Review(None, (), tuple(doubted), tuple(conflicts), 0, (*verified.findings, note))

    backlog = Backlog(workspace, snapshot)
    new_doubts = [entry for entry in doubted if not keys_of(entry) <= backlog.marks.findings]
    new_conflicts = [conflict for conflict in conflicts if not keys_of(conflict) <= backlog.marks.findings]
    return Review(
        since=backlog.since.day,
        changes=_list_changes(workspace, snapshot, backlog, doubted),
        entries=tuple(new_doubts),
        conflicts=tuple(new_conflicts),
        seen=len(doubted) + len(conflicts) - len(new_doubts) - len(new_conflicts),
        findings=(*verified.findings, *backlog.warnings, *find_unfinished(workspace.repo)),
    )


def _list_changes(
    workspace: Workspace, snapshot: Snapshot, backlog: Backlog, doubted: Collection[VerifiedEntry]
) -> tuple[ReviewedChange, ...]:
    tracer = Tracer.at(workspace, snapshot=snapshot)
    return tuple(describe_changes(tracer, group_changes(backlog.changes), {entry.where for entry in doubted}))
