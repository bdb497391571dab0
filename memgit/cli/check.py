"""The `check` command."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from itertools import zip_longest
from typing import TYPE_CHECKING

import click

from memgit.cli.annotations import annotate, format_option
from memgit.cli.options import Session, command
from memgit.messages import counted, place
from memgit.remedies import Command, Remedy

if TYPE_CHECKING:
    from collections.abc import Sequence

    from memgit.commands.check.command import CheckResult
    from memgit.model import Finding

_MAX_ALIKE = 5


@command("check", "memgit check\nmemgit check --range origin/main..HEAD --format github", writes=True)
@click.option("--staged", is_flag=True, help="Check what is staged, and not the work tree.")
@click.option("--range", "span", metavar="A..B", help="Check the commits that B has and A lacks.")
@click.option("--fix", is_flag=True, help="Join repeated sections, drop repeated entries, and mend the index.")
@click.option("--restore", is_flag=True, help="Put back what was lost, and keep what was written since.")
@click.option("--file", metavar="PATH", help="Restore only this file. AGENTS.md and its kin have to be named so.")
@click.option("--accept", is_flag=True, help="Record that the faults were meant. This never covers a secret.")
@format_option
def check(
    session: Session,
    staged: bool,
    span: str | None,
    fix: bool,
    restore: bool,
    accept: bool,
    file: str | None,
    style: str,
    dry_run: bool,
) -> int:
    """Find secrets, lost text and other damage to the files.

    Exits 1 if any finding is an error. Only a fault that is new or has got worse is an error, and an older one is a
    warning.

    A loss that memgit found in the agent's edits stays an error until you --restore or --accept it. A large loss that
    plain git committed stays a warning until then. For other losses in git's history, give --range as well.
    """
    from memgit.cli.nearby import Stores
    from memgit.projects.joining import noting_unchecked

    stores = Stores.alone(session) if fix or restore or accept else Stores.nearby(session, own_only=True)

    def run(one: Session) -> CheckResult:
        result = one.store.check(
            staged=staged, range=span, fix=fix, restore=restore, accept=accept, file=file, dry_run=dry_run
        )
        return result if style == "github" else noting_unchecked(result, stores.left_out)

    reading = stores.ask(run)
    if not reading.json(failure_level="error"):
        for one, result in reading:
            for change in result.changes:
                one.change(change)
            one.remarks(replace(result, findings=()))
            report_findings(one, result.findings, style, span, offers_accept=not accept)
    is_ok = reading.answers.is_complete and all(result.ok for result in reading.values)
    return 0 if is_ok else 1


def report_findings(
    session: Session,
    findings: Sequence[Finding],
    style: str = "text",
    span: str | None = None,
    *,
    offers_accept: bool = True,
) -> None:
    from memgit.gate.registry import LOSS_CODES

    if style == "github":
        annotate(session, findings)
    else:
        _print_findings(session, findings)
    errors = [finding for finding in findings if finding.level == "error"]
    session.say(_tally(len(errors), len(findings) - len(errors)))
    if offers_accept and any(finding.code in LOSS_CODES for finding in errors):
        scope = ["--range", span] if span else []
        hint = Remedy("if the loss was meant, ", Command("memgit", "check", *scope, "--accept"), " records that")
        session.remark(hint, "hint")


def _tally(errors: int, warnings: int) -> str:
    parts = []
    if errors:
        parts.append(counted(errors, "error"))
    if warnings:
        parts.append(counted(warnings, "warning"))
    return ", ".join(parts) or "no findings"


def _print_findings(session: Session, findings: Sequence[Finding]) -> None:
    """Print every error, and the first few warnings of each code in a file."""
    warnings: Counter[tuple[str, str | None]] = Counter()
    for finding, following in zip_longest(findings, findings[1:]):
        if finding.level != "error":
            warnings[finding.code, finding.path] += 1
            if warnings[finding.code, finding.path] > _MAX_ALIKE:
                continue
        where = f"{place(finding.path, finding.line)}: " if finding.path else ""
        colour = "red" if finding.level == "error" else "yellow"
        session.say(f"{finding.message} [{finding.code}]", lead=f"{where}{finding.level}: ", colour=colour)
        if finding.fix and not _shares_fix(finding, following):
            session.say(f"  fix: {finding.fix}")
    for (code, path), count in warnings.items():
        if count > _MAX_ALIKE:
            session.say(f"{path}: and {count - _MAX_ALIKE} more [{code}]; --json lists them all")


def _shares_fix(finding: Finding, following: Finding | None) -> bool:
    """One command restores all the logs that a change deleted, so it is printed once, after the last."""
    if following is None:
        return False
    return finding.code == following.code == "log-deleted" and finding.fix == following.fix
