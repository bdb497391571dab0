"""Results that are slow to work out, under a hash of all that they depend on."""

import json
from collections.abc import Mapping, Sequence
from hashlib import blake2b
from typing import Any, NewType

from memgit.history.index.database import Database

Key = NewType("Key", bytes)


def key_of(*parts: object) -> Key:
    """Hash strings, numbers and dates. Texts are safe here, since only the hash is stored."""
    joined = "\0".join(map(str, parts))
    return Key(blake2b(joined.encode("utf-8", "surrogatepass"), digest_size=12).digest())


class Memo:
    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self, keys: Sequence[Key]) -> list[Any]:
        stored = dict(self._database.select_among("SELECT key, value FROM memo WHERE key IN", keys))
        values: list[Any] = json.loads(f"[{','.join(stored.get(key, 'null') for key in keys)}]")
        return values

    def write(self, values: Mapping[Key, Any]) -> None:
        rows = [(key, json.dumps(value, separators=(",", ":"))) for key, value in values.items()]
        with self._database.writing():
            self._database.run_for_each("INSERT OR IGNORE INTO memo VALUES (?, ?)", rows)
