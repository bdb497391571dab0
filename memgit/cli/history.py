"""Commands that look back."""

from typing import TYPE_CHECKING

import click

from memgit.cli.options import Session, at_option, command, limit_option

if TYPE_CHECKING:
    from memgit.commands.blame import BlamedEntry
    from memgit.history.provenance import Origin

_SIGNS = {"added": ("+", "green"), "removed": ("-", "red"), "moved": (">", "blue")}


@command("log", 'memgit log "port 8443"')
@click.argument("entry", required=False)
@limit_option(50, "commits")
def log(session: Session, entry: str | None, limit: int) -> None:
    """Show what changed in memory, entry by entry, newest first.

    With ENTRY, show the life of that one, even if it has been removed.
    """
    revisions = session.store.log(entry, limit=limit + 1 if limit else 0)
    shown = revisions[: limit or None]
    if session.json({"commits": shown, "more": len(revisions) > len(shown)}):
        return
    for revision in shown:
        subject = revision.subject.removeprefix("memory: ")
        session.say(f"{revision.date} {subject}", lead=f"{revision.commit[:7]} ", colour="yellow", fit=True)
        for change in revision.entries:
            sign, colour = _SIGNS.get(change.action, ("~", "cyan"))
            where = f" (now in {change.path})" if change.action == "moved" else ""
            session.say(change.text + where, lead=f"  {sign} {change.id} ", colour=colour, fit=True)
            if change.was:
                session.say(change.was, lead=f"{'was':>15} ", fit=True)
        if revision.entries and revision.sources:
            session.say(", ".join(revision.sources), lead=f"{'from':>15} ", fit=True)
    if len(revisions) > len(shown):
        session.remark("there is more; `-n 0` shows it all")


@command("source", "memgit source logs/2026-01-05#deploy")
@click.argument("ref", metavar="REF|ENTRY")
def source(session: Session, ref: str) -> None:
    """Print the evidence that a ref names, or that an entry came from.

    Looks in the live log, then the monthly archive, then git history. Exits 1 if it is in none,
    and 2 if the argument is neither a ref nor an entry.
    """
    passages = session.store.source(ref)
    if session.json({"sections": passages}):
        return
    shown = None
    for passage in passages:
        place = f"{passage.commit[:7]}:{passage.path}" if passage.commit else passage.path
        if shown:
            session.say()
        if (passage.ref, place) != shown:
            session.say(lead=f"# {passage.ref} (from {place})", colour="yellow")
        session.say(passage.text)
        shown = passage.ref, place
    if passages[0].basis == "inferred":
        session.remark("no source was recorded for this entry, so this origin is inferred")


@command("blame", "memgit blame memory/MEMORY.md:58")
@click.argument("target", metavar="[PATH|ENTRY]", required=False)
@at_option
def blame(session: Session, target: str | None, at: str | None) -> None:
    """Trace entries to the commits that wrote them and the logs behind them.

    One entry is shown in full, with its rewordings and the lines that support it.
    """
    found = session.store.blame(target, at=at)
    if session.json(found):
        return
    for entry in found.entries:
        if len(found.entries) == 1:
            _show_trace(session, entry)
            continue
        origin = entry.origins[0] if entry.origins else None
        session.say(f"{entry.where}  {entry.text}", lead=f"{entry.id}  ", colour="cyan", fit=True)
        first = entry.history[-1] if entry.history and entry.complete else None
        written = (
            "unknown" if not first else f"{first.commit[:7]} {first.date}" if first.commit else "since the last commit"
        )
        evidence = f"{origin.ref} ({_basis(origin)})" if origin else "unknown"
        session.say(f"written {written}, from {evidence}", lead=" " * 13)
    session.findings(found.findings)


def _show_trace(session: Session, entry: "BlamedEntry") -> None:
    session.say(f"{entry.where}  {entry.text}", lead=f"{entry.id}  ", colour="cyan")
    for version in entry.history:
        what = f"in {version.path}" if version.action == "moved" else version.text
        lead = f"  {_short(version.commit)} "
        session.say(f"{version.date} {version.action:8} {what}", lead=lead, colour="yellow", fit=True)
    for number, origin in enumerate(entry.origins):
        heading = f', "{origin.heading}"' if origin.heading else ""
        session.say(
            f"{origin.ref}{heading} ({_basis(origin)})", lead="  or   " if number else "  from ", colour="green"
        )
        for line in () if number else origin.lines:
            session.say(line, lead="    | ", fit=True)
    if not entry.origins:
        session.say("unknown", lead="  from ")


def _short(commit: str | None) -> str:
    return commit[:7] if commit else "0000000"


def _basis(origin: "Origin") -> str:
    if origin.basis == "recorded" and origin.supported is False:
        return "recorded, but it does not say this" if origin.heading is not None else "recorded, but missing"
    return origin.basis
