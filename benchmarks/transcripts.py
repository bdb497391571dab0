"""Invented Claude Code projects for the benchmarks: a memory, and conversations that are mostly the output of tools.

python benchmarks/transcripts.py HOME MEGABYTES FILES
"""

import json
import subprocess
import sys
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, TextIO

from stores import Author

from memgit.store.claude.names import encode

START = datetime(2025, 12, 1, tzinfo=UTC)
DAYS = 30
NOTES = 50
_LINES_IN_PROJECT = 100_000
_CODE = (
    "    {0}_{1} = {2}.{3}({4}, {5}={6})",
    "def {0}_{1}({2}, {3}):",
    "    # {0} {1} the {2} of a {3}, if {4} is {5}",
    "src/{0}/{1}.py:{6}: {2} {3} {4}",
    "The {0} {1} has {2} {3} and {4} {5}.",
)


def records_folder(home: Path) -> Path:
    return home / ".claude/projects" / encode(str(home / "shop"))


class Talk:
    """Appends rows as Claude Code writes them, from a moment on."""

    def __init__(self, stream: TextIO, home: Path, author: Author, now: datetime) -> None:
        self.now = now
        self._stream = stream
        self._home = home
        self._random = author.random
        self._parent: str | None = None

    def user(self, text: str) -> None:
        self._row("user", text, promptSource="sdk")

    def model(self, text: str) -> None:
        self._row("assistant", [{"type": "text", "text": text}])

    def tool(self, name: str, result: str, **arguments: str) -> None:
        call = f"toolu_{self._random.getrandbits(96):024x}"
        self._row("assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}])
        # The host keeps a second copy of a result.
        self._row("user", [{"type": "tool_result", "tool_use_id": call, "content": result}], toolUseResult=result)

    def _row(self, role: str, content: Any, **more: str) -> None:
        self.now += timedelta(seconds=2)
        row_id = str(uuid.UUID(int=self._random.getrandbits(128)))
        row = {
            "parentUuid": self._parent,
            "type": role,
            "message": {"role": role, "content": content},
            "uuid": row_id,
            "timestamp": self.now.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "cwd": str(self._home / "shop"),
            "sessionId": Path(self._stream.name).stem,
        }
        self._stream.write(json.dumps(row | more, separators=(",", ":")) + "\n")
        self._parent = row_id


class _Project:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._memory = records_folder(home) / "memory"
        self._author = Author()
        self._random = self._author.random
        self._facts = [self._author.fact() for _ in range(NOTES)]
        self._lines = [self._line() for _ in range(_LINES_IN_PROJECT)]
        self._written = 0

    def build(self, size: int, files: int) -> None:
        """The memory has the same notes at any size. Half of them are stamped with their conversation."""
        (self._home / "shop").mkdir(parents=True)
        subprocess.run(["git", "init", "-q", "-b", "main", self._memory], check=True)
        for number in range(files):
            name = str(uuid.UUID(int=self._random.getrandbits(128)))
            with (self._memory.parent / f"{name}.jsonl").open("w") as stream:
                talk = Talk(stream, self._home, self._author, START + timedelta(DAYS * number / files))
                while (written := stream.tell()) < size / files:
                    self._exchange(talk)
                    if (number / files + written / size) * NOTES > self._written + 0.5:
                        self._remember(talk, name)
        while self._facts:
            self._write_note(self._facts.pop(), str(uuid.uuid4()), START + timedelta(DAYS + self._written / NOTES))

    def _line(self) -> str:
        return self._random.choice(_CODE).format(*self._author.words(6), self._random.randrange(3000))

    def _exchange(self, talk: Talk) -> None:
        talk.user(self._author.fact())
        for _ in range(self._random.randint(2, 10)):
            count = min(int(self._random.lognormvariate(3.7, 1.2)) + 1, 2000)
            first = self._random.randrange(len(self._lines) - count)
            lines = self._lines[first : first + count]
            if self._random.random() < 0.8:
                numbered = "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, 1))
                talk.tool("Read", numbered, file_path=f"{self._home}/shop/src/part{first // 200}.py")
            else:
                logged = "\n".join(f"{self._random.getrandbits(32):08x} {line}" for line in lines)
                talk.tool("Bash", logged, command=f"git log --oneline -{count}")
        talk.model(". ".join(self._author.fact() for _ in range(4)))

    def _remember(self, talk: Talk, conversation: str) -> None:
        fact = self._facts.pop()
        talk.user(f"Remember this. {fact}")
        talk.tool("Write", "File created", file_path=str(self._memory / f"note{self._written}.md"), content=fact)
        self._write_note(fact, conversation, talk.now)

    def _write_note(self, fact: str, conversation: str, now: datetime) -> None:
        stamp = f"originSessionId: {conversation}\n" if self._written % 2 else ""
        write_note(self._memory, f"note{self._written}", fact, now, stamp)
        self._written += 1


def write_note(memory: Path, name: str, fact: str, now: datetime, stamp: str = "") -> None:
    """Commit a note and its line in the index."""
    (memory / f"{name}.md").write_text(f"---\nname: {name}\ntype: project\n{stamp}---\n\n{fact}\n")
    with (memory / "MEMORY.md").open("a") as stream:
        stream.write(f"- [{name}]({name}.md) - {fact}\n")
    git = ["env", f"GIT_COMMITTER_DATE={now.isoformat()}", f"GIT_AUTHOR_DATE={now.isoformat()}", "git", "-C", memory]
    subprocess.run([*git, "add", "-A"], check=True)
    author = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"]
    subprocess.run([*git, *author, "commit", "-qm", name], check=True)


if __name__ == "__main__":
    _Project(Path(sys.argv[1])).build(int(sys.argv[2]) * 10**6, int(sys.argv[3]))
