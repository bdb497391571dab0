"""What a hook says. Standard output is the host's protocol, so nothing else goes there."""

import json
import sys
from collections.abc import Sequence

from memgit.errors import MemgitError
from memgit.hooks.events import TOOL_EVENTS, HostEvent, Moment
from memgit.secrets import hide_secrets

_MAX_CHARS = 4000
_FOR_THE_AGENT = "Only the user may decide that it is a false alarm: do not run `memgit allow` yourself."


def describe_failure(error: Exception) -> str:
    if isinstance(error, MemgitError):
        return _safe("; ".join([error.message, *error.hints]))
    if isinstance(error, OSError | ValueError):
        return _safe(str(error))
    return _safe(f"{type(error).__name__}: {error}")


def tell_host(event: HostEvent, remarks: Sequence[str]) -> None:
    """Claude Code shows remarks to the user, and those about a write to the agent too. Hermes can only log them."""
    text = _safe("\n".join(f"memgit: {remark}" for remark in remarks))[:_MAX_CHARS]
    if not text:
        return
    sys.stderr.write(f"{text}\n")
    # A file that is held back stays so, and would otherwise be announced after every shell command.
    if event.host == "claude-code" and event.moment in (Moment.WRITE, Moment.TURN_END):
        sys.stdout.write(json.dumps(_reply_to_claude(text, event.moment)) + "\n")


def _reply_to_claude(text: str, moment: Moment) -> dict[str, object]:
    reply: dict[str, object] = {"systemMessage": text}
    if moment is Moment.WRITE:
        offers_allow = " allow " in text
        context = f"{text}\n{_FOR_THE_AGENT}" if offers_allow else text
        reply["hookSpecificOutput"] = {"hookEventName": TOOL_EVENTS["claude-code"], "additionalContext": context}
    return reply


def _safe(text: str) -> str:
    """Hide secrets, and replace the characters that could control a terminal."""
    return "".join(char if char.isprintable() or char == "\n" else "?" for char in hide_secrets(text))
