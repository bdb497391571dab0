"""A fix or a hint names its store, so that it works where the user stands."""

import re

import pytest

from tests.support import AEON_MEMORY, MEMORY, TOKEN, Sandbox, paste


@pytest.fixture
def elsewhere(tmp_path):
    return Sandbox(tmp_path / "some other folder")


def commands_in(text):
    return re.findall("`(.*?)`", text)


def test_resolve_names_the_store_in_both_of_its_commands(aeon, elsewhere):
    aeon.commit({"memory/logs/2026-01-19.md": "### deploy\n- Staging uses port 8443\n"}, day="2026-01-19")
    aeon.commit({MEMORY: f"{AEON_MEMORY}- Staging uses port 8443\n- Staging uses port 9443\n"})
    printed = elsewhere.ok("-C", aeon.root, "resolve").out
    assert f"if both hold: memgit -C {aeon.root} resolve " in printed
    paste(elsewhere, re.search("to decide: (.*)", printed)[1])
    assert "Staging uses port 9443" not in aeon.texts()


def test_the_hint_of_an_error_names_the_store_in_text_and_json(aeon, elsewhere):
    ran = elsewhere.run("-C", aeon.root, "--json", "forget", "no such words")
    (hint,) = ran.json["error"]["hints"]
    assert f"hint: {hint}" in ran.err
    assert "mail relay" in paste(elsewhere, *commands_in(hint))


def test_the_fix_of_a_finding_names_the_store_in_text_and_json(box, elsewhere):
    box.write({"MEMORY.md": "- Tea is at four\n"})
    (finding,) = elsewhere.json("-C", box.root, "status")["findings"]
    assert f"hint: {finding['fix']}" in elsewhere.ok("-C", box.root, "status").err
    paste(elsewhere, *commands_in(finding["fix"]))
    assert box.json("status")["initialised"]
    assert list(elsewhere.root.iterdir()) == []


def test_a_refusal_can_be_overruled_from_where_it_was_seen(aeon, elsewhere):
    refusal = elsewhere.run("-C", aeon.root, "add", f"The manual shows {TOKEN}").err
    paste(elsewhere, *commands_in(refusal))
    aeon.ok("add", f"The manual shows {TOKEN}")


def test_a_store_that_a_bare_command_opens_is_not_named(aeon):
    assert "hint: `memgit list` shows" in aeon.refused("-C", aeon.root, "forget", "no such words")


def test_the_current_folder_is_named_while_a_variable_names_another(aeon, elsewhere):
    refusal = aeon.refused("-C", ".", "forget", "no such words", env={"MEMGIT_ROOT": str(elsewhere.root)})
    assert commands_in(refusal) == ["memgit -C . list"]


def test_help_needs_no_store(aeon, elsewhere):
    assert commands_in(elsewhere.run("-C", aeon.root, "add").err) == ["memgit add --help"]


def test_the_words_of_an_entry_are_not_taken_for_a_command(aeon, elsewhere):
    aeon.commit({MEMORY: "- OPS-7 is open, see `git log`\n"}, day="2026-01-02")
    aeon.commit({"memory/logs/2026-01-19.md": "### ops\n- OPS-7 is resolved\n"}, day="2026-01-19")
    printed = elsewhere.ok("-C", aeon.root, "--json", "verify").out
    assert "`git log`" in printed
    assert "git -C" not in printed


def test_a_report_names_no_folder_in_its_fixes(box, elsewhere):
    box.write({"MEMORY.md": "- Tea is at four\n"})
    printed = elsewhere.ok("-C", box.root, "--json", "report").out
    assert set(commands_in(printed)) == {"memgit init"}
