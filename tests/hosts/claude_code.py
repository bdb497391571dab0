"""Claude Code, with its automatic memory."""

import json
import re

from tests.agents.provider import claude_calls, claude_says
from tests.hosts.host import DUMMY_KEY, Host
from tests.support import Sandbox

SWITCHES = (
    "DISABLE_TELEMETRY",
    "DISABLE_AUTOUPDATER",
    "DISABLE_ERROR_REPORTING",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
)


class ClaudeCode(Host):
    name = "claude-code"

    def __init__(self, home, model):
        super().__init__(home, model)
        slug = re.sub("[^A-Za-z0-9]", "-", str(self.project.root))
        self.store = Sandbox(home / ".claude/projects" / slug / "memory")
        self.allowed_tools = ["Read", "Write", "Edit", "Bash", "Agent"]

    @property
    def env(self):
        provider = {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": DUMMY_KEY}
        return super().env | provider | dict.fromkeys(SWITCHES, "1")

    def _send(self, prompt, resume=None, fork=None):
        options = ["--output-format", "json", "--permission-mode", "default", "--allowedTools", *self.allowed_tools]
        if resume:
            options += ["--resume", resume]
        if fork:
            options += ["--resume", fork, "--fork-session"]
        return json.loads(self.run("claude", "-p", prompt, *options).stdout)["session_id"]

    def says(self, text):
        return claude_says(text)

    def reads(self, file):
        return claude_calls("Read", {"file_path": str(file)})

    def runs(self, command):
        return claude_calls("Bash", {"command": command})

    def remembers(self, topic, fact):
        note = f"---\nname: {topic}\ndescription: About {topic}\nmetadata:\n  type: project\n---\n\n{fact}\n"
        return [claude_calls("Write", {"file_path": str(self.store.root / f"{topic}.md"), "content": note})]

    def calls_server(self, server, tool, arguments):
        return claude_calls(f"mcp__{server}__{tool}", arguments)

    def add_server(self, name, command, *args):
        self.run("claude", "mcp", "add", name, "--", command, *args)
        self.allowed_tools.append(f"mcp__{name}")

    def delete_transcript(self, conversation):
        records = self.store.root.parent
        for file in [records / f"{conversation}.jsonl", *records.glob(f"{conversation}/subagents/*")]:
            file.unlink()
