"""The commands that replace Aeon's `memory_prep.py`. Their output opens as that script's does."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memgit.cli.options import Session, command
from memgit.messages import counted
from memgit.remedies import Command, Remedy
from memgit.store.layouts import Unit

if TYPE_CHECKING:
    from memgit.store.window import Window


@command("rotate", "memgit rotate", writes=True)
def rotate(session: Session, dry_run: bool) -> None:
    """Move old months of daily logs into archives.

    Starts once there are more than 45 logs, and leaves any month with a log from the last 14 days. Entries still lead
    to their sources.
    """
    session.result(session.store.rotate(dry_run=dry_run), "nothing to rotate")


@command("window", "memgit window", writes=True)
def window(session: Session, dry_run: bool) -> None:
    """List the logs that the next flush would read.

    It first archives old logs, as `rotate` does. This is for a skill that does the flush itself, as Aeon's does, and
    ends with `stamp`.
    """
    result = session.store.window(dry_run=dry_run)
    if session.json(result):
        return
    _show_window(session, result.window)
    for change in result.changes:
        session.change(change)
    for budget in result.budgets:
        is_over = budget.excess > 0 and budget.force != "advice"
        warning = ": OVER BUDGET" if is_over else ""
        session.say(f"{budget.path} size: {budget}{warning}")
        if budget.unit == Unit.LINE_LENGTH and budget.excess:
            sizes = [f"{long.line}: {long.characters}" for long in result.long_lines if long.path == budget.path]
            session.say(f"Lines over {budget.limit} chars (line: chars), longest first: {', '.join(sizes)}")
    session.remarks(result)


def _show_window(session: Session, found: Window) -> None:
    session.say("SCAN WINDOW for memory-flush")
    session.say(f"Watermark: {found.watermark or 'none'} (source: {found.watermark_from})")
    clamped = "   [CLAMPED]" if found.clamped else ""
    session.say(f"Scan start: {found.start}   Today: {found.end}{clamped}")
    if found.skipped:
        days = ", ".join(map(str, found.skipped))
        read_them = Command("memgit", "flush", "--since", found.skipped[0])
        session.say(session.advice(Remedy(f"Skipped: {days}. ", read_them, " reads them.")))
    ending = ":" if found.logs else "."
    session.say(f"{counted(len(found.logs), 'log')} to read{ending}")
    for path in found.logs:
        session.say(f"  {path}")


@command("stamp", "memgit stamp", writes=True)
def stamp(session: Session, dry_run: bool) -> None:
    """Record that the logs have been read up to today.

    The next flush starts from today. `flush` does this by itself.
    """
    result = session.store.stamp(dry_run=dry_run)
    if not session.json(result):
        verb = "Would stamp" if dry_run else "Stamped"
        session.say(f"{verb} last_consolidated={result.last_consolidated}")
        session.remarks(result)


@command("idle", "memgit idle || memgit flush")
def idle(session: Session) -> int:
    """Exit 0 if a flush could be skipped, and 1 if not."""
    found = session.store.idle()
    if not session.json(found):
        verdict = "IDLE" if found.idle else "NOT IDLE"
        session.say(f"{verdict}: {found.reason}")
    return 0 if found.idle else 1
