"""Merging a file of entries: what becomes of each block, which section it is in, and in what order."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from memgit.formats.blocks import DELIMITER, Dialect, split_blocks
from memgit.formats.document import parse_document
from memgit.formats.entries import read_entry
from memgit.formats.placement import entry_day, is_newest_first
from memgit.merge.alignment import TOP, Key, Node, align
from memgit.merge.disputed_blocks import merge_entry, merge_structure, raw_of
from memgit.merge.sides import Decide, Keep, MergeConflict, Three, decode_alike, merge_order
from memgit.model import ENTRY_KINDS, Kind
from memgit.store.identity import words_of

_HEADINGS: Key = "headings"
"""The group of the headings, which are ordered among themselves. Other blocks are grouped by section."""
_MAX_ENDING_CHARS = 200


def merge_document(
    path: str, versions: Three[bytes | None], dialect: Dialect, decide: Decide, replaces: Mapping[str, str]
) -> bytes | None:
    """Return the merged file, or None if it would not read back as the merged entries."""
    texts, encoding = decode_alike(versions)
    documents = texts.map(lambda text: parse_document(path, text.encode("utf-8", "surrogateescape"), dialect))
    merge = _DocumentMerge(path, align(documents, replaces), encoding.newline, decide)
    expected_ids = merge.count_ids()
    ending = _merge_ending(texts)
    for text in merge.spellings(dialect):
        if text:
            text = text.rstrip("\r\n") + ending
        if _count_ids(text, dialect, path) == expected_ids:
            return encoding.encode(text, path)
    return None


class _DocumentMerge:
    def __init__(self, path: str, nodes: Three[dict[Key, Node]], newline: str, decide: Decide) -> None:
        self._path = path
        self._nodes = nodes
        self._newline = newline
        self._decide = decide
        self._sources: dict[Key, list[str]] = {}
        """The lines that each key ends up as: one block, or two if both versions are kept."""
        for key in nodes.remote | nodes.local:
            if sources := self._merge_block(key):
                self._sources[key] = sources
        self._drop_repeats()
        self._restore_containers()
        self._order = self._ordered_keys()

    def count_ids(self) -> Counter[str]:
        """Count the entries that the merged file has to hold."""
        ids: Counter[str] = Counter()
        for key, source in self._blocks():
            kind = self._node(key).kind
            if kind in ENTRY_KINDS:
                ids[_id_of(raw_of(source), kind)] += 1
        return ids

    def spellings(self, dialect: Dialect) -> Iterator[str]:
        """Yield the ways to write the merged file, the one closest to the sides' own spacing first."""
        if dialect is Dialect.DELIMITED:
            separator = f"{self._newline}{DELIMITER}{self._newline}"
            yield separator.join(source.strip() for _, source in self._blocks())
        else:
            yield self._join_blocks(is_spaced=False)
            yield self._join_blocks(is_spaced=True)

    def _blocks(self) -> Iterator[tuple[Key, str]]:
        for key in self._order:
            for source in self._sources[key]:
                yield key, source

    def _versions(self, key: Key) -> Three[Node | None]:
        return self._nodes.map(lambda nodes: nodes.get(key))

    def _node(self, key: Key) -> Node:
        """Return the node from the side that says where it goes: the one that moved it, if any did."""
        base, remote, local = self._versions(key)
        if remote is None:
            return self._nodes.local[key]
        if base and local and remote.section == base.section and local.section != base.section:
            return local
        return remote

    def _source(self, node: Node) -> str:
        source = node.block.source
        return source if source.endswith("\n") else source + self._newline

    def _merge_block(self, key: Key) -> list[str]:
        nodes = self._versions(key)
        sources = nodes.map(lambda node: self._source(node) if node else None)
        if not sources.is_disputed:
            return _present(sources.changed)

        entries = nodes.map(lambda node: node.entry if node else None)
        if any(entries):
            merged = merge_entry(entries, sources, self._newline)
            conflict = MergeConflict(self._path, sources, entries)
        else:
            merged = merge_structure(self._node(key).kind, sources)
            conflict = MergeConflict(self._path, sources, can_keep_both=None in sources.sides)
        if merged is not None:
            return _present(merged)

        keep = self._decide(conflict)
        if keep is Keep.BOTH:
            return _present(sources.remote, sources.local)
        return _present(sources.remote if keep is Keep.REMOTE else sources.local)

    def _drop_repeats(self) -> None:
        """One side may have reworded an entry into the very text that the other added.

        The merge holds no more copies of any words than the side that has the most.
        """
        copies_left = _count_words(self._nodes.remote) | _count_words(self._nodes.local)
        for key, sources in list(self._sources.items()):
            kind = self._node(key).kind
            if kind not in ENTRY_KINDS or len(sources) > 1:
                continue
            entry_id = _id_of(raw_of(sources[0]), kind)
            if entry_id not in copies_left:
                continue
            if copies_left[entry_id]:
                copies_left[entry_id] -= 1
            else:
                del self._sources[key]

    def _restore_containers(self) -> None:
        """Bring back a heading or table header that one side deleted while the other added under it."""
        for key in list(self._sources):
            node = self._node(key)
            if node.kind is Kind.HEADING:
                continue
            for container in (node.table_header, node.heading):
                if container and container.key not in self._sources:
                    self._sources[container.key] = [self._source(container)]

    def _ordered_keys(self) -> list[Key]:
        members: dict[Key, set[Key]] = defaultdict(set)
        for key in self._sources:
            members[_group_of(self._node(key))].add(key)
        orders = self._nodes.map(_keys_by_group)

        def ordered(group: Key) -> list[Key]:
            return merge_order(orders.map(lambda by_group: by_group[group]), members[group], self._follows)

        keys = ordered(TOP)
        for heading in ordered(_HEADINGS):
            keys.append(heading)
            keys += ordered(heading)
        return keys

    def _follows(self, key: Key, other_key: Key) -> bool:
        """Whether a block goes after one that the other side put at the same place."""
        node, other = self._node(key), self._node(other_key)
        if node.kind is Kind.HEADING:
            # A subsection that followed a higher heading would become a part of that one.
            return other.block.level >= node.block.level
        if node.kind in (Kind.FRONT_MATTER, Kind.STAMP):
            return other.kind is Kind.FRONT_MATTER
        if node.kind is Kind.ROW and other.kind is Kind.ROW:
            return not _is_newer_on_top(node, other)
        return other.kind is node.kind or not _continues_list(node)

    def _join_blocks(self, *, is_spaced: bool) -> str:
        """With `is_spaced`, blocks that no side had together get a blank line between."""
        parts = []
        previous: Key = None
        for key, source in self._blocks():
            gap = self._written_gap(previous, key)
            if gap is None:
                gap = self._new_gap(previous, key, is_spaced=is_spaced)
            parts += [gap, source]
            previous = key
        return "".join(parts)

    def _written_gap(self, previous: Key, key: Key) -> str | None:
        """Return the blank lines that a side has between two blocks, or None if neither has them together."""
        gaps = self._versions(key).map(lambda node: node.gap if node and node.key_before == previous else None)
        for gap in (gaps.changed, gaps.remote, gaps.local):
            if gap is not None:
                return gap
        return None

    def _new_gap(self, previous: Key, key: Key, *, is_spaced: bool) -> str:
        """Space two blocks that were never together as their neighbours of the same kinds are spaced."""
        if previous is None:
            return ""
        node, above = self._node(key), self._node(previous)
        continues_table = node.kind is Kind.ROW and above.kind in (Kind.ROW, Kind.TABLE_HEADER)
        if continues_table or node.kind is Kind.RECORD:
            return ""
        if is_spaced:
            return self._newline
        for model in (node, above.after, above, node.after):
            if model and model.before and model.before.kind is above.kind and model.kind is node.kind:
                return model.gap
        are_bullets = node.kind is Kind.BULLET and above.kind is Kind.BULLET
        return "" if are_bullets else self._newline


