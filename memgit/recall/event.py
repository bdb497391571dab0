"""`recall event`: what a host's hook reports on each turn. It must stay quick, so it plans nothing."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from memgit.engine.arguments import expand_home
from memgit.engine.outcome import empty_outcome
from memgit.engine.workspace import Workspace
from memgit.errors import UsageError
from memgit.formats.transcripts import UNATTENDED_PLATFORMS, content_text, safe_text, users_words
from memgit.model import Result
from memgit.patterns import lazy_pattern
from memgit.recall.dates import require_time
from memgit.recall.names import conversation_id
from memgit.recall.queue import Activity, Queue
from memgit.recall.settings import RecallSettings, has_recall, recall_settings
from memgit.secrets import find_secrets, hide_secrets

_ENDING_HOOKS = ("SessionEnd", "on_session_finalize")
"""The hooks that end a conversation. Hermes' `on_session_end` is not one: it fires after every turn."""
_MAX_REQUEST_CHARS = 2000
_LOOK_BEHIND_CHARS = 60
"""How much of the text before a match of `_REQUEST` is tried against `_NOT_ASKING`."""

_THIS = r"(?:(?:all\s+(?:of\s+)?)?(?:this|that|these|those|it)|the\s+(?:above|following))"
# "Remember this", "please remember", "add that to your memory", "don't forget it" or "make a note of".
_REQUEST = lazy_pattern(
    rf"\b(?:remember|memori[sz]e)(?:\s+{_THIS}\b|\s*:|\s+for\s+(?:later|next\s+time|the\s+future)\b)"
    r"|\bplease\s+remember\b"
    rf"|\b(?:add|save|store|commit|put|write|keep|record)\s+(?:{_THIS}\s+(?:\w+\s+){{0,2}})?(?:to|in|into)\s+"
    r"(?:(?:your|the|my)\s+)?(?:long[- ]term\s+)?memor(?:y|ies)\b(?![ -](?:cache|map|leak|usage|pool|buffer))"
    rf"|\b(?:don['’]?t|do\s+not|never)\s+forget\s+{_THIS}\b|\bmake\s+a\s+(?:note|memory)\s+of\b",
    re.IGNORECASE,
)
# What comes just before the words when they are a refusal, a recollection or a question about one:
# "no need to", "I still", "do you".
_NOT_ASKING = lazy_pattern(
    r"(?:\b(?:not|never|cannot|dont|cant|no\s+need|i|we|(?:do|did|don['’]t|if)\s+you)|n['’]t|\bi['’]ll)"
    r"(?:\s+(?:still|even|really|ever|just|also|do|will|need|have|want|you|to))*\s+$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class EventResult(Result):
    """`recorded` is false in a dry run, and in a layout that has no recall notes.

    `requested` says that the prompt asked for a memory, and `due` that the conversation is ready for its note.
    """

    conversation: str
    recorded: bool
    requested: bool
    due: bool


def record_event(
    workspace: Workspace,
    conversation: str,
    *,
    transcript: str | os.PathLike[str] | None,
    prompt: str | None,
    is_cron: bool,
    is_ended: bool,
    at: datetime | str | None,
    dry_run: bool,
) -> EventResult:
    conversation = conversation_id(conversation)
    snapshot = workspace.snapshot()
    outcome = empty_outcome(workspace.new_run_id(), dry_run)
    if not has_recall(snapshot):
        return outcome.extended(EventResult, conversation=conversation, recorded=False, requested=False, due=False)
    settings = recall_settings(snapshot)
    transcript_path = _absolute_path(transcript, workspace.env) if transcript else None
    when = require_time(at, "time").astimezone() if at else workspace.now
    event = Activity(
        conversation,
        first=when,
        last=when,
        transcript=transcript_path,
        requests=read_requests(prompt or "", settings),
        is_cron=is_cron or conversation.startswith("cron_"),
        is_ended=is_ended,
    )
    activity = Queue(workspace.require_repo()).record(event, dry_run=dry_run)
    is_wanted = bool(activity.requests) or settings.include_cron or not activity.is_cron
    is_due = is_wanted and activity.trigger(workspace.now, settings) is not None
    return outcome.extended(
        EventResult, conversation=conversation, recorded=not dry_run, requested=bool(event.requests), due=is_due
    )


def read_requests(prompt: str, settings: RecallSettings) -> tuple[str, ...]:
    """Return the prompt, fit to be stored, if it asks for something to be remembered. Otherwise return nothing."""
    words = users_words(prompt)
    has_custom_phrase = any(
        phrase.casefold() in words.casefold() for phrase in settings.request_phrases if phrase.strip()
    )
    if has_custom_phrase or _asks_to_remember(words):
        return (safe_text(words, _MAX_REQUEST_CHARS, hide_secrets),)
    return ()


def read_hook(payload: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments of `Recall.event` that the JSON of a Claude Code or Hermes hook gives."""
    extra = payload.get("extra")
    fields = {**extra, **payload} if isinstance(extra, dict) else payload
    return {
        "conversation": _first_text(fields, "session_id", "conversation"),
        "transcript": _first_text(fields, "transcript_path", "transcript"),
        "prompt": _first_text(fields, "prompt", "user_message"),
        "cron": _first_text(fields, "platform") in UNATTENDED_PLATFORMS,
        "ended": _first_text(fields, "hook_event_name") in _ENDING_HOOKS,
    }


def _first_text(fields: Mapping[str, Any], *keys: str) -> str | None:
    for key in keys:
        if text := content_text(fields.get(key)):
            return text
    return None


def _asks_to_remember(words: str) -> bool:
    for match in _REQUEST.finditer(words):
        start = max(match.start() - _LOOK_BEHIND_CHARS, 0)
        if not _NOT_ASKING.search(words[start : match.start()]):
            return True
    return False


def _absolute_path(transcript: str | os.PathLike[str], env: Mapping[str, str]) -> str:
    """Return a path that `due` can open from another folder, or raise `UsageError`."""
    path = str(Path(expand_home(os.fspath(transcript), env)).absolute())
    if "\0" in path or find_secrets(path):
        message = "the transcript is not a path; nothing changed"
        raise UsageError("bad-transcript", message, "name the file, not its text")
    return path
