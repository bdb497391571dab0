"""`excerpts` works on one store, and in a checkout says which others it left."""

import pytest

from tests.projects.checkouts import from_home, hinted, make_checkout, nest, remember
from tests.support import paste


@pytest.fixture
def app(tmp_path):
    return make_checkout(tmp_path / "my app")


def test_a_checkout_with_one_store_gets_no_remark(app):
    assert app.ok("excerpts", "keep").err == ""


def test_keep_names_the_store_that_it_covered_and_the_command_for_the_other(app):
    memory = remember(app)
    ran = app.ok("excerpts", "keep")
    assert f"this covered only the store in {app.root}\n" in ran.err
    assert not (memory.root / ".git").exists()
    paste(app, hinted(ran.err))
    assert memory.ok("excerpts", "keep").out == "nothing more to keep\n"


def test_purge_points_only_to_a_store_that_can_have_excerpts_of_its_own(app):
    nest(app)
    memory = remember(app)
    assert app.ok("excerpts", "purge", "--all").err == ""
    memory.ok("init")
    command = hinted(app.ok("excerpts", "purge", "--all", "--dry-run").err)
    assert from_home(memory) in command and command.endswith("excerpts purge --all --dry-run")
    paste(app, command)
