"""`check`: the gate, applied to changes that memgit did not make."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from memgit.commands.check.findings import Scope, describe
from memgit.commands.check.inspection import Inspector, inspect_folder
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.errors import UsageError
from memgit.gate.levels import read_levels
from memgit.gate.losses import LOSS_CODES
from memgit.gate.open_violations import Breach, acceptance_key, still_standing
from memgit.gate.versions import Versions
from memgit.git.commits import list_commits
from memgit.git.repo import Repo
from memgit.history.sources import Sources
from memgit.model import Result
from memgit.store.detect import detect_layout
from memgit.store.layouts import CONFIG_PATH, LAYOUTS, Role
from memgit.store.settings import read_settings
from memgit.store.snapshot import Snapshot


@dataclass(frozen=True)
class CheckResult(Result):
    """`ok` is false if any finding is an error. Unless something was to be written, `run` is empty."""

    ok: bool


def check(
    workspace: Workspace,
    *,
    staged: bool = False,
    span: str | None = None,
    fix: bool = False,
    restore: bool = False,
    accept: bool = False,
    dry_run: bool = False,
) -> CheckResult:
    """The findings are those that remain after any repair."""
    _require_sensible(staged, span, fix, accept, restore)
    scope = Scope(staged) if span is None else _read_range(workspace.require_repo(), span)
    _recover_layout(workspace, scope.older or "HEAD")
    written = Result("", dry_run, (), (), (), None)
    if fix or accept or restore:
        written = _repair(workspace, scope, fix, accept, restore, dry_run)
    live = workspace.snapshot()
    breaches = _inspect(workspace, live, scope)
    if restore and scope.tip:
        # What was restored lies past the range, where only the work tree shows it.
        losses = [breach for breach in breaches if breach.finding.code in LOSS_CODES]
        versions = Versions(workspace.require_repo(), workspace.blobs, live)
        breaches = [breach for breach in breaches if breach.finding.code not in LOSS_CODES]
        breaches += still_standing(versions, losses, live, "HEAD")
    found = describe(workspace, live, breaches, scope)
    found += [finding for finding in written.findings if finding.code in ("not-fixed", "detached", "recovered")]
    is_ok = not any(finding.level == "error" for finding in found)
    return CheckResult(written.run, dry_run, written.changes, (), tuple(found), written.captured, is_ok)


def _recover_layout(workspace: Workspace, base: str) -> None:
    """A change may delete the very files that the store is known by."""
    repo, live = workspace.repo, workspace.snapshot()
    if repo and live.settings.layout is None and live.layout.name == "plain":
        signs = {name: path for name in ("aeon", "hermes") if (path := LAYOUTS[name].first(Role.HOT))}
        config, *found = repo.read_blobs([f"{base}:{repo.prefix}{path}" for path in (CONFIG_PATH, *signs.values())])
        was_there = (name for name, data in zip(signs, found, strict=True) if data is not None)
        workspace.layout_name = read_settings(config).layout or next(was_there, None)


def _inspect(workspace: Workspace, live: Snapshot, scope: Scope) -> list[Breach]:
    read_levels(live.settings)
    if workspace.repo is None and not scope.staged:
        return inspect_folder(workspace.root, live, workspace.sources.resolves)
    versions = Versions(workspace.require_repo(), workspace.blobs, live)
    detected = detect_layout(workspace.root, workspace.env)
    inspector = Inspector(versions, detected, lambda revision: Sources(lambda: workspace.repo, revision).resolves)
    if scope.tip:
        return inspector.commits(scope.older, scope.tip)
    return inspector.staged() if scope.staged else inspector.work_tree()


def _require_sensible(staged: bool, span: str | None, fix: bool, accept: bool, restore: bool) -> None:
    if staged and span is not None:
        raise UsageError("usage", "--staged and --range name different things to check", "give one of them")
    if accept and restore:
        raise UsageError("usage", "--accept and --restore are opposites", "give one of them")
    if staged and (fix or accept or restore):
        message = "a repair changes the work tree and commits it, so it cannot go with --staged"
        raise UsageError("usage", message, "leave out --staged")
    if fix and span is not None:
        raise UsageError("usage", "--fix mends the work tree, so it cannot go with --range", "leave out --range")


def _read_range(repo: Repo, span: str) -> Scope:
    """Read `A..B` as `git rev-list` does. A forge gives a new branch's `A` as all zeros."""
    *older, newer = ends = [end.strip() for end in re.split(r"\.{2,3}", span)]
    if not span.strip() or len(ends) > 2 or any(end.startswith("^") for end in ends):
        raise UsageError("bad-range", f"{span!r} is not a range", "give one such as origin/main..HEAD")
    start = repo.require_commit(older[0] or "HEAD") if older and not re.fullmatch("0{40,}", older[0]) else None
    return Scope(older=start, tip=repo.require_commit(newer or "HEAD"))


def _repair(workspace: Workspace, scope: Scope, fix: bool, accept: bool, restore: bool, dry_run: bool) -> Result:
    from memgit.commands.check import fixes, repairs
    from memgit.engine.pipeline import run_capture, run_job

    def inspect() -> list[Breach]:
        return _inspect(workspace, workspace.snapshot(), scope) if accept or restore else []

    breaches, captured = inspect(), None
    if accept and not dry_run and not scope.tip and any(_is_acceptable(b) and not b.commit for b in breaches):
        # A violation is accepted by the run that committed it, so that run has to come first.
        captured = next(iter(run_capture(workspace).changes), None)
        breaches = inspect()
    labels = _labels(workspace, breaches, scope, dry_run) if accept else {}

    def job(plan: Plan) -> None:
        repairs.plan_restore(plan, breaches if restore else ())
        repairs.plan_acceptance(plan, labels)
        if fix:
            fixes.plan_fixes(plan, read_levels(plan.snapshot.settings).off)

    result = run_job(workspace, job, dry_run=dry_run).result
    return replace(result, captured=captured or result.captured)


def _is_acceptable(breach: Breach) -> bool:
    return breach.finding.level == "error" and breach.finding.code != "secret"


def _labels(workspace: Workspace, breaches: Sequence[Breach], scope: Scope, dry_run: bool) -> dict[str, set[str]]:
    """A fault of a range as a whole is put down to its last commit."""
    tip = list_commits(workspace.require_repo(), "-1", scope.tip)[0] if scope.tip else None
    labels: dict[str, set[str]] = defaultdict(set)
    for breach in filter(_is_acceptable, breaches):
        if commit := breach.commit or tip:
            labels[acceptance_key(commit)].add(breach.label)
        elif dry_run:
            labels["uncommitted"].add(breach.label)
    return labels
