"""`--help` can be read by itself, and its examples work."""

import shlex

import pytest

from memgit.cli.terms import TERMS
from scripts.reference.commands import commands

COMMANDS = {context.command_path.removeprefix("memgit "): context.command for _, context in commands()}
# The others need a remote, a model, a host's home or a shell.
OF_ANY_STORE = "verify blame undo status list search add edit forget note log diff source commit gc rotate window stamp"
EXAMPLES = [line.strip() for name in OF_ANY_STORE.split() for line in COMMANDS[name].epilog.splitlines()[2:]]


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_one_plain_sentence_an_example_and_json(name):
    command = COMMANDS[name]
    assert command.help.partition("\n")[0].endswith(".")
    assert "memgit" in command.epilog
    assert "as_json" in [param.name for param in command.params]


def test_no_list_of_commands_cuts_a_sentence_short(box):
    groups = {name.split()[0] for name in COMMANDS if " " in name}
    for words in ([], *([group] for group in groups)):
        assert [line for line in box.ok(*words, "--help").out.splitlines()[1:] if line.endswith("...")] == []


def test_a_command_explains_the_terms_that_it_uses_and_no_others(box):
    def explained(name):
        printed = box.ok(name, "--help").out
        return [term for term in TERMS if f"\n  {term}  " in printed]

    assert explained("undo") == ["ENTRY", "REF", "WHEN"]
    assert explained("forget") == ["ENTRY"]
    assert explained("gc") == ["JUDGE"]
    assert explained("status") == []


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_works(aeon, example):
    aeon.today = "2026-01-05"
    ref = aeon.json("note", "deploy", "Staging listens on port 8443")["ref"]
    aeon.ok("add", "Backups run at night")
    added = aeon.json("add", "Staging uses port 8443", "--source", ref)
    aeon.today = "2026-01-20"

    example = example.replace("m3fa91c2e07", added["entry"]["id"]).replace("3fa91c2", aeon.head)
    aeon.ok(*shlex.split(example)[1:])
