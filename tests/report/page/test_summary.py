"""The first screen, and the rows that its lines lead to."""

import pytest

from tests.report.page.browser import page_of
from tests.support import AEON_MEMORY, MEMORY

GREEN_NODES = """[...document.querySelectorAll("body *")].filter((node) => {
  const [red, green, blue] = getComputedStyle(node).color.match(/[\\d.]+/g).map(Number);
  return green > red + 20 && green > blue + 20;
}).map((node) => node.id)"""


def top_of(browser, selector):
    return browser.value(f"document.querySelector('{selector}').getBoundingClientRect().top")


@pytest.mark.parametrize(("width", "height"), [(1280, 800), (375, 667)])
def test_the_first_screen_says_what_is_wrong_and_what_to_do(browser, troubled, width, height):
    browser.open(troubled, width=width, height=height)
    summary = browser.data["summary"]
    assert browser.texts("#summary-title") == ["5 things need your attention"]
    assert browser.seen("#summary li a") == [line["text"] for line in summary]
    assert browser.seen("#summary .next") == [line["next"].replace("`", "") for line in summary]
    assert top_of(browser, "#summary li:nth-child(4) .next") < height
    assert browser.value("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize(
    ("kind", "focused"),
    [
        ("verdict:stale", "OPS-7: the nightly backup times out"),
        ("conflicts", "Staging uses port 9443"),
        ("budget", "over the limit"),
        ("finding:dead-pointer", "3 links lead nowhere"),
    ],
)
def test_each_line_leads_to_its_rows(browser, troubled, kind, focused):
    browser.open(troubled, width=375, height=667)
    browser.click(f"#summary a[href='#{kind}']")
    assert focused in browser.value("document.activeElement.textContent")
    assert 0 <= top_of(browser, ":focus") < 667
    assert browser.complaints == []


def test_repeated_findings_share_one_row(browser, troubled):
    browser.open(troubled, fragment="#finding:dead-pointer")
    assert len(browser.texts("#findings summary")) == 2
    assert len(browser.texts("#findings [open] .finding")) == 3
    browser.click("#findings .finding a")
    assert browser.texts("#results [open] summary .text") == ["Notes on clay are in [clay](topics/clay.md)"]


@pytest.mark.parametrize("excess", ["- The kiln cools " + "very " * 70 + "slowly\n", "\n" * 50 + "- The end\n"])
def test_nothing_is_green_while_a_limit_is_broken(browser, aeon, excess):
    browser.open(page_of(aeon))
    assert browser.texts("#summary-title") == ["Nothing wrong was found in 3 entries"]
    assert browser.value(GREEN_NODES) == ["summary-title"]

    aeon.commit({MEMORY: AEON_MEMORY.replace("4000", "3500") + excess})
    browser.open(page_of(aeon))
    browser.open_every_row()
    assert browser.value(GREEN_NODES) == []
    assert "over the limit" in browser.texts(".gauge[aria-pressed=true]")[0]
