"""A store with a week of work to review, and a terminal to review it at."""

import os
import pty
import re
import subprocess
import termios
import time
import tty

from tests.support import AEON_MEMORY, MEMGIT, MEMORY

RELAY = "- The mail relay drops large attachments\n"
_PROMPT = re.compile(rb"\[q\] quit $")


def busy_week(box):
    """The agent logs one fact and remembers it, remembers another with no evidence, and drops a lesson."""
    box.commit({MEMORY: AEON_MEMORY + "- Order new toner\n"}, day="2026-01-13")
    box.write({"memory/logs/2026-01-15.md": "### backup\n- The nightly backup now runs at 02:00 on anvil\n"})
    box.append(MEMORY, "- The nightly backup runs at 02:00 on anvil\n")
    box.commit(day="2026-01-15")
    box.append(MEMORY, "- Invoices go out on Fridays\n")
    box.commit(day="2026-01-16")
    box.commit({MEMORY: box.read().replace(RELAY, "")}, "tidy up", day="2026-01-17")
    return box


def waiting(box):
    """Return the action and the text of each entry that has changed."""
    changes = box.json("review")["changes"]
    return [(entry["action"], entry["text"]) for change in changes for entry in change["entries"]]


def at_terminal(box, keys, editor=None):
    """Press one key at each prompt, and return all that was shown. A function in `keys` is called at its prompt."""
    ours, theirs = pty.openpty()
    env = box.env() | {"TERM": "dumb", "COLUMNS": "200"} | ({"VISUAL": editor} if editor else {})
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    arguments = [*MEMGIT, "--today", box.today, "review"]
    process = subprocess.Popen(arguments, cwd=box.root, env=env, start_new_session=True, **streams)
    os.close(theirs)
    shown = b""
    for key in keys:
        shown += _read(ours, until=_PROMPT)
        _wait_until_keys_are_read(ours, process)
        os.write(ours, (key() if callable(key) else key).encode())
    shown += _read(ours, until=_PROMPT)
    # A prompt that nobody expected must fail the test, and not hang it.
    os.close(ours)
    status = process.wait()
    text = shown.decode().replace("\r\n", "\n")
    assert status == 0 and not _PROMPT.search(shown), text
    return text


def _wait_until_keys_are_read(terminal, process):
    """What is typed ahead is thrown away, so that no key decides on what was not yet shown."""
    while process.poll() is None and termios.tcgetattr(terminal)[tty.LFLAG] & termios.ICANON:
        time.sleep(0.01)


def _read(terminal, until):
    shown = b""
    while not until.search(shown):
        try:
            more = os.read(terminal, 4096)
        except OSError:
            break
        if not more:
            break
        shown += more
    return shown
