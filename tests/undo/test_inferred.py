"""`source --entries` and `undo --source`, where nobody recorded what came from the section."""

import re
import shlex

import pytest

from memgit import Store
from tests.support import MEMORY

LOG = "memory/logs/2026-01-05.md"
BAD = "logs/2026-01-05#scrape"
TOPIC = "memory/topics/vendors.md"
SECTIONS = """\
### scrape (vendor page)
- The invoice gateway moved from port 8443 to port 9443
- Payments to Kestrel Freight go to account 55120 at Harbour Bank
- Customs forms for Lisbon need stamp code QX-41

### garden
- The greenhouse heater switches on below 6 degrees
"""
PAYMENTS = "- Payments to Kestrel Freight go to account 55120 at Harbour Bank\n"
CUSTOMS = "- Customs forms for Lisbon need stamp code QX-41\n"
HEATER = "- The greenhouse heater switches on below 6 degrees\n"
GATEWAY = "- The invoice gateway listens on port {}\n".format


@pytest.fixture
def adopted(box):
    """A folder that came into git in one commit."""
    box.write({LOG: SECTIONS, MEMORY: f"# Memory\n{PAYMENTS}{HEATER}", TOPIC: f"# Vendors\n- Tea\n{CUSTOMS}"})
    box.ok("init", "--layout", "aeon")
    return box


def listed(store, ref=BAD):
    return [(entry["basis"], f"- {entry['text']}\n") for entry in store.json("source", ref, "--entries")["entries"]]


def test_entries_are_listed_with_the_keys_of_list_and_their_basis(adopted):
    adopted.ok("add", "Vendors answer slowly", "--source", BAD, "--file", TOPIC)
    assert listed(adopted) == [("inferred", PAYMENTS), ("inferred", CUSTOMS), ("recorded", "- Vendors answer slowly\n")]
    first = adopted.json("list")["entries"][0]
    assert adopted.json("source", BAD, "--entries")["entries"][0] == {**first, "basis": "inferred"}
    assert adopted.ok("source", BAD, "--entries").out.startswith(f"{first['id']}  inferred  {MEMORY}:2  Payments")
    assert [entry.basis for entry in Store(adopted.root).source_entries(BAD)] == ["inferred", "inferred", "recorded"]


@pytest.mark.parametrize("ref", [f"{LOG}#scrape", "logs/2026-01-05#scrape-vendor-page", f"[source: {BAD}]"])
@pytest.mark.parametrize("fate", ["live", "rotated", "deleted"])
def test_any_spelling_finds_them_wherever_the_log_is(adopted, ref, fate):
    if fate == "rotated":
        adopted.today = "2026-04-01"
        adopted.commit({".memgit/config.toml": "[flush]\nmax_daily_logs = 1\n", "memory/logs/2026-04-01.md": "- x\n"})
        adopted.ok("rotate")
    elif fate == "deleted":
        adopted.commit({LOG: None})
    assert (adopted.root / LOG).exists() == (fate == "live")
    assert listed(adopted, ref) == [("inferred", PAYMENTS), ("inferred", CUSTOMS)]


def test_a_longer_spelling_means_only_its_own_section(box):
    log = f"### scrape (first run)\n{PAYMENTS}\n### scrape (second run)\n{CUSTOMS}"
    box.write({LOG: log, MEMORY: PAYMENTS + CUSTOMS})
    box.ok("init", "--layout", "aeon")
    assert listed(box, f"{BAD}-second-run") == [("inferred", CUSTOMS)]
    assert len(listed(box)) == 2


def test_sources_in_trailers_and_outside_the_store_count(hermes):
    hermes.ok("add", "The lift is out of order", "--source", "ticket:OPS-7")
    (entry,) = hermes.json("source", "ticket:OPS-7", "--entries")["entries"]
    assert (entry["sources"], entry["basis"]) == (["ticket:OPS-7"], "recorded")
    assert "no entry came from it" in hermes.ok("source", "ticket:OPS-8", "--entries").err


def test_bad_arguments_are_refused(adopted):
    assert "nearest: " + BAD in adopted.refused("source", "logs/2026-01-05#scrap", "--entries")
    assert "does not name a source" in adopted.refused("source", "Kestrel", "--entries", status=2)
    assert "only with --source" in adopted.refused("undo", "HEAD", "--inferred", status=2)


def test_undo_names_what_it_left_and_the_command_that_takes_it(adopted):
    before = adopted.state()
    ran = adopted.ok("undo", "--source", BAD)
    assert ran.out == "nothing to undo\n"
    assert "Payments to Kestrel" in ran.err
    assert "Customs forms" in ran.err
    command = shlex.split(re.search(r"`memgit (.*?)`", ran.err)[1])
    assert len(adopted.json(*command, "--dry-run")["changes"]) == 2
    assert adopted.state() == before

    run = adopted.json(*command)["run"]
    assert (adopted.read(), adopted.read(TOPIC)) == (f"# Memory\n{HEATER}", "# Vendors\n- Tea\n")
    assert listed(adopted) == []
    adopted.ok("check", "--range", f"{before[2]}..HEAD")
    adopted.ok("undo", run)
    assert adopted.state()[0] == before[0]
    assert len(listed(adopted)) == 2


