"""`recall due`: picking the queued conversations that are ready for a judge, and taking out those that are done."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from memgit.engine.judging import Judging, run_judged
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.errors import NotFoundError
from memgit.messages import counted, listing
from memgit.model import Finding, Result
from memgit.recall.dates import zoned
from memgit.recall.messages import Transcript
from memgit.recall.queue import Activity, Queue
from memgit.recall.save import lazy_past_names
from memgit.recall.settings import RecallSettings, recall_settings, require_recall
from memgit.recall.summaries import Conversation, Waiting, plan_notes
from memgit.recall.transcripts import load_transcript
from memgit.secrets import hide_secrets
from memgit.store.snapshot import Snapshot

_SETTLED_STATES = ("saved", "nothing-new", "skipped", "dropped")
"""The states in which a conversation leaves the queue."""
_MAX_IDS_LISTED = 5


@dataclass(frozen=True)
class DueResult(Result):
    conversations: tuple[Conversation, ...]


def due(
    workspace: Workspace, *, include_cron: bool, drop: Sequence[str], judging: Judging | None, dry_run: bool
) -> DueResult:
    snapshot = workspace.snapshot()
    require_recall(snapshot)
    settings = recall_settings(snapshot)
    if include_cron:
        settings = settings._replace(include_cron=True)
    queue = Queue(workspace.require_repo())
    activities, findings = queue.read()
    activity_by_id = {activity.conversation: activity for activity in activities}
    for conversation_id in drop:
        if conversation_id not in activity_by_id:
            hint = "`memgit recall due --dry-run` lists the conversations"
            raise NotFoundError("not-queued", f"{conversation_id!r} is not in the queue; nothing changed", hint)

    dropped = [Conversation(conversation_id, "dropped") for conversation_id in dict.fromkeys(drop)]
    remaining = [activity for activity in activities if activity.conversation not in drop]
    for_judge, passed_over = _select_for_judge(workspace, snapshot, settings, remaining)

    def job(plan: Plan) -> list[Conversation]:
        return plan_notes(plan, for_judge, lazy_past_names(workspace, plan.snapshot.layout))

    outcome = run_judged(workspace, job, judging, dry_run)
    conversations = (*outcome.value, *dropped, *passed_over)
    if not outcome.result.dry_run:
        for conversation in conversations:
            if conversation.state in _SETTLED_STATES:
                queue.settle(activity_by_id[conversation.id])
    findings += _warn_of_missing_transcripts(conversations)
    result = outcome.extended(DueResult, conversations=conversations)
    return replace(result, findings=(*result.findings, *findings))


def _select_for_judge(
    workspace: Workspace, snapshot: Snapshot, settings: RecallSettings, activities: Iterable[Activity]
) -> tuple[list[Waiting], list[Conversation]]:
    """Return the conversations that the judge is to read, and what became of the others."""
    for_judge: list[Waiting] = []
    passed_over = []
    # A user's request must not wait behind a backlog.
    requests_first = sorted(activities, key=lambda activity: not activity.requests)
    for activity in requests_first:
        has_room = len(for_judge) < settings.max_conversations
        selected = _select(workspace, snapshot, settings, activity, has_room=has_room)
        if isinstance(selected, Waiting):
            for_judge.append(selected)
        else:
            passed_over.append(selected)
    return for_judge, passed_over


def _select(
    workspace: Workspace, snapshot: Snapshot, settings: RecallSettings, activity: Activity, *, has_room: bool
) -> Waiting | Conversation:
    """Return a conversation for the judge, or what became of one that the judge need not see."""
    conversation_id = activity.conversation
    now = workspace.now
    trigger = activity.trigger(now, settings)
    if trigger is None:
        return Conversation(conversation_id, "active")
    skips_cron = not settings.include_cron and not activity.requests
    if activity.is_cron and skips_cron:
        return Conversation(conversation_id, "skipped", trigger)
    if not has_room:
        return Conversation(conversation_id, "queued", trigger)

    transcript = load_transcript(workspace.root, activity, partial(hide_secrets, allowed=snapshot.allowed_secrets()))
    if transcript is None:
        if activity.requests:
            return Waiting(activity, trigger, Transcript())
        return Conversation(conversation_id, "no-transcript", trigger)
    if transcript.is_cron and skips_cron:
        return Conversation(conversation_id, "skipped", trigger)
    if _up_to_date(activity, transcript, now).trigger(now, settings) is None:
        return Conversation(conversation_id, "active")
    return Waiting(activity, trigger, transcript)


def _up_to_date(activity: Activity, transcript: Transcript, now: datetime) -> Activity:
    """Count the latest message as activity: one long turn of an agent's sends no event, but fills the transcript."""
    times = [zoned(message.time, like=now) for message in transcript.messages if message.time]
    past_times = [time for time in times if time <= now]
    return replace(activity, last=max([activity.last, *past_times]))


def _warn_of_missing_transcripts(conversations: Iterable[Conversation]) -> list[Finding]:
    ids = [conversation.id for conversation in conversations if conversation.state == "no-transcript"]
    if not ids:
        return []
    headline = f"no transcript can be read for {counted(len(ids), 'queued conversation')}"
    fix = "name it with `memgit recall event ID --transcript FILE`, or give up with `memgit recall due --drop ID`"
    return [Finding("no-transcript", "warning", None, None, listing(headline, ids, _MAX_IDS_LISTED), fix)]
