"""Dropping what two versions of a Markdown file share, so that a walk through history parses only what changed."""

import re

from memgit.formats.blocks import front_matter_length
from memgit.patterns import lazy_pattern

# The line break before a bullet, a heading or a table row. Outside a fence or HTML, these lines open a block
# whatever came before them.
_CHUNK_START = lazy_pattern(r"\n(?=[-*+] \S|#{1,6} |\|(?=.*\|)(?![-:| \t]*$))", re.MULTILINE)
# A fence, HTML, or the line under a heading: each changes what the lines around it mean.
_NEEDS_CONTEXT = lazy_pattern(r"\n(?:[ \t]*(?:```|~~~|<)|(?<=[^\n]\n) {0,3}(?:=+|-+)[ \t]*(?:\n|\Z))")
_TABLE_HEADER = lazy_pattern(r"\|.*\n[ |:]*-[-:| \t]*$", re.MULTILINE)

_Chunk = tuple[tuple[str, ...], str]
"""The lines of all the headings above a section, and one stretch of text in that section."""


def differing_parts(old: str, new: str) -> list[str]:
    """Return both texts with their headings and table headers, and without most entries that both have in a section."""
    # The patterns find a line by the break before it.
    old_body = "\n" + _without_front_matter(old)
    new_body = "\n" + _without_front_matter(new)
    if _NEEDS_CONTEXT.search(old_body) or _NEEDS_CONTEXT.search(new_body):
        return [old, new]
    old_chunks = _split_chunks(old_body)
    new_chunks = _split_chunks(new_body)
    shared = set(old_chunks) & set(new_chunks)
    return [_join_without(shared, old_chunks), _join_without(shared, new_chunks)]


def _without_front_matter(text: str) -> str:
    if not text.startswith("---"):
        return text
    lines = text.split("\n")
    return "\n".join(lines[front_matter_length(lines) :])


def _split_chunks(body: str) -> list[_Chunk]:
    chunks = []
    headings: tuple[str, ...] = ()
    for text in _CHUNK_START.split(body):
        if text.startswith("#"):
            heading = text.partition("\n")[0]
            headings = (*(outer for outer in headings if _level(outer) < _level(heading)), heading)
        chunks.append((headings, text))
    return chunks


def _level(heading: str) -> int:
    return len(heading) - len(heading.lstrip("#"))


def _join_without(shared: set[_Chunk], chunks: list[_Chunk]) -> str:
    kept = []
    for headings, text in chunks:
        if _TABLE_HEADER.match(text):
            # It says which cells are secret. The blank line before it may have gone with a shared entry.
            kept.append(f"\n{text}")
        elif (headings, text) not in shared or text.startswith("#"):
            kept.append(text)
    return "\n" + "\n".join(kept)
