"""The list of entries: what a row says, and the search and menus over it."""

import pytest

from tests.conversations.visit import FACT, ORDER, Visit
from tests.report.page.browser import page_of

ROWS = "#results summary .text"


def test_entries_show_their_verdict_and_are_filtered_by_it(browser, troubled):
    browser.open(troubled)
    browser.choose("verdict", "stale")
    assert browser.texts("#results summary .badge") == ["stale", "possibly stale"]
    assert browser.texts("#results .reason") == ["OPS-7 is resolved", "691 subscribers is now 733"]
    browser.open_every_row()
    assert "- Subscribers: 733" in browser.texts("#results blockquote")
    assert len(browser.texts("#results li:first-child .offer")) == len(browser.texts("#results .offer")) == 1
    browser.click("#show-all")
    assert browser.texts("#matches") == ["11 entries"]


def test_the_verdicts_that_entries_have_are_explained(browser, troubled):
    browser.open(troubled)
    key = browser.texts("#verdict-key li")
    meanings = browser.texts("#verdict-key .quiet")
    names = [line.removesuffix(f" {meaning}") for line, meaning in zip(key, meanings, strict=True)]
    assert names == ["stale", "possibly stale", "supported", "unknown"]


def test_entries_show_their_speaker_and_are_filtered_by_it(browser, home):
    visit = Visit(home)
    visit.writes({"shop.md": f"- {FACT}\n- {ORDER}\n"})
    browser.open(page_of(visit.memory))
    for speaker, text, label in [("user", FACT, "said by the user"), ("tool", ORDER, "from a tool's output")]:
        browser.choose("speaker", speaker)
        assert browser.texts(ROWS) == [text]
        assert label in browser.texts("#results summary .quiet")[0]
    browser.choose("speaker", "none")
    assert "Stock is counted on Mondays" in browser.texts(ROWS)


def test_entries_are_filtered_by_their_last_confirmation(browser, box):
    facts = {"2025-11-03": "Invoices go out on Fridays", "2026-01-02": "Glaze comes from Leeds"}
    facts["2026-01-13"] = "The kiln fires overnight"
    box.git("init", "-q")
    for day, fact in facts.items():
        box.commit({f"memory/logs/{day}.md": f"## notes\n- {fact}\n"}, day=day)
    lines = [f"- {fact} [source: logs/{day}#notes]\n" for day, fact in facts.items()]
    box.commit({"memory/MEMORY.md": "".join(lines) + "- Tea is at four\n"})
    old, recent, newest = facts.values()

    browser.open(page_of(box))
    for choice, texts in {"week": [newest], "month": [recent, newest], "older": [old]}.items():
        browser.choose("confirmed", choice)
        assert browser.texts(ROWS) == texts
    assert "last confirmed 3 Nov 2025" in browser.texts("#results summary .quiet")[0]
    browser.choose("confirmed", "none")
    assert browser.texts(ROWS) == ["Tea is at four"]
    browser.choose("confirmed", "")
    browser.choose("order", "unconfirmed")
    assert browser.texts(ROWS) == ["Tea is at four", old, recent, newest]


def test_a_source_that_leaves_it_open_is_told_from_one_that_cannot_be_read(browser, aeon):
    ref = aeon.ok("note", "deploy", "Staging listens on port 9443").out.strip()
    aeon.ok("add", "Staging port: 9443, behind 2 proxies", "--source", ref)
    aeon.ok("add", "Invoices go out on Fridays", "--source", "issue:42")
    browser.open(page_of(aeon))
    assert browser.texts("#source option")[1:] == ["Unconfirmed source (1)", "Unchecked source (1)", "No source (3)"]


def test_the_keyboard_alone_searches_and_opens_an_entry(browser, page):
    browser.open(page)
    browser.press("/", *"4000")
    assert browser.texts("#matches") == ["1 of 4 entries"]
    browser.press("ArrowDown", "Enter")
    assert browser.texts("#results [open] .history b") == ["10 Jan 2026", "1 Jan 2026"]
    browser.press("ArrowUp", "Escape")
    assert browser.texts("#matches") == ["4 entries"]
    browser.press(*"ZURICH 8443")
    assert browser.texts(ROWS) == ["Staging uses port 8443"]
    assert browser.texts("#results mark") == ["8443", "found in its history or evidence"]
    browser.press(*" (*")
    assert browser.texts("#results")[0].startswith("No entry matches. Entries that were forgotten before 2 Jan 2026")
    assert browser.complaints == []


@pytest.mark.parametrize("query", ['"never fire wet"', "“Never fire wet”", 'clay "never fire wet'])
def test_a_quoted_phrase_finds_its_words_in_that_order(browser, box, query):
    box.write({"MEMORY.md": "- Wet clay: never fire it\n- We **never** fire\n  wet clay\n"})
    browser.open(page_of(box))
    browser.search(query)
    (found,) = browser.texts(ROWS)
    assert found.startswith("We **never** fire")
    assert browser.texts("#results mark")[0].endswith("wet")


def test_a_closed_row_shows_a_match_at_the_end_of_a_long_entry(browser, box):
    box.write({"MEMORY.md": "- " + " ".join(f"step {n}" for n in range(300)) + " then the needle\n"})
    browser.open(page_of(box), width=375)
    browser.search("needle")
    (closed,) = browser.seen(ROWS)
    assert closed.endswith("the needle")
    assert len(closed) < 100


def test_a_search_finds_a_forgotten_entry_with_the_command_that_brings_it_back(browser, page):
    browser.open(page)
    browser.press("/", *"spring", "Enter")
    assert browser.texts("#matches") == ["0 of 4 entries, and 1 forgotten"]
    browser.press("ArrowDown", "Enter")
    assert browser.texts(ROWS) == ["Write the spring newsletter"]
    assert browser.texts("#results .command code") == [browser.data["digest"]["forgotten"][0]["undo"]["command"]]
    assert browser.complaints == []


def test_a_long_list_is_drawn_in_parts_and_searched_whole(browser, box):
    box.write({"MEMORY.md": "".join(f"- {n:x}q{n * 7919:x}\n" for n in range(1, 121)) + "- The last needle\n"})
    browser.open(page_of(box))
    assert len(browser.texts("#results summary")) == 50
    browser.value("document.querySelector('#results .more').focus()")
    browser.press("Enter")
    assert browser.value("[...document.querySelectorAll('#results summary')].indexOf(document.activeElement)") == 50
    browser.press("/", *"needle")
    assert browser.texts("#results mark") == ["needle"]
    assert browser.complaints == []


def test_the_log_that_overtakes_an_entry_is_not_shown_as_confirming_it(browser, aeon):
    aeon.commit({"memory/MEMORY.md": "- The till uses port 7011\n"}, day="2026-01-05")
    aeon.commit(
        {"memory/logs/2026-01-12.md": "## till\n- Moved the till from port 7011 to port 7012\n"}, day="2026-01-12"
    )
    browser.open(page_of(aeon))
    (facts,) = browser.texts("#results summary .quiet")
    assert "stale" in facts
    assert "confirmed" not in facts
