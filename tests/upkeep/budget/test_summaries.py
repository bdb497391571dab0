"""The line that a judge leaves behind for a long entry."""

from datetime import date

import pytest

import memgit
from tests.agents.judge import answer
from tests.support import MEMORY

STORY = "and the story of it goes on and on, " * 9 + "to the end"
WARNING = f"Drain the dock at night, {STORY}, but never with a boat inside"


def flush(store, *rules):
    """Return the result, and the entries that the judge was asked to sum up in each round."""
    rounds = []

    def judge(request):
        questions = [question for question in request["questions"] if question["kind"] == "summary"]
        rounds.append([question["evidence"]["entry"] for question in questions])
        return answer(request, rules)

    api = memgit.Store(store.root, today=date.fromisoformat(store.today), env=store.env())
    return api.flush(force=True, judging=memgit.Judging(judge)), [asked for asked in rounds if asked]


@pytest.mark.parametrize(
    ("text", "summary", "is_used"),
    [
        (WARNING, "Drain the dock at night, but never with a boat inside", True),
        (WARNING, "Drain the dock at night", False),
        (WARNING, "Never drain the dock at night", False),
        (f"Drain the dock, {STORY}, unless it rains", "Drain the dock", False),
        (f"The dock drains, {STORY}. The gauge is not accurate", "The dock drains by the gauge", False),
        (f"50 boats by May, {STORY} — EXCEEDED", "50 boats by May", False),
        (f"50 boats by May, {STORY} — EXCEEDED", "50 boats by May: exceeded", True),
        (f"50 boats by May, {STORY}", "50 boats by May: done", False),
    ],
)
def test_a_summary_must_keep_each_warning_condition_denial_and_status(aeon, text, summary, is_used):
    aeon.commit({MEMORY: f"## Dock\n- {text}\n"})
    result, _ = flush(aeon, ["summary", "", "summary", {"text": summary}])
    assert (f"- {summary} (see `memory/topics/dock.md`)" if is_used else f"- {text}\n") in aeon.read()
    assert any(finding.code == "answer-rejected" for finding in result.findings) != is_used


def test_a_summed_up_row_keeps_its_identifiers(aeon):
    aeon.commit({MEMORY: f"## Work\n| Date | Notes |\n|---|---|\n| 2026-01-05 | Tide tables, {STORY}. PR #41 |\n"})
    flush(aeon, ["summary", "", "summary", {"text": "Tide tables"}])
    assert "| 2026-01-05 | Tide tables; PR #41 (see `memory/topics/work.md`) |" in aeon.read()


def test_an_entry_that_the_judge_left_whole_is_not_asked_about_the_next_day(aeon):
    aeon.commit({MEMORY: f"## Dock\n- {WARNING}\n"})
    assert flush(aeon, ["summary", "", "cut"])[1] == [[WARNING]]
    assert WARNING in aeon.read()
    aeon.today = "2026-01-21"
    assert flush(aeon, ["summary", "", "cut"])[1] == []


def test_the_judge_is_not_asked_about_what_the_run_wrote_or_what_moves_whole(aeon):
    done = "".join(f"- Survey {number}, {STORY}\n" for number in range(3))
    settings = "[budget]\nmax_bytes = 600\n"
    aeon.commit({MEMORY: f"## Completed\n{done}- [rule] {'Be kind. ' * 30}\n", ".memgit/config.toml": settings})
    assert flush(aeon, ["summary", "", "cut"])[1] == []

    aeon.commit({".memgit/config.toml": ""})
    aeon.ok("note", "dock", f"Lesson: {WARNING}")
    assert flush(aeon, ["summary", "", "cut"])[1] == []
    assert WARNING in aeon.read()
    assert flush(aeon, ["summary", "", "cut"])[1] == []
