"""Turning what an agent edited directly into a commit of its own.

An *outside edit* is a difference between HEAD and a memory file. A file whose edit cannot be committed, such as
one with a secret, is *held* back: it stays as it is on disk, and is reported.
"""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from memgit.engine.plan import Step, unique
from memgit.engine.transaction.modes import read_git_mode
from memgit.engine.workspace import Workspace
from memgit.errors import RefusedError
from memgit.formats import trailers
from memgit.formats.entries import read_stamp
from memgit.gate.changeset import Changeset, short_revision
from memgit.gate.recording import judge_capture, labels_to_record
from memgit.gate.rules.host_front_matter import find_refusal
from memgit.gate.rules.new_secrets import find_new_secrets
from memgit.git.objects import read_checked_out
from memgit.git.repo import Repo, split_records
from memgit.git.status import Dirty, TreeStatus
from memgit.messages import counted, quoted
from memgit.model import Finding
from memgit.remedies import Command, Remedy
from memgit.store.diff import Action, Delta
from memgit.store.files import MAX_FILE_BYTES, UNLINK_ADVICE, is_linked, is_too_large
from memgit.store.layouts import CONFIG_PATH, Role
from memgit.store.snapshot import Snapshot, Writes


class Capture(NamedTuple):
    """How a run treats outside edits."""

    is_the_job: bool = False
    """Commit even the files that would otherwise wait for a ride, and report the commit as the run's own."""
    adopts: bool = False
    """Put files that git has never seen into the job's first commit."""
    subject: str = ""
    sources: Sequence[str] = ()


class OutsideEdits(NamedTuple):
    """`writes` can be committed. `held` says of each other file why it cannot."""

    writes: Mapping[str, bytes | None] = {}
    held: Mapping[str, Finding] = {}
    committed: Mapping[str, bytes | None] = {}
    """What HEAD has for the files of both kinds."""

    def without_source(self, snapshot: Snapshot, touched: Collection[str] = ()) -> "OutsideEdits":
        """Leave a developer's work in progress alone, except in the files that a job has `touched`."""
        left_alone = {path for path in self.committed if path not in touched and _is_source(snapshot, path)}
        return OutsideEdits(
            {path: data for path, data in self.writes.items() if path not in left_alone},
            {path: finding for path, finding in self.held.items() if path not in left_alone},
            {path: data for path, data in self.committed.items() if path not in left_alone},
        )


class Commits(NamedTuple):
    """What a run commits: a capture, if one has to go first, and then the run's own steps."""

    capture: Step | None
    steps: Sequence[Step]
    violations: Sequence[Finding] = ()
    """The rules that the outside edits broke."""

    def in_order(self) -> list[Step]:
        return [self.capture, *self.steps] if self.capture else list(self.steps)


def find_outside_edits(workspace: Workspace, snapshot: Snapshot, status: TreeStatus) -> OutsideEdits:
    """Sort the memory files that differ from HEAD into those that can be committed and those that are held."""
    repo = workspace.require_repo()
    dirty = {path: state for path, state in status.dirty.items() if snapshot.rule(path)}
    dirty |= dict.fromkeys(_list_behind_host_git(workspace, snapshot, status), Dirty())
    held: dict[str, Finding] = {}
    for path in _list_ignored(snapshot, status):
        if _overrides_ignore(snapshot, path):
            dirty[path] = Dirty()
        else:
            held[path] = _warn_of_ignored(path)

    ids_in_head = {path: state.head.id for path, state in dirty.items() if state.head and state.head.is_file}
    committed: dict[str, bytes | None] = dict.fromkeys([*dirty, *held])
    committed.update(repo.read_blobs_at(ids_in_head))

    writes = {}
    for path, state in dirty.items():
        if finding := _find_reason_to_hold(workspace, snapshot, path, state):
            held[path] = finding
            continue
        data = snapshot.read(path)
        # With the same bytes as in HEAD, a tracked file is dirty for its mode or for what is staged.
        if data != committed[path] or state.staged is not None:
            writes[path] = data
    for finding in _find_secrets(snapshot, writes, committed):
        held.setdefault(finding.path or "", finding)
    # The first commit takes the host's files as they are.
    if status.head:
        for finding in _find_host_refusals(snapshot, writes, committed):
            held.setdefault(finding.path or "", finding)
    return OutsideEdits(_without_held(snapshot, writes, held), held, committed)


def _list_behind_host_git(workspace: Workspace, snapshot: Snapshot, status: TreeStatus) -> list[str]:
    """Return the new files that the host's own repository hides. Git looks past it only once it tracks a file there."""
    folder = snapshot.layout.folder
    if not (snapshot.layout.host_git_signs and folder and (workspace.root / folder / ".git").exists()):
        return []
    tracked = workspace.require_repo().list_files("--cached", under=[folder.rstrip("/")])
    if folder.rstrip("/") in tracked:
        message = f"git tracks {folder} as a link to the host's own repository, and none of its files; nothing changed"
        untrack = Command("git", "rm", "--cached", "-f", "--", folder.rstrip("/"))
        raise RefusedError("host-repository", message, Remedy("run ", untrack, " and commit, then try again"))
    if tracked:
        return []
    inside = [path for path in snapshot.paths(*Role) if path.startswith(folder)]
    return [path for path in inside if path not in status.dirty and not status.is_ignored(path)]


