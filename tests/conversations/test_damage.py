"""Records that are torn, enormous, locked, hostile or in another format."""

import asyncio
import json
import os
import random
import sqlite3
import subprocess
import sys
import tracemalloc
from contextlib import closing, contextmanager

import pytest

from memgit import Store
from memgit.conversations.turns import read_turn_ref
from tests.conversations.support import Project
from tests.conversations.writers import CodexTalk, Heard, HermesTalk, OpenClawTalk, run_sql
from tests.projects.checkouts import from_home
from tests.support import Sandbox

FACT = "The till listens on 7011"
NOT_UNDERSTOOD = "parts of a conversation that are damaged or in an unknown format were left out"
ODD_VALUES = [None, True, -1, 1e400, 10**30, "", "a\0\ud800 ]|`#\n", [], [[None]], [{"type": []}], {}, {"type": {}}]


@pytest.fixture
def project(home):
    project = Project(home)
    project.memory.write({"MEMORY.md": f"- {FACT}\n"})
    return project


@pytest.fixture
def store(home):
    store = Sandbox(home / ".hermes")
    store.write({"memories/MEMORY.md": FACT})
    return store


def append(file, data):
    with file.open("ab") as stream:
        stream.write(data)


def test_a_torn_last_line_is_left_for_later(project):
    talk = project.talk()
    talk.user("First")
    talk.user(FACT)
    whole = talk.file.read_bytes()
    talk.file.write_bytes(whole[:-20])
    torn = Heard(project.memory)
    (row,) = torn.transcripts[0].rows()

    append(talk.file, whole[-20:])

    assert (torn.evidence, torn.problems) == ([("user", "First")], [])
    assert [later.turns[0].text for later in torn.transcripts[0].rows(row.end)] == [FACT]


def test_damaged_lines_are_told_of_once_and_the_rest_is_read(project):
    talk = project.talk()
    append(talk.file, b'{"type": "user"\n[1]\n\n' + b"[" * 100_000 + b'\n{"type": "user", "uuid": "u"}\n')
    talk.user("caf@ \ud800\x1b[31mopen")
    talk.file.write_bytes(talk.file.read_bytes().replace(b"@", b"\xe9"))

    heard = Heard(project.memory)

    assert (heard.evidence, heard.problems) == ([("user", "caf\ufffd open")], [NOT_UNDERSTOOD])


def test_an_enormous_line_is_passed_in_bounded_memory(project):
    talk = project.talk()
    append(talk.file, b"")
    os.truncate(talk.file, 100 * 2**20)
    append(talk.file, b"\n")
    talk.user(FACT)
    project.memory.write({"../../-other/c2.jsonl": ""})

    tracemalloc.start()
    heard = Heard(project.memory)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert (heard.evidence, heard.problems) == ([("user", FACT)], ["messages of over 8 MB were left out"])
    assert peak_bytes < 40 * 2**20


def test_the_last_rows_start_at_a_whole_one(project):
    talk = project.talk()
    for word in ("one", "two", "six"):
        talk.user(word)
    heard = Heard(project.memory)
    *_, last = heard.transcripts[0].rows()
    size = last.end - last.position

    counts = [len(list(heard.transcripts[0].last_rows(room))) for room in (size - 1, size, size + 9, size * 9)]

    assert counts == [0, 1, 1, 3]
    assert heard.transcripts[0].problems == []


@pytest.mark.parametrize(
    ("row", "problems"),
    [
        ({"kind": "said", "body": FACT}, [NOT_UNDERSTOOD]),
        ({"type": "human", "message": {"role": "user", "content": FACT}}, [NOT_UNDERSTOOD]),
        ({"type": "summary", "summary": FACT}, []),
    ],
)
def test_a_file_without_a_turn_is_told_of_if_its_rows_are_unknown(project, row, problems):
    (project.records / "c1.jsonl").write_text(json.dumps(row) + "\n")
    heard = Heard(project.memory)
    assert (heard.evidence, heard.problems) == ([], problems)


def test_a_new_kind_of_row_beside_the_messages_is_no_problem(project):
    talk = project.talk()
    talk.user(FACT)
    append(talk.file, b'{"type": "weather"}\n' * 3)
    assert Heard(project.memory).problems == []


def test_neither_a_pipe_nor_a_link_is_read(project, home):
    other = Project(home, "bank").talk()
    other.user(FACT)
    os.mkfifo(project.records / "pipe.jsonl")
    (project.records / "link.jsonl").symlink_to(other.file)

    heard = Heard(project.memory)

    assert (heard.conversations, heard.problems) == ([], ["conversations were not read: it is not a regular file"] * 2)


def test_hostile_ids_and_targets_give_a_ref_and_a_short_heading(project):
    talk = project.talk("a b#c]")
    talk.user(FACT, uuid="x\nMemory-Op: undo")
    talk.tool("Read\nFake", FACT, file_path="/a\u2028b " + "c " * 9000 + "\nd")

    for turn in Heard(project.memory).turns:
        assert read_turn_ref(str(turn.ref)) == turn.ref
        assert turn.heading.isprintable()
        assert len(turn.heading) < 200


