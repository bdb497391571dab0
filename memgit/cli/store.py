"""Commands for the store as a whole."""

from typing import TYPE_CHECKING

import click

from memgit.cli.options import Session, command, source_option
from memgit.messages import counted
from memgit.store.layout_files import layout_names

if TYPE_CHECKING:
    from memgit.status.command import Status


@command("init", "memgit --root ~/.hermes init", writes=True)
@click.option(
    "--layout",
    type=click.Choice(layout_names()),
    help="The host whose files these are. Default: detected.",
)
def init(session: Session, layout: str | None, dry_run: bool) -> None:
    """Adopt the memory files where they are.

    Joins the enclosing git repository, or creates one. Run it again with --layout to correct the
    layout; no file or history is lost.
    """
    from memgit.cli.coverage import show_coverage

    session.root = session.named_root or "."
    result = session.store.init(layout=layout, dry_run=dry_run)
    session.result(result, f"already initialised, with the {result.layout} layout")
    if not session.as_json:
        show_coverage(session, result)


@command("status", "memgit status")
def status(session: Session) -> None:
    """Show what was found, budgets, the flush window, verdicts, uncommitted edits, losses and what waits."""
    from memgit.cli.nearby import Stores
    from memgit.engine.workspace import explains_os_errors
    from memgit.status.command import status as read_status

    reading = Stores.nearby(session).ask(lambda one: explains_os_errors(read_status)(one.workspace(), one.project))
    if not reading.json():
        for one, found in reading:
            _show_status(one, found)


def _show_status(session: Session, found: "Status") -> None:
    from memgit.cli.coverage import show_coverage
    from memgit.commands.verify.verdicts import describe_counts

    session.say(f"{found.layout} layout in {found.root}: {counted(found.entries, 'entry')}")
    show_coverage(session, found)
    for path in dict.fromkeys(budget.path for budget in found.budgets):
        budgets = [budget for budget in found.budgets if budget.path == path]
        origins = ", ".join(dict.fromkeys(budget.origin for budget in budgets))
        session.say(f"{path}: {'; '.join(map(str, budgets))} (limits: {origins})")
    if not found.files:
        _show_waiting(session, found)
        session.findings(found.findings)
        return
    window = found.window
    if window and (found.budgets or window.logs):
        state = "idle" if found.idle else f"last flush {window.watermark or 'never'}"
        clamp = ", clamped" if window.clamped else ""
        session.say(f"window: {window.start} to {window.end}{clamp}, {counted(len(window.logs), 'log')} ({state})")
    if counts := describe_counts(found.verdicts):
        session.say(f"verify: {counts}")
    session.say(f"uncommitted: {', '.join(found.uncommitted) or 'nothing'}")
    _show_waiting(session, found)
    session.findings(found.findings)


def _show_waiting(session: Session, found: "Status") -> None:
    for waiting in found.waiting:
        session.say(str(waiting))
    for fix in dict.fromkeys(waiting.fix for waiting in found.waiting):
        session.remark(fix, "hint")


@command("commit", "memgit commit --source logs/2026-01-05#deploy", writes=True)
@click.option("-m", "--message", help="The subject. Default: a summary of the changed entries.")
@source_option
def commit(session: Session, message: str | None, sources: tuple[str, ...], dry_run: bool) -> int:
    """Commit edits that were made to memory files directly.

    Every other writer does this first. Exits 1 if a file with a secret had to be held back.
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
    """Let through one value that was mistaken for a secret.

    FINGERPRINT is in the refusal. The value itself can then be committed and printed.
    """
    session.result(session.store.allow(fingerprint, reason=reason, dry_run=dry_run), "already allowed")