def _present(*sources: str | None) -> list[str]:
    return [source for source in sources if source]


def _id_of(raw: str, kind: Kind) -> str:
    entry_id, _, _ = read_entry(raw, kind)
    return entry_id


def _count_ids(text: str, dialect: Dialect, path: str) -> Counter[str]:
    blocks = split_blocks(text, dialect, path)
    return Counter(_id_of(block.raw, block.kind) for block in blocks if block.kind in ENTRY_KINDS)


def _count_words(nodes: Mapping[Key, Node]) -> Counter[str]:
    return Counter(words_of(node.entry) for node in nodes.values() if node.entry)


def _group_of(node: Node) -> Key:
    return _HEADINGS if node.kind is Kind.HEADING else node.section


def _keys_by_group(nodes: Mapping[Key, Node]) -> dict[Key, list[Key]]:
    groups: dict[Key, list[Key]] = defaultdict(list)
    for key, node in nodes.items():
        groups[_group_of(node)].append(key)
    return groups


def _is_newer_on_top(row: Node, other: Node) -> bool:
    """Whether a row is dated later than the other, in a table that has its newest rows first."""
    assert row.entry and other.entry
    day, other_day = entry_day(row.entry), entry_day(other.entry)
    if day is None or other_day is None or day <= other_day:
        return False
    below = row.after
    if below is None or below.entry is None or below.kind is not Kind.ROW:
        return False
    return is_newest_first([row.entry, below.entry])


def _continues_list(node: Node) -> bool:
    """Whether a block belongs right below the one above it, as the next bullet of a list or row of a table."""
    if node.before is None or node.kind not in (Kind.BULLET, Kind.ROW):
        return False
    return node.before.kind in (node.kind, Kind.TABLE_HEADER)


def _merge_ending(texts: Three[str]) -> str:
    """Return the line ends that close the file. A side that emptied it has no say in them."""
    endings = Three(texts.base, texts.remote or texts.base, texts.local or texts.base).map(_ending_of)
    return endings.changed


def _ending_of(text: str) -> str:
    match = re.search(r"(?:\r?\n)*\Z", text[-_MAX_ENDING_CHARS:])
    return match[0] if match else ""
