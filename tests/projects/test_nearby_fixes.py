"""A command that is printed for another store works when it is pasted in the checkout."""

import re

import pytest

from tests.projects.checkouts import PRIVATE, from_home, hinted, make_checkout, nest, remember
from tests.support import Sandbox, paste


@pytest.fixture
def app(tmp_path):
    return make_checkout(tmp_path / "my app")


@pytest.fixture
def memory(app):
    store = remember(app)
    store.ok("init")
    return store


def test_a_broken_private_entry_fails_a_strict_run_until_it_is_kept(app):
    remember(app)
    ran = app.run("verify", "--strict")
    assert ran.status == 1
    paste(app, re.search("if it still holds: (.*)", ran.out)[1])
    app.ok("verify", "--strict")
    assert app.is_clean


def test_private_memory_is_verified_against_the_worktree_that_the_user_is_in(app, tmp_path):
    memory = remember(app, "- Start it with `src/main.py`\n")
    memory.ok("init")
    app.git("worktree", "add", "-q", tmp_path / "tree")
    tree = Sandbox(tmp_path / "tree")
    tree.commit({"src/main.py": None})
    assert app.json("verify")["ok"]
    assert tree.json("status")["verdicts"]["broken"] == 1
    offered = re.search("if it still holds: (.*)", tree.ok("verify").out)[1]
    assert offered.endswith(f"--project {tree.root}")
    paste(tree, hinted(tree.refused("verify", "--keep", "Start it")))
    assert tree.json("verify")["ok"]


def test_resolve_lists_the_conflicts_of_another_store_and_settles_none(app, memory):
    memory.commit({"logs/2026-01-19.md": "### tunnel\n- The tunnel uses port 2200\n"}, day="2026-01-19")
    memory.ok("add", "The tunnel uses port 2200", "--source", "logs/2026-01-19#tunnel")
    before = memory.state()
    (conflict,) = app.json("resolve")["conflicts"]
    assert (conflict["store"], conflict["settled"]) == (str(memory.root), False)
    printed = app.ok("resolve").out
    assert memory.state() == before
    paste(app, re.search("to decide: (.*)", printed)[1])
    assert "The tunnel uses port 2222" not in memory.texts()


def test_a_pair_can_be_marked_in_a_store_without_a_repository(app):
    remember(app, "- The tunnel uses port 2222\n- The tunnel uses port 2200\n")
    paste(app, re.search("if both hold: (.*)", app.ok("resolve").out)[1])
    assert app.json("resolve")["conflicts"] == []


@pytest.mark.parametrize(
    ("words", "left"),
    [
        (["forget", "Marta", "--reason", "she's left", "--retract"], ""),
        (["edit", "Marta", "- Marta wants $long reviews"], "- Marta wants $long reviews\n"),
        (["edit", "--piece", "short", "kind"], "- Marta wants kind reviews\n"),
    ],
)
def test_a_writer_changes_nothing_and_gives_the_command_for_the_store_with_the_entry(app, memory, words, left):
    refusal = app.refused(*words)
    assert memory.read("MEMORY.md") == PRIVATE
    paste(app, hinted(refusal))
    assert memory.read("MEMORY.md") == PRIVATE.replace("- Marta wants short reviews\n", left)


def test_the_command_first_gives_a_store_its_repository(app):
    memory = remember(app)
    paste(app, hinted(app.refused("forget", "Marta")))
    assert "Marta" not in memory.read("MEMORY.md")


def test_the_command_for_a_dry_run_makes_no_repository(app):
    memory = remember(app)
    assert paste(app, hinted(app.refused("forget", "Marta", "--dry-run"))).startswith("would forget")
    assert not (memory.root / ".git").exists()


def test_undo_is_sent_to_the_store_with_the_run_or_the_commit(app, memory):
    run = memory.json("forget", "Marta")["run"]
    assert hinted(app.refused("undo", memory.head)) == f"memgit -C {from_home(memory)} undo {memory.head}"
    paste(app, hinted(app.refused("undo", run)))
    assert memory.read("MEMORY.md") == PRIVATE


def test_an_entry_that_no_store_has_keeps_its_hint(app, memory):
    assert hinted(app.refused("forget", "zeppelin")) == "memgit list"


@pytest.mark.parametrize("folder", ["bot", "{root}/bot"])
@pytest.mark.parametrize(
    ("words", "left"),
    [
        (["forget", "{}/MEMORY.md:1"], []),
        (["edit", "{}/MEMORY.md:1", "The bot is off"], ["The bot is off"]),
        (["add", "It naps", "--file", "{}/MEMORY.md"], ["The bot listens on port 9100", "It naps"]),
    ],
)
def test_a_path_into_another_store_is_spelled_from_that_store(app, folder, words, left):
    bot = nest(app)
    paste(app, hinted(app.refused(*(word.format(folder.format(root=app.root)) for word in words))))
    assert bot.texts() == left


def test_edit_is_sent_to_the_store_with_the_description(app, memory):
    memory.ok("add", "Dye lots differ", "--file", "dye")
    paste(app, hinted(app.refused("edit", "dye.md:3", "Buying yarn")))
    assert "description: Buying yarn\n" in memory.read("dye.md")
