"""Noticing that the live home changed while agents worked. Nobody can tell who did it, so any change stops the run."""

import hashlib
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from memgit.agents.trees import list_leaves, sha256
from memgit.errors import NotFoundError, RefusedError
from memgit.messages import listing
from memgit.reflect.corpus import Corpus
from memgit.reflect.roster import REGISTRY, RULES_FOLDER, SHARED_FILES, Commander, Registry
from memgit.secrets import hide_secrets
from memgit.store.layouts import STATE_FOLDER

_SHARED_FOLDER = "agentcontext"
_LITTER_ENDINGS = (".lock", ".tmp", "/.DS_Store")
_MAX_NAMED_PATHS = 5
_HINT = "memgit left that change as it is; look at it, then run again while nothing else writes there"
_OTHERS_HINT = "if other commanders are at work, and you trust the agent, pass --ignore-other-commanders"


class Watch:
    """Freezes the roster, the commanders' folders, the shared guides, memgit's settings, and the import's sources."""

    def __init__(self, registry: Registry, corpus: Corpus | None, *, ignores_others: bool = False) -> None:
        self._registry = registry
        self._corpus = corpus
        self._only_watched = registry.only if ignores_others else None
        self._expected = _fingerprint_home(registry.home, self._only_watched)
        self.roster = registry.discover()

    def expect(self, path: str, data: bytes) -> None:
        """Expect what was just published, and not whatever is there now."""
        self._expected[path] = sha256(data)

    def verify(self, cancelled: threading.Event) -> None:
        """Raise if anything that was frozen has changed."""
        try:
            roster = self._registry.discover(cancelled)
        except NotFoundError:
            roster = []
        self._require_same_ids(roster)
        # An edited charter makes its commander differ too, so the files come first and name it.
        self._require_same_files()
        self._require_same_commanders(roster)
        if self._corpus:
            self._corpus.verify()

    def _require_same_ids(self, roster: Sequence[Commander]) -> None:
        frozen_ids = {commander.id for commander in self.roster}
        current_ids = {commander.id for commander in roster}
        rows = []
        for commander_id in sorted(frozen_ids ^ current_ids):
            change = "added" if commander_id in current_ids else "removed"
            rows.append(f"{commander_id} ({change})")
        if rows:
            raise RefusedError("roster-changed", listing("the roster changed during the run", rows), _HINT)

    def _require_same_files(self) -> None:
        current = _fingerprint_home(self._registry.home, self._only_watched)
        paths = current.keys() | self._expected.keys()
        changed = sorted(path for path in paths if current.get(path) != self._expected.get(path))
        if not changed:
            return
        if all(self._is_another_commanders(path) for path in changed):
            raise live_changed(changed, _OTHERS_HINT)
        raise live_changed(changed)

    def _is_another_commanders(self, path: str) -> bool:
        """Whether the run is for a single commander, and `path` is in the folder of another."""
        only = self._registry.only
        if not only:
            return False
        return path.startswith(f"{REGISTRY}/") and not path.startswith(f"{REGISTRY}/{only}/")

    def _require_same_commanders(self, roster: Sequence[Commander]) -> None:
        replaced = [frozen.id for frozen, current in zip(self.roster, roster, strict=True) if frozen != current]
        if replaced:
            message = listing("commanders were renamed or replaced during the run", replaced)
            raise RefusedError("roster-changed", message, _HINT)


def live_changed(paths: list[str], *hints: str) -> RefusedError:
    message = listing("live files changed during the run", map(hide_secrets, paths), _MAX_NAMED_PATHS)
    return RefusedError("live-changed", message, _HINT, *hints)


def _fingerprint_home(home: Path, only_commander: str | None) -> dict[str, str]:
    """Return the fingerprint of each watched file, by path."""
    fingerprints = {}
    for path in _list_watched_paths(home, only_commander):
        if fingerprint := _fingerprint(home / path):
            fingerprints[path] = fingerprint
    return fingerprints


def _list_watched_paths(home: Path, only_commander: str | None) -> set[str]:
    """The rest of a home is the host's own state, which changes all the time."""
    tops = [*SHARED_FILES, RULES_FOLDER, STATE_FOLDER]
    if only_commander:
        tops.append(f"{REGISTRY}/{only_commander}")
    else:
        tops += [f"{REGISTRY}/{folder.name}" for folder in (home / REGISTRY).iterdir()]

    paths: set[str] = set()
    for top in tops:
        paths.update(_walk(home, top))
    paths.update(path for path in _walk(home, _SHARED_FOLDER) if path.endswith(".md"))
    return {path for path in paths if not _is_litter(path)}


def _is_litter(path: str) -> bool:
    # Nothing among the rules is litter, since any file there can be cited to remove a record.
    return path.endswith(_LITTER_ENDINGS) and f"{RULES_FOLDER}/" not in path


def _walk(home: Path, top: str) -> Iterator[str]:
    """Yield `top`, which may be a file or a link, and every leaf below it."""
    yield top
    if (home / top).is_dir():
        for path in list_leaves(home / top):
            yield f"{top}/{path}"


def _fingerprint(file: Path) -> str:
    """Return a file's digest, after its target if it is a link. For a folder or a missing file, that is ""."""
    fingerprint = f"{file.readlink()} -> " if file.is_symlink() else ""
    if file.is_file():
        with file.open("rb") as stream:
            fingerprint += hashlib.file_digest(stream, "sha256").hexdigest()
    return fingerprint
