"""Pruning old episodes, which stay in history, and choosing the old transcripts, which have none."""

from memgit.engine.plan import Plan
from memgit.messages import counted
from memgit.store.layouts import Role
from memgit.upkeep.gc.facts import Facts
from memgit.upkeep.thresholds import GcSettings


def plan_pruning(plan: Plan, settings: GcSettings, facts: Facts) -> list[str]:
    """Delete old episodes in one step, and return them. The logs of a layout without evictions are for keeping."""
    if plan.snapshot.layout.first(Role.EVICTIONS) is None:
        return []
    days = {path: facts.file_day(path) for path in plan.snapshot.paths(Role.LOG) if path not in plan.held}
    old = [path for path, day in days.items() if day and (plan.today - day).days > settings.keep_episodes_days]
    subject = f"prune {counted(len(old), 'episode')} older than {settings.keep_episodes_days} days"
    plan.add("prune", subject, dict.fromkeys(old), waives_files=["log-deleted"])
    return old


def due_transcripts(plan: Plan, settings: GcSettings, facts: Facts) -> list[str]:
    """Return the transcripts to delete once the run has landed."""
    glob = plan.snapshot.layout.transcripts
    days = facts.transcripts(glob) if glob else {}
    return [path for path, day in days.items() if (plan.today - day).days > settings.keep_transcripts_days]
