"""Abuse that takes minutes. `make stress` runs it."""

import json
import os
import random
import re
import shlex
import shutil
import signal
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from tests.engine.support import LOG, committed
from tests.support import MEMGIT, MEMORY

pytestmark = pytest.mark.skipif("MEMGIT_TEST_STRESS" not in os.environ, reason="opt-in: `make stress`")


def assert_sound(store, acknowledged):
    """Every acknowledged write is in HEAD, and no lock, journal or temporary file is left."""
    store.ok("commit")
    everything = committed(store)
    assert [text for text in acknowledged if text not in everything] == []
    assert [*(store.root / ".git").rglob("*.lock"), *store.root.rglob("*.tmp"), *store.root.rglob("journal.json")] == []
    assert store.git("status", "--porcelain", "--", "memory", ".memgit") == ""
    assert store.git("fsck", "--strict", "--no-dangling") == ""


def test_500_kills_at_random_moments(aeon):
    chance, acknowledged, kills, interrupted = random.Random(1), [], 0, 0
    for number in range(5000):
        text = f"Fact number {number}."
        args = chance.choice([("add", text), ("note", "work", f"Lesson: {text}"), ("flush", "--force")])
        head, journal = aeon.root / ".git/logs/HEAD", aeon.root / ".git/memgit/journal.json"
        process = aeon.spawn(*args, start_new_session=True)
        # Most of a process' life is start-up, so half of the kills wait until it publishes.
        if chance.random() < 0.5:
            time.sleep(chance.uniform(0.05, 0.4))
        else:
            size = head.stat().st_size
            while process.poll() is None and not journal.exists() and head.stat().st_size == size:
                time.sleep(0.0005)
            time.sleep(chance.uniform(0, 0.02))
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        _, err = process.communicate()
        assert process.returncode in (0, -signal.SIGKILL), err
        acknowledged += [text] if process.returncode == 0 and args[0] != "flush" else []
        kills += process.returncode != 0
        interrupted += journal.exists()
        if journal.exists() or number % 10 == 0:
            aeon.ok("add", f"Recovered at {number}.")
            acknowledged.append(f"Recovered at {number}.")
        if kills == 500:
            break
    print(f"{kills} kills, {interrupted} in mid-publication, {len(acknowledged)} acknowledged writes")
    assert (kills, interrupted > 50) == (500, True)
    assert_sound(aeon, acknowledged)


# Each is run by `sh` over and over, with no pause. $n counts the rounds.
USERS = {
    "commit -a": "echo $n > README.md; git commit -qam user",
    "add -A": "echo $n > README.md; git add -A; git commit -qm user",
    "append and commit -a": f'echo "- user line $n;" >> {LOG}; git commit -qam user',
    "append and add -A": f'echo "- user line $n;" >> {LOG}; git add -A; git commit -qm user',
}


@contextmanager
def repeating(store, script, opening=":"):
    """Run a script without pause for as long as the block lasts. Yield a list that then gets the count of rounds."""
    stop = store.root.parent / "stop"
    loop = f"{opening}; n=0; while [ ! -e {shlex.quote(str(stop))} ]; do n=$((n+1)); {script}; done >/dev/null; echo $n"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    process, rounds = subprocess.Popen(["sh", "-c", loop], cwd=store.root, env=store.env(), **pipes), []
    try:
        yield rounds
    finally:
        stop.touch()
        rounds.append(int(process.communicate()[0]))
        stop.unlink()


def assert_user_lines(store, rounds):
    numbers = re.findall(r"^- user line (\d+);$", committed(store), re.MULTILINE)
    assert sorted(map(int, numbers)) == list(range(1, rounds + 1))


def subjects_by_fact(store):
    """Return the subject of the first commit that had each fact."""
    subjects = {}
    for commit in store.git("log", "--reverse", "-p", "-U0", "--format=%x00%s", "--", "memory").split("\0"):
        for fact in re.findall(r"^\+- (Fact \d+ of many\.)", commit, re.MULTILINE):
            subjects.setdefault(fact, commit.partition("\n")[0])
    return subjects


def in_head(store, text):
    return len(re.findall(f"^- {re.escape(text)}", committed(store), re.MULTILINE))


@pytest.mark.parametrize("user", USERS)
def test_16_writers_beside_a_user_who_never_pauses(aeon, user):
    aeon.commit({LOG: "### user\n"})

    def write(number):
        text = f"Fact {number} of many."
        process = aeon.spawn("--json", *(("add", text) if number % 2 else ("note", "work", text)))
        return text, json.loads(process.communicate()[0])

    with repeating(aeon, USERS[user]) as rounds, ThreadPoolExecutor(16) as pool:
        replies = dict(pool.map(write, range(160)))
    aeon.commit()
    refusals, subjects = Counter(), subjects_by_fact(aeon)
    for text, reply in replies.items():
        if "error" in reply:
            assert "nothing changed" in reply["error"]["message"], reply
            assert text not in subjects, reply
            refusals[reply["error"]["code"]] += 1
        else:
            assert in_head(aeon, text) == 1, text
            assert aeon.git("merge-base", "--is-ancestor", reply["changes"][0]["commit"], "HEAD") == ""
    taken = [text for text in replies if subjects.get(text) == "user"]
    commits = aeon.git("log", "--format=%s").split("\n").count("user")
    print(f"{user}: refused {dict(refusals)}; {len(taken)} of 160 rode in the user's {commits} of {rounds[0]} commits")
    assert not refusals
    assert commits > 16
    assert_user_lines(aeon, rounds[0] if "append" in user else 0)
    assert_sound(aeon, [])


