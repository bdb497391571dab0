"""The index of a store's conversations. It keeps the rules of the rest, in a file of its own.

It is filled in two steps, each only as far as a query needs. A transcript's *outline* says where its turns are, and
costs little more than parsing it. Their words come later, and take several times as long.
"""

from pathlib import Path

from memgit.git.repo import Repo
from memgit.history.index.database import Schema, remove_files
from memgit.history.index.location import index_folder
from memgit.history.index.memo import key_of

_TABLES = """
-- outlines.py
CREATE TABLE transcripts (id INTEGER PRIMARY KEY, version INTEGER, gaps INTEGER, bookmark TEXT);
CREATE TABLE turns (
    transcript INTEGER, number INTEGER, position INTEGER, part INTEGER, digest INTEGER,
    call_position INTEGER, call_part INTEGER, time INTEGER, kind INTEGER, id INTEGER, size INTEGER, mark INTEGER,
    slot INTEGER, PRIMARY KEY (transcript, number)
) WITHOUT ROWID;
CREATE INDEX turns_by_id ON turns (transcript, id);
CREATE INDEX turns_by_time ON turns (time, digest, mark);
CREATE INDEX turns_by_slot ON turns (transcript, slot, kind, time);
CREATE INDEX turns_waiting ON turns (kind, time) WHERE slot IS NULL;
-- readings.py
CREATE TABLE readings (transcript INTEGER PRIMARY KEY, version INTEGER, value TEXT);
-- totals.py
CREATE TABLE totals (scope INTEGER, until INTEGER, total INTEGER, PRIMARY KEY (scope, until)) WITHOUT ROWID;
-- shelves.py
CREATE TABLE shelves (
    number INTEGER PRIMARY KEY AUTOINCREMENT, kind INTEGER, earliest INTEGER, latest INTEGER, chars INTEGER,
    checksum INTEGER, turns BLOB
);
CREATE TABLE words (shelf INTEGER, term INTEGER, pairs BLOB, total INTEGER, PRIMARY KEY (shelf, term)) WITHOUT ROWID
"""
_FILE_PREFIX = "turns-cache-"


def schema_for(root: Path) -> Schema:
    """Linked work trees have their own conversations, and so a file each."""
    # For no name, SQLite makes a temporary file once its cache is full, so a large index does not fill memory.
    return Schema(f"{_FILE_PREFIX}{key_of(root)[:4].hex()}-", _TABLES, stand_in="")


def delete_turn_indexes(repo: Repo) -> None:
    """Leave no hash of any turn's words, in the file of any store or version."""
    remove_files(index_folder(repo), _FILE_PREFIX)
