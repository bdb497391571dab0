"""Topic files: naming one for a section, moving entries into it, and listing it in the index."""

import os
import posixpath
from collections.abc import Mapping, Sequence
from itertools import groupby
from urllib.parse import quote

from memgit.formats.document import Document, parse_document
from memgit.formats.logs import slugify
from memgit.formats.placement import add_raws, find_heading
from memgit.formats.pointers import find_pointers, pointer_targets
from memgit.model import Entry, Kind
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot, saved

_SHORT_NAMES = {"lessons-learned": "lessons", "next-priorities": "priorities"}
_INDEX_SECTION = "Reference"


def is_history(path: str) -> bool:
    return path.endswith("-history.md")


def topic_path(snapshot: Snapshot, section: str, suffix: str = "") -> str | None:
    """Return the topic file for a section, or None in a layout without topics."""
    folder = snapshot.layout.folder_of(Role.TOPIC)
    if folder is None:
        return None
    slug = slugify(section)[:60].strip("-") or "notes"
    existing = {path.lower(): path for path in snapshot.paths(Role.TOPIC)}
    name = f"{slug}{suffix}" if suffix else _SHORT_NAMES.get(slug, slug)
    # An agent's own "skills-history.md" is the history of "Skills Built" if it says so.
    others = (existing.get(f"{folder}{word}{suffix}.md") for word in slug.split("-") if suffix)
    own = (path for path in others if path and section.casefold() in snapshot.text(path)[:1000].casefold())
    path = existing.get(f"{folder}{name}.md") or next(own, f"{folder}{name}.md")
    return path if snapshot.role(path) is Role.TOPIC else f"{folder}{slug}-notes{suffix}.md"


def copy_to_topic(
    snapshot: Snapshot, origin: Document, entries: Sequence[Entry], path: str, title: str
) -> dict[str, bytes | None]:
    """Return the writes that add `entries` to a topic as they are, creating and registering it if need be."""
    is_new = snapshot.read(path) is None
    topic = _new_topic(snapshot, origin, path, title) if is_new else snapshot.document(path)
    has_sections = sum(block.kind is Kind.HEADING for block in topic.blocks) > 1
    present = {(entry.text, entry.sources) for entry in topic.entries}
    fresh = [entry for entry in entries if (entry.text, entry.sources) not in present]
    for (kind, header), group in groupby(fresh, lambda entry: (entry.kind, origin.headers.get(entry.line))):
        run = list(group)
        section = (run[0].section or title) if has_sections else None
        topic = add_raws(topic, [entry.raw for entry in run], kind, section=section, header=header)
    return saved(topic) | (register_topics(snapshot, {path: f"{title}, from {origin.path}"}) if is_new else {})


def register_topics(snapshot: Snapshot, notes: Mapping[str, str]) -> dict[str, bytes | None]:
    """Return the write that lists topic files in the index, each with its note."""
    index = snapshot.path_of(Role.INDEX)
    if index is None:
        return {}
    folder = posixpath.dirname(index)
    listed = pointed_at(snapshot, index)
    rows = [
        _index_row(posixpath.relpath(path, folder), note)
        for path, note in notes.items()
        if path.startswith(f"{folder}/") and snapshot.role(path) is Role.TOPIC and path not in listed
    ]
    if not rows:
        return {}
    document = snapshot.document(index)
    if not find_heading(document, _INDEX_SECTION):
        gap = "\n" if document.text.strip() else ""
        document = document.inserted(len(document.blocks), [f"{gap}# {_INDEX_SECTION}"], Kind.HEADING)
    bullets = (entry.raw.lstrip()[0] for entry in document.entries if entry.kind is Kind.BULLET)
    marker = next((bullet for bullet in bullets if bullet in "-*+"), "*")
    return saved(add_raws(document, [f"{marker} {row}" for row in rows], Kind.BULLET, section=_INDEX_SECTION))


def pointed_at(snapshot: Snapshot, path: str, text: str | None = None) -> set[str]:
    """Return every path that the pointers in a file, or in `text` from it, may mean."""
    pointers = find_pointers(snapshot.text(path) if text is None else text)
    return {target for pointer in pointers for target in pointer_targets(pointer, path, snapshot.layout.folder)}


def _index_row(link: str, note: str) -> str:
    return f"[{posixpath.basename(link)[:-3]}]({quote(os.fsencode(link))})" + (f" - {note}" if note else "")


def _new_topic(snapshot: Snapshot, origin: Document, path: str, title: str) -> Document:
    # Aeon's index generator skips a topic that has no type.
    is_typed = any(snapshot.text(other).startswith("---\ntype:") for other in snapshot.paths(Role.TOPIC)[:20])
    text = ("---\ntype: Reference\n---\n\n" if is_typed else "") + f"# {title}\n"
    return parse_document(path, text.replace("\n", origin.encoding.newline).encode("utf-8", "replace"))
