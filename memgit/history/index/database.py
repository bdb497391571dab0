"""An SQLite database of the index: its transactions and its files."""

import sqlite3
import time
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

_LOCK_WAIT_SECONDS = 2.0
_MAX_PARAMETERS = 900
_UNUSED_SECONDS = 7 * 24 * 3600
# Released versions kept `blame`'s answers here, with their text.
_FORMER_CACHE = "blame-cache.json"
_UNAVAILABLE = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_PROTOCOL,
)


class StaleIndexError(Exception):
    """History was rewritten under the index, which has to start again."""


class Schema(NamedTuple):
    file_prefix: str
    tables: str
    stand_in: str = ":memory:"
    """What SQLite opens when there is no file to use."""


class Database:
    """In `file`, or a private one for None. Readers never wait, and a kill loses only the open transaction."""

    def __init__(self, file: Path | None, schema: Schema) -> None:
        if file and not file.exists():
            _make_room_for(file, schema.file_prefix)
        self._schema = schema
        self._connection = sqlite3.connect(
            file or schema.stand_in, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        self.close = weakref.finalize(self, self._connection.close)
        self.run("PRAGMA synchronous = NORMAL")
        if not self._has_tables():
            self._create_tables()

    def run(self, statement: str, *parameters: Any) -> list[Any]:
        """Return the rows, if there are any."""
        return self._connection.execute(statement, parameters).fetchall()

    def first_that(self, query: str, parameters: Sequence[Any], test: Callable[[Any], object]) -> Any:
        """Return the first row that passes `test`, or None, and read no further."""
        with closing(self._connection.execute(query, parameters)) as rows:
            return next(filter(test, rows), None)

    def run_for_each(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        self._connection.executemany(statement, rows)

    def select_among(self, query: str, values: Sequence[Any], *parameters: Any) -> list[Any]:
        """Run a query that ends in `IN`, for any number of values. `parameters` come before them."""
        rows = []
        for start in range(0, len(values), _MAX_PARAMETERS):
            page = values[start : start + _MAX_PARAMETERS]
            rows += self.run(f"{query} ({','.join('?' * len(page))})", *parameters, *page)
        return rows

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the write lock. Do slow work before this, and look inside it for what another process did meanwhile."""
        self.run("BEGIN IMMEDIATE")
        # The connection commits, or rolls back after an exception.
        with self._connection:
            yield

    def private_copy(self) -> "Database":
        """Return a database with all that can still be read of this one."""
        copy = Database(None, self._schema)
        with suppress(sqlite3.Error):
            # A backup waits for a lock without end, so a read makes sure of it first.
            self.run("BEGIN")
            self._has_tables()
            self._connection.backup(copy._connection)
        return copy

    def _has_tables(self) -> bool:
        return bool(self.run("SELECT 1 FROM sqlite_master LIMIT 1"))

    def _create_tables(self) -> None:
        self.run("PRAGMA journal_mode = WAL")
        with self.writing():
            if not self._has_tables():
                for statement in self._schema.tables.split(";"):
                    self.run(statement)


def is_unavailable(error: Exception) -> bool:
    """Whether the file may be sound, but cannot be used now."""
    # The lowest byte is the primary code.
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return isinstance(error, OSError) or code in _UNAVAILABLE


def remove_files(folder: Path, prefix: str, unused_since: float | None = None) -> None:
    """Remove every database in `folder` whose name starts so, or those that were last written before a time."""
    # In reverse order, a database goes after its journals.
    for file in sorted(folder.glob(f"{prefix}*"), reverse=True):
        with suppress(OSError):
            database = file.with_suffix(".sqlite")
            if unused_since is None or not database.exists() or database.stat().st_mtime < unused_since:
                file.unlink()


def _make_room_for(file: Path, prefix: str) -> None:
    file.parent.mkdir(exist_ok=True)
    of_linked_work_trees = file.parents[1].glob(f"worktrees/*/memgit/{_FORMER_CACHE}")
    for former in (file.with_name(_FORMER_CACHE), *of_linked_work_trees):
        with suppress(OSError):
            former.unlink()
    remove_files(file.parent, prefix, unused_since=time.time() - _UNUSED_SECONDS)
