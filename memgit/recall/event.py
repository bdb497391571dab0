"""`recall event`: what a host's hook reports on each turn. It must stay quick, so it plans nothing."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from memgit.conversations.prompts import users_words
from memgit.engine.arguments import expand_home
from memgit.engine.outcome import empty_outcome
from memgit.engine.workspace import Workspace
from memgit.errors import UsageError
from memgit.formats.transcripts import content_text
from memgit.model import Result
from memgit.recall.dates import require_time
from memgit.recall.messages import BRIEFED_PLATFORMS, UNATTENDED_PLATFORMS
from memgit.recall.names import conversation_id
from memgit.recall.queue import Activity, Queue
from memgit.recall.reminders import write_reminder
from memgit.recall.requests import read_requests
from memgit.recall.settings import has_recall, recall_settings
from memgit.secrets import find_secrets

_ENDING_HOOKS = ("SessionEnd", "on_session_finalize")
"""The hooks that end a conversation. Hermes' `on_session_end` is not one: it fires after every turn."""


@dataclass(frozen=True)
class EventResult(Result):
    """`recorded` is false in a dry run, and in a layout that has no recall notes.

    `requested` says that the prompt asked for a memory, and `due` that the conversation is ready for its note.
    `reminder` is for the agent: it says that a note is due, and how to write it.
    """

    conversation: str
    recorded: bool
    requested: bool
    due: bool
    reminder: str | None = None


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
    queue = Queue(workspace.require_repo())
    is_prompt = bool(users_words(prompt or ""))
    reminder = write_reminder(workspace.root, queue, event, settings) if is_prompt else None
    activity = queue.record(event, is_prompt=is_prompt, dry_run=dry_run)
    return outcome.extended(
        EventResult,
        conversation=conversation,
        recorded=not dry_run,
        requested=bool(event.requests),
        due=activity.waits_for_note(workspace.now, settings),
        reminder=reminder,
    )


def read_hook(payload: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments of `Recall.event` that the JSON of a Claude Code or Hermes hook gives."""
    extra = payload.get("extra")
    fields = {**extra, **payload} if isinstance(extra, dict) else payload
    is_brief = bool(fields.get("agent_id")) or _first_text(fields, "platform") in BRIEFED_PLATFORMS
    return {
        "conversation": _first_text(fields, "session_id", "conversation"),
        "transcript": _first_text(fields, "transcript_path", "transcript"),
        "prompt": None if is_brief else _first_text(fields, "prompt", "user_message"),
        "cron": _first_text(fields, "platform") in UNATTENDED_PLATFORMS,
        "ended": _first_text(fields, "hook_event_name") in _ENDING_HOOKS,
    }


def _first_text(fields: Mapping[str, Any], *keys: str) -> str | None:
    for key in keys:
        if text := content_text(fields.get(key)):
            return text
    return None


def _absolute_path(transcript: str | os.PathLike[str], env: Mapping[str, str]) -> str:
    """Return a path that `due` can open from another folder, or raise `UsageError`."""
    path = str(Path(expand_home(os.fspath(transcript), env)).absolute())
    if "\0" in path or find_secrets(path):
        message = "the transcript is not a path; nothing changed"
        raise UsageError("bad-transcript", message, "name the file, not its text")
    return path
