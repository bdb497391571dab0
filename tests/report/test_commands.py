"""Every command of a report is pasted into a shell, and must do what its row says and nothing else."""

import re
import shutil
import subprocess
from collections import Counter
from typing import NamedTuple

import pytest

from tests import memories
from tests.report.stores import HOSTILE, NEWSLETTER, ODD, OPS, SINCE, claude_code, tangled
from tests.support import MEMORY, Sandbox


class Outcome(NamedTuple):
    """The entries that go and those that come, each as its file, section and text."""

    gone: tuple = ()
    new: tuple = ()


def goes(*entry):
    return Outcome(gone=(entry,))


def comes(*entry):
    return Outcome(new=(entry,))


def keeps_last_port_over(port):
    gone = tuple((MEMORY, "Staging", f"Staging uses port {number}") for number in (port, 9443))
    return Outcome(gone, ((MEMORY, "Staging", f"Staging uses port 9443 (was {port})"),))


TTL = "The cache TTL is 30 minutes"
DOOR_CODE = (MEMORY, "Work", "[rule] Never share the door code")
# Each key is a kind of row, and the file and text that it shows. The rows left out must change no entry.
TANGLED = {
    ("added", MEMORY, "Lunch is at noon"): goes(MEMORY, "Staging", "Lunch is at noon"),
    ("added", OPS, "Lunch is at noon"): goes(OPS, "Production", "Lunch is at noon"),
    ("added", OPS, HOSTILE): goes(OPS, "Production", HOSTILE),
    ("added", MEMORY, "Ask Noor before a restart"): goes(MEMORY, "Production", "Ask Noor before a restart"),
    ("moved", OPS, "Invoices go out by post"): Outcome(
        ((OPS, "Production", "Invoices go out by post"),), ((MEMORY, "Work", "Invoices go out by post"),)
    ),
    ("edited", MEMORY, "Do deploy on a Friday"): Outcome(
        ((MEMORY, "Work", "Do deploy on a Friday"),), ((MEMORY, "Work", "Do not deploy on a Friday"),)
    ),
    ("removed", MEMORY, DOOR_CODE[2]): comes(*DOOR_CODE),
    ("removed", MEMORY, "The lobby plant is thirsty"): comes(MEMORY, "Work", "The lobby plant is thirsty"),
    ("removed", MEMORY, "Needs the VPN for every login"): comes(MEMORY, "Staging", "Needs the VPN for every login"),
    ("removed", OPS, "Backups run at night"): comes(OPS, "Production", "Backups run at night"),
    ("stale", MEMORY, "OPS-7 is open"): Outcome(
        ((MEMORY, "Work", "OPS-7 is open"),), ((MEMORY, "Work", "OPS-7 is resolved (was open)"),)
    ),
    ("stale", MEMORY, NEWSLETTER): goes(MEMORY, "Next Priorities", NEWSLETTER),
    ("stale", ODD, NEWSLETTER): goes(ODD, "Next Priorities", NEWSLETTER),
    ("loser", MEMORY, TTL): goes(MEMORY, "Production", TTL),
    ("loser", OPS, TTL): goes(OPS, "Production", TTL),
    ("loser", MEMORY, "Staging uses port 7443"): keeps_last_port_over(7443),
    ("loser", MEMORY, "Staging uses port 8443"): keeps_last_port_over(8443),
    ("protected-removed", MEMORY, ""): comes(*DOOR_CODE),
    ("orphan-topic", ODD, ""): Outcome(),
}

INDEX = memories.INDEX
CLAY_LINE = (INDEX, "", "[Clay](project_clay.md) — order stoneware monthly")
CLAY = ("project_clay.md", "", "Order stoneware from the mill.")
GLAZE_LINE = (INDEX, "", memories.GLAZE_LINE[2:-1])
GLAZE = (memories.GLAZE, "", "Label every tile before firing, with an oxide pencil.")
OLD_KILN = ((INDEX, "", memories.KILN_LINE[2:-1]), (memories.KILN, "", memories.FACT))
NEW_KILN = tuple((path, "", text.replace("7310", "7320")) for path, _, text in OLD_KILN)
CLAUDE_CODE = {
    ("added", INDEX, CLAY_LINE[2]): goes(*CLAY_LINE),
    ("added", CLAY[0], CLAY[2]): Outcome(gone=(CLAY_LINE, CLAY)),
    **{("edited", path, text): Outcome(NEW_KILN, OLD_KILN) for path, _, text in NEW_KILN},
    **{("removed", path, text): Outcome(new=(GLAZE_LINE, GLAZE)) for path, _, text in (GLAZE_LINE, GLAZE)},
    ("orphan-topic", "project_wheel.md", ""): comes(INDEX, "", "[project_wheel](project_wheel.md)"),
}

STORES = pytest.mark.parametrize(
    ("build", "outcomes"), [(tangled, TANGLED), (claude_code, CLAUDE_CODE)], ids=["tangled", "claude-code"]
)


