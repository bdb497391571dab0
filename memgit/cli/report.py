"""`report`."""

from contextlib import suppress
from datetime import date
from pathlib import Path

import click

from memgit.cli.options import Session, command, parse_day
from memgit.errors import MemgitError
from memgit.remedies import Command, Remedy

_DEFAULT_OUTPUT = "memgit-report.html"


@command("report", "memgit report --since 2026-01-05 -o week.html")
@click.option("-o", "--output", metavar="FILE", help=f"Where to write it; - prints it. Default: {_DEFAULT_OUTPUT}.")
@click.option(
    "--since",
    type=parse_day,
    metavar="DATE",
    help="The first day whose changes are shown. Default: the week up to the latest change.",
)
def report(session: Session, output: str | None, since: date | None) -> None:
    """Write one HTML page that shows the memory, its history and what needs attention.

    The page needs no network or server. With --json, print its data, and write it only if -o is given.

    A page shows one store. In a checkout it leaves out Claude Code's private memory of the project, and prints the
    command that reports on that.
    """
    if output == "-":
        if session.as_json:
            raise click.UsageError("--json and -o - both print; give one of them.")
        page = session.store.report(output=None, since=since).page
        # The page is safe to print as it is, and its policy holds only for these exact bytes.
        click.echo(page.encode(), nl=False)
        return
    if session.as_json:
        session.json(session.store.report(output=output, since=since))
    else:
        _write_page(session, output or _DEFAULT_OUTPUT, since)


def _write_page(session: Session, output: str, since: date | None) -> None:
    from memgit.cli.nearby import Stores
    from memgit.commands.coverage import NO_MEMORY

    written = session.store.report(output=output, since=since)
    session.say(str(written.output))
    stores = Stores.nearby(session)
    shown, *rest = stores.all
    others = [store for store in rest if store.has_memory]
    if others:
        session.remark(f"the page shows {stores.describe(shown)}{'' if shown.has_memory else ', which is empty'}")
    else:
        session.findings(finding for finding in written.findings if finding.code == NO_MEMORY)
    for store in others:
        # In the checkout, an agent's `git add -A` would publish what is not the repository's.
        page = [] if store.is_own else ["-o", store.root / _DEFAULT_OUTPUT]
        hint = Remedy(f"for {stores.describe(store)}, run ", Command("memgit", "report", *page))
        stores.sessions[store].remark(hint, "hint")
    # The page is written, even if git refuses to work in its folder.
    with suppress(MemgitError):
        _mention_if_git_would_add(session, Path(output).resolve())


def _mention_if_git_would_add(session: Session, page: Path) -> None:
    from memgit.git.repo import find_repo

    repo = find_repo(page.parent, session.env)
    if repo is None or not repo.list_files("--others", "--exclude-standard", under=[page.name]):
        return
    own = session.workspace().repo
    where = f"git does not ignore the page, so `git add -A` in {session.shortened(repo.top)} would commit it"
    if own and own.top == repo.top:
        session.remark(where)
    else:
        session.remark(f"{where}, and with it memory that this repository does not hold", "warning")
        session.remark("move the page, or name a file outside the repository with -o", "hint")
