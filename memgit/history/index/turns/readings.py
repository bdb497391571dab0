"""What a reader of whole transcripts made of each. It may have hashes of words, and so goes with its transcript."""

import json
from collections.abc import Mapping
from typing import Any

from memgit.conversations.transcript import Transcript
from memgit.history.index.database import Database
from memgit.history.index.turns.records import hash_of


class Readings:
    def __init__(self, database: Database, transcripts: Mapping[int, Transcript]) -> None:
        self._database = database
        self._transcripts = transcripts

    def recall(self) -> list[Any]:
        """Return the value for each transcript, or None."""
        self.sweep()
        rows = self._database.run("SELECT transcript, version, value FROM readings")
        current = {key: value for key, version, value in rows if version == self._version_of(key)}
        return [json.loads(current.get(key, "null")) for key in self._transcripts]

    def remember(self, key: int, value: Any) -> None:
        packed = json.dumps(value, separators=(",", ":"))
        self._database.run("INSERT OR REPLACE INTO readings VALUES (?, ?, ?)", key, self._version_of(key), packed)

    def sweep(self) -> None:
        """Remove those of transcripts that are gone or have changed."""
        rows = self._database.run("SELECT transcript, version FROM readings")
        if outdated := [(key,) for key, version in rows if version != self._version_of(key)]:
            with self._database.writing():
                self._database.run_for_each("DELETE FROM readings WHERE transcript = ?", outdated)

    def _version_of(self, key: int) -> int | None:
        transcript = self._transcripts.get(key)
        return hash_of(transcript.version) if transcript else None
