"""`blame` gives no day for a change that no commit dates."""

import pytest

from tests.support import Sandbox, paste


@pytest.fixture
def store(tmp_path):
    folder = Sandbox(tmp_path / "notes")
    folder.write({"MEMORY.md": "- The kiln fires at dawn\n- Glaze is kept in the cellar\n"})
    return folder


def test_a_store_without_a_repository_says_that_the_day_is_unknown(store):
    ran = store.ok("blame", "kiln")
    assert ran.out.splitlines()[1:] == [
        "  not committed yet  added    The kiln fires at dawn",
        "  no source found in a log or a conversation",
    ]
    assert "it is not known when an entry was written" in ran.err and "`memgit init`" in ran.err
    assert store.ok("blame").out.count("not committed yet, no source found") == 2
    paste(store, "memgit init")
    assert store.ok("blame", "kiln").err == ""


def test_an_uncommitted_rewording_lines_up_with_the_commits_before_it(store):
    store.ok("init")
    store.write({"MEMORY.md": "- The kiln fires at dawn on Fridays\n- Glaze is kept in the cellar\n"})
    ran = store.ok("blame", "kiln")
    _, edited, added, _ = ran.out.splitlines()
    assert edited == "  not committed yet  edited   The kiln fires at dawn on Fridays"
    assert added.index("adopted") == edited.index("edited")
    assert ran.err == ""


def test_the_day_of_adoption_does_not_pass_for_the_day_of_writing(hermes):
    assert " adopted  The build server is called anvil" in hermes.ok("blame", "anvil").out
    assert "written" not in hermes.ok("blame").out
