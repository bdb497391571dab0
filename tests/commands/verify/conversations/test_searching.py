"""A transcript is read through once, and after that only where it has grown."""

import pytest

from memgit.commands.verify import examining
from memgit.conversations.jsonl import JsonlTranscript
from tests.commands.verify.conftest import verified
from tests.commands.verify.conversations.cases import PORT
from tests.commands.verify.conversations.conftest import remember, say

MOVED = "Staging moved from port 8443 to 9443."
TOOL_CALLS = ["tool: all is well"] * 200


@pytest.fixture
def talk(project):
    remember(project, PORT)
    return project.talk(day="2026-01-10")


@pytest.fixture
def parsed(monkeypatch):
    """Each row that is parsed."""
    records = []
    turns_of = JsonlTranscript._turns_of
    monkeypatch.setattr(JsonlTranscript, "_turns_of", lambda self, row: records.append(row) or turns_of(self, row))
    return records


def verdict(project):
    return verified(project.memory)["verdict"]


def test_a_reply_is_understood_without_the_rows_between_it_and_its_question(project, talk, parsed):
    say(talk, "Which port is staging on?", *TOOL_CALLS, "model: 8443.")
    assert verdict(project) == "unknown"
    parsed.clear()

    say(talk, "nope, 9443")

    assert verdict(project) == "stale"
    assert len(parsed) < 20


def test_a_new_turn_takes_back_one_that_was_read_before(project, talk):
    say(talk, MOVED, "model: Noted.")
    assert verdict(project) == "stale"

    say(talk, "scratch that")

    assert verdict(project) == "unknown"


def test_a_rewritten_transcript_is_read_again(project, talk):
    say(talk, "Hello there.", "Nothing much happened at the seaside.", "Goodbye.")
    assert verdict(project) == "unknown"

    talk.file.write_text(talk.file.read_text().replace("Nothing much happened at the seaside.", MOVED))

    assert verdict(project) == "stale"


def test_a_damaged_row_is_told_of_again_but_not_read_again(project, talk, parsed):
    say(talk, *TOOL_CALLS)
    with talk.file.open("a") as stream:
        stream.write("{torn\n")
    say(talk, MOVED)
    first = project.memory.ok("verify")
    parsed.clear()

    second = project.memory.ok("verify")

    assert (second.out, second.err) == (first.out, first.err)
    assert "damaged" in second.err
    assert len(parsed) < 20


def test_status_reads_the_new_rows_of_a_long_transcript(project, talk, monkeypatch):
    monkeypatch.setattr(examining, "_MAX_BYTES_TO_COUNT", 1000)
    say(talk, *TOOL_CALLS)
    project.memory.ok("verify")

    say(talk, MOVED)

    assert project.memory.json("status")["verdicts"]["stale"] == 1
