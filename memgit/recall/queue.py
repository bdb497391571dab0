"""The conversations that wait for a note: a small file for each, in the git directory.

An event touches one file however long the queue is, and never waits for the store's own lock.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from memgit.engine.serialise import to_json
from memgit.engine.transaction.system import hold_lock, replace_file
from memgit.git.repo import Repo
from memgit.model import FORMAT, Finding
from memgit.recall.settings import RecallSettings
from memgit.store.settings import require_format

_MAX_REQUESTS = 20
"""How many of a conversation's latest requests are kept."""


@dataclass(frozen=True)
class Activity:
    """What is known of a conversation that has no note yet: one event, or several merged.

    `requests` are the prompts that asked for a memory, with secrets hidden. No other prompt is kept.
    The fields' names are the keys of the stored record.
    """

    conversation: str
    first: datetime
    last: datetime
    transcript: str | None = None
    requests: tuple[str, ...] = ()
    is_cron: bool = False
    is_ended: bool = False
    is_noted: bool = False
    """Whether `save` has written a note since the user last spoke. A judge may still find that more happened."""

    def followed_by(self, event: "Activity", *, is_prompt: bool) -> "Activity":
        """Merge in the next event. It alone says whether the conversation has ended."""
        begins_next_note = self.is_noted and is_prompt
        requests = tuple(dict.fromkeys(self.requests + event.requests))
        return replace(
            event,
            first=event.first if begins_next_note else min(self.first, event.first),
            last=max(self.last, event.last),
            transcript=event.transcript or self.transcript,
            requests=requests[-_MAX_REQUESTS:],
            is_cron=self.is_cron or event.is_cron,
            is_noted=self.is_noted and not is_prompt,
        )

    def trigger(self, now: datetime, settings: RecallSettings) -> str | None:
        """Return why a note is due, `request`, `ended` or `idle`; None if it is not."""
        if self.requests:
            return "request"
        if not self.has_paused(now, settings):
            return None
        return "ended" if self.is_ended else "idle"

    def has_paused(self, now: datetime, settings: RecallSettings) -> bool:
        return self.is_ended or now - self.last >= timedelta(minutes=settings.idle_minutes)

    def waits_for_note(self, now: datetime, settings: RecallSettings) -> bool:
        """Whether a note is due and wanted, as far as can be told without the transcript."""
        if self.requests:
            return True
        is_wanted = settings.include_cron or not self.is_cron
        return is_wanted and not self.is_noted and self.has_paused(now, settings)


class Queue:
    def __init__(self, repo: Repo) -> None:
        # Several stores can share a repository.
        self._folder = repo.private_dir / "recall" / _digest(repo.prefix)[:8]

    def get(self, conversation: str) -> Activity | None:
        return _read(self._file(conversation))

    def read(self) -> tuple[list[Activity], list[Finding]]:
        """Return the waiting conversations, oldest first, and a warning for each record that is damaged."""
        activities = []
        findings = []
        for file in sorted(self._folder.glob("*.json")):
            if activity := _read(file):
                activities.append(activity)
            # No lock is held, so another run may have taken the record out since it was listed.
            elif file.exists():
                message = "this record of a conversation that waits for a recall note is damaged"
                fix = "delete it; the conversation's next event writes a new one"
                findings.append(Finding("bad-queue", "warning", str(file), None, message, fix))
        activities.sort(key=lambda activity: (activity.last, activity.conversation))
        return activities, findings

    def record(self, event: Activity, *, is_prompt: bool, dry_run: bool = False) -> Activity:
        """Add an event to its conversation's record, and return that."""
        if dry_run:
            return self.merged(event, is_prompt=is_prompt)
        with self._locked():
            activity = self.merged(event, is_prompt=is_prompt)
            self._write(activity)
        return activity

    def settle(self, handled: Activity) -> None:
        """Take a conversation out. If it went on while the judge thought, what is new of it stays."""
        with self._locked():
            current = self.get(handled.conversation)
            if current == handled:
                self._file(handled.conversation).unlink()
            elif current:
                new_requests = tuple(request for request in current.requests if request not in handled.requests)
                self._write(replace(current, requests=new_requests))

    def mark_noted(self, conversation: str) -> None:
        """Record that `save` wrote the conversation's note, which answers its requests."""
        if self.get(conversation) is None:
            return
        with self._locked():
            if current := self.get(conversation):
                self._write(replace(current, requests=(), is_noted=True))

    def merged(self, event: Activity, *, is_prompt: bool) -> Activity:
        """Return the conversation's record as it would be after `event`."""
        known = self.get(event.conversation)
        return known.followed_by(event, is_prompt=is_prompt) if known else event

    def _file(self, conversation: str) -> Path:
        return self._folder / f"{_digest(conversation)}.json"

    def _write(self, activity: Activity) -> None:
        record = {"format": FORMAT, **to_json(asdict(activity), str)}
        replace_file(self._file(activity.conversation), json.dumps(record).encode(), 0o600)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self._folder.mkdir(parents=True, exist_ok=True)
        with hold_lock(self._folder / "lock"):
            yield


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:24]


def _read(file: Path) -> Activity | None:
    """Return None for a record that is missing, unreadable or damaged."""
    try:
        raw = json.loads(file.read_bytes())
        require_format(raw["format"], str(file))
        return Activity(
            conversation=str(raw["conversation"]),
            first=datetime.fromisoformat(raw["first"]).astimezone(),
            last=datetime.fromisoformat(raw["last"]).astimezone(),
            transcript=str(raw["transcript"]) if raw["transcript"] else None,
            requests=tuple(map(str, raw["requests"])),
            is_cron=bool(raw["is_cron"]),
            is_ended=bool(raw["is_ended"]),
            is_noted=bool(raw.get("is_noted")),
        )
    except (OSError, ValueError, KeyError, TypeError):
        return None
