"""Turning what an agent edited directly into a commit of its own."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from memgit.engine.plan import Step
from memgit.engine.workspace import Workspace
from memgit.formats import trailers
from memgit.formats.entries import read_stamp
from memgit.gate.open_violations import judge_capture, labels_to_record
from memgit.gate.review import Review, short_revision
from memgit.gate.rules.new_secrets import find_new_secrets
from memgit.git.repo import Repo
from memgit.git.status import Dirty, TreeStatus
from memgit.messages import counted, quoted
from memgit.model import Finding
from memgit.remedies import Command, Remedy
from memgit.store.diff import Action, Delta
from memgit.store.files import MAX_FILE_BYTES, is_linked, is_too_large
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot, Writes


@dataclass(frozen=True)
class Capture:
    """How a run treats outside edits."""

    is_the_job: bool = False
    """Commit even the files that would otherwise wait for a ride, and report the commit as the run's own."""
    adopts: bool = False
    """Put files that git has never seen into the job's first commit."""
    subject: str = ""
    sources: Sequence[str] = ()


@dataclass(frozen=True)
class OutsideEdits:
    """`writes` can be committed. `held` says of each other file why it cannot."""

    writes: Mapping[str, bytes | None] = field(default_factory=dict)
    held: Mapping[str, Finding] = field(default_factory=dict)
    committed: Mapping[str, bytes | None] = field(default_factory=dict)
    """What HEAD has for the files of both kinds."""

    def without_source(self, snapshot: Snapshot, touched: Collection[str] = ()) -> "OutsideEdits":
        """Leave a developer's work in progress alone, except in the files that a job has `touched`."""
        left = {p for p in self.committed if p not in touched and (rule := snapshot.rule(p)) and rule.is_source}
        return OutsideEdits(
            {path: data for path, data in self.writes.items() if path not in left},
            {path: finding for path, finding in self.held.items() if path not in left},
            {path: data for path, data in self.committed.items() if path not in left},
        )


def find_outside_edits(workspace: Workspace, snapshot: Snapshot, status: TreeStatus) -> OutsideEdits:
    repo = workspace.require_repo()
    dirty = {path: state for path, state in status.dirty.items() if snapshot.rule(path)}
    held: dict[str, Finding] = {}
    for path in _ignored_paths(snapshot, status):
        if _overrides_ignore(snapshot, path):
            dirty[path] = Dirty()
        else:
            held[path] = _ignored(path)
    tracked = {path: state.head.id for path, state in dirty.items() if state.head and state.head.is_file}
    committed = dict.fromkeys([*dirty, *held]) | repo.read_blobs_at(tracked)
    writes = {}
    for path, state in dirty.items():
        if obstacle := _obstacle(workspace, path, state):
            held[path] = obstacle
        elif snapshot.role(path) is Role.SKILL and is_too_large(workspace.root, path):
            message = f"held back: it is larger than {MAX_FILE_BYTES >> 20} MiB"
            held[path] = Finding("limit", "warning", path, None, message, "move it out of the store")
        elif (data := snapshot.read(path)) != committed[path] or state.index is not None:
            writes[path] = data
    for finding in _find_secrets(snapshot, writes, committed):
        held.setdefault(finding.path or "", finding)
    # If a held file is where the text of a deleted log went, committing the deletion alone would look like a loss.
    if any(snapshot.role(path) is Role.ARCHIVE for path in held):
        writes = {
            path: data for path, data in writes.items() if data is not None or snapshot.role(path) is not Role.LOG
        }
    return OutsideEdits({path: data for path, data in writes.items() if path not in held}, held, committed)


def _find_secrets(snapshot: Snapshot, writes: Writes, committed: Writes) -> Iterator[Finding]:
    """Say which files are held back for a secret in their name or their text."""
    if not writes:
        return
    allowed = snapshot.allowed_secrets()
    new_names = {path: path for path, data in writes.items() if data is not None and committed[path] is None}
    for new in find_new_secrets(new_names, allowed):
        yield Finding("secret-name", "warning", new.where, None, "held back: its name looks like a secret", "rename it")
    for new in find_new_secrets(writes, allowed, committed.values):
        finding = new.as_finding()
        yield replace(finding, level="warning", message=f"held back: {finding.message}")


