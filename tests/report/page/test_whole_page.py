"""What holds for all of the page: it loads nothing, runs nothing from memory, and fits any screen."""

import json

from tests.report.page.browser import page_of
from tests.support import TOKEN


def test_the_page_shows_every_part_and_loads_nothing_else(browser, page):
    browser.open(page)
    browser.open_every_row()
    assert browser.texts(".tab") == ["All 4", "Added 2", "Changed 1", "Forgotten 1"]
    assert (browser.texts("#changes del"), browser.texts("#changes ins")) == (["4000"], ["3500"])
    assert browser.texts("#conflicts summary .text") == ["Staging uses port 8443", "Staging uses port 9443"]
    assert browser.texts("#results summary .quiet")[:3] == [
        "unknown · no source · 19 days old · 1 change",
        "unknown · no source · 19 days old",
        "supported · last confirmed 5 Jan 2026 · recorded source · 15 days old",
    ]
    assert "- Staging uses port 8443, said the Zürich team" in browser.texts("#results blockquote")
    assert [sent["request"]["url"] for sent in browser.told("Network.requestWillBeSent")] == [page.as_uri()]
    assert browser.complaints == []


def test_the_theme_follows_the_system_until_the_reader_chooses(browser, page):
    def is_dark():
        return browser.value("+getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]") < 128

    for scheme in ("light", "dark"):
        browser.open(page, scheme=scheme)
        assert is_dark() == (scheme == "dark")
        browser.press("Tab", "Enter")
        assert is_dark() != (scheme == "dark")


def test_markup_in_memory_stays_text_and_fits_a_narrow_screen(browser, aeon):
    markup = "</script><script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\"> $data <!--"
    text = f"{markup} [link](javascript:void(0)) {'w' * 300}"
    files = {"memory/topics/<img src=y>.md": f"## <img src=z>\n- {text}\n- The key is {TOKEN}\n"}
    aeon.commit(files, message=markup)
    browser.open(page_of(aeon), width=320)
    browser.open_every_row()
    assert text in browser.texts("#results summary .text")
    assert browser.value("[document.title, document.scripts.length, document.images.length]") == [
        "store: memory report",
        2,
        0,
    ]
    assert TOKEN not in browser.value("document.documentElement.outerHTML")
    assert browser.value("document.documentElement.scrollWidth") <= 320
    assert browser.complaints == []


def test_the_policy_stops_a_script_that_was_put_into_the_page(browser, page):
    page.write_text(page.read_text().replace("</body>", "<script>document.title = 'ran'</script></body>"))
    browser.open(page)
    assert browser.value("document.title") == "store: memory report"
    assert "Content Security Policy" in json.dumps(browser.complaints)


def test_an_empty_folder_gets_a_page_that_says_so(browser, box):
    browser.open(page_of(box))
    assert browser.texts("main .empty") == [
        "There is no commit to compare with yet.",
        "No file here has a size limit.",
        "There are no entries yet.",
    ]
    assert "Nothing wrong" not in browser.texts("#summary-title")[0]
    assert browser.complaints == []
