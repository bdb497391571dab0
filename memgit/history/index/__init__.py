"""What has been read of a store's history, kept in the git directory so that it is read only once.

It is one SQLite database, whose parts are filled only when they are needed:

    graph      each commit's parents, and the store's files that it changed      by commit id
    writes     which commits wrote or removed an entry                           by entry id
    postings   which passages (log sections, notes, entries) have a term         by blob id and a passage's hash
    memo       slow results: a step of a lineage, an inferred origin, a verdict  by a hash of all that they depend on

Three rules keep it a cache, which may be deleted, stale, locked or read-only at any time:

1. It holds no text, only object ids, paths, positions and hashes of words, so a purge of history leaves nothing
   readable here. An entry's past wording is a position in a blob, and text is always read from git or the files.
2. Any answer is the same without it. So none may depend on a row's number, or on what else has been read.
3. Every use goes through `Keeper.use`, which starts again if the file fails.

tests/history/test_index_walks.py compares the readers with an empty index after random walks.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from memgit.git.repo import Repo
from memgit.history.index.database import Database, Schema
from memgit.history.index.keeper import Keeper
from memgit.history.index.location import index_file, index_folder
from memgit.history.index.memo import Key, Memo, key_of
from memgit.store.layouts import Layout

if TYPE_CHECKING:
    from memgit.history.index.graph import CommitGraph
    from memgit.history.index.postings import Postings
    from memgit.history.index.writes import EntryWrites

T = TypeVar("T")

_TABLES = """
-- intake.py and graph.py
CREATE TABLE commits (number INTEGER PRIMARY KEY, id TEXT UNIQUE, parents TEXT, rank INTEGER, landed INTEGER);
CREATE INDEX joints ON commits (number, parents) WHERE parents IS NOT NULL;
CREATE TABLE heads (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE replacements (refs TEXT);
CREATE TABLE changes (
    role TEXT, number INTEGER, parent INTEGER, path TEXT, old TEXT, new TEXT, has_writes INTEGER, appends INTEGER,
    PRIMARY KEY (role, number, parent, path)
) WITHOUT ROWID;
CREATE INDEX lacking_has_writes ON changes (role) WHERE has_writes IS NULL;
CREATE INDEX lacking_appends ON changes (role) WHERE appends IS NULL;
-- writes.py
CREATE TABLE writes (
    entry TEXT, number INTEGER, parent INTEGER, path TEXT, form INTEGER, is_removal INTEGER,
    PRIMARY KEY (entry, number, parent, path, form)
) WITHOUT ROWID;
-- postings.py
CREATE TABLE passages (number INTEGER PRIMARY KEY, digest BLOB UNIQUE, length INTEGER);
CREATE TABLE files (key BLOB PRIMARY KEY, passages BLOB, total INTEGER);
CREATE TABLE postings (term INTEGER PRIMARY KEY, passages BLOB, total INTEGER);
-- memo.py
CREATE TABLE memo (key BLOB PRIMARY KEY, value TEXT) WITHOUT ROWID
"""
_SCHEMA = Schema("index-cache-", _TABLES)
# SQLite's journal grows to this before it is folded in, and on a full disk it cannot be folded in at all.
_MIN_FREE_BYTES = 4 * 1024 * 1024


class Tables:
    """The parts of one database. Its row numbers mean nothing in another, so none of them hands one out."""

    def __init__(self, database: Database, repo: Repo | None, layout: Layout) -> None:
        self.database = database
        self.memo = Memo(database)
        self._repo = repo
        self._layout = layout

    @cached_property
    def graph(self) -> "CommitGraph":
        from memgit.history.index.graph import CommitGraph

        assert self._repo
        return CommitGraph(self.database, self._repo, self._layout)

    @cached_property
    def writes(self) -> "EntryWrites":
        from memgit.history.index.writes import EntryWrites

        return EntryWrites(self.database, self.graph)

    @cached_property
    def postings(self) -> "Postings":
        from memgit.history.index.postings import Postings

        return Postings(self.database)


class Index:
    """Opens when it is first used. Without a repository, or if it `may_write` no file, it lives in memory."""

    def __init__(self, repo: Repo | None, layout: Layout, *, may_write: bool = True) -> None:
        self._repo = repo if may_write else None
        """The one that holds its files."""
        self._layout = layout
        self.object_format = repo.object_format if repo else "sha1"
        self._keepers: list[Keeper[Any]] = []
        self._history = self.add_database(_SCHEMA, partial(Tables, repo=repo, layout=layout))

    def add_database(self, schema: Schema, make_tables: Callable[[Database], T]) -> Keeper[T]:
        """Return the keeper of a file that is closed with the rest of the index."""
        repo = self._repo

        def name_file() -> Path | None:
            return index_file(repo, self._layout, schema.file_prefix) if repo else None

        keeper = Keeper(schema, make_tables, index_folder(repo) if repo else None, name_file)
        self._keepers.append(keeper)
        return keeper

    def use(self, work: Callable[[Tables], T]) -> T:
        """Return what `work` makes of the tables. It may be called again, and must not itself call `use`."""
        return self._history.use(work)

    def recall(self, keys: Sequence[Key]) -> list[Any]:
        """Return the value that was remembered under each key, or None."""
        return self.use(lambda tables: tables.memo.read(keys)) if keys else []

    def remember(self, values: Mapping[Key, Any]) -> None:
        """Keep JSON values, which must follow from their keys alone, and hold no text of the store."""
        if values:
            self.use(lambda tables: tables.memo.write(values))

    def results_of(self, name: str, function: Callable[..., Any], calls: Sequence[Sequence[str]]) -> list[Any]:
        """Return what a pure `function` makes of each set of arguments. `name` tells it from the others.

        Its results are kept as JSON, so they have lists for tuples and are never None.
        """
        keys = [key_of(name, *arguments) for arguments in calls]
        stored = dict(zip(keys, self.recall(keys), strict=True))
        new = {key: function(*arguments) for key, arguments in zip(keys, calls, strict=True) if stored[key] is None}
        self.remember(new)
        return list(map((stored | new).get, keys))

    def close(self) -> None:
        for keeper in self._keepers:
            keeper.close()

    def leave_full_disk(self) -> None:
        """Delete the files if their disk is nearly full. Any later use works without them."""
        if self._repo is None:
            return
        disk = os.statvfs(self._repo.common_dir)
        # Some network file systems report no size at all.
        if disk.f_blocks and disk.f_bavail * disk.f_frsize < _MIN_FREE_BYTES:
            for keeper in self._keepers:
                keeper.leave_disk()
