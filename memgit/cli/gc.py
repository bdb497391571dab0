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
    """Drop what has expired, drain the queue, merge duplicates, and make room.

    In a Hermes home this also prunes episodes after 90 days, and deletes transcripts after 180, which cannot be
    undone. Exits 1 if a file is still at its limit.
    """
    result = session.store.gc(judging=judging, dry_run=dry_run)
    if not session.json(result):
        for change in result.changes:
            if change.op != "note":
                session.change(change)
        for path in result.transcripts_pruned if result.dry_run else ():
            session.say(f"delete {path}", lead="would ", colour="yellow")
        session.say(_summarise(result))
        session.remarks(result)
    only_asked = result.dry_run and not dry_run
    return result, int(bool(result.over_limit) and not only_asked)


def _summarise(result: GcResult) -> str:
    pruned = len(result.episodes_pruned) + len(result.transcripts_pruned)
    parts = [f"{counted(result.removed, 'entry')} removed", f"{result.drained} drained"]
    parts += [f"{result.consolidated} merged"] * bool(result.consolidated)
    parts += [f"{result.relocated} moved"] * bool(result.relocated)
    parts += [f"{counted(len(result.themes_added), 'tag')} added"] * bool(result.themes_added)
    parts += [f"{counted(pruned, 'file')} pruned"]
    if result.dry_run:
        return f"dry run: {', '.join(parts)}"
    is_routine = all(finding.level == "note" for finding in result.findings)
    return f"{'routine pass' if is_routine else 'needs attention'}: {', '.join(parts)}"