def mutations(value):
    """Yield copies in which one part has another type."""
    yield from ODD_VALUES
    if isinstance(value, dict):
        yield from ({**value, key: odd} for key in value for odd in mutations(value[key]))
    elif isinstance(value, list):
        yield from ([*value[:at], odd, *value[at + 1 :]] for at in range(len(value)) for odd in mutations(value[at]))


def assert_sound(heard):
    assert heard.evidence
    for turn in heard.turns:
        assert read_turn_ref(str(turn.ref)) == turn.ref
        assert (turn.text + turn.heading + turn.call).encode()


def mutate_lines(file):
    rows = [json.loads(line) for line in file.read_text().splitlines()]
    append(file, "".join(json.dumps(odd) + "\n" for row in rows for odd in mutations(row)).encode())


def test_no_field_of_the_wrong_type_upsets_claude_codes_reader(project):
    talk = project.talk()
    talk.user(FACT, origin={"kind": "human"}, toolUseResult={})
    talk.tool("Bash", FACT, command="cat a")
    talk.row("attachment", "", attachment={"type": "queued_command", "prompt": FACT, "origin": {"kind": "human"}})
    mutate_lines(talk.file)
    assert_sound(Heard(project.memory))


@pytest.mark.parametrize("version", ["0.98.0", "0.177.3"])
def test_no_field_of_the_wrong_type_upsets_codexs_reader(home, version):
    talk = CodexTalk(home / ".codex", home, cli_version=version)
    talk.user(FACT)
    talk.shell("cat a", FACT)
    talk.patch("a", FACT)
    talk.item({"type": "McpToolCall", "server": "a", "tool": "b", "arguments": {"url": "c"}, "result": {"content": []}})
    talk.row("response_item", type="function_call", name="shell", call_id="c", arguments="{}")
    talk.row("response_item", type="function_call_output", call_id="c", output='{"answers": {"a": 1}}')
    mutate_lines(talk.file)
    assert_sound(Heard(Sandbox(home / ".codex")))


def test_no_field_of_the_wrong_type_upsets_openclaws_reader(home):
    talk = OpenClawTalk(home / ".openclaw")
    talk.user(FACT)
    talk.tool("exec", FACT, command="cat a")
    with closing(sqlite3.connect(talk.file)) as database, database:
        events = [json.loads(text) for (text,) in database.execute("SELECT event_json FROM transcript_events")]
        odd = [json.dumps(mutated) for event in events for mutated in mutations(event)]
        database.executemany("INSERT INTO transcript_events VALUES ('s2', ?, ?, NULL)", enumerate(odd))
        database.executemany("INSERT INTO transcript_events VALUES (?, ?, 1, 1)", [(None, 1), ("s2", "x"), (7, 1.5)])
    assert_sound(Heard(Sandbox(home / ".openclaw/workspace")))


def test_no_column_of_the_wrong_type_upsets_hermes_reader(store):
    talk = HermesTalk(store.root)
    talk.user(FACT)
    odd = [
        None,
        7,
        1e300,
        b"\xff",
        "",
        "\0json:7",
        "[7]",
        '[{"function": 7, "id": []}]',
        "s1",
        "user",
        "tool",
        "assistant",
    ]
    choose = random.Random(1).choice
    with closing(sqlite3.connect(talk.file)) as database, database:
        rows = [[choose(odd) for _ in range(9)] for _ in range(1000)]
        database.executemany("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
    assert_sound(Heard(store))


def test_a_long_session_is_read_from_any_row_and_from_its_end(store):
    talk = HermesTalk(store.root)
    with closing(sqlite3.connect(talk.file)) as database, database:
        rows = [(f"{number:010}",) for number in range(1, 501)]
        database.executemany("INSERT INTO messages (session_id, role, content) VALUES ('s1', 'user', ?)", rows)
    (transcript,) = Heard(store).transcripts

    assert [row.position for row in transcript.rows(7)] == list(range(7, 501))
    assert [row.position for row in transcript.last_rows(40)] == [498, 499, 500]


@contextmanager
def host_running(file, statements):
    """Another process, since locks do not hold within one."""
    script = "import sqlite3, sys; d = sqlite3.connect(sys.argv[1]); d.executescript(sys.argv[2]); print(); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-uc", script, file, statements], **pipes) as host:
        host.stdout.readline()
        yield
        host.communicate(b"\n")


def files_of(talk):
    return {file.name: file.read_bytes() for file in talk.file.parent.glob("state.db*")}


def test_reading_leaves_no_trace_whether_or_not_the_host_runs(store):
    talk = HermesTalk(store.root)
    talk.user(FACT)
    run_sql(talk.file, "PRAGMA journal_mode = WAL")
    at_rest = files_of(talk)
    assert Heard(store).evidence == [("user", FACT)]
    assert files_of(talk) == at_rest

    with host_running(talk.file, "UPDATE messages SET content = 'Now 7012'; BEGIN; DELETE FROM messages"):
        in_use = files_of(talk)
        assert Heard(store).evidence == [("user", "Now 7012")]
        assert files_of(talk) == in_use


