"""Entries that share an id: each can be named, living or gone, and no command takes one for another."""

import re
import shlex
from typing import NamedTuple

import pytest

from tests.support import MEMORY, Sandbox

WORDS = "Reach it through the bastion host"
TWIN = f"- {WORDS}\n"
TOPIC = "memory/topics/our hosts.md"


class Twins(NamedTuple):
    """Files with a `{0}` for the first twin and a `{1}` for the second."""

    templates: dict[str, str]

    def files(self, first=TWIN, second=TWIN):
        return {path: template.format(first, second) for path, template in self.templates.items()}

    def without(self, position):
        return self.files(second="") if position else self.files(first="")

    def read(self, store):
        return {path: store.read(path) for path in self.templates}


FILES = Twins({MEMORY: "# Memory\n- Tea\n{0}- Milk\n", TOPIC: "# Hosts\n- Anvil\n{1}"})
HEADINGS = Twins({MEMORY: "## Staging\n- Tea\n{0}\n## Production\n- Anvil\n{1}"})
SUBHEADINGS = Twins({MEMORY: "## Staging\n### Access\n- Tea\n{0}\n## Production\n### Access\n- Anvil\n{1}"})
DOUBLES = Twins({MEMORY: "## Hosts\n- Tea\n{0}- Milk\n- Anvil\n{1}- Forge\n"})
everywhere = pytest.mark.parametrize(
    "twins", [FILES, HEADINGS, SUBHEADINGS, DOUBLES], ids=["files", "headings", "subheadings", "doubles"]
)


def offered(error):
    """Return the names that an error lists, as a shell would read them."""
    return [shlex.split(row)[1] for row in error.splitlines() if row.startswith("  m")]


def twin_entries(store):
    return [entry for entry in store.json("list")["entries"] if entry["text"] == WORDS]


def lasting_names(store):
    return [f"{store.head[:8]}:{entry['path']}:{entry['line']}" for entry in twin_entries(store)]


def hinted_commands(text):
    return [shlex.split(command)[1:] for command in re.findall(r"`(memgit forget [^`]*)`", text)]


@everywhere
@pytest.mark.parametrize("position", [0, 1])
def test_undo_of_a_shared_id_refuses_and_names_the_gone_copy(aeon, twins, position):
    aeon.commit(twins.files())
    shared_id = twin_entries(aeon)[0]["id"]
    aeon.ok("forget", offered(aeon.refused("forget", shared_id))[position])
    assert twins.read(aeon) == twins.without(position)

    assert offered(aeon.refused("undo", "bastion")) == offered(aeon.refused("undo", shared_id))
    living, gone = offered(aeon.refused("undo", shared_id))
    assert aeon.json("log", gone)["commits"][0]["op"] == "forget"
    assert aeon.json("blame", living)["entries"][0]["text"] == WORDS
    aeon.ok("undo", gone)
    assert twins.read(aeon) == twins.files()


@everywhere
@pytest.mark.parametrize("position", [0, 1])
@pytest.mark.parametrize("how", ["git", "capture", "uncommitted"])
def test_of_two_copies_that_went_together_one_comes_back(aeon, twins, position, how):
    aeon.commit(twins.files())
    names = lasting_names(aeon)
    aeon.write(twins.files("", ""))
    if how == "git":
        aeon.commit()
    elif how == "capture":
        aeon.ok("commit")
    aeon.ok("undo", names[position])
    assert twins.read(aeon) == twins.without(1 - position)


@everywhere
def test_names_stay_true_while_lines_shift(aeon, twins):
    aeon.commit(twins.files())
    first, second = lasting_names(aeon)
    aeon.commit({path: f"- Opening\n\n{text}" for path, text in twins.files().items()})
    aeon.ok("forget", first)
    assert "is not in the store" in aeon.refused("forget", first)
    aeon.write({path: f"- Unsaved\n{text}" for path, text in twins.read(aeon).items()})
    aeon.ok("edit", second, "Reach it directly")
    expected = twins.files("", "- Reach it directly\n")
    assert twins.read(aeon) == {path: f"- Unsaved\n- Opening\n\n{text}" for path, text in expected.items()}


