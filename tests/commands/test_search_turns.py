"""`search --conversations`."""

import pytest

from memgit import Store
from tests.conversations.support import Project
from tests.support import TOKEN


@pytest.fixture
def project(home):
    project = Project(home)
    project.memory.write({"MEMORY.md": "- The till listens on 7011\n"})
    return project


def search(project, *words):
    return project.memory.json("search", *words)["results"]


def test_conversations_are_searched_only_on_request(project):
    talk = project.talk()
    ref = talk.user("Hello.\nThe kiosk is on 7012.")

    assert search(project, "kiosk") == []
    (hit,) = search(project, "--conversations", "kiosk")
    assert (hit["kind"], hit["ref"], hit["speaker"], hit["path"]) == ("conversation", ref, "user", str(talk.file))
    assert project.memory.ok("search", "--conversations", "kiosk").out == f"{ref}  (user) The kiosk is on 7012.\n"


def test_an_entry_comes_before_a_turn_that_says_the_same_and_echoes_are_left_out(project):
    talk = project.talk()
    for number in range(300):
        talk.model(f"Crate {number} is on the dock")
    said = talk.user("The till listens on 7011")
    file = str(project.memory.root / "MEMORY.md")
    talk.tool("Write", "Done", file_path=file, content="- The till listens on 7011")
    talk.tool("Read", "- The till listens on 7011", file_path=file)

    entry, turn = search(project, "--conversations", "till")
    assert (entry["kind"], turn["ref"]) == ("entry", said)
    assert "speaker" not in entry
    assert search(project, "--conversations", "--limit", "1", "till") == [entry]
    assert len(search(project, "--conversations", "--limit", "0", "crate")) == 300


def test_a_hit_in_a_long_line_is_short_and_has_no_secret(project):
    page = "Lorem ipsum dolor. " * 2000 + f"The kiosk opens with {TOKEN} today."
    project.talk().tool("WebFetch", page, url="https://example.invalid/kiosk")

    (hit,) = Store(project.memory.root).search("kiosk", conversations=True)
    assert hit.speaker == "tool"
    assert "The kiosk opens with" in hit.text
    assert TOKEN not in hit.text
    assert len(hit.text) < 300


@pytest.mark.parametrize("query", ["the", "?", "nowhere"])
def test_a_query_that_matches_no_turn_finds_none(project, query):
    project.talk().user("Is the kiosk up?")
    assert search(project, "--conversations", query) == search(project, query)
