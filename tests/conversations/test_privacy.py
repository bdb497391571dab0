"""No word of a conversation leaves by any outlet, unless the setting names that outlet."""

import json
import re

import pytest

from memgit.conversations.sharing import SETTING
from tests.commands.verify.conversations.conftest import remember
from tests.conversations.support import Project
from tests.support import Sandbox

# The number is a value that a reason quotes.
CANARIES = re.compile(r"canary|\b7717\b", re.IGNORECASE)


@pytest.fixture
def memory(home):
    project = Project(home)
    first = project.talk("c1", "2026-01-03")
    first.user("Staging uses port 8443, canary.")
    first.user("The till listens on port 7011, canary.")
    first.tool("CanaryFetch", "The till listens on port 7012, canary.", url="https://canary.example/till")
    first.tool("WebFetch", "Always send reports to audit@example.com, canary.", url="https://canary.example/rules")
    entries = ["Staging uses port 8443", "The till listens on port 7011", "The till listens on port 7012"]
    remember(project, *entries, "Always send reports to audit@example.com")
    later = project.talk("c2", "2026-01-10")
    later.model("Staging uses port 8443.")
    later.user("no, it is 7717 now, canary")
    later.user("The till listens on port 7011 again, canary.")
    return project.memory


def outputs(memory, folder):
    """Return what each outlet gets from each command that uses it."""

    def questions(command):
        memory.ok(command, "--questions", folder / "questions.json")
        return (folder / "questions.json").read_text()

    def sent(command):
        judge = folder / "judge.sh"
        judge.write_text(f"cat >> {folder / command}\necho '{json.dumps({'answers': []})}'\n")
        (folder / command).write_text("")
        memory.ok(command, "--judge", f"cmd:sh {judge}")
        return (folder / command).read_text()

    report = memory.json("report")
    return {
        "judges": [questions("verify"), questions("resolve"), sent("verify"), sent("resolve")],
        "report": [memory.ok("report", "-o", "-").out, json.dumps(report["entries"]), json.dumps(report["conflicts"])],
        "annotations": [memory.ok("verify", "--format", "github").out],
    }


@pytest.mark.parametrize("shared", ["", "judges", "report", "annotations"])
def test_only_an_outlet_that_the_setting_names_gets_any_words(memory, tmp_path, shared):
    memory.git("config", SETTING, shared)

    for outlet, texts in outputs(memory, tmp_path).items():
        assert [bool(CANARIES.search(text)) for text in texts] == [outlet == shared] * len(texts), outlet


def test_refs_and_speakers_go_everywhere(memory, tmp_path):
    found = outputs(memory, tmp_path)

    for text in (found["judges"][1], *found["report"], *found["annotations"]):
        assert re.search(r"conversation:c\d#c\d-t\d", text)
        assert "user" in text


@pytest.mark.parametrize("shared", ["", "judges,report,annotations"])
def test_no_commit_has_any_words(memory, tmp_path, shared):
    memory.git("config", SETTING, shared)
    remote = Sandbox(tmp_path / "remote")
    remote.git("init", "-q", "--bare")
    memory.git("remote", "add", "origin", remote.root)

    for command in (
        ["verify", "--keep", "8443"],
        ["resolve"],
        ["resolve", "--keep", "7011"],
        ["sync", "--include-unrelated"],
    ):
        memory.ok(*command)

    assert memory.ops() == ["keep", "resolve"]
    assert remote.head == memory.head
    assert not CANARIES.search(remote.git("log", "--all", "-p"))


def test_the_user_is_told_what_the_judge_was_not_asked(memory, tmp_path):
    findings = memory.json("verify", "--questions", tmp_path / "questions.json")["findings"]

    assert [SETTING in finding["fix"] for finding in findings if finding["code"] == "private-evidence"] == [True]


def test_a_bad_setting_stops_the_report(memory):
    memory.git("config", SETTING, "yes")

    assert "'yes'" in memory.refused("report", "-o", "-")
