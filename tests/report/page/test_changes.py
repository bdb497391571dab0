"""The rows of what changed in the period."""

import pytest

from tests.report.page.browser import page_of
from tests.support import MEMORY


@pytest.mark.parametrize("steps", [20, 700])
@pytest.mark.parametrize("ending", ["Thanks", "Cheers"])
def test_a_closed_row_shows_a_word_that_went_from_a_long_entry(browser, aeon, steps, ending):
    checks = " ".join(f"check valve {n}," for n in range(steps))
    aeon.commit({MEMORY: f"- Releases: {checks} and do not ship on Fridays. Thanks\n"}, day="2026-01-02")
    aeon.commit({MEMORY: f"- Releases: {checks} and do ship on Fridays. {ending}\n"}, day="2026-01-15")
    browser.open(page_of(aeon), width=375)
    assert browser.seen("#changes summary del")[0] == "not "
    (closed,) = browser.seen("#changes summary .text")
    assert closed.startswith("Releases: check")
    assert len(closed) < 150

    browser.click("#changes summary")
    assert checks in browser.seen("#changes summary .text")[0]


def test_the_keyboard_follows_a_change_to_its_entry(browser, page):
    browser.open(page)
    browser.tab_to(".tab:nth-child(3)")
    browser.press("Enter")
    browser.tab_to("#changes summary")
    browser.press("Enter")
    browser.tab_to("#changes a")
    browser.press("Enter")
    assert browser.texts("#results [open] summary .text") == ["Digests stay under 3500 characters"]
