"""What the real hosts have in common: a scratch home, an empty environment, and a model that follows a script."""

import json
import os
import socket
import subprocess
import sys
from abc import ABC, abstractmethod
from pathlib import Path

import pytest

from tests.agents.provider import Provider, failure, is_prompt
from tests.support import MEMGIT, Sandbox

INSTALLED = os.environ.get("MEMGIT_TEST_HOSTS", "")
"""The folder that `make hosts` installs into."""
NODE_PROGRAMS = f"{INSTALLED}/node/node_modules/.bin"
DUMMY_KEY = "hush"
DEADLINE_SECONDS = 300


def require_isolation():
    """Skip without `make hosts`. Fail where a host could reach a network, or be the user's own copy."""
    if not INSTALLED:
        pytest.skip("opt-in: `make hosts`")
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run these through tests/hosts/isolated"
    for name in ("claude", "codex"):
        assert Path(NODE_PROGRAMS, name).exists(), f"{name} is not installed: delete {INSTALLED} and run again"


class ScriptedModel(Provider):
    """Each request of the conversation gets the next of `replies`, once."""

    def reply_to(self, request):
        if not is_prompt(request):
            return super().reply_to(request)
        self.requests.append(request)
        if self.replies and not _is_aside(request):
            return self.replies.pop(0)
        return failure(400, "invalid_request_error", "Not in the script")


def _is_aside(request):
    """A host also asks for titles and summaries, with no tools on offer, and can do without them."""
    body = json.loads(request.body)
    return "messages" in body and not body.get("tools")


class Host(ABC):
    """One user's copy of a host. `project` is where they start it, and `store` is where it keeps its memory.

    `says`, `reads`, `runs` and `calls_server` each return a reply for the model to give.
    """

    name: str
    store: Sandbox

    def __init__(self, home, model):
        self.home = Sandbox(home)
        self.project = Sandbox(home / "project")
        self.model = model
        self.temp = Sandbox(home / "tmp")
        self.project.git("init", "-q")
        self.project.commit({"README.md": "A project.\n"})

    @property
    def env(self):
        folders = [NODE_PROGRAMS, str(Path(sys.executable).parent), os.environ["PATH"]]
        return {
            "HOME": str(self.home.root),
            "PATH": os.pathsep.join(folders),
            "TMPDIR": str(self.temp.root),
            "LC_ALL": "C.UTF-8",
            "TZ": "UTC",
        }

    def run(self, *command):
        pipes = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        done = subprocess.run(command, cwd=self.project.root, env=self.env, timeout=DEADLINE_SECONDS, **pipes)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def memgit(self, *args):
        """Run memgit on the store, by the same clock as the host. Return what it prints."""
        return self.run(*MEMGIT, "-C", self.store.root, *args).stdout

    def json(self, *args):
        return json.loads(self.memgit("--json", *args))

    def install_memgit(self):
        """Do what the manual tells this host's users to do."""
        self.run(*MEMGIT, "hook", "install", self.name)

    def talk(self, prompt, *replies, **going_on):
        """Send one prompt, which the model answers with `replies` and a last word. Return the conversation's id.

        `resume=ID` goes on with a conversation, and `fork=ID` with a branch of it where the host can.
        """
        self.model.replies = [*replies, self.says("Done.")]
        conversation = self._send(prompt, **going_on)
        assert not self.model.replies, "the host stopped before the end of the script"
        return conversation

    @abstractmethod
    def _send(self, prompt, resume=None): ...

    @abstractmethod
    def says(self, text): ...

    @abstractmethod
    def reads(self, file): ...

    @abstractmethod
    def remembers(self, topic, fact):
        """Return the replies that write a fact to memory, as this host's model is told to."""

    @abstractmethod
    def delete_transcript(self, conversation): ...
