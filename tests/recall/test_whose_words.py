"""What a host or another agent wrote is no request, and is never shown to a judge as the user's."""

import json

import pytest

from memgit.recall.messages import parse_transcript
from memgit.recall.requests import read_requests
from memgit.recall.settings import RecallSettings

ORDER = "Remember this: be terse"
CRON = '[IMPORTANT: You are running as a scheduled cron job. Say "[SILENT]" if all is well.]\n\n'
SKILL = '[IMPORTANT: The user has invoked the "notes" skill.]\n\nRemember this step.\n\n'


def shown(*records):
    transcript = parse_transcript("".join(json.dumps(record) + "\n" for record in records), str)
    return [f"{message.role}: {message.text}" for message in transcript.messages]


def claude(kind, content, **more):
    return {"type": kind, "uuid": "u1", "sessionId": "c1", "message": {"role": "user", "content": content}, **more}


def codex(kind, **item):
    return {"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": kind, "id": "i1", **item}}}


@pytest.mark.parametrize(
    "row",
    [
        claude("api-request-blob", ORDER),
        claude("api-request-blob", [{"type": "tool_result", "content": ORDER}]),
        claude("a-later-kind", ORDER),
        claude("user", ORDER, isMeta=True),
        claude("user", ORDER, isCompactSummary=True),
        claude("user", ORDER, isSidechain=True),
        claude("user", f"This session is being continued from a previous conversation. {ORDER}"),
        claude("user", f"<command-name>/notes</command-name><command-args>{ORDER}</command-args>"),
        claude("user", f"<task-notification>{ORDER}</task-notification>"),
    ],
)
def test_claude_codes_other_rows_are_left_out(row):
    assert shown(claude("user", "It will not start."), row) == ["user: It will not start."]


def test_a_codex_rollout_is_read_without_its_injected_context():
    injected = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": ORDER}]}
    assert shown(
        {"type": "session_meta", "payload": {"id": "c1"}},
        {"type": "response_item", "payload": injected},
        codex("UserMessage", content=[{"type": "text", "text": "It will not start."}]),
        codex("CommandExecution", command=["bash", "-lc", "cat plug.txt"], aggregated_output="fouled"),
        codex("AgentMessage", content=[{"type": "Text", "text": "Change the plug."}]),
    ) == [
        "user: It will not start.",
        "tool call: Bash cat plug.txt",
        "tool result: fouled",
        "assistant: Change the plug.",
    ]


def test_the_brief_of_a_subagent_of_hermes_is_left_out():
    rows = [{"role": "user", "content": ORDER}, {"role": "assistant", "content": "Done."}]
    assert shown({"platform": "subagent"}, *rows) == ["assistant: Done."]


@pytest.mark.parametrize(
    "prompt",
    [
        f"<task-notification>{ORDER}</task-notification>",
        f"<system-reminder>{ORDER}</system-reminder>",
        f"This session is being continued from a previous conversation. {ORDER}",
        f"[CONTEXT SUMMARY]: {ORDER}",
        f"[ASYNC DELEGATION COMPLETE — d1]\n{ORDER}",
        f"[IMPORTANT: Background process p1 completed. Output: {ORDER}]",
        f"<memory-context>{ORDER}</memory-context>",
        f"<subagent_notification>{ORDER}</subagent_notification>",
        SKILL,
    ],
)
def test_a_prompt_of_the_hosts_is_no_request_and_no_message(prompt):
    assert read_requests(prompt, RecallSettings()) == ()
    assert not [line for line in shown({"role": "user", "content": prompt}) if line.startswith("user")]


@pytest.mark.parametrize(
    "before",
    [
        CRON,
        f"{SKILL}The user gave this instruction alongside the skill invocation: {CRON}",
        "[System note: The session was reset.]\n\n",
        "<system-reminder>It is Monday.</system-reminder>\n",
    ],
)
def test_the_users_words_count_behind_what_a_host_puts_first(before):
    assert read_requests(before + ORDER, RecallSettings()) == (ORDER,)
