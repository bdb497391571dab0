"""Aeon's record of the last flush: the state file, its fingerprints and the date line that mirrors it."""

import hashlib
import json
import re
from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

from memgit.formats.dates import read_unambiguous_day
from memgit.formats.document import Document
from memgit.formats.logs import FLUSH_SLUG, HEADING, first_word, is_footer_heading
from memgit.model import Kind
from memgit.patterns import lazy_pattern

_DATE_LINE = lazy_pattern(r"^\*Last consolidated:(.*)\*[ \t]*$", re.IGNORECASE | re.MULTILINE)


class Watermark(NamedTuple):
    """`seen` maps a log's file name to its fingerprint; None if the state has no such record."""

    day: date
    seen: Mapping[str, str] | None


def read_watermark(text: str) -> Watermark | None:
    """Read the state file. A damaged one counts as none, which costs a flush and loses nothing."""
    try:
        state = json.loads(text)
        day = date.fromisoformat(state["last_consolidated"].strip())
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    seen = state.get("seen_logs")
    return Watermark(day, seen if isinstance(seen, dict) else None)


def fingerprint(text: str) -> str:
    """Hash a log without flush reports and footers, as Aeon does; "" if nothing else is in it."""
    sections: list[list[str]] = [[]]
    is_kept = True
    for line in text.replace("\r", "\n").split("\n"):
        if heading := HEADING.match(line):
            title = heading[2].strip()
            is_kept = first_word(title) != FLUSH_SLUG and not is_footer_heading(title)
            sections.append([])
        if is_kept:
            sections[-1].append(line)
    section_texts = ["\n".join(lines).strip() for lines in sections]
    content = "\n\n".join(filter(None, section_texts))
    if not content:
        return ""
    return hashlib.sha256(content.encode("utf-8", "surrogateescape")).hexdigest()


def read_date_line(text: str) -> date | None:
    """Read any spelling that can mean only one day. As in Aeon, a date followed by other text is none."""
    match = _DATE_LINE.search(text)
    return read_unambiguous_day(match[1].strip(" \t*")) if match else None


def write_date_line(document: Document, day: date) -> Document:
    """Rewrite the first `Last consolidated` line, or put one under the title."""
    line = f"*Last consolidated: {day}*"
    blocks = document.blocks
    for index, block in enumerate(blocks):
        if block.kind is Kind.STAMP:
            return document.restructured({index: line})
    for index, block in enumerate(blocks):
        if block.kind is Kind.HEADING and block.level == 1:
            return document.inserted(index + 1, [line], Kind.STAMP, above="\n")
    if document.front_matter:
        return document.inserted(1, [line], Kind.STAMP, above="\n")
    return document.inserted(0, [f"{line}\n"], Kind.STAMP)
