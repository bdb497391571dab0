"""`recall event`: what a host's hook reports on each turn. It must stay quick, so it plans nothing."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from memgit.engine.arguments import expand_home
from memgit.engine.outcome import empty_outcome
from memgit.engine.workspace import Workspace
from memgit.errors import UsageError
from memgit.formats.transcripts import UNATTENDED_PLATFORMS, content_text
from memgit.model import Result
from memgit.recall.activity import Activity, conversation_id, has_recall, read_requests, recall_settings
from memgit.recall.dates import require_time
from memgit.recall.queue import Queue
from memgit.secrets import find_secrets

# Hermes' `on_session_end` fires after every turn.
_ENDINGS = ("SessionEnd", "on_session_finalize")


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
    transcript: str | os.PathLike[str] | None,
    prompt: str | None,
    is_cron: bool,
    is_end: bool,
    at: datetime | str | None,
    dry_run: bool,
) -> EventResult:
    conversation = conversation_id(conversation)
    snapshot = workspace.snapshot()
    outcome = empty_outcome(workspace.new_run_id(), dry_run)
    if not has_recall(snapshot):
        return outcome.extended(EventResult, conversation=conversation, recorded=False, requested=False, due=False)
    settings = recall_settings(snapshot)
    # `due` runs from another folder.
    path = str(Path(expand_home(os.fspath(transcript), workspace.env)).absolute()) if transcript else None
    if path and ("\0" in path or find_secrets(path)):
        raise UsageError(
            "bad-transcript", "the transcript is not a path; nothing changed", "name the file, not its text"
        )
    when = require_time(at, "time").astimezone() if at else workspace.now
    requests = read_requests(prompt or "", settings)
    event = Activity(conversation, when, when, path, requests, is_cron or conversation.startswith("cron_"), is_end)
    activity = Queue(workspace.require_repo()).record(event, dry_run=dry_run)
    is_wanted = bool(activity.requests) or settings.include_cron or not activity.is_cron
    is_due = is_wanted and activity.trigger(workspace.now, settings) is not None
    return outcome.extended(
        EventResult, conversation=conversation, recorded=not dry_run, requested=bool(requests), due=is_due
    )


def read_hook(payload: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments of `Recall.event` that the JSON of a Claude Code or Hermes hook gives."""
    extra = payload.get("extra")
    fields = {**(extra if isinstance(extra, dict) else {}), **payload}

    def first(*keys: str) -> str | None:
        return next(filter(None, (content_text(fields.get(key)) for key in keys)), None)

    return {
        "conversation": first("session_id", "conversation"),
        "transcript": first("transcript_path", "transcript"),
        "prompt": first("prompt", "user_message"),
        "cron": first("platform") in UNATTENDED_PLATFORMS,
        "ended": first("hook_event_name") in _ENDINGS,
    }
