"""`rotate`: moving old months of daily logs into archives."""

from collections import defaultdict
from datetime import date

from memgit.engine.plan import Plan
from memgit.formats.archives import archive_logs
from memgit.formats.logs import Log
from memgit.messages import counted
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot


def due_months(snapshot: Snapshot, today: date) -> dict[str, list[str]]:
    """Map each month whose logs are all out of a flush's reach to those logs, once there are too many."""
    settings = snapshot.settings.flush
    days = snapshot.log_days()
    if len(days) <= settings.max_daily_logs or snapshot.layout.first(Role.ARCHIVE) is None:
        return {}
    months: dict[str, list[str]] = defaultdict(list)
    for path, day in days.items():
        months[str(day)[:7]].append(path)
    return {m: paths for m, paths in months.items() if (today - days[paths[-1]]).days > settings.max_window_days}


def plan_rotation(plan: Plan) -> list[str]:
    """Archive each due month in a step of its own, and return those months."""
    days = plan.snapshot.log_days()
    rotated = []
    for month, paths in due_months(plan.snapshot, plan.today).items():
        archive = f"{plan.snapshot.layout.folder_of(Role.ARCHIVE)}{month}.md"
        if held := plan.held & {archive, *paths}:
            plan.report("not-rotated", f"{month} was not archived, because this file is held back", path=min(held))
            continue
        logs = [Log(days[path], path.rpartition("/")[2], path, plan.snapshot.text(path)) for path in paths]
        writes = {archive: archive_logs(archive, plan.snapshot.read(archive), logs), **dict.fromkeys(paths)}
        plan.add("rotate", f"archive {counted(len(paths), 'log')} of {month}", writes)
        rotated.append(month)
    return rotated
