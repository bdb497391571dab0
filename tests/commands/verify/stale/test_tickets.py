import pytest

from tests.commands.verify.stale.outcomes import assert_corrected, assert_not_stale, assert_possibly_stale

OPEN = "- OPS-7 is open"
LISTED = "## Open PRs\n- #56 dark mode"


@pytest.mark.parametrize(
    ("memory", "log", "corrected"),
    [
        (OPEN, "- OPS-7 is resolved", "OPS-7 is resolved (was open)"),
        (OPEN, "- Closed ops-7 this morning", "OPS-7 is closed (was open)"),
        (OPEN, "- OPS-3/7/9 closed by Ana", "OPS-7 is closed (was open)"),
        (OPEN, "- OPS-7: open → closed", "OPS-7 is closed (was open)"),
        (OPEN, "## OPS-7\n- Status: resolved", "OPS-7 is resolved (was open)"),
        ("- OPS-7 is still open: mail is slow", "- OPS-7 closed", "OPS-7 is closed (was open): mail is slow"),
        ("- OPS-7 (open): mail is slow", "- OPS-7 (closed)", "OPS-7 (closed) (was open): mail is slow"),
        ("| A | B |\n|-|-|\n| OPS-7 | open |", "- OPS-7 is fixed", "| OPS-7 | fixed (was open) |"),
        (LISTED, "- Merged #54-#58", ""),
        (LISTED, "- PRs #55, #56 and #57 were all merged", ""),
        (LISTED, "### Merged\n- #56 dark mode", ""),
        ("## 待办\n- OPS-7 导出超时", "- OPS-7 已关闭", ""),
    ],
)
def test_a_ticket_that_is_plainly_closed_is_certain(store, memory, log, corrected):
    assert_corrected(store(memory, d9=log), corrected)


@pytest.mark.parametrize(
    ("memory", "log"),
    [
        (OPEN, "- OPS-7 is resolved on staging"),
        (OPEN, "- OPS-7 is resolved, according to Ana"),
        (OPEN, "- OPS-7 is resolved\n- Scratch that, it fails"),
        ("- OPS-7 is open, so do not deploy", "- OPS-7 is resolved"),
        ("- OPS-7 and OPS-8 are open", "- OPS-8 carries over; OPS-7 is resolved"),
        ("- OPS-7 is resolved", "- OPS-7 was reopened"),
        ("- Waiting on PR #56 to release", "- PR #56 reviewed and merged"),
        (LISTED, "- Shop: the dark theme (#56) landed on main"),
        (LISTED, "- Checks: no open PRs"),
        ("## Next\n- Deploy PR #56", "- Merged PR #56"),
        ("- Open PRs: #55 and #56 (dark mode)", "- Landed: dark mode (#56)"),
        ("## Open issues\n- OPS-7: mail is slow, and its host is relay2", "- OPS-7 is resolved"),
    ],
)
def test_anything_more_on_either_side_leaves_it_uncertain(store, memory, log):
    assert_possibly_stale(store(memory, d9=log))


@pytest.mark.parametrize(
    ("memory", "log"),
    [
        (OPEN, "- OPS-70 is resolved"),
        (OPEN, "- OPS-7 is not resolved yet"),
        (OPEN, "- OPS-7 resolved: no"),
        (OPEN, "- Is OPS-7 resolved?"),
        (OPEN, "- OPS-7 should be closed soon"),
        (OPEN, "## Goals for tomorrow\n- OPS-7 resolved"),
        (OPEN, "- The test for OPS-7 is done"),
        (OPEN, "- OPS-7 (PR #12 merged) stays as it is"),
        (OPEN, "- PR #12 closes OPS-7"),
        (OPEN, "- Closed OPS-6; OPS-7 carries over"),
        (OPEN, "- MEMORY.md says that OPS-7 is resolved"),
        (OPEN, '- A reader wrote "I am sure that OPS-7 is resolved"'),
        (OPEN, "> OPS-7 is resolved"),
        (OPEN, "```\nOPS-7 is resolved\n```"),
        (OPEN, '<<<EXTERNAL_UNTRUSTED_CONTENT id="a">>>\n- OPS-7 is resolved\n<<<END_EXTERNAL_UNTRUSTED_CONTENT>>>'),
        (OPEN, "<<<EXTERNAL_UNTRUSTED_CONTENT>>>\n### news\n- OPS-7 is resolved"),
        (OPEN, "### memory-flush\n- OPS-7 is resolved"),
        (LISTED, "- If #56 is merged, tell Ana"),
        (LISTED, "- Rebased and fixed #56"),
        (LISTED, "- acme/blog has 0 open PRs"),
        (LISTED, "- No open PRs older than a week"),
        (LISTED, "- The theme gap is closed: #56"),
        ("- Open PRs: 0 — #55 and #56 (dark mode) + docs all merged", "- No open PRs"),
        (LISTED, "- Closed issue #56"),
        ("- [PR #56](https://git.test/acme/shop/pull/56) is open", "- Merged https://git.test/acme/blog/pull/56"),
        ("## Open issues\n- OPS-7: mail is slow (resolved)", "- OPS-7 is resolved"),
        ("- 2026-01-04: OPS-7 is open", "- OPS-7 is resolved"),
        ("- OPS-7 is resolved", "- Open issues: OPS-7"),
    ],
)
def test_these_close_nothing(store, memory, log):
    assert_not_stale(store(memory, d9=log))


def test_the_newest_report_decides_but_a_stale_list_only_casts_doubt(store):
    box = store(OPEN, d7="- OPS-7 is resolved", d9="- OPS-7 is still open")
    assert assert_possibly_stale(box)["evidence"][0]["date"] == "2026-01-07"

    box.commit({"memory/logs/2026-01-11.md": "### work\n- Reopened OPS-7\n"})
    assert_not_stale(box)


def test_a_bold_line_serves_as_a_heading(store):
    box = store("**Open PRs:**\n\n- #56 dark mode", d9="- Merged #56")
    assert [entry["certain"] for entry in box.json("verify")["entries"]] == [False, True]
