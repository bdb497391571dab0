import pytest

from tests.commands.verify.conftest import log, verified

AGED = {
    "- Send the tax return by 2026-01-15": "its deadline, 2026-01-15, has passed",
    "- The trial expires on Jan 12": "its deadline, 2026-01-12, has passed",
    "- The freeze ends next Friday": '"next Friday"',
    "- The audit is 5 days away": '"5 days away"',
    "- 明天提交報告": '"明天"',
}
NOT_AGED = [
    "- Send the tax return by 2026-01-20",
    "- The trial expires on Feb 12",
    "- Reach 500 readers by 2026-01-15: missed, at 480",
    "- [x] Send the tax return by 2026-01-15",
    "- 2026-01-04: agreed to meet tomorrow",
    "- The freeze ends next Friday (2026-01-30)",
    "- Always read the log of yesterday first",
    '- Write a date, and not "tomorrow"',
    "- Start from yesterday's log",
    "- The importer is in progress",
]


@pytest.mark.parametrize("text", AGED)
def test_a_past_deadline_or_a_relative_date_ages_an_entry(store, text):
    entry = verified(store(text))
    assert (entry["verdict"], entry["fix"]) == ("aged", None)
    assert AGED[text] in entry["reason"]


@pytest.mark.parametrize("text", NOT_AGED)
def test_other_dates_do_not(store, text):
    assert verified(store(text))["verdict"] == "unknown"


@pytest.mark.parametrize(
    ("text", "is_aged"),
    [
        ("- The importer is in progress", True),
        ("- [ ] Move the wiki", True),
        ("## Current work\n- The importer", True),
        ("- Currently debugging the importer", True),
        ("- Pending orders are kept in Redis", False),
        ("- If a deploy is in progress, wait", False),
        ("- Todo prompt leva o aviso de sigilo", False),
        ("- Tea is at four", False),
    ],
)
def test_work_in_progress_ages_after_30_days(store, text, is_aged):
    box = store(text)
    box.today = "2026-02-04"
    assert verified(box)["verdict"] == "unknown"
    box.today = "2026-02-05"
    assert (verified(box)["verdict"] == "aged") == is_aged


def test_a_confirmation_or_the_setting_puts_that_off(store):
    box = store("- The importer is in progress")
    box.today = "2026-02-10"
    box.commit({log(25): "### work\n- The importer is in progress\n"})
    assert verified(box)["verdict"] == "supported"

    box.commit({".memgit/config.toml": "[verify]\naged_after_days = 10\n"})
    assert verified(box)["reason"].endswith("not touched or confirmed since 2026-01-25")