def test_two_gone_copies_are_both_listed(aeon):
    aeon.commit(HEADINGS.files())
    for name in lasting_names(aeon):
        aeon.ok("forget", name)
    error = aeon.refused("log", "bastion")
    assert 'under "Production", gone since 2026-01-20' in error
    _, earlier = offered(error)
    aeon.ok("undo", earlier)
    assert HEADINGS.read(aeon) == HEADINGS.without(1)


def test_file_picks_one_of_the_copies(aeon):
    aeon.commit(FILES.files())
    aeon.ok("forget", lasting_names(aeon)[1])
    aeon.ok("undo", "bastion", "--file", TOPIC)
    assert FILES.read(aeon) == FILES.files()
    aeon.ok("undo", "bastion", "--file", MEMORY)
    assert FILES.read(aeon) == FILES.without(0)


def test_a_twin_that_was_reworded_is_a_choice_too(aeon):
    aeon.commit(FILES.files())
    shared_id = twin_entries(aeon)[0]["id"]
    aeon.ok("edit", lasting_names(aeon)[1], "Reach it directly")
    _, reworded = offered(aeon.refused("undo", shared_id))
    aeon.ok("undo", reworded)
    assert FILES.read(aeon) == FILES.files()


@pytest.mark.parametrize("position", [0, 1])
def test_either_name_of_two_neighbouring_doubles_brings_one_back(aeon, position):
    text = f"- Tea\n{TWIN}{TWIN}- Milk\n"
    aeon.commit({MEMORY: text})
    name = lasting_names(aeon)[position]
    aeon.ok("forget", name)
    aeon.ok("undo", name)
    assert aeon.read() == text


def test_an_entry_that_came_back_is_one_entry(aeon):
    aeon.commit(FILES.without(1))
    aeon.ok("forget", "bastion")
    aeon.ok("undo", "bastion")
    aeon.ok("undo", "bastion")
    aeon.commit(FILES.without(0))
    aeon.ok("undo", "bastion")
    assert FILES.read(aeon) == FILES.files("", "")


def test_a_name_follows_a_move_and_a_rewording_but_a_writer_stops_at_other_words(aeon):
    aeon.commit(FILES.without(1))
    (name,) = lasting_names(aeon)
    aeon.commit(FILES.without(0))
    aeon.ok("edit", name, "Reach it directly", "--source", aeon.ok("note", "net", "Reach it directly").out.strip())
    assert aeon.json("blame", name)["entries"][0]["path"] == TOPIC
    assert [commit["op"] for commit in aeon.json("log", name)["commits"]] == ["edit", None, None]
    assert 'now reads "Reach it directly"' in aeon.refused("forget", name)


def test_source_reads_a_revision_that_looks_like_a_kind_of_ref(aeon):
    ref = aeon.ok("note", "net", WORDS).out.strip()
    line = aeon.json("add", WORDS, "--source", ref)["entry"]["line"]
    assert aeon.json("source", f"main:{MEMORY}:{line}")["sections"][0]["ref"] == ref
    assert "points outside the store" in aeon.refused("source", f"wiki:{MEMORY}:{line}")


def test_a_name_follows_its_entry_through_a_merge(aeon):
    aeon.commit(HEADINGS.files())
    first, second = lasting_names(aeon)
    aeon.git("switch", "-qc", "side")
    aeon.ok("forget", second)
    aeon.git("switch", "-q", "main")
    aeon.commit({MEMORY: "- Opening\n\n" + aeon.read()})
    aeon.git("merge", "-q", "--no-edit", "side")
    aeon.ok("undo", second)
    aeon.ok("forget", first)
    assert aeon.read() == "- Opening\n\n" + HEADINGS.without(0)[MEMORY]


