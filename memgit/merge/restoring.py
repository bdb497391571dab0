"""Putting an entry back where it stood in an earlier version of its file, and clearing up after one."""

from collections import Counter

from memgit.formats.blocks import Block, Dialect
from memgit.formats.document import Document
from memgit.formats.placement import add_raws, find_heading, section_range
from memgit.model import Entry, Kind
from memgit.store.identity import words_in_place


def reinsert(current: Document, earlier: Document, entry: Entry) -> Document:
    """Put `entry` of `earlier` next to its nearest old neighbour that is still there, or else in its section."""
    at = earlier.entries.index(entry)
    header = earlier.headers.get(entry.line)
    standing = {words_in_place(other): other for other in current.entries}
    peers = [
        (n, e) for n, e in enumerate(earlier.entries) if e.section == entry.section and words_in_place(e) in standing
    ]
    if entry.kind is not Kind.PARAGRAPH:
        peers = [(n, e) for n, e in peers if e.kind is entry.kind and earlier.headers.get(e.line) == header]
    above, below = [e for n, e in peers if n < at], [e for n, e in peers if n > at]
    if above or below:
        anchor = above[-1] if above else below[0]
        index = current.index_of(standing[words_in_place(anchor)]) + bool(above)
        is_spaced = current.dialect is Dialect.MARKDOWN and _is_spaced(earlier, entry, -1 if above else 1)
        raw = entry.raw + "\n" * (is_spaced and not above)
        return current.inserted(index, [raw], entry.kind, above="\n" * (is_spaced and bool(above)))
    if current.dialect is not Dialect.MARKDOWN:
        return current.inserted(0 if at == 0 else len(current.blocks), [entry.raw], entry.kind)
    if entry.section and not find_heading(current, entry.section):
        current = _restore_heading(current, earlier, entry)
    return add_raws(current, [entry.raw], entry.kind, section=entry.section, header=header)


def revert_structure(current: Document, before: Document, after: Document) -> Document:
    """Take back the headings and table headers that a change reworded, if they still stand."""
    edits: dict[int, str | None] = {}
    for kind in (Kind.HEADING, Kind.TABLE_HEADER):
        old, new = ([block.raw for block in side.blocks if block.kind is kind] for side in (before, after))
        pairs = zip(old, new, strict=True) if len(old) == len(new) else ()
        renamed = {b: a for a, b in pairs if a not in new and b not in old}
        if kind is Kind.HEADING:
            renamed = {b: a for b, a in renamed.items() if _ids_under(before, a) & _ids_under(after, b)}
        edits |= {n: renamed[b.raw] for n, b in enumerate(current.blocks) if b.kind is kind and b.raw in renamed}
    return current.restructured(edits) if edits else current


def drop_emptied(current: Document, before: Document, after: Document) -> Document:
    """Remove the headings and table headers that a change brought, now that nothing is under them."""
    brought = Counter(map(_name, after.blocks)) - Counter(map(_name, before.blocks))
    for kind in (Kind.TABLE_HEADER, Kind.HEADING):
        blocks = current.blocks
        edits: dict[int, str | None] = {}
        for n, block in enumerate(blocks):
            if block.kind is kind and brought[_name(block)] and _is_empty(current, n):
                brought[_name(block)] -= 1
                edits[n] = None
        current = current.restructured(edits) if edits else current
    return current


def _name(block: Block) -> str:
    return block.raw if block.kind in (Kind.HEADING, Kind.TABLE_HEADER) else ""


def _is_empty(document: Document, index: int) -> bool:
    block = document.blocks[index]
    following = next((other for other in document.blocks[index + 1 :] if other.kind is not Kind.BLANK), None)
    if block.kind is Kind.TABLE_HEADER:
        return following is None or following.kind is not Kind.ROW
    return following is None or (following.kind is Kind.HEADING and following.level <= block.level)


def _ids_under(document: Document, raw: str) -> set[str]:
    heading = next(block for block in document.blocks if block.raw == raw)
    span = section_range(document, heading)
    return {entry.id for entry in document.entries if document.index_of(entry) in span}


def _is_spaced(document: Document, entry: Entry, direction: int) -> bool:
    index = document.index_of(entry) + direction
    return 0 <= index < len(document.blocks) and document.blocks[index].kind is Kind.BLANK


def _restore_heading(current: Document, earlier: Document, entry: Entry) -> Document:
    """Bring a section's heading back, above the next heading that still stands."""
    at = earlier.index_of(entry)
    heading = next(block for block in reversed(earlier.blocks[:at]) if block.kind is Kind.HEADING)
    later = (find_heading(current, block.title) for block in earlier.blocks[at:] if block.kind is Kind.HEADING)
    if following := next(filter(None, later), None):
        return current.inserted(current.blocks.index(following), [f"{heading.raw}\n"], Kind.HEADING)
    gap = "\n" if current.blocks and current.blocks[-1].kind is not Kind.BLANK else ""
    return current.inserted(len(current.blocks), [heading.raw], Kind.HEADING, above=gap)
