"""Processes that share one index, and one that is killed while it builds it."""

import signal
import subprocess
import sys
from itertools import count

import pytest

from tests.history.support import assert_same_as_fresh
from tests.support import MEMORY

COMMANDS = [("blame",), ("search", "--history", "relay port"), ("log",), ("blame",), ("search", "relay port")]

# Kills itself at its Nth edge of a transaction: just before the commit, or just after. Pages hold two steps.
KILLER = """
import os, signal, sys
from contextlib import contextmanager
from memgit.cli import main
from memgit.history.index import database, intake, writes

left = int(sys.argv.pop(1))
intake._PAGE_COMMITS = writes._PAGE_CHANGES = 2

def pass_edge():
    global left
    left -= 1
    if left < 0:
        os.kill(os.getpid(), signal.SIGKILL)

@contextmanager
def deadly(self, writing=database.Database.writing):
    with writing(self):
        yield
        pass_edge()
    pass_edge()

database.Database.writing = deadly
main()
"""


@pytest.mark.parametrize("start", ["cold", "warm", "damaged"])
def test_parallel_readers_all_answer_as_one_would(story, start):
    if start != "cold":
        story.spawn("report", "--json").communicate()
    if start == "damaged":
        story.index_files()[0].write_bytes(b"garbage " * 1000)
    story.append(MEMORY, "- The relay has a spare on port 2828\n")
    story.commit({"memory/logs/2026-01-10.md": "### spare\n- Gave the relay a spare on port 2828\n"})

    readers = [story.spawn(*command) for command in COMMANDS]
    printed = [(*reader.communicate(), reader.returncode) for reader in readers]
    assert_same_as_fresh(story)
    assert printed == [(story.ok(*command).out, "", 0) for command in COMMANDS]


def test_a_kill_at_any_point_of_the_build_changes_no_answer(story):
    # An odd stride meets both edges, and keeps this quick.
    for edge in count(0, 3):
        story.drop_index()
        command = [sys.executable, "-c", KILLER, str(edge), "--today", story.today, "blame"]
        done = subprocess.run(command, cwd=story.root, env=story.env(), capture_output=True)
        if done.returncode != -signal.SIGKILL:
            break
        assert_same_as_fresh(story, COMMANDS[:2])
    assert (done.returncode, done.stderr) == (0, b"")
    assert edge > 12
