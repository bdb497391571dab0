from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memgit.recall.dates import format_time, read_time
from memgit.recall.index import parse_index

FILE = "Fix-Lawn_Mower-1.md"
MAY_10 = date(2026, 5, 10)


def parsed(text, files=()):
    return parse_index("index", text if isinstance(text, bytes) else text.encode(), files)


@pytest.mark.parametrize(
    "text",
    [
        f"{FILE}\n5/10/26",
        f"{FILE}\\\n05/10/2026\\\n\\\n",
        f"{FILE}  \n\n2026-05-10T09:00\n",
        f"{FILE}<br>\rSunday, May 10th, 2026<br>\r",
        f"- **{FILE}**\n  - Created: 10 May 2026\n",
        f"1. `recall/{FILE}` (10.05.2026)\n",
        f"* [The mower](recall/{FILE}) — 2026/5/10\n",
        f"| File | Date |\n|---|---|\n| {FILE} | plug | 5/10/26 |\n",
        f"2026-05-10: {FILE}\n",
        f"{FILE},5/10/26\n",
        "Fix-Lawn\\_Mower-1\n5-10-26 <-- the first\n",
        f"# MEMORY-INDEX.md\nSee also Old-Note-1.md\n<!--\nOld-Note-1.md\n-->\n{FILE}\n5/10/26\n",
        f"{FILE}\r\n5/10/26\r\n".encode("utf-16"),
    ],
)
def test_indexes_written_by_hand_are_read_and_rebuilt(text):
    index = parsed(text)
    for rows in (index.rows, parsed(index.rebuilt(index.rows)).rows):
        assert [(row.file, row.day) for row in rows] == [(FILE, MAY_10)]


def test_a_day_first_index_is_read_as_such_and_gets_no_ambiguous_date():
    index = parsed("A-B-1.md\n10/5/26\nA-B-2.md\n25/5/26\n")
    rows = parsed(index.with_row("A-B-3.md", date(2026, 6, 2))).rows
    assert [row.day for row in rows] == [MAY_10, date(2026, 5, 25), date(2026, 6, 2)]


def test_headings_and_remarks_move_with_their_series():
    index = parsed("Title\n\nC-D-1.md\n5/11/26\nabout C\n\n## Older\nA-B-1.md\n5/10/26\n\nThe end\n")
    assert (
        index.rebuilt(index.rows) == b"Title\n\n## Older\nA-B-1.md\n5/10/26\n\nC-D-1.md\n5/11/26\nabout C\n\nThe end\n"
    )


@given(st.lists(st.tuples(st.sampled_from("ABCD"), st.dates(date(2025, 12, 25), date(2026, 1, 5))), max_size=12))
def test_adding_notes_in_any_order_equals_a_rebuild_and_each_can_be_taken_out_again(saves):
    data = b""
    for count, (letter, day) in enumerate(saves, 1):
        file = f"Do-{letter}-{count}.md"
        before, data = data, parsed(data).with_row(file, day)
        index = parsed(data)
        assert (index.rebuilt(index.rows), index.without_files([file])) == (data, before)


_PIECES = [
    "A-B-1.md",
    "C-D-2.md",
    "5/10/26",
    "25/5/26",
    "\n",
    "\n",
    "\r\n",
    "\\",
    "- ",
    "# ",
    "|",
    "word ",
    "<!--",
    "-->",
]


@given(st.lists(st.sampled_from(_PIECES), max_size=20).map("".join))
def test_a_new_note_is_listed_in_any_index_and_disturbs_no_other(text):
    before = parsed(text)
    after = parsed(before.with_row("New-One-1.md", MAY_10))
    assert sorted((r.file, str(r.day)) for r in after.rows) == sorted(
        [("New-One-1.md", str(MAY_10)), *((r.file, str(r.day)) for r in before.rows)]
    )


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("2026-05-10T09:00:07.5Z", "2026-05-10 09:00:07+00:00"),
        ("2026-05-10 09:00 -0500", "2026-05-10 09:00-05:00"),
        ("May 10, 2026 at 12:05 am", "2026-05-10 00:05"),
        ("5/10/26 2pm UTC+02:00", "2026-05-10 14:00+02:00"),
    ],
)
def test_times_are_read_as_people_type_them(text, written):
    assert format_time(read_time(text)) == written