def _find_host_refusals(snapshot: Snapshot, writes: Writes, committed: Writes) -> Iterator[Finding]:
    before = snapshot.with_files(committed)
    for path in writes:
        if finding := find_refusal(before, snapshot, path):
            yield _as_held_back(finding)


def _find_reason_to_hold(workspace: Workspace, snapshot: Snapshot, path: str, state: Dirty) -> Finding | None:
    """Say why a file cannot be committed, whatever its text is."""
    if state.is_unmerged:
        fix = Remedy("resolve it, then run ", Command("git", "add", "--", path))
        return _held_back("unmerged", path, "it has a conflict", fix)
    if state.is_partly_staged and not _only_appends_to_staged(workspace.require_repo(), snapshot, path, state):
        reason = "its staged version is in neither HEAD nor the work tree, and a commit would discard it"
        fix = Remedy("run ", Command("git", "add", "--", path), ", or commit it first")
        return _held_back("partly-staged", path, reason, fix)
    if is_linked(workspace.root, path):
        return _held_back("symlink", path, "it is a symlink, or lies behind one", UNLINK_ADVICE)
    if snapshot.role(path) is Role.SKILL and is_too_large(workspace.root, path):
        max_mib = MAX_FILE_BYTES // 2**20
        return _held_back("limit", path, f"it is larger than {max_mib} MiB", "move it out of the store")
    return None


def _only_appends_to_staged(repo: Repo, snapshot: Snapshot, path: str, state: Dirty) -> bool:
    """Whether a commit of the file keeps all that is staged, as when a log goes on after `git add`."""
    staged_leaf, head_leaf = state.staged, state.head
    if staged_leaf is None or is_linked(repo.root, path) or is_too_large(repo.root, path):
        return False
    if staged_leaf.mode != read_git_mode(repo, path, head_leaf):
        return False
    staged = read_checked_out(repo, repo.prefix + path, staged_leaf)
    current = snapshot.read(path)
    if current is None or not current.startswith(staged):
        return False
    # If what is staged only cuts off the end, the rest of the file may take that back.
    return head_leaf is None or not read_checked_out(repo, repo.prefix + path, head_leaf).startswith(staged)


def _find_secrets(snapshot: Snapshot, writes: Writes, committed: Writes) -> Iterator[Finding]:
    """Say which files are held back for a secret in their name or their text."""
    if not writes:
        return
    allowed = snapshot.allowed_secrets()
    new_names = {path: path for path, data in writes.items() if data is not None and committed[path] is None}
    for new in find_new_secrets(new_names, allowed):
        yield _held_back("secret-name", new.where, "its name looks like a secret", "rename it")
    for new in find_new_secrets(writes, allowed, committed.values):
        yield _as_held_back(new.as_finding())


def _held_back(code: str, path: str, reason: str, fix: str) -> Finding:
    return _as_held_back(Finding(code, "warning", path, None, reason, fix))


def _as_held_back(finding: Finding) -> Finding:
    return replace(finding, level="warning", message=f"held back from commits: {finding.message}")


def _without_held(snapshot: Snapshot, writes: Writes, held: Collection[str]) -> Writes:
    waiting = set(held)
    # If a held file is where the text of a deleted log went, committing the deletion alone would look like a loss.
    if any(snapshot.role(path) is Role.ARCHIVE for path in held):
        waiting.update(path for path, data in writes.items() if data is None and snapshot.role(path) is Role.LOG)
    return {path: data for path, data in writes.items() if path not in waiting}


def _is_source(snapshot: Snapshot, path: str) -> bool:
    rule = snapshot.rule(path)
    return rule is not None and rule.is_source


def find_ignored(repo: Repo, snapshot: Snapshot, paths: Sequence[str]) -> list[Finding]:
    """Report the files that a job is about to create where the user told git to look away."""
    # The "./" keeps git from reading a name that begins with a colon as pathspec magic.
    names = "".join(f"./{repo.prefix}{path}\0" for path in paths if not _overrides_ignore(snapshot, path))
    if not names:
        return []
    output = repo.text("check-ignore", "-z", "--stdin", stdin=os.fsencode(names), ok=(0, 1, 128))
    return [_warn_of_ignored(repo.in_store(name.removeprefix("./")) or name) for name in split_records(output)]


def _list_ignored(snapshot: Snapshot, status: TreeStatus) -> list[str]:
    """Return the memory files that git ignores. Of an ignored folder, git names none of the files."""
    if status.ignores_folders:
        return [path for path in snapshot.paths(*Role) if status.is_ignored(path)]
    return [path for path in status.ignored if snapshot.rule(path)]


