"""`flush`, `rotate`, `window` and `stamp`."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cache

from memgit.api.pipeline import run_job
from memgit.api.workspace import Workspace
from memgit.budgets import Budget, measure_budgets
from memgit.git.blame import line_days
from memgit.jobs.flush.steps import Flushed, FlushOptions, choose_steps, plan_flush
from memgit.jobs.rotation import due_months, plan_rotation
from memgit.jobs.window import Window, find_window, plan_stamp
from memgit.layouts import Role
from memgit.model import Result
from memgit.plan import Plan


@dataclass(frozen=True)
class FlushResult(Result):
    """`unread_sections` counts the sections that no judge read: only what they marked was promoted."""

    idle: bool
    window: Window
    unread_sections: int


@dataclass(frozen=True)
class WindowResult(Result):
    window: Window
    budgets: tuple[Budget, ...]


@dataclass(frozen=True)
class StampResult(Result):
    last_consolidated: date


def flush(
    workspace: Workspace,
    topic: str | None,
    since: date | None,
    only: Collection[str] | None,
    force: bool,
    dry_run: bool,
) -> FlushResult:
    options = FlushOptions(topic, since, choose_steps(only), force)

    def job(plan: Plan) -> Flushed:
        @cache
        def last_changed(path: str) -> Mapping[str, date]:
            days = line_days(workspace.repo, path) if workspace.repo else {}
            return {e.id: days[e.line] for e in plan.start.document(path).entries if e.line in days}

        return plan_flush(plan, options, last_changed)

    outcome = run_job(workspace, job, dry_run=dry_run)
    return outcome.extended(FlushResult, **vars(outcome.value))


def rotate(workspace: Workspace, dry_run: bool) -> Result:
    return run_job(workspace, plan_rotation, dry_run=dry_run).result


def window(workspace: Workspace, dry_run: bool) -> WindowResult:
    snapshot = workspace.snapshot()
    found = find_window(snapshot, workspace.today)
    budgets = tuple(budget for path in snapshot.paths(Role.HOT) for budget in measure_budgets(snapshot, path))
    # With nothing to rotate this only reads, and so works without a repository, as Aeon's script does.
    if not due_months(snapshot, workspace.today):
        return WindowResult(workspace.new_run_id(), dry_run, (), (), (), None, found, budgets)
    return run_job(workspace, plan_rotation, dry_run=dry_run).extended(WindowResult, window=found, budgets=budgets)


def stamp(workspace: Workspace, dry_run: bool) -> StampResult:
    return run_job(workspace, plan_stamp, dry_run=dry_run).extended(StampResult, last_consolidated=workspace.today)
