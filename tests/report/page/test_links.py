"""A link to an entry, in the page that it was copied from and in later ones."""

import pytest

from tests.report.page.browser import page_of

TOPIC = "memory/topics/hosts.md"
OPENED = "#results [open] summary"


@pytest.fixture
def twins(aeon):
    aeon.commit({TOPIC: "## Staging\n- Reached by the bastion\n\n## Production\n- Reached by the bastion\n"})
    return aeon


def test_a_copied_link_follows_its_entry_until_it_is_forgotten(browser, twins):
    page = page_of(twins)
    browser.open(page)
    browser.search("bastion production")
    browser.click("#results summary")
    browser.click("#results .foot .copy")
    address, _, anchor = browser.clipboard().partition("#")
    assert address == page.as_uri()

    twins.ok("edit", f"{TOPIC}:5", "Reached by the bastion, as root")
    browser.open(page_of(twins), fragment=f"#{anchor}")
    assert browser.texts(f"{OPENED} .text") == ["Reached by the bastion, as root"]

    browser.click("#results .foot .copy")
    anchor = browser.clipboard().partition("#")[2]
    twins.ok("forget", "as root")
    browser.open(page_of(twins), fragment=f"#{anchor}")
    (row,) = browser.texts(OPENED)
    assert "as rootforgotten 20 Jan 2026" in row


def test_a_bare_id_opens_every_entry_that_has_it_or_the_one_that_had_it(browser, twins):
    ids = {entry["text"]: entry["id"] for entry in twins.json("list")["entries"]}
    twins.ok("edit", "Digests", "Digests stay under 3500 characters")
    page = page_of(twins)
    browser.open(page, fragment="#" + ids["Reached by the bastion"])
    assert browser.texts(f"{OPENED} .text") == ["Reached by the bastion"] * 2
    browser.open(page, fragment="#" + ids["Digests stay under 4000 characters"])
    assert browser.texts(f"{OPENED} .text") == ["Digests stay under 3500 characters"]


def test_a_link_to_no_entry_says_so(browser, page):
    browser.open(page, fragment="#m0123456789")
    assert browser.texts("#matches") == ["No entry on this page has that link"]
    browser.click("#show-all")
    assert browser.texts("#matches") == ["4 entries"]
    assert browser.complaints == []
