"""When each entry last changed, for the jobs that move the oldest out first."""

from collections.abc import Mapping
from datetime import date
from functools import cache

from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.git.lines import line_days
from memgit.upkeep.trimming import LastChanged


def entry_ages(workspace: Workspace, plan: Plan) -> LastChanged:
    @cache
    def last_changed(path: str) -> Mapping[str, date]:
        days = line_days(workspace.repo, path) if workspace.repo else {}
        return {entry.id: days[entry.line] for entry in plan.start.document(path).entries if entry.line in days}

    return last_changed