def test_a_line_of_a_child_names_that_child(aeon):
    commit = aeon.commit({MEMORY: "- Racks\n  - anvil\n  - forge\n"})
    name = f"{commit}:MEMORY.md:2"
    aeon.ok("forget", name)
    assert aeon.read() == "- Racks\n  - forge\n"
    assert "has changed since" in aeon.refused("forget", name)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        (f"Nonesuch:{MEMORY}:5", "'Nonesuch' is not a commit"),
        ("HEAD:memory/other.md:5", "HEAD has no memory file memory/other.md"),
        (f"HEAD:{MEMORY}:1", f"there is no entry at {MEMORY}:1 in HEAD"),
    ],
)
@pytest.mark.parametrize("command", ["blame", "log", "source", "forget", "undo"])
def test_a_name_that_points_at_nothing_says_which_part_is_wrong(aeon, command, name, cause):
    assert cause in aeon.refused(command, name)


def test_the_hints_of_a_retraction_can_be_pasted_in_turn(aeon):
    aeon.commit({MEMORY: TWIN, TOPIC: HEADINGS.files()[MEMORY] + "- Forge\n"})
    for command in hinted_commands(aeon.ok("forget", "bastion", "--retract").err):
        aeon.ok(*command)
    assert aeon.texts() == ["Tea", "Anvil", "Forge"]


def test_the_hints_of_check_can_be_pasted_in_turn(aeon):
    other = "- Ask the owner before any restart at night\n"
    aeon.commit({MEMORY: HEADINGS.files(TWIN + other, TWIN + other + "- Forge\n")[MEMORY]})
    ran = aeon.run("check")
    for command in hinted_commands(ran.out + ran.err):
        aeon.ok(*command)
    assert aeon.read() == HEADINGS.files(TWIN + other, "- Forge\n")[MEMORY]


def test_the_command_that_decides_a_conflict_names_its_own_sides(aeon):
    old, new = "- The relay uses port 8443\n", "- The relay uses port 9443\n"
    aeon.commit(SUBHEADINGS.files(old, old))
    aeon.commit(SUBHEADINGS.files(old, old + new))
    second = aeon.json("list")["entries"][-2]
    shown = aeon.ok("resolve", f"{MEMORY}:{second['line']}", "9443", "--dry-run").out
    aeon.ok(*shlex.split(shown.partition("to decide: memgit")[2]))
    assert aeon.read() == SUBHEADINGS.files(old, new)[MEMORY]


@everywhere
def test_the_names_in_an_error_can_be_pasted_in_turn(aeon, twins):
    aeon.commit(twins.files())
    for name in offered(aeon.refused("forget", "bastion")):
        aeon.ok("forget", name)
    assert twins.read(aeon) == twins.files("", "")
    for name in offered(aeon.refused("blame", "bastion", "--at", "HEAD~2")):
        assert aeon.json("blame", name, "--at", "HEAD~2")["entries"][0]["text"] == WORDS


def test_a_path_is_from_the_root_of_a_store_in_a_subfolder(box):
    box.git("init", "-q")
    store = Sandbox(box.root / "agent")
    files = {MEMORY: HEADINGS.files()[MEMORY].replace("\n", "\r\n")}
    store.write(files)
    store.ok("init", "--layout", "aeon")
    name = offered(store.refused("forget", "bastion"))[1]
    store.ok("forget", name)
    store.ok("undo", name)
    assert HEADINGS.read(store) == files


def test_copies_in_a_delimited_file_are_told_apart(hermes):
    files = {"memories/MEMORY.md": f"{WORDS}\n§\nTea\n§\n{WORDS}\n§\nMilk"}
    hermes.commit(files)
    hermes.ok("forget", offered(hermes.refused("forget", "bastion"))[0])
    hermes.ok("undo", offered(hermes.refused("undo", "bastion"))[1])
    assert {path: hermes.read(path) for path in files} == files


def test_the_hint_offers_no_id_that_a_reworded_twin_answers_to(aeon):
    aeon.commit(FILES.files())
    aeon.ok("edit", f"{TOPIC}:3", "Use the VPN")
    hint = aeon.run("undo", "bastion").err.splitlines()[-1]
    aeon.ok("undo", shlex.split(hint)[-1])
    assert FILES.read(aeon) == FILES.files(first="", second="- Use the VPN\n")
