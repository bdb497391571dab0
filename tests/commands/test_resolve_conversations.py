import pytest

from tests.commands.verify.conversations.conftest import remember, say
from tests.conversations.support import Project

OLD = "Staging uses port 8443"
NEW = "Staging uses port 9443"


@pytest.fixture
def project(home):
    return Project(home)


def conflict_after(project, first, second, *later):
    """Each side is learned in a conversation of its own, and then a third takes place."""
    refs = [say(project.talk("c1", "2026-01-03"), first)]
    remember(project, OLD, day="2026-01-03")
    refs.append(say(project.talk("c2", "2026-01-06"), second))
    remember(project, OLD, NEW, day="2026-01-06")
    if later:
        refs.append(say(project.talk("c3", "2026-01-10"), *later))
    before = project.memory.state()
    (conflict,) = project.memory.json("resolve")["conflicts"]
    assert project.memory.state() == before
    assert not conflict["settled"]
    return conflict, refs


def winner_of(conflict):
    return next(side["entry"]["text"] for side in conflict["sides"] if side["entry"]["id"] == conflict["winner"])


def test_each_side_shows_its_turn_and_a_tool_never_beats_the_user(project):
    conflict, refs = conflict_after(project, OLD, f"tool: {NEW}")

    assert [(side["ref"], side["speaker"]) for side in conflict["sides"]] == [(refs[0], "user"), (refs[1], "tool")]
    assert (winner_of(conflict), conflict["rule"], conflict["recommended"]) == (OLD, "user", True)
    assert f"tool: {refs[1]} (inferred)" in project.memory.ok("resolve").out


def test_of_two_things_that_the_user_said_the_later_is_recommended(project):
    conflict, _ = conflict_after(project, OLD, NEW)

    assert (winner_of(conflict), conflict["rule"]) == (NEW, "user")


def test_the_users_later_return_brings_the_older_side_back(project):
    conflict, refs = conflict_after(project, OLD, NEW, f"model: {NEW}.", "no, it is 8443 again")
    later = conflict["sides"][0]["later"]

    assert (winner_of(conflict), conflict["rule"]) == (OLD, "user")
    assert (later["ref"], later["speaker"], later["supported"]) == (refs[2], "user", True)


def test_a_third_value_recommends_neither_side(project):
    conflict, _ = conflict_after(project, OLD, NEW, "Staging moved from port 9443 to 7443.")

    assert (conflict["rule"], conflict["recommended"]) == ("undecided", False)


def test_keeping_the_recommended_side_settles_it(project):
    conflict_after(project, OLD, f"tool: {NEW}")

    project.memory.ok("resolve", "--keep", "8443")

    assert project.memory.texts() == [OLD]


@pytest.mark.parametrize(("said", "is_settled"), [(NEW, True), ("Staging is back on port 8443.", False)])
def test_the_user_can_only_take_firmness_from_the_logs(project, said, is_settled):
    memory = project.memory
    memory.git("init", "-q")
    config = 'format = 1\nlayout = "claude-code"\n[[files]]\nglob = "logs/*.md"\nrole = "log"\n'
    logs = {"logs/2026-01-03.md": f"### net\n- {OLD}\n", "logs/2026-01-06.md": f"### net\n- {NEW}\n"}
    entries = f"- {OLD} [source: logs/2026-01-03#net]\n- {NEW} [source: logs/2026-01-06#net]\n"
    memory.commit({".memgit/config.toml": config, "MEMORY.md": entries, **logs}, day="2026-01-06")
    say(project.talk(day="2026-01-10"), said)

    (conflict,) = memory.json("resolve")["conflicts"]

    assert conflict["settled"] is is_settled
    assert "conversation:" not in memory.git("log", "-p")
