"""What was added, reworded, moved and removed between two versions. Nothing here writes to the store."""

from dataclasses import dataclass
from datetime import date

from memgit.commands.diff.comparing import Comparison
from memgit.commands.diff.patch import format_patch
from memgit.commands.diff.versions import open_versions
from memgit.engine.workspace import Workspace
from memgit.history.field_changes import FieldChange
from memgit.history.revisions import EntryChange, describe_delta
from memgit.model import Entry, Finding
from memgit.store.diff import DIFFED_ROLES, Delta
from memgit.store.garbled import find_garbled_among


@dataclass(frozen=True)
class DiffedEntry(EntryChange):
    """`old` and `new` are the entry in each version, or None where it is absent."""

    old: Entry | None
    new: Entry | None


@dataclass(frozen=True)
class Diff:
    """A commit is None for the work tree, and for the empty store before the first commit.

    `paths` has every memory file that differs, logs too. `patch` has their lines if it was asked for, with
    secrets hidden, since only a whole file shows some of them.
    """

    old_commit: str | None
    new_commit: str | None
    entries: tuple[DiffedEntry, ...]
    paths: tuple[str, ...]
    patch: str | None
    findings: tuple[Finding, ...]
    front_matter: tuple[FieldChange, ...] = ()


def diff(workspace: Workspace, old: str | date | None, new: str | date | None, patch: bool) -> Diff:
    repo = workspace.require_repo()
    before, after = open_versions(workspace, old, new)
    comparison = Comparison(workspace, before, after, DIFFED_ROLES)
    lines = None
    if patch:
        allowed = workspace.snapshot().allowed_secrets()
        lines = format_patch(repo, before.snapshot, after.snapshot, comparison.paths, allowed)
    return Diff(
        old_commit=before.commit,
        new_commit=None if after.is_work_tree else after.commit,
        entries=tuple(map(diffed_entry, comparison.deltas)),
        paths=tuple(comparison.paths),
        patch=lines,
        findings=(*after.findings, *find_garbled_among(after.snapshot, comparison.entry_paths)),
        front_matter=tuple(comparison.fields),
    )


def diffed_entry(delta: Delta) -> DiffedEntry:
    return DiffedEntry(**vars(describe_delta(delta)), old=delta.old, new=delta.new)
