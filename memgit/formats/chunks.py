"""Dropping what two versions of a Markdown file share, so that a walk through history parses only what changed."""

import re
from functools import lru_cache

from memgit.formats.front_matter import without_front_matter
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
    """Return both texts without most entries that both have in a section. The rest keep their headings."""
    old_chunks = _split_chunks(old)
    new_chunks = _split_chunks(new)
    if old_chunks is None or new_chunks is None:
        return [old, new]
    shared = set(old_chunks).intersection(new_chunks)
    # A heading's chunk holds the prose right below it, so it has to stay in both texts or in neither.
    differing = {headings for headings, _ in {*old_chunks, *new_chunks} - shared}
    needed = {headings[:depth] for headings in differing for depth in range(len(headings) + 1)}
    return [_join_without(shared, old_chunks, needed), _join_without(shared, new_chunks, needed)]


# One commit's new version is the next one's old.
@lru_cache(maxsize=8)
def _split_chunks(file: str) -> list[_Chunk] | None:
    """Return None for a file whose parts cannot be read by themselves."""
    # The patterns find a line by the break before it.
    body = "\n" + without_front_matter(file)
    if _NEEDS_CONTEXT.search(body):
        return None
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


def _join_without(shared: set[_Chunk], chunks: list[_Chunk], needed: set[tuple[str, ...]]) -> str:
    kept = []
    for headings, text in chunks:
        if headings not in needed:
            continue
        if text.startswith("|") and _TABLE_HEADER.match(text):
            # It says which cells are secret. The blank line before it may have gone with a shared entry.
            kept.append(f"\n{text}")
        elif text.startswith("#") or (headings, text) not in shared:
            kept.append(text)
    return "\n" + "\n".join(kept)
