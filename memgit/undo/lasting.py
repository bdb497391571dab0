"""Saying what an undo leaves as it is on purpose, so that this is not taken for a failure."""

from collections.abc import Sequence

from memgit.engine.plan import Plan
from memgit.formats import trailers
from memgit.messages import first_few
from memgit.store.layouts import Role
from memgit.undo.steps import Reversal

STAYS_ARCHIVED = "stays-archived"
DATE_STAYS = "date-stays"


def report_lasting(plan: Plan, reversals: Sequence[Reversal]) -> None:
    """Call it once the steps are planned."""
    archives: set[str] = set()
    changes_a_log = False
    is_of_date = False
    for reversal in reversals:
        op = trailers.read_op(reversal.message)
        roles = {path: plan.start.role(path) for path in reversal.paths}
        if op == "rotate":
            archives.update(path for path, role in roles.items() if role is Role.ARCHIVE)
        elif op == "stamp":
            is_of_date = True
        elif Role.LOG in roles.values() or Role.ARCHIVE in roles.values():
            changes_a_log = True

    if archives:
        message = f"undo leaves archived logs where they are: they are whole, in {first_few(sorted(archives))}"
        plan.report(STAYS_ARCHIVED, message, level="note")
    if is_of_date:
        message = "undo leaves the date of the last flush, which only records how far the logs were read"
        plan.report(DATE_STAYS, message, level="note")
    if changes_a_log and not plan.steps:
        plan.report("append-only", "logs only grow, so what was written to them stays", level="note")
