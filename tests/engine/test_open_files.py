"""A process that has a memory file open loses nothing that it appends."""

import itertools
import os
import shlex
import signal
import subprocess
import sys

import pytest

from memgit.engine.transaction import locked_git, worktree
from tests.engine.support import LOG, before_git, committed, everything, run_until
from tests.support import AEON_MEMORY, MEMGIT, MEMORY
from tests.sync.support import appended

OLD_LOG = "memory/logs/2025-11-01.md"
WITHOUT_DIGESTS = AEON_MEMORY.replace("- Digests stay under 4000 characters\n", "")
WITH_GLAZE = AEON_MEMORY.replace("attachments\n", "attachments\n- Glaze twice\n")
EDITS = [(("forget", "Digests"), WITHOUT_DIGESTS), (("add", "Glaze twice", "--section", "Lessons Learned"), WITH_GLAZE)]

needs_leases = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells that a file is open")


def hold(store, path):
    return (store.root / path).open("ab", buffering=0)


@pytest.fixture(params=["leases", "no leases"])
def any_system(request, monkeypatch):
    if request.param == "no leases":
        monkeypatch.setattr(worktree, "has_writer", lambda fd: None)


def test_a_job_whose_output_goes_to_the_log(aeon):
    (aeon.root / "memory/logs").mkdir()
    note = shlex.join([*MEMGIT, "--today", aeon.today, "note", "kiln", "fired"])
    script = f"{{ echo first; {note} >/dev/null; echo last; }} >> {LOG}"
    subprocess.run(["sh", "-ec", script], cwd=aeon.root, env=aeon.env(), check=True)
    assert aeon.read(LOG) == "first\n\n### kiln\n- fired\nlast\n"


@pytest.mark.parametrize(("args", "expected"), EDITS)
def test_appends_after_an_edit_in_the_middle(aeon, any_system, args, expected):
    (aeon.root / MEMORY).chmod(0o640)
    with hold(aeon, MEMORY) as stream:
        aeon.ok(*args)
        assert aeon.is_clean
        stream.write(b"- Later\n")
    assert aeon.read() == expected + "- Later\n"
    assert (aeon.root / MEMORY).stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("args", [args for args, _ in EDITS])
def test_appends_during_and_after_a_roll_back(aeon, monkeypatch, any_system, args):
    monkeypatch.setattr(locked_git, "_GIT_LOCK_WAIT_SECONDS", 0)
    aeon.write({".git/refs/heads/main.lock": ""})
    with hold(aeon, MEMORY) as stream:
        before_git(monkeypatch, "update-ref", lambda: stream.write(b"- During\n"))
        assert aeon.run(*args).status == 1
        stream.write(b"- Later\n")
    assert aeon.read() == AEON_MEMORY + "- During\n- Later\n"
    assert aeon.git("status", "--porcelain") == f" M {MEMORY}"


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize(("args", "expected"), EDITS)
def test_a_signal_at_each_step_of_a_write_in_place(aeon, tmp_path, how, args, expected):
    for step in itertools.count():
        store = aeon.clone(tmp_path / f"stop-{step}")
        with hold(store, MEMORY) as stream:
            status = run_until(store, step, *args, how=how)
            stream.write(b"- After the signal\n")
            if how == signal.SIGINT:
                assert store.read().startswith(expected if store.ops() else AEON_MEMORY), step
            store.ok("commit")
            stream.write(b"- After recovery\n")
        text = expected if args[0] in store.ops() else AEON_MEMORY
        assert store.read() == text + "- After the signal\n- After recovery\n", step
        if status == 0:
            break
    assert step > 8


def test_appends_after_a_sync(pair, any_system):
    first, second = pair
    first.commit(appended("- zsh\n"))
    first.git("push", "-q")
    with hold(second, MEMORY) as stream:
        stream.write(b"- vim\n")
        second.ok("sync")
        stream.write(b"- tmux\n")
    assert second.read() == AEON_MEMORY + "- zsh\n- vim\n- tmux\n"


@needs_leases
def test_a_log_that_is_rotated_while_open_keeps_what_comes_later(busy):
    with hold(busy, OLD_LOG) as stream:
        busy.ok("rotate")
        assert busy.read(OLD_LOG) == ""
        busy.ok("rotate")
        stream.write(b"### late\n- December\n")
    busy.ok("rotate")
    assert not (busy.root / OLD_LOG).exists()
    assert [committed(busy).count(text) for text in ("November", "December")] == [1, 1]
    busy.ok("check")


def test_a_rotation_that_is_taken_back_restores_a_log_that_was_begun_again(busy, monkeypatch):
    monkeypatch.setattr(locked_git, "_GIT_LOCK_WAIT_SECONDS", 0)
    busy.write({".git/refs/heads/main.lock": ""})
    before_git(monkeypatch, "update-ref", lambda: busy.append(OLD_LOG, "- December\n"))
    assert busy.run("rotate").status == 1
    assert busy.read(OLD_LOG) == "### old\n- November\n- December\n"
    assert everything(busy).count("November") == 1


def test_a_backup_made_of_hard_links_is_left_alone(aeon, tmp_path, any_system):
    os.link(aeon.root / MEMORY, tmp_path / "backup.md")
    aeon.ok("forget", "Digests")
    assert (aeon.read(), (tmp_path / "backup.md").read_text()) == (WITHOUT_DIGESTS, AEON_MEMORY)


@needs_leases
def test_a_reader_goes_on_reading_the_old_text_whole(aeon):
    with (aeon.root / MEMORY).open() as reader:
        aeon.ok("forget", "Digests")
        assert reader.read() == AEON_MEMORY


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_that_never_rests_is_not_cut_but_gets_a_blank_line(aeon, monkeypatch, encoding):
    aeon.commit({MEMORY: AEON_MEMORY.encode(encoding)})
    line, lines = "- Again\n".encode(encoding)[-len("- Again\n") * (2 if encoding == "utf-16" else 1) :], []
    fsync = os.fsync
    with hold(aeon, MEMORY) as stream:
        monkeypatch.setattr("time.sleep", lambda seconds: lines.append(stream.write(line)))
        monkeypatch.setattr("os.fsync", lambda fd: (lines.append(stream.write(line)), fsync(fd)))
        aeon.ok("forget", "Digests")
    text = (aeon.root / MEMORY).read_bytes().decode(encoding)
    assert text.count("- Again\n") == len(lines)
    assert text.replace("- Again\n", "").rstrip() == WITHOUT_DIGESTS.rstrip()
