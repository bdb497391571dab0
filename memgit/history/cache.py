"""A disposable JSON file, in the git directory, of what was worked out from history.

Unlike a memo in the index, a record here can be replaced.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from memgit.git.repo import Repo


class Cache:
    """`records` holds JSON values by key. Any trouble in reading or writing them only costs time.

    They are dropped when anything in `depends_on`, which holds strings and numbers, has changed.
    """

    def __init__(self, repo: Repo, name: str, depends_on: Sequence[str | int]) -> None:
        self._file = repo.private_dir / f"{name}-cache.json"
        # Deepening a shallow clone changes the history of a commit, though not its id.
        self._key = [*depends_on, repo.prefix, sorted(repo.shallow_commits)]
        self.records: dict[str, Any] = {}
        with suppress(OSError, ValueError, LookupError, TypeError):
            stored = json.loads(self._file.read_bytes())
            if stored["key"] == self._key:
                self.records = dict(stored["records"])

    def save(self) -> None:
        with suppress(OSError):
            self._file.parent.mkdir(exist_ok=True)
            self._file.write_text(json.dumps({"key": self._key, "records": self.records}), "ascii")
