"""Hermes, with its `memory` tool."""

import json
import re
import time

import yaml

from tests.agents.provider import chat_calls, chat_says
from tests.hosts.host import DUMMY_KEY, INSTALLED, Host
from tests.support import Sandbox

PROGRAM = f"{INSTALLED}/hermes/bin/hermes"


class Hermes(Host):
    name = "hermes"

    def __init__(self, home, model):
        super().__init__(home, model)
        self.store = Sandbox(home / ".hermes")
        provider = {"provider": "custom", "base_url": f"{model.url}/v1", "api_key": DUMMY_KEY}
        settings = {
            "model": {**provider, "default": "mock", "context_length": 200_000},
            "model_catalog": {"enabled": False},
            "security": {"tirith_enabled": False, "allow_lazy_installs": False},
        }
        self.store.write({"config.yaml": yaml.safe_dump(settings), "memories/MEMORY.md": ""})
        # Its update check and its lists of models have no switch, but a fresh cache stops each.
        caches = {
            ".update_check": {"ts": time.time(), "behind": 0, "rev": None, "ver": "0.19.0"},
            "models_dev_cache.json": {"mock": {"models": {}}},
            "cache/openrouter_model_metadata.json": {"mock": {"context_length": 200_000}},
        }
        self.store.write({path: json.dumps(cache) for path, cache in caches.items()})

    def _send(self, prompt, resume=None):
        options = ["--resume", resume] if resume else []
        done = self.run(PROGRAM, "chat", "--quiet", "--accept-hooks", "--query", prompt, *options)
        return re.search(r"session_id: (\S+)", done.stderr)[1]

    def says(self, text):
        return chat_says(text)

    def reads(self, file):
        return chat_calls("read_file", {"path": str(file)})

    def runs(self, command):
        return chat_calls("terminal", {"command": command})

    def remembers(self, topic, fact):
        return [chat_calls("memory", {"action": "add", "target": "memory", "content": fact})]

    def calls_server(self, server, tool, arguments):
        return chat_calls(f"mcp__{server}__{tool}", arguments)

    def add_server(self, name, command, *args):
        self.store.append("config.yaml", yaml.safe_dump({"mcp_servers": {name: {"command": command, "args": args}}}))

    def delete_transcript(self, conversation):
        self.run(PROGRAM, "sessions", "delete", "--yes", conversation)
