"""Bringing the index of conversations up to date, and asking it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import groupby
from typing import TypeVar

from memgit.conversations.transcript import Owner, Transcript
from memgit.conversations.turns import Turn
from memgit.history.index.database import Database
from memgit.history.index.keeper import FAILURES
from memgit.history.index.turns.outlines import drop_outline, read_versions, update_outline
from memgit.history.index.turns.readings import Readings
from memgit.history.index.turns.records import (
    SPOT_COLUMNS,
    Bounds,
    Kind,
    Spot,
    SpotReader,
    TranscriptChangedError,
    hash_of,
)
from memgit.history.index.turns.scoring import Scored, Scorer
from memgit.history.index.turns.shelves import fill_shelves
from memgit.history.index.turns.totals import total_within
from memgit.progress import counting

T = TypeVar("T")

_CACHE_KILOBYTES = 16_000
_MAX_INTERRUPTIONS = 8


class TurnTables:
    """`transcripts` go by `hash_of` their path and conversation. The first that holds a turn speaks for it."""

    def __init__(self, database: Database, owner: Owner, transcripts: Mapping[int, Transcript]) -> None:
        self._database = database
        self._owner = owner
        self._transcripts = dict(transcripts)
        self._order = {key: place for place, key in enumerate(transcripts)}
        self._unchecked: dict[int, Transcript] = {}
        self._seen_writes: int | None = None
        self.readings = Readings(database, transcripts)
        database.run("PRAGMA secure_delete = ON")
        database.run(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")

    def ask(self, keys: Collection[int] | None, question: Callable[["TurnTables"], T]) -> T:
        """Bring some transcripts up to date, or all for None, and return the answer to a `question` about them.

        If another process wrote meanwhile, the answer may mix two states of the index, and so is worked out again.
        """
        changes: Counter[int] = Counter()
        interruptions = 0
        while interruptions < _MAX_INTERRUPTIONS:
            writes = self._writes_of_others()
            try:
                if writes != self._seen_writes:
                    self._sweep()
                    self._seen_writes = writes
                self._update(keys)
                answer = question(self)
                if self._writes_of_others() == writes:
                    return answer
            except TranscriptChangedError as changed:
                changes[changed.transcript] += 1
                self._start_over(changed.transcript, is_steady=changes[changed.transcript] == 1)
                continue
            except FAILURES:
                if self._writes_of_others() == writes:
                    raise
            interruptions += 1
        raise BlockingIOError("other processes keep writing to the index")

    def total(self, bounds: Bounds) -> int:
        return total_within(self._database, bounds)

    def numbers_of(self, key: int, turn_id: str) -> range:
        """Return the numbers of a transcript's turns from the first to the last of an id. "" is its first id."""
        id_hash = hash_of(turn_id)
        if not turn_id:
            first = self._database.run("SELECT id FROM turns WHERE transcript = ? AND number = 0", key)
            id_hash = first[0][0] if first else id_hash
        query = "SELECT number FROM turns INDEXED BY turns_by_id WHERE transcript = ? AND id = ? ORDER BY number"
        numbers = [number for (number,) in self._database.run(query, key, id_hash)]
        return range(numbers[0], numbers[-1] + 1) if numbers else range(0)

    def read(self, key: int, numbers: range) -> list[Turn]:
        """Return those of the turns that a transcript has, completed."""
        query = f"SELECT {SPOT_COLUMNS} FROM turns WHERE transcript = ? AND number >= ? AND number < ? ORDER BY number"
        spots = map(Spot._make, self._database.run(query, key, numbers.start, numbers.stop))
        return list(map(self._open_reader(key).read, spots))

    def score(self, terms: Collection[str], bounds: Bounds, kinds: Collection[Kind]) -> Scorer:
        fill_shelves(self._database, self._open_reader, bounds, kinds)
        return Scorer(self._database, terms, bounds, kinds)

    def locate(self, ranked: Sequence[Scored], bounds: Bounds) -> Iterator[tuple[float, int, int]]:
        """Yield the score, transcript and number of each turn. Those that tie come in the transcripts' order."""
        query = "SELECT transcript, number FROM turns INDEXED BY turns_by_time WHERE time = ? AND digest = ?"
        for (score, _), tied in groupby(ranked, lambda scored: (scored.score, scored.time)):
            found = []
            for scored in tied:
                holders = self._database.run(query, scored.time, scored.digest)
                in_bounds = [row for row in holders if bounds.transcripts is None or row[0] in bounds.transcripts]
                found.append(min((self._order[key], key, number) for key, number in in_bounds))
            for _, key, number in sorted(found):
                yield score, key, number

    def _open_reader(self, key: int) -> SpotReader:
        return SpotReader(self._transcripts[key], self._owner)

    def _writes_of_others(self) -> int:
        ((count,),) = self._database.run("PRAGMA data_version")
        return int(count)

    def _sweep(self) -> None:
        """Remove the transcripts that are gone, and note those that have changed."""
        self.readings.sweep()
        versions = read_versions(self._database)
        for key in versions.keys() - self._transcripts.keys():
            drop_outline(self._database, key)
        self._unchecked = {
            key: transcript
            for key, transcript in self._transcripts.items()
            if versions.get(key) != hash_of(transcript.version)
        }

    def _update(self, keys: Collection[int] | None) -> None:
        due = [key for key in (self._unchecked if keys is None else keys) if key in self._unchecked]
        for key in counting("reading conversation", due):
            update_outline(self._database, self._owner, key, self._unchecked[key])
            del self._unchecked[key]

    def _start_over(self, key: int, *, is_steady: bool) -> None:
        """A transcript that changes again while it is read is left out for the rest of this command."""
        drop_outline(self._database, key)
        self._seen_writes = None
        if not is_steady:
            del self._transcripts[key]
