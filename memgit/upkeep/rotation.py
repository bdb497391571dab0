"""`rotate`, which moves old months of daily logs into archives, and `window`, which then lists the logs to read."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date

from memgit.engine.outcome import Outcome, empty_outcome
from memgit.engine.pipeline import run_job
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.formats.archives import archive_logs
from memgit.messages import counted
from memgit.model import Result
from memgit.store.budgets import Budget, max_line_chars, measure_budgets
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot
from memgit.store.window import Window, find_window


@dataclass(frozen=True)
class LongLine:
    path: str
    line: int
    characters: int


@dataclass(frozen=True)
class WindowResult(Result):
    window: Window
    budgets: tuple[Budget, ...]
    long_lines: tuple[LongLine, ...] = ()
    """The lines of hot files that are over their limit, the longest of each file first."""


def rotate(workspace: Workspace, dry_run: bool) -> Result:
    return run_job(workspace, plan_rotation, dry_run=dry_run).result


def window(workspace: Workspace, dry_run: bool) -> WindowResult:
    snapshot = workspace.snapshot()
    found = find_window(snapshot, workspace.today)
    budgets: list[Budget] = []
    long_lines: list[LongLine] = []
    for path in snapshot.paths(Role.HOT):
        budgets += measure_budgets(snapshot, path)
        long_lines += _find_long_lines(snapshot, path)

    # With nothing to rotate this only reads, and so works without a repository, as Aeon's script does.
    outcome: Outcome[list[str]] | Outcome[None]
    if _due_months(snapshot, workspace.today):
        outcome = run_job(workspace, plan_rotation, dry_run=dry_run)
    else:
        outcome = empty_outcome(workspace.new_run_id(), dry_run)
    return outcome.extended(WindowResult, window=found, budgets=tuple(budgets), long_lines=tuple(long_lines))


def _find_long_lines(snapshot: Snapshot, path: str) -> list[LongLine]:
    limit = max_line_chars(snapshot, path)
    if limit is None:
        return []
    lines = [LongLine(path, number, len(line)) for number, line in enumerate(snapshot.text(path).split("\n"), 1)]
    return sorted((line for line in lines if line.characters > limit), key=lambda line: -line.characters)


def plan_rotation(plan: Plan) -> list[str]:
    """Archive each due month in a step of its own, and return those months."""
    days = plan.snapshot.log_days()
    rotated = []
    for month, paths in _due_months(plan.snapshot, plan.today).items():
        archive = f"{plan.snapshot.layout.folder_of(Role.ARCHIVE)}{month}.md"
        if held := plan.held & {archive, *paths}:
            message = f"{month} was not archived, because this file has edits that cannot be committed"
            plan.report("not-rotated", message, path=min(held), fix="`memgit status` says why")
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
