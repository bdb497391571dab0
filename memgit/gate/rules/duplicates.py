"""Rules against a heading or an entry that a file has twice."""

from collections.abc import Hashable, Iterable, Iterator

from memgit.formats.blocks import Block
from memgit.formats.comments import is_superseded
from memgit.formats.document import Document
from memgit.formats.entries import read_stamp
from memgit.gate.changeset import Changeset
from memgit.gate.restoring import CHECK_FIX
from memgit.gate.rules.host_front_matter import is_marked_read_only
from memgit.messages import quoted
from memgit.model import Entry, Finding, Kind
from memgit.remedies import Command, Remedy
from memgit.store.identity import words_of
from memgit.store.layouts import TIDY_ROLES, Role
from memgit.store.snapshot import Snapshot

_MIN_WORDS_ACROSS_SECTIONS = 4
"""A shorter entry, such as "None", may stand under every heading."""


def check_repeated_headings(changeset: Changeset) -> Iterator[Finding]:
    paths = without_repeaters(changeset.after, changeset.having(*TIDY_ROLES))
    return changeset.newly_found(lambda snapshot: _describe_headings(snapshot, paths))


def check_repeated_entries(changeset: Changeset) -> Iterator[Finding]:
    paths = without_repeaters(changeset.after, changeset.having(*TIDY_ROLES, Role.INSTRUCTIONS))
    return changeset.newly_found(lambda snapshot: _describe_entries(snapshot, paths))


def without_repeaters(snapshot: Snapshot, paths: Iterable[str]) -> list[str]:
    """Leave out the files in which a repeat is no fault, or is only the host's to mend."""
    kept = []
    for path in paths:
        rule = snapshot.rule(path)
        if rule and not (rule.may_repeat or rule.is_generated or is_marked_read_only(snapshot, path)):
            kept.append(path)
    return kept


def repeated_headings(document: Document) -> Iterator[tuple[Block, Block]]:
    """Yield an earlier heading, and one that repeats it under the same parent."""
    seen: dict[Hashable, Block] = {}
    parents: list[Block] = []
    for block in document.blocks:
        if block.kind is not Kind.HEADING:
            continue
        parents = [parent for parent in parents if parent.level < block.level]
        parent_line = parents[-1].line if parents else 0
        title = " ".join(block.title.casefold().split())
        first = seen.setdefault((parent_line, block.level, title), block)
        if first is not block and block.title:
            yield first, block
        parents.append(block)


def repeated_entries(document: Document, *, across_sections: bool) -> Iterator[tuple[Entry, Entry]]:
    """Yield an earlier entry, and one that repeats it under the same heading, table header or label.

    With `across_sections`, a bullet that is not short is a repeat wherever it stands.
    """
    seen: dict[Hashable, Entry] = {}
    entries_by_line = {entry.line: entry for entry in document.entries}
    place = 0
    for block in document.blocks:
        entry = entries_by_line.get(block.line)
        if block.kind in (Kind.HEADING, Kind.TABLE_HEADER) or (entry and _is_label(entry)):
            place = block.line
        # What was superseded and then said again is current only in its second place.
        elif entry and not is_superseded(document.comments_on(entry)):
            first = seen.setdefault(_repeat_key(entry, place, across_sections), entry)
            if first is not entry:
                yield first, entry


def _repeat_key(entry: Entry, place: int, across_sections: bool) -> Hashable:
    if entry.kind is Kind.DELIMITED:
        return words_of(entry)
    counts_anywhere = across_sections and entry.kind is Kind.BULLET and not _is_short(entry)
    # In Markdown, the same words under another date are another event.
    return (0 if counts_anywhere else place, words_of(entry), read_stamp(entry.text).day)


def _is_label(entry: Entry) -> bool:
    """Whether a paragraph only introduces what follows it, and so can repeat with good reason."""
    return entry.kind is Kind.PARAGRAPH and (_is_short(entry) or entry.text.rstrip("*_").endswith(":"))


def _is_short(entry: Entry) -> bool:
    return len(entry.text.split()) < _MIN_WORDS_ACROSS_SECTIONS


def _describe_headings(snapshot: Snapshot, paths: Iterable[str]) -> Iterator[Finding]:
    fix = Remedy(CHECK_FIX, " joins the sections")
    for path in paths:
        # An agent updates the first section of a name, so in a hot file the second goes stale and still loads.
        level = "error" if snapshot.role(path) is Role.HOT and not snapshot.layout.skips_upkeep else "warning"
        for first, heading in repeated_headings(snapshot.document(path)):
            message = f"the heading {quoted(heading.title)} is on line {first.line} too"
            key = (path, heading.level, heading.title.casefold())
            yield Finding("duplicate-heading", level, path, heading.line, message, fix, key=key)


def forget_repeat(name: str) -> Remedy:
    """Return the advice for an entry that another section has too."""
    return Remedy("if it means the same under both headings, ", Command("memgit", "forget", name))


def _describe_entries(snapshot: Snapshot, paths: Iterable[str]) -> Iterator[Finding]:
    for path in paths:
        is_hot = snapshot.role(path) is Role.HOT
        for first, entry in repeated_entries(snapshot.document(path), across_sections=is_hot):
            message = f"{quoted(entry.text)} is on line {first.line} too"
            if snapshot.is_instructions(path):
                fix = Remedy("remove one of them")
            elif first.section.casefold() == entry.section.casefold():
                fix = Remedy(CHECK_FIX, " keeps the first, with the sources of both")
            else:
                fix = forget_repeat(entry.where)
            yield Finding("duplicate-entry", "warning", path, entry.line, message, fix, key=(entry.id,))
