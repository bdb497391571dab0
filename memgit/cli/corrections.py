"""Commands that put memory right."""

from typing import TYPE_CHECKING

import click

from memgit.cli.elsewhere import pointing_elsewhere, pointing_to_entries
from memgit.cli.judging import judged
from memgit.cli.options import Session, command
from memgit.remedies import Command

if TYPE_CHECKING:
    from memgit.api import Store
    from memgit.cli.nearby import Reading
    from memgit.commands.resolve.command import ResolveResult
    from memgit.commands.resolve.conflicts import Conflict
    from memgit.engine.judging import Judging
    from memgit.history.weighing import Side
    from memgit.model import Result


@command(
    "resolve",
    "memgit resolve\nmemgit resolve --keep m3fa91c2e07\nmemgit resolve m3fa91c2e07 mb07d44a1c9 --compatible",
    writes=True,
)
@click.argument("entries", metavar="[ENTRY ENTRY]", nargs=-1)
@click.option("--keep", metavar="ENTRY", multiple=True, help="Decide a conflict in favour of this entry.")
@click.option("--compatible", is_flag=True, help="Both entries hold; do not list this pair again.")
@judged
def resolve(
    session: Session,
    entries: tuple[str, ...],
    keep: tuple[str, ...],
    compatible: bool,
    judging: "Judging",
    dry_run: bool,
) -> "tuple[Result, int]":
    """Find entries that contradict each other, and settle them.

    Memory changes by itself only where the conflict is certain and the logs decide it. The other conflicts are listed
    with their evidence. If one side is wrong, name the right one with --keep, which removes the other.
    """
    from memgit.cli.nearby import Stores

    if len(entries) not in (0, 2):
        raise click.UsageError("Name two entries, or none.")
    with pointing_to_entries(session, *entries, *keep):
        result = session.store.resolve(*entries, keep=keep, compatible=compatible, judging=judging, dry_run=dry_run)
    if compatible:
        session.result(result, "these are marked as compatible already")
        return result, 0
    stores = Stores.alone(session) if entries or keep else Stores.nearby(session)
    reading = stores.ask(lambda one: result if one.store.root == session.store.root else _list_conflicts(one))
    if not reading.json():
        _show_resolved(session, reading)
    return result, 0


def _list_conflicts(session: Session) -> "ResolveResult":
    """For a store that was not named, which nothing may change and no judge is shown."""
    from memgit.engine.judging import Judging
    from memgit.projects.joining import only_listing

    return only_listing(session.store.resolve(judging=Judging("rules"), dry_run=True))


def _show_resolved(session: Session, reading: "Reading[ResolveResult]") -> None:
    from memgit.commands.coverage import NO_MEMORY

    conflicts = [conflict for result in reading.values for conflict in result.conflicts]
    for one, result in reading:
        for conflict in result.conflicts:
            show_conflict(one, conflict)
            show_ways_out(one, conflict)
        has_no_memory = any(finding.code == NO_MEMORY for finding in result.findings)
        one.result(result, None if conflicts or has_no_memory else "no conflicts found")
    if not all(conflict.recommended for conflict in conflicts):
        session.remark("if one side is wrong, `memgit resolve --help` says how to choose", "hint")


def show_conflict(session: Session, conflict: "Conflict") -> None:
    session.say(lead="conflict" if conflict.certain else "possible conflict", colour="red")
    for side in conflict.sides:
        _show_side(session, side)


def show_ways_out(session: Session, conflict: "Conflict") -> None:
    verdict = f"{conflict.winner}: {conflict.reason}"
    if conflict.settled:
        session.say(verdict, lead="  keep ", colour="green")
        return
    names = [side.name for side in conflict.sides]
    folder = session.folder_for_commands()
    keep_both = Command("memgit", "resolve", *names, "--compatible")
    session.say(f"if both hold: {session.ready_to_write(keep_both).render(folder)}", lead="  ")
    if conflict.recommended:
        session.say(verdict, lead="  recommended ", colour="yellow")
        winner = next(side for side in conflict.sides if side.entry.id == conflict.winner)
        decide = Command("memgit", "resolve", *names, "--keep", winner.name)
        session.say(f"to decide: {session.ready_to_write(decide).render(folder)}", lead="  ")


def _show_side(session: Session, side: "Side") -> None:
    text = session.safe(side.entry.text)
    session.say(f"{side.entry.where}  {text}", lead=f"  {side.entry.id}  ", colour="cyan", fit=True)
    session.say(side.summary, lead="    ")
    for line in side.lines:
        session.say(line, lead="    | ", fit=True)
    if side.later:
        session.say(side.later.summary, lead="    ")
        session.say(side.later.line, lead="    | ", fit=True)


@command(
    "undo",
    'memgit undo "port 8443"\n'
    "memgit undo 3fa91c2 --file memory/MEMORY.md\n"
    'memgit undo "port 8443" --to 2026-01-05\n'
    "memgit undo --source logs/2026-01-05#deploy --inferred --dry-run",
    writes=True,
)
@click.argument("target", required=False)
@click.option("--source", metavar="REF", help="Take back all that came from this log section or conversation.")
@click.option("--inferred", is_flag=True, help="With --source, also what only seems to come from it. Try --dry-run.")
@click.option("--file", metavar="PATH", help="Only the changes to this file.")
@click.option("--to", metavar="WHEN", help="Put one entry or --file back as it was at this commit, or on this day.")
@click.option("--partial", is_flag=True, help="Undo the rest even if some entries have changed since.")
def undo(
    session: Session,
    target: str | None,
    source: str | None,
    inferred: bool,
    file: str | None,
    to: str | None,
    partial: bool,
    dry_run: bool,
) -> None:
    """Take back a change, and keep all that came after it.

    TARGET is a commit, a run, or an ENTRY for its last change. A run is all the commits of one command, and its id is
    in their Memory-Run trailer. `memgit log` lists the commits.

    It makes new commits, so an undo can be undone. Logs keep every line. If an entry has changed again since, undo
    names it and changes nothing, unless you give --partial.

    Undoing a flush takes back what it did to entries. The logs that it archived stay whole in their archive files,
    and the date of the last flush stays too.
    """
    from memgit.undo.lasting import DATE_STAYS, STAYS_ARCHIVED

    def look_up(store: "Store", target: str | None) -> object:
        return store.undo(target, source=source, partial=True, to=to, dry_run=True)

    with pointing_elsewhere(session, look_up, [target]):
        result = session.store.undo(
            target, source=source, inferred=inferred, file=file, partial=partial, to=to, dry_run=dry_run
        )
    is_of_upkeep = any(finding.code in (STAYS_ARCHIVED, DATE_STAYS) for finding in result.findings)
    session.result(result, "there is no change to an entry to take back" if is_of_upkeep else "nothing to undo")
