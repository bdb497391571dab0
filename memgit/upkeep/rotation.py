"""`rotate`, which moves old months of daily logs into archives, and `window`, which then lists the logs to read."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date

from memgit.engine.outcome import empty_outcome
from memgit.engine.pipeline import run_job
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.formats.archives import archive_logs
from memgit.messages import counted
from memgit.model import Result
from memgit.store.budgets import Budget, measure_budgets
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot
from memgit.store.window import Window, find_window


@dataclass(frozen=True)
class WindowResult(Result):
    window: Window
    budgets: tuple[Budget, ...]


def rotate(workspace: Workspace, dry_run: bool) -> Result:
    return run_job(workspace, plan_rotation, dry_run=dry_run).result


def window(workspace: Workspace, dry_run: bool) -> WindowResult:
    snapshot = workspace.snapshot()
    found = find_window(snapshot, workspace.today)
    budgets: list[Budget] = []
    for path in snapshot.paths(Role.HOT):
        budgets += measure_budgets(snapshot, path)

    # With nothing to rotate this only reads, and so works without a repository, as Aeon's script does.
    if not _due_months(snapshot, workspace.today):
        nothing = empty_outcome(workspace.new_run_id(), dry_run)
        return nothing.extended(WindowResult, window=found, budgets=tuple(budgets))
    outcome = run_job(workspace, plan_rotation, dry_run=dry_run)
    return outcome.extended(WindowResult, window=found, budgets=tuple(budgets))


def plan_rotation(plan: Plan) -> list[str]:
    """Archive each due month in a step of its own, and return those months."""
    days = plan.snapshot.log_days()
    rotated = []
    for month, paths in _due_months(plan.snapshot, plan.today).items():
        archive = f"{plan.snapshot.layout.folder_of(Role.ARCHIVE)}{month}.md"
        if held := plan.held & {archive, *paths}:
            plan.report("not-rotated", f"{month} was not archived, because this file is held back", path=min(held))
            continue
        if not plan.can_read([archive, *paths], f"{month} was not archived"):
            continue
        logs = [plan.snapshot.live_log(path, days[path]) for path in paths]
        archived = {archive: archive_logs(archive, plan.snapshot.read(archive), logs)}
        deleted = dict.fromkeys(paths, None)
        plan.add("rotate", f"archive {counted(len(paths), 'log')} of {month}", archived | deleted)
        rotated.append(month)
    return rotated


def _due_months(snapshot: Snapshot, today: date) -> dict[str, list[str]]:
    """Map each month to archive, as `YYYY-MM`, to its daily logs.

    A month is due once the store has too many logs, and even the month's last log is out of a flush's reach.
    """
    settings = snapshot.settings.flush
    days = snapshot.log_days()
    if len(days) <= settings.max_daily_logs or snapshot.layout.first(Role.ARCHIVE) is None:
        return {}
    months: dict[str, list[str]] = defaultdict(list)
    for path, day in days.items():
        months[f"{day.year:04}-{day.month:02}"].append(path)
    due = {}
    for month, paths in months.items():
        last_day = days[paths[-1]]
        if (today - last_day).days > settings.max_window_days:
            due[month] = paths
    return due
