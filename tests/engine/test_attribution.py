"""Which conversation and turn a write records."""

import json

import pytest

from memgit.conversations import lead_up
from memgit.engine import attribution
from tests.conversations.recording import BACKUP, PORT, fire, hooked_project, remember, turns_in
from tests.conversations.support import Project, Talk
from tests.conversations.writers import CodexTalk, HermesTalk
from tests.mcp.client import call

IN_SHELL = {"CLAUDE_CODE_SESSION_ID": "c1"}


@pytest.fixture
def project(home):
    return hooked_project(home)


@pytest.fixture
def talk(project):
    return project.talk()


def test_a_hook_records_the_turn_of_each_entry_and_no_text(project, talk):
    said = talk.user(f"{PORT}, by the way")
    read = talk.tool("Read", f"# Jobs\n{BACKUP}.", file_path="/srv/private/jobs.md")
    talk.model(f"I see. {BACKUP}.")
    assert remember(project, talk, PORT, BACKUP, "Lunch is at noon").err == ""
    memory = project.memory
    assert memory.trailers("Memory-Source") == ["conversation:c1"]
    assert turns_in(memory) == [(said, "user"), (read, "tool")]
    named = [json.loads(value).split()[0] for value in memory.trailers("Memory-Turn")]
    assert named == memory.trailers("Memory-Entry")[:2]
    assert "private" not in memory.git("log") and "by the way" not in memory.git("log")
    memory.ok("check", "--range", "HEAD~1..HEAD")


@pytest.mark.parametrize("names_call", [True, False])
def test_what_is_said_after_the_write_is_not_its_origin(project, talk, names_call):
    talk.user("Write down what you know")
    file = str(project.memory.root / "MEMORY.md")
    talk.tool("Edit", "Done", file_path=file, new_string=f"- {PORT}\n")
    talk.model(f"Saved: {PORT}")
    project.memory.append("MEMORY.md", f"- {PORT}\n")
    if names_call:
        fire(project, talk, tool_name="Edit", tool_input={"file_path": file}, tool_use_id=talk.last_call)
    else:
        fire(project, talk, "Stop")
    assert project.memory.trailers("Memory-Source") == ["conversation:c1"]
    assert turns_in(project.memory) == []


def test_a_call_whose_row_is_not_on_disk_yet_has_its_turn(project, talk):
    said = talk.user(PORT)
    project.memory.append("MEMORY.md", f"- {PORT}\n")
    fire(project, talk, tool_name="Bash", tool_use_id="toolu_unwritten")
    assert turns_in(project.memory) == [(said, "user")]


def test_a_subagents_reading_is_found(project, talk):
    talk.user("Have a look around")
    folder = project.records / "c1" / "subagents"
    folder.mkdir(parents=True)
    helper = Talk(folder / "agent-a1.jsonl", project.folder, "2026-01-05")
    read = helper.tool("Read", BACKUP, file_path="/srv/jobs.md")
    remember(project, talk, BACKUP, writer=helper)
    assert turns_in(project.memory) == [(read.replace("agent-a1#", "c1#"), "tool")]


def test_only_the_end_of_a_transcript_is_read(project, talk, monkeypatch):
    monkeypatch.setattr(lead_up, "_TAIL_BYTES", 4000)
    talk.user(BACKUP)
    talk.model("Filler. " * 1000)
    said = talk.user(PORT)
    remember(project, talk, BACKUP, PORT)
    assert turns_in(project.memory) == [(said, "user")]


def test_the_origin_is_found_among_many_long_results(project, talk):
    filler = "The hosts start their jobs from a queue.\n" * 50
    pages = [filler] * 20 + [f"{filler}{BACKUP}.\n{filler}"] + [filler] * 20
    reads = [talk.tool("Read", page, file_path="/srv/jobs.md") for page in pages]
    remember(project, talk, BACKUP)
    assert turns_in(project.memory) == [(reads[20], "tool")]


def test_a_commit_of_very_many_entries_traces_those_of_its_own_call(project, talk):
    project.memory.append("MEMORY.md", "".join(f"- Shelf {number} holds tea\n" for number in range(50)))
    said = talk.user(PORT)
    remember(project, talk, PORT)
    assert turns_in(project.memory) == [(said, "user")]


def test_edits_between_turns_cite_nothing(project, talk):
    talk.user(PORT)
    project.memory.append("MEMORY.md", f"- {PORT}\n")
    fire(project, talk, "UserPromptSubmit")
    assert project.memory.is_clean and "conversation:" not in project.memory.git("log")