def _overrides_ignore(snapshot: Snapshot, path: str) -> bool:
    return snapshot.settings.gate.commit_ignored or snapshot.role(path) in (Role.STATE, Role.EVICTIONS)


def _warn_of_ignored(path: str) -> Finding:
    track = Command("git", "add", "-f", "--", path)
    setting = f"commit_ignored = true under [gate] in {CONFIG_PATH}"
    fix = Remedy("stop ignoring it, track it with ", track, f", or set {setting}")
    return Finding("ignored", "warning", path, None, "git ignores this file, so it has no history", fix)


def arrange_commits(
    workspace: Workspace,
    snapshot: Snapshot,
    planned: Sequence[Step],
    edits: OutsideEdits,
    head: str | None,
    capture: Capture,
    *,
    dry_run: bool,
) -> Commits:
    """Decide where the outside edits go: into a commit before the `planned` steps, or into the first of them."""
    steps = [_with_held_edits(workspace, snapshot, step, edits) for step in planned]
    if _can_all_ride(snapshot, edits, capture):
        # With no step to ride in, they wait for a later run.
        if steps:
            steps[0] = steps[0]._replace(writes={**edits.writes, **steps[0].writes})
        return Commits(None, steps)
    if dry_run and not capture.is_the_job:
        return Commits(None, steps)
    captured, violations = plan_capture(workspace, snapshot, edits, head, capture.sources, capture.subject)
    if capture.is_the_job:
        return Commits(None, [captured, *steps], violations)
    return Commits(captured, steps, violations)


def _with_held_edits(workspace: Workspace, snapshot: Snapshot, step: Step, edits: OutsideEdits) -> Step:
    """A step that takes the secret out of a held file also commits the file's other outside edits.

    So it has to record the rules that those broke, as their capture would have.
    """
    held = {path: snapshot.read(path) for path in step.writes if path in edits.held}
    if not held:
        return step
    captured, _ = plan_capture(workspace, snapshot, edits._replace(writes=held), None)
    return step._replace(trailers=step.trailers + captured.trailers)


def _can_all_ride(snapshot: Snapshot, edits: OutsideEdits, capture: Capture) -> bool:
    """Whether no outside edit needs a commit of its own. That is also so when there is none."""
    is_first_init = capture.adopts and snapshot.settings.layout is None
    if is_first_init:
        return all(edits.committed[path] is None for path in edits.writes)
    if capture.is_the_job:
        return not edits.writes
    return all(rule and rule.rides for rule in map(snapshot.rule, edits.writes))


def plan_capture(
    workspace: Workspace,
    snapshot: Snapshot,
    edits: OutsideEdits,
    head: str | None,
    sources: Sequence[str] = (),
    subject: str = "",
) -> tuple[Step, list[Finding]]:
    """Describe the edits entry by entry. A rule they broke is recorded, since it is too late to refuse."""
    paths = list(edits.writes)
    before = snapshot.with_files(edits.committed)
    changeset = Changeset(before, snapshot, paths, workspace.sources.resolves, short_revision(head))
    violations = judge_capture(changeset)
    deltas = changeset.deltas
    entries = [delta.entry.id for delta in deltas]
    replaced = [delta.old.id for delta in deltas if delta.old and delta.action is Action.EDITED]
    written = [delta.entry for delta in deltas if delta.action in (Action.ADDED, Action.EDITED)]
    step = Step(
        "capture",
        subject or _describe_edits(deltas, paths),
        edits.writes,
        entries=unique(entries),
        replaces=unique(replaced),
        sources=unique([*sources, *_newly_cited(deltas)]),
        trailers=tuple((trailers.VIOLATION, label) for label in labels_to_record(violations)),
        written=tuple(written),
    )
    return step, violations


def _newly_cited(deltas: Sequence[Delta]) -> list[str]:
    """Return the source tags of added entries, and those that changed entries did not have before."""
    cited_before: set[str] = set()
    for delta in deltas:
        if delta.old:
            cited_before.update(delta.old.sources)
    cited = []
    for delta in deltas:
        if delta.new:
            is_added = delta.action is Action.ADDED
            cited += [source for source in delta.new.sources if is_added or source not in cited_before]
    return cited


def _describe_edits(deltas: Sequence[Delta], paths: Sequence[str]) -> str:
    if len(deltas) == 1:
        text = read_stamp(deltas[0].entry.text).body
        return f"capture: {deltas[0].action} {quoted(text)}"
    if deltas:
        counts = Counter(delta.action for delta in deltas)
        return "capture: " + ", ".join(f"{counts[action]} {action}" for action in Action if counts[action])
    if len(paths) == 1:
        return f"capture {paths[0]}"
    return f"capture {counted(len(paths), 'file')}"
