"""The turns that led up to a write, read from the end of the caller's records. No index is needed."""

import time
from collections.abc import Iterator, Sequence
from heapq import merge
from typing import NamedTuple

from memgit.conversations.callers import Caller
from memgit.conversations.echoes import in_context
from memgit.conversations.named import find_named, find_successors
from memgit.conversations.transcript import Owner, Transcript
from memgit.conversations.turns import Speaker, Turn

_TAIL_BYTES = 8 * 2**20
_MAX_TURNS = 400
# Claude Code writes its rows on a timer, so a call may run before its own row is on disk.
_PAUSES_SECONDS = (0, 0.05, 0.1, 0.2)


class LeadUp(NamedTuple):
    """`turns` end with the caller's tool call if that is among them."""

    caller: Caller
    turns: Sequence[Turn] = ()

    @property
    def has_call(self) -> bool:
        return bool(self.turns) and _is_call_of(self.caller, self.turns[-1])

    @property
    def last_heard(self) -> float:
        return max(map(_seconds, self.turns), default=0)

    def find_write(self, text: str) -> int | None:
        """Return the place of the last call that has this very text in its arguments."""
        wanted = _squeezed(text)
        for place in reversed(range(len(self.turns))):
            if self.turns[place].is_call and wanted in _squeezed(self.turns[place].text):
                return place
        return None

    def up_to_write(self, text: str) -> Sequence[Turn]:
        """What was said after a write, such as "I have saved that", cannot have caused it."""
        place = None if self.has_call else self.find_write(text)
        return self.turns if place is None else self.turns[: place + 1]


def read_lead_up(callers: Sequence[Caller], owner: Owner) -> LeadUp | None:
    """Of hosts that run one inside another, take the one that spoke last: the others are waiting for it.

    Return None if no record tells which that is.
    """
    lead_ups = [_read_current(caller, owner) if owner.settings.read else LeadUp(caller) for caller in callers]
    if len(lead_ups) > 1:
        lead_ups = [lead_up for lead_up in lead_ups if lead_up.turns]
    return max(lead_ups, key=lambda lead_up: lead_up.last_heard, default=None)


def _read_current(caller: Caller, owner: Owner) -> LeadUp:
    if caller.may_be_outdated:
        for pause_seconds in _PAUSES_SECONDS:
            time.sleep(pause_seconds)
            for candidate in [caller, *find_successors(caller, owner)]:
                lead_up = _read(candidate, owner)
                if lead_up.has_call:
                    return lead_up
    return _read(caller, owner)


def _read(caller: Caller, owner: Owner) -> LeadUp:
    """A subagent may have read what its parent writes, and the other way round, so their turns are put in one order."""
    tails = [_read_tail(transcript, owner) for transcript in find_named(caller, owner)]
    turns = []
    for turn in merge(*tails, key=_seconds):
        turns.append(turn)
        if _is_call_of(caller, turn):
            break
    return LeadUp(caller, turns[-_MAX_TURNS:])


def _read_tail(transcript: Transcript, owner: Owner) -> Iterator[Turn]:
    turns = (turn for row in transcript.last_rows(_TAIL_BYTES) for turn in row.turns)
    for turn in in_context(turns, owner):
        # Without its call, which the tail has cut off, a result may as well be a reading of memory.
        if turn.tool or turn.speaker is not Speaker.TOOL:
            yield turn


def _is_call_of(caller: Caller, turn: Turn) -> bool:
    return bool(caller.call) and turn.is_call and turn.call == caller.call


def _seconds(turn: Turn) -> float:
    return turn.at.timestamp() if turn.at else 0


def _squeezed(text: str) -> str:
    return " ".join(text.split())
