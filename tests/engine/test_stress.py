"""Abuse that takes minutes. `make stress` runs it."""

import os
import random
import shutil
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import MEMGIT
from tests.sync.walks import walk

pytestmark = pytest.mark.skipif("MEMGIT_TEST_STRESS" not in os.environ, reason="opt-in: `make stress`")


def assert_sound(store, acknowledged):
    """Every acknowledged write is in HEAD, and no lock, journal or temporary file is left."""
    store.ok("commit")
    committed = store.git("grep", "-h", "", "HEAD", "--", "memory")
    assert [text for text in acknowledged if text not in committed] == []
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


def test_16_writers_beside_a_user_who_is_committing(aeon):
    is_over, commits = threading.Event(), []

    def user():
        while not is_over.wait(0.25):
            name = f"work-{len(commits)}.txt"
            aeon.write({name: "x"})
            aeon.git("add", name, check=False)
            if name in aeon.git("commit", "-m", name, check=False):
                commits.append(name)

    def writer(number):
        texts = [f"Writer {number} fact {turn}." for turn in range(10)]
        return [text for text in texts if succeeds(aeon.spawn("add", text))]

    def succeeds(process):
        _, err = process.communicate()
        print(err, end="")
        return process.returncode == 0

    with ThreadPoolExecutor(17) as pool:
        committing = pool.submit(user)
        try:
            acknowledged = [text for texts in pool.map(writer, range(16)) for text in texts]
        finally:
            is_over.set()
        committing.result()
    print(f"{len(acknowledged)} of 160 writes acknowledged beside {len(commits)} commits")
    assert len(acknowledged) == 160
    assert set(commits) <= set(aeon.git("log", "--format=%s").split("\n"))
    assert_sound(aeon, acknowledged)


@pytest.fixture
def small_disk(tmp_path):
    (tmp_path / "disk").mkdir()
    mounted = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", tmp_path / "disk"], capture_output=True)
    if mounted.returncode:
        pytest.skip("mounting a small file system needs root")
    yield tmp_path / "disk"
    subprocess.run(["umount", "--lazy", tmp_path / "disk"], check=True)


def test_a_disk_that_fills_at_each_point_of_a_run(aeon, small_disk):
    store, acknowledged, refusals = aeon.clone(small_disk / "store"), [], 0
    for pages in range(0, 60, 2):
        store.ok("note", "work", f"Lesson: fact {pages} of many.")
        (small_disk / "ballast").write_bytes(b"x" * (shutil.disk_usage(small_disk).free - pages * 4096))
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


@pytest.mark.parametrize("seed", range(100, 120))
def test_longer_random_walks(aeon, tmp_path, seed):
    walk(tmp_path, aeon, seed, 80)
