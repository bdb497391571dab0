"""Checking the text that a person or a judge gives, before any of it is stored."""

import re

from memgit.errors import UsageError
from memgit.formats.entries import MARKER
from memgit.model import Kind
from memgit.patterns import lazy_pattern

# Any control character but a tab or LF, and the surrogates that stand for bytes which were not UTF-8.
_CONTROL = lazy_pattern(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
# U+FEFF would become a byte order mark if its entry ever came first in a file.
_LEADING_BLANKS = lazy_pattern(r"\A[\s\ufeff]+")


def clean_text(text: str, what: str = "text") -> str:
    """Return what a user typed with LF endings and no space around it, or raise `UsageError`."""
    lines = [line.rstrip() for line in re.split(r"\r\n?|\n", text)]
    text = _LEADING_BLANKS.sub("", "\n".join(lines)).rstrip()
    if not text:
        raise UsageError("empty", f"the {what} is empty; nothing changed", "give some text")
    if not text.isprintable() and (control := _CONTROL.search(text)):
        message = f"the {what} holds the control character or invalid byte {control[0]!a}; nothing changed"
        raise UsageError("bad-text", message, "pass plain UTF-8 text")
    return text


def without_marker(text: str, kind: Kind) -> str:
    """Drop a `-`, `*` or `+` that was typed before the text of a bullet. A number such as `1.` stays."""
    match = MARKER.match(text)
    if kind is Kind.BULLET and match and match["marker"] in "-*+":
        return clean_text(text[match.end() :])
    return text