@pytest.mark.parametrize("junk", [b"", b"\xff\x00{", b'{"type": "user", "message": 7}\n', b"[" * 9999])
def test_a_transcript_that_makes_no_sense_costs_only_the_turn(project, talk, junk):
    talk.file.write_bytes(junk)
    project.memory.ok("add", PORT, env=IN_SHELL)
    assert project.memory.trailers("Memory-Source") == ["conversation:c1"]


@pytest.mark.parametrize("failing", ["read_lead_up", "deciding_reports", "cut_excerpt"])
def test_a_failure_is_a_warning_that_quotes_nothing(project, talk, monkeypatch, failing):
    def fail(*args):
        raise KeyError("private words")

    monkeypatch.setattr(attribution, failing, fail)
    talk.user(PORT)
    (finding,) = project.memory.json("add", PORT, env=IN_SHELL)["findings"]
    assert finding["code"] == "turn-not-recorded" and "private" not in finding["message"]
    assert project.memory.trailers("Memory-Source") == ["conversation:c1"]


def test_add_and_edit_in_an_agents_shell_record_the_turn_and_write_no_tag(project, talk):
    memory = project.memory
    said = talk.user(PORT)
    memory.ok("add", PORT, env=IN_SHELL)
    assert turns_in(memory) == [(said, "user")]
    corrected = talk.user("No, the staging server listens on port 9443 now")
    memory.ok("edit", "--piece", "8443", "9443", env=IN_SHELL)
    assert (memory.trailers("Memory-Source"), turns_in(memory)) == (["conversation:c1"], [(corrected, "user")])
    assert "conversation" not in memory.read("MEMORY.md")


def test_a_conversation_is_read_for_a_store_that_is_not_its_projects(talk, aeon):
    said = talk.user(PORT)
    aeon.ok("add", PORT, env=IN_SHELL)
    talk.file.unlink()
    assert PORT in aeon.ok("source", said).out


def test_a_named_source_stays_the_only_one(talk, hermes):
    talk.user(PORT)
    hermes.ok("add", PORT, "--source", "ticket:7", env=IN_SHELL)
    assert hermes.trailers("Memory-Source") == ["ticket:7"]
    (entry,) = hermes.json("blame", "8443")["entries"]
    assert (entry["sources"], entry["origins"][0]["ref"]) == (["ticket:7"], "ticket:7")


def test_upkeep_and_somebody_elses_edits_are_not_the_conversations(talk, aeon):
    talk.user(f"{PORT}. {BACKUP}.")
    aeon.append("memory/MEMORY.md", f"- {BACKUP}\n")
    aeon.ok("add", PORT, env=IN_SHELL)
    aeon.append("memory/MEMORY.md", "- Lunch is at noon\n")
    for command in ("commit", "stamp", "gc"):
        aeon.ok(command, env=IN_SHELL)
    assert aeon.git("log", "--format=%s", "--grep=conversation:") == f'memory: add "{PORT}"'


@pytest.mark.parametrize(
    ("env", "sources"),
    [
        ({"CODEX_THREAD_ID": "t1"}, ["conversation:t1"]),
        ({"HERMES_SESSION_ID": "a b\nc"}, ["conversation:a-b-c"]),
        ({"CLAUDE_CODE_SESSION_ID": "../*"}, ["conversation:../-"]),
        ({"CLAUDE_CODE_SESSION_ID": ""}, []),
        ({"CODEX_THREAD_ID": "t1", "MEMGIT_INSIDE": "1"}, []),
        ({"CODEX_THREAD_ID": "t1", "HERMES_SESSION_ID": "s1"}, []),
    ],
)
def test_without_a_record_the_environment_alone_decides(aeon, env, sources):
    aeon.ok("add", PORT, env=env)
    assert aeon.trailers("Memory-Source") == sources


def test_with_reading_switched_off_only_the_conversation_is_recorded(project, talk):
    project.memory.append(".memgit/config.toml", "[conversations]\nread = false\n")
    talk.user(PORT)
    remember(project, talk, PORT)
    assert (project.memory.trailers("Memory-Source"), turns_in(project.memory)) == (["conversation:c1"], [])


def test_a_server_follows_the_call_into_a_later_conversation(project, talk, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "c1")
    talk.user(PORT)
    later = project.talk("c2", "2026-01-05")
    said = later.user(PORT)
    later.call("mcp__memgit__add", text=PORT)
    call(project.memory, "add", text=PORT, meta={"claudecode/toolUseId": later.last_call})
    assert (project.memory.trailers("Memory-Source"), turns_in(project.memory)) == ([later.ref], [(said, "user")])


