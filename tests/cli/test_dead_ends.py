"""What a command did not find or did not cover, it names, with the command that does."""

import re
import shlex

import pytest

from tests.projects.checkouts import hinted, make_checkout, remember
from tests.support import MEMORY, Sandbox, paste


@pytest.fixture
def app(tmp_path):
    return make_checkout(tmp_path / "app")


@pytest.mark.parametrize("reader", ["blame", "verify", "source"])
@pytest.mark.parametrize("writer", [["forget", "Marta"], ["edit", "Marta", "Reviews may be long"]])
def test_an_entry_that_is_gone_leads_to_its_log(app, reader, writer):
    memory = remember(app)
    memory.ok("init")
    memory.ok(*writer)
    ran = app.run(reader, "wants short")
    assert ran.status != 0
    assert hinted(ran.err) == "memgit log 'wants short'"
    assert "Marta wants short reviews" in paste(app, hinted(ran.err))


def test_an_entry_that_never_was_does_not(app):
    assert hinted(app.run("blame", "zeppelin").err) == "memgit list"


def test_a_writer_says_that_the_entry_is_in_private_memory(app):
    remember(app)
    where = "in Claude Code's private memory of this project, not in the store here"
    assert app.refused("forget", "Marta").startswith(f'error: found "Marta" {where}; nothing changed\n')


def test_the_closing_hint_of_verify_works_in_a_store_without_a_repository(app):
    memory = remember(app)
    init, _, forget = re.findall("`(memgit .*?)`", app.ok("verify").err)
    paste(app, init)
    paste(app, forget.replace("ENTRY", "Marta"))
    assert "Marta" not in memory.read("MEMORY.md")


def test_a_folder_in_the_home_is_short_for_a_shell_and_whole_in_json(app, home):
    store = Sandbox(home / "Ada's $notes")
    store.write({"MEMORY.md": "- Tea is at four\n"})
    command = hinted(app.refused("-C", store.root, "forget", "zeppelin", "--dry-run"))
    assert command.startswith("memgit -C ~/'Ada")
    assert "Tea is at four" in paste(app, command)
    (finding,) = app.json("-C", store.root, "status")["findings"]
    assert shlex.split(hinted(finding["fix"])) == ["memgit", "-C", str(store.root), "init"]


def test_verify_says_what_it_left_out(box):
    box.git("init", "-q")
    topic = "# Kiln\n\n- It fires at dawn\n- It cools for a day\n"
    box.commit({MEMORY: "- Tea is at four\n", "memory/topics/kiln.md": topic, "memory/logs/2026-01-05.md": "- Up\n"})
    remark = box.ok("verify").err
    assert "left out 2 entries in 1 file" in remark
    assert paste(box, hinted(remark)).startswith("3 unknown")
    assert box.ok("verify", ".").err == ""


def test_an_edit_that_reaches_the_index_prints_the_new_id(app):
    memory = remember(app, "")
    memory.ok("init")
    memory.ok("add", "The tunnel uses port 2222", "--file", "tunnel")
    ran = memory.ok("edit", "--piece", "2222", "2200")
    assert "changed to agree" in ran.err
    (new_id,) = re.findall(r"\[(m\w+)\]$", ran.out.strip())
    assert "The tunnel uses port 2200" in memory.ok("blame", new_id).out
