"""The files and folders that a repository has lost, and where they went. Paths are from its top."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from posixpath import basename
from typing import NamedTuple

from memgit.commands.verify.project.file_kinds import is_source
from memgit.commands.verify.project.past import Past, Removals, note_removal
from memgit.commands.verify.project.work_tree import PathEndings, WorkTree
from memgit.errors import GitError
from memgit.git.commits import Link, list_changes
from memgit.git.removals import Rename, find_renames
from memgit.git.repo import folders_above

# Git pairs files that are half alike, which two files with the same licence and imports can be.
_SURE_SIMILARITY = 80
_MAX_LINES = 3


class Fate(NamedTuple):
    commit: str | None
    """The one that took the path away. None while that is not committed."""
    lines: tuple[str, ...]
    new_path: str | None
    is_sure: bool
    """Whether `new_path` is beyond doubt the same thing."""


class LostFiles:
    def __init__(self, past: Past, tree: WorkTree) -> None:
        self._past = past
        self.tree = tree
        self._renames: dict[str | None, dict[str, Rename | None]] = {}

    def had(self, path: str) -> bool:
        return path in self._deleted_in or path in self.tree.committed

    @cached_property
    def had_source(self) -> bool:
        """False for a repository of nothing but notes, whose history need not be searched for symbols."""
        return any(map(is_source, self.tree.committed)) or any(map(is_source, self._deleted_in))

    def had_name(self, name: str) -> bool:
        """Whether any file or folder ever had this name, in whatever folder."""
        return bool(self._endings.find(name, ""))

    def find(self, ending: str, prefix: str) -> list[str]:
        """Return the paths below `prefix` that end so and ever existed. The last to go comes last."""
        return list(dict.fromkeys(self._endings.find(ending, prefix)))

    def is_folder(self, path: str) -> bool:
        return any(name.startswith(f"{path}/") for name in (*self._deleted_in, *self.tree.committed))

    def moved_to(self, path: str) -> str | None:
        return self._step(path).new_path

    def trace(self, path: str) -> Fate:
        """Say what became of a path that is lost, following its renames to one that exists."""
        first = step = self._step(path)
        is_sure = step.is_sure
        seen = {path}
        while step.new_path and not self.tree.has(step.new_path):
            if step.new_path in seen or not self.had(step.new_path):
                return first._replace(new_path=None, is_sure=False)
            seen.add(step.new_path)
            step = self._step(step.new_path)
            is_sure = is_sure and step.is_sure
        return first._replace(new_path=step.new_path, is_sure=is_sure and not self._may_be_another_file(step))

    def _may_be_another_file(self, step: Fate) -> bool:
        """Whether the new name went after this step and came back, with who knows what in it."""
        deleted = self._deleted_in.get(step.new_path or "")
        if not (step.commit and step.new_path and deleted) or self.is_folder(step.new_path):
            return False
        in_order = list(self._deleted_in.values())
        return step.commit in in_order[: in_order.index(deleted)]

    def _step(self, path: str) -> Fate:
        commit = None if path in self.tree.committed else self._deleted_in[path]
        renames = self._renames_in(commit)
        gone = {old: rename for old, rename in renames.items() if f"{old}/".startswith(f"{path}/")}
        lines = [f"renamed: {old} -> {rename.new}" if rename else f"deleted: {old}" for old, rename in gone.items()]
        shown = tuple(lines[:_MAX_LINES])
        if path not in gone:
            return Fate(commit, shown, *_find_new_folder(path, gone))
        if rename := gone[path]:
            is_sure = rename.similarity >= _SURE_SIMILARITY or basename(rename.new) == basename(path)
            return Fate(commit, shown, rename.new, is_sure and rename.similarity > 0)
        return Fate(commit, shown, None, is_sure=False)

    def _renames_in(self, commit: str | None) -> dict[str, Rename | None]:
        if commit not in self._renames:
            try:
                self._renames[commit] = self._recall_renames(commit) if commit else find_renames(self._past.repo, None)
            except GitError:
                self._renames[commit] = find_renames(self._past.repo, commit, only_exact=True)
        return self._renames[commit]

    def _recall_renames(self, commit: str) -> dict[str, Rename | None]:
        [stored] = self._past.index.results_of("renames", partial(find_renames, self._past.repo), [[commit]])
        return {old: Rename(*rename) if rename else None for old, rename in stored.items()}

    @cached_property
    def _deleted_in(self) -> dict[str, str]:
        """The last commit that deleted each file, or any file in each folder."""
        deleted_in: dict[str, str] = {}
        for path, commit in self._past.recall("files", self._read_deletions).items():
            for name in (path, *folders_above(path)):
                note_removal(deleted_in, name, commit)
        return deleted_in

    @cached_property
    def _endings(self) -> PathEndings:
        return PathEndings([*self._deleted_in, *sorted(self.tree.committed)])

    def _read_deletions(self, commits: Sequence[Link]) -> Removals:
        whole = replace(self._past.repo, prefix="")
        changes = list_changes(whole, commits, [], only_deletions=True)
        merges = [commit for commit in commits if len(commit.parents) > 1]
        # A merge deletes by itself only what its other side still had. The rest, a commit on that side deleted.
        of_other_side = list_changes(whole, merges, [], parent=1, only_deletions=True)
        deleted_in: dict[str, str] = {}
        for commit in commits:
            paths = [change.path for change in changes[commit.id]]
            if commit.id in of_other_side:
                still_had = {change.path for change in of_other_side[commit.id]}
                paths = [path for path in paths if path in still_had]
            for path in paths:
                note_removal(deleted_in, path, commit.id)
        return Removals(deleted_in)


def _find_new_folder(folder: str, gone: dict[str, Rename | None]) -> tuple[str | None, bool]:
    """Return the folder to which most of these files moved under their own names, and whether no file went astray."""
    places: Counter[str] = Counter()
    for old, rename in gone.items():
        inside = old.removeprefix(folder)
        if rename and rename.new.endswith(inside):
            places[rename.new.removesuffix(inside)] += 1
    if not places:
        return None, False
    [(place, count)] = places.most_common(1)
    if count * 2 <= len(gone):
        return None, False
    return place, count * 100 >= len(gone) * _SURE_SIMILARITY
