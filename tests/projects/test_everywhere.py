"""`projects search` and `projects verify`."""

import re

import pytest

from tests.projects.checkouts import by_store, from_home, make_checkout, remember
from tests.support import paste


@pytest.fixture
def stores(tmp_path):
    shop = remember(make_checkout(tmp_path / "shop"))
    blog = remember(make_checkout(tmp_path / "blog"), "- The preview uses port 4000\n")
    return shop, blog


def test_search_covers_every_project_and_no_checkout(box, stores):
    shop, blog = stores
    assert by_store(box.json("projects", "search", "port")["results"]) == {
        str(blog.root): ["The preview uses port 4000"],
        str(shop.root): ["The tunnel uses port 2222"],
    }
    assert box.ok("projects", "search", "tunnel").out.startswith(f"==> {from_home(shop)} <==\n")


def test_each_store_is_verified_against_its_own_project(box, stores):
    shop, _ = stores
    shop.ok("init")
    entries = box.json("projects", "verify")["entries"]
    assert [entry["store"] for entry in entries if entry["verdict"] == "broken"] == [str(shop.root)]
    ran = box.run("projects", "verify", "--strict")
    assert ran.status == 1
    paste(box, re.search("if it still holds: (.*)", ran.out)[1])
    box.ok("projects", "verify", "--strict")


def test_a_store_that_fails_leaves_the_others(box, stores):
    shop, _ = stores
    shop.write({".memgit/config.toml": "layout = ["})
    ran = box.ok("projects", "search", "port")
    assert "The preview" in ran.out
    assert f"warning: {from_home(shop)}: " in ran.err


@pytest.mark.parametrize("words", [["search", "port"], ["verify"]])
def test_no_store_at_all_is_an_error(box, words):
    assert "Claude Code has no memory in " in box.refused("projects", *words)
