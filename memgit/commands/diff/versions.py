"""The two versions of a store that `diff` compares, from the words that name them."""

import os
from dataclasses import dataclass, field
from datetime import date

from memgit.commands.tracing import Tracer
from memgit.engine.workspace import Workspace
from memgit.errors import NotFoundError, UsageError
from memgit.git.changes import merge_base
from memgit.git.objects import with_stored_line_endings
from memgit.git.status import read_status
from memgit.model import Finding
from memgit.store.diff import DIFFED_ROLES
from memgit.store.files import is_linked
from memgit.store.layouts import MEMORY_ROLES
from memgit.store.snapshot import Snapshot


@dataclass(frozen=True)
class Version:
    """`commit` is the one that it is, or that the work tree stands on. It is None for the empty store."""

    snapshot: Snapshot
    commit: str | None
    is_work_tree: bool = False
    dirty_paths: list[str] = field(default_factory=list)
    """The memory files of the work tree that may differ from `commit`."""
    findings: list[Finding] = field(default_factory=list)


def open_versions(workspace: Workspace, old: str | date | None, new: str | date | None) -> tuple[Version, Version]:
    """Read the arguments as `git diff` does. `old` is HEAD by default, and `new` is the work tree."""
    head = workspace.require_repo().commit_id("HEAD")
    present = workspace.snapshot()
    if isinstance(old, str) and ".." in old and not _is_path(workspace, old):
        if new is not None:
            raise UsageError("usage", f"{old!r} names two versions already", "give A..B, or A and B")
        return _open_range(workspace, present, old)
    before = open_commit(workspace, present, head) if old is None else open_past(workspace, present, old)
    after = open_work_tree(workspace, present, head) if new is None else open_past(workspace, present, new)
    return before, after


def _open_range(workspace: Workspace, present: Snapshot, span: str) -> tuple[Version, Version]:
    """A missing end is HEAD, and `A...B` starts where the two parted."""
    old, dots, new = span.partition("..." if "..." in span else "..")
    before = open_past(workspace, present, old or "HEAD")
    after = open_past(workspace, present, new or "HEAD")
    if dots == "..":
        return before, after
    repo = workspace.require_repo()
    base = merge_base(repo, before.commit, after.commit) if before.commit and after.commit else None
    if base is None:
        hint = repo.deepen_hint or "give A..B to compare the two as they are"
        raise NotFoundError("no-revision", f"the two ends of {span!r} have no commit in common", hint)
    return open_commit(workspace, present, base), after


def open_past(workspace: Workspace, present: Snapshot, when: str | date) -> Version:
    try:
        tracer = Tracer.at(workspace, when, present)
    except NotFoundError as error:
        if error.code == "no-revision" and _is_path(workspace, str(when)):
            hint = "leave it out: `diff` compares all of memory, and groups the changes by file"
            raise UsageError("usage", f"{when!r} is a path, not a revision or a date", hint) from None
        raise
    return Version(tracer.snapshot, tracer.commit)


def _is_path(workspace: Workspace, word: str) -> bool:
    return bool(word) and os.path.lexists(workspace.root / word)


def open_commit(workspace: Workspace, present: Snapshot, commit: str | None) -> Version:
    return Version(workspace.snapshot_at(commit, present), commit)


def open_work_tree(workspace: Workspace, present: Snapshot, head: str | None) -> Version:
    """Read the work tree as a commit of it would hold it, so that committing changes no diff."""
    repo = workspace.require_repo()
    status = read_status(repo, present.layout.globs)
    committed = workspace.snapshot_at(head, present)
    edits: dict[str, bytes | None] = {}
    for path in status.dirty:
        if present.role(path) not in MEMORY_ROLES:
            continue
        data = None if is_linked(workspace.root, path) else present.read(path)
        edits[path] = data and with_stored_line_endings(repo, path, data, committed.read(path))

    findings = []
    for path in present.paths(*DIFFED_ROLES):
        if is_linked(workspace.root, path):
            fix = "run memgit with --root at the folder that it leads to"
            findings.append(Finding("not-compared", "warning", path, None, "a symlink is not compared", fix))
        elif status.is_ignored(path):
            message = "git ignores this file, so it is not compared"
            findings.append(Finding("not-compared", "warning", path, None, message, "take it out of .gitignore"))
    return Version(committed.with_files(edits), head, is_work_tree=True, dirty_paths=list(edits), findings=findings)
