"""What a flush says of the conflicts that it has left as they were."""

from collections.abc import Sequence

from memgit.commands.resolve.conflicts import Conflict
from memgit.engine.plan import Plan
from memgit.messages import counted, quoted
from memgit.remedies import Command, Remedy

_CODE = "contradiction"


def report_open_conflicts(plan: Plan, conflicts: Sequence[Conflict]) -> None:
    """Name each certain conflict, and only count the others.

    Those are most often an index line and its topic's longer account of the same thing. Named in every flush,
    they would bury the findings that are true.
    """
    for conflict in conflicts:
        if conflict.certain:
            _report_certain(plan, conflict)
    possible_count = sum(not conflict.certain for conflict in conflicts)
    if possible_count:
        message = f"{counted(possible_count, 'possible conflict')} between entries; both sides stay"
        fix = Remedy(Command("memgit", "resolve", "--dry-run"), " shows each pair with its evidence")
        plan.report(_CODE, message, level="note", fix=fix)


def _report_certain(plan: Plan, conflict: Conflict) -> None:
    first, second = (f"{quoted(side.entry.text)} ({side.full_summary})" for side in conflict.sides)
    show = Command("memgit", "resolve", *(side.name for side in conflict.sides), "--dry-run")
    entry = conflict.sides[0].entry
    message = f"{first} contradicts {second}"
    plan.report(_CODE, message, level="note", path=entry.path, line=entry.line, fix=Remedy("see ", show))
