"""The names of recall notes, and the ids of their conversations.

A note is called `Verb-Object-Noun-N.md`, with underscores for the spaces inside a part. Without its number,
that is the name of its series.
"""

import re
import unicodedata
from typing import NamedTuple

from memgit.errors import UsageError
from memgit.patterns import lazy_pattern
from memgit.secrets import find_secrets

_MAX_NAME_BYTES = 180
_MIN_NAME_PARTS = 2
# Any name at all: the number and the ending are both optional.
_FILE = lazy_pattern(r"(?P<series>.+?)(?:-(?P<number>[0-9]{1,9}))?(?:\.md)?", re.IGNORECASE | re.DOTALL)
_TYPOGRAPHIC_DASH = lazy_pattern("[\u2010-\u2015]")
_CONVERSATION_ID = lazy_pattern(r"[^\s\[\]|`\"']{1,200}")
_SCHEME = "a name has at least two of verb, object and noun, joined by dashes, as in Fix-Lawn_Mower"


class NoteName(NamedTuple):
    """`number` is 0 for a file whose name has none."""

    series: str
    number: int

    @property
    def key(self) -> str:
        return series_key(self.series)

    @property
    def stem(self) -> str:
        return f"{self.series}-{self.number}"

    @property
    def file(self) -> str:
        return f"{self.stem}.md"


def file_name(path: str) -> str:
    return path.rpartition("/")[2]


def split_name(file: str) -> NoteName:
    match = _FILE.fullmatch(file)
    if match is None:
        return NoteName(file, 0)
    return NoteName(match["series"], int(match["number"] or 0))


def folded(text: str) -> str:
    """Fold letter case and Unicode form, since some file systems take names that differ in those for one."""
    return unicodedata.normalize("NFC", text).casefold()


def series_key(series: str) -> str:
    """Names that differ only in letter case and separators are one series."""
    return "-".join(name_words(folded(series)).split())


def name_words(series: str) -> str:
    """Turn Fix-Lawn_Mower into "Fix Lawn Mower"."""
    return re.sub(r"[-_]+", " ", series).strip()


def series_name(typed: str) -> str:
    """Return the series that a typed name stands for, or raise `UsageError`. It is never a path."""
    name = unicodedata.normalize("NFC", typed.strip())
    if name.lower().endswith(".md"):
        name = split_name(name).series
    name = _TYPOGRAPHIC_DASH.sub("-", name)
    _require_safe_name(name, typed)
    parts = ["_".join(part.split()) for part in name.split("-") if part.strip(" _.+")]
    worded_parts = [part for part in parts if any(map(str.isalpha, part))]
    if len(worded_parts) < _MIN_NAME_PARTS:
        raise _bad_name(typed, "has fewer than two parts", _suggest_name(name))
    return "-".join(parts)


def conversation_id(typed: str) -> str:
    """Return an id that can stand in a note and in a ref, or raise `UsageError`."""
    text = typed.strip()
    if find_secrets(text):
        raise UsageError("secret", "the conversation's id looks like a secret; nothing changed", "pass the host's id")
    if not _CONVERSATION_ID.fullmatch(text) or not text.isprintable():
        message = "a conversation's id is 1 to 200 characters, without spaces, quotes or brackets; nothing changed"
        raise UsageError("bad-conversation", message, "pass the host's session_id")
    return text


def _require_safe_name(name: str, typed: str) -> None:
    """Refuse what cannot be the name of an ordinary, visible file."""
    for char in name:
        is_letter_mark_or_number = unicodedata.category(char)[0] in "LMN"
        if not is_letter_mark_or_number and char not in "-_.+ ":
            raise _bad_name(typed, f"may not hold {char!r}")
    if ".." in name:
        raise _bad_name(typed, "may not hold '..'")
    if name.startswith("."):
        raise _bad_name(typed, "may not start with a dot")
    if len(name.encode()) > _MAX_NAME_BYTES:
        raise _bad_name(typed, f"is longer than {_MAX_NAME_BYTES} bytes")


def _suggest_name(name: str) -> str:
    """Offer Fix-Lawn_Mower for "Fix Lawn Mower", and nothing for a single word."""
    words = name_words(name).split()
    if len(words) < _MIN_NAME_PARTS:
        return ""
    verb, *rest = words
    return f"try {verb}-{'_'.join(rest)}"


def _bad_name(typed: str, problem: str, hint: str = "") -> UsageError:
    return UsageError("bad-name", f"the name {typed!r} {problem}; nothing changed", _SCHEME, hint)
