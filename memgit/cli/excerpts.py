"""Commands for the excerpts that memgit keeps of conversations."""

from typing import TYPE_CHECKING

import click

from memgit.cli.options import Session, command, shared_options

if TYPE_CHECKING:
    from memgit import ExcerptsResult


@click.group("excerpts", epilog="\b\nExample:\n  memgit excerpts keep")
@shared_options
def excerpts() -> None:
    """Keep or delete the quotes that memgit has of conversations.

    Hosts delete old conversations. So memgit keeps a short excerpt of the message that an entry came from, with
    secrets hidden. Excerpts stay on this machine, unless a setting shares them.
    """


@command("keep", "memgit excerpts keep", writes=True, group=excerpts)
def keep(session: Session, dry_run: bool) -> None:
    """Quote each entry's message, before the host deletes it.

    Hooks, MCP, `add` and `edit` keep an excerpt as they write. This is for the entries that were written without
    them, and for the messages that make an entry stale.
    """
    result = session.store.keep_excerpts(dry_run=dry_run)
    _show(session, result, "would keep" if dry_run else "kept", "nothing more to keep")


@command("purge", "memgit excerpts purge conversation:ID\nmemgit excerpts purge --all", writes=True, group=excerpts)
@click.argument("ref", required=False)
@click.option("--all", "everything", is_flag=True, help="Purge every excerpt in this repository.")
def purge(session: Session, ref: str | None, everything: bool, dry_run: bool) -> None:
    """Delete the excerpts of a message, a conversation, or all.

    This cannot be undone. The entries stay, and so do the host's own transcripts.
    """
    result = session.store.purge_excerpts(ref, everything=everything, dry_run=dry_run)
    _show(session, result, "would purge" if dry_run else "purged", "nothing to purge")


def _show(session: Session, result: "ExcerptsResult", verb: str, nothing: str) -> None:
    if session.json(result):
        return
    for ref in result.turns:
        session.say(f"{verb} {ref}")
    if not result.turns:
        session.say(nothing)
    session.remarks(result)
