"""The SDK's own client talks to the server: once through a real process, and otherwise in this one."""

import asyncio
import sys

import pytest

from memgit.mcp import tools
from tests.conversations.support import Project
from tests.mcp.client import call
from tests.support import MEMGIT, MEMORY, TODAY, TOKEN

mcp = pytest.importorskip("mcp")
LOG = "memory/logs/2026-01-19.md"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_an_agent_remembers_traces_and_undoes_over_stdio(aeon, mode):
    async def talk():
        words = [*MEMGIT[1:], "--root", str(aeon.root), "--today", TODAY, "mcp"]
        server = mcp.StdioServerParameters(command=MEMGIT[0], args=words, env=aeon.env())
        async with mcp.Client(mcp.stdio_client(server), mode=mode) as client:

            async def use(tool, **arguments):
                reply = await client.call_tool(tool, arguments)
                assert not reply.is_error, reply.content
                return reply.structured_content

            listed = {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools}
            assert " ".join(listed) == "search source blame verify add edit forget note undo flush gc more"
            assert [name for name, only_reads in listed.items() if only_reads] == [
                "search",
                "source",
                "blame",
                "verify",
                "more",
            ]
            ref = (await use("note", slug="deploy", text="Only port 8443 answered — twice."))["ref"]
            entry = (await use("add", text="Staging uses port 8443", sources=[ref]))["entry"]["id"]
            assert "Staging uses port 8443" in str(await use("search", query="staging"))
            assert "answered — twice" in (await use("source", ref=entry))["sections"][0]["text"]
            await use("note", slug="move", text="Moved staging from port 8443 to port 9443")
            assert [found["id"] for found in (await use("verify"))["entries"]] == [entry]
            await use("edit", entry=entry, text="Staging uses port 9443", reason="moved")
            assert aeon.trailers("Memory-Reason") == ["moved"]
            await use("edit", entry="uses", text="is on", piece=True)
            (blamed,) = (await use("blame", target="9443"))["entries"]
            assert [step["op"] for step in blamed["history"]] == ["edit", "edit", "add"]
            forgotten = await use("forget", entry="9443", reason="gone")
            assert (await client.call_tool("forget", {"entry": "9443"})).is_error
            await use("undo", target=forgotten["changes"][0]["commit"])

    asyncio.run(talk())
    assert aeon.ops() == ["note", "add", "note", "edit", "edit", "forget", "undo"]
    assert "Staging is on port 9443" in aeon.texts() and aeon.trailers("Memory-Actor") == ["mcp"]


def test_flush_asks_without_changing_anything_and_then_applies_the_answers(aeon, monkeypatch):
    monkeypatch.setenv("MEMGIT_JUDGE", "cmd:false")
    aeon.commit({LOG: "### deploy\n- The health check only answered on port 8443\n"})
    before = aeon.state()
    request = call(aeon, "flush")["request"]
    assert aeon.state() == before and "--answers" not in str(request["instructions"])
    (question,) = request["questions"]
    choice = next(name for name, says in request["kinds"][question["kind"]]["choices"].items() if "`text`" in says)
    item = {"text": "The health check answers on port 8443", "section": "Lessons Learned", "replaces": ""}
    answers = [{"id": question["id"], "choice": choice, "items": [item | {"source": "logs/2026-01-19#deploy"}]}]
    assert call(aeon, "flush", answers=answers)["open_questions"] == 0
    assert "port 8443 [source: logs/2026-01-19#deploy]" in aeon.read()
    assert "no question" in call(aeon, "flush", answers=answers, fails=True)["error"]["message"]
    assert call(aeon, "flush")["result"]["changes"] == []


def test_gc_asks_in_batches_and_takes_answers_to_any_of_them(hermes):
    animals = (
        "ant bat cat dog eel fox gnu hen ibis jay koi lynx mole newt owl pig quail ram seal toad vole wasp".split()
    )
    hermes.commit({"memories/MEMORY.md": "\n§\n".join(f"[2025-01-05][task] Feed the {name}" for name in animals)})
    first, second = call(hermes, "gc"), call(hermes, "gc", batch=2)
    assert (first["batches"], len(first["request"]["questions"])) == (2, 20)
    question = second["request"]["questions"][0]
    assert question not in first["request"]["questions"]
    done = call(hermes, "gc", answers=[{"id": question["id"], "choice": "remove", "items": []}])
    assert done["open_questions"] == first["open_questions"] - 1
    assert len(hermes.read("memories/MEMORY.md").split("§")) == len(animals) - 1


