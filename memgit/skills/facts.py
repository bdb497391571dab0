"""What the disk and git know about skills, each fact looked up when a job first asks for it."""

import os
import posixpath
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memgit.engine.arguments import expand_home
from memgit.engine.workspace import Workspace
from memgit.errors import MemgitError
from memgit.skills.host_files import ARCHIVE, without_clash_suffix
from memgit.skills.settings import HOST_CONFIG, subtable
from memgit.store.files import MAX_FILE_BYTES, is_linked, read_file
from memgit.store.layouts import CONFIG_PATH
from memgit.store.settings import read_host_config
from memgit.store.snapshot import Snapshot

if TYPE_CHECKING:
    from memgit.skills.history import FileHistory

_LITTER = frozenset(("node_modules", "__pycache__", "venv", "site-packages"))
_SUPPORT = frozenset(("references", "templates", "assets", "scripts"))


class SkillFacts:
    """The `Surroundings` of a store on disk."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot) -> None:
        self._workspace = workspace
        self._snapshot = snapshot
        self._root = workspace.root
        self._folder = snapshot.layout.skills
        self._linked: set[str] = set()
        # A skills folder that is a store of its own still has its host's files beside it.
        is_bare = self._folder == "" and self._root.name == "skills"
        self._home = self._root.parent if is_bare else self._root

    @cached_property
    def manifests(self) -> list[str]:
        return [] if self._folder is None else sorted(self._walk(self._folder, frozenset()))

    @cached_property
    def host_config(self) -> Mapping[str, Any]:
        if self._snapshot.layout.host_config:
            return self._snapshot.host_config or {}
        data = self.read_host_file(HOST_CONFIG)
        # Elsewhere a file of that name may be any program's, and need not be ours to understand.
        try:
            return read_host_config(data, HOST_CONFIG) or {}
        except MemgitError:
            if data and b"lifecycle:" in data:
                raise
            return {}

    def read_host_file(self, path: str) -> bytes | None:
        return read_file(self._home, path)

    def exists(self, path: str) -> bool:
        return os.path.lexists(self._root / path)

    def is_external(self, folder: str) -> bool:
        return folder in self._linked or f"{self._root}/{folder}/".startswith(self._external_dirs)

    def is_committable(self, path: str) -> bool:
        in_clone = any(self.exists(f"{folder}/.git") for folder in Path(path).parents[:-1])
        return not in_clone and not is_linked(self._root, path) and (self._root / path).stat().st_size <= MAX_FILE_BYTES

    def exposed_by_move(self, paths: Mapping[str, str], folder: str) -> list[str]:
        repo = self._workspace.repo
        if not paths or repo is None:
            return []
        names = "".join(f"./{repo.prefix}{path}\0" for path in (*paths, *paths.values()))
        fields = repo.text("check-ignore", "-vz", "--stdin", stdin=os.fsencode(names), ok=(0, 1)).split("\0")
        matches = zip(fields[0::4], fields[2::4], fields[3::4], strict=False)
        sources = {repo.in_store(path[2:]): source for source, pattern, path in matches if pattern[:1] != "!"}
        # A .gitignore inside the folder moves with it.
        outside = {path for path, source in sources.items() if not source.startswith(f"{repo.prefix}{folder}/")}
        return [old for new, old in paths.items() if old in outside and new not in sources]

    def first_seen(self, manifest: str) -> datetime | None:
        if self._snapshot.settings.layout is None:
            return None
        days = [self._history.added_on(path) for path in (CONFIG_PATH, manifest)]
        now = self._workspace.now
        return None if None in days else datetime.combine(max(filter(None, days)), now.timetz())

    def former_folders(self, manifest: str) -> list[str]:
        directory = without_clash_suffix(posixpath.basename(posixpath.dirname(manifest)))
        own = [posixpath.dirname(path) for path in self._history.names_of(manifest)]
        # Until a capture commits the host's move, history has the skill only where it was.
        gone = (posixpath.dirname(path) for path in self._history.paths() if not self.exists(path))
        return [*own, *(folder for folder in gone if posixpath.basename(folder) == directory)]

    def written_on(self, path: str, text: str) -> tuple[date, bool]:
        day, is_original = self._history.written_on(path, text)
        return day or self._workspace.today, is_original

    @cached_property
    def _history(self) -> "FileHistory":
        from memgit.skills.history import FileHistory

        return FileHistory(self._workspace, self._snapshot.layout)

    @cached_property
    def _external_dirs(self) -> tuple[str, ...]:
        listed = subtable(self.host_config, "skills").get("external_dirs")
        names = [name for name in (listed if isinstance(listed, list) else [listed]) if isinstance(name, str)]
        paths = (self._home / expand_home(name, self._workspace.env) for name in names if name)
        own = self._root / (self._folder or "")
        return tuple(f"{os.path.realpath(path)}/" for path in paths if path != own)

    def _walk(self, folder: str, links: frozenset[str]) -> Iterator[str]:
        """Search as hosts do: through links, but not in a skill's own material. `links` led here."""
        children = []
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(self._root / folder) as found:
            children = list(found)
        is_top = folder == self._folder
        manifest = min((c.name for c in children if c.name.lower() == "skill.md" and c.is_file()), default=None)
        if manifest and not is_top:
            # A submodule has a file for its .git, which names a path that would no longer lead anywhere.
            if links or any(child.name == ".git" and child.is_file() for child in children):
                self._linked.add(folder[:-1])
            yield folder + manifest
        for child in children:
            is_hidden = child.name.startswith(".") and not (is_top and child.name == ARCHIVE)
            if is_hidden or child.name in _LITTER or (manifest and child.name in _SUPPORT):
                continue
            if not child.is_symlink():
                if child.is_dir():
                    yield from self._walk(f"{folder}{child.name}/", links)
            elif not manifest and Path(child).is_dir():
                target = os.path.realpath(child)
                if target not in links and not (self._root / folder).resolve().is_relative_to(target):
                    yield from self._walk(f"{folder}{child.name}/", links | {target})
