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
_MAX_NAME_CHARS = 60
_OPENING_CHARS = 1000
_TOPICS_SAMPLED = 20


def topic_path(snapshot: Snapshot, section: str, suffix: str = "") -> str | None:
    """Return the topic file for a section, or None in a layout without topics."""
    folder = snapshot.layout.folder_of(Role.TOPIC)
    if folder is None:
        return None
    slug = slugify(section)[:_MAX_NAME_CHARS].strip("-") or "notes"
    name = f"{slug}{suffix}" if suffix else _SHORT_NAMES.get(slug, slug)
    by_lower_path = {path.lower(): path for path in snapshot.paths(Role.TOPIC)}
    path = by_lower_path.get(f"{folder}{name}.md")
    if path is None and suffix:
        # An agent's own "skills-history.md" is the history of "Skills Built" if it says so.
        shorter = [by_lower_path.get(f"{folder}{word}{suffix}.md") for word in slug.split("-")]
        path = _first_about(snapshot, shorter, section)
    path = path or f"{folder}{name}.md"
    # A section called "Index" must not land in the index.
    if snapshot.role(path) is not Role.TOPIC:
        return f"{folder}{slug}-notes{suffix}.md"
    return path


def _first_about(snapshot: Snapshot, paths: Sequence[str | None], section: str) -> str | None:
    for path in paths:
        if path and section.casefold() in snapshot.text(path)[:_OPENING_CHARS].casefold():
            return path
    return None


def copy_to_topic(
    snapshot: Snapshot, origin: Document, entries: Sequence[Entry], path: str, title: str
) -> dict[str, bytes | None]:
    """Return the writes that add `entries` to a topic as they are, creating and registering it if need be."""
    is_new = snapshot.read(path) is None
    topic = _new_topic(snapshot, origin, path, title) if is_new else snapshot.document(path)
    headings = [block for block in topic.blocks if block.kind is Kind.HEADING]
    has_sections = len(headings) > 1
    present = {(entry.text, entry.sources) for entry in topic.entries}
    fresh = [entry for entry in entries if (entry.text, entry.sources) not in present]
    # The rows of one table go in together, under its header.
    for (kind, header), group in groupby(fresh, lambda entry: (entry.kind, origin.headers.get(entry.line))):
        alike = list(group)
        section = (alike[0].section or title) if has_sections else None
        topic = add_raws(topic, [entry.raw for entry in alike], kind, section=section, header=header)
    writes = saved(topic)
    if is_new:
        writes |= register_topics(snapshot, {path: f"{title}, from {origin.path}"})
    return writes


def register_topics(snapshot: Snapshot, notes: Mapping[str, str]) -> dict[str, bytes | None]:
    """Return the write that lists topic files in the index, each with its note."""
    index = snapshot.path_of(Role.INDEX)
    if index is None:
        return {}
    folder = posixpath.dirname(index)
    listed = pointed_at(snapshot, index)
    rows = []
    for path, note in notes.items():
        is_covered = path.startswith(f"{folder}/") and snapshot.role(path) is Role.TOPIC
        if is_covered and path not in listed:
            rows.append(_index_row(posixpath.relpath(path, folder), note))
    if not rows:
        return {}
    document = snapshot.document(index)
    if not find_heading(document, _INDEX_SECTION):
        gap = "\n" if document.text.strip() else ""
        document = document.inserted(len(document.blocks), [f"{gap}# {_INDEX_SECTION}"], Kind.HEADING)
    marker = _list_marker(document)
    return saved(add_raws(document, [f"{marker} {row}" for row in rows], Kind.BULLET, section=_INDEX_SECTION))


def pointed_at(snapshot: Snapshot, path: str, text: str | None = None) -> set[str]:
    """Return every path that the pointers in a file, or in `text` from it, may mean."""
    if text is None:
        text = snapshot.text(path)
    targets: set[str] = set()
    for pointer in find_pointers(text):
        targets.update(pointer_targets(pointer, path, snapshot.layout.folder))
    return targets


def _list_marker(document: Document) -> str:
    """Return the marker that the file's unnumbered lists use."""
    for entry in document.entries:
        if entry.kind is Kind.BULLET and entry.raw.lstrip()[0] in "-*+":
            return entry.raw.lstrip()[0]
    return "*"


def _index_row(link: str, note: str) -> str:
    name = posixpath.basename(link)[: -len(".md")]
    row = f"[{name}]({quote(os.fsencode(link))})"
    return f"{row} - {note}" if note else row


def _new_topic(snapshot: Snapshot, origin: Document, path: str, title: str) -> Document:
    text = f"# {title}\n"
    # Aeon's index generator skips a topic that has no type.
    others = snapshot.paths(Role.TOPIC)[:_TOPICS_SAMPLED]
    if any(snapshot.text(other).startswith("---\ntype:") for other in others):
        text = f"---\ntype: Reference\n---\n\n{text}"
    return parse_document(path, text.replace("\n", origin.encoding.newline).encode("utf-8", "replace"))
