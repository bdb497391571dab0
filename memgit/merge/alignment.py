"""Giving each block of three versions of a file a key, the same wherever it is the same thing.

Entries come with their keys. The base's other blocks are numbered, and each side's take those numbers in
passes, from the surest match to the loosest. What is left over is new and gets a key of its own.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from memgit.formats.blocks import Block, Dialect
from memgit.formats.comments import comments_above
from memgit.formats.document import Document
from memgit.formats.entries import split_cells
from memgit.merge.sides import Three
from memgit.model import Entry, Kind

Key = Hashable
TOP: Key = "top"
"""The section above the first heading."""

_ONCE_IN_A_FILE = (Kind.STAMP, Kind.FRONT_MATTER)
_HEADING_LEVELS = 6


@dataclass(eq=False)
class Node:
    """A block in one version of a file, linked to those around it."""

    block: Block
    gap: str
    """The blank lines above it, and above its comments."""
    comments: str
    """The lines above an entry that go wherever it goes."""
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
        """What a block of structure says, without what may change while it stays the same thing."""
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
        return self.kind in _ONCE_IN_A_FILE


def align(documents: Three[Document], entry_keys: Three[Sequence[Key]]) -> Three[dict[Key, Node]]:
    """Return each version's nodes by key, in order. `entry_keys` has a key for each of a version's entries."""
    nodes = Three(*map(_read_nodes, documents, entry_keys))
    for number, node in enumerate(nodes.base):
        if not node.entry:
            node.key = "block", number
    for side in nodes.sides:
        _match_unchanged(nodes.base, side)
        _match_structure(nodes.base, side)
        _key_additions(side)
    return nodes.map(lambda version: {node.key: node for node in version})


def _read_nodes(document: Document, entry_keys: Sequence[Key]) -> list[Node]:
    entries = {entry.line: entry for entry in document.entries}
    keys = dict(zip(entries, entry_keys, strict=True))
    nodes: list[Node] = []
    open_headings: list[Node] = []
    last = None
    gap = ""
    comments = ""
    commenting = {index for entry in document.entries for index in _comments_on(document, entry)}
    for index, block in enumerate(document.blocks):
        if index in commenting:
            comments += block.source
            continue
        is_delimiter = document.dialect is Dialect.DELIMITED and block.line not in entries
        if block.kind is Kind.BLANK or is_delimiter:
            gap += block.source
            continue
        if block.kind is Kind.HEADING:
            open_headings = [heading for heading in open_headings if heading.block.level < block.level]

        node = Node(
            block,
            gap,
            comments,
            entry=entries.get(block.line),
            heading=open_headings[-1] if open_headings else None,
            table_header=_table_header_of(block, last),
            before=last,
            key=keys.get(block.line),
        )
        nodes.append(node)
        if last:
            last.after = node
        if block.kind is Kind.HEADING:
            open_headings.append(node)
        last = node
        gap = comments = ""
    return nodes


def _comments_on(document: Document, entry: Entry) -> range:
    if not document.dialect.is_markdown:
        return range(0)
    return comments_above(document.blocks, document.index_of(entry))


def _table_header_of(block: Block, above: Node | None) -> Node | None:
    if above is None or block.kind is not Kind.ROW:
        return None
    return above if above.kind is Kind.TABLE_HEADER else above.table_header


def _unmatched(base: list[Node], side: list[Node]) -> tuple[list[Node], list[Node]]:
    """Return the structure that the side seems to have dropped, and that which it seems to have added."""
    taken = {node.key for node in side}
    gone = [node for node in base if not node.entry and node.key not in taken]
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


def _match_structure(base: list[Node], side: list[Node]) -> None:
    # A heading or a table header was renamed if the same entry is the first that it still holds.
    matched_keys = {node.key for node in side} & {node.key for node in base}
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
            # A row does not fit under a header with another number of columns.
            first_line, _, _ = container.block.raw.partition("\n")
            columns = len(split_cells(first_line)) if container is held.table_header else 0
            return container.kind, held.key, columns
        held = held.after
    return None


def _as_title(node: Node) -> Hashable:
    """The top-level heading that opens a file is its title, whatever it says."""
    return "title" if node.block.level == 1 and node.before is None else None


def _as_part_of_section(node: Node) -> Hashable:
    if node.section is None:
        return None
    return node.section, node.name


def _key_additions(side: list[Node]) -> None:
    """Key new structure by what it says, so that what both sides added gets one key."""
    counts: Counter[Hashable] = Counter()
    for node in side:
        if node.key is not None:
            continue
        name = node.name if node.can_move else (node.section, node.name)
        counts[name] += 1
        node.key = (name, counts[name])
