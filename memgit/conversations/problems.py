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
    message = "rows that are damaged or in an unknown format were left out"
    _tell(problems, Finding(_NOT_UNDERSTOOD, "warning", path, None, message, "if the host is new, upgrade memgit"))


def tell_too_long(problems: list[Finding], path: str) -> None:
    message = f"rows of over {MAX_ROW_BYTES >> 20} MB were left out"
    _tell(problems, Finding(_UNREADABLE, "warning", path, None, message))


def _tell(problems: list[Finding], finding: Finding) -> None:
    if finding not in problems:
        problems.append(finding)
