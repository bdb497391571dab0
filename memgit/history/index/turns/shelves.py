"""Which turns have each term.

A *shelf* has the words of some thousands of turns of one kind, from any transcripts and of about the same time. A turn
has one place on one shelf, however many transcripts hold it. The last shelf of each kind takes new turns until it is
full. When a transcript goes, so does every shelf with a word of it, and the other turns there are read again.
"""

import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from memgit.history.index.database import Database
from memgit.history.index.postings import hash_term, unpack_numbers
from memgit.history.index.turns.records import SPOT_COLUMNS, Bounds, Kind, Spot, SpotReader
from memgit.progress import tally
from memgit.text.search_terms import search_terms

# A turn's slot is its shelf's number and then its place there.
PLACE_BITS = 16
# A term's posting has a pair of these for each turn: its place, and how often it has the term.
_PAIR_TYPE = "H"
_MAX_COUNT = 0xFFFF
_SHELF_TURNS = 8000
_SHELF_CHARS = 8_000_000
# These bound the memory that indexing takes, and how long it holds the lock.
_BATCH_TERMS = 150_000
_MAX_TURN_TERMS = 200_000
"""The middle of a turn with more, such as a dump of ids, cannot be found by its words."""
SLICE_CHARS = 500_000

OpenReader = Callable[[int], SpotReader]


class Shelf(NamedTuple):
    """The turns' times, digests and counts of terms are listed by place. `number` is None until it is written."""

    number: int | None
    chars: int
    packed: bytes

    @property
    def times(self) -> Sequence[int]:
        return memoryview(self.packed).cast("q")[0::3]

    @property
    def digests(self) -> Sequence[int]:
        return memoryview(self.packed).cast("q")[1::3]

    @property
    def lengths(self) -> Sequence[int]:
        return memoryview(self.packed).cast("q")[2::3]

    def has_room(self, turn_count: int, chars: int) -> bool:
        return len(self.times) + turn_count <= _SHELF_TURNS and self.chars + chars <= _SHELF_CHARS


_NEW_SHELF = Shelf(None, 0, b"")


class Posting(NamedTuple):
    """The turns of a shelf that have a term, and how often each has it."""

    places: Sequence[int]
    counts: Sequence[int]


class _Waiting(NamedTuple):
    """A turn whose words are not indexed."""

    spot: Spot
    time: int
    chars: int


def read_shelf(database: Database, number: int) -> Shelf:
    ((chars, packed, checksum),) = database.run("SELECT chars, turns, checksum FROM shelves WHERE number = ?", number)
    if zlib.crc32(packed) != checksum:
        raise ValueError("the index is damaged")
    return Shelf(number, chars, packed)


def read_postings(database: Database, shelf: Shelf, terms: Collection[str]) -> dict[str, Posting]:
    """A term that the shelf lacks is left out."""
    hashes = {term: hash_term(term) for term in terms}
    query = "SELECT term, pairs, total FROM words WHERE shelf = ? AND term IN"
    by_hash = {}
    for term_hash, packed, total in database.select_among(query, list(hashes.values()), shelf.number):
        pairs = unpack_numbers(packed, total, _PAIR_TYPE)
        by_hash[term_hash] = Posting(pairs[0::2], pairs[1::2])
    return {term: by_hash[term_hash] for term, term_hash in hashes.items() if term_hash in by_hash}


def drop_shelf(database: Database, number: int) -> None:
    """Call in a transaction."""
    ((earliest, latest),) = database.run("SELECT earliest, latest FROM shelves WHERE number = ?", number)
    statement = f"UPDATE turns SET slot = NULL WHERE time BETWEEN ? AND ? AND slot >> {PLACE_BITS} = ?"
    database.run(statement, earliest, latest, number)
    database.run("DELETE FROM words WHERE shelf = ?", number)
    database.run("DELETE FROM shelves WHERE number = ?", number)


def fill_shelves(database: Database, open_reader: OpenReader, bounds: Bounds, kinds: Collection[Kind]) -> None:
    """Index the words of all such turns that have no place yet, a batch at a time."""
    query = f"SELECT kind, count(*) FROM {bounds.rows} AND slot IS NULL AND kind IN ({list_kinds(kinds)})"
    query += " AND time <= ? GROUP BY kind"
    counts = dict(database.run(query, bounds.until))
    total = sum(counts.values())
    done = 0
    with tally("indexing turn", total) as show:
        for kind in counts:
            filler = _Filler(database, open_reader, bounds, Kind(kind))
            while waiting := filler.list_waiting():
                show(min(done, total))
                done += filler.shelve(waiting)


def list_kinds(kinds: Collection[Kind]) -> str:
    return ", ".join(str(kind.value) for kind in kinds)


