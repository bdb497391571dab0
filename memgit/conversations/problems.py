"""Saying that a record was not read. No message quotes it."""

from memgit.model import Finding

MAX_ROW_BYTES = 8 * 2**20
"""Parsing JSON can take 25 times its size in memory."""

_UNREADABLE = "conversations-unreadable"
_NOT_UNDERSTOOD = "conversations-not-understood"


class NotUnderstoodError(ValueError):
    """A row is a message, or may be one, but lacks what a turn needs."""


class TooLongError(ValueError):
    """A row takes `MAX_ROW_BYTES` or more."""


def tell_unreadable(problems: list[Finding], path: str, cause: str | Exception, fix: str | None = None) -> None:
    if isinstance(cause, OSError):
        cause = cause.strerror or cause
    _tell(problems, Finding(_UNREADABLE, "warning", path, None, f"conversations were not read: {cause}", fix))


def tell_not_understood(problems: list[Finding], path: str) -> None:
    _tell(problems, _not_understood(path))


def tell_too_long(problems: list[Finding], path: str) -> None:
    _tell(problems, _too_long(path))


def gaps_in(problems: list[Finding], path: str) -> int:
    """Return a bit for each reason why rows of a record were left out. They would be in any later reading too."""
    return sum(bit for bit, finding in _gaps(path).items() if finding in problems)


def tell_gaps(problems: list[Finding], path: str, gaps: int) -> None:
    """Say again what `gaps_in` found, of a record that is not read again."""
    for bit, finding in _gaps(path).items():
        if gaps & bit:
            _tell(problems, finding)


def is_unreadable(problems: list[Finding], path: str) -> bool:
    """Whether a record had a trouble that may pass, such as a lock."""
    return any(finding.path == path and finding not in _gaps(path).values() for finding in problems)


def _gaps(path: str) -> dict[int, Finding]:
    return {1: _not_understood(path), 2: _too_long(path)}


def _not_understood(path: str) -> Finding:
    message = "parts of a conversation that are damaged or in an unknown format were left out"
    fix = "if your agent was upgraded lately, upgrade memgit too"
    return Finding(_NOT_UNDERSTOOD, "warning", path, None, message, fix)


def _too_long(path: str) -> Finding:
    return Finding(_UNREADABLE, "warning", path, None, f"messages of over {MAX_ROW_BYTES >> 20} MB were left out")


def _tell(problems: list[Finding], finding: Finding) -> None:
    # A new format may trouble thousands of files, and a path is much quicker to compare than a finding.
    if finding not in [told for told in problems if told.path == finding.path]:
        problems.append(finding)
