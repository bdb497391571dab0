"""Violations as findings, each with a command that mends it from where the caller stands."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from memgit.engine.workspace import Workspace
from memgit.gate.registry import LOSS_CODES
from memgit.gate.restoring import (
    CHECK_RESTORE,
    needs_merging,
    restore_by_merging,
    restore_read_only,
    restore_with_git,
)
from memgit.gate.review import Violation, short_revision
from memgit.gate.rules.losses import lost_paths
from memgit.model import Finding
from memgit.remedies import Command, Folder, Remedy, for_folder
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot

_MAX_PATHS_IN_COMMAND = 100


@dataclass(frozen=True)
class Scope:
    """What to look at: the index if `staged`, the commits from `older` to `tip`, or else the work tree."""

    staged: bool = False
    older: str | None = None
    tip: str | None = None


def describe(workspace: Workspace, live: Snapshot, violations: Sequence[Violation], scope: Scope) -> list[Finding]:
    """Return findings, errors first, that name their commit and whose commands work from where the caller is."""
    folder = folder_for_commands(workspace)
    findings = []
    for violation, fix in _with_fixes(workspace, live, violations, scope):
        finding = replace(violation.finding, fix=fix and for_folder(fix, folder))
        if finding.path and not finding.line:
            # Editors and CI annotations need a line to point at.
            finding = replace(finding, line=1)
        if violation.commit:
            finding = replace(finding, message=f"{finding.message} (in {short_revision(violation.commit.id)})")
        findings.append(finding)
    return sorted(findings, key=lambda finding: (finding.level != "error", finding.path or "", finding.line or 0))


def folder_for_commands(workspace: Workspace) -> Folder:
    """Return the store's root as the caller would type it, or None if they stand in it."""
    root = workspace.root
    # Git runs a hook at the top of the repository, while its user stands in this subfolder.
    if workspace.env.get("GIT_PREFIX"):
        return root
    here = Path.cwd()
    if here == root:
        return None
    return root.relative_to(here) if root.is_relative_to(here) else root


def _with_fixes(
    workspace: Workspace, live: Snapshot, violations: Sequence[Violation], scope: Scope
) -> Iterator[tuple[Violation, str | None]]:
    deleted_logs_by_change: dict[str, list[Violation]] = defaultdict(list)
    for violation in violations:
        finding, review = violation.finding, violation.review
        if finding.code == "log-deleted":
            deleted_logs_by_change[review.base].append(violation)
        elif finding.code in LOSS_CODES:
            yield violation, _how_to_restore(workspace, live, violation, lost_paths(review, finding), scope)
        else:
            yield violation, finding.fix
    # The logs that one change deleted share one command.
    for deleted in deleted_logs_by_change.values():
        paths = [violation.finding.path or "" for violation in deleted]
        fix = _how_to_restore(workspace, live, deleted[0], paths, scope)
        for violation in deleted:
            yield violation, fix


def _how_to_restore(
    workspace: Workspace, live: Snapshot, violation: Violation, paths: Sequence[str], scope: Scope
) -> Remedy:
    """`git restore` overwrites the work tree, so it is offered only where that discards nothing."""
    review = violation.review
    # No writer of memgit's runs during a merge or a rebase.
    can_use_memgit = not workspace.require_repo().unfinished_operation()
    with_git = restore_with_git(review.base, paths, staged=scope.staged)
    with_memgit = CHECK_RESTORE
    if scope.tip and violation.commit:
        span = f"{review.base}..{short_revision(violation.commit.id)}"
        with_memgit = Command("memgit", "check", "--restore", "--range", span)

    overwritten = [live, review.after] if scope.staged else [live]
    if not any(needs_merging(review.before, version, paths) for version in overwritten):
        if len(paths) > _MAX_PATHS_IN_COMMAND and can_use_memgit:
            return restore_by_merging(with_memgit)
        return with_git
    if live.role(paths[0]) is Role.READ_ONLY:
        return restore_read_only(with_git)
    if not can_use_memgit:
        cached = ["--cached"] if scope.staged else []
        return Remedy("put back what ", Command("git", "diff", *cached, review.base, "--", *paths), " shows as removed")
    if scope.staged:
        # A file that is only partly staged would be held back from the repair.
        with_memgit = Command("git", "add", "--", *paths).and_then(with_memgit)
    return restore_by_merging(with_memgit)
