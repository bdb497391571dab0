"""Where a new entry goes in a Markdown file, and how it is dressed to match its neighbours."""

from collections.abc import Sequence
from datetime import date
from itertools import takewhile

from memgit.formats.blocks import Block
from memgit.formats.comments import comments_above, is_superseded
from memgit.formats.dates import ISO_DAY, read_iso_day
from memgit.formats.document import Document
from memgit.formats.entries import format_entry, format_row, marker_after, read_stamp, split_cells
from memgit.formats.logs import slugify
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern

_ISO_DAY = lazy_pattern(ISO_DAY)


def find_heading(document: Document, title: str, *, loosely: bool = False) -> Block | None:
    """Find a heading, whatever its case or punctuation. `loosely`, "Lessons" is "Lessons Learned" too."""
    wanted = _title_key(title)
    headings = [block for block in document.blocks if block.kind is Kind.HEADING]
    for heading in headings:
        if _title_key(heading.title) == wanted:
            return heading
    if loosely:
        for heading in headings:
            if heading.level > 1 and _is_loose_match(_title_key(heading.title), wanted):
                return heading
    return None


def section_range(document: Document, heading: Block | None) -> range:
    """Return the indexes of the blocks under `heading`, or under the last heading for None.

    The next heading ends the range, whatever its level.
    """
    blocks = document.blocks
    if heading:
        return _up_to_heading(blocks, blocks.index(heading) + 1)
    after_last_heading = _index_after_last(blocks, range(len(blocks)), Kind.HEADING)
    return _up_to_heading(blocks, after_last_heading or 0)


def table_header(document: Document, section: str) -> Block | None:
    """Return the header of the first table in a section."""
    heading = find_heading(document, section)
    if not heading:
        return None
    for index in section_range(document, heading):
        if document.blocks[index].kind is Kind.TABLE_HEADER:
            return document.blocks[index]
    return None


def format_header(columns: Sequence[str]) -> str:
    return format_row(columns) + "\n|" + "|".join("---" for _ in columns) + "|"


def entry_day(entry: Entry) -> date | None:
    """Return the day an entry says it is from, in its stamp or in a date cell."""
    if day := read_stamp(entry.text).day:
        return day
    return _row_day(entry.text) if entry.kind is Kind.ROW else None


def _row_day(row: str) -> date | None:
    for cell in split_cells(row):
        if _ISO_DAY.fullmatch(cell) and (day := read_iso_day(cell)):
            return day
    return None


def is_newest_first(entries: Sequence[Entry]) -> bool:
    """Whether the first dated entry is newer than the last."""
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
    raw = format_entry(text, kind, sources, _next_marker(document, section))
    return add_raws(document, [raw], kind, section=section, header=header)


def add_raws(
    document: Document,
    raws: Sequence[str],
    kind: Kind,
    *,
    section: str | None = None,
    header: str | None = None,
) -> Document:
    """Add finished lines after the last entry of their kind, or by their day in a newest-first table.

    The section "" is the part above the first heading. A missing section is created,
    and so is a table when `header` differs from the one there.
    """
    blocks = document.blocks
    if not document.dialect.is_markdown:
        return document.inserted(len(blocks), raws, kind)
    new_table = f"{header}\n" if header and kind is Kind.ROW else ""
    span = _up_to_heading(blocks, 0) if section == "" else _find_section(document, section)
    if span is None:
        gap = "\n" if blocks and blocks[-1].kind is not Kind.BLANK else ""
        return document.inserted(len(blocks), raws, kind, above=f"{gap}## {section}\n{new_table}")
    return add_within(document, span, raws, kind, header)


def add_within(document: Document, span: range, raws: Sequence[str], kind: Kind, header: str | None = None) -> Document:
    """Do as `add_raws` does, in the blocks of `span`."""
    blocks = document.blocks
    new_table = f"{header}\n" if header and kind is Kind.ROW else ""
    index = _index_among_peers(document, span, raws, kind, header)
    if index is not None:
        return _join_peers(document, span, index, raws, kind)

    end = filled_end(document, span)
    # No blank line is put at the top of the file, or right under a heading that is not the file's title.
    needs_no_gap = end == span.start and (end == 0 or blocks[end - 1].level > 1)
    gap = "" if needs_no_gap else "\n"
    return document.inserted(end, raws, kind, above=gap + new_table)