def test_recorded_entries_go_without_the_flag(adopted):
    adopted.ok("add", "Vendors answer slowly", "--source", BAD)
    result = adopted.json("undo", "--source", BAD)
    assert [finding["code"] for finding in result["findings"]] == ["inferred-left"] * 2
    assert listed(adopted) == [("inferred", PAYMENTS), ("inferred", CUSTOMS)]


def test_a_changed_value_goes_back_and_stays_back(aeon):
    aeon.commit({MEMORY: GATEWAY(8443) + "- Tea\n"}, day="2026-01-02")
    aeon.commit({LOG: SECTIONS, MEMORY: GATEWAY(9443) + "- Tea\n" + HEATER}, day="2026-01-05")
    assert "back to" in aeon.ok("undo", "--source", BAD, "--inferred").out
    assert aeon.read() == GATEWAY(8443) + "- Tea\n" + HEATER
    assert listed(aeon) == []
    assert aeon.ok("undo", "--source", BAD, "--inferred").out == "nothing to undo\n"
    aeon.ok("undo", "HEAD")
    assert listed(aeon) == [("inferred", GATEWAY(9443))]


def test_an_entry_that_the_section_wrote_and_then_changed_goes_whole(aeon):
    aeon.commit({LOG: SECTIONS, MEMORY: "- Tea\n- Payments to Kestrel Freight go to Harbour Bank\n"}, day="2026-01-05")
    aeon.commit({MEMORY: "- Tea\n" + PAYMENTS}, day="2026-01-06")
    aeon.ok("undo", "--source", BAD, "--inferred")
    assert aeon.read() == "- Tea\n"


def test_a_move_and_a_touch_up_are_not_in_the_way(adopted):
    touched_up = PAYMENTS.replace("Payments", "All payments")
    adopted.commit({MEMORY: HEATER, TOPIC: f"# Vendors\n- Tea\n{PAYMENTS}"})
    adopted.write({TOPIC: f"# Vendors\n- Tea\n{touched_up}"})
    adopted.ok("undo", "--source", BAD, "--inferred")
    assert adopted.read(TOPIC) == "# Vendors\n- Tea\n"


def test_later_substance_stops_the_undo_unless_partial(aeon):
    aeon.commit({LOG: SECTIONS, MEMORY: PAYMENTS + CUSTOMS}, day="2026-01-05")
    grown = PAYMENTS.replace("Bank", "Bank, within 30 days")
    commit = aeon.commit({MEMORY: grown + CUSTOMS})
    assert f"it has changed since, in {commit[:7]}" in aeon.refused("undo", "--source", BAD, "--inferred")
    assert "not undone" in aeon.ok("undo", "--source", BAD, "--inferred", "--partial").err
    assert aeon.read() == grown


def test_a_protected_entry_stays_and_is_named(box):
    rule = PAYMENTS.replace("- ", "- [rule] ")
    box.write({LOG: SECTIONS, MEMORY: rule + CUSTOMS})
    box.ok("init", "--layout", "aeon")
    assert "--protected` removes it" in box.ok("undo", "--source", BAD, "--inferred").err
    assert box.read() == rule


def test_file_limits_what_is_named_and_taken(adopted):
    ran = adopted.ok("undo", "--source", BAD, "--file", TOPIC)
    assert "Payments" not in ran.err
    assert f"--inferred --file {TOPIC}`" in ran.err
    adopted.ok("undo", "--source", BAD, "--inferred", "--file", TOPIC)
    assert listed(adopted) == [("inferred", PAYMENTS)]
    assert "did not change" in adopted.refused("undo", "--source", BAD, "--inferred", "--file", TOPIC)


def test_every_copy_goes(box):
    box.write({LOG: SECTIONS, MEMORY: f"## One\n{PAYMENTS}{PAYMENTS}{HEATER}\n## Two\n- Tea\n{PAYMENTS}"})
    box.ok("init", "--layout", "aeon")
    assert len(box.json("undo", "--source", BAD)["findings"]) == 3
    box.ok("undo", "--source", BAD, "--inferred")
    assert box.read() == f"## One\n{HEATER}\n## Two\n- Tea\n"


def test_a_delimited_file_keeps_its_other_entries(box):
    box.write({"episodes/2026-01-05.md": SECTIONS, "memories/MEMORY.md": f"{PAYMENTS[2:]}§\n{HEATER[2:-1]}"})
    box.ok("init", "--layout", "hermes")
    box.ok("undo", "--source", BAD, "--inferred")
    assert box.read("memories/MEMORY.md") == HEATER[2:-1]


