"""Reading the commits that only one side has."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from memgit.formats import trailers
from memgit.formats.document import Document, parse_document
from memgit.git.changes import diff_commits
from memgit.git.commits import Commit, FileChange, list_changes
from memgit.history.timeline import Timeline
from memgit.merge.lineage import Cause, Lineage
from memgit.store.layouts import ENTRY_ROLES, Role
from memgit.store.snapshot import Snapshot


class _Progress(NamedTuple):
    """A lineage, and the files that commits have changed since without being traced."""

    lineage: Lineage
    skipped: Mapping[str, FileChange]


class Branch:
    """`commits` are oldest first. `base_id` names the commit or the tree of `base`."""

    def __init__(self, timeline: Timeline, commits: Sequence[Commit], base_id: str | None, base: Snapshot) -> None:
        self._timeline = timeline
        self._commits = commits
        self._base_id = base_id
        self._base = base

    @cached_property
    def entry_paths(self) -> set[str]:
        """The hot and topic files that any commit changed, even if a later one changed them back."""
        changes = [*self._changes.values(), *self._earlier_parents.values()]
        paths = {change.path for of_commit in changes for change in of_commit}
        return {path for path in paths if self._base.role(path) in ENTRY_ROLES}

    def trace(
        self, base: Lineage, paths: Collection[str], watched: set[str] | None = None
    ) -> Iterator[tuple[Commit, Lineage]]:
        """Yield each commit with the lineage of `paths` after it. Without paths, yield none.

        A lineage costs as much as its files are long. Given the `watched` ids, it is only kept up for the
        commits that touch one of those or what came of them, and is behind after the others.
        """
        if not paths:
            return
        start = _Progress(base, {})
        progress = {
            parent: _Progress(base, _by_path(changes, paths)) for parent, changes in self._earlier_parents.items()
        }
        children_left = Counter(parent for commit in self._commits for parent in commit.parents)

        for commit in self._commits:
            first, *others = [progress.get(parent, start) for parent in commit.parents] or [start]
            changes = _by_path(self._changes[commit.id], paths)
            if changes and (watched is None or self._touches(commit, changes.values(), watched)):
                merged = [self._caught_up(other) for other in others]
                lineage = self._caught_up(first).after(self._cause(commit), self._documents(changes), merged)
                progress[commit.id] = _Progress(lineage, {})
            else:
                progress[commit.id] = _Progress(first.lineage, {**first.skipped, **changes})
            yield commit, progress[commit.id].lineage

            for parent in commit.parents:
                children_left[parent] -= 1
                if not children_left[parent]:
                    progress.pop(parent, None)

    def copied_files(self, other: "Branch") -> dict[str, bytes]:
        """Return the latest version of each file that both sides wrote, one of them as a copy of the other."""
        written_by_other = {(change.path, change.new): commit for commit, change in other._writes()}
        blob_ids = {}
        for commit, change in self._writes():
            original = written_by_other.get((change.path, change.new))
            if change.new and original and (self._is_copy(commit, other) or other._is_copy(original, self)):
                blob_ids[change.path] = change.new
        return {path: self._timeline.changes.blobs.read(blob_id) for path, blob_id in blob_ids.items()}

    def _writes(self) -> Iterator[tuple[Commit, FileChange]]:
        for commit in self._commits:
            for change in self._changes[commit.id]:
                yield commit, change

    def _is_copy(self, commit: Commit, other: "Branch") -> bool:
        runs = trailers.read_values(commit.message, trailers.RUN)
        return not runs or runs[0] in other._runs

    @cached_property
    def _runs(self) -> set[str]:
        return {run for commit in self._commits for run in trailers.read_values(commit.message, trailers.RUN)}

    @cached_property
    def _changes(self) -> Mapping[str, Sequence[FileChange]]:
        repo = self._timeline.repo
        return list_changes(repo, self._commits, repo.globbed(self._base.layout.globs))

    @cached_property
    def _earlier_parents(self) -> Mapping[str, Sequence[FileChange]]:
        """A branch that was merged may have forked before the base. This is how its start differs from the base."""
        known = {self._base_id, *(commit.id for commit in self._commits)}
        parents = dict.fromkeys(parent for commit in self._commits for parent in commit.parents)
        repo = self._timeline.repo
        return {parent: diff_commits(repo, self._base_id, parent) for parent in parents if parent not in known}

    def _touches(self, commit: Commit, changes: Iterable[FileChange], watched: set[str]) -> bool:
        """If it does, all that it touches is watched from then on."""
        old, new = self._timeline.changes.across(changes)
        ids = {entry.id for entry in (*old, *new)} | trailers.named_entries(commit.message)
        if watched.isdisjoint(ids):
            return False
        watched |= ids
        return True

    def _caught_up(self, progress: _Progress) -> Lineage:
        if not progress.skipped:
            return progress.lineage
        return progress.lineage.after(Cause(), self._documents(progress.skipped))

    def _cause(self, commit: Commit) -> Cause:
        cause = Cause.of(commit)
        # What is drained from the queue is taken once, as what is promoted from a log is.
        drains = any(self._base.role(change.path) is Role.QUEUE for change in self._changes[commit.id])
        return replace(cause, op="promote") if drains and cause.op == "add" else cause

    def _documents(self, changes: Mapping[str, FileChange]) -> list[Document]:
        documents = []
        for path, change in changes.items():
            data = self._timeline.changes.blobs.read(change.new) if change.new else b""
            documents.append(parse_document(path, data, self._base.document(path).dialect))
        return documents


def _by_path(changes: Iterable[FileChange], paths: Collection[str]) -> dict[str, FileChange]:
    return {change.path: change for change in changes if change.path in paths}
