"""Finding a conversation's transcript: the file that its hook named, Hermes' database, or Hermes' older files."""

import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from memgit.formats.text import plain_text
from memgit.formats.transcripts import Hide, Transcript, parse_transcript, read_records
from memgit.recall.activity import Activity
from memgit.store.layouts import is_denied

_HERMES_DATABASE = "state.db"
_MAX_BYTES = 64 * 1024 * 1024
_MAX_ANCESTORS = 100


def load_transcript(root: Path, activity: Activity, hide: Hide) -> Transcript | None:
    """Return None if no place has one that can be read now. Nothing is written."""
    name = activity.conversation
    files = [Path(activity.transcript)] if activity.transcript else []
    files.append(root / _HERMES_DATABASE)
    if re.fullmatch(r"\w[\w.-]*", name):
        files += [root / "sessions" / f"{name}.jsonl", root / "sessions" / f"session_{name}.json"]
    for file in files:
        try:
            if file.is_file() and not is_denied(file.resolve().name):
                transcript = _from_database(file, name, hide) if file.suffix == ".db" else _from_file(file, hide)
                if transcript:
                    return transcript
        except (OSError, sqlite3.Error):
            continue
    return None


def _from_file(file: Path, hide: Hide) -> Transcript | None:
    with file.open("rb") as stream:
        if (excess := file.stat().st_size - _MAX_BYTES) > 0:
            stream.seek(excess)
            stream.readline()
        return parse_transcript(plain_text(stream.read(_MAX_BYTES)), hide)


def _from_database(file: Path, conversation: str, hide: Hide) -> Transcript | None:
    """Columns are taken by name, since they differ between releases."""
    with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as database:
        database.row_factory = sqlite3.Row
        database.text_factory = lambda data: data.decode("utf-8", "replace")

        def rows(query: str, key: str | None) -> list[dict[str, str]]:
            return [dict(row) for row in database.execute(query, (key,))]

        chain = rows("SELECT * FROM sessions WHERE id = ?", conversation)
        if not chain:
            return None
        # When Hermes compresses a long conversation, it may go on under a new id.
        while len(chain) < _MAX_ANCESTORS:
            parents = rows("SELECT * FROM sessions WHERE id = ?", chain[-1].get("parent_session_id"))
            if not parents or parents[0].get("end_reason") != "compression":
                break
            chain += parents
        messages = rows("SELECT * FROM messages WHERE session_id = ? ORDER BY id", conversation)
    # A message that is neither active nor compacted was taken back with /undo.
    said = [message for message in messages if message.get("active", 1) or message.get("compacted")]
    facts = {"title": chain[0].get("title"), "platform": chain[0].get("source")}
    transcript = read_records([facts, *said], hide) or Transcript()
    return replace(transcript, earlier=tuple(session["id"] for session in chain[1:]))
