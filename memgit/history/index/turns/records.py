"""What the index keeps of a turn: where it is, and hashes. Its text is always read from the transcript."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from enum import IntEnum
from typing import NamedTuple

from memgit.conversations.echoes import completed
from memgit.conversations.transcript import Owner, Row, Transcript
from memgit.conversations.turns import Speaker, Turn
from memgit.history.index.memo import key_of

# Times are microseconds since 1970. These two are beyond any date.
UNTIMED = -(1 << 62)
END_OF_TIME = 1 << 62
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# It is quicker to read past this many turns than to open the transcript again.
_MAX_GAP_TURNS = 3
_KEPT_CALLS = 16


class Kind(IntEnum):
    """Each kind has its words indexed apart, so a query of what the user said never reads the tools' output."""

    USER = 0
    MODEL = 1
    TOOL = 2
    UNKNOWN = 3
    CALL = 4
    ECHO = 5

    @classmethod
    def of(cls, turn: Turn) -> "Kind":
        if turn.is_call:
            return cls.CALL
        return cls.ECHO if turn.is_echo else cls.said_by(turn.speaker)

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
    call_position: int | None
    """With `call_part`, where the call is that a result answers."""
    call_part: int | None


SPOT_COLUMNS = ", ".join(Spot._fields)


class Bounds(NamedTuple):
    """Some turns: those of `transcripts`, or of all for None, up to a time. That takes in the `UNTIMED` ones."""

    transcripts: tuple[int, ...] | None
    until: int

    @property
    def rows(self) -> str:
        """SQL for these transcripts' rows of `turns`, to be followed by `AND`."""
        if self.transcripts is None:
            return "turns WHERE 1"
        # Left to itself, SQLite would go by time through the turns of all transcripts.
        return f"turns INDEXED BY turns_by_slot WHERE transcript IN ({', '.join(map(str, self.transcripts))})"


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
    """Of a completed turn. A fork's copy has the same."""
    return hash_of(turn.id, Kind.of(turn).value, time_of(turn.at), turn.text)


def read_turn(transcript: Transcript, position: int, part: int) -> Turn | None:
    return _part_of(next(transcript.rows(position), None), part)


class SpotReader:
    """Reads a transcript's turns at spots that come in order."""

    def __init__(self, transcript: Transcript, owner: Owner) -> None:
        self._transcript = transcript
        self._owner = owner
        self._rows: Iterator[Row] = iter(())
        self._row: Row | None = None
        self._last_number: int | None = None
        self._recent_calls: dict[int, Row] = {}

    def read(self, spot: Spot) -> Turn:
        """Return the turn, completed. Raise `TranscriptChangedError` if it is no longer there."""
        if turn := _part_of(self._row_at(spot), spot.part):
            turn = completed(turn, self._call_of(spot), self._owner)
        if turn is None or digest_of(turn) != spot.digest:
            raise TranscriptChangedError(spot.transcript)
        return turn

    def _row_at(self, spot: Spot) -> Row | None:
        if self._row is None or self._row.position != spot.position:
            if self._last_number is None or spot.number - self._last_number > _MAX_GAP_TURNS + 1:
                self._rows = self._transcript.rows(spot.position)
            self._row = self._read_on_to(spot.position)
        self._last_number = spot.number
        return self._row

    def _read_on_to(self, position: int) -> Row | None:
        for row in self._rows:
            if any(turn.is_call for turn in row.turns):
                self._recent_calls[row.position] = row
                if len(self._recent_calls) > _KEPT_CALLS:
                    del self._recent_calls[min(self._recent_calls)]
            if row.position >= position:
                return row
        return None

    def _call_of(self, spot: Spot) -> Turn | None:
        if spot.call_position is None or spot.call_part is None:
            return None
        if row := self._recent_calls.get(spot.call_position):
            return _part_of(row, spot.call_part)
        return read_turn(self._transcript, spot.call_position, spot.call_part)


def _part_of(row: Row | None, part: int) -> Turn | None:
    return row.turns[part] if row and part < len(row.turns) else None
