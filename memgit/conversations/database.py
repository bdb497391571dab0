"""Reading a host's SQLite database while the host may be using it, and leaving no trace there."""

import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from memgit.conversations.building import safe_id
from memgit.conversations.problems import (
    MAX_ROW_BYTES,
    NotUnderstoodError,
    TooLongError,
    tell_not_understood,
    tell_too_long,
    tell_unreadable,
)
from memgit.conversations.transcript import Row
from memgit.conversations.turns import Turn
from memgit.model import Finding

T = TypeVar("T")
Record = dict[str, Any]

_WAIT_SECONDS = 0.25
_BATCH_ROWS = 200


class HostDatabase:
    """Each query has a connection of its own, so that no lock is held between them. After one fails, none is tried."""

    def __init__(self, file: Path, problems: list[Finding]) -> None:
        self.file = file
        self.problems = problems
        self.has_failed = False

    def columns(self, table: str) -> set[str]:
        """Hosts add columns between releases. A view is no table, since it could run for ever."""
        query = "SELECT c.name FROM sqlite_master m, pragma_table_info(m.name) c WHERE m.type = 'table' AND m.name = ?"
        return {record["name"] for record in self.select(query, table)}

    def select(self, query: str, *values: object, max_bytes: int | None = None) -> list[Record]:
        """Stop once the records take `max_bytes`. Return [] if the database cannot be read."""
        if self.has_failed:
            return []
        try:
            return self._read(lambda connection: _fetch(connection.execute(query, values), max_bytes))
        except (sqlite3.Error, OSError, UnicodeError) as error:
            self.has_failed = True
            # Other messages may quote what the database holds.
            state = "locked" if "is locked" in str(error) else "damaged, or may not be read"
            tell_unreadable(self.problems, str(self.file), f"the database is {state}")
            return []

    def _read(self, read: Callable[[sqlite3.Connection], T]) -> T:
        # Even a reader makes the files -wal and -shm, unless it is told that nobody writes.
        before = self._state_at_rest()
        if before:
            try:
                result = self._connect("immutable=1", read)
            except sqlite3.Error:
                if self._state_at_rest() == before:
                    raise
            else:
                if self._state_at_rest() == before:
                    return result
        has_shared_memory = Path(f"{self.file}-shm").exists()
        return self._connect(f"readonly_shm={int(has_shared_memory)}", read)

    def _state_at_rest(self) -> tuple[int, int] | None:
        """Return None if a journal may hold changes."""
        if any(Path(f"{self.file}-{suffix}").exists() for suffix in ("wal", "journal")):
            return None
        status = self.file.stat()
        return status.st_size, status.st_mtime_ns

    def _connect(self, options: str, read: Callable[[sqlite3.Connection], T]) -> T:
        uri = f"{self.file.as_uri()}?mode=ro&{options}"
        with closing(sqlite3.connect(uri, uri=True, timeout=_WAIT_SECONDS)) as connection:
            connection.row_factory = sqlite3.Row
            connection.text_factory = lambda data: data.decode("utf-8", "replace")
            return read(connection)


def open_database(file: Path, problems: list[Finding]) -> HostDatabase | None:
    # SQLite looks for the journals beside the file that a link leads to, and would wait for ever on a FIFO.
    real = file.resolve()
    for part in (real, *(Path(f"{real}-{suffix}") for suffix in ("wal", "shm", "journal"))):
        if part.is_symlink() or (part.exists() and not part.is_file()):
            tell_unreadable(problems, str(part), "it is not a regular file")
            return None
    return HostDatabase(real, problems)


def _fetch(cursor: sqlite3.Cursor, max_bytes: int | None) -> list[Record]:
    if max_bytes is None:
        return [dict(row) for row in cursor]
    records = []
    for row in cursor:
        records.append(dict(row))
        max_bytes -= _size(records[-1])
        if max_bytes <= 0:
            break
    return records


