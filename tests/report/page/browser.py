"""Headless Chromium, driven over its DevTools pipe with real key presses and clicks."""

import json
import os
import select
import shutil
import subprocess

import pytest

NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = os.environ.get("MEMGIT_TEST_CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)
KEY_CODES = {
    "Tab": 9,
    "Enter": 13,
    "Escape": 27,
    "Home": 36,
    "ArrowLeft": 37,
    "ArrowUp": 38,
    "ArrowRight": 39,
    "ArrowDown": 40,
}
PATIENCE_SECONDS = 120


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
        self.call("Browser.grantPermissions", permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])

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

    def seen(self, selector):
        """Return the texts without what the style hides."""
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map((node) => node.innerText)")

    @property
    def data(self):
        return json.loads(self.texts("#data")[0])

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

    def middle_of(self, selector):
        box = self.value(f"document.querySelector({json.dumps(selector)}).getClientRects()[0].toJSON()")
        return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}

    def click(self, selector):
        self.value(f"document.querySelector({json.dumps(selector)}).scrollIntoView({{block: 'center'}})")
        middle = self.middle_of(selector)
        for step in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=step, button="left", clickCount=1, **middle)

    def choose(self, menu, value):
        self.value(f"document.getElementById('{menu}').value = {json.dumps(value)}")
        self.value(f"document.getElementById('{menu}').dispatchEvent(new Event('input', {{bubbles: true}}))")

    def search(self, query):
        self.choose("query", query)

    def clipboard(self):
        return self.value("navigator.clipboard.readText()")

    def open_every_row(self):
        """A row that opens may hold a list of its own, with more to show."""
        closed = "document.querySelectorAll('details:not([open]), .more:not([hidden])')"
        while self.value(f"{closed}.length"):
            self.value(f"{closed}.forEach((node) => (node.matches('details') ? (node.open = true) : node.click()))")

    @property
    def complaints(self):
        return self.told("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening")


def page_of(box, *options):
    file = box.root.parent / "page.html"
    box.ok("report", "-o", file, *options)
    return file
