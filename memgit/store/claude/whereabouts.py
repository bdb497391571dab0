"""Which project a memory folder belongs to, and whether that is still there."""

# ruff: noqa: PTH112, PTH113, PTH116, PTH118, PTH119, PTH123, PTH208

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from memgit.formats.structured import load_json
from memgit.store.claude.checkouts import folders_in_checkout, with_parents
from memgit.store.claude.names import MAX_NAME_CHARS, encode, is_named_for, names_of, spellings

_MAX_TRANSCRIPTS = 20
_STEP_BYTES = 8192
_MAX_HEAD_BYTES = 32 * 1024 * 1024
# Inside a string, its quotes would be escaped.
_CWD = rb'[{,]\s?"cwd":\s?("/(?:[^"\\]|\\.)*")'
_REMOVABLE_DISKS = ("/Volumes", "/media", "/mnt", "/run/media")


class Whereabouts(NamedTuple):
    state: Literal["present", "gone", "unknown"]
    folder: str | None = None
    """A project that is gone has one only while a transcript names it."""


def locate_project(store_root: str | os.PathLike[str]) -> Whereabouts:
    """Return the folder that this memory was named for, going by the transcripts beside it and then by the disk."""
    beside, last = os.path.split(store_root)
    projects, name = os.path.split(beside)
    if last != "memory" or os.path.basename(projects) != "projects" or not name.startswith("-"):
        return Whereabouts("unknown")
    missing = None
    for folder in _recorded_projects(beside):
        if os.path.isdir(folder):
            return Whereabouts("present", folder)
        missing = folder
    if missing:
        return Whereabouts("gone" if _is_gone(missing) else "unknown", missing)
    return _search_disk(name)


def names_with_another_hash(project: str, projects: str) -> list[str]:
    """Return the cut name whose transcripts are of `project`, or else the only one that nothing ties to another."""
    if len(encode(project)) <= MAX_NAME_CHARS or not os.path.isdir(projects):
        return []
    unclaimed = []
    for name in sorted(os.listdir(projects)):
        if not is_named_for(name, project):
            continue
        recorded = set(_recorded_projects(os.path.join(projects, name)))
        if project in recorded:
            return [name]
        if not recorded and _search_disk(name).state != "present":
            unclaimed.append(name)
    return unclaimed if len(unclaimed) == 1 else []


def _recorded_projects(beside: str) -> Iterator[str]:
    """Yield the folders that the transcripts in `beside` were written in, and that it can be named for."""
    name = os.path.basename(beside)
    for cwd in _recorded_folders(beside):
        # A conversation may move to a subfolder.
        named = [folder for folder in with_parents(cwd) if name in names_of(folder)]
        if named:
            yield named[0]
        elif is_named_for(name, cwd):
            top = folders_in_checkout(cwd)[-1]
            yield top if is_named_for(name, top) else cwd


def _recorded_folders(beside: str) -> Iterator[str]:
    try:
        names = sorted(name for name in os.listdir(beside) if name.endswith(".jsonl"))
    except OSError:
        return
    for name in names[:_MAX_TRANSCRIPTS]:
        if folder := starting_folder(os.path.join(beside, name)):
            yield folder


def starting_folder(transcript: str) -> str | None:
    """Return the first `cwd` in a transcript of Claude Code or Codex. Its line is not parsed, since it may be huge."""
    if not os.path.isfile(transcript):
        return None
    with suppress(OSError), open(transcript, "rb") as stream:
        seen = b""
        while stream.tell() < _MAX_HEAD_BYTES and (more := stream.read(_STEP_BYTES)):
            seen = seen[-_STEP_BYTES:] + more
            for found in re.finditer(_CWD, seen):
                cwd = load_json(found[1])
                if cwd and cwd.isprintable():
                    return str(os.path.normpath(cwd))
    return None


def _search_disk(name: str) -> Whereabouts:
    """Try every way to read the dashes. A project is gone only if each of them could be followed to its end."""
    unreadable: list[str] = []
    is_cut = len(name) > MAX_NAME_CHARS
    candidates = _decode("/", "" if name == "-" else name[:MAX_NAME_CHARS], unreadable, is_cut=is_cut)
    if is_cut:
        candidates = (folder for folder in candidates if name in names_of(folder))
    found = {os.path.realpath(folder) for folder in candidates}
    if len(found) == 1:
        return Whereabouts("present", found.pop())
    if found or unreadable or is_cut or _is_on_removable_disk(name):
        return Whereabouts("unknown")
    return Whereabouts("gone")


def _decode(folder: str, rest: str, unreadable: list[str], *, is_cut: bool) -> Iterator[str]:
    """Yield the folders below `folder` whose further path encodes as `rest`, or begins so if that `is_cut`."""
    if not rest:
        yield folder
        return
    try:
        children = os.listdir(folder)
    except OSError:
        unreadable.append(folder)
        return
    for child in children:
        path = os.path.join(folder, child)
        for step in map(encode, spellings(f"/{child}")):
            fits = f"{rest}-".startswith(f"{step}-") or (is_cut and step.startswith(rest))
            if fits and os.path.isdir(path):
                yield from _decode(path, rest[len(step) :], unreadable, is_cut=is_cut)
            elif fits and not _is_gone(path):
                unreadable.append(path)


def _is_gone(folder: str) -> bool:
    """Whether there is certainly no folder at this path."""
    if _is_on_removable_disk(encode(folder)):
        return False
    try:
        os.stat(os.path.join(folder, "."))
    except (FileNotFoundError, NotADirectoryError):
        return True
    except OSError:
        return False
    return False


def _is_on_removable_disk(name: str) -> bool:
    return name.startswith(tuple(encode(f"{place}/") for place in _REMOVABLE_DISKS))
