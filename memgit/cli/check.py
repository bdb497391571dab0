"""The `check` command."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from itertools import zip_longest
from typing import TYPE_CHECKING

import click

from memgit.cli.options import Session, command
from memgit.messages import counted, place
from memgit.remedies import Command, Remedy, for_folder

if TYPE_CHECKING:
    from collections.abc import Sequence

    from memgit.model import Finding

_MAX_ALIKE = 5


@command("check", "memgit check\nmemgit check --range origin/main..HEAD --format github", writes=True)
@click.option("--staged", is_flag=True, help="Check what is staged, and not the work tree.")
@click.option("--range", "span", metavar="A..B", help="Check the commits that B has and A lacks.")
@click.option("--fix", is_flag=True, help="Join repeated sections, drop repeated entries and list orphan topics.")
@click.option("--restore", is_flag=True, help="Put back what was lost, and keep what was written since.")
@click.option("--accept", is_flag=True, help="Record that the violations, except secrets, were meant.")
@click.option("--format", "style", type=click.Choice(["text", "github"]), default="text", help="How to print findings.")
def check(
    session: Session, staged: bool, span: str | None, fix: bool, restore: bool, accept: bool, style: str, dry_run: bool
) -> int:
    """Find secrets, losses and other faults in memory.

    Exits 1 if any finding is an error. Only a new or worsened fault is one, and a loss that was
    captured stays one until it is restored or accepted.
    """
    result = session.store.check(staged=staged, range=span, fix=fix, restore=restore, accept=accept, dry_run=dry_run)
    if session.json(result):
        return int(not result.ok)
    for change in result.changes:
        session.change(change)
    session.remarks(replace(result, findings=()))
    report_findings(session, result.findings, style, span, offers_accept=not accept)
    return int(not result.ok)


def report_findings(
    session: Session,
    findings: Sequence[Finding],
    style: str = "text",
    span: str | None = None,
    *,
    offers_accept: bool = True,
) -> None:
    from memgit.commands.check.findings import folder_for_commands
    from memgit.gate.registry import LOSS_CODES

    (_annotate if style == "github" else _print_findings)(session, findings)
    errors = [finding for finding in findings if finding.level == "error"]
    counts = {"error": len(errors), "warning": len(findings) - len(errors)}
    session.say(", ".join(counted(count, level) for level, count in counts.items() if count) or "no findings")
    if offers_accept and any(finding.code in LOSS_CODES for finding in errors):
        scope = ["--range", span] if span else []
        hint = Remedy("if the loss was meant, ", Command("memgit", "check", *scope, "--accept"), " records that")
        session.remark(for_folder(hint, folder_for_commands(session.workspace())), "hint")


def _print_findings(session: Session, findings: Sequence[Finding]) -> None:
    """Print every error and the first few warnings of each kind in a file. A shared fix comes once, last."""
    shown: Counter[tuple[str, str | None]] = Counter()
    for finding, following in zip_longest(findings, findings[1:]):
        shown[finding.code, finding.path] += finding.level != "error"
        if shown[finding.code, finding.path] > _MAX_ALIKE:
            continue
        where = f"{place(finding.path, finding.line)}: " if finding.path else ""
        colour = "red" if finding.level == "error" else "yellow"
        session.say(f"{finding.message} [{finding.code}]", lead=f"{where}{finding.level}: ", colour=colour)
        is_shared = following and finding.code == following.code == "log-deleted" and finding.fix == following.fix
        if finding.fix and not is_shared:
            session.say(f"  fix: {finding.fix}")
    for (code, path), count in shown.items():
        if count > _MAX_ALIKE:
            session.say(f"{path}: and {count - _MAX_ALIKE} more [{code}]; --json lists them all")


def _annotate(session: Session, findings: Sequence[Finding]) -> None:
    from memgit.cli.annotations import format_annotation

    repo = session.workspace().repo
    for finding in findings:
        # Printing for people disarms workflow commands, so only the parts pass through it.
        path, message, fix = (text and session.safe(text) for text in (finding.path, finding.message, finding.fix))
        safe = replace(finding, path=path, message=message or "", fix=fix)
        click.echo(format_annotation(safe, repo.prefix if repo else ""))
