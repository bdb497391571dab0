"""Telling evidence from its echoes: the model's own calls, and what a tool gave back from memory."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from memgit.conversations.transcript import Owner
from memgit.conversations.turns import Speaker, Turn


def in_context(turns: Iterable[Turn], owner: Owner) -> Iterator[Turn]:
    """Yield consecutive turns, each `completed` by the call that it answers."""
    calls: dict[str, Turn] = {}
    for turn in turns:
        if turn.is_call:
            calls[turn.call] = turn
        call = calls.pop(turn.call, None) if turn.speaker is Speaker.TOOL else None
        yield completed(turn, call, owner)


def completed(turn: Turn, call: Turn | None, owner: Owner) -> Turn:
    """Give a result the tool and target of its `call`, and mark the turn if it is an echo."""
    if call:
        turn = turn._replace(tool=call.tool, target=call.target)
    is_memory = turn.speaker is Speaker.TOOL and _is_memory(turn.target, owner)
    return turn._replace(is_echo=turn.is_echo or turn.is_call or is_memory)


def _is_memory(target: str, owner: Owner) -> bool:
    file = Path(target)
    return file.is_relative_to(owner.root) and owner.layout.role_of(str(file.relative_to(owner.root))) is not None
