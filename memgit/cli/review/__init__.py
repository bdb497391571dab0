"""The `review` command. `listing.py` prints what waits, and `asking.py` goes through it at a terminal."""

import sys
from typing import TYPE_CHECKING

import click

from memgit.cli.nearby import Stores
from memgit.cli.options import Session, command

if TYPE_CHECKING:
    from memgit.review.command import Review


@command("review", "memgit review\nmemgit review --accept", writes=True)
@click.option("--accept", is_flag=True, help="Print the list, and mark all of it as seen.")
def review(session: Session, accept: bool, dry_run: bool) -> None:
    """Go through what changed in memory since your last review, and what is in doubt.

    Shows each change with its evidence, and then what `verify` and `resolve` found, riskiest first. The first review
    covers the last week. At a terminal, one key keeps, undoes, edits or skips each, and you can quit at any time.
    Anywhere else, and with --dry-run, it only prints the list.
    """
    from memgit.cli.review.asking import go_through
    from memgit.cli.review.listing import show_review

    stores = Stores.nearby(session)

    def read(one: Session) -> "Review":
        # Among several stores, one with no history yet must not stop the others.
        accepts = accept and not (stores.labels and one.workspace().repo is None)
        return one.store.review(project=one.project, accept=accepts, dry_run=dry_run)

    reading = stores.ask(read)
    if reading.json():
        return
    asks = sys.stdin.isatty() and sys.stdout.isatty() and not accept and not dry_run
    for one, found in reading:
        if not asks or found.since is None:
            show_review(one, found)
        elif not go_through(one, found):
            return
