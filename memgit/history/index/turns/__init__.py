"""The index of a store's conversations.

It keeps the three rules of the rest, in a file of its own, since it can be far larger and does not depend on git's
history.

    outlines   where each turn is, and how far a transcript was read   by a hash of its path and conversation
    readings   what a reader of whole transcripts made of each         by the same
    shelves    which turns have a term                                 by a turn's hash, so a fork's copy counts once
    totals     a checksum of the turns up to a time, for a memo's key  by that time

It is filled in two steps, each only as far as a query needs. A transcript's *outline* costs little more than parsing
it. The words of its turns come later, and take several times as long. A `Bookmark` lets a reader go on where it
stopped, unless the transcript was rewritten.

`verify` keeps in `readings` where the user stated something, and of what: a reply lacks the words of its subject, so
no search for terms finds it.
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
