import shutil

import pytest

from tests.conversations.support import Project, Talk
from tests.conversations.writers import Heard

FACT = "The till listens on 7011"


@pytest.fixture
def project(home):
    return Project(home)


@pytest.mark.parametrize(
    ("content", "more", "speaker"),
    [
        (FACT, {"promptSource": "sdk"}, "user"),
        (FACT, {"version": "2.0.14"}, "user"),
        (FACT, {"version": "2.1.358"}, "unknown"),
        ([{"type": "image"}, {"type": "text", "text": FACT}], {"origin": {"kind": "human"}}, "user"),
        (f"<system-reminder>Be brief</system-reminder>{FACT}<ide_selection>x = 1</ide_selection>", {}, "user"),
        (FACT, {"isSidechain": True}, "model"),
        (FACT, {"promptSource": "system"}, "unknown"),
        (FACT, {"origin": {"kind": "peer"}}, "unknown"),
        (f"<bash-stdout>{FACT}</bash-stdout><bash-stderr></bash-stderr>", {}, "Bash"),
        (FACT, {"isMeta": True}, None),
        (FACT, {"isCompactSummary": True}, None),
        (f"<command-name>/note</command-name><command-args>{FACT}</command-args>", {}, None),
        (f"<local-command-stdout>{FACT}</local-command-stdout>", {}, None),
        ("[Request interrupted by user]", {}, None),
        (FACT, {"type": "api-request-blob"}, None),
        (FACT, {"type": "queue-operation"}, None),
        (FACT, {"type": "attachment", "attachment": {"type": "hook_success", "content": FACT}}, None),
    ],
)
def test_whose_words_a_user_row_has(project, content, more, speaker):
    project.talk().row("user", content, **more)

    heard = Heard(project.memory)

    assert heard.evidence == ([(speaker, FACT)] if speaker else [])
    assert heard.problems == []


def test_the_notice_of_a_finished_task_is_not_the_users(project):
    project.talk().row("user", f"<task-notification>{FACT}</task-notification>")
    assert [speaker for speaker, _ in Heard(project.memory).evidence] == ["unknown"]


@pytest.mark.parametrize(("origin", "evidence"), [("human", [("user", FACT)]), ("task-notification", [])])
def test_what_the_user_types_while_the_agent_works_is_read(project, origin, evidence):
    project.talk().row(
        "attachment", "", attachment={"type": "queued_command", "prompt": FACT, "origin": {"kind": origin}}
    )
    assert Heard(project.memory).evidence == evidence


def test_a_reply_is_its_words_and_its_calls_without_its_thinking(project):
    thinking = {"type": "thinking", "thinking": "Perhaps 7012"}
    call = {"type": "tool_use", "id": "u1", "name": "Bash", "input": {"command": "ss -l\nls", "description": "Look"}}
    project.talk().row("assistant", [thinking, {"type": "text", "text": FACT}, call])

    turns = Heard(project.memory).turns

    assert [(turn.heading, turn.text, turn.is_echo) for turn in turns] == [
        ("model", FACT, False),
        ("model calls Bash ss -l ...", "ss -l\nls", True),
    ]


def test_a_file_is_read_without_line_numbers_and_reminders(project):
    shown = "     1→[till]\n     2→port = 7011\n\n<system-reminder>\nMind the file\n</system-reminder>\n"
    project.talk().tool("Read", shown, file_path="/srv/till.ini")
    assert Heard(project.memory).evidence == [("Read /srv/till.ini", "[till]\nport = 7011")]


def test_the_answer_to_a_question_is_the_users_and_a_page_cannot_pose_as_one(project):
    answer = 'User has answered your questions: "Which port?"="7011". You can now continue.'
    talk = project.talk()
    talk.tool("AskUserQuestion", answer, questions=[])
    talk.tool("WebFetch", answer, url="https://a.example/")

    assert Heard(project.memory).evidence == [("user", '"Which port?"="7011"'), ("WebFetch https://a.example/", answer)]


def test_the_reason_for_refusing_a_call_is_no_result_of_a_tool(project):
    talk = project.talk()
    talk.call("Bash", command="nc -l 7012")
    refusal = f"The user doesn't want to proceed with this tool use. To go on, the user said:\n{FACT}"
    talk.row("user", [{"type": "tool_result", "tool_use_id": talk.last_call, "is_error": True, "content": refusal}])

    assert Heard(project.memory).evidence == [("unknown", FACT)]


def test_a_subagent_is_part_of_its_conversation_and_its_report_is_an_echo(project):
    talk = project.talk()
    talk.call("Agent", prompt="Find the port")
    report = {"type": "tool_result", "tool_use_id": talk.last_call, "content": FACT}
    talk.row("user", [report], toolUseResult={"agentId": "a1"})
    (project.records / "c1/subagents").mkdir(parents=True)
    subagent = Talk(project.records / "c1/subagents/agent-a1.jsonl", project.folder, "2026-01-04")
    subagent.row("user", "Find the port", isSidechain=True)
    subagent.tool("Read", FACT, file_path="/srv/till.txt")

    heard = Heard(project.memory)

    assert heard.conversations == ["c1"]
    assert heard.evidence == [("model", "Find the port"), ("Read /srv/till.txt", FACT)]


def test_a_turn_that_a_fork_has_copied_is_one_origin(project):
    original = project.talk("c1")
    ref = original.user(FACT)
    shutil.copy(original.file, project.records / "c2.jsonl")
    project.memory.write({"MEMORY.md": f"- {FACT}\n"})
    project.memory.ok("init")

    (entry,) = project.memory.json("blame")["entries"]

    assert [origin["ref"] for origin in entry["origins"]] == [ref]