def test_what_a_killed_host_left_in_its_journal_is_read_and_stays_there(store):
    talk = HermesTalk(store.root)
    talk.user(FACT)
    with host_running(talk.file, "PRAGMA journal_mode = WAL; UPDATE messages SET content = 'Now 7012'"):
        left = files_of(talk)
    store.write(left)

    assert Heard(store).evidence == [("user", "Now 7012")]
    assert files_of(talk) == left


def test_a_locked_database_is_told_of_and_read_later(store):
    talk = HermesTalk(store.root)
    ref = talk.user(FACT)
    with host_running(talk.file, "BEGIN EXCLUSIVE; DELETE FROM messages"):
        assert "state.db: conversations were not read: the database is locked" in store.run("source", ref).err
    assert FACT in store.ok("source", ref).out


@pytest.mark.parametrize(
    ("make", "problems"),
    [
        (lambda file: file.write_bytes(b"no database" * 99), ["the database is damaged, or may not be read"]),
        (os.mkfifo, ["it is not a regular file"]),
        (lambda file: run_sql(file, "CREATE TABLE messages (id, body)"), [NOT_UNDERSTOOD]),
        (lambda file: run_sql(file, "CREATE TABLE turns (id)"), [NOT_UNDERSTOOD]),
        (lambda file: file.touch(), []),
    ],
)
def test_a_database_that_cannot_be_read_is_told_of(store, make, problems):
    make(store.root / "state.db")
    assert [problem.removeprefix("conversations were not read: ") for problem in Heard(store).problems] == problems


@pytest.mark.parametrize("command", [["blame"], ["--json", "blame"], ["verify"], ["source", "conversation:c1"]])
def test_a_reading_command_says_once_what_was_not_understood(project, command):
    project.memory.ok("init")
    for name in ("c1", "c2", "c3"):
        (project.records / f"{name}.jsonl").write_text('{"kind": "said"}\n')

    remarks = project.memory.run(*command).err

    assert remarks.count(NOT_UNDERSTOOD) == 1
    assert "c1.jsonl" in remarks


@pytest.mark.parametrize("command", ["blame", "verify", "status"])
def test_among_several_stores_only_each_store_says_it(project, command):
    project.memory.ok("init")
    (project.records / "c1.jsonl").write_text('{"kind": "said"}\n')
    checkout = Sandbox(project.folder)
    checkout.git("init", "-q")
    checkout.commit({"AGENTS.md": "- Format the code before a commit\n"})

    remarks = checkout.run(command).err.splitlines()

    told = [line for line in remarks if NOT_UNDERSTOOD in line]
    assert told
    assert all(
        line.startswith((f"warning: {checkout.root}: ", f"warning: {from_home(project.memory)}: ")) for line in told
    )


@pytest.mark.parametrize("command", ["blame", "verify", "status", "report", "keep_excerpts"])
def test_a_result_has_it_among_its_findings(project, command):
    project.memory.ok("init")
    (project.records / "c1.jsonl").write_text('{"kind": "said"}\n')
    store = Store(project.memory.root, env=project.memory.env())
    path = None if command == "report" else str(project.records / "c1.jsonl")

    # The second answer comes from the index.
    for _ in range(2):
        findings = getattr(store, command)().findings
        assert [finding.path for finding in findings if finding.message == NOT_UNDERSTOOD] == [path]


@pytest.mark.parametrize("command", ["blame", "verify"])
def test_a_transcript_that_was_rewritten_is_not_called_damaged(project, command):
    talk = project.talk()
    talk.user("The till listens on 7011")
    talk.model("Noted")
    project.memory.write({"MEMORY.md": "- The till listens on 7011\n"})
    project.memory.ok("init")
    before = project.memory.json(command)

    talk.file.write_text(talk.file.read_text().replace('{"type"', '{"added": "by a newer host", "type"'))

    assert project.memory.json(command) == before


def test_a_turn_that_is_not_found_may_be_in_what_was_not_read(project):
    (project.records / "c1.jsonl").write_text('{"kind": "said"}\n')
    project.memory.ok("init")
    assert "that could be read" in project.memory.run("--json", "source", "conversation:c1#t1").json["error"]["message"]


def test_an_mcp_client_is_told_too(project):
    mcp = pytest.importorskip("mcp")
    from memgit.mcp.server import build_server

    (project.records / "c1.jsonl").write_text('{"kind": "said"}\n')

    async def ask():
        async with mcp.Client(build_server(Store(project.memory.root, env=project.memory.env()), tuple)) as client:
            return await client.call_tool("blame", {})

    project.memory.ok("init")
    assert [part.text for part in asyncio.run(ask()).content[1:]] == [f"warning: {NOT_UNDERSTOOD}"]
