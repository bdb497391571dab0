"""Reading into the index where each turn of a transcript is, and noticing that a transcript was rewritten."""

import json
from collections.abc import Iterator
from dataclasses import astuple, dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

from memgit.conversations.echoes import completed
from memgit.conversations.transcript import Owner, Row, Transcript
from memgit.conversations.turns import Speaker, Turn
from memgit.history.index.database import Database
from memgit.history.index.turns.records import Kind, Spot, digest_of, hash_of, read_turns, time_of
from memgit.history.index.turns.shelves import PLACE_BITS, drop_shelf
from memgit.history.index.turns.totals import forget_totals, mark_of
from memgit.progress import tally

_PAGE_TURNS = 4000
_PAGE_CHARS = 16_000_000
# A fork's copy of a turn shares the words that are indexed already.
_INSERT_TURN = """
INSERT INTO turns (transcript, number, position, part, digest, call, time, kind, id, size, mark, slot)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11,
        (SELECT slot FROM turns INDEXED BY turns_by_time WHERE time = ?7 AND digest = ?5 AND kind = ?8))
"""


@dataclass
class _Bookmark:
    """How far a transcript has been read, and how to tell that the part before that is still the same."""

    inode: int = 0
    end: int = 0
    turn_count: int = 0
    checksum: int = 0
    """The sum of the checksums of all the rows."""
    probes: dict[str, list[int]] = field(default_factory=dict)
    """The position and checksum of a few rows."""
    open_calls: dict[str, list[Any]] = field(default_factory=dict)
    """The spot of each call that has no result yet, by a hash of its id."""

    def pass_row(self, row: Row, checksum: int) -> None:
        self.end = row.end
        self.checksum += checksum
        self.probes["last"] = [row.position, checksum]
        if row.turns:
            self.probes.setdefault("first with turns", [row.position, checksum])
            self.probes["last with turns"] = [row.position, checksum]

    def holds_for(self, transcript: Transcript) -> bool:
        """A transcript that has grown, in the same file, is only probed. After any other change, all is compared."""
        if not all(_has_row(transcript, *probe) for probe in self.probes.values()):
            return False
        if self.inode == _inode_of(transcript) and any(transcript.rows(self.end)):
            return True
        rows = takewhile(lambda row: row.position < self.end, transcript.rows())
        return sum(map(_checksum_of, rows)) == self.checksum


def read_versions(database: Database) -> dict[int, int | None]:
    """Return the hash of each known transcript's version, or None for one that was not read to its end."""
    return dict(database.run("SELECT id, version FROM transcripts"))


def update_outline(database: Database, owner: Owner, key: int, transcript: Transcript) -> None:
    """Read what is new, a page at a time. Another process may be doing the same."""
    while True:
        stored = _read_stored(database, key)
        version, packed = stored or (None, None)
        if version == hash_of(transcript.version):
            return
        problem_count = len(owner.problems)
        bookmark = _Bookmark(*json.loads(packed)) if packed else _Bookmark()
        if stored and not (packed and bookmark.holds_for(transcript)):
            drop_outline(database, key)
        elif _Reader(database, owner, key, transcript, bookmark).read_on(stored, problem_count):
            return


def drop_outline(database: Database, key: int) -> None:
    """Remove all that came from a transcript, in short steps. Without its bookmark, a remainder is never trusted."""
    while True:
        with database.writing():
            database.run("UPDATE transcripts SET version = NULL, bookmark = NULL WHERE id = ?", key)
            query = "SELECT number, time, slot FROM turns WHERE transcript = ? ORDER BY number LIMIT ?"
            page = database.run(query, key, _PAGE_TURNS)
            if not page:
                database.run("DELETE FROM transcripts WHERE id = ?", key)
                return
            numbers, times, slots = zip(*page, strict=True)
            if slot := next(filter(None, slots), None):
                drop_shelf(database, slot >> PLACE_BITS)
            else:
                database.run("DELETE FROM turns WHERE transcript = ? AND number <= ?", key, numbers[-1])
                forget_totals(database, min(times))


