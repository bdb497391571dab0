"""An index that is damaged, or cannot be written, costs time and changes no answer."""

import os
import random
import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest

from tests.history.support import READERS, answers, assert_same_as_fresh, closed_index
from tests.support import MEMGIT, MEMORY

PAGE_BYTES = 4096
SOME_READERS = [("search", "--history", "relay port"), ("blame",)]


def noise(count):
    return random.Random(0).randbytes(count)


DAMAGES = {
    "empty": lambda data: b"",
    "cut in its header": lambda data: data[:50],
    "cut in half": lambda data: data[: len(data) // 2],
    "garbage": lambda data: noise(len(data)),
    "garbage after its first page": lambda data: data[:PAGE_BYTES] + noise(len(data) - PAGE_BYTES),
}


def learn_more(store):
    store.append(MEMORY, "- The relay has a spare on port 2828\n")
    store.commit({"memory/logs/2026-01-10.md": "### spare\n- Gave the relay a spare on port 2828\n"})


def is_sound(file):
    with closing(sqlite3.connect(file)) as database:
        is_filled = database.execute("SELECT count(*) FROM commits").fetchone() != (0,)
        return is_filled and database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_file_is_replaced(story, damage):
    expected = answers(story, SOME_READERS)
    file = closed_index(story)
    file.write_bytes(DAMAGES[damage](file.read_bytes()))
    assert answers(story, SOME_READERS) == expected
    assert is_sound(closed_index(story))


def test_garbage_in_any_one_page_changes_no_answer(story):
    expected = answers(story, SOME_READERS)
    file = closed_index(story)
    sound = file.read_bytes()
    for start in range(0, len(sound), PAGE_BYTES):
        closed_index(story).write_bytes(sound[:start] + noise(PAGE_BYTES) + sound[start + PAGE_BYTES :])
        assert answers(story, SOME_READERS) == expected, start


@pytest.mark.parametrize("table", ["files", "postings"])
def test_garbage_inside_a_long_value_is_noticed(story, table):
    """SQLite checks the structure of its pages, and a long value has pages with none."""
    expected = answers(story, SOME_READERS)
    with closing(sqlite3.connect(closed_index(story))) as database, database:
        database.execute(f"UPDATE {table} SET passages = zeroblob(length(passages))")
    assert answers(story, SOME_READERS) == expected


def test_a_journal_of_garbage_is_passed_over(story):
    expected = answers(story, SOME_READERS)
    file = closed_index(story)
    for ending in ("-wal", "-shm"):
        file.with_name(file.name + ending).write_bytes(noise(3 * PAGE_BYTES))
    assert answers(story, SOME_READERS) == expected


def test_a_folder_in_its_place_is_left_alone(story):
    expected = answers(story)
    file = closed_index(story)
    file.unlink()
    (file / "inside").mkdir(parents=True)
    assert answers(story) == expected
    assert (file / "inside").is_dir()


def test_a_file_in_place_of_its_folder_is_left_alone(story):
    expected = answers(story, SOME_READERS)
    folder = closed_index(story).parent
    shutil.rmtree(folder)
    folder.write_text("mine")
    assert answers(story, SOME_READERS) == expected
    assert folder.read_text() == "mine"


@pytest.fixture
def locked(story, monkeypatch):
    monkeypatch.setattr("memgit.history.index.database._LOCK_WAIT_SECONDS", 0)

    @contextmanager
    def hold(mode="NORMAL"):
        with closing(sqlite3.connect(closed_index(story), isolation_level=None)) as writer:
            writer.execute(f"PRAGMA locking_mode = {mode}")
            writer.execute("BEGIN EXCLUSIVE")
            yield

    return hold


@pytest.mark.parametrize("mode", ["NORMAL", "EXCLUSIVE"])
def test_a_file_that_another_writer_holds_is_left_alone(story, locked, mode):
    story.ok("blame")
    file = closed_index(story)
    before = file.read_bytes()
    learn_more(story)
    with locked(mode):
        assert_same_as_fresh(story)
    assert closed_index(story).read_bytes() == before


def test_a_held_file_that_knows_a_pruned_commit_is_not_relied_on(story, locked, settled_files):
    story.ok("blame")
    story.git("reset", "-q", "--soft", "HEAD~1")
    learn_more(story)
    story.git("reflog", "expire", "--expire=now", "--all")
    story.git("gc", "-q", "--prune=now")
    with locked():
        assert_same_as_fresh(story, SOME_READERS)


def printed(store, command, prefix=(), **options):
    words = [*prefix, *MEMGIT, "--today", store.today, *command]
    done = subprocess.run(words, cwd=store.root, env=store.env(), capture_output=True, text=True, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("closed", [".git", ".git/memgit", ".git/memgit/*"])
def test_a_read_only_index_is_left_alone(story, closed):
    if closed != ".git":
        story.ok("blame")
        closed_index(story)
    learn_more(story)
    before = [file.read_bytes() for file in story.index_files()]
    paths = list(story.root.glob(closed))
    for path in paths:
        path.chmod(0o555)
    # Root ignores permissions unless it gives up that right.
    humble = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    outputs = [printed(story, command, humble) for command in SOME_READERS]
    for path in paths:
        path.chmod(0o755)
    assert [file.read_bytes() for file in story.index_files() if file.suffix == ".sqlite"] == before
    assert outputs == [story.ok(*command).out for command in SOME_READERS]


@pytest.mark.parametrize("room_pages", [0, 1, 9, 24, 32])
def test_a_disk_that_fills_during_the_build(story, room_pages):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room_pages * PAGE_BYTES,) * 2)

    # Under the limit, Python would cache a module's bytecode in part, and break every later import of it.
    output = printed(story, ["blame"], ["env", "PYTHONDONTWRITEBYTECODE=1"], preexec_fn=limit_files)
    assert output == story.ok("blame").out
    assert_same_as_fresh(story, SOME_READERS)
    assert is_sound(closed_index(story))


def test_a_database_that_reports_a_full_disk_is_kept(story, monkeypatch):
    story.ok("blame")
    file = closed_index(story)
    before = file.stat()
    for number in range(200):
        story.append("memory/topics/relay.md", f"- Relay {number} listens on port {7000 + number}\n")
    story.commit()
    connect = sqlite3.connect

    def connect_without_room(path, **options):
        database = connect(path, **options)
        if path == file:
            database.execute("PRAGMA max_page_count = 1")
        return database

    monkeypatch.setattr(sqlite3, "connect", connect_without_room)
    assert_same_as_fresh(story, READERS[:4])
    after = closed_index(story).stat()
    assert (after.st_ino, after.st_size) == (before.st_ino, before.st_size)


@pytest.mark.parametrize(("pages", "free_pages", "stays"), [(9000, 100, False), (9000, 5000, True), (0, 0, True)])
def test_a_writer_deletes_it_only_from_a_nearly_full_disk(story, monkeypatch, pages, free_pages, stays):
    story.ok("note", "relay", "Lesson: drain the relay before a restart")
    disk = SimpleNamespace(f_blocks=pages, f_bavail=free_pages, f_frsize=PAGE_BYTES)
    monkeypatch.setattr(os, "statvfs", lambda path: disk)
    story.ok("flush")
    assert "drain the relay before a restart" in story.read()
    assert bool(story.index_files()) == stays
