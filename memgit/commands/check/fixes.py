"""`check --fix`: the tidying that needs no judgement."""

import posixpath
from collections.abc import Callable, Collection, Sequence
from datetime import date
from functools import partial
from typing import NamedTuple
from urllib.parse import quote

from memgit.commands.memories.removing import find_unlisting
from memgit.commands.topics import register_topics
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.errors import RefusedError
from memgit.formats.blocks import Block
from memgit.formats.document import Document, parse_document
from memgit.formats.entries import format_entry, marker_of, read_stamp
from memgit.formats.placement import add_entry
from memgit.gate.rules.conflict_markers import marker_lines
from memgit.gate.rules.duplicates import repeated_entries, repeated_headings, without_repeaters
from memgit.gate.rules.orphans import orphan_topics
from memgit.messages import cause_of, counted
from memgit.model import Entry, Kind
from memgit.remedies import Command, Remedy
from memgit.store.budgets import measure_budgets
from memgit.store.layouts import TIDY_ROLES, Role
from memgit.store.snapshot import saved


def plan_fixes(workspace: Workspace, plan: Plan, off: Collection[str]) -> None:
    """Join repeated sections, drop repeated entries and list orphan topics. No distinct entry is lost.

    `off` has the codes of the rules that the store has turned off.
    """
    for path in without_repeaters(plan.snapshot, plan.snapshot.paths(*TIDY_ROLES)):
        # Both sides of a conflict look like repeats, and only a person can choose between them.
        if path in plan.held or plan.snapshot.is_garbled_topic(path) or marker_lines(plan.snapshot.text(path)):
            continue
        if "duplicate-heading" not in off:
            _attempt(plan, path, _join_sections)
        if "duplicate-entry" not in off:
            _attempt(plan, path, _drop_repeats)
    index = plan.snapshot.path_of(Role.INDEX) or plan.snapshot.path_of(Role.HOT)
    if "orphan-topic" not in off and index and index not in plan.held:
        _attempt(plan, index, partial(_list_orphans, workspace))


def _attempt(plan: Plan, path: str, repair: Callable[[Plan, str], None]) -> None:
    try:
        repair(plan, path)
    except RefusedError as error:
        plan.report("not-fixed", cause_of(error), path=path, fix="mend it by hand")


def _join_sections(plan: Plan, path: str) -> None:
    original = plan.snapshot.document(path)
    document = original
    # A join shifts the blocks, and may bring two subsections of one name together, so look again after each.
    while repeat := next(repeated_headings(document), None):
        document = _joined(document, *repeat)
    if _sorted_ids(document) != _sorted_ids(original):
        raise RefusedError("not-one-entry", "joining the repeated sections would run their entries together")
    plan.add("move", f"join repeated sections of {path}", saved(document), waives_files=["over-budget"])


def _sorted_ids(document: Document) -> list[str]:
    return sorted(entry.id for entry in document.entries)


class _Extent(NamedTuple):
    """The indexes of a section's heading, of its first subsection, and of the first block after them all."""

    heading: int
    subsections: int
    end: int


def _extent_of(blocks: Sequence[Block], heading: Block) -> _Extent:
    start = blocks.index(heading)
    later_headings = [index for index in range(start + 1, len(blocks)) if blocks[index].kind is Kind.HEADING]
    not_below = [index for index in later_headings if blocks[index].level <= heading.level]
    return _Extent(start, min(later_headings, default=len(blocks)), min(not_below, default=len(blocks)))


def _joined(document: Document, first_heading: Block, second_heading: Block) -> Document:
    """Move the second section's own lines above the first one's subsections, and its subsections below them."""
    blocks = document.blocks
    first = _extent_of(blocks, first_heading)
    second = _extent_of(blocks, second_heading)
    head = _trimmed(blocks[: first.subsections])
    moved = _trimmed(blocks[second.heading + 1 : second.subsections])

    if _continues_table(head, moved):
        pieces = [head + moved[1:]]
    elif moved and head[-1].kind is Kind.BULLET and moved[0].kind is Kind.BULLET:
        pieces = [head + moved]
    else:
        pieces = [head, moved]
    pieces += [
        _trimmed(blocks[first.subsections : first.end]),
        _trimmed(blocks[second.subsections : second.end]),
        _trimmed(blocks[first.end : second.heading]),
        _trimmed(blocks[second.end :]),
    ]

    newline = document.encoding.newline
    text = newline.join(_text_of(piece, newline) for piece in pieces if piece)
    return parse_document(document.path, document.encoding.encode(text, document.path), document.dialect)