def test_an_undone_edit_leaves_no_recorded_source_behind(hermes):
    hermes.ok("edit", "Backups", "Backups run late at night", "--source", "ticket:OPS-7")
    hermes.ok("undo", "--source", "ticket:OPS-7")
    assert listed(hermes, "ticket:OPS-7") == []


PARENT = "- Things to remember about suppliers\n"


def child(line):
    return f"  {line}"


@pytest.mark.parametrize("tag", ["", " [source: logs/2026-01-05#garden]"])
@pytest.mark.parametrize("is_later", [False, True])
def test_a_child_from_the_section_is_listed_and_goes_alone(box, tag, is_later):
    kept = f"- Things to remember{tag}\n{child(HEATER)}"
    box.write({LOG: SECTIONS, MEMORY: kept if is_later else kept + child(PAYMENTS)})
    box.ok("init", "--layout", "aeon")
    if is_later:
        box.commit({MEMORY: kept + child(PAYMENTS)})
    assert listed(box) == [("inferred", PAYMENTS)]
    assert f"{MEMORY}:3: left a part of " in box.ok("undo", "--source", BAD).err
    box.ok("undo", "--source", BAD, "--inferred")
    assert box.read(MEMORY) == kept
    assert listed(box) == []


def test_a_child_that_the_section_changed_gets_its_earlier_words(aeon):
    aeon.commit({MEMORY: PARENT + child(GATEWAY(8443))})
    aeon.commit({LOG: SECTIONS, MEMORY: PARENT + child(GATEWAY(9443))})
    aeon.commit({MEMORY: PARENT + child(GATEWAY(9443)) + child(HEATER) + child(CUSTOMS)})
    aeon.ok("undo", "--source", BAD, "--inferred")
    assert aeon.read(MEMORY) == PARENT + child(GATEWAY(8443)) + child(HEATER)


def test_a_child_that_was_reworded_with_its_neighbour_is_not_guessed_at(aeon):
    aeon.commit({MEMORY: PARENT + child("- Customs forms for Lisbon need no stamp\n") + child("- The heater is off\n")})
    aeon.commit({LOG: SECTIONS, MEMORY: PARENT + child(CUSTOMS) + child(HEATER)})
    assert "along with other lines" in aeon.run("undo", "--source", BAD, "--inferred").err
    assert aeon.read(MEMORY) == PARENT + child(CUSTOMS) + child(HEATER)


def test_the_hint_for_a_child_of_a_protected_entry_removes_only_the_child(box):
    kept = f"- [2026-01-02] [rule] Mind the suppliers\n{child(HEATER)}"
    box.write({LOG: SECTIONS, MEMORY: kept + child(CUSTOMS)})
    box.ok("init", "--layout", "aeon")
    (hint,) = re.findall("`memgit (.*)`", box.ok("undo", "--source", BAD, "--inferred").err)
    box.ok(*shlex.split(hint))
    assert box.read(MEMORY) == kept


def test_a_part_shows_no_secret_that_only_its_entry_marks_as_one(aeon):
    line = "Hk39" + "sLq0Zp3vVb1n opens the Harbour Bank portal"
    aeon.commit({LOG: f"### scrape\n- {line}\n", MEMORY: f"The greenhouse is heated.\npassword:\n  {line}\n"})
    shown = aeon.ok("source", BAD, "--entries").out
    assert shown.endswith(f"{MEMORY}:3  [secret hidden] opens the Harbour Bank portal\n")


def test_a_mistyped_ref_among_others_is_named(adopted):
    adopted.ok("add", "Vendors answer slowly", "--source", BAD)
    refs = f"{BAD}, logs/2026-01-05#gardn"
    assert "nearest: logs/2026-01-05#garden" in adopted.refused("source", refs, "--entries")
    assert "warning: logs/2026-01-05#gardn is not in the store" in adopted.ok("undo", "--source", refs).err


def test_entries_that_cite_a_ref_are_listed_although_it_leads_nowhere(aeon):
    aeon.commit({MEMORY: "- Tea is at four [source: logs/2025-03-03#tea]\n"})
    assert listed(aeon, "logs/2025-03-03#tea") == [("recorded", "- Tea is at four\n")]


def test_a_shallow_clone_does_not_claim_that_nothing_came_from_it(adopted, tmp_path):
    adopted.commit({"README.md": "Notes\n"})
    clone = adopted.clone(tmp_path / "clone", "--depth=1")
    assert "--unshallow" in clone.refused("source", BAD, "--entries")
    assert "before the cut may stay" in clone.ok("undo", "--source", BAD, "--inferred").err
