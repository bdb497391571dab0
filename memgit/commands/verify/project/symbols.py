"""The functions, classes, constants and environment variables that a project defined, and no longer even mentions.

Definitions are found by patterns, and the keys of settings files are not checked. The whole repository is searched even
if the project is one package of it, since a package may import the name.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from memgit.commands.verify.project.definitions import defines, find_removed_definitions
from memgit.commands.verify.project.file_kinds import (
    DEPENDENCY_FOLDERS,
    DOC_FOLDERS,
    SOURCE_SUFFIXES,
    is_borrowed,
    is_in_docs,
)
from memgit.commands.verify.project.loss import Loss, follow_renames
from memgit.commands.verify.project.occurrences import Occurrences
from memgit.commands.verify.project.past import Past, Removals, hash_name
from memgit.commands.verify.project.work_tree import WorkTree
from memgit.formats.text import plain_text
from memgit.git.commits import Link, list_changes, read_commits
from memgit.git.removals import Hunk, read_patch, read_patches, split_hunks
from memgit.git.repo import escape_glob

_PAGE_COMMITS = 250
_MAX_READERS = 4


class Symbols:
    def __init__(self, past: Past, tree: WorkTree, code: Occurrences) -> None:
        self._past = past
        self._tree = tree
        self._code = code
        self._hunks: dict[str | None, list[Hunk]] = {}

    def find_loss(self, dotted: str) -> Loss | None:
        """Judge the last name of `Ledger.post`. If those before it were never the project's, neither is it."""
        *owners, name = re.split(r"\.|::", dotted)
        # The quickest test comes first. Most names pass it, and then no history is read.
        first = None if self._code.has_in_source(name) else self._find_removal(name)
        if first is None or self._code.has(name):
            return None
        if not all(self._code.has(owner) or self._find_removal(owner) for owner in owners):
            return None
        return follow_renames(first, self._code.has, self._find_removal)

    def _find_removal(self, name: str) -> Loss | None:
        if name in self._uncommitted_names:
            return self._read_removal(name, None)
        commit = self._removed_in.get(hash_name(name))
        loss = self._read_removal(name, commit) if commit else None
        return None if commit and loss and self._may_have_moved_to_submodule(commit) else loss

    def _read_removal(self, name: str, commit: str | None) -> Loss | None:
        hunks = self._hunks_of(commit)
        for hunk in hunks:
            for position, line in enumerate(hunk.removed):
                if not defines(line, name):
                    continue
                lines = [f"{hunk.path}: -{line.strip()}"]
                if new_name := _find_new_name(name, hunk, position, hunks):
                    lines.append(f"{hunk.path}: +{hunk.added[position].strip()}")
                return Loss(name, commit, tuple(lines), new_name)
        return None

    @cached_property
    def _uncommitted_names(self) -> set[str]:
        lines = (f"\n-{line}" for hunk in self._hunks_of(None) for line in hunk.removed)
        return find_removed_definitions("".join(lines))

    def _hunks_of(self, commit: str | None) -> list[Hunk]:
        if commit not in self._hunks:
            hunks = list(split_hunks(read_patch(self._past.repo, commit, self._pathspecs)))
            if commit is None:
                hunks += self._read_unstaged()
            self._hunks[commit] = [hunk for hunk in hunks if self._is_own(hunk.path)]
        return self._hunks[commit]

    def _read_unstaged(self) -> Iterator[Hunk]:
        """Take each edited file for removed whole. To compare it, git would run the project's filters."""
        blobs = {path: self._tree.tracked[path].blob for path in self._code.list_edited_sources()}
        for path, content in self._past.repo.read_blobs_at(blobs).items():
            yield Hunk(path, plain_text(content).split("\n"), [])

    def _is_own(self, path: str) -> bool:
        inside = self._past.repo.in_store(path)
        return inside is not None and not is_borrowed(inside) and not is_in_docs(inside)

    def _may_have_moved_to_submodule(self, commit: str) -> bool:
        if not self._tree.absent_submodules:
            return False
        whole = replace(self._past.repo, prefix="")
        changes = list_changes(whole, read_commits(whole, [commit]), whole.literal(self._tree.absent_submodules))
        return bool(changes[commit])

    @cached_property
    def _pathspecs(self) -> list[str]:
        prefix = escape_glob(self._past.repo.prefix)
        sources = [f":(top){prefix}*{suffix}" for suffix in SOURCE_SUFFIXES]
        foreign = [f":(exclude,glob){prefix}**/{name}/**" for name in sorted(DEPENDENCY_FOLDERS | DOC_FOLDERS)]
        return [*sources, *foreign, ":(exclude)*.min.js"]

    @cached_property
    def _removed_in(self) -> dict[str, str]:
        return self._past.recall(f"definitions in {self._past.repo.prefix}", self._read_removals)

    def _read_removals(self, commits: Sequence[Link]) -> Removals:
        from concurrent.futures import ThreadPoolExecutor

        ids = [commit.id for commit in commits if len(commit.parents) == 1]
        pages = [ids[start : start + _PAGE_COMMITS] for start in range(0, len(ids), _PAGE_COMMITS)]
        removed_in: dict[str, str] = {}
        is_complete = True
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_READERS)) as readers:
            for page in readers.map(self._read_page, pages):
                removed_in |= page.commits
                is_complete = is_complete and page.is_complete
        return Removals(removed_in, is_complete)

    def _read_page(self, commits: Sequence[str]) -> Removals:
        patches, is_complete = read_patches(self._past.repo, commits, self._pathspecs)
        removed_in = {}
        for commit, patch in patches.items():
            for name in find_removed_definitions(patch.decode("utf-8", "replace")):
                removed_in[hash_name(name)] = commit
        return Removals(removed_in, is_complete)


def _find_new_name(name: str, hunk: Hunk, position: int, hunks: Sequence[Hunk]) -> str | None:
    """Return the new name, if the hunk changes that one word and nothing else."""
    old_words = [re.split(r"(\w+)", line) for line in hunk.removed]
    new_words = [re.split(r"(\w+)", line) for line in hunk.added]
    if list(map(len, old_words)) != list(map(len, new_words)) or name not in old_words[position]:
        return None
    new_name = new_words[position][old_words[position].index(name)]
    for old_line, new_line in zip(old_words, new_words, strict=True):
        if [new_name if word == name else word for word in old_line] != new_line:
            return None
    # A name that the commit also takes out was there before, and has only moved.
    was_there = any(defines(line, new_name) for other in hunks for line in other.removed)
    return None if was_there else new_name
