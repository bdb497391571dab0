"""The pieces that messages, findings and commit subjects are made of."""

from collections.abc import Iterable

from memgit.errors import MemgitError
from memgit.secrets import hide_secrets


def excerpt(text: str, max_chars: int = 60) -> str:
    """Return `text` on one line, cut to `max_chars`."""
    line = " ".join(text.split())
    return line if len(line) <= max_chars else line[: max_chars - 3].rstrip() + "..."


def counted(number: int, noun: str) -> str:
    """Return "1 entry" or "2 entries"."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun[:-1]}ies" if noun.endswith("ry") else f"{number:,} {noun}s"


def quoted(text: str, max_chars: int = 50) -> str:
    """Quote an entry in a subject or message."""
    return f'"{excerpt(hide_secrets(text), max_chars)}"'


def listing(headline: str, lines: Iterable[str], most: int = 10) -> str:
    """Build a message of one headline and at most `most` indented lines."""
    rows = list(lines)
    if len(rows) > most:
        rows[most:] = [f"and {len(rows) - most} more"]
    return "\n  ".join([headline, *rows])


def cause_of(error: MemgitError) -> str:
    """Return the message without its promise that nothing changed, since the run goes on."""
    return error.message.removesuffix("; nothing changed")


def fix_for(error: MemgitError) -> str | None:
    return next(iter(error.hints), None)
