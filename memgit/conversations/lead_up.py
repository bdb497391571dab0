"""The turns that led up to a write, read from the end of the caller's records. No index is needed."""

import time
from collections.abc import Iterator, Sequence
from heapq import merge
from typing import NamedTuple

from memgit.conversations.callers import Caller
from memgit.conversations.echoes import in_context
from memgit.conversations.hosts import hermes
from memgit.conversations.named import find_named, find_successors
from memgit.conversations.transcript import Owner, Transcript
from memgit.conversations.turns import Speaker, Turn
from memgit.text.skimming import skim

_TAIL_BYTES = 8 * 2**20
_MAX_TURNS = 400
# Reading all of them closely cost 0.3 s for each entry.
_MAX_LONG_RESULTS = 8
_MIN_LONG_CHARS = 1000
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
        return max((turn.seconds for turn in self.turns), default=0)

    def bearing_on(self, claim: str) -> list[Turn]:
        """Return the turns, with no text in the long results that have least of the claim."""
        turns = list(self.turns)
        long = [place for place, turn in enumerate(turns) if _is_long_result(turn)]
        likely = skim([turns[place].text for place in long], claim, _MAX_LONG_RESULTS)
        for number, place in enumerate(long):
            if number not in likely:
                turns[place] = turns[place]._replace(text="")
        return turns


def read_lead_up(callers: Sequence[Caller], owner: Owner) -> LeadUp | None:
    """Of hosts that run one inside another, take the one that spoke last: the others are waiting for it.

    Return None if no record tells which that is.
    """
    lead_ups = [_read_current(caller, owner) if owner.settings.read else LeadUp(caller) for caller in callers]
    if len(lead_ups) > 1:
        lead_ups = [lead_up for lead_up in lead_ups if lead_up.turns]
    return max(lead_ups, key=lambda lead_up: lead_up.last_heard, default=None)


def _read_current(caller: Caller, owner: Owner) -> LeadUp:
    if caller.words:
        return _find_waiting(caller, owner)
    if caller.may_be_outdated:
        for pause_seconds in _PAUSES_SECONDS:
            time.sleep(pause_seconds)
            for candidate in [caller, *find_successors(caller, owner)]:
                lead_up = _read(candidate, owner)
                if lead_up.has_call:
                    return lead_up
    return _read(caller, owner)


def _find_waiting(caller: Caller, owner: Owner) -> LeadUp:
    """Look for a session of Hermes that has called an MCP tool with the caller's words, and has no result yet."""
    for session in hermes.latest_sessions(owner):
        lead_up = _read(Caller(caller.host, session), owner)
        answered = {turn.call for turn in lead_up.turns if not turn.is_call}
        waiting = (turn for turn in lead_up.turns if turn.is_call and turn.call not in answered)
        if any(turn.tool.startswith("mcp_") and caller.words.strip() in turn.text for turn in waiting):
            return lead_up
    return LeadUp(caller)


def _read(caller: Caller, owner: Owner) -> LeadUp:
    """A subagent may have read what its parent writes, and the other way round, so their turns are put in one order."""
    tails = [_read_tail(transcript, owner) for transcript in find_named(caller, owner)]
    turns = []
    for turn in merge(*tails, key=lambda turn: turn.seconds):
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


def _is_long_result(turn: Turn) -> bool:
    return turn.speaker is Speaker.TOOL and len(turn.text) >= _MIN_LONG_CHARS