class _Reader:
    def __init__(self, database: Database, owner: Owner, key: int, transcript: Transcript, bookmark: _Bookmark) -> None:
        self._database = database
        self._owner = owner
        self._key = key
        self._transcript = transcript
        self._bookmark = bookmark
        self._calls_of_page: dict[int, Turn] = {}

    def read_on(self, stored: Any, problem_count: int) -> bool:
        """Return False if the index no longer has `stored`, because another process has written meanwhile."""
        self._bookmark.inode = _inode_of(self._transcript)
        rows = self._transcript.rows(self._bookmark.end)
        with tally("reading turn") as show:
            while True:
                page, is_last = self._read_page(rows)
                # What could not be read, as from a locked database, is tried again the next time.
                is_whole = is_last and self._bookmark.probes and len(self._owner.problems) == problem_count
                version = hash_of(self._transcript.version) if is_whole else None
                reached = (version, json.dumps(astuple(self._bookmark)))
                if reached != stored and not self._write(page, stored, reached):
                    return False
                if is_last:
                    return True
                stored = reached
                show(self._bookmark.turn_count)

    def _read_page(self, rows: Iterator[Row]) -> tuple[list[Any], bool]:
        """Return records for `turns`, and whether they are the last."""
        self._calls_of_page.clear()
        page = []
        chars = 0
        for row in rows:
            digests = list(map(digest_of, row.turns))
            for part, turn in enumerate(row.turns):
                spot = Spot(self._key, self._bookmark.turn_count, row.position, part, digests[part], None)
                page.append(self._record_of(turn, spot))
                self._bookmark.turn_count += 1
                chars += len(turn.text)
            self._bookmark.pass_row(row, _checksum_of(row, digests))
            if len(page) >= _PAGE_TURNS or chars >= _PAGE_CHARS:
                return page, False
        return page, True

    def _record_of(self, turn: Turn, spot: Spot) -> tuple[Any, ...]:
        open_calls = self._bookmark.open_calls
        call = None
        if turn.is_call:
            open_calls[str(hash_of(turn.call))] = list(spot)
            self._calls_of_page[spot.number] = turn
        elif turn.speaker is Speaker.TOOL and (opened := open_calls.pop(str(hash_of(turn.call)), None)):
            call_spot = Spot(*opened)
            call = self._calls_of_page.get(call_spot.number) or next(read_turns(self._transcript, [call_spot]))
            spot = spot._replace(call=call_spot.number)
        turn = completed(turn, call, self._owner)
        return *spot, time_of(turn.at), Kind.of(turn).value, hash_of(turn.id), len(turn.text), mark_of(turn, spot)

    def _write(self, page: list[Any], stored: Any, reached: tuple[int | None, str]) -> bool:
        with self._database.writing():
            if _read_stored(self._database, self._key) != stored:
                return False
            self._database.run("INSERT OR REPLACE INTO transcripts VALUES (?, ?, ?)", self._key, *reached)
            self._database.run_for_each(_INSERT_TURN, page)
            if page:
                forget_totals(self._database, min(record[len(Spot._fields)] for record in page))
        return True


def _read_stored(database: Database, key: int) -> Any:
    rows = database.run("SELECT version, bookmark FROM transcripts WHERE id = ?", key)
    return rows[0] if rows else None


def _checksum_of(row: Row, digests: list[int] | None = None) -> int:
    details = [(turn.tool, turn.target, turn.call, turn.is_echo) for turn in row.turns]
    return hash_of(row.position, row.end, digests or list(map(digest_of, row.turns)), details)


def _has_row(transcript: Transcript, position: int, checksum: int) -> bool:
    row = next(transcript.rows(position), None)
    return row is not None and _checksum_of(row) == checksum


def _inode_of(transcript: Transcript) -> int:
    try:
        return Path(transcript.path).stat().st_ino
    except OSError:
        return 0
