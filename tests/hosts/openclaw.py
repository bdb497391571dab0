"""OpenClaw, run without its gateway. It has no hook for memgit."""

import json
import uuid

from tests.agents.provider import chat_calls, chat_says
from tests.hosts.host import DUMMY_KEY, INSTALLED, Host
from tests.support import Sandbox

PROGRAM = f"{INSTALLED}/openclaw/node_modules/.bin/openclaw"


class OpenClaw(Host):
    name = "openclaw"

    def __init__(self, home, model):
        super().__init__(home, model)
        self.store = Sandbox(home / ".openclaw/workspace")
        self.store.write({"MEMORY.md": "# Memory\n\n- Releases are tagged by hand\n"})
        provider = {
            "baseUrl": f"{model.url}/v1",
            "apiKey": DUMMY_KEY,
            "api": "openai-completions",
            "models": [{"id": "mock", "name": "Mock", "contextWindow": 200_000}],
        }
        settings = {
            "agents": {"defaults": {"model": "ours/mock"}},
            "models": {"providers": {"ours": provider}, "catalogRefresh": {"enabled": False}},
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "memory": {"search": {"provider": "none"}},
        }
        self.home.write({".openclaw/openclaw.json": json.dumps(settings)})

    @property
    def env(self):
        return super().env | {"OPENCLAW_DISABLE_BONJOUR": "1"}

    def _send(self, prompt, resume=None):
        conversation = resume or str(uuid.uuid4())
        self.run(PROGRAM, "agent", "--local", "--session-id", conversation, "--message", prompt)
        return conversation

    def install_memgit(self):
        self.memgit("init", "--layout", "openclaw")

    def says(self, text):
        return chat_says(text)

    def reads(self, file):
        return chat_calls("read", {"path": str(file)})

    def remembers(self, topic, fact):
        edit = {"oldText": "# Memory\n\n", "newText": f"# Memory\n\n- {fact}\n"}
        return [chat_calls("edit", {"path": "MEMORY.md", "edits": [edit]})]

    def delete_transcript(self, conversation):
        # Its own command for this needs the gateway.
        for file in self.home.root.glob(".openclaw/agents/main/agent/openclaw-agent.sqlite*"):
            file.unlink()
