"""The page in headless Chromium, driven over its DevTools pipe with real key presses."""

import json
import os
import select
import shlex
import shutil
import subprocess

import pytest

from tests.support import AEON_MEMORY, MEMORY, TOKEN

NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = os.environ.get("MEMGIT_TEST_CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowDown": 40}
PATIENCE_SECONDS = 120

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH or in MEMGIT_TEST_CHROMIUM")


class Browser:
    """One tab. `events` has what the browser told of the page since it was opened."""

    def __init__(self, folder):
        options = ["--headless", "--remote-debugging-pipe", f"--user-data-dir={folder}", "--disable-gpu"]
        options += ["--disable-background-networking", "--disable-component-update", "--no-first-run"]
        options += ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-dev-shm-usage"]
        options += ["--no-sandbox"] if os.geteuid() == 0 else []
        # Chromium reads commands from descriptor 3 and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", CHROMIUM, *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env={"PATH": os.environ["PATH"], "HOME": str(folder)},
        )
        self.events, self._unread, self._session = [], b"", {}
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        self.process.communicate(b'{"id": 1, "method": "Browser.close"}\0', timeout=PATIENCE_SECONDS)

    def call(self, method, **params):
        self.process.stdin.write(json.dumps({"id": 1, "method": method, "params": params, **self._session}).encode())
        self.process.stdin.write(b"\0")
        while "id" not in (message := self._receive()):
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0], "chromium does not answer"
            chunk = self.process.stdout.read(1 << 20)
            assert chunk, "chromium has exited"
            self._unread += chunk
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def open(self, file, *, width=1100, height=800, scheme="light", fragment=""):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        for url in ("about:blank", file.as_uri() + fragment):
            self.events = []
            self.call("Page.navigate", url=url)
            while not self.told("Page.loadEventFired"):
                self.events.append(self._receive())

    def told(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def value(self, expression):
        """Evaluate once the page has handled what is pending."""
        later = f"new Promise((done) => requestAnimationFrame(() => setTimeout(done))).then(() => {expression})"
        reply = self.call("Runtime.evaluate", expression=later, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map((node) => node.textContent)")

    def press(self, *keys):
        for key in keys:
            text = {"Enter": "\r"}.get(key, "" if key in KEY_CODES else key)
            details = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **details)
            self.call("Input.dispatchKeyEvent", type="keyUp", **details)

    def tab_to(self, selector):
        for _ in range(40):
            self.press("Tab")
            if self.value(f"document.activeElement.matches({json.dumps(selector)})"):
                return
        pytest.fail(f"Tab never reaches {selector}")

    def open_every_row(self):
        self.value("document.querySelectorAll('details').forEach((row) => (row.open = true))")

    @property
    def complaints(self):
        return self.told("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    started = Browser(tmp_path_factory.mktemp("chromium"))
    yield started
    started.close()


def page_of(box, *options):
    file = box.root.parent / "page.html"
    box.ok("report", "-o", file, *options)
    return file


@pytest.fixture
def page(aeon):
    lines = "- Staging uses port 8443 [source: logs/2026-01-05#deploy]\n- Staging uses port 9443\n"
    log = "# 2026-01-05\n\n## deploy\n- Staging uses port 8443, said the Zürich team\n"
    aeon.commit({MEMORY: AEON_MEMORY + lines, "memory/logs/2026-01-05.md": log}, day="2026-01-05")
    later = aeon.read().replace("4000", "3500").replace("- Write the spring newsletter\n", "")
    aeon.commit({MEMORY: later}, day="2026-01-10")
    return page_of(aeon, "--since", "2026-01-02")


def test_the_page_shows_every_part_and_loads_nothing_else(browser, page):
    browser.open(page)
    browser.open_every_row()
    assert browser.texts(".tab") == ["All 4", "Added 2", "Changed 1", "Forgotten 1"]
    assert (browser.texts("#changes del"), browser.texts("#changes ins")) == (["4000"], ["3500"])
    assert browser.texts("#attention summary .text") == ["Staging uses port 8443", "Staging uses port 9443"]
    assert browser.texts("#results summary .quiet")[:3] == [
        "19 days old · 1 change · no source",
        "19 days old · no source",
        "15 days old · recorded source",
    ]
    assert "- Staging uses port 8443, said the Zürich team" in browser.texts("#results blockquote")
    assert [sent["request"]["url"] for sent in browser.told("Network.requestWillBeSent")] == [page.as_uri()]
    assert browser.complaints == []


def test_a_source_that_leaves_it_open_is_told_from_one_that_cannot_be_read(browser, aeon):
    ref = aeon.ok("note", "deploy", "Staging listens on port 9443").out.strip()
    aeon.ok("add", "Staging port: 9443, behind 2 proxies", "--source", ref)
    aeon.ok("add", "Invoices go out on Fridays", "--source", "issue:42")
    browser.open(page_of(aeon))
    labels = [text.rpartition(" · ")[2] for text in browser.texts("#results summary .quiet")]
    assert set(labels) == {"no source", "unchecked source", "unconfirmed source"}


def test_the_keyboard_alone_searches_and_opens_an_entry(browser, page):
    browser.open(page)
    browser.press("/", *"4000")
    assert browser.texts("#matches") == ["1 of 4 entries"]
    browser.press("ArrowDown", "Enter")
    assert browser.texts("#results [open] .history b") == ["10 Jan 2026", "1 Jan 2026"]
    browser.press("ArrowUp", "Escape")
    assert browser.texts("#matches") == ["4 entries"]
    browser.press(*"ZURICH 8443")
    assert browser.texts("#results summary .text") == ["Staging uses port 8443"]
    assert browser.texts("#results mark") == ["8443", "found in its history or evidence"]
    browser.press(*" (*")
    assert browser.texts("#results") == ["No entry matches."]
    assert browser.complaints == []


def test_the_keyboard_reads_the_chart_and_follows_a_change_to_its_entry(browser, page):
    browser.open(page)
    browser.tab_to(".gauge:nth-child(2)")
    browser.press("Enter")
    browser.tab_to("svg")
    browser.press("Home")
    assert browser.texts(".readout") == ["1 Jan 2026 9 lines, 18% of the budget"]
    browser.tab_to(".tab:nth-child(3)")
    browser.press("Enter")
    browser.tab_to("#changes summary")
    browser.press("Enter")
    browser.tab_to("#changes a")
    browser.press("Enter")
    assert browser.texts("#results [open] summary .text") == ["Digests stay under 3500 characters"]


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
        "No file here has a budget yet.",
        "There is no commit to compare with yet.",
        "There are no entries yet. memgit add TEXT writes one.",
    ]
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


def test_the_commands_on_the_page_work(browser, page, aeon):
    browser.open(page)
    browser.open_every_row()
    for command in browser.texts(".commands code"):
        if command.startswith(("memgit undo", "memgit resolve")):
            aeon.ok(*command.split()[1:])
    restored, winner = aeon.texts()[2:]
    assert restored == "Write the spring newsletter"
    assert winner.startswith("Staging uses port 8443")


def test_a_possible_conflict_shows_its_evidence_and_no_command_that_deletes(browser, aeon):
    aeon.commit({"memory/logs/2026-01-05.md": "### ops\n- The mail queue uses Redis\n"}, day="2026-01-05")
    aeon.commit({MEMORY: "- The mail queue uses Redis\n- The mail queue uses RabbitMQ\n"}, day="2026-01-05")
    aeon.commit({"memory/logs/2026-01-09.md": "### ops\n- Does the mail queue use RabbitMQ?\n"}, day="2026-01-09")
    browser.open(page_of(aeon))
    browser.open_every_row()
    (shown,) = browser.texts("#attention")
    assert "ecommended" not in shown
    assert shown.count("logs/2026-01-05#ops") == 2
    assert "Does the mail queue use RabbitMQ?" in shown
    (command,) = browser.texts("#attention .commands code")
    assert command.endswith("--compatible")
    aeon.ok(*command.split()[1:])
    assert aeon.json("resolve")["conflicts"] == []


def test_the_commands_of_a_row_name_its_own_entry(browser, aeon, tmp_path):
    topic = "memory/topics/o'clock hosts.md"
    text = "## Staging\n- Tea\n- Uses the bastion\n\n## Production\n- Anvil\n- Uses the bastion\n"
    aeon.commit({topic: text}, day="2026-01-02")
    aeon.ok("forget", f"{topic}:7")
    aeon.ok("report", "-o", tmp_path / "page.html")
    aeon.commit({topic: "- Opening\n\n" + aeon.read(topic)})

    browser.open(tmp_path / "page.html")
    browser.open_every_row()
    commands = [shlex.split(command)[1:] for command in browser.texts(".commands code") if "memgit " in command]
    (blame,) = [command for command in commands if command[0] == "blame" and topic in command[1]]
    assert aeon.json(*blame)["entries"][0]["section"] == "Staging"
    (undo,) = [command for command in commands if command[0] == "undo"]
    aeon.ok(*undo)
    assert aeon.read(topic) == "- Opening\n\n" + text
