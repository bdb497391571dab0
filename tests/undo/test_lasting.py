"""An undo says what it leaves on purpose."""

import pytest

NO_ENTRY = "there is no change to an entry to take back\n"
ARCHIVED = "note: undo leaves archived logs where they are: they are whole, in memory/logs/archive/2025-11.md\n"
DATE = "note: undo leaves the date of the last flush, which only records how far the logs were read\n"


@pytest.fixture
def store(aeon):
    old_log = "### mail\n- The relay was slow\n"
    aeon.commit({".memgit/config.toml": "[flush]\nmax_daily_logs = 1\n", "memory/logs/2025-11-01.md": old_log})
    aeon.ok("note", "deploy", "It went well")
    return aeon


def test_a_flush_that_changed_no_entry_says_what_stays_of_each_commit(store):
    flushed = store.json("flush")
    commits = {change["op"]: change["commit"] for change in flushed["changes"]}
    head = store.git("rev-parse", "HEAD")
    ran = store.ok("undo", flushed["run"])
    assert ran.out == NO_ENTRY and ARCHIVED + DATE in ran.err
    for op, note in (("rotate", ARCHIVED), ("stamp", DATE)):
        ran = store.ok("undo", commits[op])
        assert (ran.out, ran.err) == (NO_ENTRY, note)
    assert store.git("rev-parse", "HEAD") == head
    assert "The relay was slow" in store.read("memory/logs/archive/2025-11.md")


def test_a_flush_whose_entries_are_taken_back_also_says_what_stays(store):
    store.ok("note", "plan", "Decision: ship weekly")
    ran = store.ok("undo", store.json("flush")["run"])
    assert "ship weekly" in ran.out
    assert ran.err == ARCHIVED + DATE
