"""Finding the user's statements that have an entry's words.

A search by BM25 would not do, since "no, it is 9443 now" has none of them. So each transcript is read through once,
and the index keeps where the user stated something, with hashes of the terms that it was understood to have.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from heapq import nlargest
from itertools import takewhile
from math import inf
from typing import Any, NamedTuple
from zlib import crc32

from memgit.commands.verify.conversations.statements import UserTurn, read_user_turns
from memgit.commands.verify.stale.wordings import read_changes
from memgit.conversations.transcript import Row
from memgit.history.index.memo import Key, key_of
from memgit.history.turns.library import TurnLibrary
from memgit.progress import counting

# So many of the closest turns are read for an entry, and as many again of those that tell of a change.
_CLOSEST_TURNS = 12
# A term that more turns have is slow to count, and barely changes their order.
_MAX_TURNS_OF_TERM = 1000


class Mark(NamedTuple):
    """Where a `UserTurn` is, and what it is about."""

    transcript: int
    start: int
    position: int
    time: float
    digest: str
    tells_of_change: bool
    terms: Sequence[int]


class StatementSearch:
    """`max_bytes` is about how much may be read of the transcripts that have changed since they were last read."""

    def __init__(self, turns: TurnLibrary, max_bytes: float = inf) -> None:
        self._transcripts = turns.transcripts
        self._turns = turns
        self._problems = turns.owner.problems
        self._keys = [key_of("said", one.path, one.conversation, one.version) for one in self._transcripts]
        self._max_bytes = max_bytes
        self._bytes_read = 0
        self._said_at = cache(self._read_at)

    @cached_property
    def key(self) -> Key:
        """Changes whenever a transcript does. Unlike the library's, it needs nothing to be indexed."""
        return key_of(*self._keys)

    @property
    def is_complete(self) -> bool:
        """If not, it finds nothing, since what it has not read may take back what it has."""
        return len(self._readings) == len(self._transcripts)

    @property
    def is_small(self) -> bool:
        """Whether all the transcripts together are within `max_bytes`."""
        return sum(size for size, _ in self._readings) <= self._max_bytes

    def closest(self, terms: Iterable[str]) -> list[Mark]:
        """Return the turns that share the rarest of `terms`, oldest first."""
        marks = self._marks
        scores: dict[int, float] = defaultdict(float)
        for term in sorted(terms):
            having = self._postings.get(_hash(term), [])
            for number in having[-_MAX_TURNS_OF_TERM:]:
                scores[number] += len(having) ** -0.5

        def best(numbers: Iterable[int]) -> list[int]:
            return nlargest(_CLOSEST_TURNS, numbers, key=lambda number: (scores[number], number))

        changes = (number for number in scores if marks[number].tells_of_change)
        return [marks[number] for number in sorted({*best(scores), *best(changes)})]

    def read(self, mark: Mark) -> list[UserTurn]:
        return self._said_at(mark.transcript, mark.start, mark.position)

    def _read_at(self, transcript: int, start: int, position: int) -> list[UserTurn]:
        rows = takewhile(lambda row: row.position <= position, self._transcripts[transcript].rows(start))
        return [said for said in read_user_turns(rows) if said.position == position]

    @cached_property
    def _readings(self) -> list[Any]:
        """Each transcript's size and the fields of its marks, as far as the budget goes."""
        readings = []
        remembered = list(zip(self._transcripts, self._turns.recall_readings(), strict=True))
        for transcript, reading in counting("reading conversation", remembered):
            if reading is None:
                start = self._bytes_read
                problem_count = len(self._problems)
                marks = _mark(takewhile(self._is_affordable, transcript.rows()))
                if self._bytes_read > self._max_bytes:
                    break
                reading = [self._bytes_read - start, marks]
                # What could not be read, as from a locked database, is tried again the next time.
                if self._bytes_read > start and len(self._problems) == problem_count:
                    self._turns.remember_reading(transcript, reading)
            readings.append(reading)
        return readings

    def _is_affordable(self, row: Row) -> bool:
        # Only in a file do positions count bytes.
        self._bytes_read += max(row.end - row.position, sum(len(turn.text) for turn in row.turns))
        return self._bytes_read <= self._max_bytes

    @cached_property
    def _marks(self) -> list[Mark]:
        readings = self._readings if self.is_complete else []
        marks = [Mark(number, *fields) for number, (_, found) in enumerate(readings) for fields in found]
        return sorted(marks, key=lambda mark: mark.time)

    @cached_property
    def _postings(self) -> dict[int, list[int]]:
        postings = defaultdict(list)
        for number, mark in enumerate(self._marks):
            for term in mark.terms:
                postings[term].append(number)
        return postings


def _mark(rows: Iterable[Row]) -> list[list[object]]:
    marks: list[list[object]] = []
    is_last_marked = False
    for said in read_user_turns(rows):
        if said.takes_back and is_last_marked:
            marks.pop()
        lines = [statement.line for statement in said.statements]
        terms = sorted({_hash(term) for line in lines for term in line.terms_in_context})
        is_last_marked = bool(terms)
        if terms:
            time = said.turn.at.timestamp() if said.turn.at else 0
            digest = key_of(*(line.written for line in lines)).hex()
            marks.append([said.start, said.position, time, digest, any(map(read_changes, lines)), terms])
    return marks


def _hash(term: str) -> int:
    return crc32(term.encode("utf-8", "surrogatepass"))
