"""What may stay behind for a long entry when no judge has read it."""

import pytest

from memgit.commands.labels import safe_short_line
from memgit.formats.document import parse_document

STORY = "and the story of it goes on for a good while, " * 8 + "to the end"
LEDGER = "| Work | Date | Notes |\n|---|---|---|\n| Tide tables | 2026-01-05 | {} |"


def short(lines):
    (entry,) = parse_document("MEMORY.md", lines.encode()).entries
    return safe_short_line(entry, "t.md", 300)


@pytest.mark.parametrize(
    ("opening", "label"),
    [
        ("Mail relay: it", "Mail relay"),
        ("**Mail relay:** it", "Mail relay"),
        ("**Terms of service** — it", "Terms of service"),
        ("[2026-01-05][env] `relay.conf`: it", "[2026-01-05][env] `relay.conf`"),
        ("OPS-7: it", "OPS-7"),
        ("郵件伺服器：它", "郵件伺服器"),
    ],
)
def test_a_name_stays_as_a_label(opening, label):
    assert short(f"- {opening} {STORY}") == f"- {label} (see `t.md`)"


@pytest.mark.parametrize(
    "opening",
    [
        "The relay drops mail",
        "Wipe the cache: it",
        "**Varnish harbour benches** — it",
        "**Use rsync** — it",
        "Backups are safe: it",
        "Relay fixed: it",
        "Open invoices: it",
        "500 subscribers: it",
        "No backups: it",
        "`rm -rf build`: it",
        "Note: it",
        "Purge: it",
        "Safe: it",
        "可以删除：它",
        "已上線：它",
    ],
)
def test_a_statement_an_order_a_status_or_a_figure_is_no_label(opening):
    assert short(f"- {opening} {STORY}") is None


@pytest.mark.parametrize(
    ("notes", "kept"),
    [
        (f"A new page, {STORY}. PR #41", "PR #41"),
        (f"PR #41 CLOSED UNMERGED — a new page, {STORY}", "PR #41 CLOSED UNMERGED"),
        (
            f"PR #41 new page (merged at noon, 9 files), {STORY}. See acme/dock#7",
            "PR #41 new page (merged at noon); acme/dock#7",
        ),
        (f"For OPS-7, in 3fa91c2, {STORY}. Reverted on Jan 9.", "Reverted on Jan 9; OPS-7, 3fa91c2"),
        (f"{STORY}. PR #41 merged, but only for the docs", "PR #41 merged, but only for the docs"),
        (f"PR #41 merged. Never run it twice. Also {STORY}", "PR #41 merged; Never run it twice"),
        (f"Do not use it at sea. PR #41. Also {STORY}", "Do not use it at sea; PR #41"),
        (f"PR #41 merged. It broke the clock. Also {STORY}", "PR #41 merged; It broke the clock"),
        (f"Nothing was built. PR #41. Also {STORY}", "Nothing was built; PR #41"),
        (f"Pilots must sign first. PR #41. Also {STORY}", "Pilots must sign first; PR #41"),
        (f"Withdrawn: the tides were off. Also {STORY}", "Withdrawn: the tides were off"),
        (f"It loads on panel open, and never blocks, {STORY}. PR #41", "PR #41"),
        (f"CLOSED UNMERGED. PR #41 addresses #9, {STORY}", "CLOSED UNMERGED; mentions PR #41, #9"),
    ],
)
def test_a_row_keeps_its_identifiers_and_its_status(notes, kept):
    assert short(LEDGER.format(notes)) == f"| Tide tables | 2026-01-05 | {kept} (see `t.md`) |"


@pytest.mark.parametrize(
    "table",
    [
        LEDGER.format(f"{STORY}, and so in the end the whole thing was abandoned"),
        LEDGER.format(f"PR #41 merged, {STORY}, but never run it twice"),
        f"| Date | Notes |\n|---|---|\n| 2026-01-05 | PR #41, {STORY} |",
        LEDGER.format(" ".join(f"PR #{number}" for number in range(100, 160))),
        f"| Task | Who | Notes |\n|---|---|---|\n| Restart the dock | Anyone | Only at low tide, {STORY} |",
        f"| Date | Command | Notes |\n|---|---|---|\n| 2026-01-05 | `dock --drain` | Never at high tide, {STORY} |",
    ],
)
def test_a_row_has_no_short_form_if_it_would_lose_a_status_an_identifier_or_a_condition(table):
    assert short(table) is None
