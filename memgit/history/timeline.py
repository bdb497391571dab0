"""A store's commits, read as changes to files and to entries. The index spares reading any of them twice."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from memgit.formats import trailers
from memgit.git.commits import BlobReader, Commit, FileChange, read_commits
from memgit.git.repo import Repo
from memgit.history.changes import EntryChanges
from memgit.history.index import Index, Tables
from memgit.history.index.writes import EntryKey, EntryWrites
from memgit.history.revisions import cited_sources
from memgit.store.diff import DIFFED_ROLES, Delta, diff_entries, read_account
from memgit.store.layouts import Layout, Role

_PAGE_COMMITS = 400
_ID_LENGTHS = (40, 64)

Roles = tuple[Role, ...]
_Listed = Sequence[tuple[str, list[FileChange]]]
_MAX_PAIRED_COMMITS = 512


class Landing(NamedTuple):
    """A commit, and what it changed against its first parent."""

    commit: Commit
    changes: list[FileChange]


class Timeline:
    """A `revision` is any name of a commit that exists. `roles` picks the files whose changes are wanted."""

    def __init__(self, repo: Repo, layout: Layout, index: Index, blobs: BlobReader) -> None:
        self.repo = repo
        self.layout = layout
        self.index = index
        self.changes = EntryChanges(blobs, layout)
        self._commits: dict[str, Commit] = {}
        # Periods that overlap, as a report's do, ask for the same commits.
        self._paired = lru_cache(_MAX_PAIRED_COMMITS)(self._pair)

    def walk(self, revision: str, roles: Roles = DIFFED_ROLES, *, after: str | None = None) -> Iterator[Landing]:
        """Yield the commits that are no merges, newest first, but for `after` and its ancestors."""
        tip = self._id_of(revision)
        seen = self._id_of(after) if after else None
        return self._landings(self.index.use(lambda tables: tables.graph.history(tip, roles, seen)))

    def mainline(self, revision: str, roles: Roles) -> list[Landing]:
        """Return the states that a store went through, oldest first. A merge brings in all that its branch did."""
        tip = self._id_of(revision)
        return list(self._landings(self.index.use(lambda tables: tables.graph.mainline(tip, roles))[::-1]))

    def versions(self, revision: str, roles: Roles, start: str = "") -> _Listed:
        """Return the id and changes of every commit that touched a path with that `start`, newest first."""
        tip = self._id_of(revision)
        return self.index.use(lambda tables: tables.graph.every_change(tip, roles, start))

    def last_landed_by(self, revision: str, day: date) -> str | None:
        """Return the commit at which a branch stood at the end of a day."""
        tip = self._id_of(revision)
        return self.index.use(lambda tables: tables.graph.last_landed_by(tip, day))

    def commits(self, ids: Iterable[str]) -> list[Commit]:
        """Read commits by their full ids, all in one process."""
        ids = list(ids)
        unread = [commit_id for commit_id in dict.fromkeys(ids) if commit_id not in self._commits]
        self._commits.update((commit.id, commit) for commit in read_commits(self.repo, unread))
        return [self._commits[commit_id] for commit_id in ids]

    def changes_of(self, commit_id: str, roles: Roles = DIFFED_ROLES) -> list[FileChange]:
        return self.index.use(lambda tables: tables.graph.changes_of(commit_id, roles))

    def rank_of(self, commit_id: str) -> int:
        """Return a number that is larger for a later commit."""
        return self.index.use(lambda tables: tables.graph.node(commit_id).rank)

    def last_write(self, commit_id: str, key: EntryKey, roles: Roles) -> tuple[str, EntryKey] | None:
        """Return the commit that gave an entry of this one its present form, and the key under which it did."""
        return self.index.use(lambda tables: self._writes(tables, commit_id, roles).last_write(commit_id, key))

    def removals(self, commit_id: str, entry_id: str, roles: Roles = DIFFED_ROLES) -> list[str]:
        """Return the commits up to this one that took these words out of a file, newest first."""

        def has_role(path: str) -> bool:
            return self.layout.role_of(path) in roles

        return self.index.use(
            lambda tables: self._writes(tables, commit_id, roles).removals(commit_id, entry_id, has_role)
        )

    def touching(self, tip: str, entry_id: str) -> set[str]:
        """Return at least the commits that wrote or removed these words, unless as one of two exact doubles."""
        return self.index.use(lambda tables: self._writes(tables, tip, DIFFED_ROLES).touching(tip, entry_id))

    def removing_changes(self, tip: str, roles: Roles = DIFFED_ROLES) -> list[FileChange]:
        """Return every change that removed or reworded an entry."""
        rows = self.index.use(lambda tables: self._writes(tables, tip, roles).before_removals(tip, roles))
        return [row.change for row in rows]

    def deltas(self, commit: Commit, changes: Iterable[FileChange], roles: Roles = DIFFED_ROLES) -> list[Delta]:
        """Pair the old and new entries of one commit."""
        wanted = tuple(change for change in changes if self.layout.role_of(change.path) in roles)
        return list(self._paired(wanted, commit.message))

    def _pair(self, changes: tuple[FileChange, ...], message: str) -> list[Delta]:
        changed = self.changes.across(changes)
        return diff_entries(changed.old, changed.new, read_account(message))

    def recorded_sources(self, revision: str, paths: Sequence[str]) -> dict[str, tuple[str, ...]]:
        """Map entry ids to the sources in their trailers, for files that have no room for tags.

        An entry that a commit wrote alone, citing nothing, inherits the sources of those it replaced.
        """
        sources: dict[str, tuple[str, ...]] = {}
        for commit, changes in reversed(list(self.walk(revision))):
            if not any(change.path in paths for change in changes):
                continue
            found = trailers.read_trailers(commit.message)
            entry_ids = found.get(trailers.ENTRY, ())
            refs = cited_sources(commit)
            if not refs and len(entry_ids) == 1:
                inherited: list[str] = []
                for replaced_id in found.get(trailers.REPLACES, ()):
                    inherited += sources.get(replaced_id, ())
                refs = tuple(dict.fromkeys(inherited))
            if refs:
                sources.update(dict.fromkeys(entry_ids, refs))
        return sources

    def _writes(self, tables: Tables, tip: str, roles: Roles) -> EntryWrites:
        tables.writes.catch_up(tip, self.changes, roles)
        return tables.writes

    def _landings(self, listed: _Listed) -> Iterator[Landing]:
        # A page at a time, so that a caller who stops early does not pay for every message.
        for start in range(0, len(listed), _PAGE_COMMITS):
            page = dict(listed[start : start + _PAGE_COMMITS])
            yield from map(Landing, self.commits(page), page.values())

    def _id_of(self, revision: str) -> str:
        is_full_id = len(revision) in _ID_LENGTHS and not revision.strip("0123456789abcdef")
        return revision if is_full_id else self.repo.require_commit(revision)
