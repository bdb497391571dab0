"""Which store the report shows in a checkout, and where its page goes."""

import pytest

from tests.projects.checkouts import hinted, make_checkout, remember
from tests.support import Sandbox, paste

PAGE = "memgit-report.html"


@pytest.fixture
def app(tmp_path):
    return make_checkout(tmp_path / "app", {})


def test_private_memory_is_shown_if_there_is_no_other_and_its_page_stays_out_of_the_checkout(app):
    memory = remember(app)
    ran = app.ok("report")
    assert ran.out == f"{memory.root / PAGE}\n"
    assert ran.err == "note: the page shows Claude Code's private memory of this project\n"
    assert "Drop the seed script" in memory.read(PAGE)
    assert app.is_clean


def test_it_is_verified_against_the_worktree_that_the_user_is_in(app, tmp_path):
    memory = remember(app, "- Start it with `src/main.py`\n")
    app.git("worktree", "add", "-q", tmp_path / "tree")
    tree = Sandbox(tmp_path / "tree")
    tree.commit({"src/main.py": None}, "Retire the starter")
    tree.ok("report")
    assert "Retire the starter" in memory.read(PAGE)


@pytest.mark.parametrize(("files", "options"), [(None, []), ({}, ["-o", PAGE])], ids=["own memory", "named file"])
def test_a_page_in_the_checkout_has_no_private_memory_and_says_how_to_get_that(tmp_path, files, options):
    app = make_checkout(tmp_path / "app", files)
    memory = remember(app)
    ran = app.ok("report", *options)
    assert f"the page shows the store in {app.root}" in ran.err
    assert "no memory was found" not in ran.err
    paste(app, hinted(ran.err))
    assert "Marta" in memory.read(PAGE)
    assert "Marta" not in app.read(PAGE)


def test_a_page_that_git_would_add_is_mentioned_until_it_is_ignored(tmp_path):
    app = make_checkout(tmp_path / "app")
    assert app.ok("report").err.startswith("note: git does not ignore the page")
    app.commit({".gitignore": f"{PAGE}\n"})
    assert app.ok("report").err == ""


def test_a_page_of_another_store_in_the_checkout_is_warned_of(app):
    memory = remember(app)
    assert "warning: git does not ignore the page" in app.ok("-C", memory.root, "report").err
