"""Where a store's conversations were held, and listing the files that record them."""

# ruff: noqa: PTH112, PTH110, PTH118

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from memgit.conversations.jsonl import JsonlTranscript, ReadRecord
from memgit.conversations.problems import tell_unreadable
from memgit.conversations.transcript import Owner
from memgit.store.claude.checkouts import folders_in_checkout, project_root, work_trees
from memgit.store.claude.home import memory_around, real_path
from memgit.store.claude.whereabouts import starting_folder

DirEntry = os.DirEntry[str]

HERMES_LAYOUTS = ("hermes", "recall")
# Fewer files than this are quicker to read than the index is to open.
_MIN_FILES_TO_REMEMBER = 50


class Checkout:
    """The work trees of one repository, or a folder that is in none."""

    def __init__(self, folder: str, home: str) -> None:
        self._project = project_root(folder)
        # A home that is kept in git is not one project.
        self._bound = folder if is_within(home, self._project) else "/"
        self.tops = work_trees(folder)
        self.holds = cache(self._holds)

    def _holds(self, folder: str) -> bool:
        """A repository that is nested in it is another project."""
        folder = os.path.realpath(folder)
        if project_root(folder) == self._project:
            return is_within(folder, self._bound)
        is_in_a_repository = os.path.exists(os.path.join(folders_in_checkout(folder)[-1], ".git"))
        return not is_in_a_repository and is_within(folder, self._project)


def checkout_of(owner: Owner) -> Checkout | None:
    """Return the project that the store is a part of. The memory that Claude Code keeps is outside of its project."""
    root = str(owner.root)
    if owner.root.match("projects/-*/memory") or memory_around(f"{root}/", owner.env):
        return None
    home = real_path("~", owner.env)
    # This folder may be a repository of its own.
    if owner.root.match(".claude/memory") and str(owner.root.parents[1]) != home:
        root = str(owner.root.parents[1])
    return Checkout(root, home)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def list_folder(folder: str | Path, owner: Owner) -> list[DirEntry]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError as error:
        # In a container, HOME may be a folder that is closed to us, and no sign of any host.
        if os.path.isdir(folder):
            tell_unreadable(owner.problems, str(folder), error)
        return []


def is_folder(entry: DirEntry) -> bool:
    return entry.is_dir(follow_symlinks=False)


def jsonl_files_below(folder: str | Path, owner: Owner, depth: int) -> Iterator[DirEntry]:
    for entry in list_folder(folder, owner):
        if entry.name.endswith(".jsonl"):
            yield entry
        elif depth and is_folder(entry):
            yield from jsonl_files_below(entry.path, owner, depth - 1)


def open_transcript(
    entry: DirEntry, conversation: str, read_record: ReadRecord, owner: Owner
) -> Iterator[JsonlTranscript]:
    """Yield its transcript, if it is a regular file. A link could lead to anyone's."""
    if not entry.is_file(follow_symlinks=False):
        tell_unreadable(owner.problems, entry.path, "it is not a regular file")
        return
    with suppress(OSError):
        yield JsonlTranscript.at(entry.path, conversation, read_record, owner.problems)


def records_in(home: Path, name: str, owner: Owner, *, is_users: bool) -> Path | None:
    """Return the file or folder `name`, if it is there.

    Only in a home that the user's environment names may it be a link, since a clone can bring one.
    """
    place = home / name
    if not os.path.exists(place):
        return None
    if not is_users and os.path.realpath(place) != str(place):
        tell_unreadable(owner.problems, str(place), "it is a link, and not in the folder that your agent uses")
        return None
    return place


def begun_in(files: Sequence[DirEntry], is_own: Callable[[str], bool], owner: Owner) -> list[DirEntry]:
    """Return the transcripts whose conversations began in a folder that `is_own`."""
    if len(files) < _MIN_FILES_TO_REMEMBER:
        folders = [starting_folder(file.path) for file in files]
    else:
        folders = owner.results_of("starting folder", _starting_folder, [(f.path, str(f.inode())) for f in files])
    return [file for file, folder in zip(files, folders, strict=True) if folder and is_own(folder)]


def _starting_folder(path: str, inode: str) -> str | None:
    """The inode is only there to tell a file from one that replaced it."""
    return starting_folder(path)


def home_of_store(owner: Owner, users_home: Path) -> Path:
    """Return the home of a host that keeps its memory in `memories/`. The store may be either folder."""
    memories = owner.root / owner.layout.folder
    if os.path.realpath(users_home / "memories") == str(memories):
        return users_home
    return memories.parent if memories.name == "memories" else owner.root
