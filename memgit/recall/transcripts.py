"""Finding a conversation's transcript: the file that its hook named, Hermes' database, or Hermes' older files."""

import re
from dataclasses import replace
from pathlib import Path

from memgit.conversations.database import HostDatabase, Record, open_database
from memgit.conversations.jsonl import read_last_lines
from memgit.formats.text import plain_text
from memgit.formats.transcripts import Hide
from memgit.recall.messages import Transcript, parse_transcript, read_records
from memgit.recall.queue import Activity
from memgit.store.layouts import is_denied

_HERMES_DATABASE = "state.db"
_MAX_BYTES = 64 * 1024 * 1024
"""Of a longer file, only the end is read."""
_MAX_SESSIONS = 100
"""How far a conversation is followed back through its earlier ids."""


def load_transcript(root: Path, activity: Activity, hide: Hide) -> Transcript | None:
    """Return None if no place has one that can be read now. Nothing is written."""
    for file in _places_to_look(root, activity):
        try:
            transcript = _read(file, activity.conversation, hide)
        except OSError:
            continue
        if transcript:
            return transcript
    return None


def _places_to_look(root: Path, activity: Activity) -> list[Path]:
    conversation = activity.conversation
    files = [Path(activity.transcript)] if activity.transcript else []
    files.append(root / _HERMES_DATABASE)
    # An id may hold a slash, and must not lead out of the folder.
    if re.fullmatch(r"\w[\w.-]*", conversation):
        files.append(root / "sessions" / f"{conversation}.jsonl")
        files.append(root / "sessions" / f"session_{conversation}.json")
    return files


def _read(file: Path, conversation: str, hide: Hide) -> Transcript | None:
    if not file.is_file() or is_denied(file.resolve().name):
        return None
    if file.suffix == ".db":
        return _read_database(file, conversation, hide)
    return parse_transcript(plain_text(read_last_lines(file, _MAX_BYTES)), hide)


def _read_database(file: Path, conversation: str, hide: Hide) -> Transcript | None:
    database = open_database(file, problems=[])
    if database is None:
        return None
    # Every column is asked for, since they differ between Hermes' releases.
    sessions = _find_sessions(database, conversation)
    messages = database.select("SELECT * FROM messages WHERE session_id = ? ORDER BY id", conversation)
    if not sessions or database.has_failed:
        return None

    own, *earlier = sessions
    # A message that is neither active nor compacted was taken back with /undo.
    said = [message for message in messages if message.get("active", 1) or message.get("compacted")]
    header = {"title": own.get("title"), "platform": own.get("source")}
    transcript = read_records([header, *said], hide) or Transcript()
    return replace(transcript, earlier=tuple(session["id"] for session in earlier))


def _find_sessions(database: HostDatabase, conversation: str) -> list[Record]:
    """Return the conversation's session, then those that it continues, the latest first.

    When Hermes compresses a long conversation, it may go on under a new id.
    """
    query = "SELECT * FROM sessions WHERE id = ?"
    sessions = database.select(query, conversation)
    while sessions and len(sessions) < _MAX_SESSIONS:
        parents = database.select(query, sessions[-1].get("parent_session_id"))
        if not parents or parents[0].get("end_reason") != "compression":
            break
        sessions += parents
    return sessions
