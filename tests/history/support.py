"""Asking a store the same things with its index and without, and watching what that costs."""

import gc
import re
from unittest.mock import patch

from tests.support import MEMORY

LOG = "memory/logs/2026-01-05.md"
READERS = [
    ("blame",),
    ("blame", "--at", "HEAD~1"),
    ("search", "relay port"),
    ("search", "--history", "relay port"),
    ("resolve", "--dry-run"),
    ("log",),
    ("log", "Digests stay"),
    ("report",),
    ("diff", "HEAD~2"),
    ("add", "--dry-run", "The relay listens on port 2727"),
    ("source", "logs/2026-01-05#relay"),
]

_RUN_ID = re.compile(r"\d{8}T\d{6}Z-[0-9a-f]{4}")


def tell_story(store):
    """Give an Aeon store an entry with an inferred origin, a rewording, a removal and a deleted log."""
    store.append(MEMORY, "- The relay listens on port 2525\n- Invoices go out on Fridays\n")
    store.commit({LOG: "### relay\n- The relay now listens on port 2525\n"}, day="2026-01-05")
    moved = {"memory/logs/2026-01-08.md": "### move\n- Moved the relay, which listens on port 2626\n"}
    store.commit({MEMORY: store.read().replace("2525", "2626"), **moved}, day="2026-01-08")
    store.commit({MEMORY: store.read().replace("- Invoices go out on Fridays\n", ""), LOG: None}, day="2026-01-09")
    return store


def answer(store, command):
    """Return all that a command prints as JSON, but for the id of its run."""
    ran = store.run("--json", *command)
    return ran.status, _RUN_ID.sub("RUN", ran.out), ran.err


def fresh_answer(store, command):
    """Answer from an empty index, and leave the store's own as it is."""
    with patch("memgit.history.index.index_file", return_value=None):
        return answer(store, command)


def answers(store, commands=READERS):
    return [answer(store, command) for command in commands]


def assert_same_as_fresh(store, commands=READERS):
    for command in commands:
        assert answer(store, command) == fresh_answer(store, command), command


def closed_index(store):
    """Return the index's file as a process leaves it at its exit, with no journal beside it."""
    gc.collect()
    (file,) = store.index_files()
    return file
