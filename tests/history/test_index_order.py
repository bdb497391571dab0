"""What one command happened to read into the index never changes the answer to another."""

from memgit.history.index.graph import CommitGraph
from memgit.store.layouts import Role
from tests.history.support import LOG, assert_same_as_fresh
from tests.support import MEMORY


def test_the_lines_of_a_log_are_traced_after_it_was_read_as_evidence(aeon):
    written = aeon.commit({LOG: "### relay\n- The relay now listens on port 2525\n"})
    aeon.ok("search", "--history", "relay")
    (entry,) = aeon.json("blame", LOG)["entries"]
    assert [version["commit"] for version in entry["history"]] == [written]


def grow_log(store):
    for line in ("### relay\n- The relay moved\n", "- It listens on port 2525\n", "- The old relay is off\n"):
        store.append(LOG, line)
        store.commit()


def test_a_log_that_grew_counts_once_after_its_lines_were_traced(aeon):
    grow_log(aeon)
    aeon.ok("blame", "--at", "HEAD~1", LOG)
    aeon.ok("blame", LOG)
    assert_same_as_fresh(aeon, [("search", "--history", "relay")])


def test_a_log_that_grew_counts_once_if_another_process_compared_its_versions(aeon, monkeypatch):
    grow_log(aeon)
    unread = CommitGraph.unread

    def unread_after_another(graph, tip, roles, *rest):
        if Role.LOG in roles:
            graph.rows(tip, roles)
            aeon.spawn("search", "--history", "relay").communicate()
        return unread(graph, tip, roles, *rest)

    monkeypatch.setattr(CommitGraph, "unread", unread_after_another)
    assert_same_as_fresh(aeon, [("search", "--history", "relay")])


def test_words_that_left_a_log_are_no_removal_of_an_entry(aeon):
    line = "- Invoices go out on Fridays\n"
    before = aeon.read()
    aeon.commit({MEMORY: before + line, LOG: f"### billing\n{line}"})
    removal = aeon.commit({MEMORY: before})
    aeon.commit({LOG: "### billing\n- Nothing to say\n"})
    aeon.ok("blame", LOG)
    hits = aeon.json("search", "--history", "Invoices")["results"]
    assert [hit["commit"] for hit in hits if hit["kind"] == "removed"] == [removal]
