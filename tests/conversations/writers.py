"""Conversations written as Codex, Hermes and OpenClaw write them. `support.py` has Claude Code's.

Each method appends rows, a second apart, and returns the ref of the last.
"""

import json
import os
import sqlite3
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta

from memgit.conversations.echoes import in_context
from memgit.conversations.own import find_transcripts
from memgit.conversations.transcript import Owner
from memgit.engine.workspace import Workspace


class Heard:
    """All that the readers make of a store's conversations."""

    def __init__(self, store, **env):
        workspace = Workspace(store.root, {**os.environ, **env})
        owner = Owner(workspace.root, workspace.snapshot().layout, workspace.env, None, [])
        self.transcripts = find_transcripts(owner)
        self.conversations = sorted({transcript.conversation for transcript in self.transcripts})
        self.turns = []
        for transcript in self.transcripts:
            self.turns += in_context((turn for row in transcript.rows() for turn in row.turns), owner)
        self.evidence = [(turn.heading, turn.text) for turn in self.turns if not turn.is_echo]
        self.problems = [problem.message for problem in owner.problems]


class _Clock:
    def __init__(self, day):
        self.count = 0
        self._start = datetime.fromisoformat(f"{day}T08:00:00").replace(tzinfo=UTC)

    def tick(self):
        self.count += 1
        return self._start + timedelta(seconds=self.count)


class CodexTalk:
    def __init__(self, codex_home, cwd, name="t1", day="2026-01-04", folder=None, **meta):
        folder = folder or f"sessions/{day.replace('-', '/')}"
        self.file = codex_home / folder / f"rollout-{day}T08-00-00-{name}.jsonl"
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.id = name
        self.ref = f"conversation:{name}"
        self._cwd = cwd
        self._clock = _Clock(day)
        self.row("session_meta", id=name, cwd=str(cwd), **meta)

    def user(self, text, **more):
        self.row("response_item", type="message", role="user", content=[{"type": "input_text", "text": text}])
        return self.item({"type": "UserMessage", "content": [{"type": "text", "text": text}]}, **more)

    def model(self, text):
        return self.item({"type": "AgentMessage", "content": [{"type": "Text", "text": text}]})

    def shell(self, command, output):
        run = {"command": ["/bin/bash", "-lc", command], "cwd": self._cwd.as_uri(), "aggregated_output": output}
        return self.item({"type": "CommandExecution", **run})

    def patch(self, path, added):
        change = {"type": "update", "unified_diff": f"@@ -0,0 +1 @@\n+{added}\n"}
        return self.item({"type": "FileChange", "changes": {str(path): change}})

    def item(self, item, **more):
        item = {"id": f"{self.id}-i{self._clock.count}", **item}
        self.row("event_msg", **{"type": "item_completed", "thread_id": self.id, "turn_id": "u1", "item": item, **more})
        return f"{self.ref}#{item['id']}"

    def row(self, kind, **payload):
        row = {"timestamp": f"{self._clock.tick():%Y-%m-%dT%H:%M:%S}.000Z", "type": kind, "payload": payload}
        with self.file.open("a", encoding="utf-8") as stream:
            stream.write(json.dumps(row) + "\n")


def run_sql(file, statement, *values):
    file.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(file)) as database, database:
        return database.execute(statement, values).lastrowid


def _insert(file, table, **columns):
    marks = ", ".join("?" * len(columns))
    return run_sql(file, f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})", *columns.values())


class HermesTalk:
    """Without details of the session, the database has only the table `messages`."""

    def __init__(self, hermes_home, name="s1", day="2026-01-04", **session):
        self.file = hermes_home / "state.db"
        self.id = name
        self.ref = f"conversation:{name}"
        self.last_call = None
        self._clock = _Clock(day)
        run_sql(
            self.file,
            "CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY, session_id, role, content, tool_calls,"
            " tool_call_id, tool_name, timestamp, active DEFAULT 1, compacted DEFAULT 0)",
        )
        if session:
            run_sql(self.file, "CREATE TABLE IF NOT EXISTS sessions (id, source, parent_session_id, chat_type, cwd)")
            _insert(self.file, "sessions", id=name, **session)

    def user(self, text, **more):
        return self.row("user", text, **more)

    def model(self, text):
        return self.row("assistant", text)

    def call(self, tool, **arguments):
        self.last_call = f"call_{self.id}_{self._clock.count}"
        call = {"id": self.last_call, "function": {"name": tool, "arguments": json.dumps(arguments)}}
        return self.row("assistant", None, tool_calls=json.dumps([call]))

    def tool(self, tool, result, **arguments):
        self.call(tool, **arguments)
        content = result if isinstance(result, str) else json.dumps(result)
        return self.row("tool", content, tool_call_id=self.last_call, tool_name=tool)

    def row(self, role, content, **more):
        columns = {"session_id": self.id, "role": role, "content": content, "timestamp": self._clock.tick().timestamp()}
        return f"{self.ref}#{_insert(self.file, 'messages', **(columns | more))}"


class OpenClawTalk:
    def __init__(self, state, name="s1", day="2026-01-04", agent="main"):
        self.file = state / "agents" / agent / "agent" / "openclaw-agent.sqlite"
        self.id = name
        self.ref = f"conversation:{name}"
        self._clock = _Clock(day)
        run_sql(self.file, "CREATE TABLE IF NOT EXISTS transcript_events (session_id, seq, event_json, event_zstd)")

    def user(self, text, is_owner=True, **more):
        return self.message({"role": "user", "content": text, "__openclaw": {"senderIsOwner": is_owner}}, **more)

    def model(self, text):
        return self.message({"role": "assistant", "content": [{"type": "text", "text": text}]})

    def tool(self, tool, result, **arguments):
        call = {"type": "toolCall", "id": f"call{self._clock.count}", "name": tool, "arguments": arguments}
        self.message({"role": "assistant", "content": [call]})
        content = [{"type": "text", "text": result}]
        return self.message({"role": "toolResult", "toolCallId": call["id"], "toolName": tool, "content": content})

    def message(self, message, is_compressed=False):
        time = self._clock.tick().isoformat()
        event = {"type": "message", "id": f"e{self._clock.count}", "timestamp": time, "message": message}
        text = json.dumps(event)
        payload = {"event_zstd": _compress(text.encode())} if is_compressed else {"event_json": text}
        _insert(self.file, "transcript_events", session_id=self.id, seq=self._clock.count, **payload)
        return f"{self.ref}#{event['id']}"


def _compress(data):
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd.compress(data)
