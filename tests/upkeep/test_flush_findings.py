"""What a flush says of the things that it leaves as they are."""

from tests.support import MEMORY


def findings(store, *codes):
    return [found for found in store.json("flush", "--dry-run")["findings"] if found["code"] in codes]


def test_possible_conflicts_are_only_counted_and_a_certain_one_is_named(aeon):
    entries = [
        "Staging uses port 8443",
        "Staging uses port 9443",
        "The kiln is fired on Mondays",
        "The kiln is fired on Fridays",
        "Invoices go to Mara",
        "Invoices go to Teo",
    ]
    aeon.commit({MEMORY: "# Memory\n\n## Notes\n" + "".join(f"- {entry}\n" for entry in entries)})
    conflicts = aeon.json("resolve", "--dry-run")["conflicts"]
    assert sorted(conflict["certain"] for conflict in conflicts) == [False, False, True]

    certain, possible = findings(aeon, "contradiction")
    assert "8443" in certain["message"]
    assert possible["message"] == "2 possible conflicts between entries; both sides stay"
    assert "resolve --dry-run" in possible["fix"]


def test_a_long_entry_is_reported_once(aeon):
    aeon.commit({MEMORY: f"# Memory\n\n## Dock\n- Never drain the dock {'while it rains or ' * 20}at night\n"})
    assert [found["code"] for found in findings(aeon, "kept-whole", "over-budget")] == ["kept-whole"]


def test_a_long_line_that_is_no_entry_is_still_reported(aeon):
    aeon.commit({MEMORY: f"# Memory\n\n## {'Dock ' * 70}\n- It drains slowly\n"})
    assert [found["line"] for found in findings(aeon, "over-budget")] == [3]
