"""The folder that one agent works in. It is no sandbox: it only shows afterwards what was written there."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from memgit.agents.trees import list_leaves, read_regular
from memgit.errors import RefusedError
from memgit.messages import excerpt, listing
from memgit.reflect.inventory import Corpus
from memgit.reflect.roster import TIERS, Memory
from memgit.secrets import hide_secrets

WORKSPACE = "workspace"
"""The agent's current folder. Whatever it may not write is staged beside it, in `EVIDENCE`."""
EVIDENCE = "evidence"
TEMP_PREFIX = "memgit-reflect-"


class StagingFolder:
    """Methods that add files return the absolute paths to put in a request."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._read_only: dict[str, bytes] = {}
        self._writable: list[str] = []
        self.workspace = root / WORKSPACE
        self.workspace.mkdir()

    @property
    def writable(self) -> list[str]:
        return [str(self._root / path) for path in self._writable]

    def add_output(self, name: str, data: bytes) -> str:
        self._writable.append(f"{WORKSPACE}/{name}")
        (self.workspace / name).write_bytes(data)
        return str(self.workspace / name)

    def add_evidence(self, name: str, data: bytes) -> str:
        self._read_only[f"{EVIDENCE}/{name}"] = data
        file = self._root / EVIDENCE / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        file.chmod(0o444)
        return str(file)

    def add_memory(self, folder: str, memory: Memory) -> dict[str, str]:
        return {tier: self.add_evidence(f"{folder}/{name}", memory[tier]) for tier, name in TIERS.items()}

    def add_corpus(self, corpus: Corpus | None) -> dict[str, Any] | None:
        if corpus is None:
            return None
        copies = {}
        for number, (root, held) in enumerate(corpus.contents.items(), 1):
            copies[root] = str(self._root / EVIDENCE / f"sources/{number}")
            for path, data in held.items():
                self.add_evidence(f"sources/{number}/{path}", data)
        return {"inventory": self.add_evidence("inventory.json", as_json(asdict(corpus.inventory))), "copies": copies}

    def read_output(self, name: str) -> bytes | None:
        return read_regular(self.workspace / name)

    def check(self) -> None:
        """Raise unless the outputs are still regular files, and nothing else was added or changed."""
        if strays := sorted(set(list_leaves(self._root)).difference(self._writable, self._read_only)):
            raise RefusedError("stray-file", _naming("the agent made files that it may not write", strays))
        if changed := [path for path, data in self._read_only.items() if read_regular(self._root / path) != data]:
            raise RefusedError("read-only", _naming("the agent changed files that are read-only in this mode", changed))
        if lost := [path for path in self._writable if read_regular(self._root / path) is None]:
            raise RefusedError("not-a-file", _naming("the agent deleted its outputs, or made links of them", lost))


@contextmanager
def open_staging_folder() -> Iterator[StagingFolder]:
    with TemporaryDirectory(prefix=TEMP_PREFIX) as folder:
        yield StagingFolder(Path(os.path.realpath(folder)))


def new_nonce() -> str:
    return os.urandom(16).hex()


def as_json(value: Mapping[str, Any] | list[Any]) -> bytes:
    return (json.dumps(value, indent=2) + "\n").encode()


def _naming(headline: str, paths: list[str]) -> str:
    return listing(headline, (excerpt(hide_secrets(path), 100) for path in paths), 5)
