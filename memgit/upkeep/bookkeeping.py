"""`rotate`, `window` and `stamp`."""

from dataclasses import dataclass
from datetime import date

from memgit.engine.outcome import empty_outcome
from memgit.engine.pipeline import run_job
from memgit.engine.workspace import Workspace
from memgit.model import Result
from memgit.store.budgets import Budget, measure_budgets
from memgit.store.layouts import Role
from memgit.store.window import Window, find_window
from memgit.upkeep.rotation import due_months, plan_rotation
from memgit.upkeep.stamping import plan_stamp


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
        return empty_outcome(workspace.new_run_id(), dry_run).extended(WindowResult, window=found, budgets=budgets)
    return run_job(workspace, plan_rotation, dry_run=dry_run).extended(WindowResult, window=found, budgets=budgets)


def stamp(workspace: Workspace, dry_run: bool) -> StampResult:
    return run_job(workspace, plan_stamp, dry_run=dry_run).extended(StampResult, last_consolidated=workspace.today)
