"""Violations as findings, each with a command that mends it from where the caller stands."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from memgit.engine.workspace import Workspace
from memgit.gate.changeset import Violation, short_revision
from memgit.gate.registry import LOSS_CODES, WRECK_CODES
from memgit.gate.restoring import (
    needs_merging,
    restore_by_merging,
    restore_read_only,
    restore_with_git,
)
from memgit.gate.rules.duplicates import forget_repeat
from memgit.gate.rules.losses import has_excused_losses, lost_paths
from memgit.messages import place
from memgit.model import Finding
from memgit.remedies import Command, Remedy, for_folder
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot

_MAX_PATHS_IN_COMMAND = 100
_MAX_PATHS_IN_WARNING = 5
"""A warning is shown again by every `status`."""
_OR_ACCEPT = Remedy("; if the loss was meant, ", Command("memgit", "check", "--accept"), " records that")


@dataclass(frozen=True)
class Scope:
    """What to look at: the index if `staged`, the commits from `older` to `tip`, or else the work tree."""

    staged: bool = False
    older: str | None = None
    tip: str | None = None


def describe(workspace: Workspace, live: Snapshot, violations: Sequence[Violation], scope: Scope) -> list[Finding]:
    """Return findings, errors first, that name their commit and whose commands work from where the caller is."""
    folder = workspace.folder_for_commands()
    findings = []
    for violation, fix in _with_fixes(workspace, live, violations, scope):
        finding = replace(violation.finding, fix=fix and for_folder(fix, folder))
        if finding.path and not finding.line:
            # Editors and CI annotations need a line to point at.
            finding = replace(finding, line=1)
        if violation.commit:
            finding = replace(finding, message=f"{finding.message} (in {short_revision(violation.commit.id)})")
        if violation.commit and fix and finding.code in WRECK_CODES and finding.level == "warning" and not scope.tip:
            finding = replace(finding, fix=for_folder(Remedy(fix, _OR_ACCEPT), folder))
        findings.append(finding)
    return sorted(findings, key=lambda finding: (finding.level != "error", finding.path or "", finding.line or 0))


def _with_fixes(
    workspace: Workspace, live: Snapshot, violations: Sequence[Violation], scope: Scope
) -> Iterator[tuple[Violation, str | None]]:
    deleted_logs_by_change: dict[str, list[Violation]] = defaultdict(list)
    gutted = {_file_and_change(violation) for violation in violations if violation.finding.code == "mass-loss"}
    for violation in violations:
        finding, changeset = violation.finding, violation.changeset
        if finding.code == "placeholder" and _file_and_change(violation) in gutted:
            continue
        if finding.code == "log-deleted":
            deleted_logs_by_change[changeset.base].append(violation)
        elif finding.code in LOSS_CODES:
            yield violation, _how_to_restore(workspace, live, violation, lost_paths(changeset, finding), scope)
        elif finding.code == "duplicate-entry" and finding.fix == forget_repeat(place(finding.path, finding.line)):
            yield violation, _how_to_forget_repeat(workspace, violation)
        else:
            yield violation, finding.fix
    # The logs that one change deleted share one command.
    for deleted in deleted_logs_by_change.values():
        paths = [violation.finding.path or "" for violation in deleted]
        fix = _how_to_restore(workspace, live, deleted[0], paths, scope)
        for violation in _summed_up(deleted):
            yield violation, fix


def _how_to_forget_repeat(workspace: Workspace, violation: Violation) -> Remedy:
    """Following one such hint shifts the lines that the next one would name."""
    from memgit.commands.naming import Namer
    from memgit.store.selection import select_line

    snapshot = violation.changeset.after
    entry, _ = select_line(snapshot, violation.finding.path or "", violation.finding.line or 0)
    return forget_repeat(Namer(workspace, snapshot).place_of(entry))


def _file_and_change(violation: Violation) -> tuple[str | None, str, str]:
    """A placeholder and a mass loss that agree in this are one event, and one finding says enough."""
    return violation.finding.path, violation.finding.level, violation.changeset.base


def _summed_up(deleted_logs: Sequence[Violation]) -> Sequence[Violation]:
    """Warn once of the logs that a commit deleted. Errors stay apart, since each fails the check."""
    first = deleted_logs[0]
    if len(deleted_logs) == 1 or first.finding.level == "error" or first.commit is None:
        return deleted_logs
    paths = sorted(violation.finding.path or "" for violation in deleted_logs)
    message = f"{len(paths)} logs were deleted, and no archive has them: {paths[0]} to {paths[-1]}"
    return [first.with_finding(replace(first.finding, path=paths[0], message=message))]


def _how_to_restore(
    workspace: Workspace, live: Snapshot, violation: Violation, paths: Sequence[str], scope: Scope
) -> Remedy:
    """`git restore` overwrites the work tree, so it is offered only where that discards and revives nothing."""
    changeset = violation.changeset
    # No writer of memgit's runs during a merge or a rebase.
    can_use_memgit = not workspace.require_repo().unfinished_operation()
    with_git = restore_with_git(changeset.base, paths, staged=scope.staged)
    options = ["--file", paths[0]] if live.is_instructions(paths[0]) else []
    if scope.tip and violation.commit:
        span = f"{changeset.base}..{short_revision(violation.commit.id)}"
        options += ["--range", span]
    with_memgit = Command("memgit", "check", "--restore", *options)

    max_paths = _MAX_PATHS_IN_COMMAND if violation.finding.level == "error" else _MAX_PATHS_IN_WARNING
    if len(paths) > max_paths and can_use_memgit:
        return restore_by_merging(with_memgit)

    overwritten = [live, changeset.after] if scope.staged else [live]
    discards = any(needs_merging(changeset.before, version, paths) for version in overwritten)
    if not discards and not has_excused_losses(changeset, paths):
        return with_git
    if live.role(paths[0]) is Role.READ_ONLY:
        return restore_read_only(with_git)
    if not can_use_memgit:
        cached = ["--cached"] if scope.staged else []
        return Remedy(
            "put back what ", Command("git", "diff", *cached, changeset.base, "--", *paths), " shows as removed"
        )
    if scope.staged:
        # A file that is only partly staged would be held back from the repair.
        with_memgit = Command("git", "add", "--", *paths).and_then(with_memgit)
    return restore_by_merging(with_memgit)
