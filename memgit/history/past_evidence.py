"""The evidence that had been committed by any commit, including what had been rotated, deleted or overwritten."""

from collections.abc import Sequence
from datetime import date
from functools import cache, lru_cache

from memgit.history.index import Tables
from memgit.history.index.graph import Row
from memgit.history.index.postings import FileVersion, Spot
from memgit.history.library import Library
from memgit.history.timeline import Timeline
from memgit.progress import counting_pages

_PAGE_CHANGES = 250
_CACHED_COMMITS = 8


class PastEvidence:
    """Answers for `tip` and its ancestors."""

    def __init__(self, timeline: Timeline, library: Library, tip: str) -> None:
        self.tip = tip
        self._timeline = timeline
        self._index = timeline.index
        self._library = library
        self._roles = library.evidence_roles
        self.files_by = lru_cache(maxsize=_CACHED_COMMITS)(self._find_files)
        self.brought_by = lru_cache(maxsize=_CACHED_COMMITS)(self._find_brought)
        self.last_change_by = cache(self._find_last_change)

    def _find_brought(self, commit: str) -> dict[Spot, date | None]:
        """Return the passages that a commit wrote, and did not just move, with their days."""
        changes = self._timeline.changes_of(commit, self._roles)
        written = [FileVersion(change.path, change.new) for change in changes if change.new]
        replaced = [FileVersion(change.path, change.old) for change in changes if change.old]
        return self._library.new_in(written, replaced) if written else {}

    def _find_last_change(self, commit: str) -> str | None:
        """Return the latest commit up to this one that changed any evidence, or None if there had been none."""
        return self._index.use(lambda tables: tables.graph.last_change(commit, self._roles))

    def _find_files(self, commit: str) -> frozenset[FileVersion]:
        """Return every version that had been committed, but for those that a later one only added to."""
        rows = self._index.use(lambda tables: self._compared_rows(tables, commit))
        written = {(row.path, row.new) for row in rows if row.new}
        outgrown = {(row.path, row.old) for row in rows if row.appends}
        return frozenset(map(FileVersion._make, written - outgrown))

    def _compared_rows(self, tables: Tables, commit: str) -> list[Row]:
        # All up to the tip at once, which is quicker than a few for each commit that is asked about.
        unread = tables.graph.unread(self.tip, self._roles, "appends")
        for page in counting_pages("reading log", unread, _PAGE_CHANGES):
            appending = self._find_appending(page)
            with tables.database.writing():
                tables.graph.mark_read(page, "appends", appending)
        return tables.graph.rows(commit, self._roles)

    def _find_appending(self, rows: Sequence[Row]) -> set[Row]:
        blobs = self._timeline.changes.blobs
        blobs.read_ahead(blob for row in rows for blob in (row.old, row.new))
        appending = set()
        for row in rows:
            if row.old and row.new:
                old, new = blobs.read(row.old), blobs.read(row.new)
                if len(new) > len(old) and new.startswith(old.rstrip()):
                    appending.add(row)
        return appending
