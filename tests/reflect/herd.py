"""A HappyHerd home, a corpus to import, and the strings that move the scripted agent."""

import fcntl
import json
import shlex
import sys
import time
from pathlib import Path

from tests.support import Sandbox

AGENT = Path(__file__).with_name("agent.py")


def record(tier, text, **more):
    return json.dumps(
        {"ts": "2025-11-01T09:00:00Z", "tier": tier, "text": text, "source": "observer", "refs": []} | more
    )


HIGH = record("high", "Never deploy on Fridays")
RULED = record("high", "Every change gets a review")
MEDIUM = record("medium", "The build took 9 minutes"), record("medium", "The build took 11 minutes")
LOW = record("low", "The cache was cold")
L1 = f"{HIGH}\r\n\r\n{MEDIUM[0]}\r\n{LOW}\n  \n{RULED}\r\n{MEDIUM[1]}\r\nnot json"
CORPUS = {
    "MEMORY.md": "# Memory\n\n- [Deploys](deploys.md) need a green build\n- Prefers tabs\n",
    "deploys.md": "Wait for the checks.\n",
    "notes/orphan.md": "Nobody links here.\n",
}
_MADE = {}
"""The files of each initialised home, by roster. Copying them is much quicker than `init`."""


def path_of(commander, tier):
    name = {1: "0-observations.jsonl", 2: "1-working-memory.md", 3: "2-long-term-memory.md"}[tier]
    return f"commanders/{commander}/agentcontext/memory/{name}"


class Herd(Sandbox):
    def __init__(self, folder, commanders=("athena", "boreas"), name="home"):
        super().__init__(folder / name)
        commanders = tuple(commanders)
        self.notes, self.temp, self.sources = (self.root.parent / part for part in ("notes", "temp", "sources"))
        self.report = self.root.parent / "report.json"
        self.notes.mkdir()
        self.temp.mkdir()
        Sandbox(self.sources).write(CORPUS)
        self.script()
        if commanders in _MADE:
            self.write(_MADE[commanders])
            return
        self.write({"AGENTS.md": "Be kind.\n", "agentcontext/rules/review.md": "Review every change.\n"})
        for id_ in commanders:
            charter = f"---\nidentity_and_scope:\n  name: {id_.title()}\n---\n# Charter\n"
            self.write({f"commanders/{id_}/COMMANDER.md": charter, path_of(id_, 1): L1})
            self.write({path_of(id_, 2): "- The release is on hold\n", path_of(id_, 3): "# Builds\n- Use ccache\n"})
        self.ok("init")
        files = (file for file in self.root.rglob("*") if file.is_file() and file.suffix != ".sample")
        _MADE[commanders] = {file.relative_to(self.root): file.read_bytes() for file in files}

    def env(self, day=None):
        return {**super().env(day), "TMPDIR": str(self.temp)}

    @property
    def agent(self):
        return "cmd:" + shlex.join([sys.executable, "-S", str(AGENT), str(self.notes)])

    def script(self, faults=None):
        (self.notes / "script.json").write_text(json.dumps(faults or {}))

    def reflect(self, *args):
        """Return the words of a command line."""
        return ["reflect", "run", *map(str, args), "--agent", self.agent]

    def importing(self):
        """Freeze the corpus, and return the options that import it."""
        inventory = self.root.parent / "inventory.json"
        inventory.write_text(self.ok("reflect", "inventory", "--source-root", self.sources).out)
        return ["--mode", "claude-import", "--inventory", inventory, "--report", self.report]

    def note(self, turn):
        return json.loads((self.notes / f"{turn}.note").read_text())

    @property
    def turns(self):
        return sorted(file.stem for file in self.notes.glob("*.note"))

    def await_file(self, name):
        _eventually((self.notes / name).exists)

    def assert_nothing_is_left(self):
        """No process of any agent lives, and no staging folder is there."""
        for file in self.notes.glob("*.alive"):
            _eventually(lambda file=file: _is_unlocked(file))
        assert not list(self.temp.iterdir())


def _is_unlocked(file):
    with file.open() as stream:
        try:
            fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def _eventually(holds):
    """Give up well before a hanging agent does."""
    for _ in range(3000):
        if holds():
            return
        time.sleep(0.01)
    raise AssertionError("it never happened")
