"""Reading into the index where each turn of a transcript is, and noticing that a transcript was rewritten."""

import json
from collections.abc import Iterator
from dataclasses import astuple, dataclass, field
from typing import Any, NamedTuple

from memgit.conversations.echoes import completed
from memgit.conversations.problems import gaps_in, is_unreadable, tell_gaps
from memgit.conversations.transcript import Owner, Row, Transcript
from memgit.conversations.turns import Speaker, Turn
from memgit.history.index.database import Database
from memgit.history.index.turns.bookmarks import Bookmark
from memgit.history.index.turns.records import Kind, Spot, digest_of, hash_of, read_turn, time_of
from memgit.history.index.turns.shelves import PLACE_BITS, drop_shelf
from memgit.history.index.turns.totals import forget_totals, mark_of
from memgit.progress import tally

_PAGE_TURNS = 4000
_PAGE_CHARS = 16_000_000
# A row of `turns` is a `Spot` and then its time.
_TIME_COLUMN = len(Spot._fields)
# A fork's copy of a turn shares the words that are indexed already.
_INSERT_TURN = """
INSERT INTO turns VALUES (
    ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12,
    (SELECT slot FROM turns INDEXED BY turns_by_time WHERE time = ?8 AND digest = ?5)
)
"""


@dataclass
class _Bookmark(Bookmark):
    turn_count: int = 0
    open_calls: dict[str, list[int]] = field(default_factory=dict)
    """The position and part of each call that has no result yet, by a hash of its id."""


class _Stored(NamedTuple):
    """A transcript has no `version` until it is read to its end, and no `bookmark` while it is being dropped."""

    version: int | None
    gaps: int
    bookmark: str | None


def read_versions(database: Database) -> dict[int, int | None]:
    """Return the hash of each known transcript's version, or None if `update_outline` has work to do in any case."""
    return dict(database.run("SELECT id, iif(gaps, NULL, version) FROM transcripts"))


def update_outline(database: Database, owner: Owner, key: int, transcript: Transcript) -> None:
    """Read what is new, a page at a time, and tell again what was left out. Another process may be doing the same."""
    while True:
        stored = _read_stored(database, key)
        bookmark = _Bookmark(*json.loads(stored.bookmark)) if stored and stored.bookmark else _Bookmark()
        if stored:
            is_current = stored.version == hash_of(transcript.version)
            if not is_current and not bookmark.holds_for(transcript):
                drop_outline(database, key)
                continue
            tell_gaps(owner.problems, transcript.path, stored.gaps)
            if is_current:
                return
        if _Reader(database, owner, key, transcript, bookmark).read_on(stored):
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
                database.run("DELETE FROM readings WHERE transcript = ?", key)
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
        self._calls_of_page: dict[str, Turn] = {}

    def read_on(self, stored: _Stored | None) -> bool:
        """Return False if the index no longer has `stored`, because another process has written meanwhile."""
        self._bookmark.note_file(self._transcript)
        rows = self._transcript.rows(self._bookmark.end)
        with tally("reading turn") as show:
            while True:
                page, is_last = self._read_page(rows)
                reached = self._reached(is_last=is_last)
                if reached != stored and not self._write(page, stored, reached):
                    return False
                if is_last:
                    return True
                stored = reached
                show(self._bookmark.turn_count)

    def _reached(self, *, is_last: bool) -> _Stored:
        problems = self._owner.problems
        path = self._transcript.path
        # What could not be read, as from a locked database, is tried again the next time.
        is_whole = is_last and self._bookmark.probes and not is_unreadable(problems, path)
        version = hash_of(self._transcript.version) if is_whole else None
        return _Stored(version, gaps_in(problems, path), json.dumps(astuple(self._bookmark)))

    def _read_page(self, rows: Iterator[Row]) -> tuple[list[Any], bool]:
        """Return rows for `turns`, and whether they are the last."""
        self._calls_of_page.clear()
        page = []
        chars = 0
        for row in rows:
            for part, turn in enumerate(row.turns):
                page.append(self._record_of(turn, row.position, part))
                self._bookmark.turn_count += 1
                chars += len(turn.text)
            self._bookmark.pass_row(row)
            if len(page) >= _PAGE_TURNS or chars >= _PAGE_CHARS:
                return page, False
        return page, True

    def _record_of(self, turn: Turn, position: int, part: int) -> tuple[Any, ...]:
        """Join a result to its call as `in_context` does, but also to one that an earlier command read."""
        open_calls = self._bookmark.open_calls
        call_id = str(hash_of(turn.call)) if turn.call else ""
        call = call_position = call_part = None
        if turn.is_call and call_id:
            open_calls[call_id] = [position, part]
            self._calls_of_page[call_id] = turn
        elif turn.speaker is Speaker.TOOL and call_id in open_calls:
            call_position, call_part = open_calls.pop(call_id)
            call = self._calls_of_page.pop(call_id, None) or read_turn(self._transcript, call_position, call_part)
        turn = completed(turn, call, self._owner)
        spot = Spot(self._key, self._bookmark.turn_count, position, part, digest_of(turn), call_position, call_part)
        return *spot, time_of(turn.at), Kind.of(turn).value, hash_of(turn.id), len(turn.text), mark_of(turn, spot)

    def _write(self, page: list[Any], stored: _Stored | None, reached: _Stored) -> bool:
        with self._database.writing():
            if _read_stored(self._database, self._key) != stored:
                return False
            self._database.run("INSERT OR REPLACE INTO transcripts VALUES (?, ?, ?, ?)", self._key, *reached)
            self._database.run_for_each(_INSERT_TURN, page)
            if page:
                forget_totals(self._database, min(record[_TIME_COLUMN] for record in page))
        return True


def _read_stored(database: Database, key: int) -> _Stored | None:
    rows = database.run("SELECT version, gaps, bookmark FROM transcripts WHERE id = ?", key)
    return _Stored(*rows[0]) if rows else None
