"""The names of recall notes: `Verb-Object-Noun-N.md`, with underscores for the spaces inside a part."""

import re
import unicodedata
from typing import NamedTuple

from memgit.errors import UsageError
from memgit.patterns import lazy_pattern

_MAX_NAME_BYTES = 180
_FILE = lazy_pattern(r"(?P<series>.+?)(?:-(?P<number>[0-9]{1,9}))?(?:\.md)?", re.IGNORECASE | re.DOTALL)
_SCHEME = "a name has at least two of verb, object and noun, joined by dashes, as in Fix-Lawn_Mower"


class NoteName(NamedTuple):
    """`number` is 0 for a file whose name has none."""

    series: str
    number: int

    @property
    def key(self) -> str:
        return series_key(self.series)

    @property
    def file(self) -> str:
        return f"{self.series}-{self.number}.md"


def split_name(file: str) -> NoteName:
    match = _FILE.fullmatch(file)
    return NoteName(match["series"], int(match["number"] or 0)) if match else NoteName(file, 0)


def folded(text: str) -> str:
    """Spell a name so that two which one file system or another takes for the same are equal."""
    return unicodedata.normalize("NFC", text).casefold()


def series_key(series: str) -> str:
    """Names that differ only in letter case and separators are one series."""
    return "-".join(name_words(folded(series)).split())


def name_words(series: str) -> str:
    return re.sub(r"[-_]+", " ", series).strip()


def series_name(typed: str) -> str:
    """Return the series that a typed name stands for, or raise `UsageError`. It is never a path."""
    name = unicodedata.normalize("NFC", typed.strip())
    if name.lower().endswith(".md"):
        name = split_name(name).series
    name = re.sub("[\u2010-\u2015]", "-", name)
    odd = next((char for char in name if char not in "-_.+ " and unicodedata.category(char)[0] not in "LMN"), None)
    if odd or ".." in name or name.startswith("."):
        raise _bad_name(typed, f"may not hold {odd or '..'!r}" if odd or ".." in name else "may not start with a dot")
    if len(name.encode()) > _MAX_NAME_BYTES:
        raise _bad_name(typed, f"is longer than {_MAX_NAME_BYTES} bytes")
    parts = ["_".join(part.split()) for part in name.split("-") if part.strip(" _.+")]
    if sum(any(char.isalpha() for char in part) for part in parts) < 2:
        verb, *rest = name_words(name).split() or [""]
        raise _bad_name(typed, "has fewer than two parts", f"try {verb}-{'_'.join(rest)}" if rest else "")
    return "-".join(parts)


def _bad_name(typed: str, problem: str, hint: str = "") -> UsageError:
    return UsageError("bad-name", f"the name {typed!r} {problem}; nothing changed", _SCHEME, hint)