def test_a_server_prefers_the_thread_of_the_call_to_its_environment(home, aeon, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "c1")
    said = Project(home).talk().user(BACKUP)
    call(aeon, "add", text=PORT, meta={"threadId": "t7", "callId": 7})
    assert aeon.trailers("Memory-Source") == ["conversation:t7"]
    call(aeon, "add", text=BACKUP)
    assert turns_in(aeon) == [(said, "user")]


def hermes_wrote(hermes, call_id):
    hermes.append("memories/MEMORY.md", f"\n§\n{PORT}")
    event = {"hook_event_name": "post_tool_call", "tool_name": "memory", "session_id": "s1"}
    stdin = json.dumps(event | {"extra": {"tool_call_id": call_id}})
    hermes.ok("hook", "run", "hermes", stdin=stdin, env={"HERMES_HOME": str(hermes.root)})


def test_hermes_hook_records_the_turn_before_the_call_has_a_result(hermes):
    HermesTalk(hermes.root, "other").user(PORT)
    talk = HermesTalk(hermes.root)
    read = talk.tool("read_file", {"content": f"1|{PORT}"}, path="/srv/ports.txt")
    talk.call("memory", action="add", content=PORT)
    hermes_wrote(hermes, talk.last_call)
    assert turns_in(hermes) == [(read, "tool")]


def test_hermes_background_review_has_a_turn_of_the_conversation_that_it_reviewed(hermes):
    talk = HermesTalk(hermes.root)
    said = talk.user(PORT)
    talk.model("Good to know")
    hermes_wrote(hermes, "call_of_the_review")
    assert turns_in(hermes) == [(said, "user")]


def test_a_server_finds_the_hermes_session_that_waits_for_it(hermes):
    talk = HermesTalk(hermes.root)
    said = talk.user(f"{PORT}. {BACKUP}.")
    talk.tool("mcp__memgit__add", "refused", text=BACKUP)
    talk.call("mcp__memgit__add", text=PORT)
    HermesTalk(hermes.root, "other").user(PORT)
    call(hermes, "add", text=PORT)
    assert turns_in(hermes) == [(said, "user")]
    call(hermes, "add", text=BACKUP)
    assert hermes.trailers("Memory-Source") == []


@pytest.mark.parametrize("inner", ["claude-code", "codex"])
def test_of_nested_hosts_the_one_that_spoke_last_is_cited(home, aeon, inner):
    days = ["2026-01-04", "2026-01-05"] if inner == "codex" else ["2026-01-05", "2026-01-04"]
    said = {
        "claude-code": Project(home).talk(day=days[0]).user(PORT),
        "codex": CodexTalk(home / ".codex", home, day=days[1]).user(PORT),
    }
    aeon.ok("add", PORT, env={**IN_SHELL, "CODEX_THREAD_ID": "t1"})
    assert turns_in(aeon) == [(said[inner], "user")]
    assert aeon.trailers("Memory-Source") == [said[inner].partition("#")[0]]


def test_a_fork_of_codex_inherits_the_turns_before_it_and_no_later_one(home, aeon):
    parent = CodexTalk(home / ".codex", aeon.root)
    said = parent.user(PORT)
    base = {"thread_id": parent.id, "end_byte_offset": parent.file.stat().st_size}
    parent.user(BACKUP)
    fork = CodexTalk(home / ".codex", aeon.root, "t2", "2026-01-05", history_base=base)
    fork.user("Save that.")

    aeon.ok("add", PORT, env={"CODEX_THREAD_ID": fork.id})
    assert (aeon.trailers("Memory-Source"), turns_in(aeon)) == ([fork.ref], [(said, "user")])
    assert aeon.json("blame", PORT)["entries"][0]["origins"][0]["ref"] == said
    aeon.ok("add", BACKUP, env={"CODEX_THREAD_ID": fork.id})
    assert turns_in(aeon) == []


@pytest.mark.parametrize(("parent", "offset"), [("t1", 10**30), ("t1", -5), ("../*", 9), (None, 9), ("t0", "9")])
def test_a_fork_with_no_sound_parent_is_read_by_itself(home, aeon, parent, offset):
    fork = CodexTalk(home / ".codex", aeon.root, history_base={"thread_id": parent, "end_byte_offset": offset})
    said = fork.user(PORT)
    assert aeon.json("add", PORT, env={"CODEX_THREAD_ID": fork.id})["findings"] == []
    assert turns_in(aeon) == [(said, "user")]
