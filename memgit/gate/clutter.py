"""Faults of upkeep: repeated headings and entries, and topics that nothing leads to. They stop no job."""

import posixpath
import re
import shlex
from collections.abc import Hashable, Iterable, Iterator
from urllib.parse import unquote

from memgit.formats.blocks import Block
from memgit.formats.document import Document
from memgit.formats.entries import read_stamp
from memgit.gate.review import Fault
from memgit.messages import quoted
from memgit.model import Entry, Finding, Kind
from memgit.patterns import lazy_pattern
from memgit.store.layouts import ENTRY_ROLES, Role
from memgit.store.snapshot import Snapshot

TIDY_ROLES = (*ENTRY_ROLES, Role.INDEX)
_MIN_WORDS_ACROSS_SECTIONS = 4
_NAMED_FILE = lazy_pattern(r"(?<![\w.%+-])[\w.%+-]+\.md\b|(?<=[(/<])[^()/<>\n]{1,200}\.md\b", re.IGNORECASE)
_WIKI_LINK = lazy_pattern(r"\[\[([^\[\]|#\n]{1,200})")


def find_duplicates(snapshot: Snapshot, paths: Iterable[str]) -> Iterator[Fault]:
    for path in (path for path in paths if snapshot.role(path) in TIDY_ROLES):
        document, is_hot = snapshot.document(path), snapshot.role(path) is Role.HOT
        for first, heading in repeated_headings(document):
            message = f"the heading {quoted(heading.title)} is on line {first.line} too"
            # An agent updates the first section of a name, so in a hot file the second goes stale and still loads.
            level, fix = "error" if is_hot else "warning", "`memgit check --fix` joins the sections"
            finding = Finding("duplicate-heading", level, path, heading.line, message, fix)
            yield Fault((path, heading.level, heading.title.casefold()), finding)
        for original, entry in repeated_entries(document, across_sections=is_hot):
            message = f"{quoted(entry.text)} is on line {original.line} too"
            fix = "`memgit check --fix` keeps the first, with the sources of both"
            if original.section.casefold() != entry.section.casefold():
                fix = f"if it means the same under both headings, `memgit forget {shlex.quote(f'{path}:{entry.line}')}`"
            yield Fault(entry.id, Finding("duplicate-entry", "warning", path, entry.line, message, fix))


def repeated_headings(document: Document) -> Iterator[tuple[Block, Block]]:
    """Yield each heading with the earlier one that it repeats under the same parent."""
    seen: dict[Hashable, Block] = {}
    parents: list[Block] = []
    for block in (block for block in document.blocks if block.kind is Kind.HEADING):
        parents = [parent for parent in parents if parent.level < block.level]
        key = (parents[-1].line if parents else 0, block.level, " ".join(block.title.casefold().split()))
        if (first := seen.setdefault(key, block)) is not block and block.title:
            yield first, block
        parents.append(block)


def repeated_entries(document: Document, *, across_sections: bool) -> Iterator[tuple[Entry, Entry]]:
    """Yield each entry with the earlier one that it repeats.

    In Markdown the same words under another date are another event, and "None" may stand under
    every heading. A paragraph often labels what follows it, so it can repeat with good reason.
    """
    seen: dict[Hashable, Entry] = {}
    entries = {entry.line: entry for entry in document.entries}
    place = 0
    for block in document.blocks:
        entry = entries.get(block.line)
        is_short = entry is not None and len(entry.text.split()) < _MIN_WORDS_ACROSS_SECTIONS
        is_label = (
            entry is not None and entry.kind is Kind.PARAGRAPH and (is_short or entry.text.rstrip("*_")[-1:] == ":")
        )
        if block.kind in (Kind.HEADING, Kind.TABLE_HEADER) or is_label:
            place = block.line
        elif entry:
            key: Hashable = entry.id
            if entry.kind is not Kind.DELIMITED:
                is_anywhere = across_sections and entry.kind is Kind.BULLET and not is_short
                key = (0 if is_anywhere else place, entry.id, read_stamp(entry.text).day)
            if (first := seen.setdefault(key, entry)) is not entry:
                yield first, entry


def find_orphans(snapshot: Snapshot) -> Iterator[Fault]:
    for path in orphan_topics(snapshot):
        message = "no index or memory file names this topic, so an agent will not find it"
        fix = "`memgit check --fix` lists it in the index"
        yield Fault(path, Finding("orphan-topic", "warning", path, 1, message, fix))


def orphan_topics(snapshot: Snapshot) -> list[str]:
    """Return the topics that no chain of mentions reaches from a hot file or an index.

    Only the folder that the index covers counts: the files beside it are often a skill's own.
    """
    folder = snapshot.layout.folder_of(Role.INDEX) or ""
    unreached: dict[str, list[str]] = {}
    for path in snapshot.paths(Role.TOPIC):
        if path.startswith(folder):
            unreached.setdefault(posixpath.basename(path).lower(), []).append(path)
    frontier = snapshot.paths(Role.INDEX, Role.HOT, Role.READ_ONLY, Role.RECALL_INDEX)
    while frontier and unreached:
        text = snapshot.text(frontier.pop())
        names = [*map(unquote, _NAMED_FILE.findall(text)), *(f"{name.strip()}.md" for name in _WIKI_LINK.findall(text))]
        for name in names:
            frontier += unreached.pop(posixpath.basename(name).lower(), ())
    return sorted(path for paths in unreached.values() for path in paths)
