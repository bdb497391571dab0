"""Reading both sides' commits into the lineages that a merge starts from."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from memgit.formats.document import Document, parse_document
from memgit.git.changes import diff_commits
from memgit.git.commits import BlobReader, Commit, FileChange, list_changes
from memgit.git.repo import Repo
from memgit.merge.lineage import Cause, Lineage
from memgit.store.layouts import ENTRY_ROLES, Role
from memgit.store.snapshot import Snapshot


class Branch:
    """The commits that only one side has, oldest first. `base_id` names the commit or tree of `base`."""

    def __init__(
        self, repo: Repo, blobs: BlobReader, commits: Sequence[Commit], base_id: str | None, base: Snapshot
    ) -> None:
        self._repo = repo
        self._blobs = blobs
        self._commits = commits
        self._base_id = base_id
        self._base = base

    @cached_property
    def paths(self) -> set[str]:
        """The hot and topic files that any commit changed, even if a later one changed them back."""
        changes = [*self._changes.values(), *self._earlier_parents.values()]
        paths = {change.path for of_commit in changes for change in of_commit}
        return {path for path in paths if self._base.role(path) in ENTRY_ROLES}

    def trace(self, base: Lineage, paths: Collection[str]) -> Iterator[tuple[Commit, Lineage]]:
        """Yield each commit with the lineage of `paths` after it."""
        lineages = {}
        for parent, changes in self._earlier_parents.items():
            lineages[parent] = base.after(Cause(), self._documents(changes, paths))
        children_left = Counter(parent for commit in self._commits for parent in commit.parents)

        for commit in self._commits:
            first, *others = [lineages.get(parent, base) for parent in commit.parents] or [base]
            documents = self._documents(self._changes[commit.id], paths)
            lineages[commit.id] = first.after(self._cause(commit), documents, others) if documents else first
            yield commit, lineages[commit.id]
            for parent in commit.parents:
                children_left[parent] -= 1
                if not children_left[parent]:
                    lineages.pop(parent, None)

    @cached_property
    def _changes(self) -> Mapping[str, Sequence[FileChange]]:
        return list_changes(self._repo, self._commits, self._repo.globbed(self._base.layout.globs))

    @cached_property
    def _earlier_parents(self) -> Mapping[str, Sequence[FileChange]]:
        """A branch that was merged may have forked before the base. This is how its start differs from the base."""
        known = {self._base_id, *(commit.id for commit in self._commits)}
        parents = dict.fromkeys(parent for commit in self._commits for parent in commit.parents)
        return {parent: diff_commits(self._repo, self._base_id, parent) for parent in parents if parent not in known}

    def _cause(self, commit: Commit) -> Cause:
        cause = Cause.of(commit)
        # What is drained from the queue is taken once, as what is promoted from a log is.
        drains = any(self._base.role(change.path) is Role.QUEUE for change in self._changes[commit.id])
        return replace(cause, op="promote") if drains and cause.op == "add" else cause

    def _documents(self, changes: Sequence[FileChange], paths: Collection[str]) -> list[Document]:
        documents = []
        for change in changes:
            if change.path in paths:
                data = self._blobs.read(change.new) if change.new else b""
                documents.append(parse_document(change.path, data, self._base.document(change.path).dialect))
        return documents
