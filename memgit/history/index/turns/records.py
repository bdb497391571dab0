"""What the index keeps of a turn: where it is, and hashes. Its text is always read from the transcript."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from enum import IntEnum
from typing import NamedTuple

from memgit.conversations.transcript import Row, Transcript
from memgit.conversations.turns import Speaker, Turn
from memgit.history.index.memo import key_of

# Times are microseconds since 1970. These two are beyond any date.
UNTIMED = -(1 << 62)
END_OF_TIME = 1 << 62
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# It is quicker to read past this many turns than to open the transcript again.
_MAX_GAP_TURNS = 2


class Kind(IntEnum):
    """Each kind has its words indexed apart, so a query of what the user said never reads the tools' output."""

    USER = 0
    MODEL = 1
    TOOL = 2
    UNKNOWN = 3
    CALL = 4
    ECHO = 5

    @classmethod
    def of(cls, completed: Turn) -> "Kind":
        if completed.is_call:
            return cls.CALL
        return cls.ECHO if completed.is_echo else cls.said_by(completed.speaker)

    @classmethod
    def said_by(cls, speaker: Speaker) -> "Kind":
        return cls[speaker.name]


class Spot(NamedTuple):
    """The turn that is `number` in its transcript, and `part` among those of the row at `position`."""

    transcript: int
    number: int
    position: int
    part: int
    digest: int
    call: int | None
    """For a result, the number of its call."""


SPOT_COLUMNS = ", ".join(Spot._fields)


class Bounds(NamedTuple):
    """Some turns: those of `transcripts`, or of all for None, from after one time and up to another, or of no time."""

    transcripts: tuple[int, ...] | None
    after: int
    until: int

    def has_time(self, time: int) -> bool:
        return time == UNTIMED or self.after < time <= self.until

    @property
    def spans(self) -> tuple[tuple[int, int], ...]:
        """The first and last time of each stretch."""
        return (UNTIMED, UNTIMED), (self.after + 1, self.until)

    @property
    def rows(self) -> str:
        """SQL for these transcripts' rows of `turns`, to be followed by `AND`."""
        if self.transcripts is None:
            return "turns WHERE 1"
        # Left to itself, SQLite would go by time through the turns of all transcripts.
        return f"turns NOT INDEXED WHERE transcript IN ({', '.join(map(str, self.transcripts))})"


class TranscriptChangedError(Exception):
    """A turn is not where the index has it."""

    def __init__(self, transcript: int) -> None:
        self.transcript = transcript


def hash_of(*parts: object) -> int:
    """Return as much of a hash as fits SQLite's integer."""
    return int.from_bytes(key_of(*parts)[:8], signed=True)


def time_of(moment: datetime | None) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1) if moment else UNTIMED


def digest_of(turn: Turn) -> int:
    """A fork's copy of a turn has the same, and a result keeps it when it is completed."""
    return hash_of(turn.id, turn.speaker, time_of(turn.at), turn.text)


def read_turns(transcript: Transcript, spots: Iterable[Spot]) -> Iterator[Turn]:
    """Yield the turns at `spots`, which are in order. Raise `TranscriptChangedError` if one is no longer there."""
    rows: Iterator[Row] = iter(())
    row = None
    last_number = 0
    for spot in spots:
        if row is None or row.position != spot.position:
            if row is None or spot.number - last_number > _MAX_GAP_TURNS + 1:
                rows = transcript.rows(spot.position)
            row = next((ahead for ahead in rows if ahead.position >= spot.position), None)
        if row is None or spot.part >= len(row.turns) or digest_of(row.turns[spot.part]) != spot.digest:
            raise TranscriptChangedError(spot.transcript)
        last_number = spot.number
        yield row.turns[spot.part]
