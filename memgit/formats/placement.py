"""Where a new entry goes in a Markdown file, and how it is dressed to match its neighbours."""

import re
from collections.abc import Sequence
from datetime import date

from memgit.formats.blocks import Block, Dialect
from memgit.formats.dates import ISO_DAY, read_iso_day
from memgit.formats.document import Document
from memgit.formats.entries import format_entry, format_row, marker_of, read_stamp, split_cells
from memgit.formats.logs import slugify
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern

_ISO_DAY = lazy_pattern(ISO_DAY)


def find_heading(document: Document, title: str, *, loosely: bool = False) -> Block | None:
    """Find a heading, whatever its case or punctuation. `loosely`, "Lessons" is "Lessons Learned" too."""
    wanted = slugify(title) or title
    headings = [(slugify(b.title) or b.title, b) for b in document.blocks if b.kind is Kind.HEADING]
    found = [block for slug, block in headings if slug == wanted]
    if loosely and not found:
        found = [b for slug, b in headings if f"-{slug}-" in f"-{wanted}-" or slug.startswith(f"{wanted}-")]
        found = [block for block in found if block.level > 1]
    return found[0] if found else None


def section_range(document: Document, heading: Block | None) -> range:
    """Return the indexes of the blocks under `heading`, or under the last heading for None."""
    starts = [n for n, block in enumerate(document.blocks) if block.kind is Kind.HEADING]
    own = document.blocks.index(heading) if heading else max(starts, default=-1)
    return range(own + 1, next((n for n in starts if n > own), len(document.blocks)))


def table_header(document: Document, section: str) -> Block | None:
    heading = find_heading(document, section)
    blocks = [document.blocks[n] for n in section_range(document, heading)] if heading else []
    return next((block for block in blocks if block.kind is Kind.TABLE_HEADER), None)


def format_header(columns: Sequence[str]) -> str:
    return format_row(columns) + "\n|" + "|".join("---" for _ in columns) + "|"


def entry_day(entry: Entry) -> date | None:
    """Return the day an entry says it is from, in its stamp or in a date cell."""
    if day := read_stamp(entry.text).day:
        return day
    for cell in split_cells(entry.text) if entry.kind is Kind.ROW else ():
        if _ISO_DAY.fullmatch(cell) and (day := read_iso_day(cell)):
            return day
    return None


def is_newest_first(entries: Sequence[Entry]) -> bool:
    days = [day for day in map(entry_day, entries) if day]
    return len(days) > 1 and days[0] > days[-1]


def add_entry(
    document: Document,
    text: str,
    kind: Kind,
    sources: Sequence[str] = (),
    *,
    section: str | None = None,
    header: str | None = None,
) -> Document:
    """Add `text` to `section` (the last one for None), with the marker its neighbours use."""
    marker = "-"
    heading = find_heading(document, section) if section else None
    if heading or not section:
        blocks = [document.blocks[n] for n in section_range(document, heading)]
        marker = next((marker_of(b.raw) for b in reversed(blocks) if b.kind is Kind.BULLET), marker)
    marker = re.sub(r"\d+", lambda number: str(int(number[0]) + 1), marker)
    return add_raws(document, [format_entry(text, kind, sources, marker)], kind, section=section, header=header)


def add_raws(
    document: Document,
    raws: Sequence[str],
    kind: Kind,
    *,
    section: str | None = None,
    header: str | None = None,
) -> Document:
    """Add finished lines after the last entry of their kind, or on top of a newest-first table.

    The section "" is the part above the first heading. A missing section is created,
    and so is a table when `header` differs from the one there.
    """
    blocks = document.blocks
    if document.dialect is not Dialect.MARKDOWN:
        return document.inserted(len(blocks), raws, kind)
    table = f"{header}\n" if header and kind is Kind.ROW else ""
    heading = find_heading(document, section) if section else None
    if section and not heading:
        gap = "\n" if blocks and blocks[-1].kind is not Kind.BLANK else ""
        return document.inserted(len(blocks), raws, kind, above=f"{gap}## {section}\n{table}")
    span = section_range(document, heading)
    if section == "":
        span = range(next((n for n, block in enumerate(blocks) if block.kind is Kind.HEADING), len(blocks)))
    index = _row_index(document, span, header) if kind is Kind.ROW else None
    if kind is Kind.BULLET:
        index = next((n + 1 for n in reversed(span) if blocks[n].kind is Kind.BULLET), None)
    if index is not None:
        return document.inserted(index, raws, kind)
    index = next((n + 1 for n in reversed(span) if blocks[n].kind is not Kind.BLANK), span.start)
    follows_subheading = index == span.start and (index == 0 or blocks[index - 1].level > 1)
    return document.inserted(index, raws, kind, above=table if follows_subheading else f"\n{table}")


def _row_index(document: Document, span: range, header: str | None) -> int | None:
    blocks = document.blocks
    tables = [n for n in span if blocks[n].kind is Kind.TABLE_HEADER]
    if header:
        tables = [n for n in tables if _columns(blocks[n].raw) == _columns(header)]
    if not tables:
        rows = [n for n in span if blocks[n].kind is Kind.ROW]
        return rows[-1] + 1 if rows and not header else None
    first = end = tables[0] + 1
    while end < span.stop and blocks[end].kind is Kind.ROW:
        end += 1
    lines = {block.line for block in blocks[first:end]}
    return first if is_newest_first([e for e in document.entries if e.line in lines]) else end


def _columns(header: str) -> list[str]:
    return [cell.lower() for cell in split_cells(header.partition("\n")[0])]
