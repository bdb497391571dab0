"""Reading a queued conversation from a file or from Hermes' database."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from memgit.recall import transcripts
from memgit.recall.queue import Activity

NOON = datetime(2026, 1, 20, 12, tzinfo=UTC)


def said(root, file=None):
    transcript = transcripts.load_transcript(root, Activity("c1", NOON, NOON, file), str)
    return [message.text for message in transcript.messages] if transcript else None


@pytest.fixture
def database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "state.db")) as connection:
        connection.executescript(
            """
            PRAGMA journal_mode = WAL;
            CREATE TABLE sessions (id TEXT);
            CREATE TABLE messages (id INTEGER, session_id TEXT, role TEXT, content TEXT);
            INSERT INTO sessions VALUES ('c1');
            INSERT INTO messages VALUES (1, 'c1', 'user', 'The kiln is cold.');
            """
        )
    return tmp_path / "state.db"


def test_reading_the_database_leaves_no_file_beside_it(tmp_path, database):
    before = sorted(tmp_path.iterdir())
    assert said(tmp_path) == ["The kiln is cold."]
    assert sorted(tmp_path.iterdir()) == before


def test_messages_that_cannot_be_read_are_not_taken_for_an_empty_conversation(tmp_path, database):
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("DROP TABLE messages")
    assert said(tmp_path) is None


@pytest.mark.parametrize(("max_bytes", "expected"), [(8, "two\nsix"), (7, "six"), (99, "one\ntwo\nsix")])
def test_of_a_long_file_every_whole_line_that_fits_is_read(tmp_path, monkeypatch, max_bytes, expected):
    monkeypatch.setattr(transcripts, "_MAX_BYTES", max_bytes)
    file = tmp_path / "talk.txt"
    file.write_text("one\ntwo\nsix\n")
    assert said(tmp_path, str(file)) == [expected]
