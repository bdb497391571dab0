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
from memgit.errors import MemgitError, RefusedError, io_failure
from memgit.messages import listing, safe_excerpt
from memgit.reflect.corpus import Corpus
from memgit.reflect.roster import TIERS, Memory

WORKSPACE = "workspace"
"""The agent's current folder. Whatever it may not write is staged beside it, in `EVIDENCE`."""
EVIDENCE = "evidence"
TEMP_PREFIX = "memgit-reflect-"

_NONCE_BYTES = 16
_MAX_NAMED_PATHS = 5
_MAX_PATH_CHARS = 100


class StagingFolder:
    """The files of one request. Methods that add any return the absolute paths to put in that request."""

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
        """Add a file that the agent may rewrite."""
        self._writable.append(f"{WORKSPACE}/{name}")
        (self.workspace / name).write_bytes(data)
        return str(self.workspace / name)

    def add_evidence(self, name: str, data: bytes) -> str:
        """Add a file that the agent may only read."""
        self._read_only[f"{EVIDENCE}/{name}"] = data
        file = self._root / EVIDENCE / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        file.chmod(0o444)
        return str(file)

    def add_memory(self, folder: str, memory: Memory) -> dict[str, str]:
        """Add a commander's three files as evidence, and return their paths by tier."""
        return {tier: self.add_evidence(f"{folder}/{name}", memory[tier]) for tier, name in TIERS.items()}

    def add_corpus(self, corpus: Corpus) -> dict[str, Any]:
        """Add the inventory and a copy of each source root as evidence, and return a request's `sources`."""
        copies = {}
        for number, (root, files) in enumerate(corpus.contents.items(), 1):
            folder = f"sources/{number}"
            copies[root] = str(self._root / EVIDENCE / folder)
            for path, data in files.items():
                self.add_evidence(f"{folder}/{path}", data)
        inventory = self.add_evidence("inventory.json", as_json(asdict(corpus.inventory)))
        return {"inventory": inventory, "copies": copies}

    def read_output(self, name: str) -> bytes | None:
        return read_regular(self.workspace / name)

    def check(self) -> None:
        """Raise unless the outputs are still regular files, and nothing else was added or changed."""
        staged = {*self._writable, *self._read_only}
        strays = [path for path in list_leaves(self._root) if path not in staged]
        if strays:
            raise _refusal("stray-file", "the agent made files that it may not write", strays)

        changed = [path for path, data in self._read_only.items() if read_regular(self._root / path) != data]
        if changed:
            raise _refusal("read-only", "the agent changed files that are read-only in this mode", changed)

        lost = [path for path in self._writable if read_regular(self._root / path) is None]
        if lost:
            raise _refusal("not-a-file", "the agent deleted its outputs, or made links of them", lost)


@contextmanager
def open_staging_folder() -> Iterator[StagingFolder]:
    with TemporaryDirectory(prefix=TEMP_PREFIX) as folder:
        yield StagingFolder(Path(os.path.realpath(folder)))


def new_nonce() -> str:
    """Return the value that ties a reply and a sidecar to one request."""
    return os.urandom(_NONCE_BYTES).hex()


def as_json(value: Mapping[str, Any] | list[Any]) -> bytes:
    return (json.dumps(value, indent=2) + "\n").encode()


def staging_failed(error: OSError) -> MemgitError:
    return io_failure(error, "the agent's temporary folder")


def _refusal(code: str, headline: str, paths: list[str]) -> RefusedError:
    rows = [safe_excerpt(path, _MAX_PATH_CHARS) for path in paths]
    return RefusedError(code, listing(headline, rows, _MAX_NAMED_PATHS))