def _size(record: Record) -> int:
    return sum(len(value) for value in record.values() if isinstance(value, str | bytes))


def text_of(value: object) -> str:
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else ""


class MessageTable(NamedTuple):
    """A table with a `session_id`, whose rows are in the order of the column `position`.

    `large` columns are read as bytes, and a row in which one is too long is left out.
    """

    database: HostDatabase
    name: str
    position: str
    small: Sequence[str]
    large: Sequence[str]

    def sessions(self, *also_counted: str) -> dict[Any, str]:
        """Return the version of each session."""
        totals = " || ':' || ".join(["count(*)", f"ifnull(max({self.position}), 0)", *also_counted])
        query = f"SELECT session_id, {totals} AS version FROM {self.name} GROUP BY session_id"
        return {record["session_id"]: record["version"] for record in self.database.select(query)}

    def positions(self, session: Any, start: int = 0) -> list[int]:
        query = f"SELECT DISTINCT {self.position} FROM {self.name} WHERE session_id = ? AND {self.position} >= ?"
        found = [record[self.position] for record in self.database.select(query, session, start)]
        if not all(isinstance(position, int) for position in found):
            tell_not_understood(self.database.problems, str(self.database.file))
        return sorted(position for position in found if isinstance(position, int))

    def records(self, session: Any, positions: Sequence[int], *, backwards: bool = False) -> Iterator[Record]:
        """Read few at first, since often one is all that is wanted."""
        # The cast keeps a text that starts with a NUL.
        cut = [f"substr(CAST({name} AS BLOB), 1, {MAX_ROW_BYTES}) AS {name}" for name in self.large]
        columns = ", ".join([self.position, *self.small, *cut])
        order = f"{self.position} DESC" if backwards else self.position
        left = list(reversed(positions) if backwards else positions)
        count = 8
        while left:
            batch = left[:count]
            where = f"session_id = ? AND {self.position} IN ({', '.join(map(str, batch))})"
            query = f"SELECT {columns} FROM {self.name} WHERE {where} ORDER BY {order}"
            records = self.database.select(query, session, max_bytes=MAX_ROW_BYTES)
            yield from records
            done = batch.index(records[-1][self.position]) + 1 if records else len(batch)
            del left[:done]
            count = min(count * 4, _BATCH_ROWS)


ReadRow = Callable[[str, Mapping[str, Any]], Sequence[Turn]]
"""Takes the conversation's id and a row's columns."""


class SessionTranscript(NamedTuple):
    session: Any
    version: str
    table: MessageTable
    read_row: ReadRow

    @property
    def conversation(self) -> str:
        return safe_id(self.session)

    @property
    def path(self) -> str:
        return str(self.table.database.file)

    def rows(self, start: int = 0) -> Iterator[Row]:
        for record in self.table.records(self.session, self.table.positions(self.session, start)):
            row = self._row(record)
            # Who spoke may have been in a query that failed.
            if self.table.database.has_failed:
                return
            yield row

    def last_rows(self, max_bytes: int) -> Iterator[Row]:
        rows = []
        for record in self.table.records(self.session, self.table.positions(self.session), backwards=True):
            rows.append(self._row(record))
            max_bytes -= _size(record)
            if max_bytes <= 0:
                break
        return reversed([] if self.table.database.has_failed else rows)

    def turns_among(self, ids: Collection[str]) -> set[str]:
        return {turn.id for row in self.rows() for turn in row.turns if turn.id in ids}

    def _row(self, record: Record) -> Row:
        position = record[self.table.position]
        problems = self.table.database.problems
        turns: Sequence[Turn] = ()
        try:
            if _size(record) >= MAX_ROW_BYTES:
                raise TooLongError
            turns = self.read_row(self.conversation, record)
        except TooLongError:
            tell_too_long(problems, self.path)
        except NotUnderstoodError:
            tell_not_understood(problems, self.path)
        return Row(position, position + 1, turns)
