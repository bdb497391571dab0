"""A new commit costs what it changed, however long the history before it. Work is counted, and never timed."""

from collections import Counter
from datetime import date, timedelta

import pytest

from memgit.git.commits import BlobReader
from memgit.history import origins
from memgit.history.index import intake, postings
from memgit.history.predecessors import Predecessors
from memgit.progress import watcher
from memgit.store import files
from tests.history.support import assert_same_as_fresh
from tests.support import AEON_MEMORY, MEMORY, Sandbox
from tests.sync.support import share

QUESTIONS = [("blame", "Worker 0 "), ("blame", "The kiln")]
KILN = "- The kiln fires at 900 degrees\n"


@pytest.fixture
def cost(monkeypatch, settled_files):
    """Run commands, and return how much they did of each kind of work."""
    done = Counter()

    def count(owner, name, kind, amount=lambda *args: 1):
        function = getattr(owner, name)

        def counted(*args):
            done[kind] += amount(*args)
            return function(*args)

        monkeypatch.setattr(owner, name, counted)

    count(intake, "list_changes_by_parent", "commits", lambda repo, commits, pathspecs: len(commits))
    count(BlobReader, "read", "blobs")
    count(files, "read_file", "files")
    count(postings, "search_terms", "passages")
    count(Predecessors, "of", "steps")
    count(origins, "infer_origins", "inferences")

    def measure(store, commands=QUESTIONS):
        done.clear()
        for command in commands:
            store.ok(*command)
        return +done

    return measure


def store_of(folder, days):
    """Each day has one commit, with an entry and its evidence."""
    store = Sandbox(folder / "store")
    store.git("init", "-q")
    store.commit({MEMORY: AEON_MEMORY}, day="2025-12-01")
    for number in range(days):
        day = str(date(2025, 12, 2) + timedelta(number))
        fact = f"- Lane{number} uses gate{number}\n" if number else "- Worker 0 owns shard 100\n"
        store.append(MEMORY, fact)
        store.commit({f"memory/logs/{day}.md": f"### work\n{fact}"}, day=day)
    return store


def learn_of_kiln(store):
    store.commit({"memory/topics/kiln.md": KILN, "memory/logs/2026-01-20.md": f"### firing\n{KILN}"})


def after_a_commit(store, warm):
    warm(store)
    learn_of_kiln(store)
    return store


def after_a_rebase(store, warm):
    store.git("checkout", "-q", "-b", "side", "HEAD~1")
    learn_of_kiln(store)
    warm(store)
    store.git("rebase", "-q", "main")
    return store


def after_a_switch(store, warm):
    store.git("checkout", "-q", "-b", "side", "HEAD~1")
    learn_of_kiln(store)
    store.git("checkout", "-q", "main")
    warm(store)
    store.git("checkout", "-q", "side")
    return store


def after_a_sync(store, warm):
    ours, theirs = share(store)
    learn_of_kiln(theirs)
    theirs.ok("sync")
    ours.ok("add", "Invoices go out on Fridays")
    warm(ours)
    ours.ok("sync")
    return ours


@pytest.mark.parametrize("change", [after_a_commit, after_a_rebase, after_a_switch, after_a_sync])
def test_a_change_costs_the_same_after_a_longer_history(tmp_path, cost, change):
    costs = []
    for days in (3, 20):
        store = change(store_of(tmp_path / str(days), days), lambda store: store.ok("report"))
        costs.append(cost(store))
        assert_same_as_fresh(store, QUESTIONS)
    assert costs[0] == costs[1]
    assert 0 < costs[0]["commits"] <= 2
    assert costs[0]["inferences"] == 1


def test_a_search_after_a_commit_reads_only_the_new_passages(tmp_path, cost):
    costs = []
    for days in (3, 20):
        store = after_a_commit(store_of(tmp_path / str(days), days), lambda store: store.ok("search", "shard"))
        costs.append(cost(store, [("search", "kiln")]))
    assert costs[0] == costs[1]
    assert costs[0]["passages"] == 2


def test_without_the_index_all_of_history_is_read(tmp_path, cost):
    store = after_a_commit(store_of(tmp_path, 5), lambda store: store.ok("blame"))
    store.drop_index()
    assert cost(store)["commits"] == 7


def test_asking_again_or_going_back_to_a_branch_works_nothing_out(tmp_path, cost):
    store = after_a_switch(store_of(tmp_path, 5), lambda store: store.ok("report"))
    store.ok("report")
    for branch in ("side", "main", "side"):
        store.git("checkout", "-q", branch)
        assert cost(store, [("report",)]).keys() <= {"blobs", "files"}


def test_a_log_that_grows_or_is_rotated_costs_only_its_new_section(tmp_path, cost):
    store = store_of(tmp_path, 5)
    store.ok("search", "shard")
    store.append("memory/logs/2025-12-02.md", f"### firing\n{KILN}")
    store.commit()
    assert cost(store, [("search", "kiln")])["passages"] == 1
    store.today = "2026-04-01"
    store.commit({".memgit/config.toml": "[flush]\nmax_daily_logs = 1\n"})
    store.ok("rotate")
    assert (store.root / "memory/logs/archive/2025-12.md").exists()
    assert cost(store, [("search", "kiln")])["passages"] == 0


def test_the_first_run_shows_its_progress_through_history(tmp_path):
    store = store_of(tmp_path, 30)
    shown = []
    token = watcher.set(shown.append)
    try:
        store.ok("blame")
        first_run = shown.copy()
        shown.clear()
        learn_of_kiln(store)
        store.ok("blame")
    finally:
        watcher.reset(token)
    assert first_run[0] == "reading commit 0 of 31"
    assert {"reading version 0 of 31", "following 0 of 33", "tracing 0 of 33"} <= set(first_run)
    assert first_run[-1] == ""
    assert shown == []


def test_a_command_leaves_the_index_closed(aeon):
    aeon.ok("blame")
    assert [file.suffix for file in aeon.index_files()] == [".sqlite"]
