"""The text of one entry: its marker, stamp, cells and id."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from memgit.formats.dates import LOOSE_DAY, matched_day
from memgit.formats.refs import format_tags, split_tags
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern

MARKER = lazy_pattern(r"(?P<indent>[ \t]*)(?P<marker>[-*+]|\d{1,9}[.)])(?:[ \t\xa0]+|$)")
FENCE = lazy_pattern(r"[ \t]*(```|~~~)")
ENTRY_ID = lazy_pattern(r"m[0-9a-f]{10}")
CATEGORY = lazy_pattern(r"(?:fact|pref|env|task|tmp|rule|meta|proj|rel)(?::[^\[\]\n]+)?", re.IGNORECASE)

DATE_STAMP = rf"\[{LOOSE_DAY}\]"

_DATE_STAMP = lazy_pattern(rf"{DATE_STAMP}[ \t]*")
_LABEL = lazy_pattern(r"\[([^\[\]\n]{1,300})\](?!\()[ \t]*")
_PIPE = lazy_pattern(r"(?<!\\)\|")


@dataclass(frozen=True)
class Stamp:
    """The `[2026-01-05][env]` that may open an entry, and the `body` after it."""

    day: date | None
    category: str | None
    body: str

    def __str__(self) -> str:
        prefix = "".join(f"[{part}]" for part in (self.day, self.category) if part)
        return f"{prefix} {self.body}" if prefix else self.body

    @property
    def family(self) -> str | None:
        """The category without its argument: `proj` for `proj:~/site`."""
        return self.category.partition(":")[0].lower() if self.category else None


def read_stamp(text: str) -> Stamp:
    day = None
    if match := _DATE_STAMP.match(text):
        day = matched_day(match)
        if day is None:
            return Stamp(None, None, text)
        text = text[match.end() :]
    # After a date any label is a category. Without one, "[x] done" is just text.
    if (label := _LABEL.match(text)) and (day or CATEGORY.fullmatch(label[1])):
        return Stamp(day, label[1], text[label.end() :])
    return Stamp(day, None, text)


def is_protected(entry: Entry) -> bool:
    return read_stamp(entry.text).family in ("rule", "meta")


@lru_cache(maxsize=1 << 15)
def read_entry(raw: str, kind: Kind) -> tuple[str, str, tuple[str, ...]]:
    """Return the id, text and sources of an entry's lines, joined by LF."""
    if kind is Kind.RECORD:
        return entry_id(raw), raw, ()
    text, sources = split_tags(raw)
    if kind is Kind.ROW:
        text = format_row(split_cells(text))
    elif kind is Kind.DELIMITED:
        text = text.strip()
    else:
        text = _unwrap(text, kind)
    return entry_id(text), text, sources


def entry_id(text: str) -> str:
    """Hash the text of an entry. Trailers keep ids for ever: docs/commits.md fixes this algorithm."""
    text = split_tags(text)[0]
    lines = [_without_marker(line) for line in text.strip().split("\n")]
    if match := _DATE_STAMP.match(lines[0]):
        lines[0] = lines[0][match.end() :]
    if len(lines) == 1 and lines[0].startswith("|"):
        lines = [format_row(split_cells(lines[0]))]
    normal = unicodedata.normalize("NFC", " ".join(" ".join(lines).split()))
    return "m" + hashlib.sha256(normal.encode("utf-8", "surrogatepass")).hexdigest()[:10]


def split_cells(row: str) -> list[str]:
    cells = [cell.strip() for cell in _PIPE.split(row.strip())]
    if len(cells) > 1 and not cells[0]:
        del cells[0]
    if len(cells) > 1 and not cells[-1]:
        del cells[-1]
    return cells


def format_row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def format_cell(text: str) -> str:
    return _PIPE.sub(r"\\|", " ".join(text.split()))


def format_entry(text: str, kind: Kind, sources: Sequence[str] = (), marker: str = "-") -> str:
    """Return the lines that hold `text` as one entry of `kind`, tagged where the format allows."""
    if kind in (Kind.DELIMITED, Kind.RECORD):
        return text
    tags = format_tags(sources)
    if kind is Kind.ROW:
        cells = split_cells(" ".join(text.split("\n")))
        return format_row([*cells[:-1], f"{cells[-1]} {tags}".strip()])
    lines = text.split("\n")
    if tags and FENCE.match(lines[-1]):
        # A tag cannot follow a closing fence on its line, and outside a bullet it would stand alone.
        lines += [tags] if kind is Kind.BULLET else []
    elif tags:
        lines[-1] += " " + tags
    if kind is Kind.PARAGRAPH:
        return "\n".join(lines)
    indent = " " * (len(marker) + 1)
    return "\n".join([f"{marker} {lines[0]}", *(indent + line if line.strip() else "" for line in lines[1:])])


def marker_of(raw: str) -> str:
    """Return a bullet's marker with its indent, or "-" for anything else."""
    match = MARKER.match(raw.partition("\n")[0])
    return match["indent"] + match["marker"] if match else "-"


def child_spans(raw: str) -> list[range]:
    """Return the lines (from 0) of each list item inside `raw`, with its own wraps and children."""
    lines = raw.split("\n")
    spans, is_fenced = [], False
    for start, line in enumerate(lines):
        is_fenced ^= bool(FENCE.match(line))
        if is_fenced or not MARKER.match(line):
            continue
        end = start + 1
        while end < len(lines) and (not lines[end].strip() or _indent(lines[end]) > _indent(line)):
            end += 1
        while not lines[end - 1].strip():
            end -= 1
        spans.append(range(start, end))
    return spans


def _indent(line: str) -> int:
    expanded = line.expandtabs(4)
    return len(expanded) - len(expanded.lstrip())


def _without_marker(line: str) -> str:
    match = MARKER.match(line)
    return line[match.end() :] if match else line.strip()


def _unwrap(raw: str, kind: Kind) -> str:
    """Drop the marker and join wrapped lines. Children, quotes and fenced lines keep their own."""
    first, *rest = raw.split("\n")
    width = 0
    if kind is Kind.BULLET and (match := MARKER.match(first)):
        width = len(match[0].expandtabs(4))
        first = first[match.end() :]
    lines = [[first.strip()]]
    is_fenced = bool(FENCE.match(first))
    can_wrap = bool(first.strip()) and not FENCE.match(first.strip())
    for line in rest:
        words = line.strip()
        line = " " * max(_indent(line) - width, 0) + words
        is_fence = bool(FENCE.match(line))
        starts_block = is_fence or not words or MARKER.match(line) or words[0] in "|>"
        if can_wrap and not is_fenced and not starts_block:
            lines[-1].append(words)
        else:
            lines.append([line.rstrip()])
            can_wrap = bool(words) and not is_fence
        is_fenced ^= is_fence
    return "\n".join(map(" ".join, lines)).strip()
