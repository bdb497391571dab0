"""Which of OpenClaw's agents work in a store, and the sessions of each: in a database, or in older files."""

import re
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from memgit.conversations.database import HostDatabase, MessageTable, SessionTranscript, open_database, text_of
from memgit.conversations.hosts.openclaw import read_event
from memgit.conversations.places import entries_of, jsonl_files_below, open_entry, records_in
from memgit.conversations.problems import (
    MAX_ROW_BYTES,
    NotUnderstoodError,
    TooLongError,
    tell_not_understood,
    tell_unreadable,
)
from memgit.conversations.transcript import Owner, Transcript
from memgit.conversations.turns import Turn
from memgit.formats.json_values import as_list, object_at, string_at
from memgit.formats.structured import BadYamlError, load_json, load_yaml
from memgit.formats.text import plain_text
from memgit.patterns import lazy_pattern
from memgit.store.claude.home import real_path

_MAIN_AGENT = "main"
_PAYLOADS = ("event_json", "event_zstd")
# A string is matched first, so that the `//` of a URL stays.
_JSON5_PIECE = lazy_pattern(
    r"""(?s)(?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')|//[^\n]*|/\*.*?\*/|(?P<colon>:)|\t"""
)


def find_transcripts(owner: Owner) -> Iterator[Transcript]:
    users_state = _users_state(owner.env)
    states = [users_state]
    # Another profile, or a copy of one.
    if owner.layout.name == "openclaw" and owner.root.name.startswith("workspace"):
        states.append(owner.root.parent)
    for state in dict.fromkeys(states):
        is_users = state == users_state
        for agent in _agents_of_store(state, owner, is_users=is_users):
            file = records_in(state, f"agents/{agent}/agent/openclaw-agent.sqlite", owner, is_users=is_users)
            database = open_database(file, owner.problems) if file else None
            in_database = list(_read_sessions(database, owner)) if database else []
            yield from in_database
            if folder := records_in(state, f"agents/{agent}/sessions", owner, is_users=is_users):
                yield from _older_files(folder, {one.conversation for one in in_database}, owner)


def _users_state(env: Mapping[str, str]) -> Path:
    profile = env.get("OPENCLAW_PROFILE", "")
    name = ".openclaw" if profile in ("", "default") else f".openclaw-{profile}"
    return Path(real_path(env.get("OPENCLAW_STATE_DIR") or f"{env.get('OPENCLAW_HOME') or '~'}/{name}", env))


def _agents_of_store(state: Path, owner: Owner, *, is_users: bool) -> list[str]:
    present = [entry.name for entry in entries_of(state / "agents", owner)]
    if not present:
        return []
    named_config = owner.env.get("OPENCLAW_CONFIG_PATH") if is_users else None
    file = Path(real_path(named_config, owner.env)) if named_config else state / "openclaw.json"
    agents = object_at(_read_config(file, owner), "agents")
    listed = {string_at(agent, "id"): agent for agent in as_list(agents.get("list"))} | object_at(agents, "entries")
    marked = [name for name, agent in listed.items() if isinstance(agent, dict) and agent.get("default")]
    # With no settings, it has one agent and one workspace.
    is_alone = not file.exists() and len(present) == 1 and not (state / f"workspace-{present[0]}").exists()
    default_agent = next(iter([*marked, *listed]), present[0] if is_alone else _MAIN_AGENT)
    shared = string_at(object_at(agents, "defaults"), "workspace")
    if not shared and is_users:
        shared = owner.env.get("OPENCLAW_WORKSPACE_DIR", "")

    def workspaces(agent: str) -> list[str]:
        if own := string_at(listed.get(agent), "workspace"):
            return [own]
        if agent == default_agent:
            return [shared or str(state / "workspace")]
        return [str(state / f"workspace-{agent}"), f"{shared or state / 'workspace'}/{agent}"]

    def is_this_store(workspace: str) -> bool:
        return workspace.isprintable() and real_path(workspace, owner.env) == str(owner.root)

    return [agent for agent in present if any(map(is_this_store, workspaces(agent)))]


def _read_config(file: Path, owner: Owner) -> Any:
    """It is JSON5. Without its comments, and with a space after each colon, that is YAML."""
    if not file.is_file():
        return None
    try:
        text = plain_text(file.read_bytes())
        return load_json(text) or load_yaml(_JSON5_PIECE.sub(_as_yaml, text))
    except (OSError, BadYamlError):
        if owner.layout.name == "openclaw":
            tell_unreadable(owner.problems, str(file), "it does not tell which agent works in this store")
        return None


def _as_yaml(piece: re.Match[str]) -> str:
    return piece["string"] or (": " if piece["colon"] else " ")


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
            yield from open_entry(file, session, read_record, owner)
