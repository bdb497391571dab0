"""Topic files: naming one for a section, starting it, and listing it in the index."""

import json
import os
import posixpath
import re
from collections.abc import Mapping, Sequence
from urllib.parse import quote

from memgit.formats.document import Document, parse_document
from memgit.formats.logs import slugify
from memgit.formats.placement import add_raws, find_heading
from memgit.formats.pointers import find_pointers, pointer_targets
from memgit.model import Kind
from memgit.store.layouts import Role, glob_pattern
from memgit.store.memories import OVERFLOW_MARK
from memgit.store.snapshot import Snapshot, saved

_SHORT_NAMES = {"lessons-learned": "lessons", "next-priorities": "priorities"}
_INDEX_SECTION = "Reference"
_MAX_NAME_CHARS = 60
_OPENING_CHARS = 1000
_TOPICS_SAMPLED = 20


def topic_path(snapshot: Snapshot, section: str, suffix: str = "") -> str | None:
    """Return the topic file for a section, or None in a layout without topics."""
    folders = [rule.folder for rule in snapshot.layout.rules if rule.role is Role.TOPIC]
    if not folders:
        return None
    slug = slugify(section)[:_MAX_NAME_CHARS].strip("-") or "notes"
    name = f"{slug}{suffix}" if suffix else _SHORT_NAMES.get(slug, slug)
    # A section called "Index" must not land in the index.
    joined = slug.replace("-", "_")
    stems = [name, f"{joined}{suffix}", f"{joined}_notes{suffix}"]
    spellings = [f"{folders[0]}{stem}.md" for stem in stems]
    new_path = next((path for path in spellings if _is_plainly_a_topic(snapshot, path)), None)

    # The files beside the index's folder are often a skill's own.
    own_folders = dict.fromkeys([folders[0], snapshot.layout.folder_of(Role.INDEX) or folders[0]])
    by_lower_path = {path.lower(): path for path in snapshot.paths(Role.TOPIC)}
    for candidate in [*(f"{folder}{name}.md" for folder in own_folders), new_path]:
        if candidate in by_lower_path:
            return by_lower_path[candidate]
    if not suffix:
        return new_path
    # An agent's own "skills-history.md" is the history of "Skills Built" if it says so.
    shorter = [by_lower_path.get(f"{folders[0]}{word}{suffix}.md") for word in slug.split("-")]
    return _first_about(snapshot, shorter, section) or new_path


def _is_plainly_a_topic(snapshot: Snapshot, path: str) -> bool:
    """An older memgit on another machine takes OpenClaw's "a-b-c.md" for a log, though it has no date."""
    log_globs = [rule.glob for rule in snapshot.layout.rules if rule.role is Role.LOG]
    return snapshot.role(path) is Role.TOPIC and not any(glob_pattern(glob).fullmatch(path) for glob in log_globs)


def _first_about(snapshot: Snapshot, paths: Sequence[str | None], section: str) -> str | None:
    for path in paths:
        if path and section.casefold() in snapshot.text(path)[:_OPENING_CHARS].casefold():
            return path
    return None


def open_topic(snapshot: Snapshot, origin: Document, path: str, title: str) -> Document:
    """Return a topic that is to take entries of `origin`. One that is not there yet has only its `title`."""
    if snapshot.read(path) is not None:
        return snapshot.document(path)
    text = f"{_front_matter(snapshot, origin, path, title)}# {title}\n"
    return parse_document(path, text.replace("\n", origin.encoding.newline).encode("utf-8", "replace"))


def open_described(snapshot: Snapshot, path: str) -> Document:
    """Return a file that is to take an entry. A new one has the front matter that its host demands, if any."""
    if snapshot.read(path) is not None or not snapshot.layout.front_matter_keys:
        return snapshot.document(path)
    subject = " ".join(re.findall(r"[^\W_]+", posixpath.splitext(posixpath.basename(path))[0]))
    description = subject.capitalize() or "Notes"
    return parse_document(path, f"---\ndescription: {description}\n---\n".encode())


def saved_topic(snapshot: Snapshot, origin: Document, topic: Document, title: str) -> dict[str, bytes | None]:
    """Return the writes that store a topic, and that list it in the index if it is new."""
    writes = saved(topic)
    if snapshot.read(topic.path) is None:
        writes |= register_topics(snapshot, {topic.path: f"{title}, from {origin.path}"})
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


def _front_matter(snapshot: Snapshot, origin: Document, path: str, title: str) -> str:
    if snapshot.layout.topics_are_memories:
        # The host chooses which notes to read by their descriptions.
        name = posixpath.basename(path)[: -len(".md")]
        description = json.dumps(f"{title}: entries that {origin.path} {OVERFLOW_MARK}", ensure_ascii=False)
        return f"---\nname: {name}\ndescription: {description}\ntype: reference\n---\n\n"
    # Aeon's index generator skips a topic that has no type.
    others = snapshot.paths(Role.TOPIC)[:_TOPICS_SAMPLED]
    if any(snapshot.text(other).startswith("---\ntype:") for other in others):
        return "---\ntype: Reference\n---\n\n"
    return ""
