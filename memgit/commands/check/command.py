"""The `check` command: choosing what to look at, repairing if asked to, and reporting what remains."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from memgit.commands.check.deleted_signs import recover_layout
from memgit.commands.check.findings import Scope, describe
from memgit.commands.check.uncommitted import inspect_folder, inspect_index, inspect_work_tree
from memgit.commands.coverage import find_no_memory
from memgit.engine.outcome import empty_outcome
from memgit.engine.workspace import Workspace
from memgit.errors import UsageError
from memgit.gate.changeset import Violation
from memgit.gate.levels import read_levels
from memgit.gate.open_violations import acceptance_keys, loss_key, still_open
from memgit.gate.recording import label_of
from memgit.gate.registry import LOSS_CODES, WRECK_CODES
from memgit.gate.versions import Versions
from memgit.git.commits import list_commits
from memgit.git.repo import Repo
from memgit.history.sources import Sources
from memgit.model import Result
from memgit.store.snapshot import Snapshot

_REPAIR_REMARKS = ("not-fixed", "detached", "recovered")
"""What only the repair itself can report. Its other findings are found again by the check that follows it."""


@dataclass(frozen=True)
class CheckResult(Result):
    """`ok` is false if any finding is an error. Unless something was to be written, `run` is empty."""

    ok: bool


class _Repairs(NamedTuple):
    """What the user asked to have done about the findings."""

    fix: bool
    restore: bool
    accept: bool
    file: str | None
    """The one file to restore."""

    @property
    def writes(self) -> bool:
        return self.fix or self.restore or self.accept


def check(
    workspace: Workspace,
    *,
    staged: bool = False,
    span: str | None = None,
    fix: bool = False,
    restore: bool = False,
    accept: bool = False,
    file: str | None = None,
    dry_run: bool = False,
) -> CheckResult:
    """The findings are those that remain after any repair."""
    repairs = _Repairs(fix=fix, restore=restore, accept=accept, file=file)
    _require_sensible(repairs, staged, span)
    scope = Scope(staged) if span is None else _read_range(workspace.require_repo(), span)
    recover_layout(workspace, scope.older or "HEAD")
    repair = empty_outcome(run="", dry_run=dry_run).result
    if repairs.writes:
        repair = _repair(workspace, scope, repairs, dry_run)

    live = workspace.snapshot().for_inspection()
    violations = _inspect(workspace, live, scope)
    if restore and scope.tip:
        violations = _without_restored(workspace, live, violations)
    findings = describe(workspace, live, violations, scope)
    findings += [finding for finding in repair.findings if finding.code in _REPAIR_REMARKS]
    if not findings:
        findings += find_no_memory(workspace, live)
    is_ok = not any(finding.level == "error" for finding in findings)
    return CheckResult(repair.run, dry_run, repair.changes, (), tuple(findings), repair.captured, is_ok)


def find_violations(workspace: Workspace, live: Snapshot) -> list[Violation]:
    """Return what a plain `check` is about, in the form that a repair takes."""
    return _inspect(workspace, live, Scope())


def _require_sensible(repairs: _Repairs, staged: bool, span: str | None) -> None:
    if staged and span is not None:
        raise UsageError("usage", "--staged and --range name different things to check", "give one of them")
    if repairs.accept and repairs.restore:
        raise UsageError("usage", "--accept and --restore are opposites", "give one of them")
    if staged and repairs.writes:
        message = "a repair changes the work tree and commits it, so it cannot go with --staged"
        raise UsageError("usage", message, "leave out --staged")
    if repairs.fix and span is not None:
        raise UsageError("usage", "--fix mends the work tree, so it cannot go with --range", "leave out --range")
    if repairs.file is not None and not repairs.restore:
        raise UsageError("usage", "--file goes only with --restore", "leave it out")


def _read_range(repo: Repo, span: str) -> Scope:
    """Read `A..B` as `git rev-list` does: a missing end is HEAD, and a lone revision is its whole history."""
    ends = [end.strip() for end in re.split(r"\.{2,3}", span)]
    if not span.strip() or len(ends) > 2 or any(end.startswith("^") for end in ends):
        raise UsageError("bad-range", f"{span!r} is not a range", "give one such as origin/main..HEAD")
    older = None
    # A forge gives the start of a new branch as all zeros.
    if len(ends) == 2 and not re.fullmatch("0{40,}", ends[0]):
        older = repo.require_commit(ends[0] or "HEAD")
    return Scope(older=older, tip=repo.require_commit(ends[-1] or "HEAD"))


def _inspect(workspace: Workspace, live: Snapshot, scope: Scope) -> list[Violation]:
    # Bad settings are an error even when there is nothing to weigh by them.
    read_levels(live.settings)
    live = live.for_inspection()
    if workspace.repo is None and not scope.staged:
        return inspect_folder(workspace.root, live, workspace.sources.resolves)
    versions = Versions(workspace.require_repo(), workspace.blobs, live)
    detected = workspace.detected.layout
    resolves = Sources(workspace.find_timeline, scope.tip or "HEAD").resolves
    if scope.tip:
        from memgit.commands.check.ranges import inspect_range

        return inspect_range(versions, detected, resolves, scope.older, scope.tip)
    if scope.staged:
        return inspect_index(versions, detected, resolves)
    return inspect_work_tree(workspace, versions, detected, resolves)


def _without_restored(workspace: Workspace, live: Snapshot, violations: Sequence[Violation]) -> list[Violation]:
    """What was restored lies past the range, where only the work tree shows it."""
    losses = [violation for violation in violations if violation.finding.code in LOSS_CODES]
    others = [violation for violation in violations if violation.finding.code not in LOSS_CODES]
    versions = Versions(workspace.require_repo(), workspace.blobs, live)
    return others + still_open(versions, losses, live, "HEAD")


def _repair(workspace: Workspace, scope: Scope, repairs: _Repairs, dry_run: bool) -> Result:
    from memgit.commands.check.fixes import plan_fixes
    from memgit.commands.check.front_matter import plan_front_matter
    from memgit.commands.check.repairs import plan_acceptance, plan_restore
    from memgit.engine.pipeline import run_capture, run_job
    from memgit.engine.plan import Plan

    fix, restore, accept, file = repairs
    violations = _inspect(workspace, workspace.snapshot(), scope) if accept or restore else []
    captured = None
    is_uncommitted = any(
        _is_acceptable(violation) and not violation.commit and not _is_wipe(violation) for violation in violations
    )
    if accept and is_uncommitted and not scope.tip and not dry_run:
        # A violation is accepted by the run that committed it, so that run has to come first.
        captured = next(iter(run_capture(workspace).changes), None)
        violations = _inspect(workspace, workspace.snapshot(), scope)
    if accept and workspace.repo and not scope.tip:
        # What the commit hook stopped may be in the index alone, as after `git rm --cached`.
        violations += filter(_is_wipe, _inspect(workspace, workspace.snapshot(), Scope(staged=True)))
    acceptances = _list_acceptances(workspace, violations, scope, dry_run) if accept else []

    def job(plan: Plan) -> None:
        if restore:
            plan_restore(plan, violations, file)
        plan_acceptance(plan, acceptances)
        if fix:
            plan_front_matter(workspace, plan)
            plan_fixes(workspace, plan, read_levels(plan.snapshot.settings).off)

    result = run_job(workspace, job, dry_run=dry_run).result
    return replace(result, captured=captured or result.captured)


def _is_acceptable(violation: Violation) -> bool:
    finding = violation.finding
    is_committed_wreck = finding.code in WRECK_CODES and violation.commit is not None
    return is_committed_wreck or (finding.level == "error" and finding.code != "secret")


def _is_wipe(violation: Violation) -> bool:
    """Whether it wrecks an instruction file, which no capture commits."""
    finding = violation.finding
    return finding.code in WRECK_CODES and violation.changeset.after.is_instructions(finding.path or "")


def _list_acceptances(
    workspace: Workspace, violations: Sequence[Violation], scope: Scope, dry_run: bool
) -> list[tuple[str, list[str]]]:
    """Return the label and the keys of each violation to accept.

    A violation of a range as a whole is put down to its last commit.
    """
    tip = list_commits(workspace.require_repo(), "-1", scope.tip)[0] if scope.tip else None
    acceptances = []
    for violation in filter(_is_acceptable, violations):
        if commit := violation.commit or tip:
            acceptances.append((label_of(violation.finding), acceptance_keys(commit, violation.finding)))
        elif _is_wipe(violation):
            acceptances.append((label_of(violation.finding), [loss_key(violation.finding)]))
        elif dry_run:
            acceptances.append((label_of(violation.finding), ["uncommitted"]))
    return acceptances
