"""Findings as GitHub Actions annotations."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from collections.abc import Iterable

    from memgit.cli.options import Session
    from memgit.model import Finding

format_option = click.option(
    "--format", "style", type=click.Choice(["text", "github"]), default="text", help="How to print findings."
)

_ANNOTATION_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
# How a runner wants the characters escaped that would end a part of an annotation.
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotate(session: Session, findings: Iterable[Finding]) -> None:
    """Print GitHub Actions annotations. Whatever they quote stays text."""
    repo = session.workspace().repo
    prefix = repo.prefix if repo else ""
    for finding in findings:
        # `session.say` would disarm the annotation itself, so only its parts are made safe.
        properties = {}
        if finding.path:
            properties["file"] = prefix + session.safe(finding.path)
        if finding.line:
            properties["line"] = str(finding.line)
        properties["title"] = f"memgit {finding.code}"
        listed = ",".join(f"{name}={value.translate(_IN_PROPERTY)}" for name, value in properties.items())
        message = session.safe(finding.message)
        if finding.fix:
            message += f"\nFix: {session.safe(finding.fix)}"
        click.echo(f"::{_ANNOTATION_LEVELS[finding.level]} {listed}::{message.translate(_IN_MESSAGE)}")
