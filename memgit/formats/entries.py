"""The text of one entry: its marker, stamp, cells and id."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from memgit.formats.dates import LOOSE_DAY, matched_day
from memgit.formats.refs import format_tags, split_tags
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern

# What opens a list item: "- ", "* " or "1. ", at any indent.
MARKER = lazy_pattern(r"(?P<indent>[ \t]*)(?P<marker>[-*+]|\d{1,9}[.)])(?:[ \t\xa0]+|$)")
FENCE = lazy_pattern(r"[ \t]*(```|~~~)")
ENTRY_ID = lazy_pattern(r"m[0-9a-f]{10}")
# The categories that count without a date before them, such as "env" or "proj:~/site".
CATEGORY = lazy_pattern(r"(?:fact|pref|env|task|tmp|rule|meta|proj|rel)(?::[^\[\]\n]+)?", re.IGNORECASE)

DATE_STAMP = rf"\[{LOOSE_DAY}\]"

_DATE_STAMP = lazy_pattern(rf"{DATE_STAMP}[ \t]*")
# Text in square brackets that is not the text of a link.
_LABEL = lazy_pattern(r"\[([^\[\]\n]{1,300})\](?!\()[ \t]*")
_UNESCAPED_PIPE = lazy_pattern(r"(?<!\\)\|")
_ID_HEX_DIGITS = 10
_TAB_COLUMNS = 4


class Stamp(NamedTuple):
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
    """Split off the stamp. If there is none, or its date is no real day, all of `text` is the body."""
    day = None
    if match := _DATE_STAMP.match(text):
        day = matched_day(match)
        if day is None:
            return Stamp(None, None, text)
        text = text[match.end() :]
    # After a date any label is a category. Without one, "[x] done" is just text.
    label = _LABEL.match(text)
    if label and (day or CATEGORY.fullmatch(label[1])):
        return Stamp(day, label[1], text[label.end() :])
    return Stamp(day, None, text)


def is_protected(entry: Entry) -> bool:
    """Whether it is a `[rule]` or `[meta]` entry, which no job may remove."""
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


def with_raw(entry: Entry, raw: str) -> Entry:
    """Return the entry that other lines would be in the place of this one."""
    new_id, text, sources = read_entry(raw, entry.kind)
    return replace(entry, id=new_id, text=text, sources=sources, raw=raw)


def entry_id(text: str) -> str:
    """Hash the text of an entry. Trailers keep ids for ever: docs/reference/formats.md fixes how."""
    digest = hashlib.sha256(identifying_words(text).encode("utf-8", "surrogatepass")).hexdigest()
    return "m" + digest[:_ID_HEX_DIGITS]


def identifying_words(text: str) -> str:
    """Return what an entry's id depends on: its text without markers, date stamp, tags and spacing."""
    text, _ = split_tags(text)
    lines = [_without_marker(line) for line in text.strip().split("\n")]
    if match := _DATE_STAMP.match(lines[0]):
        lines[0] = lines[0][match.end() :]
    if len(lines) == 1 and lines[0].startswith("|"):
        lines = [format_row(split_cells(lines[0]))]
    words = " ".join(lines).split()
    return unicodedata.normalize("NFC", " ".join(words))


def split_cells(row: str) -> list[str]:
    """Return the cells of a table row, whether or not it has a pipe at each end."""
    cells = [cell.strip() for cell in _UNESCAPED_PIPE.split(row.strip())]
    if len(cells) > 1 and not cells[0]:
        del cells[0]
    if len(cells) > 1 and not cells[-1]:
        del cells[-1]
    return cells


def format_row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def format_cell(text: str) -> str:
    """Return `text` on one line, with its pipes escaped."""
    return _UNESCAPED_PIPE.sub(r"\\|", " ".join(text.split()))


