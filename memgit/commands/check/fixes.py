"""`check --fix`: the tidying that needs no judgement."""

import posixpath
from collections.abc import Callable, Collection, Iterable
from urllib.parse import quote

from memgit.commands.topics import register_topics
from memgit.engine.plan import Plan
from memgit.errors import RefusedError
from memgit.formats.blocks import Block
from memgit.formats.document import Document, parse_document
from memgit.formats.entries import format_entry, marker_of, read_stamp
from memgit.formats.placement import add_entry
from memgit.gate.rules.conflict_markers import marker_lines
from memgit.gate.rules.duplicates import repeated_entries, repeated_headings
from memgit.gate.rules.orphans import orphan_topics
from memgit.messages import cause_of, counted
from memgit.model import Entry, Kind
from memgit.store.budgets import measure_budgets
from memgit.store.layouts import TIDY_ROLES, Role
from memgit.store.snapshot import saved


def plan_fixes(plan: Plan, off: Collection[str]) -> None:
    """Join repeated sections, drop repeated entries and list orphan topics. No distinct entry is lost."""
    for path in plan.snapshot.paths(*TIDY_ROLES):
        # Both sides of a conflict look like repeats, and only a person can choose between them.
        if path not in plan.held and not marker_lines(plan.snapshot.text(path)):
            if "duplicate-heading" not in off:
                _attempt(plan, path, _join_sections)
            if "duplicate-entry" not in off:
                _attempt(plan, path, _drop_repeats)
    index = plan.snapshot.path_of(Role.INDEX) or plan.snapshot.path_of(Role.HOT)
    if "orphan-topic" not in off and index and index not in plan.held:
        _attempt(plan, index, _list_orphans)


def _attempt(plan: Plan, path: str, repair: Callable[[Plan, str], None]) -> None:
    try:
        repair(plan, path)
    except RefusedError as error:
        plan.report("not-fixed", cause_of(error), path=path, fix="mend it by hand")


def _join_sections(plan: Plan, path: str) -> None:
    document = original = plan.snapshot.document(path)
    while pair := next(repeated_headings(document), None):
        document = _joined(document, *pair)
    if sorted(entry.id for entry in document.entries) != sorted(entry.id for entry in original.entries):
        raise RefusedError("not-one-entry", "joining the repeated sections would run their entries together")
    plan.add("move", f"join repeated sections of {path}", saved(document), waives_files=["over-budget"])


def _joined(document: Document, first: Block, second: Block) -> Document:
    """Move the second section's own lines above the first one's subsections, and its subsections below them."""
    blocks = document.blocks

    def parts(heading: Block) -> tuple[int, int, int]:
        start = blocks.index(heading)
        later = [n for n in range(start + 1, len(blocks)) if blocks[n].kind is Kind.HEADING]
        return (
            start,
            min(later, default=len(blocks)),
            next((n for n in later if blocks[n].level <= heading.level), len(blocks)),
        )

    (_, own_end, end), (start, moved_own_end, moved_end) = parts(first), parts(second)
    pieces = [
        _trimmed(blocks[:own_end]),
        _trimmed(blocks[start + 1 : moved_own_end]),
        _trimmed(blocks[own_end:end]),
        _trimmed(blocks[moved_own_end:moved_end]),
        _trimmed(blocks[end:start]),
        _trimmed(blocks[moved_end:]),
    ]
    head, body = pieces[:2]
    tables = [block.raw.partition("\n")[0] for block in head if block.kind is Kind.TABLE_HEADER]
    if body and head[-1].kind in (Kind.ROW, Kind.TABLE_HEADER) and tables[-1:] == [body[0].raw.partition("\n")[0]]:
        pieces[:2] = [[*head, *body[1:]]]
    elif body and head[-1].kind is body[0].kind is Kind.BULLET:
        pieces[:2] = [[*head, *body]]
    newline = document.encoding.newline
    texts = ("".join(b.source if b.source.endswith("\n") else b.source + newline for b in piece) for piece in pieces)
    text = newline.join(filter(None, texts))
    return parse_document(document.path, document.encoding.encode(text, document.path), document.dialect)


def _trimmed(blocks: Iterable[Block]) -> list[Block]:
    kept = list(blocks)
    filled = [n for n, block in enumerate(kept) if block.kind is not Kind.BLANK]
    return kept[filled[0] : filled[-1] + 1] if filled else []


def _drop_repeats(plan: Plan, path: str) -> None:
    """Of two `§` entries that differ only in date, the earlier date stays.

    The same words under another heading may be about something else, so they stay too.
    """
    document = plan.snapshot.document(path)
    copies: dict[Entry, list[Entry]] = {}
    for first, entry in repeated_entries(document, across_sections=False):
        copies.setdefault(first, [first]).append(entry)
    edits: dict[Entry, str | None] = {}
    for first, group in copies.items():
        edits.update(dict.fromkeys(group[1:]))
        sources = list(dict.fromkeys(source for entry in group for source in entry.sources))
        if first.kind is Kind.DELIMITED:
            edits[first] = min(group, key=lambda entry: read_stamp(entry.text).day or plan.today).raw
        elif len(sources) > len(first.sources):
            edits[first] = format_entry(first.text, first.kind, sources, marker_of(first.raw))
    if edits:
        dropped = sum(len(group) - 1 for group in copies.values())
        subject = f"drop {counted(dropped, 'repeated entry')} from {path}"
        plan.add("merge", subject, saved(document.replaced(edits)), entries=[entry.id for entry in copies])


def _list_orphans(plan: Plan, index: str) -> None:
    snapshot = plan.snapshot
    orphans = [path for path in orphan_topics(snapshot) if path not in plan.held]
    writes = register_topics(snapshot, dict.fromkeys(orphans, ""))
    if orphans and snapshot.role(index) is Role.HOT:
        document = snapshot.document(index)
        for path in orphans:
            link = quote(posixpath.relpath(path, posixpath.dirname(index) or "."))
            document = add_entry(document, f"[{posixpath.basename(path)[:-3]}]({link})", Kind.BULLET)
        writes = saved(document)
        if any(budget.not_loaded for budget in measure_budgets(snapshot.with_files(writes), index)):
            raise RefusedError("over-budget", "there is no room to list the orphan topics where they would load")
    plan.add("add", f"list {counted(len(orphans), 'topic')} in the index", writes)
