"""Codex, with a memory file in the project."""

import json
import shlex
import subprocess

from tests.agents.provider import codex_calls, codex_says
from tests.hosts.host import DUMMY_KEY, Host
from tests.support import Sandbox

CONFIG = ".codex/config.toml"
MEMORY = "# Memory\n\n- Releases are tagged by hand\n"
SETTINGS = """\
openai_base_url = "{url}/v1"
chatgpt_base_url = "{url}/chat"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
sandbox_mode = "danger-full-access"

[features]
plugins = false
remote_plugin = false
apps = false
daemon_auto_start = false
daemon_updates = false
enable_request_compression = false
"""


class Codex(Host):
    """Its default model calls every tool from a script."""

    name = "codex"
    memory_file = "MEMORY.md"

    def __init__(self, home, model):
        super().__init__(home, model)
        self.store = self.project
        self.store.commit({"MEMORY.md": MEMORY})
        self.home.write({CONFIG: SETTINGS.format(url=model.url)})

    @property
    def env(self):
        return super().env | {"CODEX_API_KEY": DUMMY_KEY}

    def _send(self, prompt, resume=None, fork=None):
        words = ["resume", resume] if resume else []
        if fork:
            words = ["fork", fork]
        first_event = self.run("codex", "exec", "--json", *words, prompt).stdout.splitlines()[0]
        return json.loads(first_event)["thread_id"]

    def install_memgit(self):
        if self.store is self.project:
            self.memgit("init", "--layout", "plain")
        super().install_memgit()
        self.trust_hooks()

    def use_own_memory(self):
        """Remember in Codex's home, and not in the project."""
        self.store = Sandbox(self.home.root / ".codex")
        self.store.write({"memories/MEMORY.md": MEMORY})
        self.memory_file = self.store.root / "memories/MEMORY.md"

    def use_sandbox(self):
        """As it runs by default in a trusted project."""
        self.home.write({CONFIG: self.home.read(CONFIG).replace("danger-full-access", "workspace-write")})

    def trust_hooks(self):
        """Save what `/hooks` saves when the user trusts each hook."""
        for hook in self._list_hooks():
            self.home.append(CONFIG, f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def _list_hooks(self):
        messages = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.project.root)]}},
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(["codex", "app-server"], cwd=self.project.root, env=self.env, **pipes) as server:
            print(*map(json.dumps, messages), sep="\n", file=server.stdin, flush=True)
            answer = next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == 2)
        return answer["result"]["data"][0]["hooks"]

    def calls(self, tool, arguments):
        return codex_calls("exec", f"text(await tools.{tool}({json.dumps(arguments)}))")

    def says(self, text):
        return codex_says(text)

    def reads(self, file):
        return self.runs(shlex.join(["cat", str(file)]))

    def runs(self, command):
        return self.calls("exec_command", {"cmd": command, "yield_time_ms": 30_000})

    def remembers(self, topic, fact):
        patch = f"*** Begin Patch\n*** Update File: {self.memory_file}\n@@\n+- {fact}\n*** End Patch"
        return [self.calls("apply_patch", patch)]

    def calls_server(self, server, tool, arguments):
        return self.calls(f"mcp__{server}__{tool}", arguments)

    def add_server(self, name, command, *args):
        settings = [f"command = {json.dumps(command)}", f"args = {json.dumps(args)}", "required = true"]
        settings.append('default_tools_approval_mode = "approve"')
        self.home.append(CONFIG, "\n".join(["", f"[mcp_servers.{name}]", *settings, ""]))

    def delete_transcript(self, conversation):
        (transcript,) = self.home.root.glob(f".codex/sessions/*/*/*/rollout-*-{conversation}.jsonl")
        transcript.unlink()


class CodexWithPlainTools(Codex):
    """An older model calls each tool itself, and the rows and hook events differ."""

    def __init__(self, home, model):
        super().__init__(home, model)
        self.home.write({CONFIG: 'model = "gpt-5.5"\n' + self.home.read(CONFIG)})

    def calls(self, tool, arguments):
        return codex_calls(tool, arguments)

    def calls_server(self, server, tool, arguments):
        return self.calls(f"mcp__{server}.{tool}", arguments)
