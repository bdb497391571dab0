"""Which of Claude Code's transcripts are a store's own.

`projects/NAME/ID.jsonl` is named for the folder where a conversation began. Its subagents are below `NAME/ID/`.
"""

# ruff: noqa: PTH112, PTH114, PTH118

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from memgit.conversations.hosts.claude_code import read_record
from memgit.conversations.places import (
    DirEntry,
    begun_in,
    checkout_of,
    is_folder,
    jsonl_files_below,
    list_folder,
    open_transcript,
)
from memgit.conversations.transcript import Owner, Transcript
from memgit.store.claude.checkouts import project_root, with_parents, work_trees
from memgit.store.claude.home import memory_around, memory_to_be, projects_folder
from memgit.store.claude.names import MAX_NAME_CHARS, is_named_for, names_of
from memgit.store.claude.whereabouts import locate_project

_SUBAGENT_DEPTH = 2
# The host runs these for itself, on a copy of the conversation.
_HOUSEKEEPING_AGENTS = ("agent-acompact", "agent-aprompt_suggestion")


def find_transcripts(owner: Owner) -> Iterator[Transcript]:
    root = str(owner.root)
    if owner.root.match("projects/-*/memory") or memory_around(f"{root}/", owner.env) == root:
        yield from _of_default_memory(owner)
        return
    folders = [entry for entry in list_folder(projects_folder(owner.env), owner) if is_folder(entry)]
    if not folders:
        return
    checkout = checkout_of(owner)
    may_be_moved = owner.layout.name == "claude-code" or any(_links_to(folder, root) for folder in folders)

    @cache
    def is_own(cwd: str) -> bool:
        """The user's settings, or a link in place of `memory`, may have moved a project's memory here."""
        if checkout and checkout.holds(cwd):
            return True
        return may_be_moved and memory_to_be(os.path.realpath(cwd), owner.env) == root

    if not may_be_moved:
        folders = _named_below(folders, _names(checkout.tops if checkout else []))
    yield from _in_folders([folder.path for folder in folders], is_own, owner)


def _of_default_memory(owner: Owner) -> Iterator[Transcript]:
    """All that lie beside the memory used it, and so did those begun in a subfolder or worktree of its repository."""
    beside = owner.root.parent
    yield from _in_folders([str(beside)], None, owner)
    others = [entry for entry in list_folder(beside.parent, owner) if is_folder(entry) and entry.name != beside.name]
    if not others:
        return
    project = locate_project(owner.root)
    if project.folder and project.state == "present":
        tops = work_trees(os.path.realpath(project.folder))
        is_own = cache(partial(_is_in_project, project_root(tops[0])))
    else:
        tops = []
        is_own = cache(partial(_had_no_other_memory, beside))
    related = _named_below(others, [beside.name, *_names(tops)])
    yield from _in_folders([folder.path for folder in related], is_own, owner)


def _is_in_project(project: str, cwd: str) -> bool:
    return project_root(os.path.realpath(cwd)) == project


def _had_no_other_memory(beside: Path, cwd: str) -> bool:
    """Of a project that is gone, a subfolder without a memory of its own is taken to have shared the project's."""
    for folder in with_parents(cwd):
        if is_named_for(beside.name, folder):
            return True
        if os.path.isdir(beside.parent / names_of(folder)[0] / "memory"):
            break
    return False


def _names(folders: Iterable[str]) -> list[str]:
    return [name for folder in folders for name in names_of(folder)]


def _named_below(folders: Iterable[DirEntry], names: Iterable[str]) -> list[DirEntry]:
    """Return those that may be named for a folder at or below one of `names`. `/shop-old` looks like `/shop/old`."""
    starts = tuple(f"{name}-"[:MAX_NAME_CHARS] for name in names)
    return [folder for folder in folders if f"{folder.name}-".startswith(starts)]


def _links_to(folder: DirEntry, root: str) -> bool:
    memory = os.path.join(folder.path, "memory")
    return os.path.islink(memory) and os.path.realpath(memory) == root


def _in_folders(folders: Sequence[str], is_own: Callable[[str], bool] | None, owner: Owner) -> Iterator[Transcript]:
    entries = [entry for folder in folders for entry in list_folder(folder, owner)]
    subfolders = {entry.path for entry in entries if is_folder(entry)}
    files = [entry for entry in entries if entry.name.endswith(".jsonl")]
    for file in begun_in(files, is_own, owner) if is_own else files:
        conversation = file.name.removesuffix(".jsonl")
        yield from open_transcript(file, conversation, read_record, owner)
        if (subfolder := file.path.removesuffix(".jsonl")) in subfolders:
            yield from of_subagents(subfolder, conversation, owner)


def of_subagents(folder: str, conversation: str, owner: Owner) -> Iterator[Transcript]:
    subagents = os.path.join(folder, "subagents")
    if os.path.islink(subagents):
        return
    for file in jsonl_files_below(subagents, owner, _SUBAGENT_DEPTH):
        if file.name.startswith("agent-") and not file.name.startswith(_HOUSEKEEPING_AGENTS):
            yield from open_transcript(file, conversation, read_record, owner)
