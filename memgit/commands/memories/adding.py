"""Starting a memory: a note with front matter, and its line in the index, both in the style of the others."""

import os
import posixpath
import re
from collections import Counter
from datetime import UTC, datetime
from urllib.parse import quote

from memgit.formats.document import Document, parse_document
from memgit.formats.entries import format_cell, format_row, marker_after, read_stamp, split_cells
from memgit.formats.front_matter import format_value, front_matter_of
from memgit.formats.listings import DEFAULT_SEPARATOR, Listing
from memgit.model import Kind
from memgit.patterns import lazy_pattern
from memgit.store.layouts import Role
from memgit.store.memories import MAX_SUMMARY_CHARS, Memories, last_listing, with_listing
from memgit.store.snapshot import Snapshot

NOTE_TYPES = ("user", "feedback", "project", "reference")

_DEFAULT_TYPE = "project"
_TYPES_OF_CATEGORIES = {"pref": "feedback", "rule": "feedback"}
_STYLE_FIELD = lazy_pattern(r"(?m)^(?P<indent>[ \t]*)(?P<key>type|node_type|modified):")


def new_note(snapshot: Snapshot, path: str, text: str, category: str | None, now: datetime) -> Document:
    """Return a note that has only its front matter, for `text` to be added to."""
    usual = _usual_fields(snapshot)
    is_nested = usual.get("type", False)
    details = {"node_type": "memory", "type": _type_of(path, category), "modified": _timestamp(now)}
    lines = ["---", f"name: {_format_name(_stem(path))}", f"description: {format_value(_summary_of(text))}"]
    if is_nested:
        lines.append("metadata:")
    indent = "  " if is_nested else ""
    lines += [f"{indent}{key}: {value}" for key, value in details.items() if key == "type" or key in usual]
    lines += ["---", ""]

    index = snapshot.path_of(Role.HOT)
    newline = snapshot.document(index).encoding.newline if index else "\n"
    return parse_document(path, newline.join(lines).encode("utf-8", "replace"))


def list_note(snapshot: Snapshot, path: str, text: str) -> dict[str, bytes | None]:
    """Return the write that lists a note with `text` for its hook, unless the index names it already."""
    index = snapshot.path_of(Role.HOT)
    if index is None or Memories(snapshot).is_in_index(path):
        return {}
    model = last_listing(snapshot)
    link = _link_like(model, posixpath.relpath(path, posixpath.dirname(index) or "."))
    hook = _summary_of(text)
    if model is None:
        return with_listing(snapshot, f"- {link}{DEFAULT_SEPARATOR}{hook}")
    if model.entry.kind is Kind.ROW:
        blanks = [""] * (len(split_cells(model.entry.raw)) - 2)
        return with_listing(snapshot, format_row([link, format_cell(hook), *blanks]), Kind.ROW)
    marker = marker_after(model.entry.raw)
    separator = DEFAULT_SEPARATOR if "\n" in model.separator else model.separator
    return with_listing(snapshot, f"{marker} {link}{separator}{hook}")


def _usual_fields(snapshot: Snapshot) -> dict[str, bool]:
    """Map the fields that most notes with a type have to whether they are nested, as under `metadata:`."""
    has: Counter[str] = Counter()
    nests: Counter[str] = Counter()
    for path in filter(Memories(snapshot).is_note, snapshot.paths(Role.TOPIC)):
        for field in _STYLE_FIELD.finditer(front_matter_of(snapshot.text(path))):
            has[field["key"]] += 1
            nests[field["key"]] += bool(field["indent"])
    return {key: 2 * nests[key] > count for key, count in has.items() if 2 * count > has["type"]}


def _type_of(path: str, category: str | None) -> str:
    named = (category or "").lower()
    prefix = re.split(r"[-_ ]", _stem(path))[0].lower()
    for word in (named, prefix):
        if word in NOTE_TYPES:
            return word
    return _TYPES_OF_CATEGORIES.get(named, _DEFAULT_TYPE)


def _summary_of(text: str) -> str:
    """Return all of a short text. A long one shows that it is cut, since its start need not be true by itself."""
    line = " ".join(read_stamp(text).body.split())
    if len(line) <= MAX_SUMMARY_CHARS:
        return line
    start = line[:MAX_SUMMARY_CHARS]
    return f"{start.rpartition(' ')[0] or start} …"


def _link_like(model: Listing | None, target: str) -> str:
    if model and model.is_wiki_link:
        return f"[[{target.removesuffix('.md')}]]"
    if model and not model.title and re.fullmatch(r"\w[\w./-]*", target):
        return f"`{target}`" if model.read(model.link).startswith("`") else target
    words = re.sub(r"[-_\[\]\s]+", " ", _stem(target)).split() or ["Note"]
    if len(words) > 1 and words[0].lower() in NOTE_TYPES:
        del words[0]
    title = " ".join(words)
    return f"[{title[0].upper()}{title[1:]}]({quote(os.fsencode(target))})"


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _format_name(name: str) -> str:
    return name if re.fullmatch(r"[^\W\d][\w-]*", name) else format_value(name)


def _timestamp(now: datetime) -> str:
    return now.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
