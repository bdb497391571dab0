"""`memgit flush`."""

from datetime import date

import click

from memgit.cli.judging import judged
from memgit.cli.options import Session, command, parse_day
from memgit.engine.judging import Judging
from memgit.messages import counted
from memgit.model import Result

# Spelled out so that `--help` does not load the job. A test holds it to the table in `upkeep/flush/steps.py`.
_STEP_NAMES = "rotate, promote, resolve, merge, prune, prs, refresh, overflow, budget, index, log, stamp"


@command("flush", "memgit flush --dry-run\nmemgit flush --judge claude", writes=True)
@click.argument("topic", required=False)
@click.option(
    "--since",
    type=parse_day,
    metavar="DATE",
    help="Read logs from this day on. Default: the last flush, at most 14 days ago.",
)
@click.option("--only", metavar="STEPS", help=f"Run only these, with commas between. Any of {_STEP_NAMES}.")
@click.option("--force", is_flag=True, help="Run even if no log has changed.")
@judged
def flush(
    session: Session,
    topic: str | None,
    since: date | None,
    only: str | None,
    force: bool,
    judging: Judging,
    dry_run: bool,
) -> tuple[Result, int]:
    """Learn from the recent logs, and keep the memory small.

    Turns what the logs taught into entries, corrects the entries that are certainly stale, archives old logs, and
    moves entries to topic files until the main file fits its budget.

    Without a judge, it learns only from marked lines, such as "Lesson: ..." and "Decision: ...". A line is learned
    once, so what you forget or undo does not return. With TOPIC, it learns only what concerns that, and does the rest
    as usual. Give the same TOPIC with --questions and with --answers.
    """
    steps = []
    if only is not None:
        steps = [step.strip() for step in only.split(",")]
    result = session.store.flush(topic, since=since, only=steps, force=force, judging=judging, dry_run=dry_run)
    if_unchanged = "IDLE: no log has changed since the last flush" if result.idle else "nothing to do"
    session.result(result, if_unchanged)
    if result.unread_sections and not session.as_json and not judging.questions:
        unread = counted(result.unread_sections, "section")
        session.remark(f"no judge read {unread} of the logs; only lines with a mark, such as Lesson:, were copied")
    return result, 0
