"""A hook tells the agent that a recall note is due, and the agent writes it with no judge."""

import json
import re
import shlex

import pytest

from tests.hooks.test_hosts import HERMES_SETUP
from tests.oracle import hermes_says
from tests.support import TOKEN


@pytest.fixture
def store(box):
    box.write({"memories/MEMORY.md": "This file says how memory works.\n"})
    box.ok("init", "--layout", "recall")
    return box


def fire(store, event, conversation="c1", **fields):
    """Return what Claude Code would pass to its model."""
    payload = {"session_id": conversation, "cwd": str(store.root), "hook_event_name": event, **fields}
    ran = store.ok("hook", "run", "claude-code", "--root", store.root, stdin=json.dumps(payload))
    if not ran.out:
        return ""
    assert list(ran.json) == ["hookSpecificOutput"] and ran.json["hookSpecificOutput"]["hookEventName"] == event
    return ran.json["hookSpecificOutput"]["additionalContext"]


def say(store, prompt, conversation="c1", **fields):
    return fire(store, "UserPromptSubmit", conversation, prompt=prompt, **fields)


def obey(store, reminder):
    """Run the reminder's commands, with its capitals filled in."""
    filled = {"WORDS": "cat", "NAME": "Name-Cat", "TITLE": "The cat", "SUMMARY": "It is Miso.", "OUTCOME": "Noted."}
    for command in re.findall("`memgit (.*?)`", reminder):
        store.ok(*(filled.get(word, word) for word in shlex.split(command)))


def triggers(store):
    return [conversation["trigger"] for conversation in store.json("recall", "due", "--dry-run")["conversations"]]


def test_the_agent_is_told_of_a_request_and_its_note_answers_it(store):
    assert say(store, "Hello") == ""
    reminder = say(store, f"remember my cat is Miso, {TOKEN}")
    assert "Miso" not in reminder and TOKEN not in reminder
    assert triggers(store) == ["request"]
    obey(store, reminder)
    assert "- Conversation: c1" in store.read("memories/recall/Name-Cat-1.md")
    assert triggers(store) == [None]
    assert [fire(store, "Stop"), fire(store, "SessionEnd"), say(store, "Hello", "c2")] == ["", "", ""]


def test_a_note_from_the_agents_shell_answers_its_request_without_the_id(store, monkeypatch):
    reminder = say(store, "remember my cat is Miso")
    say(store, "remember the van is diesel", "c2")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "c1")
    obey(store, reminder.replace("--conversation=c1", ""))
    assert [waiting["names"] for waiting in store.json("status")["waiting"]] == [["c2"]]


def test_a_dry_run_answers_no_request(store):
    reminder = say(store, "remember my cat is Miso")
    obey(store, reminder.replace("recall save", "recall save --dry-run"))
    assert triggers(store) == ["request"]


def test_a_conversation_that_is_resumed_is_told_once_of_its_earlier_part(store):
    say(store, "The mower will not start")
    fire(store, "SessionEnd")
    assert "earlier part is due" in say(store, "Now a wheel is loose")
    assert say(store, "And the blade") == ""


def test_what_the_user_says_after_a_note_needs_another(store):
    obey(store, say(store, "remember my cat is Miso"))
    assert say(store, "The mower will not start") == ""
    fire(store, "SessionEnd")
    assert "1 earlier conversation" in say(store, "Hello", "c2")


def test_other_conversations_are_only_counted_and_only_at_the_first_prompt(store):
    say(store, "remember my cat is Miso")
    reminder = say(store, "Hello", "c2")
    assert "Only if your user asks" in reminder and "Miso" not in reminder
    assert say(store, "Anyone there?", "c2") == ""


def test_reminders_can_be_switched_off(store):
    store.append(".memgit/config.toml", "\n[recall]\nremind_agent = false\n")
    assert (say(store, "remember this"), triggers(store)) == ("", ["request"])


def test_the_brief_of_a_subagent_is_no_request(store):
    assert (say(store, "Remember this: be thorough", agent_id="a1"), triggers(store)) == ("", [None])


def test_hermes_passes_the_reminder_on_and_its_own_prompts_are_no_requests(store):
    store.write({"config.yaml": "model: local\n"})
    store.ok("hook", "install", "hermes")
    script = """
from agent import background_review as review
def prompt(text, platform="cli", session="s1"):
    return invoke_hook("pre_llm_call", session_id=session, user_message=text, platform=platform)
own = [prompt(getattr(review, f"_{kind}_REVIEW_PROMPT")) for kind in ("MEMORY", "SKILL", "COMBINED")]
print(json.dumps([own, prompt("Remember this: be thorough", "subagent", "s2"), prompt("update your memory")]))
"""
    own, brief, [told] = hermes_says(store, HERMES_SETUP + script)
    assert (own, brief) == ([[], [], []], [])
    obey(store, told["context"])
    assert triggers(store) == [None, None]
