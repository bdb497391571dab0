import pytest

from tests.commands.verify.conftest import log, verified

CITED = "- Staging uses port 8443 [source: logs/2026-01-03#work]"


@pytest.mark.parametrize(
    ("source", "verdict", "reason"),
    [
        ("- Staging uses port 8443", "supported", "last confirmed on 2026-01-03"),
        ("- Staging uses port 9443", "unsupported", "says otherwise"),
        ("### other\n- Tea was late", "unsupported", "is not in the store"),
        ("- Tea was late", "unknown", "next to none of its words"),
        ("- Der Tee kam spät", "unknown", "words cannot tell"),
    ],
)
def test_the_recorded_source_is_read(store, source, verdict, reason):
    box = store(CITED, d3=source)
    entry = verified(box)
    assert (entry["verdict"], entry["evidence"][0]["ref"]) == (verdict, "logs/2026-01-03#work")
    assert reason in entry["reason"]
    assert box.run("verify", "--strict").status == (verdict == "unsupported")


def test_a_source_outside_the_store_leaves_it_unknown(store):
    entry = verified(store("- Staging uses port 8443 [source: pr:12]"))
    assert (entry["verdict"], entry["reason"]) == ("unknown", "its source, pr:12, cannot be read from here")


def test_a_deleted_log_is_found_in_history_and_is_unknown_in_a_shallow_clone(store, tmp_path):
    box = store(CITED, d3="- Staging uses port 8443")
    box.commit({log(3): None})
    assert verified(box)["verdict"] == "supported"

    shallow = box.clone(tmp_path / "shallow", "--depth=1")
    assert verified(shallow)["verdict"] == "unknown"
    assert "history is cut short" in shallow.ok("verify").err


def test_one_good_source_is_enough(store):
    box = store(f"{CITED} [source: logs/2026-01-02#gone]", d3="- Staging uses port 8443")
    assert verified(box)["verdict"] == "supported"


def test_the_day_is_that_of_the_last_confirmation_cited_or_not(store):
    box = store(CITED, d3="- Staging uses port 8443", d12="- Checked again: staging uses port 8443")
    assert verified(box)["evidence"][0]["date"] == "2026-01-12"
