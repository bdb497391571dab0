"""Commands that look back."""

import click

from memgit.cli.options import Session, command

_SIGNS = {"added": ("+", "green"), "removed": ("-", "red"), "moved": (">", "blue")}


@command("log", "memgit log -n 5")
@click.option("-n", "--limit", type=click.IntRange(0), default=50, help="At most this many commits; 0 for all.")
def log(session: Session, limit: int) -> None:
    """Show what changed in memory, entry by entry, newest first."""
    revisions = session.store.log(limit=limit + 1 if limit else None)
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
@click.argument("ref")
def source(session: Session, ref: str) -> None:
    """Print the evidence that a ref names.

    Looks in the live log, then the monthly archive, then git history. Exits 1 if it is in none,
    and 2 if REF is not a ref.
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
