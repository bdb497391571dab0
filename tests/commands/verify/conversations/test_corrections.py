import pytest

from tests.commands.verify.conftest import verified
from tests.commands.verify.conversations.cases import CONFIRMATIONS, CORRECTIONS, TRAPS
from tests.commands.verify.conversations.conftest import say


def after(project, entry, turns):
    say(project.talk(day="2026-01-10"), *turns)
    project.memory.git("init", "-q")
    project.memory.commit({"MEMORY.md": f"- {entry}\n"}, day="2026-01-05")
    return verified(project.memory)


@pytest.mark.parametrize("case", CORRECTIONS, ids=lambda case: case[-1][:40])
def test_a_correction_makes_an_entry_possibly_stale(project, case):
    entry = after(project, case[0], case[1:])

    assert (entry["verdict"], entry["certain"], entry["fix"]) == ("stale", False, None)
    assert entry["evidence"][0]["speaker"] == "user"


@pytest.mark.parametrize("case", TRAPS, ids=lambda case: case[-1][:40])
def test_what_only_looks_like_a_correction_makes_nothing_stale(project, case):
    entry = after(project, case[0], case[1:])

    assert entry["verdict"] != "stale", entry["reason"]


@pytest.mark.parametrize("case", CONFIRMATIONS, ids=lambda case: case[-1][:40])
def test_the_users_own_words_support_an_entry(project, case):
    entry = after(project, case[0], case[1:])

    assert (entry["verdict"], entry["reason"]) == ("supported", "last confirmed on 2026-01-10")
    assert entry["evidence"][0]["speaker"] == "user"


def test_a_correction_counts_again_once_its_fix_is_undone(project):
    entry, *turns = CORRECTIONS[0]
    stale = after(project, entry, turns)
    project.memory.ok("edit", stale["id"], "Something else holds now")
    project.memory.ok("undo", "Something else")

    assert verified(project.memory)["verdict"] == "stale"
