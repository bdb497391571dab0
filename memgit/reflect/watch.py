"""Noticing that the live home changed while agents worked. Nobody can tell who did it, so any change stops the run."""

import hashlib
import threading
from collections.abc import Iterator
from pathlib import Path

from memgit.errors import NotFoundError, RefusedError, listing
from memgit.reflect.inventory import Corpus
from memgit.reflect.roster import CHARTER, MEMORY_FOLDER, REGISTRY, RULES_FOLDER, SHARED_FILES, Registry
from memgit.reflect.trees import list_leaves, sha256

_LITTER = (".lock", ".tmp", ".DS_Store")
_HINT = "memgit left that change as it is; look at it, then run again while nothing else writes there"


class Watch:
    """Freezes the roster, every commander's memory and rules, the shared rules, and the import's sources."""

    def __init__(self, registry: Registry, corpus: Corpus | None) -> None:
        self._registry = registry
        self._corpus = corpus
        self._expected = _survey(registry.home)
        self.roster = registry.discover()

    def advance(self, path: str, data: bytes) -> None:
        """Expect what was just published, and not whatever is there now."""
        self._expected[path] = sha256(data)

    def verify(self, cancelled: threading.Event) -> None:
        try:
            roster = self._registry.discover(cancelled)
        except NotFoundError:
            roster = []
        before, now = {c.id for c in self.roster}, {c.id for c in roster}
        if moved := sorted(before ^ now):
            rows = (f"{id_} ({'added' if id_ in now else 'removed'})" for id_ in moved)
            raise RefusedError("roster-changed", listing("the roster changed during the run", rows), _HINT)
        found = _survey(self._registry.home)
        if changed := sorted({path for path, _ in found.items() ^ self._expected.items()}):
            raise live_changed(changed)
        if swapped := [old.id for old, new in zip(self.roster, roster, strict=True) if old != new]:
            raise RefusedError("roster-changed", listing("renamed or replaced during the run", swapped), _HINT)
        if self._corpus:
            self._corpus.verify()


def live_changed(paths: list[str]) -> RefusedError:
    return RefusedError("live-changed", listing("live files changed during the run", paths, 5), _HINT)


def _survey(home: Path) -> dict[str, str]:
    """The rest of a home is the host's own state, which changes all the time."""
    watched = [*SHARED_FILES, RULES_FOLDER]
    for folder in (home / REGISTRY).iterdir():
        watched += [f"{REGISTRY}/{folder.name}/{part}" for part in (CHARTER, MEMORY_FOLDER, RULES_FOLDER)]
    paths = (path for top in watched for path in _below(home, top) if not path.endswith(_LITTER))
    return {path: mark for path in paths if (mark := _mark(home / path))}


def _below(home: Path, top: str) -> Iterator[str]:
    yield top
    if (home / top).is_dir():
        yield from (f"{top}/{path}" for path in list_leaves(home / top))


def _mark(file: Path) -> str:
    """Return what tells this version of a file from another. Folders and missing files have none."""
    mark = f"{file.readlink()} -> " if file.is_symlink() else ""
    if file.is_file():
        with file.open("rb") as stream:
            mark += hashlib.file_digest(stream, "sha256").hexdigest()
    return mark
