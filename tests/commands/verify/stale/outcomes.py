"""Checks for tables of an entry and one later log line."""

import shlex

from tests.commands.verify.conftest import verified


def assert_corrected(box, expected):
    """The finding is certain, its fix leaves `expected` ("" for nothing), and that raises nothing new."""
    entry = verified(box)
    assert (entry["verdict"], entry["certain"]) == ("stale", True), entry["reason"]
    box.ok(*shlex.split(entry["fix"])[1:])
    assert box.texts() == ([expected] if expected else [])
    assert all(entry["verdict"] in ("supported", "unknown") for entry in box.json("verify")["entries"])


def assert_possibly_stale(box):
    entry = verified(box)
    assert (entry["verdict"], entry["certain"], entry["fix"]) == ("stale", False, None), entry["reason"]
    return entry


def assert_not_stale(box):
    entry = verified(box)
    assert entry["verdict"] != "stale", entry["reason"]
