"""The sessions of one of OpenClaw's agents: in a database, or in older files."""

import sys
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from memgit.conversations.database import HostDatabase, MessageTable, SessionTranscript, open_database, text_of
from memgit.conversations.hosts.openclaw import read_event
from memgit.conversations.places import jsonl_files_below, open_transcript, records_in
from memgit.conversations.problems import (
    MAX_ROW_BYTES,
    NotUnderstoodError,
    TooLongError,
    tell_not_understood,
    tell_unreadable,
)
from memgit.conversations.transcript import Owner, Transcript
from memgit.conversations.turns import Turn
from memgit.formats.json_values import string_at
from memgit.formats.structured import load_json

_PAYLOADS = ("event_json", "event_zstd")


def find_sessions(state: Path, agent: str, owner: Owner, *, is_users: bool) -> Iterator[Transcript]:
    file = records_in(state, f"agents/{agent}/agent/openclaw-agent.sqlite", owner, is_users=is_users)
    database = open_database(file, owner.problems) if file else None
    in_database = list(_read_sessions(database, owner)) if database else []
    yield from in_database
    if folder := records_in(state, f"agents/{agent}/sessions", owner, is_users=is_users):
        yield from _older_files(folder, {one.conversation for one in in_database}, owner)


def _read_sessions(database: HostDatabase, owner: Owner) -> Iterator[SessionTranscript]:
    columns = database.columns("transcript_events")
    payloads = [name for name in _PAYLOADS if name in columns]
    if not payloads or not columns >= {"session_id", "seq"}:
        # Older versions keep other things here, and their sessions in files.
        if columns or not (database.has_failed or database.file.parent.with_name("sessions").is_dir()):
            tell_not_understood(owner.problems, str(database.file))
        return
    table = MessageTable(database, "transcript_events", "seq", (), payloads)
    for session, version in table.sessions().items():
        transcript = SessionTranscript(session, version, table, partial(_read_row, database, str(owner.root)))
        if transcript.conversation:
            yield transcript


def _read_row(database: HostDatabase, workspace: str, conversation: str, row: Mapping[str, Any]) -> list[Turn]:
    data = row.get("event_json")
    if not data and row.get("event_zstd"):
        try:
            data = _decompress(row["event_zstd"])
        except ImportError:
            tell_unreadable(database.problems, str(database.file), "backports.zstd is missing", "install memgit again")
            return []
    event = load_json(text_of(data))
    if not isinstance(event, dict):
        raise NotUnderstoodError
    turns = read_event(conversation, event, workspace)
    if turns is None and not string_at(event, "type"):
        raise NotUnderstoodError
    return turns or []


def _decompress(data: bytes) -> bytes:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    try:
        plain: bytes = zstd.ZstdDecompressor().decompress(data, MAX_ROW_BYTES)
    except zstd.ZstdError:
        raise NotUnderstoodError from None
    if len(plain) >= MAX_ROW_BYTES:
        raise TooLongError
    return plain


def _older_files(folder: Path, imported: set[str], owner: Owner) -> Iterator[Transcript]:
    read_record = partial(read_event, workspace=str(owner.root))
    for file in jsonl_files_below(folder, owner, 0):
        session = file.name.removesuffix(".jsonl")
        # With a further dot, it is a checkpoint or a trace of a session.
        if session not in imported and "." not in session:
            yield from open_transcript(file, session, read_record, owner)
