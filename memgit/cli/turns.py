"""Printing the turns of a conversation, and who spoke them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from memgit.cli.options import Session

if TYPE_CHECKING:
    from memgit.history.evidence.conversations import TurnPassage

_MAX_TARGET_CHARS = 120
_PLACES = {"before": 0, None: 1, "after": 2}


def describe_speaker(session: Session, speaker: str, tool: str | None, target: str | None) -> str:
    """Return one line, such as "user" or "tool Read /srv/app/ports.txt"."""
    given = " ".join(session.safe(target or "").split())
    if len(given) > _MAX_TARGET_CHARS:
        given = f"{given[:_MAX_TARGET_CHARS]}…"
    calls = "calls" if tool and speaker == "model" else ""
    return " ".join(f"{speaker} {calls} {tool or ''} {given}".split())


def show_turns(session: Session, passages: "Sequence[TurnPassage]") -> None:
    """Print them in the order in which they were spoken. The text is indented, so that it cannot pass for a title."""
    session.say(lead=f"# {passages[0].ref} (from {passages[0].path})", colour="yellow")
    for passage in sorted(passages, key=lambda passage: _PLACES[passage.context]):
        speaker = describe_speaker(session, passage.speaker, passage.tool, passage.target)
        turn = passage.ref.partition("#")[2]
        session.say()
        if passage.context:
            session.say(f"{speaker} (#{turn})", lead="  ")
        else:
            session.say(lead=f"> {speaker} (#{turn})", colour="green")
        for line in session.safe(passage.text).splitlines():
            session.say(line, lead="    | ")
