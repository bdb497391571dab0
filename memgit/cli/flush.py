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
@click.option("--since", type=parse_day, metavar="DATE", help="Read logs from this day on, past the 14-day clamp.")
@click.option("--only", metavar="STEPS", help=f"Any of {_STEP_NAMES}.")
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
    """Promote what recent logs taught, rotate old logs, and hold the budget.

    A TOPIC narrows what is promoted, and nothing else.
    """
    steps = []
    if only is not None:
        steps = [step.strip() for step in only.split(",")]
    result = session.store.flush(topic, since=since, only=steps, force=force, judging=judging, dry_run=dry_run)
    if_unchanged = "IDLE: no log has changed since the last flush" if result.idle else "nothing to do"
    session.result(result, if_unchanged)
    if result.unread_sections and not session.as_json and not judging.questions:
        session.remark(f"no judge read {counted(result.unread_sections, 'section')}; only marked bullets were promoted")
    return result, 0
