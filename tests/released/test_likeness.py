"""Cases that rest on tuned constants. The texts and their labels are model-written."""

import pytest

import memgit
from tests.support import AEON_MEMORY, MEMORY

FACT = "Invoices above 5000 euros need a second signature"


@pytest.mark.parametrize(
    ("older", "newer", "relation"),
    [
        (
            "The mail relay silently drops large attachments sent to external addresses",
            "Large attachments sent to external addresses get dropped by the mail relay",
            "duplicate",
        ),
        (
            "Nightly backups of the billing database are copied to the offsite bucket",
            "The billing database has nightly backups, copied to the offsite bucket in Frankfurt and kept for 30 days",
            "refines",
        ),
    ],
)
def test_a_rewording_in_another_order_is_recognised(older, newer, relation):
    assert memgit.compare(older, newer) == relation


def test_the_log_that_was_committed_with_an_entry_is_its_origin(aeon):
    aeon.commit({"memory/logs/2026-01-05.md": f"### audit\n- {FACT}, someone thinks\n"}, day="2026-01-05")
    log = "### finance\n- Ana decided that invoices above 5000 euros get a second signature\n"
    aeon.commit({"memory/logs/2026-01-20.md": log, MEMORY: f"{AEON_MEMORY}- {FACT}\n"})
    (entry,) = aeon.json("blame", "Invoices above")["entries"]
    assert entry["origins"][0]["ref"] == "logs/2026-01-20#finance"
