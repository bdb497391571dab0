"""Finding the user's statements that have an entry's words.

A search by BM25 would not do, since "no, it is 9443 now" has none of them. So each transcript is read through once,
and later only its new rows. The index keeps where the user stated something, with hashes of the terms that it was
understood to have.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from heapq import nlargest
from math import inf
from typing import Any, NamedTuple

from memgit.commands.verify.conversations.statements import UserTurn, UserTurnReader
from memgit.commands.verify.stale.wordings import read_changes
from memgit.conversations.problems import gaps_in, is_unreadable, tell_gaps
from memgit.conversations.transcript import Row, Transcript
from memgit.history.index.memo import Key, key_of
from memgit.history.index.postings import hash_term
from memgit.history.index.turns.bookmarks import Bookmark
from memgit.history.turns.library import TurnLibrary
from memgit.progress import counting

# So many of the closest turns are read for an entry, and as many again of those that tell of a change.
_CLOSEST_TURNS = 12
# A term that more turns have is slow to count, and barely changes their order.
_MAX_TURNS_OF_TERM = 1000


class Mark(NamedTuple):
    """Where a `UserTurn` is, and what it is about."""

    transcript: int
    needed_rows: Sequence[int]
    time: float
    digest: str
    tells_of_change: bool
    terms: Sequence[int]


@dataclass
class _Progress(Bookmark):
    """What the index keeps of one transcript."""

    size: int = 0
    gaps: int = 0
    marks: list[list[Any]] = field(default_factory=list)
    """The fields of each, without the first."""
    is_last_marked: bool = False
    needed_rows: list[int] = field(default_factory=list)

    def mark(self, user_turn: UserTurn) -> None:
        if user_turn.takes_back and self.is_last_marked:
            self.marks.pop()
        lines = [statement.line for statement in user_turn.statements]
        terms = sorted({hash_term(term) for line in lines for term in line.terms_in_context})
        self.is_last_marked = bool(terms)
        if terms:
            time = user_turn.turn.seconds
            digest = key_of(*(line.written for line in lines)).hex()
            self.marks.append([user_turn.needed_rows, time, digest, any(map(read_changes, lines)), terms])


class StatementSearch:
    """`max_bytes` is about how much may be read of what the index does not have yet."""

    def __init__(self, turns: TurnLibrary, max_bytes: float = inf) -> None:
        self._transcripts = turns.transcripts
        self._turns = turns
        self._keys = [key_of("said", one.path, one.conversation, one.version) for one in self._transcripts]
        self._max_bytes = max_bytes
        self._bytes_left = max_bytes
        self._replayed = cache(self._replay)

    @cached_property
    def key(self) -> Key:
        """Changes whenever a transcript does. Unlike the library's, it needs nothing to be indexed."""
        return key_of(*self._keys)

    @property
    def is_complete(self) -> bool:
        """If not, it finds nothing, since what it has not read may take back what it has."""
        return len(self._progress) == len(self._transcripts)

    @property
    def is_small(self) -> bool:
        """Whether all the transcripts together are within `max_bytes`."""
        return sum(progress.size for progress in self._progress) <= self._max_bytes

    def closest(self, terms: Iterable[str]) -> list[Mark]:
        """Return the turns that share the rarest of `terms`, oldest first."""
        marks = self._marks
        scores: dict[int, float] = defaultdict(float)
        for term in sorted(terms):
            having = self._postings.get(hash_term(term), [])
            for number in having[-_MAX_TURNS_OF_TERM:]:
                scores[number] += len(having) ** -0.5

        def best(numbers: Iterable[int]) -> list[int]:
            return nlargest(_CLOSEST_TURNS, numbers, key=lambda number: (scores[number], number))

        changes = (number for number in scores if marks[number].tells_of_change)
        return [marks[number] for number in sorted({*best(scores), *best(changes)})]

    def read(self, mark: Mark) -> list[UserTurn]:
        return self._replayed(mark.transcript, *mark.needed_rows)

    def _replay(self, transcript: int, *positions: int) -> list[UserTurn]:
        return UserTurnReader().replay(self._transcripts[transcript], positions)

    @cached_property
    def _progress(self) -> list[_Progress]:
        """That of each transcript, as far as `max_bytes` goes."""
        of_all = []
        remembered = list(zip(self._transcripts, self._turns.recall_readings(), strict=True))
        for transcript, reading in counting("reading conversation", remembered):
            progress = _Progress(**reading.value) if reading else _Progress()
            updated = progress if reading and reading.is_current else self._update(transcript, progress)
            if updated is None:
                break
            tell_gaps(self._turns.owner.problems, transcript.path, updated.gaps)
            of_all.append(updated)
        return of_all

    def _update(self, transcript: Transcript, progress: _Progress) -> _Progress | None:
        """Read what is new, or all if the transcript was rewritten. Return None if that is too much."""
        if progress.size > self._bytes_left and not progress.has_grown(transcript):
            return None
        if not progress.holds_for(transcript):
            progress = _Progress()
        progress.note_file(transcript)
        reader = UserTurnReader()
        reader.replay(transcript, progress.needed_rows)
        for row in transcript.rows(progress.end):
            size = _size_of(row)
            self._bytes_left -= size
            if self._bytes_left < 0:
                return None
            progress.size += size
            progress.pass_row(row)
            for user_turn in reader.read(row):
                progress.mark(user_turn)
        progress.needed_rows = reader.needed_rows
        problems = self._turns.owner.problems
        progress.gaps |= gaps_in(problems, transcript.path)
        # What could not be read, as from a locked database, is tried again the next time.
        if progress.size and not is_unreadable(problems, transcript.path):
            self._turns.remember_reading(transcript, vars(progress))
        return progress

    @cached_property
    def _marks(self) -> list[Mark]:
        of_all = self._progress if self.is_complete else []
        marks = [Mark(number, *fields) for number, progress in enumerate(of_all) for fields in progress.marks]
        return sorted(marks, key=lambda mark: mark.time)

    @cached_property
    def _postings(self) -> dict[int, list[int]]:
        postings = defaultdict(list)
        for number, mark in enumerate(self._marks):
            for term in mark.terms:
                postings[term].append(number)
        return postings


def _size_of(row: Row) -> int:
    # Only in a file do positions count bytes.
    return max(row.end - row.position, sum(len(turn.text) for turn in row.turns))