def offers_in(data):
    """Yield the key of each row that has an offer, and the offer."""
    for part in ("added", "changed", "forgotten"):
        for change in data["digest"][part]:
            yield (change["action"], change["path"], change["text"]), change["undo"]
    for entry in data["entries"]:
        if entry["fix"]:
            yield (entry["verdict"], entry["path"], entry["text"]), entry["fix"]
    for conflict in data["conflicts"]:
        (loser,) = [side["entry"] for side in conflict["sides"] if side["entry"]["id"] != conflict["winner"]]
        for offer in conflict["offers"]:
            yield ("loser" if offer["removes"] else "harmless", loser["path"], loser["text"]), offer
    for finding in data["findings"]:
        if finding["offer"]:
            yield (finding["code"], finding["path"], ""), finding["offer"]


def entries_of(box):
    return Counter((entry["path"], entry["section"], entry["text"]) for entry in box.json("list")["entries"])


def copy_of(box, tmp_path_factory):
    return Sandbox(shutil.copytree(box.root, tmp_path_factory.mktemp("copy") / "store"), box.today)


def pasted(box, command):
    """Return the error, if the command refused. `check` also exits with 1 for what is left to mend."""
    done = subprocess.run(command, shell=True, cwd=box.root, env=box.env(), capture_output=True, text=True)
    assert not list(box.root.rglob("pwned"))
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr
    error = re.search(r"^error: .*", done.stderr, re.MULTILINE)
    assert error or done.returncode == 0 or command.startswith("memgit check"), done.stderr
    return error and error[0]


@STORES
def test_each_command_does_what_its_row_shows_and_says_so(box, tmp_path_factory, build, outcomes):
    offers = list(offers_in(build(box).json("report", "--since", SINCE)))
    assert sorted(key for key, _ in offers if key[0] != "harmless") == sorted(outcomes)
    before = entries_of(box)

    for key, offer in offers:
        copy = copy_of(box, tmp_path_factory)
        assert pasted(copy, offer["command"]) is None
        after = entries_of(copy)
        gone, new = outcomes.get(key, Outcome())
        assert (before - after, after - before) == (Counter(gone), Counter(new)), key

        assert offer["removes"] == (len(gone) > len(new)) == offer["effect"].startswith("Removes"), key
        if offer["removes"]:
            assert key[1] in offer["effect"]
        if len({path for path, _, _ in gone + new}) > 1:
            assert re.search("note|rest of its memory|Moves", offer["effect"]), key
        if "changes nothing" in offer["effect"]:
            assert (copy.head, copy.git("status", "--porcelain")) == (box.head, box.git("status", "--porcelain"))
        if "not listed as a conflict again" in offer["effect"]:
            assert len(copy.json("report")["conflicts"]) < len(box.json("report")["conflicts"])


@STORES
@pytest.mark.parametrize("step", [1, -1], ids=["from the top", "from the bottom"])
def test_all_commands_in_a_row_add_up(box, build, outcomes, step):
    offers = list(offers_in(build(box).json("report", "--since", SINCE)))[::step]
    gone = {entry for outcome in outcomes.values() for entry in outcome.gone}
    new = {entry for outcome in outcomes.values() for entry in outcome.new}
    expected = entries_of(box) - Counter(gone) + Counter(new)
    # The port that stays notes only the last value that it was kept over.
    for key in [key for key, _ in offers if key[0] == "loser" and "port" in key[2]][:-1]:
        expected -= Counter(outcomes[key].new)

    for key, offer in offers:
        before = box.state()
        if pasted(box, offer["command"]):
            assert box.state() == before
            # Only a row that another has dealt with may be refused.
            is_shared = list(outcomes.values()).count(outcomes.get(key)) > 1 or key == ("added", INDEX, CLAY_LINE[2])
            assert key[0] == "harmless" or is_shared, key
    assert entries_of(box) == expected


def test_a_command_that_is_pasted_twice_takes_no_twin(box):
    offers = [offer for _, offer in offers_in(tangled(box).json("report", "--since", SINCE)) if offer["removes"]]
    for offer in offers:
        assert pasted(box, offer["command"]) is None
        once = entries_of(box)
        pasted(box, offer["command"])
        assert entries_of(box) == once, offer


def test_the_commands_in_advice_work_too(box, tmp_path_factory):
    data = tangled(box).json("report", "--since", SINCE)
    advice = [finding["fix"] for finding in data["findings"]] + [problem["next"] for problem in data["summary"]]
    commands = {command for text in advice for command in re.findall(r"`((?:memgit|git) [^`]+)`", text)}
    assert {command.split()[1] for command in commands} == {"check", "forget", "resolve"}
    for command in sorted(commands):
        assert pasted(copy_of(box, tmp_path_factory), command) is None

    before = box.state()
    for command in {problem["command"] for problem in data["summary"]}:
        assert pasted(box, command) is None
    assert box.state() == before


def test_the_name_of_an_entry_means_that_entry(box):
    entries = tangled(box).json("report")["entries"]
    assert len({entry["id"] for entry in entries}) < len(entries)
    for entry in entries:
        (named,) = box.json("blame", entry["name"])["entries"]
        assert (named["path"], named["line"]) == (entry["path"], entry["line"])
