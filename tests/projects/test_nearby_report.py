"""Which store the report shows in a checkout, and where its page goes."""

import pytest

from tests.projects.checkouts import hinted, make_checkout, remember
from tests.support import paste

PAGE = "memgit-report.html"


@pytest.fixture
def app(tmp_path):
    return make_checkout(tmp_path / "app", {})


@pytest.mark.parametrize(
    ("files", "options"), [(None, []), ({}, []), ({}, ["-o", PAGE])], ids=["own memory", "no own memory", "named file"]
)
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
