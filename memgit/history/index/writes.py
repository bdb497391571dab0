"""Which commits wrote or removed each entry."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from memgit.history.changes import ChangedEntries, EntryChanges
from memgit.history.index.database import Database
from memgit.history.index.graph import CommitGraph, Row
from memgit.model import Entry
from memgit.progress import counting_pages
from memgit.store.layouts import Role

_PAGE_CHANGES = 100


class EntryKey(NamedTuple):
    """One entry as it is written, which is all that the index knows of it."""

    path: str
    id: str
    form: int
    """A hash of its headings and its lines."""

    @classmethod
    def of(cls, entry: Entry) -> "EntryKey":
        written = "\n".join([*entry.headings, entry.raw])
        return cls(entry.path, entry.id, zlib.crc32(written.encode("utf-8", "replace")))


class _Write(NamedTuple):
    number: int
    parent: int
    path: str
    form: int


class EntryWrites:
    def __init__(self, database: Database, graph: CommitGraph) -> None:
        self._database = database
        self._graph = graph
        self._read_up_to: dict[tuple[Role, ...], list[bytes]] = defaultdict(list)

    def catch_up(self, tip: str, changes: EntryChanges, roles: tuple[Role, ...]) -> None:
        """Compare the versions that `tip` and its ancestors brought, unless that was done before."""
        number = self._graph.node(tip).number
        if any(number < len(is_read) and is_read[number] for is_read in self._read_up_to[roles]):
            return
        unread = self._graph.unread(tip, roles, "has_writes")
        for page in counting_pages("reading version", unread, _PAGE_CHANGES):
            changes.read_ahead(row.change for row in page)
            rows = [written for row in page for written in _rows_of(row, changes.of_file(row.change))]
            with self._database.writing():
                self._database.run_for_each("INSERT OR IGNORE INTO writes VALUES (?, ?, ?, ?, ?, ?)", rows)
                self._graph.mark_read(page, "has_writes", set(page))
        self._read_up_to[roles].append(self._graph.ancestors(number))

    def last_write(self, commit: str, key: EntryKey) -> tuple[str, EntryKey] | None:
        """Return the commit that gave an entry of `commit` its present form. A merge that only brought it in is not."""
        start = self._graph.node(commit).number
        in_file = [write for write in self._select(start, key.id, is_removal=False) if write.path == key.path]
        # Parsing only what changed may cut an odd entry otherwise than parsing its whole file does.
        writes = [write for write in in_file if write.form == key.form] or in_file
        lacking = _parents_by_commit(writes)

        while True:
            on_line = self._graph.line_of_file(start, key.path)
            written = [number for number in lacking if number <= start and on_line[number] and 0 in lacking[number]]
            if not written:
                return None
            last = max(written)
            parents = self._graph.parents(last)
            having = [parent for position, parent in enumerate(parents) if position not in lacking[last]]
            if not having:
                form = min(write.form for write in writes if write.number == last and not write.parent)
                return self._graph.nodes_at([last])[0].id, key._replace(form=form)
            start = having[0]

    def removals(self, commit: str, entry_id: str, counts: Callable[[str], bool]) -> list[str]:
        """Return the commits up to this one that took these words out of a path that `counts`, newest first."""
        last = self._graph.node(commit).number
        removals = [write for write in self._select(last, entry_id, is_removal=True) if counts(write.path)]
        numbers = []
        for number, having in _parents_by_commit(removals).items():
            # A merge removed them itself only if every parent had them.
            if len(having) == len(self._graph.parents(number)):
                numbers.append(number)
        return [node.id for node in self._graph.nodes_at(numbers)]

    def touching(self, tip: str, entry_id: str) -> set[str]:
        """Return the commits up to `tip` that wrote or removed these words."""
        last = self._graph.node(tip).number
        writes = self._select(last, entry_id, is_removal=False) + self._select(last, entry_id, is_removal=True)
        return {node.id for node in self._graph.nodes_at({write.number for write in writes})}

    def before_removals(self, tip: str, roles: Collection[Role]) -> list[Row]:
        """Return the changes that took an entry out of a file."""
        removing = set(self._database.run("SELECT number, parent, path FROM writes WHERE is_removal"))
        return [row for row in self._graph.rows(tip, roles) if (row.number, row.parent, row.path) in removing]

    def _select(self, tip: int, entry_id: str, *, is_removal: bool) -> list[_Write]:
        """Other branches are here only if someone happened to read them, so they must not count."""
        query = "SELECT number, parent, path, form FROM writes WHERE entry = ? AND is_removal = ?"
        writes = map(_Write._make, self._database.run(query, entry_id, is_removal))
        is_ancestor = self._graph.ancestors(tip)
        return [write for write in writes if write.number <= tip and is_ancestor[write.number]]


def _rows_of(row: Row, changed: ChangedEntries) -> Iterator[tuple[str, int, int, str, int, bool]]:
    for entries, is_removal in ((changed.new, False), (changed.departed(), True)):
        for entry in entries:
            yield entry.id, row.number, row.parent, row.path, EntryKey.of(entry).form, is_removal


def _parents_by_commit(writes: Collection[_Write]) -> dict[int, set[int]]:
    parents = defaultdict(set)
    for write in writes:
        parents[write.number].add(write.parent)
    return parents
