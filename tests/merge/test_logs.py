"""Restoring a log, which `undo` and `check --restore` share."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memgit.formats.text import count_lines
from memgit.merge.logs import restore_log

LOG = "memory/logs/2026-01-20.md"
OLD = "### deploy\n- port 8080\n- green\n- done\n\n### mail\n- sent\n"

LATER = {
    "emptied": ("", ""),
    "a lost section": ("### mail\n- sent\n", ""),
    "a lost line": ("### deploy\n- port 8080\n- done\n\n### mail\n- sent\n", ""),
    "overwritten": ("### next\n- one\n### last\n- two\n", "\n### next\n- one\n### last\n- two\n"),
    "a line cut short": ("### deploy\n- port 80\n", "\n### deploy\n- port 80\n"),
    "an old line under another heading": ("### mail\n- green\n", "\n### mail\n- green\n"),
    "a section written again": ("### mail\n- sent\n\n### mail\n- sent\n", "\n### mail\n- sent\n"),
    "a shorter namesake": (
        "### deploy\n- done\n\n### deploy\n- port 8080\n- green\n- done\n",
        "\n### deploy\n- done\n",
    ),
}


@pytest.mark.parametrize(("current", "later"), LATER.values(), ids=LATER)
def test_the_old_log_comes_back_whole_and_what_was_written_since_follows(current, later):
    assert restore_log(LOG, OLD.encode(), current.encode()).decode() == OLD + later


def test_a_restored_log_keeps_its_line_endings():
    assert restore_log(LOG, b"### a\r\n- A\r\n", b"### b\n- B\n") == b"### a\r\n- A\r\n\r\n### b\r\n- B\r\n"


LOGS = st.lists(st.sampled_from(["### a", "### b", "#tag", "- 80", "- 8080", "- ok", ""])).map("\n".join)


@given(LOGS, LOGS)
def test_a_restored_log_has_every_line_of_both_versions(old, current):
    restored = restore_log(LOG, old.encode(), current.encode()).decode()
    assert restored.startswith(old)
    assert count_lines(current) <= count_lines(restored)


@pytest.mark.parametrize("command", [("undo", "HEAD"), ("check", "--restore", "--range", "HEAD~..HEAD")])
def test_undo_and_check_restore_a_log_alike(aeon, command):
    aeon.commit({LOG: OLD})
    aeon.commit({LOG: "### deploy\n- port 80\n\n### mail\n- sent\n"})
    aeon.ok(*command)
    assert aeon.read(LOG) == OLD + "\n### deploy\n- port 80\n"
