"""What the agent is told when a note is due. It knows its conversation, so it can write the note with no judge.

A reminder has ids, times and counts, and never a word of any conversation.
"""

from datetime import datetime
from pathlib import Path

from memgit.messages import counted
from memgit.recall.queue import Activity, Queue
from memgit.recall.settings import RecallSettings
from memgit.remedies import Command, Remedy


def write_reminder(root: Path, queue: Queue, event: Activity, settings: RecallSettings) -> str | None:
    """Return what to tell the agent at a user's prompt, which `queue` has not yet recorded."""
    if not settings.remind_agent:
        return None
    now = event.last
    known = queue.get(event.conversation)
    activity = queue.merged(event, is_prompt=True)
    if event.requests:
        why = "Your user asked you to remember something, so a recall note of this conversation is due."
        return f"{why} {_how_to_write(root, activity)}"
    if activity.is_cron:
        return None
    if known is None:
        # Only a conversation's first prompt pays for reading the whole queue.
        return _mention_others(root, queue, now, settings)
    if not known.is_noted and known.has_paused(now, settings):
        why = "This conversation goes on after a pause, and a recall note of its earlier part is due."
        return f"{why} {_how_to_write(root, known)} If that part found or changed nothing, write none."
    return None


def _how_to_write(root: Path, activity: Activity) -> str:
    find = Command("memgit", "recall", "find", "WORDS")
    texts = ("--title", "TITLE", "--summary", "SUMMARY", "--outcome", "OUTCOME")
    times = ("--start", _format_time(activity.first), "--end", _format_time(activity.last))
    save = Command("memgit", "recall", "save", "NAME", f"--conversation={activity.conversation}", *times, *texts)
    return Remedy(
        "Write it yourself in this turn. Look for a series on the same subject with ",
        find,
        ", then run ",
        save,
        ". NAME is that series, or a new Verb-Object name such as Fix-Lawn_Mower. Add --decision, --pitfall and"
        " --skill for each that there was. Leave out secrets. The MCP tools recall_find and recall_save do the same.",
        folder=root,
    )


def _mention_others(root: Path, queue: Queue, now: datetime, settings: RecallSettings) -> str | None:
    """Other conversations are private, so the user decides whether this agent reads them."""
    activities, _ = queue.read()
    count = sum(activity.waits_for_note(now, settings) for activity in activities)
    if not count:
        return None
    return Remedy(
        f"No recall note has been written for {counted(count, 'earlier conversation')}. Only if your user asks for"
        " that, run ",
        Command("memgit", "recall", "due", "--questions", "FILE"),
        " and do as the file says.",
        folder=root,
    )


def _format_time(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")
