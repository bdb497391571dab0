"""A Claude Code project, and conversations written as that host writes them."""

import json
from datetime import UTC, datetime, timedelta

from memgit.store.claude.names import encode
from tests.support import Sandbox


class Project:
    """A folder that an agent works in, and the `memory` that it keeps for it."""

    def __init__(self, home, name="shop"):
        self.folder = home / name
        self.folder.mkdir()
        self.records = home / ".claude" / "projects" / encode(str(self.folder))
        self.records.mkdir(parents=True)
        self.memory = Sandbox(self.records / "memory")

    def talk(self, name="c1", day="2026-01-04"):
        return Talk(self.records / f"{name}.jsonl", self.folder, day)


class Talk:
    """Each method appends rows, a second apart, and returns the ref of the last."""

    def __init__(self, file, cwd, day):
        self.file = file
        self.id = file.stem
        self.ref = f"conversation:{self.id}"
        self.last_call = None
        self._cwd = cwd
        self._start = datetime.fromisoformat(f"{day}T08:00:00").replace(tzinfo=UTC)
        self._count = 0

    def user(self, text, **more):
        return self.row("user", text, promptSource="sdk", **more)

    def model(self, text):
        return self.row("assistant", [{"type": "text", "text": text}])

    def call(self, tool, **arguments):
        self.last_call = f"toolu_{self.id}_{self._count}"
        return self.row("assistant", [{"type": "tool_use", "id": self.last_call, "name": tool, "input": arguments}])

    def tool(self, tool, result, **arguments):
        self.call(tool, **arguments)
        return self.row("user", [{"type": "tool_result", "tool_use_id": self.last_call, "content": result}])

    def row(self, role, content, **more):
        self._count += 1
        row = {
            "type": role,
            "uuid": f"{self.id}-t{self._count}",
            "parentUuid": f"{self.id}-t{self._count - 1}" if self._count > 1 else None,
            "sessionId": self.id,
            "cwd": str(self._cwd),
            "timestamp": (self._start + timedelta(seconds=self._count)).isoformat().replace("+00:00", ".000Z"),
            "message": {"role": role, "content": content},
            **more,
        }
        with self.file.open("a", encoding="utf-8") as stream:
            stream.write(json.dumps(row) + "\n")
        return f"{self.ref}#{row['uuid']}"
