"""What the disk and git know about skills, each fact looked up when a job first asks for it."""

import os
import posixpath
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memgit.engine.arguments import expand_home
from memgit.engine.workspace import Workspace
from memgit.errors import MemgitError
from memgit.git.repo import Repo, folders_above
from memgit.skills.host_files import without_clash_suffix
from memgit.skills.settings import HOST_CONFIG, listed_values, subtable
from memgit.store.files import MAX_FILE_BYTES, is_linked, read_file
from memgit.store.layout_files import SKILL_ARCHIVE
from memgit.store.layouts import CONFIG_PATH
from memgit.store.settings import read_host_config
from memgit.store.snapshot import Snapshot

if TYPE_CHECKING:
    from memgit.skills.history import FileHistory

_DEPENDENCY_FOLDERS = frozenset(("node_modules", "__pycache__", "venv", "site-packages"))
"""Never searched for skills."""
_SUPPORT_FOLDERS = frozenset(("references", "templates", "assets", "scripts"))
"""Beside a SKILL.md these hold the skill's own material, and are not searched. Elsewhere they may be categories."""


class SkillFacts:
    """What a snapshot cannot tell about skills. Paths are from the store's root, without a final slash."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot) -> None:
        self._workspace = workspace
        self._snapshot = snapshot
        self._root = workspace.root
        self._folder = snapshot.layout.skills
        self._linked: set[str] = set()
        """The skills that are submodules or lie behind a link. Listing `manifests` fills it."""
        # A skills folder that is a store of its own still has its host's files beside it.
        is_bare = self._folder == "" and self._root.name == "skills"
        self._home = self._root.parent if is_bare else self._root

    @cached_property
    def manifests(self) -> list[str]:
        """Every SKILL.md that is a skill, archived and linked ones too."""
        if self._folder is None:
            return []
        return sorted(self._find_manifests(self._folder, followed_links=frozenset()))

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
        """Whether the skill belongs to something else, which moving it would break."""
        return folder in self._linked or f"{self._root}/{folder}/".startswith(self._external_dirs)

    def is_committable(self, path: str) -> bool:
        """Whether a file is an ordinary one of this repository."""
        is_in_other_clone = any(self.exists(f"{folder}/.git") for folder in folders_above(path))
        if is_in_other_clone or is_linked(self._root, path):
            return False
        return (self._root / path).stat().st_size <= MAX_FILE_BYTES

    def exposed_by_move(self, moves: Mapping[str, str], folder: str) -> list[str]:
        """Given old paths in `folder` by their new ones, return those that git would stop ignoring."""
        repo = self._workspace.repo
        if not moves or repo is None:
            return []
        ignored_by = _find_ignore_files(repo, [*moves, *moves.values()])
        exposed = []
        for new, old in moves.items():
            if old not in ignored_by or new in ignored_by:
                continue
            # A .gitignore inside the folder moves with it.
            if not ignored_by[old].startswith(f"{repo.prefix}{folder}/"):
                exposed.append(old)
        return exposed

    def first_seen(self, manifest: str) -> datetime | None:
        """When the skill came into a store that `init` has set up: the later of `init` and its first commit."""
        if self._snapshot.settings.layout is None:
            return None
        set_up_on = self._history.added_on(CONFIG_PATH)
        added_on = self._history.added_on(manifest)
        if set_up_on is None or added_on is None:
            return None
        return datetime.combine(max(set_up_on, added_on), self._workspace.now.timetz())

    def former_folders(self, manifest: str) -> list[str]:
        """Where history shows that an archived skill stood, the latest first."""
        folders = [posixpath.dirname(path) for path in self._history.names_of(manifest)]
        # Until a capture commits the host's move, history has the skill only where it was.
        folder_name = without_clash_suffix(posixpath.basename(posixpath.dirname(manifest)))
        for path in self._history.paths():
            folder = posixpath.dirname(path)
            if posixpath.basename(folder) == folder_name and not self.exists(path):
                folders.append(folder)
        return folders

    def versions_of(self, path: str) -> list[tuple[date, str]]:
        """Return the day and blob of each committed version, which is all that `written_on` goes by."""
        return self._history.versions_of(path)

    def written_on(self, path: str, text: str) -> tuple[date, bool]:
        """Return the day since which a file has held `text`, and whether it did from its first commit."""
        day, is_original = self._history.written_on(path, text)
        return day or self._workspace.today, is_original

    @cached_property
    def _history(self) -> "FileHistory":
        from memgit.skills.history import FileHistory

        return FileHistory(self._workspace, self._snapshot.layout)

    @cached_property
    def _external_dirs(self) -> tuple[str, ...]:
        """The real path of each folder in the host's `skills.external_dirs`, with a final slash."""
        own_folder = self._root / (self._folder or "")
        folders = []
        for name in listed_values(subtable(self.host_config, "skills").get("external_dirs")):
            if not isinstance(name, str) or not name:
                continue
            folder = self._home / expand_home(name, self._workspace.env)
            if folder != own_folder:
                folders.append(f"{os.path.realpath(folder)}/")
        return tuple(folders)

    def _find_manifests(self, folder: str, followed_links: frozenset[str]) -> Iterator[str]:
        """Search as hosts do: through links, but not in a skill's own material.

        `folder` ends in a slash. `followed_links` are the targets of the links that led to it.
        """
        children = _list_folder(self._root / folder)
        is_top = folder == self._folder
        manifest_names = [child.name for child in children if child.name.lower() == "skill.md" and child.is_file()]
        if manifest_names and not is_top:
            # A submodule has a file for its .git, which names a path that would no longer lead anywhere.
            if followed_links or any(child.name == ".git" and child.is_file() for child in children):
                self._linked.add(folder.removesuffix("/"))
            yield folder + min(manifest_names)

        for child in children:
            if not _is_searched(child.name, is_in_top=is_top, is_in_skill=bool(manifest_names)):
                continue
            subfolder = f"{folder}{child.name}/"
            if not child.is_symlink():
                if child.is_dir():
                    yield from self._find_manifests(subfolder, followed_links)
            elif not manifest_names and Path(child).is_dir():
                target = os.path.realpath(child)
                is_loop = target in followed_links or (self._root / folder).resolve().is_relative_to(target)
                if not is_loop:
                    yield from self._find_manifests(subfolder, followed_links | {target})


def _list_folder(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as children:
            return list(children)
    except (FileNotFoundError, NotADirectoryError):
        return []


def _is_searched(name: str, *, is_in_top: bool, is_in_skill: bool) -> bool:
    """Whether a folder of this name may hold skills."""
    if name.startswith("."):
        return is_in_top and name == SKILL_ARCHIVE
    if is_in_skill and name in _SUPPORT_FOLDERS:
        return False
    return name not in _DEPENDENCY_FOLDERS


def _find_ignore_files(repo: Repo, paths: Iterable[str]) -> dict[str | None, str]:
    """Map each of `paths` that git ignores to the file that has the rule."""
    names = "".join(f"./{repo.prefix}{path}\0" for path in paths)
    output = repo.text("check-ignore", "-vz", "--stdin", stdin=os.fsencode(names), ok=(0, 1))
    # Each match is four fields: the rule's file, its line, its pattern, and the path.
    fields = output.split("\0")
    ignored_by = {}
    for ignore_file, pattern, path in zip(fields[0::4], fields[2::4], fields[3::4], strict=False):
        # With -v, git also lists a path that a negated pattern lets through.
        if not pattern.startswith("!"):
            ignored_by[repo.in_store(path.removeprefix("./"))] = ignore_file
    return ignored_by
