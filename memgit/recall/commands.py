"""`recall save`, `reindex` and `due`: the recall commands that commit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from memgit.engine.judging import Judging, run_judged
from memgit.engine.pipeline import run_job
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.errors import NotFoundError
from memgit.gate.rules.new_secrets import refuse_secret
from memgit.messages import counted, listing
from memgit.model import Finding, Result
from memgit.recall.activity import Activity, RecallSettings, recall_settings, require_recall
from memgit.recall.dates import zoned
from memgit.recall.due import Conversation, Waiting, plan_due
from memgit.recall.history import find_arrivals, find_past_files
from memgit.recall.names import series_name, split_name
from memgit.recall.note import Draft
from memgit.recall.queue import Queue
from memgit.recall.reindexing import plan_reindex
from memgit.recall.saving import Saved, plan_save
from memgit.recall.series import Library, PastFiles
from memgit.recall.transcripts import load_transcript
from memgit.secrets import hide_secrets
from memgit.store.snapshot import Snapshot

_SETTLED = ("saved", "nothing-new", "skipped", "dropped")


@dataclass(frozen=True)
class SaveResult(Result):
    """Without `new` nothing was written, and `path` is the note that says it all already."""

    series: str
    path: str
    new: bool


@dataclass(frozen=True)
class DueResult(Result):
    conversations: tuple[Conversation, ...]


def save(workspace: Workspace, name: str, draft: Draft, judging: Judging | None, dry_run: bool) -> SaveResult:
    snapshot = workspace.snapshot()
    require_recall(snapshot)
    refuse_secret(name, "the name", snapshot.allowed_secrets())
    series = _series_for(workspace, snapshot, name)

    def job(plan: Plan) -> Saved:
        return plan_save(plan, series, draft, _past_files(workspace, plan))

    outcome = run_judged(workspace, job, judging, dry_run)
    return outcome.extended(SaveResult, **outcome.value._asdict())


def _past_files(workspace: Workspace, plan: Plan) -> PastFiles:
    return cache(partial(find_past_files, workspace, plan.snapshot.layout))


def _series_for(workspace: Workspace, snapshot: Snapshot, typed: str) -> str:
    """A series that somebody named by hand can be continued, whatever the scheme says."""
    library = Library(snapshot)
    stem, number = split_name(typed.strip())
    # Fix-Mower-2 is a note of Fix-Mower, but Plan-Budget-2027 is a name of its own.
    known = library.named(typed)
    if not known and library.named(stem):
        is_its_note = number <= library.next_number(stem, find_past_files(workspace, snapshot.layout))
        known = library.named(stem) if is_its_note else None
    return known.name if known else series_name(typed)


def reindex(workspace: Workspace, dry_run: bool) -> Result:
    snapshot = workspace.snapshot()
    require_recall(snapshot)
    arrivals = cache(partial(find_arrivals, workspace, snapshot.layout))
    return run_job(workspace, lambda plan: plan_reindex(plan, arrivals), dry_run=dry_run).result


def due(
    workspace: Workspace, include_cron: bool, drop: Sequence[str], judging: Judging | None, dry_run: bool
) -> DueResult:
    snapshot = workspace.snapshot()
    require_recall(snapshot)
    settings = recall_settings(snapshot)
    settings = replace(settings, include_cron=include_cron or settings.include_cron)
    queue = Queue(workspace.require_repo())
    activities, findings = queue.read()
    by_id = {activity.conversation: activity for activity in activities}
    if unknown := [name for name in drop if name not in by_id]:
        hint = "`memgit recall due --dry-run` lists the conversations"
        raise NotFoundError("not-queued", f"{unknown[0]!r} is not in the queue; nothing changed", hint)
    others = [Conversation(name, "dropped") for name in dict.fromkeys(drop)]
    waiting: list[Waiting] = []
    # A user's request must not wait behind a backlog.
    for activity in sorted((a for a in activities if a.conversation not in drop), key=lambda a: not a.requests):
        sorted_out = _sort_out(workspace, snapshot, activity, settings, len(waiting) < settings.max_conversations)
        if isinstance(sorted_out, Waiting):
            waiting.append(sorted_out)
        else:
            others.append(sorted_out)
    outcome = run_judged(
        workspace, lambda plan: plan_due(plan, waiting, _past_files(workspace, plan)), judging, dry_run
    )
    conversations = (*outcome.value, *others)
    for conversation in conversations if not outcome.result.dry_run else ():
        if conversation.state in _SETTLED:
            queue.settle(by_id[conversation.id])
    if lost := [conversation.id for conversation in conversations if conversation.state == "no-transcript"]:
        message = listing(f"no transcript can be read for {counted(len(lost), 'queued conversation')}", lost, 5)
        fix = "name it with `memgit recall event ID --transcript FILE`, or give up with `memgit recall due --drop ID`"
        findings.append(Finding("no-transcript", "warning", None, None, message, fix))
    result = outcome.extended(DueResult, conversations=conversations)
    return replace(result, findings=(*result.findings, *findings))


def _sort_out(
    workspace: Workspace, snapshot: Snapshot, activity: Activity, settings: RecallSettings, has_room: bool
) -> Waiting | Conversation:
    """Return a conversation for the judge, or what became of one that the judge need not see."""
    name, now = activity.conversation, workspace.now
    trigger = activity.trigger(now, settings)
    if trigger is None:
        return Conversation(name, "active")
    is_asked_for = settings.include_cron or bool(activity.requests)
    if activity.is_cron and not is_asked_for:
        return Conversation(name, "skipped", trigger)
    if not has_room:
        return Conversation(name, "queued", trigger)
    transcript = load_transcript(workspace.root, activity, partial(hide_secrets, allowed=snapshot.allowed_secrets()))
    if transcript is None:
        return Waiting(activity, trigger, None) if activity.requests else Conversation(name, "no-transcript", trigger)
    if transcript.is_cron and not is_asked_for:
        return Conversation(name, "skipped", trigger)
    # One long turn of an agent's sends no event, but it does fill the transcript.
    times = (zoned(message.time, now) for message in transcript.messages if message.time)
    latest = max([activity.last, *(time for time in times if time <= now)])
    if replace(activity, last=latest).trigger(now, settings) is None:
        return Conversation(name, "active")
    return Waiting(activity, trigger, transcript)
