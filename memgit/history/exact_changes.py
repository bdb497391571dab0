"""Changes read from whole files, for when it matters which of several entries with the same words was changed.

A `Timeline` says quickly whether a commit may concern an entry. Only then are its files parsed here.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, cached_property, partial

from memgit.formats.blocks import Dialect
from memgit.formats.document import parse_document
from memgit.formats.text import plain_text
from memgit.git.commits import Commit, FileChange
from memgit.history.timeline import Landing, Timeline
from memgit.model import Entry
from memgit.store.diff import DIFFED_ROLES, Delta, pair_in_order, read_account
from memgit.store.identity import words_at_address
from memgit.store.snapshot import Snapshot


class ExactChange(ABC):
    """One commit, or for a `commit` of None the outside edits. Its entries have their true lines."""

    commit: Commit | None
    parent: str | None
    """The commit that has the old entries."""
    paths: Collection[str]

    @abstractmethod
    def old_in(self, path: str) -> Sequence[Entry]: ...

    @abstractmethod
    def new_in(self, path: str) -> Sequence[Entry]: ...

    @abstractmethod
    def may_touch(self, entry_id: str) -> bool:
        """Whether it may have written or removed these words. One of two exact doubles can go unseen."""

    @abstractmethod
    def departed(self) -> Sequence[Entry]:
        """Return entries whose words it left fewer of, but for exact doubles. Their lines mean nothing."""

    @abstractmethod
    def changes_copies_of(self, entry: Entry) -> bool:
        """Whether it may have changed how often the entry's file has its very lines."""

    @cached_property
    def pairs(self) -> list[Delta]:
        """What became of every entry of the changed files, the unchanged ones too."""
        old: list[Entry] = []
        new: list[Entry] = []
        for path in self.paths:
            old += self.old_in(path)
            new += self.new_in(path)
        return pair_in_order(old, new, read_account(self.commit.message if self.commit else ""))

    def fate_of(self, old: Entry) -> Delta:
        return self._pairs_by_old[old]

    @cached_property
    def _pairs_by_old(self) -> dict[Entry, Delta]:
        return {pair.old: pair for pair in self.pairs if pair.old}


class ExactChanges:
    """The changes that led to `present`. `committed` is what its last commit, `head`, has."""

    def __init__(self, timeline: Timeline, head: str, committed: Snapshot, present: Snapshot) -> None:
        self.present = present
        self._timeline = timeline
        self._head = head
        self._uncommitted = _OutsideEdits(head, committed, present)
        self._versions = FileVersions(timeline)
        self._touching = cache(partial(timeline.touching, head))
        self._known: dict[str, ExactChange] = {}

    def since(self, commit: str | None) -> list[ExactChange]:
        """Return what came after `commit`, or for None all there is, oldest first. Merges are left out."""
        changes = []
        for landing in self._timeline.walk(self._head, after=commit):
            later = landing.commit
            if later.id not in self._known:
                self._known[later.id] = _CommittedChange(self._timeline, self._versions, landing, self._touching)
            changes.append(self._known[later.id])
        return [*reversed(changes), self._uncommitted]


class FileVersions:
    """Reads each version of a file once."""

    def __init__(self, timeline: Timeline) -> None:
        self._layout = timeline.layout
        self._blobs = timeline.changes.blobs
        self.entries = cache(self._entries)
        self.text = cache(self._text)

    def with_true_lines(self, deltas: Iterable[Delta], files: Iterable[FileChange]) -> list[Delta]:
        """Return a timeline's `deltas` of these `files`, in which each removed entry has the line that it stood on."""
        old_blobs = {file.path: file.old for file in files}
        placed: list[Delta] = []
        for delta in deltas:
            if delta.new is None:
                file = self.entries(delta.entry.path, old_blobs[delta.entry.path])
                copies = [Delta(entry, None) for entry in file if _is_same_but_for_line(entry, delta.entry)]
                delta = next((copy for copy in copies if copy not in placed), delta)
            placed.append(delta)
        return placed

    def _entries(self, path: str, blob_id: str | None) -> Sequence[Entry]:
        rule = self._layout.rule_for(path)
        data = self._blobs.read(blob_id) if blob_id else b""
        return parse_document(path, data, rule.dialect if rule else Dialect.OPAQUE).entries

    def _text(self, blob_id: str | None) -> str:
        return plain_text(self._blobs.read(blob_id)) if blob_id else ""


class _CommittedChange(ExactChange):
    def __init__(
        self, timeline: Timeline, versions: FileVersions, landing: Landing, touching: Callable[[str], set[str]]
    ) -> None:
        commit, files = landing
        self._id = commit.id
        self._touching = touching
        self.commit = commit
        self.parent = commit.parents[0] if commit.parents else None
        self._timeline = timeline
        self._versions = versions
        self._files = {file.path: file for file in files}
        self.paths = self._files.keys()

    def old_in(self, path: str) -> Sequence[Entry]:
        return self._versions.entries(path, self._files[path].old)

    def new_in(self, path: str) -> Sequence[Entry]:
        return self._versions.entries(path, self._files[path].new)

    def may_touch(self, entry_id: str) -> bool:
        return self._id in self._touching(entry_id)

    def departed(self) -> Sequence[Entry]:
        changed = self._timeline.changes.across(list(self._files.values()))
        return _outnumbering(changed.old, changed.new)

    def changes_copies_of(self, entry: Entry) -> bool:
        file = self._files.get(entry.path)
        if file is None:
            return False
        return self._versions.text(file.old).count(entry.raw) != self._versions.text(file.new).count(entry.raw)


class _OutsideEdits(ExactChange):
    """These are few, so they are always read in full."""

    def __init__(self, head: str, committed: Snapshot, present: Snapshot) -> None:
        self.commit = None
        self.parent = head
        self._committed = committed
        self._present = present
        edited = committed.overlay.keys() - present.overlay.keys()
        self.paths = sorted(path for path in edited if present.role(path) in DIFFED_ROLES)

    def old_in(self, path: str) -> Sequence[Entry]:
        return self._committed.any_document(path).entries

    def new_in(self, path: str) -> Sequence[Entry]:
        return self._present.any_document(path).entries

    def may_touch(self, entry_id: str) -> bool:
        return True

    def departed(self) -> Sequence[Entry]:
        return [pair.old for pair in self.pairs if pair.old and is_departure(pair)]

    def changes_copies_of(self, entry: Entry) -> bool:
        return entry.path in self.paths


def is_departure(delta: Delta) -> bool:
    """Whether an entry was removed or reworded, and not just moved or retagged."""
    return delta.old is not None and (delta.new is None or delta.new.id != delta.old.id)


def _is_same_but_for_line(first: Entry, second: Entry) -> bool:
    return words_at_address(first) == words_at_address(second) and first.text == second.text


def _outnumbering(old: Sequence[Entry], new: Sequence[Entry]) -> list[Entry]:
    lost = Counter(entry.id for entry in old) - Counter(entry.id for entry in new)
    return [entry for entry in old if entry.id in lost]
