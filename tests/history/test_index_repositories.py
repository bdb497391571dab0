"""The index in awkward repositories, where an id or a file's time does not mean what it did."""

import gc
import os
import time

import pytest

from tests.history.support import LOG, answers, assert_same_as_fresh, closed_index, tell_story
from tests.support import AEON_MEMORY, MEMORY, Sandbox


def texts_of_relay(store):
    (entry,) = store.json("blame", "relay listens")["entries"]
    return [version["text"][-4:] for version in entry["history"]]


def found(store, query):
    return [hit["text"] for hit in store.json("search", query)["results"]]


def test_a_shallow_clone_learns_its_past_as_it_is_deepened(story, tmp_path):
    clone = story.clone(tmp_path / "clone", "--depth", "1")
    for deepening, texts in (("--deepen=1", ["2626"]), ("--unshallow", ["2626"])):
        assert texts_of_relay(clone) == texts
        assert_same_as_fresh(clone)
        clone.git("fetch", "-q", deepening)
    assert texts_of_relay(clone) == ["2626", "2525"]
    assert_same_as_fresh(clone)


def test_a_replacement_is_noticed_when_it_comes_and_when_it_goes(story):
    before = answers(story)
    reworded = story.git("rev-parse", "HEAD~1")
    story.git("replace", "--graft", reworded)
    assert texts_of_relay(story) == ["2626"]
    assert_same_as_fresh(story)
    story.git("replace", "-d", reworded)
    assert answers(story) == before


def test_a_replacement_that_git_is_told_to_ignore_is_not_remembered(story):
    story.git("replace", "--graft", "HEAD~1")
    assert texts_of_relay(story) == ["2626"]
    (entry,) = story.json("blame", "relay listens", env={"GIT_NO_REPLACE_OBJECTS": "1"})["entries"]
    assert len(entry["history"]) == 2
    assert texts_of_relay(story) == ["2626"]


def test_a_graft_is_noticed(story):
    assert texts_of_relay(story) == ["2626", "2525"]
    story.write({".git/info/grafts": story.git("rev-parse", "HEAD~1") + "\n"})
    assert texts_of_relay(story) == ["2626"]


def test_linked_work_trees_share_one_index_and_keep_their_own_answers(story, tmp_path, settled_files):
    story.git("worktree", "add", "-q", "-b", "side", tmp_path / "linked", "HEAD~2")
    linked = Sandbox(tmp_path / "linked")
    linked.commit({MEMORY: linked.read().replace("2525", "2929")})
    linked.append(LOG, "### spare\n- The spare relay is on port 2828\n")
    for store in (story, linked, story):
        assert_same_as_fresh(store)
    assert (texts_of_relay(story), texts_of_relay(linked)) == (["2626", "2525"], ["2929", "2525"])
    assert closed_index(story)
    assert not list(story.root.glob(".git/worktrees/*/memgit/*index*"))


def test_two_stores_in_one_repository_do_not_mix(box):
    box.git("init", "-q")
    first, second = Sandbox(box.root / "first"), Sandbox(box.root / "second")
    box.commit({f"first/{MEMORY}": AEON_MEMORY, f"second/{MEMORY}": AEON_MEMORY}, day="2026-01-01")
    tell_story(first)
    second.commit({MEMORY: AEON_MEMORY + "- The relay listens on port 2626\n", LOG: "### relay\n- All quiet\n"})
    for store in (first, second, first):
        assert_same_as_fresh(store)
    assert (texts_of_relay(first), texts_of_relay(second)) == (["2626", "2525"], ["2626"])
    gc.collect()
    assert len(box.index_files()) == 2


def test_a_repository_with_sha256_ids(box):
    box.git("init", "-q", "--object-format=sha256")
    box.commit({MEMORY: AEON_MEMORY}, day="2026-01-01")
    box.ok("blame")
    tell_story(box)
    assert {status for status, _, _ in answers(box)} <= {0, 1}
    assert_same_as_fresh(box)
    assert texts_of_relay(box) == ["2626", "2525"]


def test_another_layout_reads_the_same_commits_anew(story):
    story.commit({"memories/MEMORY.md": "The kiln is cold"})
    story.commit({"memories/MEMORY.md": "The kiln is cold today"})
    for layout in ("aeon", "hermes", "aeon"):
        story.write({".memgit/config.toml": f'layout = "{layout}"\n'})
        assert_same_as_fresh(story)
        changes = [len(entry["history"]) for entry in story.json("blame")["entries"]]
        assert changes == ([2] if layout == "hermes" else [1, 1, 1, 2])


@pytest.mark.parametrize("is_settled", [False, True])
def test_a_file_that_keeps_its_size_and_time_is_read_again(aeon, request, is_settled):
    if is_settled:
        request.getfixturevalue("settled_files")
    for word in ("granite", "pumices"):
        aeon.write({LOG: f"### rocks\n- Bought {word}\n"})
        os.utime(aeon.root / LOG, (1_700_000_000, 1_700_000_000))
        assert found(aeon, "bought") == found(aeon, word) == [f"Bought {word}"]
    assert found(aeon, "granite") == []


def test_an_index_that_has_long_been_unused_goes_when_another_is_made(story):
    story.write({".git/memgit/index-cache-old.sqlite": "x", ".git/memgit/index-cache-recent.sqlite": "x"})
    old, recent = story.index_files()
    os.utime(old, (time.time() - 8 * 24 * 3600,) * 2)
    story.ok("blame")
    assert (old.exists(), recent.exists()) == (False, True)