class _Filler:
    def __init__(self, database: Database, open_reader: OpenReader, bounds: Bounds, kind: Kind) -> None:
        self._database = database
        self._open_reader = open_reader
        self._bounds = bounds
        self._kind = kind.value

    def list_waiting(self) -> list[_Waiting]:
        """Return the earliest. A batch runs on past the bounds, since each query asks for a little more."""
        query = f"SELECT {SPOT_COLUMNS}, time, size FROM {self._bounds.rows}"
        query += " AND slot IS NULL AND kind = ? ORDER BY time LIMIT ?"
        rows = self._database.run(query, self._kind, _SHELF_TURNS)
        by_digest: dict[int, _Waiting] = {}
        for *columns, time, size in rows:
            spot = Spot(*columns)
            by_digest.setdefault(spot.digest, _Waiting(spot, time, size))
        waiting = list(by_digest.values())
        return waiting if waiting and waiting[0].time <= self._bounds.until else []

    def shelve(self, waiting: Sequence[_Waiting]) -> int:
        """Index as many as fit one shelf, and return how many. That is none if another process was quicker."""
        last = self._last_shelf()
        shelf = last if last.has_room(1, waiting[0].chars) else _NEW_SHELF
        pairs: dict[str, list[int]] = defaultdict(list)
        lengths: dict[_Waiting, int] = {}
        for place, (turn, counts) in enumerate(self._read(_fitting(waiting, shelf)), len(shelf.times)):
            lengths[turn] = counts.total()
            for term, count in counts.items():
                pairs[term] += (place, count if count < _MAX_COUNT else _MAX_COUNT)
            if len(pairs) > _BATCH_TERMS:
                break
        postings = sorted(zip(map(hash_term, pairs), pairs.values(), strict=True), key=itemgetter(0))

        with self._database.writing():
            if self._last_shelf() != last or not all(map(self._is_waiting, lengths)):
                return 0
            number = self._write_turns(shelf, lengths)
            self._database.run_for_each(
                "INSERT INTO words VALUES (?, ?, ?, ?) ON CONFLICT (shelf, term) DO UPDATE"
                " SET pairs = CAST(pairs || excluded.pairs AS BLOB), total = total + excluded.total",
                ((number, term, array(_PAIR_TYPE, of_term).tobytes(), sum(of_term)) for term, of_term in postings),
            )
        return len(lengths)

    def _last_shelf(self) -> Shelf:
        ((number,),) = self._database.run("SELECT max(number) FROM shelves WHERE kind = ?", self._kind)
        return read_shelf(self._database, number) if number else _NEW_SHELF

    def _is_waiting(self, turn: _Waiting) -> bool:
        query = "SELECT digest, slot FROM turns WHERE transcript = ? AND number = ?"
        rows = self._database.run(query, turn.spot.transcript, turn.spot.number)
        return rows == [(turn.spot.digest, None)]

    def _read(self, batch: Sequence[_Waiting]) -> Iterator[tuple[_Waiting, Counter[str]]]:
        for key, group in groupby(sorted(batch), lambda waiting: waiting.spot.transcript):
            reader = self._open_reader(key)
            for waiting in group:
                yield waiting, _count_terms(reader.read(waiting.spot).text)

    def _write_turns(self, shelf: Shelf, lengths: Mapping[_Waiting, int]) -> int:
        """Put turns after those that the shelf has, and return its number."""
        added = array("q")
        for turn, length in lengths.items():
            added.extend((turn.time, turn.spot.digest, length))
        grown = Shelf(shelf.number, shelf.chars + sum(turn.chars for turn in lengths), shelf.packed + added.tobytes())
        row = (self._kind, min(grown.times), max(grown.times), grown.chars, zlib.crc32(grown.packed), grown.packed)
        self._database.run("INSERT OR REPLACE INTO shelves VALUES (?, ?, ?, ?, ?, ?, ?)", shelf.number, *row)
        ((number,),) = self._database.run("SELECT last_insert_rowid()")

        slots = enumerate(lengths, (number << PLACE_BITS) + len(shelf.times))
        self._database.run_for_each(
            "UPDATE turns INDEXED BY turns_by_time SET slot = ? WHERE time = ? AND digest = ?",
            [(slot, turn.time, turn.spot.digest) for slot, turn in slots],
        )
        return int(number)


def _fitting(waiting: Sequence[_Waiting], shelf: Shelf) -> Sequence[_Waiting]:
    chars = 0
    for count, turn in enumerate(waiting):
        chars += turn.chars
        if count and not shelf.has_room(count + 1, chars):
            return waiting[:count]
    return waiting


def _count_terms(text: str) -> Counter[str]:
    """A long text is read in slices. One with very many different terms, such as a dump of ids, loses its middle."""
    slices = []
    start = 0
    while start < len(text):
        space = text.find(" ", start + SLICE_CHARS, start + 2 * SLICE_CHARS)
        end = space if space >= 0 else start + 2 * SLICE_CHARS
        slices.append(slice(start, end))
        start = end
    counts: Counter[str] = Counter()
    for part in sorted(slices, key=lambda part: min(part.start, len(text) - part.stop)):
        counts.update(search_terms(text[part]))
        if len(counts) > _MAX_TURN_TERMS:
            break
    return counts
