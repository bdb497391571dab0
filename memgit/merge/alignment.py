"""Giving each block of three versions of a file a key, the same wherever it is the same thing.

The base's blocks are numbered. Each side's blocks then take those numbers in passes, from the surest
match to the loosest, and what is left over is new and gets a key of its own.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from memgit.formats.blocks import Block, Dialect
from memgit.formats.document import Document
from memgit.merge.sides import Three
from memgit.model import Entry, Kind
from memgit.store.identity import words_of
from memgit.text.similarity import match_rewordings, overlap
from memgit.text.subjects import Match, match_subjects
from memgit.text.tokens import terms

Key = Hashable
TOP: Key = "top"
"""The section above the first heading."""

_ONCE_IN_A_FILE = (Kind.STAMP, Kind.FRONT_MATTER)
_MIN_OVERLAP_IN_PLACE = 0.3
_HEADING_LEVELS = 6


@dataclass(eq=False)
class Node:
    """A block in one version of a file, linked to those around it."""

    block: Block
    gap: str
    """The blank lines above it."""
    entry: Entry | None
    heading: "Node | None"
    """The heading that it stands under."""
    table_header: "Node | None"
    before: "Node | None"
    after: "Node | None" = None
    key: Any = None
    """None until it is matched."""

    @property
    def kind(self) -> Kind:
        return self.block.kind

    @property
    def section(self) -> Key:
        return self.heading.key if self.heading else TOP

    @property
    def key_before(self) -> Key:
        return self.before.key if self.before else None

    @property
    def name(self) -> Hashable:
        """What it says, without what may change while it stays the same thing."""
        if self.entry:
            return words_of(self.entry)
        if self.kind is Kind.HEADING:
            return self.kind, self.block.title.casefold()
        if self.kind is Kind.TABLE_HEADER:
            columns = self.block.raw.partition("\n")[0]
            return self.kind, "".join(columns.casefold().split())
        if self.kind in _ONCE_IN_A_FILE:
            return self.kind, ""
        return self.kind, self.block.raw.strip()

    @property
    def heading_names(self) -> tuple[Hashable, ...]:
        """The names of the headings above it, the outermost first."""
        if self.heading is None:
            return ()
        return (*self.heading.heading_names, self.heading.name)

    @property
    def can_move(self) -> bool:
        """Whether it counts as the same thing in any section. Other structure belongs to its own."""
        return self.entry is not None or self.kind in _ONCE_IN_A_FILE


def align(documents: Three[Document], replaces: Mapping[str, str]) -> Three[dict[Key, Node]]:
    """Return each version's nodes by key, in order. `replaces` gives the id that an entry's id succeeded."""
    nodes = documents.map(_read_nodes)
    for number, node in enumerate(nodes.base):
        node.key = number

    is_prose = documents.base.dialect is not Dialect.JSONL
    for side in nodes.sides:
        _match_unchanged(nodes.base, side)
        _match_recorded(nodes.base, side, replaces)
        if is_prose:
            _match_reworded(nodes.base, side)
        _match_structure(nodes.base, side)
    if is_prose:
        _match_rewritten_by_both(nodes)
    for side in nodes.sides:
        _key_additions(side)
    return nodes.map(lambda version: {node.key: node for node in version})


def _read_nodes(document: Document) -> list[Node]:
    entries = {entry.line: entry for entry in document.entries}
    nodes: list[Node] = []
    open_headings: list[Node] = []
    last = None
    gap = ""
    for block in document.blocks:
        is_delimiter = document.dialect is Dialect.DELIMITED and block.line not in entries
        if block.kind is Kind.BLANK or is_delimiter:
            gap += block.source
            continue
        if block.kind is Kind.HEADING:
            open_headings = [heading for heading in open_headings if heading.block.level < block.level]

        node = Node(
            block,
            gap,
            entry=entries.get(block.line),
            heading=open_headings[-1] if open_headings else None,
            table_header=_table_header_of(block, last),
            before=last,
        )
        nodes.append(node)
        if last:
            last.after = node
        if block.kind is Kind.HEADING:
            open_headings.append(node)
        last = node
        gap = ""
    return nodes


def _table_header_of(block: Block, above: Node | None) -> Node | None:
    if above is None or block.kind is not Kind.ROW:
        return None
    return above if above.kind is Kind.TABLE_HEADER else above.table_header


def _unmatched(base: list[Node], side: list[Node]) -> tuple[list[Node], list[Node]]:
    """Return the base's nodes that the side seems to have dropped, and those that it seems to have added."""
    taken = {node.key for node in side}
    gone = [node for node in base if node.key not in taken]
    new = [node for node in side if node.key is None]
    return gone, new


