"""Putting an entry back where it stood in an earlier version of its file, and clearing up after one."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable

from memgit.formats.blocks import Dialect
from memgit.formats.document import Document
from memgit.formats.placement import add_raws, find_heading, section_range
from memgit.model import Entry, Kind
from memgit.store.identity import words_in_place


def reinsert(current: Document, earlier: Document, entry: Entry) -> Document:
    """Put `entry` of `earlier` next to its nearest old neighbour that is still there, or else in its section."""
    at = earlier.entries.index(entry)
    present = {words_in_place(other): other for other in current.entries}

    if above := _find_neighbour(earlier, entry, reversed(earlier.entries[:at]), present):
        index = current.index_of(present[words_in_place(above)]) + 1
        gap = _gap_at(earlier, earlier.index_of(entry) - 1)
        return current.inserted(index, [entry.raw], entry.kind, above=gap)
    if below := _find_neighbour(earlier, entry, earlier.entries[at + 1 :], present):
        index = current.index_of(present[words_in_place(below)])
        gap = _gap_at(earlier, earlier.index_of(entry) + 1)
        return current.inserted(index, [entry.raw + gap], entry.kind)

    if current.dialect is not Dialect.MARKDOWN:
        index = 0 if at == 0 else len(current.blocks)
        return current.inserted(index, [entry.raw], entry.kind)
    if entry.section and not find_heading(current, entry.section):
        current = _restore_heading(current, earlier, entry)
    return add_raws(current, [entry.raw], entry.kind, section=entry.section, header=earlier.headers.get(entry.line))


def _find_neighbour(
    earlier: Document, entry: Entry, others: Iterable[Entry], present: Collection[Hashable]
) -> Entry | None:
    """Return the first of `others` that is still present, and that `entry` can stand next to."""
    for other in others:
        if other.section != entry.section or words_in_place(other) not in present:
            continue
        is_same_table = earlier.headers.get(other.line) == earlier.headers.get(entry.line)
        if entry.kind is Kind.PARAGRAPH or (other.kind is entry.kind and is_same_table):
            return other
    return None


def _gap_at(document: Document, index: int) -> str:
    """Return a blank line if a Markdown file has one at this index of its blocks."""
    if document.dialect is not Dialect.MARKDOWN or index not in range(len(document.blocks)):
        return ""
    return "\n" if document.blocks[index].kind is Kind.BLANK else ""


def _restore_heading(current: Document, earlier: Document, entry: Entry) -> Document:
    """Bring a section's heading back, above the next heading that still stands."""
    at = earlier.index_of(entry)
    heading = next(block for block in reversed(earlier.blocks[:at]) if block.kind is Kind.HEADING)
    for block in earlier.blocks[at:]:
        if block.kind is not Kind.HEADING:
            continue
        if following := find_heading(current, block.title):
            return current.inserted(current.blocks.index(following), [f"{heading.raw}\n"], Kind.HEADING)
    gap = "\n" if current.blocks and current.blocks[-1].kind is not Kind.BLANK else ""
    return current.inserted(len(current.blocks), [heading.raw], Kind.HEADING, above=gap)


def revert_structure(current: Document, before: Document, after: Document) -> Document:
    """Take back the headings and table headers that a change reworded, if they still stand."""
    edits: dict[int, str | None] = {}
    for kind in (Kind.HEADING, Kind.TABLE_HEADER):
        old_wordings = _find_renamed(before, after, kind)
        for index, block in enumerate(current.blocks):
            if block.kind is kind and block.raw in old_wordings:
                edits[index] = old_wordings[block.raw]
    return current.restructured(edits) if edits else current


def _find_renamed(before: Document, after: Document, kind: Kind) -> dict[str, str]:
    """Map new wordings to old ones. Blocks are paired by position, so nothing is found if their number changed."""
    old_raws, new_raws = _raws_of(before, kind), _raws_of(after, kind)
    if len(old_raws) != len(new_raws):
        return {}
    renamed = {}
    for old, new in zip(old_raws, new_raws, strict=True):
        if old not in new_raws and new not in old_raws:
            renamed[new] = old
    if kind is not Kind.HEADING:
        return renamed
    # A heading that kept none of its entries is another section, not a new name.
    return {new: old for new, old in renamed.items() if _ids_under(before, old) & _ids_under(after, new)}


def _raws_of(document: Document, kind: Kind) -> list[str]:
    return [block.raw for block in document.blocks if block.kind is kind]


def _ids_under(document: Document, heading_raw: str) -> set[str]:
    heading = next(block for block in document.blocks if block.raw == heading_raw)
    span = section_range(document, heading)
    return {entry.id for entry in document.entries if document.index_of(entry) in span}


def drop_emptied(current: Document, before: Document, after: Document) -> Document:
    """Remove the headings and table headers that a change brought, now that nothing is under them."""
    # Tables first, since a heading is empty only once its table is gone.
    for kind in (Kind.TABLE_HEADER, Kind.HEADING):
        brought = Counter(_raws_of(after, kind)) - Counter(_raws_of(before, kind))
        edits: dict[int, str | None] = {}
        for index, block in enumerate(current.blocks):
            if block.kind is kind and brought[block.raw] and _holds_nothing(current, index):
                brought[block.raw] -= 1
                edits[index] = None
        if edits:
            current = current.restructured(edits)
    return current


def _holds_nothing(document: Document, index: int) -> bool:
    """Whether the heading or table header at `index` has nothing under it."""
    container = document.blocks[index]
    following = next((block for block in document.blocks[index + 1 :] if block.kind is not Kind.BLANK), None)
    if following is None:
        return True
    if container.kind is Kind.TABLE_HEADER:
        return following.kind is not Kind.ROW
    return following.kind is Kind.HEADING and following.level <= container.level
