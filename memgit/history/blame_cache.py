"""A disposable cache of blame results, good for one commit."""

import json
from contextlib import suppress
from typing import Any

from memgit.git.repo import Repo

_VERSION = 2


class BlameCache:
    """`records` holds JSON values by key. Any trouble in reading or writing them only costs time."""

    def __init__(self, repo: Repo, commit: str, layout: str) -> None:
        self._file = repo.private_dir / "blame-cache.json"
        # Deepening a shallow clone changes the history of a commit, though not its id.
        self._key = [_VERSION, commit, layout, repo.prefix, sorted(repo.shallow_commits)]
        self.records: dict[str, Any] = {}
        with suppress(OSError, ValueError, LookupError, TypeError):
            stored = json.loads(self._file.read_bytes())
            if stored["key"] == self._key:
                self.records = dict(stored["records"])

    def save(self) -> None:
        with suppress(OSError):
            self._file.parent.mkdir(exist_ok=True)
            self._file.write_text(json.dumps({"key": self._key, "records": self.records}), "ascii")
