"""The `Memory-Turn` trailer: the turn that a commit says one of its entries came from.

Its value is `ENTRY_ID conversation:ID#TURN SPEAKER`. A commit may be pushed, so it has no text, tool or target.
A store's first commit may have `ENTRY_ID conversation:ID unknown`, for an entry that it did not just adopt.
"""

from typing import NamedTuple

from memgit.conversations.turns import Speaker, TurnRef, read_turn_ref
from memgit.formats import trailers


class RecordedTurn(NamedTuple):
    """`entry` is the id of the wording that the commit wrote."""

    entry: str
    ref: TurnRef
    speaker: Speaker

    def as_trailer(self) -> tuple[str, str]:
        return trailers.TURN, f"{self.entry} {self.ref} {self.speaker}"


def read_recorded_turns(message: str) -> dict[str, RecordedTurn]:
    """Return a commit's turns by entry id. Anybody can write a trailer, so one that makes no sense is left out."""
    readable = filter(None, map(_read_value, trailers.read_values(message, trailers.TURN)))
    return {recorded.entry: recorded for recorded in readable}


def _read_value(value: str) -> RecordedTurn | None:
    """A later release may add words, or speakers."""
    words = value.split()
    if len(words) < 3:
        return None
    entry, ref_text, speaker = words[:3]
    ref = read_turn_ref(ref_text)
    if ref is None or not ref.conversation or (not ref.turn and speaker != Speaker.UNKNOWN):
        return None
    return RecordedTurn(entry, ref, Speaker(speaker) if speaker in tuple(Speaker) else Speaker.UNKNOWN)
