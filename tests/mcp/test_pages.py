"""Long replies: each page is bounded, and together they hold everything once."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memgit.errors import NotFoundError
from memgit.mcp.pages import MAX_KEPT_REPLIES, MAX_REPLY_BYTES, Pager, as_text
from tests.mcp.client import call, join_pages, read_pages
from tests.support import MEMORY, TOKEN

LOG = "memory/logs/2026-01-19.md"


def pages_of(reply):
    pager = Pager()
    pages = [pager.first_page(reply)]
    while following := pages[-1].get("page", {}).get("next"):
        pages.append(pager.page_at(**following["arguments"]))
    return pages


def repeated(lengths):
    units = st.sampled_from(["a", "word ", "記憶", "😀", '"\\', "\x01", "\n"])
    return st.builds(lambda unit, times: unit * times, units, st.sampled_from(lengths))


def containers(values):
    names = st.sampled_from("abcdefg") | repeated([100])
    return st.lists(values, max_size=6) | st.dictionaries(names, values, max_size=6)


SCALARS = st.none() | st.booleans() | st.integers(0, 9) | repeated([0, 1, 300, 1400, 7000, 9000])
MANY = st.builds(lambda value, times: [value] * times, st.sampled_from([0, "", [], {"a": {}}]), st.just(900))
REPLIES = st.dictionaries(st.sampled_from("abc"), st.recursive(SCALARS | MANY, containers, max_leaves=12))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(REPLIES)
def test_the_pages_of_any_reply_are_bounded_and_join_up_to_it(reply):
    pages = pages_of(reply)
    assert max(len(as_text(page).encode()) for page in pages) <= MAX_REPLY_BYTES
    assert join_pages(pages) == reply


def test_a_reply_of_just_the_limit_is_left_as_it_is():
    reply = {"text": "x" * (MAX_REPLY_BYTES - len('{"text": ""}'))}
    assert pages_of(reply) == [reply]
    assert len(pages_of({"text": reply["text"] + "x"})) == 2


def test_the_first_page_has_every_field_and_whole_items_and_counts_the_rest():
    rows = [{"text": f"{number} " * 1000} for number in range(7)]
    first, *_, last = pages_of({"entries": rows, "result": {"findings": rows, "run": "r1"}, "note": "n" * 2000})
    cursor = first["page"]["next"]["arguments"]["cursor"]
    assert first == {
        "page": {
            "number": 1,
            "of": 5,
            "left_out": ["4 items of entries", "7 items of result.findings", "note"],
            "next": {"tool": "more", "arguments": {"cursor": cursor}},
        },
        "entries": rows[:3],
        "result": {"findings": [], "run": "r1"},
        "note": "",
    }
    assert last["page"] == {"number": 5, "of": 5}


def test_an_item_that_no_page_can_hold_is_named_on_both_sides_of_the_cut():
    first, second = pages_of({"entries": [{"id": "m1", "text": "word " * 2000}, {"id": "m2"}]})
    assert first["page"]["left_out"] == ["the rest of entries[0]", "1 item of entries"]
    assert first["entries"][0]["id"] == "m1" and first["entries"][0]["text"].endswith("word ")
    assert second["page"]["continues"] == "entries[0].text"


def test_many_fields_with_long_names_do_not_swell_the_account_of_what_is_left():
    reply = {"memory": {f"{number}{'憶' * 300}.md": ["line " * 400] * 5 for number in range(30)}}
    pages = pages_of(reply)
    assert max(len(as_text(page).encode()) for page in pages) <= MAX_REPLY_BYTES
    assert pages[0]["page"]["left_out"][-1] == "29 other fields" and join_pages(pages) == reply


def test_the_reply_that_was_read_longest_ago_is_dropped_first():
    pager = Pager()

    def start(number):
        return pager.first_page({"text": f"{number} " * 9000})["page"]["next"]["arguments"]["cursor"]

    cursors = [start(number) for number in range(MAX_KEPT_REPLIES)]
    page = pager.page_at(cursors[0])
    start("one more")
    assert pager.page_at(cursors[0]) == page
    with pytest.raises(NotFoundError):
        pager.page_at(cursors[1])


@pytest.mark.parametrize("number", ["", "0", "-1", "3", "two", "²", "9" * 5000], ids=lambda number: number[:4])
def test_a_cursor_that_names_no_page_of_its_reply_is_refused(number):
    pager = Pager()
    cursor = pager.first_page({"text": "x" * 9000})["page"]["next"]["arguments"]["cursor"]
    with pytest.raises(NotFoundError):
        pager.page_at(cursor.removesuffix("2") + number)


def test_a_cursor_of_an_earlier_server_warns_against_writing_again(aeon):
    error = call(aeon, "more", cursor="0123456789ab-2", fails=True)["error"]
    assert error["code"] == "no-page" and "do not repeat" in error["hints"][1]


def test_blame_gives_each_entry_once_although_the_file_changes_between_pages(aeon):
    aeon.commit({MEMORY: "".join(f"- 倉庫 {number} の鍵は受付にある\n" for number in range(80))})
    expected = aeon.json("blame")
    pages = read_pages(aeon, "blame", between=lambda: aeon.write({MEMORY: "- Something else\n"}))
    assert len(pages) > 2 and join_pages(pages) == expected


def test_a_long_history_is_paged_within_its_entry(aeon):
    for number in range(12):
        aeon.commit({MEMORY: f"- The nightly export has {number} parts: {'one of many tables, ' * 60}\n"})
    pages = read_pages(aeon, "blame")
    assert pages[1]["page"]["continues"] == "entries[0].history"
    assert join_pages(pages) == aeon.json("blame")


def test_a_huge_log_section_is_paged_and_no_cut_lets_a_secret_through(aeon):
    aeon.commit({LOG: "### import\n" + "".join(f"- 行 {number} took {TOKEN}\n" for number in range(600))})
    pages = read_pages(aeon, "source", ref="logs/2026-01-19#import")
    assert len(pages) > 2 and TOKEN[8:20] not in json.dumps(pages)
    assert join_pages(pages) == aeon.json("source", "logs/2026-01-19#import")


def test_a_writer_runs_once_for_all_the_pages_of_its_result(aeon):
    text = " ".join(f"Shelf {number} holds spare cables." for number in range(600))
    pages = read_pages(aeon, "add", text=text)
    assert len(pages) > 1 and pages[0]["changes"][0]["commit"] == aeon.head
    assert join_pages(pages)["entry"]["text"] == text and aeon.ops() == ["add"]


def test_a_long_error_is_paged_too(aeon):
    name = "x" * 20_000
    first, *later = read_pages(aeon, "search", query="relay", fails=True, **{name: 1})
    assert first["error"]["code"] == "usage"
    assert first["error"]["hints"] == ["search takes query, limit, conversations"]
    assert name in join_pages([first, *later])["error"]["message"]
