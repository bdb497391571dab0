"""Commit messages: one subject line, then trailers that no user text can forge."""

import json
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from memgit.patterns import lazy_pattern

OP = "Memory-Op"
ENTRY = "Memory-Entry"
REPLACES = "Memory-Replaces"
SOURCE = "Memory-Source"
REASON = "Memory-Reason"
VIOLATION = "Memory-Violation"
WAIVER = "Memory-Waiver"
UNDOES = "Memory-Undoes"
OVERRULED = "Memory-Overruled"
MOVED_FROM = "Memory-Moved-From"
MOVED_TO = "Memory-Moved-To"
ACTOR = "Memory-Actor"
JUDGE = "Memory-Judge"
RUN = "Memory-Run"

_TRAILER = lazy_pattern(r"([A-Za-z][A-Za-z0-9-]*):[ \t]*(.*)")
# Forges act on these wherever they stand in a message: they skip CI, close issues and notify people.
_DIRECTIVE = lazy_pattern(
    r"\[(?=(?:skip[ _-]\w+|\w+[ _-]skip|no[ _-]ci)\])|(?<![\w/])@(?=\w)"
    r"|(?P<verb>\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)):?\s+(?=[\w./-]{0,80}#\d|https?://|GH-\d)",
    re.IGNORECASE,
)


def format_message(subject: str, trailers: Iterable[tuple[str, str]]) -> str:
    return f"memory: {_inert(subject)}\n\n{format_trailers(trailers)}"


def format_trailers(trailers: Iterable[tuple[str, str]]) -> str:
    return "".join(f"{key}: {_encode(value)}\n" for key, value in dict.fromkeys(trailers))


@lru_cache(maxsize=64)
def read_trailers(message: str) -> Mapping[str, tuple[str, ...]]:
    """Read the last paragraph. Git's own parser bends to the user's `trailer.*` settings."""
    _, gap, paragraph = message.replace("\r\n", "\n").strip().rpartition("\n\n")
    found: dict[str, list[str]] = {}
    for line in paragraph.split("\n") if gap else ():
        if match := _TRAILER.fullmatch(line.rstrip()):
            found.setdefault(match[1].title(), []).append(_decode(match[2]))
    return {key: tuple(values) for key, values in found.items()}


def read_op(message: str) -> str | None:
    """Return None for a commit that memgit did not describe."""
    return next(iter(read_trailers(message).get(OP, ())), None)


def is_by_job(message: str) -> bool:
    """Whether a commit is a job's own. A capture, like a commit without trailers, holds somebody else's edits."""
    return read_op(message) not in (None, "capture")


def named_entries(message: str) -> frozenset[str]:
    """Return the ids that a commit says it wrote, removed or replaced."""
    found = read_trailers(message)
    return frozenset([*found.get(ENTRY, ()), *found.get(REPLACES, ())])


def _inert(text: str) -> str:
    line = " ".join("".join(char if char.isprintable() else " " for char in text).split())
    return _DIRECTIVE.sub(lambda hit: f"{hit['verb']}, " if hit["verb"] else f"{hit[0]} ", line)


def _encode(value: str) -> str:
    if value and value.isprintable() and " " not in value and value[0] != '"' and _inert(value) == value:
        return value
    quoted = json.dumps(value)
    return _DIRECTIVE.sub(lambda hit: f"{hit[0][:-1]}\\u{ord(hit[0][-1]):04x}", quoted)


def _decode(value: str) -> str:
    if value.startswith('"'):
        try:
            return str(json.loads(value))
        except ValueError:
            pass
    return value
