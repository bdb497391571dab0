"""Noticing that the live home changed while agents worked. Nobody can tell who did it, so any change stops the run."""

import hashlib
import threading
from collections.abc import Iterator
from pathlib import Path

from memgit.agents.trees import list_leaves, sha256
from memgit.errors import NotFoundError, RefusedError
from memgit.messages import listing
from memgit.reflect.inventory import Corpus
from memgit.reflect.roster import REGISTRY, RULES_FOLDER, SHARED_FILES, Registry
from memgit.secrets import hide_secrets
from memgit.store.layouts import STATE_FOLDER

_SHARED_FOLDER = "agentcontext"
_HINT = "memgit left that change as it is; look at it, then run again while nothing else writes there"
_OTHERS_HINT = "if other commanders are at work, and you trust the agent, pass --ignore-other-commanders"


class Watch:
    """Freezes the roster, the commanders' folders, the shared guides, memgit's settings, and the import's sources."""

    def __init__(self, registry: Registry, corpus: Corpus | None, *, ignores_others: bool = False) -> None:
        self._registry = registry
        self._corpus = corpus
        self._only = registry.only if ignores_others else None
        self._expected = _survey(registry.home, self._only)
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
        found = _survey(self._registry.home, self._only)
        if changed := sorted({path for path, _ in found.items() ^ self._expected.items()}):
            own = f"{REGISTRY}/{self._registry.only}/"
            is_others = all(path.startswith(f"{REGISTRY}/") and not path.startswith(own) for path in changed)
            raise live_changed(changed, *[_OTHERS_HINT] * bool(self._registry.only and is_others))
        if swapped := [old.id for old, new in zip(self.roster, roster, strict=True) if old != new]:
            raise RefusedError("roster-changed", listing("renamed or replaced during the run", swapped), _HINT)
        if self._corpus:
            self._corpus.verify()


def live_changed(paths: list[str], *hints: str) -> RefusedError:
    message = listing("live files changed during the run", map(hide_secrets, paths), 5)
    return RefusedError("live-changed", message, _HINT, *hints)


def _survey(home: Path, only: str | None) -> dict[str, str]:
    """Mark each watched file. The rest of a home is the host's own state, which changes all the time."""
    commanders = [only] if only else [folder.name for folder in (home / REGISTRY).iterdir()]
    tops = [*SHARED_FILES, RULES_FOLDER, STATE_FOLDER, *(f"{REGISTRY}/{id_}" for id_ in commanders)]
    paths = {path for top in tops for path in _below(home, top)}
    paths.update(path for path in _below(home, _SHARED_FOLDER) if path.endswith(".md"))
    return {path: mark for path in paths if not _is_litter(path) and (mark := _mark(home / path))}


def _is_litter(path: str) -> bool:
    """Nothing among the rules is, since any file there can be cited to remove a record."""
    return path.endswith((".lock", ".tmp", "/.DS_Store")) and f"{RULES_FOLDER}/" not in path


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
