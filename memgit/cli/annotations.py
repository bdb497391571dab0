"""Findings as GitHub Actions annotations. Whatever they quote stays text."""

from memgit.model import Finding

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_PROPERTY = {**_IN_MESSAGE, ":": "%3A", ",": "%2C"}


def format_annotation(finding: Finding, prefix: str) -> str:
    """`prefix` leads from the top of the repository to the store."""
    properties = {
        "file": finding.path and prefix + finding.path,
        "line": finding.line,
        "title": f"memgit {finding.code}",
    }
    listed = ",".join(
        f"{key}={str(value).translate(str.maketrans(_IN_PROPERTY))}" for key, value in properties.items() if value
    )
    message = f"{finding.message}\nFix: {finding.fix}" if finding.fix else finding.message
    return f"::{_COMMANDS[finding.level]} {listed}::{message.translate(str.maketrans(_IN_MESSAGE))}"
