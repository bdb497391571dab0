"""Checking the text that a person or a judge gives, before any of it is stored."""

import re

from memgit.errors import UsageError
from memgit.formats.entries import (
    MARKER,
)
from memgit.model import Kind
from memgit.patterns import lazy_pattern

_CONTROL = lazy_pattern(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def clean_text(text: str, what: str = "text") -> str:
    """Return what a user typed with LF endings and no space around it, or raise `UsageError`."""
    text = "\n".join(line.rstrip() for line in re.split(r"\r\n?|\n", text)).strip().lstrip("\ufeff")
    if not text:
        raise UsageError("empty", f"the {what} is empty; nothing changed", "give some text")
    if bad := _CONTROL.search(text):
        message = f"the {what} holds the control character or invalid byte {bad[0]!a}; nothing changed"
        raise UsageError("bad-text", message, "pass plain UTF-8 text")
    return text


def without_marker(text: str, kind: Kind) -> str:
    match = MARKER.match(text)
    if kind is Kind.BULLET and match and match["marker"] in "-*+":
        return clean_text(text[match.end() :])
    return text
