"""The commands that replace Aeon's `memory_prep.py`. Their output opens as that script's does."""

from memgit.cli.options import Session, command
from memgit.messages import counted
from memgit.remedies import Command, Remedy


@command("rotate", "memgit rotate", writes=True)
def rotate(session: Session, dry_run: bool) -> None:
    """Move old months of daily logs into archives.

    Starts once there are more than 45 logs, and leaves any month with a log from the last 14 days.
    """
    session.result(session.store.rotate(dry_run=dry_run), "nothing to rotate")


@command("window", "memgit window", writes=True)
def window(session: Session, dry_run: bool) -> None:
    """Rotate, then list the logs that a flush would read."""
    result = session.store.window(dry_run=dry_run)
    if session.json(result):
        return
    found = result.window
    session.say("SCAN WINDOW for memory-flush")
    session.say(f"Watermark: {found.watermark or 'none'} (source: {found.watermark_from})")
    session.say(f"Scan start: {found.start}   Today: {found.end}{'   [CLAMPED]' * found.clamped}")
    if found.skipped:
        days = ", ".join(map(str, found.skipped))
        session.say(
            Remedy(f"Skipped: {days}. ", Command("memgit", "flush", "--since", found.skipped[0]), " reads them.")
        )
    session.say(f"{counted(len(found.logs), 'log')} to read{':' if found.logs else '.'}")
    for path in found.logs:
        session.say(f"  {path}")
    for change in result.changes:
        session.change(change)
    for budget in result.budgets:
        session.say(f"{budget.path} size: {budget}{': OVER BUDGET' * (budget.excess > 0 and budget.force != 'advice')}")
    session.remarks(result)


@command("stamp", "memgit stamp", writes=True)
def stamp(session: Session, dry_run: bool) -> None:
    """Record that the logs were consolidated today."""
    result = session.store.stamp(dry_run=dry_run)
    if not session.json(result):
        session.say(f"{'Would stamp' if dry_run else 'Stamped'} last_consolidated={result.last_consolidated}")
        session.remarks(result)


@command("idle", "memgit idle || memgit flush")
def idle(session: Session) -> int:
    """Exit 0 if a flush could be skipped, and 1 if not."""
    found = session.store.idle()
    if not session.json(found):
        session.say(f"{'IDLE' if found.idle else 'NOT IDLE'}: {found.reason}")
    return int(not found.idle)
