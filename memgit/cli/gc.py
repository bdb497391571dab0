"""The `gc` command and its short report."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memgit.cli.judging import judged
from memgit.cli.options import Session, command
from memgit.messages import counted

if TYPE_CHECKING:
    from memgit.engine.judging import Judging
    from memgit.upkeep.gc.command import GcResult


@command("gc", "memgit gc --dry-run", writes=True)
@judged
def gc(session: Session, judging: Judging, dry_run: bool) -> tuple[GcResult, int]:
    """Drop expired entries, merge duplicates, and make room.

    Only an entry that opens with a date and a category, such as [2026-01-05][tmp], can expire. What is removed from
    memory stays in history. Exits 1 if a file is still at its limit.

    In a Hermes home, it also stores the entries that wait in the queue, and removes episodes after 90 days. It
    deletes transcripts after 180 days, which cannot be undone.
    """
    result = session.store.gc(judging=judging, dry_run=dry_run)
    if not session.json(result):
        for change in result.changes:
            # The note is the gc log's own summary, which the last line repeats.
            if change.op != "note":
                session.change(change)
        if result.dry_run:
            for path in result.transcripts_pruned:
                session.say(f"delete {path}", lead="would ", colour="yellow")
        session.say(_summarise(result))
        session.remarks(result)
    # With `--questions` alone the run only asks, and the answers may yet make room.
    only_asked = result.dry_run and not dry_run
    has_failed = bool(result.over_limit) and not only_asked
    return result, 1 if has_failed else 0


def _summarise(result: GcResult) -> str:
    parts = [f"{counted(result.removed, 'entry')} removed"]
    if result.drained:
        parts.append(f"{result.drained} taken from the queue")
    if result.consolidated:
        parts.append(f"{result.consolidated} merged")
    if result.relocated:
        parts.append(f"{result.relocated} moved")
    if result.themes_added:
        parts.append(f"{counted(len(result.themes_added), 'tag')} added")
    pruned = len(result.episodes_pruned) + len(result.transcripts_pruned)
    parts.append(f"{counted(pruned, 'file')} pruned")

    if result.dry_run:
        verdict = "dry run"
    elif all(finding.level == "note" for finding in result.findings):
        verdict = "routine pass"
    else:
        verdict = "needs attention"
    return f"{verdict}: {', '.join(parts)}"
