from datetime import date

import pytest

from memgit.upkeep.flush.standalone import with_day

DAY = date(2026, 1, 5)


@pytest.mark.parametrize(
    "text",
    [
        "The trial runs out next Tuesday",
        "We must migrate by Friday",
        "Never restart the broker until tomorrow",
        "Kim is away this week",
        "The certificate expires in 10 days",
        "The disk filled up two weeks ago",
        "Yesterday's import was wrong",
        "Ship the invoices by the end of the month",
        "The audit of 2025-11-02 is repeated next month",
        "Pause the mailer for the next 3 days",
        "明日リリースする",
        "下周停止部署",
        "Der Umzug ist nächste Woche",
        "La migración termina mañana",
    ],
)
def test_a_relative_date_gets_the_day_on_which_it_was_said(text: str) -> None:
    dated = with_day(text, DAY)
    assert dated == f"{text} (said on 2026-01-05)"
    assert with_day(dated, date(2026, 2, 1)) == dated


@pytest.mark.parametrize(
    "text",
    [
        "Never deploy on Friday",
        "Backups run on Fridays",
        "Friday deploys need a second reviewer",
        "Always compare with yesterday's totals",
        "Bills go out on the last Friday of the month",
        "Retry the next day",
        "The trial runs out next Tuesday (2026-01-13)",
        "The trial runs out next Tuesday, Jan 13",
        "As of 2026-01-05 the trial runs out next week",
        "Use `date -d yesterday` in scripts/today.sh",
        'Do not write "next week" in a changelog',
        "Name the file after today's date",
        "Run this:\n```\nreport --since yesterday\n```",
    ],
)
def test_other_texts_stay(text: str) -> None:
    assert with_day(text, DAY) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It ends tomorrow.", "It ends tomorrow (said on 2026-01-05)."),
        ("Plan:\n  - ship tomorrow\n  - rest", "Plan:\n  - ship tomorrow (said on 2026-01-05)\n  - rest"),
        ("| Audit | due next week | open |", "| Audit | due next week (said on 2026-01-05) | open |"),
    ],
)
def test_the_day_stays_with_its_line_or_cell(text: str, expected: str) -> None:
    assert with_day(text, DAY) == expected
