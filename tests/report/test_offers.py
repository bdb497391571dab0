"""Which rows get a command, and which must not."""

import pytest

from tests import memories
from tests.commands.verify.conversations.conftest import remember, say
from tests.conversations.support import Project
from tests.report.stores import SINCE, tangled
from tests.support import AEON_MEMORY, MEMORY, TOKEN, paste

LOG = "memory/logs/2026-01-16.md"


def options_of(conflict):
    return [offer["command"].partition(" --")[2].split()[0] for offer in conflict["offers"]]


def finding_of(box, code):
    (finding,) = [finding for finding in box.json("report")["findings"] if finding["code"] == code]
    return finding


def test_neither_a_rule_nor_the_second_of_three_rivals_is_chosen(box):
    conflicts = tangled(box).json("report")["conflicts"]
    left_open = [conflict for conflict in conflicts if not conflict["recommended"]]
    assert [[side["entry"]["text"] for side in conflict["sides"]] for conflict in left_open] == [
        ["Staging uses port 7443", "Staging uses port 8443"],
        ["[rule] The retry limit is 3", "The retry limit is 5"],
    ]
    assert [(options_of(one), one["settled"]) for one in left_open] == [(["compatible", "dry-run"], False)] * 2


def test_a_possible_conflict_gets_only_harmless_commands_and_its_entries_evidence(aeon):
    first, second = "The mail relay drops large attachments", "The mail relay keeps large attachments"
    aeon.commit({LOG: f"### mail\n- {second}\n", MEMORY: f"{AEON_MEMORY}- {second}\n"}, day="2026-01-16")
    data = aeon.json("report")
    (conflict,) = data["conflicts"]
    assert (conflict["certain"], conflict["recommended"]) == (False, False)
    assert options_of(conflict) == ["compatible", "dry-run"]
    assert [side["entry"]["text"] for side in conflict["sides"]] == [first, second]
    (origin,) = next(entry["origins"] for entry in data["entries"] if entry["text"] == second)
    assert all(conflict["sides"][1][key] == origin[key] for key in ("ref", "basis", "supported", "lines"))


def test_a_loser_that_is_a_whole_memory_says_what_goes_with_it(box):
    wheel, newer = "project_wheel.md", "The wheel uses port 9443"
    box.today = "2026-01-02"
    box.write({wheel: memories.note("wheel", "The wheel", "The wheel uses port 8443")})
    memories.start(box, {memories.INDEX: f"{memories.FILES[memories.INDEX]}- [Wheel]({wheel})\n"})
    box.today = "2026-01-20"
    box.commit({memories.INDEX: f"{box.read(memories.INDEX)}- {newer}\n"})

    offer = box.json("report")["conflicts"][0]["offers"][0]
    assert f"from {wheel}, with the rest of its memory in {memories.INDEX}" in offer["effect"]
    paste(box, offer["command"])
    assert memories.notes_of(box) == memories.FILES | {memories.INDEX: f"{memories.FILES[memories.INDEX]}- {newer}\n"}


def test_a_twin_that_only_its_line_names_gets_no_command_that_writes(aeon):
    aeon.commit({MEMORY: "## A\n- Staging uses port 8443\n"}, day="2026-01-03")
    aeon.append(MEMORY, "- Staging uses port 9443\n")
    aeon.write({"memory/topics/ops.md": "## A\n- Staging uses port 9443\n"})
    assert [options_of(conflict) for conflict in aeon.json("report")["conflicts"]] == [["dry-run"]] * 2


def test_nothing_is_offered_for_a_file_that_cannot_be_committed(box):
    tangled(box).append(MEMORY, f"- The deploy key is {TOKEN}\n")
    data = box.json("report", "--since", SINCE)
    changes = [change for change in data["digest"]["added"] if change["path"] == MEMORY]
    assert {(change["undo"], "cannot be committed" in change["no_undo"]) for change in changes} == {(None, True)}
    assert [entry["path"] for entry in data["entries"] if entry["fix"] and entry["path"] == MEMORY] == []
    removals = [offer for conflict in data["conflicts"] for offer in conflict["offers"] if offer["removes"]]
    assert not any(f"from {MEMORY}" in offer["effect"] for offer in removals)


@pytest.mark.parametrize("name", [TOKEN, "a\tb"], ids=["secret", "tab"])
def test_a_command_that_would_be_shown_as_another_is_not_offered(aeon, name):
    path = f"memory/topics/{name}.md"
    aeon.commit({path: "- Digests stay under 4000 characters\n"}, day="2026-01-17")
    (added,) = aeon.json("report")["digest"]["added"]
    assert (added["undo"], "cannot be shown" in added["no_undo"]) == (None, True)


def test_a_restore_that_is_pasted_later_keeps_what_was_written_meanwhile(aeon):
    lessons = "".join(f"- Lesson {word} holds\n" for word in "abcdefghij")
    aeon.commit({MEMORY: lessons}, day="2026-01-02")
    aeon.write({MEMORY: "- Lesson a holds\n"})
    finding = finding_of(aeon, "mass-loss")
    assert f"`{finding['offer']['command']}`" in finding["fix"] and not finding["offer"]["removes"]
    aeon.append(MEMORY, "- Renew the domain\n")
    paste(aeon, finding["offer"]["command"])
    assert len(aeon.texts()) == 11


def test_a_repair_says_all_that_it_does(aeon):
    aeon.commit({MEMORY: AEON_MEMORY + "- Write the spring newsletter\n", "memory/topics/ops.md": "- Be calm\n"})
    offer = finding_of(aeon, "orphan-topic")["offer"]
    assert offer["removes"] and "drop 1 repeated entry" in offer["effect"] and "list 1 topic" in offer["effect"]
    paste(aeon, offer["command"])
    assert aeon.json("report")["findings"] == []


def test_a_repair_that_would_pass_a_finding_over_is_not_offered(box):
    memories.start(box).ok("forget", f"{memories.INDEX}:1")
    assert finding_of(box, "orphan-topic")["offer"] is None


def test_a_retracted_claim_that_is_back_can_be_removed(aeon):
    aeon.ok("forget", "mail relay", "--retract")
    aeon.append(MEMORY, "- The mail relay drops large attachments\n")
    offer = finding_of(aeon, "retracted")["offer"]
    paste(aeon, offer["command"])
    assert offer["removes"] and aeon.texts() == ["Digests stay under 4000 characters", "Write the spring newsletter"]


def test_without_a_repository_a_command_makes_one_first(box):
    box.write({MEMORY: "- Staging uses port 8443\n- Staging uses port 9443\n"})
    ((keep_both, show),) = [conflict["offers"] for conflict in box.json("report")["conflicts"]]
    assert "9443" in paste(box, show["command"])
    assert "under git" in keep_both["effect"]
    paste(box, keep_both["command"])
    assert box.json("report")["conflicts"] == []


def test_a_verdict_from_a_conversation_keeps_its_words_private(home):
    project = Project(home)
    say(project.talk("c1", "2026-01-03"), "Staging uses port 8443")
    remember(project, "Staging uses port 8443", day="2026-01-03")
    ref = say(project.talk("c2", "2026-01-10"), "Staging moved from port 8443 to 7443.")
    assert "7443" in project.memory.ok("verify").out

    (entry,) = project.memory.json("report")["entries"]
    assert (entry["verdict"], entry["speaker"], entry["evidence"][0]["ref"]) == ("stale", "user", ref)
    assert "7443" not in project.memory.ok("report", "-o", "-").out
