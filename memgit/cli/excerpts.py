"""Commands for the excerpts that memgit keeps of conversations."""

from contextlib import suppress
from typing import TYPE_CHECKING

import click

from memgit.cli.options import Session, command, shared_options
from memgit.errors import MemgitError
from memgit.remedies import Command, Remedy, for_folder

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
    _point_to_other_stores(session, "keep", dry_run=dry_run)


@command("purge", "memgit excerpts purge conversation:ID\nmemgit excerpts purge --all", writes=True, group=excerpts)
@click.argument("ref", required=False)
@click.option("--all", "everything", is_flag=True, help="Purge every excerpt in this repository.")
def purge(session: Session, ref: str | None, everything: bool, dry_run: bool) -> None:
    """Delete the excerpts of a message, a conversation, or all.

    This cannot be undone. The entries stay, and so do the host's own transcripts.
    """
    result = session.store.purge_excerpts(ref, everything=everything, dry_run=dry_run)
    _show(session, result, "would purge" if dry_run else "purged", "nothing to purge")
    _point_to_other_stores(session, "purge", ref or "--all", dry_run=dry_run)


def _show(session: Session, result: "ExcerptsResult", verb: str, nothing: str) -> None:
    if session.json(result):
        return
    for ref in result.turns:
        session.say(f"{verb} {ref}")
    if not result.turns:
        session.say(nothing)
    session.remarks(result)


def _point_to_other_stores(session: Session, action: str, *arguments: str, dry_run: bool) -> None:
    """`blame` reads all the stores of a checkout, so a user would expect this to have covered them all too."""
    again = Command("memgit", "excerpts", action, *arguments, *(["--dry-run"] if dry_run else []))
    # The work is done, and broken settings, which a purge does not read, must not make it seem to have failed.
    with suppress(MemgitError):
        others = _find_uncovered(session, is_purge=action == "purge")
        if others:
            session.remark(f"this covered only the store in {session.store.root}")
        for other in others:
            hint = Remedy("the project has another store; to cover it too, run ", other.ready_to_write(again))
            session.remark(for_folder(hint, other.folder_for_commands()), "hint")


def _find_uncovered(session: Session, *, is_purge: bool) -> list[Session]:
    from memgit.cli.nearby import Stores

    stores = Stores.nearby(session)
    others = [stores.sessions[store] for store in stores.all[1:]]
    if not is_purge:
        return others
    # A purge takes the excerpts of its whole repository, and a store without a repository has none.
    purged = session.workspace().require_repo().top
    return [other for other in others if (repo := other.workspace().repo) and repo.top != purged]