def _match_by(base: list[Node], side: list[Node], trait_of: Callable[[Node], Hashable]) -> None:
    """Match the nodes that have the same trait, in the order of the file. None is no trait."""
    gone, new = _unmatched(base, side)
    waiting: dict[Hashable, list[Node]] = defaultdict(list)
    for node in reversed(gone):
        waiting[trait_of(node)].append(node)
    for node in new:
        trait = trait_of(node)
        if trait is not None and waiting[trait]:
            node.key = waiting[trait].pop().key


def _match_unchanged(base: list[Node], side: list[Node]) -> None:
    _match_by(base, side, lambda node: (node.heading_names, node.block.raw))
    _match_by(base, side, lambda node: (node.heading_names, node.name))
    _match_by(base, side, lambda node: node.name if node.can_move else None)


def _match_recorded(base: list[Node], side: list[Node], replaces: Mapping[str, str]) -> None:
    """Match each entry with the one that commits say it replaced, through any number of edits."""
    gone, new = _unmatched(base, side)
    gone_by_id = {node.entry.id: node for node in gone if node.entry}
    for node in new:
        if node.entry is None:
            continue
        entry_id = node.entry.id
        # An edit and its undo replace each other, so the chain may be a circle.
        seen = set()
        while entry_id in replaces and entry_id not in gone_by_id and entry_id not in seen:
            seen.add(entry_id)
            entry_id = replaces[entry_id]
        if entry_id in gone_by_id:
            node.key = gone_by_id.pop(entry_id).key


def _match_reworded(base: list[Node], side: list[Node]) -> None:
    gone, new = _unmatched(base, side)
    old_nodes, old_texts = _entries_among(gone)
    new_nodes, new_texts = _entries_among(new)
    for old_index, new_index in match_rewordings(old_texts, new_texts):
        new_nodes[new_index].key = old_nodes[old_index].key


def _entries_among(nodes: list[Node]) -> tuple[list[Node], list[str]]:
    """Return the nodes that are entries, and their texts."""
    return [node for node in nodes if node.entry], [node.entry.text for node in nodes if node.entry]


def _match_structure(base: list[Node], side: list[Node]) -> None:
    # A heading or a table header was renamed if the same entry is the first that it still holds.
    matched_keys = {node.key for node in side if node.key is not None}
    _match_by(base, side, lambda node: _first_held(node, matched_keys))
    _match_by(base, side, _as_title)
    # A match gives the blocks below it their section, so each level of heading needs a pass.
    for _ in range(_HEADING_LEVELS):
        _match_by(base, side, _as_part_of_section)


def _first_held(container: Node, matched_keys: Collection[Key]) -> Hashable:
    if container.kind not in (Kind.HEADING, Kind.TABLE_HEADER):
        return None
    held = container.after
    while held and container in (held.heading, held.table_header) and held.kind is not Kind.HEADING:
        if held.entry and held.key in matched_keys:
            return container.kind, held.key
        held = held.after
    return None


def _as_title(node: Node) -> Hashable:
    """The top-level heading that opens a file is its title, whatever it says."""
    return "title" if node.block.level == 1 and node.before is None else None


def _as_part_of_section(node: Node) -> Hashable:
    if node.entry or node.section is None:
        return None
    return node.section, node.name


def _match_rewritten_by_both(nodes: Three[list[Node]]) -> None:
    """If both sides put new text on the same subject where an entry stood, both rewrote it."""
    gone_remotely, remote_additions = _unmatched(nodes.base, nodes.remote)
    gone_locally, local_additions = _unmatched(nodes.base, nodes.local)
    gone_from_both = set(gone_remotely) & set(gone_locally)
    for old in gone_remotely:
        if old.entry is None or old not in gone_from_both:
            continue
        remote = _find_stand_in(old, remote_additions)
        local = _find_stand_in(old, local_additions)
        if remote and local:
            remote.key = local.key = old.key


def _find_stand_in(old: Node, additions: list[Node]) -> Node | None:
    for new in additions:
        if new.key is None and _stands_for(old, new):
            return new
    return None


def _stands_for(old: Node, new: Node) -> bool:
    if not old.entry or not new.entry or old.key_before != new.key_before:
        return False
    if match_subjects(old.entry.text, new.entry.text) is Match.OTHER_KEY:
        return False
    return overlap(terms(old.entry.text), terms(new.entry.text)) >= _MIN_OVERLAP_IN_PLACE


def _key_additions(side: list[Node]) -> None:
    """Key what is new by what it says, so that what both sides added gets one key."""
    counts: Counter[Hashable] = Counter()
    for node in side:
        if node.key is not None:
            continue
        name = node.name if node.can_move else (node.section, node.name)
        counts[name] += 1
        node.key = (name, counts[name])
