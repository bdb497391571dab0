"""A file's size from day to day."""

from tests.report.page.browser import page_of
from tests.support import AEON_MEMORY, MEMORY


def test_the_keyboard_reads_the_chart(browser, page):
    browser.open(page)
    browser.tab_to(".gauge:nth-child(2)")
    browser.press("Enter")
    browser.tab_to("svg")
    browser.press("Home")
    assert browser.texts(".readout") == ["1 Jan 2026 9 lines, 18% of the limit"]


def test_pointing_at_a_peak_of_one_day_reads_that_day(browser, aeon):
    swollen = AEON_MEMORY + "".join(f"- Shelf {n} holds batch {n * 37}\n" for n in range(30))
    aeon.commit({MEMORY: swollen}, day="2026-06-10")
    aeon.commit({MEMORY: AEON_MEMORY}, day="2026-06-11")
    browser.open(page_of(aeon, "--today", "2026-12-20"), width=375)
    assert browser.texts(".peak") == [f"Largest on 10 Jun 2026: {len(swollen):,} bytes."]

    browser.tab_to("svg")
    browser.press("Home", "ArrowRight")
    peak = browser.middle_of(".dot")
    for miss in (-2, 0, 2):
        browser.press("Home")
        browser.call("Input.dispatchMouseEvent", type="mouseMoved", x=peak["x"] + miss, y=peak["y"])
        assert browser.texts(".readout b") == ["10 Jun 2026"]
