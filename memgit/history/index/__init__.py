"""What has been read of a store's history, kept in the git directory so that it is read only once.

It is a cache: any answer is the same without it. And it holds no text, only object ids, paths, positions and hashes
of words, so a purge of history leaves nothing readable here. Text is always read from git or from the files.
"""

import os
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from memgit.git.repo import Repo
from memgit.history.index.database import Database, StaleIndexError, is_unavailable, remove_files
from memgit.history.index.location import index_file
from memgit.history.index.memo import Key, Memo, key_of
from memgit.store.layouts import Layout

if TYPE_CHECKING:
    from memgit.history.index.graph import CommitGraph
    from memgit.history.index.postings import Postings
    from memgit.history.index.writes import EntryWrites

T = TypeVar("T")

# A damaged page can also yield a value of the wrong shape. A bug of ours fails again on the next try, and shows.
_FAILURES = (sqlite3.Error, StaleIndexError, ValueError, TypeError, LookupError)
_TRIES_ON_DISK = 2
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
    """Opens when it is first used. Without a repository it lives in memory."""

    def __init__(self, repo: Repo | None, layout: Layout) -> None:
        self._repo = repo
        self._layout = layout
        self.object_format = repo.object_format if repo else "sha1"
        self._tables: Tables | None = None
        self._tries_on_disk = _TRIES_ON_DISK if repo else 0

    def use(self, work: Callable[[Tables], T]) -> T:
        """Return what `work` makes of the tables. It may be called again, and must not itself call `use`.

        A file that is damaged or out of date is replaced. One that is locked or cannot be written is left alone,
        and the work goes on in memory.
        """
        while self._tries_on_disk:
            try:
                return work(self._open())
            except (*_FAILURES, OSError) as error:
                self._recover(error)
        try:
            return work(self._open())
        except _FAILURES:
            # What was copied into memory may itself be damaged or out of date.
            self._tables = None
        return work(self._open())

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
        """Give up the file, which also folds its journal in. A later use opens it again."""
        tables, self._tables = self._tables, None
        if tables:
            tables.database.close()

    def leave_full_disk(self) -> None:
        """Delete the file if its disk is nearly full. Any later use works in memory."""
        if self._repo is None:
            return
        disk = os.statvfs(self._repo.common_dir)
        # Some network file systems report no size at all.
        if disk.f_blocks and disk.f_bavail * disk.f_frsize < _MIN_FREE_BYTES:
            self.close()
            self._tries_on_disk = 0
            remove_files(index_file(self._repo, self._layout).parent)

    def _open(self) -> Tables:
        if self._tables is None:
            file = index_file(self._repo, self._layout) if self._repo and self._tries_on_disk else None
            self._tables = Tables(Database(file), self._repo, self._layout)
        return self._tables

    def _recover(self, error: Exception) -> None:
        assert self._repo
        failed, self._tables = self._tables, None
        if is_unavailable(error):
            self._tries_on_disk = 0
            if failed:
                self._tables = Tables(failed.database.copy_in_memory(), self._repo, self._layout)
        else:
            self._tries_on_disk -= 1
        if failed:
            failed.database.close()
        if not is_unavailable(error):
            remove_files(index_file(self._repo, self._layout).parent)