@pytest.mark.parametrize("user", ["add -A", "append and commit -a"])
def test_kills_beside_a_user_who_never_pauses(aeon, user):
    aeon.commit({LOG: "### user\n"})
    chance, journal, endings = random.Random(2), aeon.root / ".git/memgit/journal.json", Counter()
    with repeating(aeon, USERS[user]) as rounds:
        for number in range(100):
            text = f"Fact {number} of many."
            process = aeon.spawn("note", "work", text, start_new_session=True)
            # Early attempts lose their race, so half of the kills wait for the one that reaches the file.
            while process.poll() is None and not (text in aeon.read(LOG) if number % 2 else journal.exists()):
                time.sleep(0.0005)
            time.sleep(chance.uniform(0, 0.03))
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
            time.sleep(chance.uniform(0, 0.05))
            said = [finding["message"] for finding in aeon.json("commit")["findings"] if finding["code"] == "recovered"]
            ending = said[0].partition(" was ")[2] if said else "no journal"
            endings[ending] += 1
            copies = aeon.read(LOG).count(text)
            expected = {"taken back": [0], "complete": [1], "completed": [1], "no journal": [0, 1]}[ending]
            assert copies in ([1] if process.returncode == 0 else expected), (text, ending)
            assert in_head(aeon, text) == copies, (text, ending)
    aeon.commit()
    print(f"{user}: {dict(endings)}")
    assert endings["completed"] > 5
    assert_user_lines(aeon, rounds[0] if "append" in user else 0)
    assert_sound(aeon, [])


def test_syncs_beside_a_user_who_never_pauses(pair):
    first, second = pair
    second.commit({LOG: "### user\n"})
    with repeating(second, USERS["append and commit -a"]) as rounds:
        for number in range(20):
            first.ok("add", f"Fact {number} of many.")
            first.ok("sync")
            second.ok("sync")
            assert in_head(second, f"Fact {number} of many.") == 1
    second.commit()
    print(f"20 syncs beside {rounds[0]} rounds")
    assert_user_lines(second, rounds[0])
    assert_sound(second, [])


@pytest.mark.parametrize("holds_it_open", [True, False])
def test_edits_beside_an_appender_who_hardly_pauses(aeon, holds_it_open):
    appends = 0
    for number in range(15):
        # A new file each time, or the appender would make each edit slower than the last.
        path = "memory/topics/kiln.md"
        aeon.commit({path: "## Facts\n- First\n\n## Stream\n"})
        opening, target = (f"exec 3>>{path}", ">&3") if holds_it_open else (":", f">> {path}")
        with repeating(aeon, f'echo "- user line $n;" {target}; sleep 0.005', opening) as rounds:
            aeon.ok("add", f"Fact {number} of many.", "--file", path, "--section", "Facts")
            aeon.ok("forget", "First")
        assert_sound(aeon, [])
        assert_user_lines(aeon, rounds[0])
        assert (in_head(aeon, f"Fact {number} of many."), in_head(aeon, "First")) == (1, 0)
        appends += rounds[0]
    print(f"30 edits beside {appends} appends")


@pytest.fixture
def small_disk(tmp_path):
    (tmp_path / "disk").mkdir()
    mounted = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", tmp_path / "disk"], capture_output=True)
    if mounted.returncode:
        pytest.skip("mounting a small file system needs root")
    yield tmp_path / "disk"
    subprocess.run(["umount", "--lazy", tmp_path / "disk"], check=True)


@pytest.mark.parametrize("are_open", [False, True])
def test_a_disk_that_fills_at_each_point_of_a_run(aeon, small_disk, are_open):
    store, acknowledged, refusals = aeon.clone(small_disk / "store"), [], 0
    for pages in range(0, 60, 2):
        store.ok("note", "work", f"Lesson: fact {pages} of many.")
        (small_disk / "ballast").write_bytes(b"x" * (shutil.disk_usage(small_disk).free - pages * 4096))
        with ExitStack() as stack:
            for path in (MEMORY, LOG) if are_open else ():
                stack.enter_context((store.root / path).open("a"))
            ran = store.run("flush")
        (small_disk / "ballast").unlink()
        assert ran.status == 0 or "space" in ran.err, ran.err
        refusals += ran.status
        acknowledged.append(f"fact {pages} of many.")
        assert_sound(store, acknowledged)
        store.ok("flush")
        assert f"- fact {pages} of many." in store.read() + store.git("grep", "of many", "memory/topics", check=False)
        store.git("gc", "-q", "--prune=now")
    assert 0 < refusals < 30


@pytest.mark.parametrize("folder", ["memory", "memory/logs", ".git", ".git/objects", ".git/refs/heads"])
def test_a_read_only_folder(aeon, folder):
    aeon.ok("note", "work", "Lesson: migrate first")
    before = aeon.state()
    folders = [aeon.root / folder, *(aeon.root / ".git/objects").glob("*" if folder == ".git/objects" else "none")]
    for path in folders:
        path.chmod(0o555)
    # Root ignores permissions unless it gives up that right.
    humble = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    command = [*humble, *MEMGIT, "--today", aeon.today, "flush"]
    done = subprocess.run(command, cwd=aeon.root, env=aeon.env(), capture_output=True, text=True)
    for path in folders:
        path.chmod(0o755)
    assert (done.returncode, "ermission" in done.stderr, "Traceback" in done.stderr) == (1, True, False), done.stderr
    assert aeon.state() == before
    aeon.ok("flush")
    assert_sound(aeon, ["- migrate first"])
