"""What a reader of whole transcripts made of each. It may have hashes of words, and so goes with its transcript."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from memgit.conversations.transcript import Transcript
from memgit.history.index.database import Database
from memgit.history.index.turns.records import hash_of


class Reading(NamedTuple):
    value: Any
    is_current: bool
    """If not, the transcript has changed since."""


class Readings:
    def __init__(self, database: Database, transcripts: Mapping[int, Transcript]) -> None:
        self._database = database
        self._transcripts = transcripts

    def recall(self) -> list[Reading | None]:
        """Return one for each transcript."""
        self.sweep()
        readings = {}
        for key, version, value in self._database.run("SELECT transcript, version, value FROM readings"):
            readings[key] = Reading(json.loads(value), is_current=version == self._version_of(key))
        return [readings.get(key) for key in self._transcripts]

    def remember(self, key: int, value: Any) -> None:
        packed = json.dumps(value, separators=(",", ":"))
        self._database.run("INSERT OR REPLACE INTO readings VALUES (?, ?, ?)", key, self._version_of(key), packed)

    def sweep(self) -> None:
        """Remove those of transcripts that are gone."""
        rows = self._database.run("SELECT transcript FROM readings")
        if gone := [(key,) for (key,) in rows if key not in self._transcripts]:
            with self._database.writing():
                self._database.run_for_each("DELETE FROM readings WHERE transcript = ?", gone)

    def _version_of(self, key: int) -> int | None:
        transcript = self._transcripts.get(key)
        return hash_of(transcript.version) if transcript else None
