import json

import pytest

from tests.conversations.writers import CodexTalk, Heard
from tests.support import Sandbox

FACT = "The till listens on 7011"


@pytest.fixture
def codex(home):
    store = Sandbox(home / ".codex")
    store.write({"memories/memory_summary.md": "v1\n"})
    return store


def test_each_item_is_one_turn_with_its_speaker(codex, home):
    talk = CodexTalk(codex.root, home)
    talk.row("response_item", type="message", role="user", content=[{"text": "<environment_context/>"}])
    refs = [talk.user("Which port?"), talk.shell("cat till.ini", "port = 7011\n")]
    result = {"content": [{"type": "text", "text": "Tills use 70xx"}]}
    refs.append(talk.item({"type": "McpToolCall", "server": "wiki", "tool": "get", "arguments": {}, "result": result}))
    talk.row("response_item", type="function_call_output", call_id="c9", output="port = 7011")
    talk.item({"type": "Reasoning"})
    talk.patch(codex.root / "memories/MEMORY.md", FACT)
    refs.append(talk.model(FACT))

    heard = Heard(codex)

    assert heard.evidence == [
        ("user", "Which port?"),
        ("Bash cat till.ini", "port = 7011"),
        ("mcp__wiki__get", "Tills use 70xx"),
        ("model", FACT),
    ]
    assert [str(turn.ref) for turn in heard.turns if not turn.is_echo] == refs
    assert [turn.tool for turn in heard.turns if turn.is_call and FACT in turn.text] == ["apply_patch"]
    assert heard.problems == []


def test_what_an_editor_or_the_host_adds_to_a_prompt_is_left_out(codex, home):
    talk = CodexTalk(codex.root, home)
    talk.user(f"# Context from my IDE setup:\n## Open tabs: a.py\n## My request for Codex:\n{FACT}")
    talk.user("<subagent_notification>Use 7012</subagent_notification>")
    assert Heard(codex).evidence == [("user", FACT)]


@pytest.mark.parametrize(
    ("meta", "speaker"),
    [
        ({"source": {"subagent": {}}}, "model"),
        ({"thread_source": "subagent"}, "model"),
        ({"thread_source": "x"}, "unknown"),
    ],
)
def test_a_thread_that_the_user_did_not_begin_has_none_of_their_words(codex, home, meta, speaker):
    CodexTalk(codex.root, home, **meta).user(FACT)
    assert Heard(codex).evidence == [(speaker, FACT)]


def test_a_forks_copy_of_a_turn_is_an_echo(codex, home):
    CodexTalk(codex.root, home, "t1").user(FACT)
    CodexTalk(codex.root, home, "t2").user(FACT, thread_id="t1")
    assert [turn.conversation for turn in Heard(codex).turns if not turn.is_echo] == ["t1"]


def test_the_answer_to_a_question_is_the_users(codex, home):
    talk = CodexTalk(codex.root, home)
    talk.row("response_item", type="function_call", name="request_user_input", call_id="c1", arguments="{}")
    answers = json.dumps({"answers": {"till_port": {"answers": ["7011"]}}})
    talk.row("response_item", type="function_call_output", call_id="c1", output=answers)
    assert Heard(codex).evidence == [("user", "till port: 7011")]


def test_an_older_rollout_is_read_from_its_events_and_calls(codex, home):
    talk = CodexTalk(codex.root, home, cli_version="0.98.0")
    talk.row("event_msg", type="user_message", message="Which port?")
    talk.row("response_item", type="function_call", name="exec_command", call_id="c1", arguments='{"cmd": "ss -l"}')
    talk.row("response_item", type="function_call_output", call_id="c1", output="*:7011")
    talk.row("event_msg", type="agent_message", message=FACT)
    assert Heard(codex).evidence == [("user", "Which port?"), ("exec_command ss -l", "*:7011"), ("model", FACT)]


def test_a_rollout_whose_items_have_gone_elsewhere_is_not_passed_over_in_silence(codex, home):
    talk = CodexTalk(codex.root, home)
    talk.row("event_msg", type="entry_done", entry={"said": FACT})
    talk.row("response_item", type="message", role="assistant", content=[])
    assert Heard(codex).problems == ["parts of a conversation that are damaged or in an unknown format were left out"]


def test_a_conversation_that_was_cut_short_is_no_problem(codex, home):
    CodexTalk(codex.root, home).row("event_msg", type="task_started")
    assert Heard(codex).problems == []


@pytest.mark.parametrize("root", ["", "memories"])
def test_a_home_has_all_its_conversations_and_the_archived_ones(codex, home, root):
    CodexTalk(codex.root, home / "one", "t1")
    CodexTalk(codex.root, home / "two", "t2", folder="archived_sessions")
    assert Heard(Sandbox(codex.root / root)).conversations == ["t1", "t2"]
