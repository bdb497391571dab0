"""`sync` when it is interrupted, or is not the only writer."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from memgit import Store
from memgit.sync import command as sync
from tests.support import AEON_MEMORY, MEMORY
from tests.sync.support import LOG, SECTION, TOPIC, appended, converge, remote_of, share

INTERRUPTED = """
import os, signal, sys
from memgit import Store
from memgit.git.repo import Repo

run = Repo.run
def interrupted(self, *args, **options):
    if args[0] == sys.argv[1]:
        os.kill(os.getpid(), int(sys.argv[2]))
    return run(self, *args, **options)
Repo.run = interrupted
signal.signal(signal.SIGTERM, lambda *_: (setattr(Repo, "run", run), sys.exit(1)))
Store().sync()
"""


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize("before", ["commit-tree", "update-index", "read-tree", "update-ref"])
def test_an_interrupted_sync_is_finished_or_taken_back(pair, before, how):
    first, second = pair
    first.commit({**appended("- zsh\n"), "run.sh": "new\n", LOG: SECTION})
    first.git("push", "-q")
    second.commit(appended("- vim\n"), "mine")
    state = second.state()
    assert subprocess.run([sys.executable, "-c", INTERRUPTED, before, str(how.value)], cwd=second.root).returncode
    assert second.read() in (AEON_MEMORY + "- vim\n", AEON_MEMORY + "- zsh\n- vim\n")
    assert how == signal.SIGKILL or second.state() == state
    converge(first, second)
    assert first.git("log", "-2", "--format=%s") == "mine\noutside commit"
    assert (second.read(), second.read("run.sh")) == (AEON_MEMORY + "- zsh\n- vim\n", "new\n")


def test_an_append_during_the_merge_survives(pair, monkeypatch):
    first, second = pair
    first.commit(appended("- zsh\n"))
    first.ok("sync")
    advance, lines = sync.advance, []

    def append_first(*args, **options):
        lines.append(f"- late line {'abcdef'[len(lines)] * 5}\n")
        second.append(MEMORY, lines[-1])
        advance(*args, **options)

    monkeypatch.setattr(sync, "advance", append_first)
    second.ok("sync")
    assert second.read() == AEON_MEMORY + "- zsh\n" + "".join(lines)


def test_four_clones_writing_and_syncing_at_once_end_equal(aeon):
    rounds = range(3)
    aeon.commit(appended(*(f"- doomed{n}x{r}\n" for n in range(4) for r in rounds)))
    clones = share(aeon, 4)

    def work(n):
        store = Store(clones[n].root, today=date(2026, 1, 20))
        for r in rounds:
            store.note(f"job{n}", f"- round {r}\n- status: ok")
            store.add(f"kept{n}x{r}", sources=[f"logs/2026-01-20#job{n}"])
            store.forget(f"doomed{n}x{r}")
            clones[n].append(TOPIC, f"- direct{n}x{r}\n")
            store.sync()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    for clone in clones:
        clone.ok("sync")
    assert {clone.head for clone in clones} == {remote_of(clones[0]).head}
    assert all(clone.is_clean for clone in clones)
    written = [f"{word}{n}x{r}" for word in ("kept", "direct") for n in range(4) for r in rounds]
    assert sorted(clones[0].texts()) == sorted([*aeon.texts()[:3], *written])
    sections = [section.strip() for section in clones[0].read(LOG).split("### ")[1:]]
    assert sorted(sections) == [f"job{n}\n- round {r}\n- status: ok" for n in range(4) for r in rounds]
    assert [clones[0].ops().count(op) for op in ("note", "add", "forget")] == [12, 12, 12]
