"""What a store's files once said and say no longer. An older copy of the store still has it all."""

from collections import defaultdict
from functools import cached_property

from memgit.engine.workspace import Workspace
from memgit.formats import trailers
from memgit.formats.document import parse_document
from memgit.formats.front_matter import read_front_matter
from memgit.formats.text import plain_text
from memgit.git.commits import FileChange
from memgit.projects.portions import Portion
from memgit.store.snapshot import Snapshot


class Past:
    def __init__(self, workspace: Workspace, live: Snapshot) -> None:
        self._workspace = workspace
        self._live = live
        self._head = workspace.repo.commit_id("HEAD") if workspace.repo else None
        self._let_go: dict[str, set[str]] = {}

    def let_go(self, path: str) -> set[str]:
        """Return the keys of the blocks, and the descriptions, that have left a file."""
        if path not in self._let_go:
            gone = _contents(path, self._committed.read(path)) if self._head else set()
            for change in self._changes[path]:
                gone |= _contents(path, self._read(change.old)) - _contents(path, self._read(change.new))
            self._let_go[path] = gone - _contents(path, self._live.read(path))
        return self._let_go[path]

    @cached_property
    def _committed(self) -> Snapshot:
        return self._workspace.snapshot_at(self._head, self._live)

    @cached_property
    def _changes(self) -> dict[str, list[FileChange]]:
        """Neither the undoing of a merge nor a loss that broke a rule is a decision against what it removed."""
        by_path: dict[str, list[FileChange]] = defaultdict(list)
        if self._head is None:
            return by_path
        for commit, changes in self._workspace.timeline(self._live.layout).walk(self._head):
            if trailers.read_op(commit.message) == "undo" or trailers.read_values(commit.message, trailers.VIOLATION):
                continue
            for change in changes:
                by_path[change.path].append(change)
        return by_path

    def _read(self, blob: str | None) -> bytes | None:
        return self._workspace.blobs.read(blob) if blob else None


def _contents(path: str, data: bytes | None) -> set[str]:
    if not data:
        return set()
    description = read_front_matter(plain_text(data)).description
    return Portion(parse_document(path, data).blocks).keys | {description}
