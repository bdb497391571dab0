"""Refs, which name evidence, and the `[source: ...]` tags that carry them in Markdown."""

import re
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from memgit.errors import UsageError
from memgit.formats.dates import ISO_DAY, read_iso_day
from memgit.patterns import lazy_pattern

# `logs/2026-01-05#deploy`, also as a path (`memory/logs/2026-01-05.md#deploy`) or with a remark (`#deploy (2)`).
_LOG = lazy_pattern(
    rf"(?:\./)?(?:(?:memory/)?logs|memory|episodes)/(?P<name>{ISO_DAY}[^\s#/\[\]]*?)(?:\.md)?"
    r"#(?P<slug>[\w-]+)(?: ?[（(][^()（）\[\]\n]{1,20}[)）])?"
)
# The start of a log ref, whatever follows: `logs/2026-13-45`.
_LOG_ATTEMPT = lazy_pattern(r"(?:\[source:\s*)?(?:memory/)?logs/\S*\]?")
# `recall/Fix-Mower-1.md`, with or without its suffix.
_RECALL = lazy_pattern(r"(?:memories/)?recall/(?P<name>[^\s/\[\]]+?)(?:\.md)?", re.IGNORECASE)
# `ticket:OPS-7`. After `sha256:` comes a whole digest.
_KIND_VALUE = lazy_pattern(r"sha256:[0-9a-f]{64}|(?!sha256:)[a-z][a-z0-9_-]*:[^\s\[\]|`]{1,500}")
# `[source: REFS]`, but not the link `[source: x](url)`.
# A code span is matched first so that a tag quoted in one stays text.
_TAG = lazy_pattern(r"`[^`\n]*`|\s{0,40}\[sources?[:：]\s*+(?P<refs>[^\[\]]{1,2000})\](?!\()", re.IGNORECASE)
# A value may hold a comma, so an ASCII one separates refs only before a space or a log ref.
_BETWEEN_REFS = lazy_pattern(r"[,;]\s+|[，、]\s*|[,;](?=(?:memory/)?logs/)")


# Refs are named tuples because every command loads them, and a dataclass takes longer to define.
class LogRef(NamedTuple):
    """The sections called `slug` in a daily log. `name` is the day, plus any suffix the file has."""

    day: date
    name: str
    slug: str

    def __str__(self) -> str:
        return f"logs/{self.name}#{self.slug}"


class RecallRef(NamedTuple):
    name: str

    def __str__(self) -> str:
        return f"recall/{self.name}.md"


class KindValueRef(NamedTuple):
    """`kind:value`. Which kinds memgit can read is up to `history/evidence/`."""

    kind: str
    value: str

    def __str__(self) -> str:
        return f"{self.kind}:{self.value}"


Ref = LogRef | RecallRef | KindValueRef


def parse_ref(text: str) -> Ref | None:
    """Read any spelling of a ref, a whole pasted tag included."""
    text = _without_brackets(text).strip()
    if not text.isprintable():
        return None
    if match := _LOG.fullmatch(text):
        day = read_iso_day(match["name"][:10])
        return LogRef(day, match["name"], match["slug"]) if day else None
    if match := _RECALL.fullmatch(text):
        return RecallRef(match["name"])
    if _KIND_VALUE.fullmatch(text):
        kind, _, value = text.partition(":")
        return KindValueRef(kind, value)
    return None


def parse_refs(text: str) -> list[Ref]:
    """Read one ref or a comma-joined list, bare or as a tag. Return [] unless all are refs."""
    refs = []
    for part in _BETWEEN_REFS.split(_without_brackets(text)):
        ref = parse_ref(part.strip().strip("`"))
        if ref is None:
            return []
        refs.append(ref)
    return refs


def _without_brackets(text: str) -> str:
    """Return what a tag holds if `text` is one tag, and otherwise `text` itself."""
    tag = _TAG.fullmatch(text.strip())
    return tag["refs"] if tag and tag["refs"] else text


def is_meant_as_ref(text: str) -> bool:
    """Whether `text` is a ref, a list of them, or a log ref with a mistake in it."""
    return bool(parse_refs(text) or _LOG_ATTEMPT.fullmatch(text.strip()))


def require_refs(texts: Iterable[str]) -> list[Ref]:
    """Parse refs that a user typed, or raise `UsageError`."""
    refs: list[Ref] = []
    for text in texts:
        parsed = parse_refs(text)
        if not parsed:
            raise UsageError(
                "bad-ref",
                f"{text!r} does not name a source",
                "name a section of a log, as in logs/2026-01-05#deploy, or a note, as in recall/Fix-Mower-1.md",
                "name anything else as KIND:VALUE, as in ticket:OPS-7",
            )
        refs += parsed
    return list(dict.fromkeys(refs))


def split_tags(text: str) -> tuple[str, tuple[str, ...]]:
    """Return `text` without its source tags, and their refs in canonical spelling."""
    if "[" not in text:
        return text, ()
    refs: list[str] = []

    def take_tag(match: re.Match[str]) -> str:
        parsed = parse_refs(match["refs"]) if match["refs"] else []
        if not parsed:
            return match[0]
        refs.extend(map(str, parsed))
        return ""

    untagged = _TAG.sub(take_tag, text)
    return untagged, tuple(dict.fromkeys(refs))


def tag_spans(text: str) -> list[range]:
    """Return where the source tags are in `text`."""
    return [range(*match.span()) for match in _TAG.finditer(text) if match["refs"] and parse_refs(match["refs"])]


def format_tags(refs: Iterable[str]) -> str:
    """Write one tag for each ref, since Aeon's resolver cannot read a joined list."""
    return " ".join(f"[source: {ref}]" for ref in refs)


def newest_day(refs: Iterable[str]) -> date | None:
    """Return the day of the latest log among `refs`."""
    parsed = map(parse_ref, refs)
    return max((ref.day for ref in parsed if isinstance(ref, LogRef)), default=None)