def _join_peers(document: Document, span: range, index: int, raws: Sequence[str], kind: Kind) -> Document:
    """Keep new bullets from reading as a part of what a comment above says: that it is old, or has that source."""
    blocks = document.blocks
    if kind is not Kind.BULLET or not comments_above(blocks, index - 1):
        return document.inserted(index, raws, kind)
    while index > span.start and blocks[index - 1].kind is Kind.BULLET:
        comments = comments_above(blocks, index - 1)
        if not any(is_superseded(blocks[above].source) for above in comments):
            break
        index = filled_end(document, range(span.start, comments.start))
    return document.inserted(index, raws, kind, above="\n" if index else "")


def filled_end(document: Document, span: range) -> int:
    """Return the index after the last block of `span` that is not blank."""
    end = span.stop
    while end > span.start and document.blocks[end - 1].kind is Kind.BLANK:
        end -= 1
    return end


def _title_key(title: str) -> str:
    """A title that is all symbols has no slug, and stands for itself."""
    return slugify(title) or title


def _is_loose_match(key: str, wanted: str) -> bool:
    """Whether the words of `key` are a run of those wanted, or open with all of them."""
    return f"-{key}-" in f"-{wanted}-" or key.startswith(f"{wanted}-")


def _find_section(document: Document, title: str | None) -> range | None:
    """Return the blocks of the section, or of the last one if there is no title. None if it is missing."""
    if not title:
        return section_range(document, None)
    heading = find_heading(document, title)
    return section_range(document, heading) if heading else None


def _up_to_heading(blocks: Sequence[Block], start: int) -> range:
    end = start
    while end < len(blocks) and blocks[end].kind is not Kind.HEADING:
        end += 1
    return range(start, end)


def _last_index(blocks: Sequence[Block], span: range, kind: Kind) -> int | None:
    for index in reversed(span):
        if blocks[index].kind is kind:
            return index
    return None


def _index_after_last(blocks: Sequence[Block], span: range, kind: Kind) -> int | None:
    last = _last_index(blocks, span, kind)
    return None if last is None else last + 1


def _next_marker(document: Document, section: str | None) -> str:
    """Return the marker that follows the section's last bullet."""
    span = _find_section(document, section)
    last = _last_index(document.blocks, span, Kind.BULLET) if span else None
    if last is None:
        return "-"
    return marker_after(document.blocks[last].raw)


def _index_among_peers(
    document: Document, span: range, raws: Sequence[str], kind: Kind, header: str | None
) -> int | None:
    """Return where a bullet joins a list in `span`, or a row a table. None if there is none to join."""
    if kind is Kind.BULLET:
        return _index_after_last(document.blocks, span, Kind.BULLET)
    if kind is Kind.ROW:
        return _row_index(document, span, header, _row_day(raws[0]) if len(raws) == 1 else None)
    return None


def _row_index(document: Document, span: range, header: str | None, day: date | None) -> int | None:
    blocks = document.blocks
    tables = [index for index in span if blocks[index].kind is Kind.TABLE_HEADER]
    if header:
        tables = [index for index in tables if _columns(blocks[index].raw) == _columns(header)]
    if not tables:
        return None if header else _index_after_last(blocks, span, Kind.ROW)
    start = tables[0] + 1
    end = start
    while end < span.stop and blocks[end].kind is Kind.ROW:
        end += 1
    row_lines = {block.line for block in blocks[start:end]}
    rows = [entry for entry in document.entries if entry.line in row_lines]
    if not is_newest_first(rows):
        return end
    newer = takewhile(lambda row: day and (entry_day(row) or day) > day, rows)
    return start + len(list(newer))


def _columns(header: str) -> list[str]:
    return [cell.lower() for cell in split_cells(header.partition("\n")[0])]
