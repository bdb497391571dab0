"""Commands for the store as a whole."""

from typing import TYPE_CHECKING

import click

from memgit.cli.options import Session, command, source_option
from memgit.messages import counted
from memgit.store.layout_files import layout_names

if TYPE_CHECKING:
    from memgit.status.command import Status
    from memgit.store.window import Window


@command("init", "memgit --root ~/.hermes init", writes=True)
@click.option(
    "--layout",
    type=click.Choice(layout_names()),
    help="The host whose files these are. Default: detected.",
)
def init(session: Session, layout: str | None, dry_run: bool) -> None:
    """Start keeping the history of the memory files here.

    Commits them as they are, in the git repository around them or in a new one. `verify`, `blame` and `search` also
    work without this.

    The layout says which files are memory. If the wrong one was detected, run this again with --layout. No file or
    history is lost.
    """
    from memgit.cli.coverage import show_coverage

    session.root = session.named_root or "."
    result = session.store.init(layout=layout, dry_run=dry_run)
    session.result(result, f"already initialised, with the {result.layout} layout")
    if not session.as_json:
        show_coverage(session, result)


@command("status", "memgit status")
def status(session: Session) -> None:
    """Sum up the memory, and what needs attention.

    Shows which files were found, their sizes against their budgets, the counts of `verify`, edits that are not
    committed, and what waits to be done. Changes nothing.
    """
    from memgit.api import status_against
    from memgit.cli.nearby import Stores

    reading = Stores.to_read(session).ask(lambda one: status_against(one.store, one.project))
    if not reading.json():
        for one, found in reading:
            _show_status(one, found)


def _show_status(session: Session, found: "Status") -> None:
    from memgit.cli.coverage import show_coverage
    from memgit.commands.verify.verdicts import describe_counts

    session.say(f"{found.layout} layout in {session.shortened(found.root)}: {counted(found.entries, 'entry')}")
    show_coverage(session, found)
    for path in dict.fromkeys(budget.path for budget in found.budgets):
        budgets = [budget for budget in found.budgets if budget.path == path]
        origins = ", ".join(dict.fromkeys(budget.origin for budget in budgets))
        session.say(f"{path}: {'; '.join(map(str, budgets))} (limits: {origins})")
    if not found.files:
        _show_waiting(session, found)
        session.findings(found.findings)
        return
    if found.window and (found.budgets or found.window.logs):
        next_flush = session.advice(_describe_next_flush(found.window, is_idle=found.idle))
        session.say(f"flush (copies lessons from the logs, and trims memory): {next_flush}")
    if counts := describe_counts(found.verdicts, found.possibly_stale):
        session.say(f"verify: {counts}")
    if found.review:
        session.say(f"waiting for `memgit review`: {found.review}")
    session.say(f"uncommitted: {', '.join(found.uncommitted) or 'nothing'}")
    _show_waiting(session, found)
    session.findings(found.findings)


def _describe_next_flush(window: "Window", *, is_idle: bool) -> str:
    last = f"last run {window.watermark}" if window.watermark else "never run"
    if is_idle:
        return f"{last}; nothing to do"
    waiting = counted(len(window.logs), "recent log") if window.logs else "no recent log"
    parts = [last, f"{waiting} to read"]
    if window.skipped:
        older = counted(len(window.skipped), "older log")
        parts.append(f"it skips {older} unless you give it `--since {window.skipped[0]}`")
    return "; ".join(parts)


def _show_waiting(session: Session, found: "Status") -> None:
    for waiting in found.waiting:
        session.say(str(waiting))
    for fix in dict.fromkeys(waiting.fix for waiting in found.waiting):
        session.remark(fix, "hint")


@command("commit", "memgit commit --source logs/2026-01-05#deploy", writes=True)
@click.option("-m", "--message", help="The subject. Default: a summary of the changed entries.")
@source_option
def commit(session: Session, message: str | None, sources: tuple[str, ...], dry_run: bool) -> int:
    """Commit edits that were made directly to the memory files.

    Every command that changes memory does this first. Your other files stay as they are, staged or not. A file that
    holds a secret is left uncommitted, and the exit status is then 1.
    """
    result = session.store.commit(message=message, sources=sources, dry_run=dry_run)
    session.result(result, "nothing to commit")
    if not result.changes:
        from memgit.cli.nearby import Stores

        Stores.alone(session).mention_no_memory()
    holds_secret = any(finding.code in ("secret", "secret-name") for finding in result.findings)
    return 1 if holds_secret else 0


@command("allow", 'memgit allow s3fa91c2e07 --reason "the example key in the manual"', writes=True)
@click.argument("fingerprint")
@click.option("--reason", help="Why this is no secret.")
def allow(session: Session, fingerprint: str, reason: str | None, dry_run: bool) -> None:
    """Allow one value that was mistaken for a secret.

    FINGERPRINT is in the message that reported the secret. The value can then be committed and printed.
    """
    session.result(session.store.allow(fingerprint, reason=reason, dry_run=dry_run), "already allowed")
