"""Keeping a database usable, whatever happens to its file."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from memgit.history.index.database import Database, Schema, StaleIndexError, is_unavailable, remove_files

T = TypeVar("T")
TablesT = TypeVar("TablesT")

# A damaged page can also yield a value of the wrong shape. A bug of ours fails again on the next try, and shows.
FAILURES = (sqlite3.Error, StaleIndexError, ValueError, TypeError, LookupError)
_TRIES_ON_DISK = 2


class Keeper(Generic[TablesT]):
    """Opens the database when it is first used. Without a `folder`, it has no file."""

    def __init__(
        self,
        schema: Schema,
        make_tables: Callable[[Database], TablesT],
        folder: Path | None,
        name_file: Callable[[], Path | None],
    ) -> None:
        self._schema = schema
        self._make_tables = make_tables
        self._folder = folder
        self._name_file = name_file
        self._opened: tuple[Database, TablesT] | None = None
        self._tries_on_disk = _TRIES_ON_DISK if folder else 0

    def use(self, work: Callable[[TablesT], T]) -> T:
        """Return what `work` makes of the tables. It may be called again, and must not itself call `use`.

        A file that is damaged or out of date is replaced. One that is locked or cannot be written is left alone,
        and the work goes on in a private copy.
        """
        while self._tries_on_disk:
            try:
                return work(self._open())
            except (*FAILURES, OSError) as error:
                self._recover(error)
        try:
            return work(self._open())
        except FAILURES:
            # What was copied may itself be damaged or out of date.
            self.close()
        try:
            return work(self._open())
        except sqlite3.Error as error:
            if is_unavailable(error):
                raise OSError(f"there is no room for an index, in the repository or in TMPDIR: {error}") from error
            raise

    def close(self) -> None:
        """Give up the file, which also folds its journal in. A later use opens it again."""
        opened, self._opened = self._opened, None
        if opened:
            database, _ = opened
            database.close()

    def delete(self) -> None:
        """Remove the file, and those of other versions. A later use starts afresh."""
        self.close()
        if self._folder:
            remove_files(self._folder, self._schema.file_prefix)

    def leave_disk(self) -> None:
        self.delete()
        self._tries_on_disk = 0

    def _open(self) -> TablesT:
        if self._opened is None:
            database = Database(self._name_file() if self._tries_on_disk else None, self._schema)
            self._opened = (database, self._make_tables(database))
        return self._opened[1]

    def _recover(self, error: Exception) -> None:
        if not is_unavailable(error):
            self._tries_on_disk -= 1
            self.delete()
            return
        self._tries_on_disk = 0
        if self._opened:
            copy = self._opened[0].private_copy()
            self.close()
            self._opened = (copy, self._make_tables(copy))
