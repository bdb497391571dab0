"""What a flush says of the things that it leaves as they are."""

from tests.support import MEMORY


def findings(store, *codes):
    return [found for found in store.json("flush", "--dry-run")["findings"] if found["code"] in codes]


def test_a_possible_conflict_between_longer_entries_is_only_counted(aeon):
    entries = [
        "Staging uses port 8443",
        "Staging uses port 9443",
        "The kiln is fired on Mondays",
        "The kiln is fired on Fridays",
        "The quarterly invoices of the pottery workshop and its gallery shop go to Mara",
        "The quarterly invoices of the pottery workshop and its gallery shop go to Teo",
    ]
    aeon.commit({MEMORY: "# Memory\n\n## Notes\n" + "".join(f"- {entry}\n" for entry in entries)})
    conflicts = aeon.json("resolve", "--dry-run")["conflicts"]
    assert sorted(conflict["certain"] for conflict in conflicts) == [False, False, True]

    *named, possible = findings(aeon, "contradiction")
    assert sorted(found["line"] for found in named) == [4, 6]
    assert possible["message"] == "1 possible conflict between longer entries; both sides stay"
    assert "resolve --dry-run" in possible["fix"]


def test_a_long_entry_is_reported_once(aeon):
    aeon.commit({MEMORY: f"# Memory\n\n## Dock\n- Never drain the dock {'while it rains or ' * 20}at night\n"})
    assert [found["code"] for found in findings(aeon, "kept-whole", "over-budget")] == ["kept-whole"]


def test_a_long_line_that_is_no_entry_is_still_reported(aeon):
    aeon.commit({MEMORY: f"# Memory\n\n## {'Dock ' * 70}\n- It drains slowly\n"})
    assert [found["line"] for found in findings(aeon, "over-budget")] == [3]
