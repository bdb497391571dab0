"""The conversations that wait for a note: a small file for each, in the git directory.

An event touches one file however long the queue is, and never waits for the store's own lock.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path

from memgit.engine.serialise import to_json
from memgit.engine.transaction.system import hold_lock, replace_file
from memgit.git.repo import Repo
from memgit.model import FORMAT, Finding
from memgit.recall.activity import Activity
from memgit.store.settings import require_format


class Queue:
    def __init__(self, repo: Repo) -> None:
        # Several stores can share a repository.
        self._folder = repo.private_dir / "recall" / _digest(repo.prefix)[:8]

    def get(self, conversation: str) -> Activity | None:
        return _read(self._file(conversation))

    def read(self) -> tuple[list[Activity], list[Finding]]:
        """Return the waiting conversations, oldest first, and a warning for each record that is damaged."""
        records = {file: _read(file) for file in sorted(self._folder.glob("*.json"))}
        fix = "delete it; the conversation's next event writes a new one"
        damaged = [file for file, activity in records.items() if activity is None and file.exists()]
        findings = [Finding("bad-queue", "warning", str(f), None, "this record is damaged", fix) for f in damaged]
        return sorted(filter(None, records.values()), key=lambda a: (a.last, a.conversation)), findings

    def record(self, event: Activity, *, dry_run: bool = False) -> Activity:
        if dry_run:
            return self._merged(event)
        with self._locked():
            activity = self._merged(event)
            self._write(activity)
        return activity

    def settle(self, handled: Activity) -> None:
        """Take a conversation out. If it went on while the judge thought, what is new of it stays."""
        with self._locked():
            current = self.get(handled.conversation)
            if current == handled:
                self._file(handled.conversation).unlink()
            elif current:
                self._write(replace(current, requests=tuple(r for r in current.requests if r not in handled.requests)))

    def _merged(self, event: Activity) -> Activity:
        known = self.get(event.conversation)
        return known.followed_by(event) if known else event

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
    try:
        raw = json.loads(file.read_bytes())
        require_format(raw["format"], str(file))
        return Activity(
            str(raw["conversation"]),
            datetime.fromisoformat(raw["first"]).astimezone(),
            datetime.fromisoformat(raw["last"]).astimezone(),
            str(raw["transcript"]) if raw["transcript"] else None,
            tuple(map(str, raw["requests"])),
            bool(raw["is_cron"]),
            bool(raw["is_ended"]),
        )
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
