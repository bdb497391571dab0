"""A real host passes the reminder to its model, which writes the note with no judge."""

import json
import re

import pytest

from tests.agents.provider import is_prompt
from tests.hosts.hermes import Hermes


@pytest.mark.parametrize("host", [Hermes], indirect=True)
def test_a_request_to_remember_reaches_the_model_and_its_command_writes_the_note(host):
    host.store.ok("init", "--layout", "recall")
    host.store.ok("hook", "install", "hermes")
    conversation = host.talk("remember my cat is Miso")
    prompts = [
        json.loads(request.body)["messages"][-1]["content"] for request in host.model.requests if is_prompt(request)
    ]
    [arguments] = re.findall("`memgit ([^`]* recall save [^`]*)`", "\n".join(prompts))
    [program] = re.findall("start it as: (.*)", "\n".join(prompts))
    assert host.store.json("status")["waiting"][0]["names"] == [conversation]

    host.talk("Go on.", host.runs(f"{program} {arguments.replace('NAME', 'Name-Cat')}"), resume=conversation)
    assert f"- Conversation: {conversation}" in host.store.read("memories/recall/Name-Cat-1.md")
    assert host.store.json("status")["waiting"] == []
