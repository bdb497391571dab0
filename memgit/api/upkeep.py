"""`rotate`, `window` and `stamp`."""

from dataclasses import dataclass
from datetime import date

from memgit.api.pipeline import run_job
from memgit.api.workspace import Workspace
from memgit.budgets import Budget, measure_budgets
from memgit.jobs.rotation import due_months, plan_rotation
from memgit.jobs.window import Window, find_window, plan_stamp
from memgit.layouts import Role
from memgit.model import Result


@dataclass(frozen=True)
class WindowResult(Result):
    window: Window
    budgets: tuple[Budget, ...]


@dataclass(frozen=True)
class StampResult(Result):
    last_consolidated: date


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
