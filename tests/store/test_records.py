"""What is a record of a past event, and what is a claim about now."""

import pytest

from memgit.formats.document import parse_document
from memgit.store.records import is_record


def last_is_record(text: str, path: str = "MEMORY.md") -> bool:
    return is_record(parse_document(path, f"{text}\n".encode()).entries[-1])


@pytest.mark.parametrize(
    "text",
    [
        "| Day | Job | Size |\n|---|---|---|\n| 2026-01-05 | backup | 4 GB |",
        "| Day | Job |\n|---|---|\n| **Jan 5** 09:30 | backup |",
        "| Job | Date | Size |\n|---|---|---|\n| backup | 2026-01-05 | 4 GB |",
        "| 任务 | 日期 |\n|---|---|\n| 备份 | 2026年1月5日 |",
        "- 2026-01-05: the backup took 4 GB",
        "- **2026-01-05 09:30 UTC** the backup took 4 GB",
        "- 05.01.2026 — Sicherung mit 4 GB",
        "- On Jan 5, the backup took 4 GB",
        "- 1月5日：备份用了 4 GB",
        "- Standup 2026-01-05: 3 tickets are left",
        "- Shipped the importer on 2026-01-05",
        "- [2026-01-05][fact] Restarted the mail queue twice",
        "## 2026-01-05\n- Weight: 80 kg",
        "## 2026-01-05 status call\n### Numbers\n- Weight: 80 kg",
        "## Retro of 5 January 2026\n- Velocity: 21",
    ],
)
def test_a_dated_row_or_note_is_a_record(text: str) -> None:
    assert last_is_record(text)


@pytest.mark.parametrize("path", ["notes/2026-01-05.md", "audit_2026-01-05.md", "topics/goals-history.md"])
def test_a_file_can_date_its_entries(path: str) -> None:
    assert last_is_record("- Weight: 80 kg", path)


@pytest.mark.parametrize(
    "text",
    [
        "- Editor: vim",
        "- [2026-01-05] Editor: vim",
        "- [2026-01-05][env] Failed logins: 3",
        "- [2026-01-05][env] Paid plan is required",
        "- Editor (2026-01-05): vim",
        "- Launch: 2026-01-05",
        "- Subscribers as of 2026-01-05: 410",
        "- 410 subscribers as of Jan 5",
        "- Jan 5 batch: 2 of 5 are done",
        "- 10-20: the range of ports",
        "- Ticket 12 is open. Filed on 2026-01-05",
        "| Host | Expires |\n|---|---|\n| shop | 2026-01-05 |",
        "| Due | Task |\n|---|---|\n| 2026-01-05 | renew the lease |",
        "## Status (2026-01-05)\n- Weight: 80 kg",
        "## Prices, as of 2026-01-05\n- Tea: $4",
    ],
)
def test_a_claim_about_now_is_no_record_though_it_has_a_date(text: str) -> None:
    assert not last_is_record(text)
