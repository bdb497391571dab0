"""Dropping what two versions of a Markdown file share, so that a walk through history parses only what changed."""

import re

from memgit.formats.blocks import front_matter_length
from memgit.patterns import lazy_pattern

# Outside a fence or HTML, these lines open a block whatever came before them.
_CHUNK_START = lazy_pattern(r"\n(?=[-*+] \S|#{1,6} |\|(?=.*\|)(?![-:| \t]*$))", re.MULTILINE)
_NEEDS_CONTEXT = lazy_pattern(r"\n(?:[ \t]*(?:```|~~~|<)|(?<=[^\n]\n) {0,3}(?:=+|-+)[ \t]*(?:\n|\Z))")


def differing_parts(old: str, new: str) -> list[str]:
    """Return both texts with their headings, and without most of the entries that both have in one section."""
    bodies = ["\n" + _without_front_matter(text) for text in (old, new)]
    if any(_NEEDS_CONTEXT.search(body) for body in bodies):
        return [old, new]
    sides = [_chunks(body) for body in bodies]
    shared = {(title, chunk) for title, chunk in set(sides[0]) & set(sides[1]) if not chunk.startswith("#")}
    return ["\n" + "\n".join(chunk for title, chunk in side if (title, chunk) not in shared) for side in sides]


def _without_front_matter(text: str) -> str:
    if not text.startswith("---"):
        return text
    lines = text.split("\n")
    return "\n".join(lines[front_matter_length(lines) :])


def _chunks(text: str) -> list[tuple[str, str]]:
    """Pair each chunk with the title of its section."""
    keyed, title = [], ""
    for chunk in _CHUNK_START.split(text):
        if chunk.startswith("#"):
            title = chunk.partition("\n")[0]
        keyed.append((title, chunk))
    return keyed
