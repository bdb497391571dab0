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
TURN = "Memory-Turn"
REASON = "Memory-Reason"
VIOLATION = "Memory-Violation"
WAIVER = "Memory-Waiver"
UNDOES = "Memory-Undoes"
OVERRULED = "Memory-Overruled"
IMPORTED = "Memory-Imported"
FLEET = "Memory-Fleet"
MOVED_FROM = "Memory-Moved-From"
MOVED_TO = "Memory-Moved-To"
ACTOR = "Memory-Actor"
JUDGE = "Memory-Judge"
RUN = "Memory-Run"

_TRAILER = lazy_pattern(r"([A-Za-z][A-Za-z0-9-]*):[ \t]*(.*)")
# Forges act on these wherever they stand in a message: they skip CI, close issues and notify people.
_DIRECTIVE = lazy_pattern(
    r"\[(?=(?:skip[ _-]\w+|\w+[ _-]skip|no[ _-]ci)\])"  # the [ of [skip ci]
    r"|(?<![\w/])@(?=\w)"  # the @ of @octo
    r"|(?P<verb>\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)):?\s+(?=[\w./-]{0,80}#\d|https?://|GH-\d)",  # fixes #12
    re.IGNORECASE,
)


def format_message(subject: str, trailers: Iterable[tuple[str, str]]) -> str:
    return f"memory: {_as_inert_line(subject)}\n\n{format_trailers(trailers)}"


def format_trailers(trailers: Iterable[tuple[str, str]]) -> str:
    """Write one line for each distinct pair, in order."""
    return "".join(f"{key}: {_encode(value)}\n" for key, value in dict.fromkeys(trailers))


@lru_cache(maxsize=64)
def read_trailers(message: str) -> Mapping[str, tuple[str, ...]]:
    """Read the last paragraph. Git's own parser bends to the user's `trailer.*` settings."""
    _, gap, paragraph = message.replace("\r\n", "\n").strip().rpartition("\n\n")
    if not gap:
        return {}
    found: dict[str, list[str]] = {}
    for line in paragraph.split("\n"):
        if match := _TRAILER.fullmatch(line.rstrip()):
            key, value = match.groups()
            found.setdefault(key.title(), []).append(_decode(value))
    return {key: tuple(values) for key, values in found.items()}


def read_values(message: str, key: str) -> tuple[str, ...]:
    return read_trailers(message).get(key, ())


def read_op(message: str) -> str | None:
    """Return None for a commit that memgit did not describe."""
    ops = read_values(message, OP)
    return ops[0] if ops else None


def is_by_job(message: str) -> bool:
    """Whether a commit is a job's own. A capture, like a commit without trailers, holds somebody else's edits."""
    return read_op(message) not in (None, "capture")


def is_of_run(message: str, run: str) -> bool:
    """A commander's commit is a run of its own, and also belongs to the run of its fleet."""
    return run in read_values(message, RUN) + read_values(message, FLEET)


def named_entries(message: str) -> frozenset[str]:
    """Return the ids that a commit says it wrote, removed or replaced."""
    found = read_trailers(message)
    return frozenset(found.get(ENTRY, ()) + found.get(REPLACES, ()))


def _as_inert_line(text: str) -> str:
    """Return `text` as one printable line that gives a forge no orders."""
    printable = "".join(char if char.isprintable() else " " for char in text)
    return _DIRECTIVE.sub(_break_directive, " ".join(printable.split()))


def _break_directive(directive: re.Match[str]) -> str:
    """Make "fixes, #12", "[ skip ci]" and "@ octo"."""
    if verb := directive["verb"]:
        return f"{verb}, "
    return f"{directive[0]} "


def _encode(value: str) -> str:
    """Leave one harmless word as it is. Write anything else as a JSON string, which `_decode` reads back exactly."""
    is_one_word = bool(value) and value.isprintable() and " " not in value
    if is_one_word and not value.startswith('"') and _as_inert_line(value) == value:
        return value
    return _DIRECTIVE.sub(_escape_directive, json.dumps(value))


def _escape_directive(directive: re.Match[str]) -> str:
    """Write its last character as a JSON escape, which hides it from a forge and loses nothing."""
    text = directive[0]
    return f"{text[:-1]}\\u{ord(text[-1]):04x}"


def _decode(value: str) -> str:
    if not value.startswith('"'):
        return value
    try:
        return str(json.loads(value))
    except ValueError:
        return value