def test_secrets_and_stray_bytes_never_reach_the_agent(aeon):
    aeon.commit({LOG: f"### deploy\n- The relay é takes {TOKEN} ".encode() + b"\xff\n"})
    replies = [
        call(aeon, "search", query="relay"),
        call(aeon, "source", ref="logs/2026-01-19#deploy"),
        call(aeon, "flush"),
        call(aeon, "add", text=f"Use {TOKEN}", fails=True),
        call(aeon, "add", text=[TOKEN], fails=True),
    ]
    assert all("relay é takes" in str(reply) for reply in replies[:3]) and TOKEN not in str(replies)


@pytest.mark.parametrize(
    ("tool", "arguments", "says"),
    [
        ("add", {"text": "A fact", "dryrun": True}, "'dryrun' was unexpected"),
        ("add", {}, "'text' is a required"),
        ("add", {"text": "A fact", "sources": "pr:1"}, "sources: must have type array"),
        ("add", {"text": "A fact", "sources": ["logs/2026-01-19#nothing"]}, "logs/2026-01-19#nothing"),
        ("add", {"text": "A fact", "file": "../outside.md"}, "outside.md"),
        ("forget", {"entry": "Never push"}, "rule"),
        ("forget", {"entry": "Never push", "protected": True}, "'protected' was unexpected"),
        ("flush", {"since": "yesterday"}, "not a date"),
        ("gc", {"answers": [{"id": "q1"}]}, "is a required"),
        ("sync", {}, "not a tool"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(aeon, tool, arguments, says):
    aeon.append(MEMORY, "- [2026-01-01][rule] Never push on Fridays\n")
    assert says in call(aeon, tool, fails=True, **arguments)["error"]["message"]


def test_a_dry_run_changes_nothing_and_null_means_absent(aeon):
    before = aeon.state()
    assert call(aeon, "add", text="A fact", section=None, dry_run=True)["changes"][0]["commit"] is None
    assert aeon.state() == before
    assert all(("dry_run" in tool.schema["properties"]) == tool.writes for tool in tools.TOOLS)


def test_without_the_sdk_or_the_store_the_command_says_what_to_do(aeon, monkeypatch):
    assert "not a folder" in aeon.refused("--root", "missing", "mcp")
    monkeypatch.delitem(sys.modules, "memgit.mcp.server", raising=False)
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert "pip install" in aeon.refused("mcp")


def test_undo_is_no_way_around_a_rule_or_a_decision_of_the_users(aeon):
    aeon.ok("add", "[rule] Ask before deploying")
    assert call(aeon, "undo", target="HEAD", fails=True)["error"]["code"] == "protected"
    aeon.ok("allow", "s0123456789")
    aeon.ok("undo", "HEAD")
    assert call(aeon, "undo", target="HEAD", fails=True)["error"]["code"] == "protected"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("search", {"query": "relay"}),
        ("blame", {}),
        ("verify", {}),
        ("flush", {}),
        ("gc", {}),
        ("source", {"ref": "relay", "fails": True}),
        ("source", {"ref": "logs/2026-01-19#deploy", "fails": True}),
        ("forget", {"entry": "relay", "fails": True}),
    ],
)
def test_a_folder_without_memory_does_not_pass_for_a_healthy_store(box, tool, arguments):
    box.git("init", "-q")
    box.commit({"main.py": "print()\n"})
    assert "no memory was found" in str(call(box, tool, **arguments))


def test_a_search_that_only_misses_has_no_findings(aeon):
    assert call(aeon, "search", query="zeppelin") == {"results": []}


def test_a_search_covers_conversations_on_request(home):
    project = Project(home)
    project.memory.write({"MEMORY.md": "- The till listens on 7011\n"})
    ref = project.talk().user("The kiosk is on 7012")
    assert call(project.memory, "search", query="kiosk") == {"results": []}
    (hit,) = call(project.memory, "search", query="kiosk", conversations=True)["results"]
    assert (hit["ref"], hit["speaker"]) == (ref, "user")


def test_the_tools_work_on_the_instructions_of_a_code_repository(box):
    box.git("init", "-q")
    box.commit({"AGENTS.md": "- Build with `scripts/build.sh`\n- Indent with tabs\n", "scripts/build.sh": "make\n"})
    box.commit({"scripts/build.sh": None})
    assert [hit["path"] for hit in call(box, "search", query="tabs")["results"]] == ["AGENTS.md"]
    assert [entry["line"] for entry in call(box, "blame")["entries"]] == [1, 2]
    (broken,) = call(box, "verify")["entries"]
    call(box, "forget", entry=broken["id"])
    assert call(box, "flush")["result"]["findings"][0]["fix"].startswith("`verify` says")
    assert box.read("AGENTS.md") == "- Indent with tabs\n" and box.is_clean
