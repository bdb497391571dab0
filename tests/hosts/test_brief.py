"""A real host passes the brief to its model, and the copy in its records is no evidence."""

import pytest

from tests.agents.provider import is_prompt
from tests.hosts.claude_code import ClaudeCode
from tests.hosts.codex import Codex
from tests.hosts.hermes import Hermes


@pytest.mark.parametrize("host", [ClaudeCode, Codex, Hermes], indirect=True)
def test_the_brief_reaches_the_model_and_is_no_turn(host):
    host.project.commit({"AGENTS.md": "- Deploy with `scripts/ship.sh`\n", "scripts/ship.sh": "true\n"})
    host.project.git("rm", "-q", "scripts/ship.sh")
    host.project.commit()
    host.store.ok("hook", "install", host.name)
    if host.name == "codex":
        host.trust_hooks()

    conversation = host.talk("Good morning.")
    assert any("no longer true" in request.body for request in host.model.requests if is_prompt(request))
    recorded = host.store.ok("source", f"conversation:{conversation}").out
    assert "Good morning." in recorded and "no longer true" not in recorded
