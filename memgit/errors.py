"""Expected failures. Anything else that escapes is a bug."""

from collections.abc import Iterable


class MemgitError(Exception):
    """A failure with a stable `code`, a `message` for people, and `hints` on what to try."""

    def __init__(self, code: str, message: str, *hints: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hints = tuple(hint for hint in hints if hint)


class UsageError(MemgitError):
    """An argument that could never be right, whatever the store holds."""


class NotFoundError(MemgitError):
    """An entry, source or revision that the store does not have."""


class RefusedError(MemgitError):
    """A write that would do harm. Nothing was changed."""


class GitError(MemgitError):
    """Git is missing, or one of its commands failed."""


class JudgeError(MemgitError):
    """A judge failed, or gave a reply that cannot be used. Nothing was changed."""


def listing(headline: str, lines: Iterable[str], most: int = 10) -> str:
    """Build a message of one headline and at most `most` indented lines."""
    rows = list(lines)
    if len(rows) > most:
        rows[most:] = [f"and {len(rows) - most} more"]
    return "\n  ".join([headline, *rows])
