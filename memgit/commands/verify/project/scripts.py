"""The scripts, make targets and recipes that a project offered, and offers no more."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from posixpath import basename
from typing import NamedTuple

from memgit.commands.verify.project.file_kinds import is_borrowed
from memgit.commands.verify.project.loss import Loss, follow_renames
from memgit.commands.verify.project.manifests import Commands, Manifest
from memgit.commands.verify.project.past import Past, Removals, hash_name
from memgit.commands.verify.project.work_tree import WorkTree
from memgit.formats.text import plain_text
from memgit.git.commits import Commit, FileChange, Link, list_changes, read_commits

_PAGE_COMMITS = 500


class _Edit(NamedTuple):
    """One file's commands before and after a change."""

    path: str
    old: Commands
    new: Commands


class Scripts:
    """The commands of one sort."""

    def __init__(self, manifest: Manifest, past: Past, tree: WorkTree) -> None:
        self._manifest = manifest
        self._past = past
        self._repo = replace(past.repo, prefix="")
        self._prefix = past.repo.prefix
        self._tree = tree
        self._parsed: dict[str | None, Commands | None] = {None: {}}
        self._is_complete = True

    def find_loss(self, name: str) -> Loss | None:
        if self._may_offer(name) or not (first := self._find_removal(name)):
            return None
        return follow_renames(first, self._may_offer, self._find_removal)

    def _may_offer(self, name: str) -> bool:
        """The entry may mean any package of the project. And a file that cannot be read may offer anything."""
        if any(commands is None or name in commands for commands in self._offered.values()):
            return True
        may_offer = self._manifest.may_offer
        return may_offer is not None and any(may_offer(text or "", name) for text in self._texts.values())

    def _find_removal(self, name: str) -> Loss | None:
        commit = None
        edits = self._uncommitted
        if not any(name in edit.old for edit in edits):
            commit = self._removed_in.get(hash_name(name))
            edits = self._read_edits(read_commits(self._repo, [commit]))[commit] if commit else []
        for edit in edits:
            if name in edit.old and name not in edit.new:
                new_name = _find_new_name(name, edit)
                lines = [f"{edit.path}: -{name}: {edit.old[name]}"]
                if new_name:
                    lines.append(f"{edit.path}: +{new_name}: {edit.new[new_name]}")
                return Loss(f"the {self._manifest.noun} {name}", commit, tuple(lines), new_name)
        return None

    def _is_in_reach(self, path: str) -> bool:
        """A package's commands are also those of the workspace above it."""
        if not self._manifest.is_at(path):
            return False
        is_above = self._prefix.startswith(path.removesuffix(basename(path)))
        return is_above or path.startswith(self._prefix)

    def _is_own(self, path: str) -> bool:
        return self._is_in_reach(path) and not is_borrowed(path.removeprefix(self._prefix))

    @cached_property
    def _texts(self) -> dict[str, str | None]:
        paths = filter(self._is_in_reach, dict.fromkeys([*self._tree.tracked, *self._tree.untracked]))
        return {path: None if data is None else plain_text(data) for path, data in self._tree.read(paths)}

    @cached_property
    def _offered(self) -> dict[str, Commands | None]:
        offered = {path: None if text is None else self._manifest.read(text) for path, text in self._texts.items()}
        # A template or a fixture need not parse.
        return {path: commands for path, commands in offered.items() if commands is not None or self._is_own(path)}

    @cached_property
    def _uncommitted(self) -> list[_Edit]:
        paths = [path for path in sorted(self._tree.committed) if self._is_own(path) and "\n" not in path]
        committed = self._repo.read_blobs([f"{self._past.head}:{path}" for path in paths])
        edits = []
        for path, data in zip(paths, committed, strict=True):
            if path in self._offered or not self._tree.has(path):
                edits.append(_Edit(path, self._manifest.read(plain_text(data)) or {}, self._offered.get(path) or {}))
        return edits

    @cached_property
    def _removed_in(self) -> dict[str, str]:
        return self._past.recall(f"{self._manifest.globs} in {self._prefix}", self._read_removals)

    def _read_removals(self, commits: Sequence[Link]) -> Removals:
        plain = [commit for commit in commits if len(commit.parents) == 1]
        removed_in = {}
        for start in range(0, len(plain), _PAGE_COMMITS):
            for commit, edits in self._read_edits(plain[start : start + _PAGE_COMMITS]).items():
                for edit in edits:
                    for name in edit.old.keys() - edit.new.keys():
                        removed_in[hash_name(name)] = commit
        return Removals(removed_in, self._is_complete)

    def _read_edits(self, commits: Sequence[Commit | Link]) -> dict[str, list[_Edit]]:
        pathspecs = [f"*{glob}" for glob in self._manifest.globs]
        changes = list_changes(self._repo, commits, pathspecs)
        own = {}
        for commit, changed in changes.items():
            own[commit] = [change for change in changed if change.old and self._is_own(change.path)]
        blobs = {blob for changed in own.values() for change in changed for blob in (change.old, change.new) if blob}
        unread = sorted(blobs - self._parsed.keys())
        for blob, data in zip(unread, self._repo.read_blobs(unread), strict=True):
            self._is_complete = self._is_complete and data is not None
            self._parsed[blob] = None if data is None else self._manifest.read(plain_text(data))
        return {commit: list(map(self._edit_of, changed)) for commit, changed in own.items()}

    def _edit_of(self, change: FileChange) -> _Edit:
        old, new = self._parsed[change.old], self._parsed[change.new]
        return _Edit(change.path, {}, {}) if old is None or new is None else _Edit(change.path, old, new)


def _find_new_name(name: str, edit: _Edit) -> str | None:
    """Return the one name that arrives with just what the lost one ran."""
    body = edit.old[name]
    arrived = [new for new, runs in edit.new.items() if runs == body and new not in edit.old]
    return arrived[0] if body and len(arrived) == 1 else None