def format_entry(text: str, kind: Kind, sources: Sequence[str] = (), marker: str = "-") -> str:
    """Return the lines that hold `text` as one entry of `kind`, tagged where the format allows."""
    if kind in (Kind.DELIMITED, Kind.RECORD):
        return text
    tags = format_tags(sources)
    if kind is Kind.ROW:
        cells = split_cells(text.replace("\n", " "))
        cells[-1] = f"{cells[-1]} {tags}".strip()
        return format_row(cells)
    text = _with_tags(text, tags, kind)
    return text if kind is Kind.PARAGRAPH else _as_bullet(text, marker)


def marker_of(raw: str) -> str:
    """Return a bullet's marker with its indent, or "-" for anything else."""
    match = MARKER.match(raw.partition("\n")[0])
    return match["indent"] + match["marker"] if match else "-"


def marker_after(raw: str) -> str:
    """Return the marker for the next bullet: the same one, counted up by one if it is a number."""
    return re.sub(r"\d+", lambda number: str(int(number[0]) + 1), marker_of(raw))


def child_spans(raw: str) -> list[range]:
    """Return the lines (from 0) of each list item inside `raw`, with its own wraps and children."""
    lines = raw.split("\n")
    spans = []
    is_fenced = False
    for start, line in enumerate(lines):
        if FENCE.match(line):
            is_fenced = not is_fenced
        if not is_fenced and MARKER.match(line):
            spans.append(range(start, _child_end(lines, start)))
    return spans


def _child_end(lines: Sequence[str], start: int) -> int:
    """Return the line after the last that is indented under `lines[start]`. Blank lines between them count."""
    own_indent = _indent(lines[start])
    end = start + 1
    for index in range(start + 1, len(lines)):
        if not lines[index].strip():
            continue
        if _indent(lines[index]) <= own_indent:
            break
        end = index + 1
    return end


def _with_tags(text: str, tags: str, kind: Kind) -> str:
    if not tags:
        return text
    last_line = text.rpartition("\n")[2]
    if not FENCE.match(last_line):
        return f"{text} {tags}"
    # A tag cannot follow a closing fence on its line, and outside a bullet it would stand alone.
    return f"{text}\n{tags}" if kind is Kind.BULLET else text


def _as_bullet(text: str, marker: str) -> str:
    first, *rest = text.split("\n")
    indent = " " * (len(marker) + 1)
    indented = [indent + line if line.strip() else "" for line in rest]
    return "\n".join([f"{marker} {first}", *indented])


def _indent(line: str) -> int:
    expanded = line.expandtabs(_TAB_COLUMNS)
    return len(expanded) - len(expanded.lstrip())


def _without_marker(line: str) -> str:
    match = MARKER.match(line)
    return line[match.end() :] if match else line.strip()


def _unwrap(raw: str, kind: Kind) -> str:
    """Drop the marker and join wrapped lines. Children, quotes and fenced lines keep their own."""
    first, *rest = raw.split("\n")
    marker_columns = 0
    if kind is Kind.BULLET and (marker := MARKER.match(first)):
        marker_columns = len(marker[0].expandtabs(_TAB_COLUMNS))
        first = first[marker.end() :]
    is_fenced = bool(FENCE.match(first))
    first = first.strip()
    can_continue = bool(first) and not FENCE.match(first)
    # Each line of the result is a list of pieces, since adding to a string each time would take quadratic time.
    lines = [[first]]
    for line in rest:
        words = line.strip()
        dedented = " " * max(_indent(line) - marker_columns, 0) + words
        is_fence = bool(FENCE.match(dedented))
        starts_block = is_fence or not words or MARKER.match(dedented) or words.startswith(("|", ">"))
        if can_continue and not is_fenced and not starts_block:
            lines[-1].append(words)
        else:
            lines.append([dedented.rstrip()])
            can_continue = bool(words) and not is_fence
        if is_fence:
            is_fenced = not is_fenced
    return "\n".join(map(" ".join, lines)).strip()
