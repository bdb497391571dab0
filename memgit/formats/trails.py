"""Trails: the titles of the headings that lead to a section, outermost first and without the file's own title.

"Hosts" under Staging and "Hosts" under Production have one title, and two trails.
"""

from collections.abc import Collection, Iterator

from memgit.formats.blocks import Block
from memgit.formats.document import Document
from memgit.formats.placement import filled_end
from memgit.model import Entry, Kind

Trail = tuple[str, ...]

_MAX_LEVEL = 6


class Section:
    """A heading and the blocks under it, up to the next heading of any level. The top of a file has no heading."""

    def __init__(self, trail: Trail, heading: Block | None, start: int) -> None:
        self.trail = trail
        self.heading = heading
        self.span = range(start, start)


def title_of(document: Document) -> Block | None:
    """Return the heading that is above all others, if there is one of the first level."""
    headings = [block for block in document.blocks if block.kind is Kind.HEADING]
    first_level = [heading for heading in headings if heading.level == 1]
    return headings[0] if headings and first_level == headings[:1] else None


def read_sections(document: Document) -> list[Section]:
    """Return the sections in order. The first is the top, which reaches past the title."""
    title = title_of(document)
    sections = [Section((), None, 0)]
    above: list[Block] = []
    for index, block in enumerate(document.blocks):
        if block.kind is Kind.HEADING and block != title:
            above = [heading for heading in above if heading.level < block.level] + [block]
            sections.append(Section(tuple(one_line(heading.title) for heading in above), block, index + 1))
        else:
            sections[-1].span = range(sections[-1].span.start, index + 1)
    return sections


def find_section(document: Document, trail: Trail) -> Section | None:
    return next(_with_trail(read_sections(document), trail), None)


def with_section(document: Document, trail: Trail) -> tuple[Document, Section]:
    """Return the document with the headings of `trail`, which are added if need be, and the section they lead to."""
    # A heading can be no deeper than Markdown allows, so the last takes in those below it.
    if len(trail) >= _MAX_LEVEL:
        trail = (*trail[: _MAX_LEVEL - 2], " / ".join(trail[_MAX_LEVEL - 2 :]))
    if section := find_section(document, trail):
        return document, section
    document, parent = with_section(document, trail[:-1])
    sections = read_sections(document)
    below = [section for section in sections if section.span.start >= parent.span.start]
    last = below[0]
    for section in below[1:]:
        if len(section.trail) <= len(parent.trail):
            break
        last = section
    level = parent.heading.level + 1 if parent.heading else _top_level(document)
    end = filled_end(document, last.span)
    gap = "\n" if end else ""
    document = document.inserted(end, [f"{gap}{'#' * min(level, _MAX_LEVEL)} {trail[-1]}"], Kind.HEADING)
    added = next(section for section in read_sections(document) if section.span.start > end)
    return document, added


def one_line(title: str) -> str:
    return " ".join(title.split())


def _with_trail(sections: list[Section], trail: Trail) -> Iterator[Section]:
    wanted = [title.casefold() for title in trail]
    return (section for section in sections if [title.casefold() for title in section.trail] == wanted)


def _top_level(document: Document) -> int:
    has_first_level = any(block.level == 1 for block in document.blocks)
    return 1 if has_first_level and title_of(document) is None else 2


def trail_of(document: Document, entry: Entry) -> Trail:
    index = document.index_of(entry)
    return next(section.trail for section in read_sections(document) if index in section.span)


def without_empty_sections(document: Document, trails: Collection[Trail]) -> Document:
    """Drop those of the sections, and of their parents, in which nothing is left."""
    candidates = {trail[:depth] for trail in trails for depth in range(1, len(trail) + 1)}
    dropped: list[int] = []
    needed: set[Trail] = set()
    for section in reversed(read_sections(document)):
        is_bare = all(document.blocks[index].kind in (Kind.BLANK, Kind.TABLE_HEADER) for index in section.span)
        # With fewer headings of the first level, the one that is left would become the file's title.
        is_inner = section.heading is not None and section.heading.level > 1
        if is_bare and is_inner and section.trail in candidates - needed:
            dropped += range(section.span.start - 1, section.span.stop)
        else:
            needed.update(section.trail[:depth] for depth in range(len(section.trail)))
    return document.restructured(dict.fromkeys(dropped)) if dropped else document
