"""A topic that is past the parser's limits stops only the work that needs it, and none once it is gone."""

import pytest

from tests.support import MEMORY

TOPIC = "memory/topics/dump.md"
FACT = "Backups are kept offsite"
TOO_DEEP = "".join(f"{'  ' * depth}- level\n" for depth in range(40))
TOO_LONG = "- level " + "x" * 200_001 + "\n"


@pytest.fixture(params=[TOO_DEEP, TOO_LONG], ids=["too deep", "too long"])
def store(box, request):
    box.git("init", "-q")
    box.commit({MEMORY: f"# Memory\n- {FACT}\n", TOPIC: f"- First level\n\n# Dump\n\n{request.param}"})
    box.commit({TOPIC: f"# Dump\n\n{request.param}"})
    return box


def texts_found(store, *query):
    return [hit["text"] for hit in store.json("search", *query)["results"]]


def test_work_on_other_files_goes_on(store):
    assert [entry["text"] for entry in store.json("blame")["entries"]] == [FACT]
    assert texts_found(store, "backup") == [FACT]
    assert "already stored" in store.ok("add", FACT).err


def test_a_search_that_matches_the_file_says_how_to_mend_it(store):
    assert "then try again" in store.refused("search", "level")


def test_history_can_be_read_once_the_file_is_mended(store):
    store.commit({TOPIC: "# Dump\n\n- One level\n"})
    assert [entry["text"] for entry in store.json("blame", TOPIC)["entries"]] == ["One level"]
    assert texts_found(store, "level", "--history")[0] == "One level"
    store.ok("log")
