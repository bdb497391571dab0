"""What a hook says. Standard output is the host's protocol, so nothing else goes there."""

import json
import sys
from collections.abc import Sequence
from typing import NamedTuple

from memgit.errors import MemgitError
from memgit.hooks.events import TOOL_EVENTS, HostEvent, Moment
from memgit.secrets import hide_secrets

_MAX_CHARS = 4000
_FOR_THE_AGENT = "Only the user may decide that it is a false alarm: do not run `memgit allow` yourself."


class Reply(NamedTuple):
    """`remarks` are for the user. `context` is for the model, and every host passes it on when a turn begins."""

    remarks: Sequence[str] = ()
    context: Sequence[str] = ()
    brief: str = ""
    """For the model too. It is safe and bounded already, and a cut or a change could undo its quoting."""


def describe_failure(error: Exception) -> str:
    if isinstance(error, MemgitError):
        return _safe("; ".join([error.message, *error.hints]))
    if isinstance(error, OSError | ValueError):
        return _safe(str(error))
    return _safe(f"{type(error).__name__}: {error}")


def tell_host(event: HostEvent, reply: Reply) -> None:
    """Remarks are shown to the user, and those about a write to the agent too. Hermes can only log them."""
    remarks = _as_lines(reply.remarks)
    context = "\n".join(filter(None, [reply.brief, _as_lines(reply.context)]))
    if remarks:
        sys.stderr.write(f"{remarks}\n")
    if event.host == "hermes":
        # Hermes adds this to the user's message, and only at `pre_llm_call`.
        answer: dict[str, object] = {"context": context} if context else {}
    else:
        answer = _answer_with_hook_output(event, remarks, context)
    if answer:
        sys.stdout.write(json.dumps(answer) + "\n")


def _answer_with_hook_output(event: HostEvent, remarks: str, context: str) -> dict[str, object]:
    answer: dict[str, object] = {}
    # A file that is held back stays so, and would otherwise be announced after every shell command.
    if remarks and event.moment in (Moment.WRITE, Moment.TURN_END):
        answer["systemMessage"] = remarks
    if remarks and event.moment is Moment.WRITE:
        caution = _FOR_THE_AGENT if " allow " in remarks else ""
        context = "\n".join(filter(None, [remarks, caution, context]))
    if context:
        name = event.payload.get("hook_event_name") or TOOL_EVENTS[event.host]
        answer["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": context}
    return answer


def _as_lines(texts: Sequence[str]) -> str:
    return _safe("\n".join(f"memgit: {text}" for text in texts))[:_MAX_CHARS]


def _safe(text: str) -> str:
    """Hide secrets, and replace the characters that could control a terminal."""
    return "".join(char if char.isprintable() or char == "\n" else "?" for char in hide_secrets(text))