def plan_capture(
    workspace: Workspace,
    snapshot: Snapshot,
    edits: OutsideEdits,
    head: str | None,
    sources: Sequence[str] = (),
    subject: str = "",
) -> tuple[Step, list[Finding]]:
    """Describe the edits entry by entry. A rule they broke is recorded, since it is too late to refuse."""
    before = snapshot.with_files(edits.committed)
    review = Review(before, snapshot, list(edits.writes), workspace.sources.resolves, short_revision(head))
    violations = judge_capture(review)
    deltas = review.deltas
    old_sources = {source for delta in deltas if delta.old for source in delta.old.sources}
    cited = ((delta, source) for delta in deltas if delta.new for source in delta.new.sources)
    tags = [source for delta, source in cited if delta.action is Action.ADDED or source not in old_sources]
    step = Step(
        "capture",
        subject or _describe_edits(deltas, list(edits.writes)),
        edits.writes,
        entries=tuple(dict.fromkeys(delta.entry.id for delta in deltas)),
        replaces=tuple(dict.fromkeys(d.old.id for d in deltas if d.old and d.action is Action.EDITED)),
        sources=tuple(dict.fromkeys([*sources, *tags])),
        trailers=tuple((trailers.VIOLATION, label) for label in labels_to_record(violations)),
    )
    return step, violations


def _describe_edits(deltas: Sequence[Delta], paths: Sequence[str]) -> str:
    if len(deltas) == 1:
        return f"capture: {deltas[0].action} {quoted(read_stamp(deltas[0].entry.text).body)}"
    if not deltas:
        return f"capture {paths[0] if len(paths) == 1 else counted(len(paths), 'file')}"
    counts = {action: sum(delta.action is action for delta in deltas) for action in Action}
    return "capture: " + ", ".join(f"{count} {action}" for action, count in counts.items() if count)


def find_ignored(repo: Repo, snapshot: Snapshot, paths: Sequence[str]) -> list[Finding]:
    """Report the files that a job is about to create where the user told git to look away."""
    names = "".join(f"./{repo.prefix}{path}\0" for path in paths if not _overrides_ignore(snapshot, path))
    output = repo.text("check-ignore", "-z", "--stdin", stdin=os.fsencode(names), ok=(0, 1, 128)) if names else ""
    return [_ignored(repo.in_store(name[2:]) or name) for name in output.split("\0") if name]


def _overrides_ignore(snapshot: Snapshot, path: str) -> bool:
    return snapshot.settings.gate.commit_ignored or snapshot.role(path) in (Role.STATE, Role.EVICTIONS)


def _ignored(path: str) -> Finding:
    track = Command("git", "add", "-f", "--", path)
    fix = Remedy("stop ignoring it, track it with ", track, ", or set commit_ignored = true under [gate]")
    return Finding("ignored", "warning", path, None, "git ignores this file, so it has no history", fix)


def _ignored_paths(snapshot: Snapshot, status: TreeStatus) -> list[str]:
    has_folders = any(name[-1:] in ("", "/") for name in status.ignored)
    candidates = snapshot.paths(*Role) if has_folders else filter(snapshot.rule, status.ignored)
    return [path for path in candidates if status.is_ignored(path)]


def _obstacle(workspace: Workspace, path: str, state: Dirty) -> Finding | None:
    if state.is_unmerged:
        fix = Remedy("resolve it, then run ", Command("git", "add", "--", path))
        return Finding("unmerged", "warning", path, None, "held back: it has a conflict", fix)
    if state.is_partly_staged:
        message = "held back: its staged version is in neither HEAD nor the work tree, and a commit would discard it"
        fix = Remedy("run ", Command("git", "add", "--", path), ", or commit it first")
        return Finding("partly-staged", "warning", path, None, message, fix)
    if is_linked(workspace.root, path):
        advice = "put the real file here, and link to it from the other place"
        return Finding("symlink", "warning", path, None, "held back: it is a symlink, or lies behind one", advice)
    return None