def _continues_table(head: Sequence[Block], moved: Sequence[Block]) -> bool:
    """Whether `head` ends in a table, and `moved` opens with the same header."""
    if not moved or head[-1].kind not in (Kind.ROW, Kind.TABLE_HEADER):
        return False
    headers = [block for block in head if block.kind is Kind.TABLE_HEADER]
    return bool(headers) and _first_line(headers[-1]) == _first_line(moved[0])


def _first_line(block: Block) -> str:
    return block.raw.partition("\n")[0]


def _text_of(blocks: Sequence[Block], newline: str) -> str:
    """Join blocks, and end the line that was the last of its file."""
    parts = []
    for block in blocks:
        parts.append(block.source)
        if not block.source.endswith("\n"):
            parts.append(newline)
    return "".join(parts)


def _trimmed(blocks: Sequence[Block]) -> list[Block]:
    """Drop the blank lines at both ends."""
    filled = [index for index, block in enumerate(blocks) if block.kind is not Kind.BLANK]
    if not filled:
        return []
    return list(blocks[filled[0] : filled[-1] + 1])


def _drop_repeats(plan: Plan, path: str) -> None:
    """The same words under another heading may be about something else, so they stay."""
    document = plan.snapshot.document(path)
    repeats_of: dict[Entry, list[Entry]] = {}
    for first, repeat in repeated_entries(document, across_sections=False):
        repeats_of.setdefault(first, []).append(repeat)
    if not repeats_of:
        return

    edits: dict[Entry, str | None] = {}
    dropped = 0
    for first, repeats in repeats_of.items():
        edits.update(dict.fromkeys(repeats))
        dropped += len(repeats)
        if raw := _merged_lines(first, repeats, plan.today):
            edits[first] = raw
    subject = f"drop {counted(dropped, 'repeated entry')} from {path}"
    plan.add("merge", subject, saved(document.replaced(edits)), entries=[first.id for first in repeats_of])


def _merged_lines(first: Entry, repeats: Sequence[Entry], today: date) -> str | None:
    """Return the lines of the copy that stays, or None to leave it as it is.

    Of `§` entries that differ only in date, the earliest stays. Any other entry gains the tags of its repeats.
    """
    if first.kind is Kind.DELIMITED:
        earliest = min(first, *repeats, key=lambda entry: read_stamp(entry.text).day or today)
        return earliest.raw
    sources = dict.fromkeys(first.sources)
    for repeat in repeats:
        sources.update(dict.fromkeys(repeat.sources))
    if len(sources) <= len(first.sources):
        return None
    return format_entry(first.text, first.kind, list(sources), marker_of(first.raw))


def _list_orphans(workspace: Workspace, plan: Plan, index: str) -> None:
    snapshot = plan.snapshot
    orphans = [path for path in orphan_topics(snapshot) if path not in plan.held]
    orphans = [path for path in orphans if not _was_unlisted(workspace, plan, path)]
    if orphans and snapshot.role(index) is Role.HOT:
        writes = saved(_with_links(snapshot.document(index), orphans))
        if any(budget.not_loaded for budget in measure_budgets(snapshot.with_files(writes), index)):
            raise RefusedError("over-budget", "there is no room in the index for the topic files that it does not list")
    else:
        writes = register_topics(snapshot, dict.fromkeys(orphans, ""))
    plan.add("add", f"list {counted(len(orphans), 'topic')} in the index", writes)


def _was_unlisted(workspace: Workspace, plan: Plan, path: str) -> bool:
    """Whether a command removed the note's line, which must then not come back unasked. If so, say that."""
    commit = find_unlisting(workspace, plan.snapshot, path)
    if commit:
        forget, undo = Command("memgit", "forget", path), Command("memgit", "undo", commit[:7])
        fix = Remedy(forget, " removes the note too, and ", undo, " brings the line back")
        plan.report("not-fixed", f"its line in the index was removed on purpose, in {commit[:7]}", path=path, fix=fix)
    return commit is not None


def _with_links(document: Document, topics: Sequence[str]) -> Document:
    folder = posixpath.dirname(document.path) or "."
    for path in topics:
        title = posixpath.basename(path)[: -len(".md")]
        link = quote(posixpath.relpath(path, folder))
        document = add_entry(document, f"[{title}]({link})", Kind.BULLET)
    return document
