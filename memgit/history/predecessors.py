"""What an entry was before the commit that wrote it."""

from collections.abc import Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from memgit.formats import trailers
from memgit.git.commits import Commit
from memgit.history.changes import ChangedEntries
from memgit.history.index.writes import EntryKey
from memgit.history.revisions import op_of
from memgit.history.timeline import Roles, Timeline
from memgit.model import Entry
from memgit.store.diff import Action, Delta
from memgit.store.identity import address_of, words_in_place
from memgit.text.similarity import similarity

# More than a rewording needs, since nothing but likeness speaks for these links.
_MIN_SIMILARITY = 0.62
_MAX_COMPARED_ENTRIES = 200
# So many entries at once are a wipe or a refill, and a refill is matched with the wipes of so many commits before it.
_BULK_ENTRIES = 5
_REVIVAL_COMMITS = 12


class Removal(NamedTuple):
    commit: Commit
    entry: Entry


class Past(NamedTuple):
    entries: Sequence[Entry] = ()
    """In the commit's parent: the entry that it rewords or moves, and then any that were merged into it."""
    removal: Removal | None = None
    """For an entry that came from nowhere, the earlier removal that it makes good."""
    is_unchanged: bool = False
    """Only its marker, its spacing or an outer heading differs, which is no event in its life."""


class _Reading(NamedTuple):
    """One commit as changes to entries."""

    by_written: dict[EntryKey, Delta]
    departures: list[Delta]
    is_bulk_addition: bool


class Predecessors:
    def __init__(self, timeline: Timeline, roles: Roles) -> None:
        self._timeline = timeline
        self._roles = roles
        self._changed_by = cache(self._read_changed)
        self._reading_of = cache(self._read_commit)
        self._recent_removals = cache(self._find_recent_removals)

    def of(self, commit: Commit, entry: Entry) -> Past:
        reading = self._reading_of(commit)
        delta = reading.by_written.get(EntryKey.of(entry))
        if delta is None:
            same = [old for old in self._changed_by(commit).old if words_in_place(old) == words_in_place(entry)]
            return Past(same[:1], is_unchanged=bool(same))
        if entries := _find_predecessors(commit, delta, reading.departures):
            return Past(entries)
        # An entry that memgit added is a new statement with its own source, even if it was said before.
        if op_of(commit) in ("add", "promote") or not commit.parents:
            return Past()
        refilled = self._find_wiped(commit, entry) if reading.is_bulk_addition else None
        return Past(removal=refilled or self._find_removal(commit, entry))

    def _find_removal(self, commit: Commit, entry: Entry) -> Removal | None:
        """Return the last removal of these words from this place, or failing that from any."""
        elsewhere = None
        removals = self._timeline.removals(commit.id, entry.id, self._roles)
        for removing in self._timeline.commits(other for other in removals if other != commit.id):
            for removed in self._changed_by(removing).departed():
                if removed.id == entry.id and address_of(removed) == address_of(entry):
                    return Removal(removing, removed)
                if removed.id == entry.id and not elsewhere and not self._was_put_back(removed, removing, commit):
                    elsewhere = Removal(removing, removed)
        return elsewhere

    def _was_put_back(self, removed: Entry, removing: Commit, before: Commit) -> bool:
        written = self._timeline.last_write(before.parents[0], EntryKey.of(removed), self._roles)
        return written is not None and self._timeline.rank_of(written[0]) > self._timeline.rank_of(removing.id)

    def _find_wiped(self, commit: Commit, entry: Entry) -> Removal | None:
        """A template was laid over the store and then refilled, in words that may differ."""
        for removing, removed, is_bulk in self._recent_removals(commit):
            if any(other.id == entry.id for other in removed):
                return None
            if is_bulk and (similar := _most_similar(entry, removed)):
                return Removal(removing, similar[0])
        return None

    def _find_recent_removals(self, commit: Commit) -> list[tuple[Commit, list[Entry], bool]]:
        """Return what the last few commits removed, newest first, and whether they did so in bulk."""
        removals = []
        for earlier, _ in islice(self._timeline.walk(commit.parents[0], self._roles), _REVIVAL_COMMITS):
            changed = self._changed_by(earlier)
            removed = changed.departed()
            written_ids = {entry.id for entry in changed.new}
            removals.append((earlier, removed, len(removed) >= _BULK_ENTRIES and len(removed) > len(written_ids)))
        return removals

    def _read_changed(self, commit: Commit) -> ChangedEntries:
        return self._timeline.changes.across(self._timeline.changes_of(commit.id, self._roles))

    def _read_commit(self, commit: Commit) -> _Reading:
        deltas = self._timeline.deltas(commit, self._timeline.changes_of(commit.id, self._roles), self._roles)
        additions = [delta for delta in deltas if delta.action is Action.ADDED]
        return _Reading(
            by_written={EntryKey.of(delta.new): delta for delta in deltas if delta.new},
            departures=[delta for delta in deltas if delta.old],
            is_bulk_addition=len(additions) >= _BULK_ENTRIES,
        )


def _find_predecessors(commit: Commit, delta: Delta, departures: Sequence[Delta]) -> list[Entry]:
    """Return the entries that became this one: the one it rewords first, then any that were merged into it."""
    entry = delta.entry
    if delta.old and delta.old.id == entry.id:
        return [delta.old]
    reworded = [delta.old] if delta.old else []
    others = [other for other in departures if other is not delta]

    found = trailers.read_trailers(commit.message)
    if found.get(trailers.ENTRY) == (entry.id,) and op_of(commit) != "capture":
        replaced_ids = found.get(trailers.REPLACES, ())
        return reworded + [other.old for other in others if other.old and other.old.id in replaced_ids]

    # Without trailers: entries that vanished into this rewording, or the one that a new entry was split from.
    if reworded:
        vanished = [other.old for other in others if other.old and not other.new]
        return reworded + _most_similar(entry, vanished)[:2]
    departed = [other.old for other in others if other.old]
    return _most_similar(entry, departed)[:1]


def _most_similar(entry: Entry, others: Sequence[Entry]) -> list[Entry]:
    """Return those of `others` that are similar enough, best first. A tie goes to the later one."""
    scored = []
    for position, other in enumerate(others[:_MAX_COMPARED_ENTRIES]):
        score = similarity(other.text, entry.text)
        if score >= _MIN_SIMILARITY:
            scored.append((score, position))
    return [others[position] for _, position in sorted(scored, reverse=True)]
