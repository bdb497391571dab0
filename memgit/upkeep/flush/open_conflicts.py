"""What a flush says of the conflicts that it has left as they were."""

from collections.abc import Sequence

from memgit.commands.resolve.conflicts import Conflict
from memgit.engine.plan import Plan
from memgit.formats.entries import read_stamp
from memgit.messages import counted, quoted
from memgit.remedies import Command, Remedy

_CODE = "contradiction"
# About one plain statement. Longer entries that look alike are most often two accounts of the same thing.
_MAX_STATEMENT_CHARS = 60


def report_open_conflicts(plan: Plan, conflicts: Sequence[Conflict]) -> None:
    """Name each conflict that is certain or between two short statements, and only count the others.

    Named in every flush, those would bury the findings that are true.
    """
    unnamed_count = 0
    for conflict in conflicts:
        if conflict.certain or _is_between_statements(conflict):
            _report_by_name(plan, conflict)
        else:
            unnamed_count += 1
    if unnamed_count:
        message = f"{counted(unnamed_count, 'possible conflict')} between longer entries; both sides stay"
        fix = Remedy(Command("memgit", "resolve", "--dry-run"), " shows each pair with its evidence")
        plan.report(_CODE, message, level="note", fix=fix)


def _is_between_statements(conflict: Conflict) -> bool:
    return all(len(read_stamp(side.entry.text).body) <= _MAX_STATEMENT_CHARS for side in conflict.sides)


def _report_by_name(plan: Plan, conflict: Conflict) -> None:
    first, second = (f"{quoted(side.entry.text)} ({side.full_summary})" for side in conflict.sides)
    verb = "contradicts" if conflict.certain else "may contradict"
    show = Command("memgit", "resolve", *(side.name for side in conflict.sides), "--dry-run")
    entry = conflict.sides[0].entry
    message = f"{first} {verb} {second}"
    plan.report(_CODE, message, level="note", path=entry.path, line=entry.line, fix=Remedy("see ", show))
