"""Entries that are no longer in the store."""

from collections.abc import Iterator, Sequence

from memgit.errors import RefusedError
from memgit.git.commits import Commit
from memgit.history.lineage import Event, trace_entries
from memgit.history.timeline import Timeline
from memgit.messages import listing, quoted
from memgit.model import Entry
from memgit.store.diff import Delta


def departed_entries(timeline: Timeline, revision: str) -> Iterator[tuple[Commit, Entry]]:
    """Yield each text that was ever removed or reworded, with the last commit that did so, newest first."""
    seen: set[str] = set()
    for commit, changes in timeline.walk(revision):
        sides = [
            timeline.changed_entries(change)
            for change in changes
            if timeline.layout.role_of(change.path) in timeline.roles
        ]
        kept = {entry.id for _, new in sides for entry in new}
        for entry in (entry for old, _ in sides for entry in old if entry.id not in kept and entry.id not in seen):
            seen.add(entry.id)
            yield commit, entry


def find_departed(timeline: Timeline, revision: str, uncommitted: Sequence[Delta], query: str) -> list[Event]:
    """Return the change that removed or reworded the entry that `query` names, and its history before that."""
    piece = " ".join(query.split()).casefold()

    def matches(entry: Entry | None) -> bool:
        return entry is not None and (entry.id == piece or piece in " ".join(entry.text.split()).casefold())

    if delta := next((delta for delta in uncommitted if matches(delta.old)), None):
        assert delta.old
        return [Event(None, delta), *trace_entries(timeline, revision, [delta.old])[0]]
    found = [(commit, entry) for commit, entry in departed_entries(timeline, revision) if matches(entry)]
    if not found:
        return []
    commit, entry = found[0]
    (earlier,) = trace_entries(timeline, commit.parents[0], [entry])
    wordings = {entry.id, *(side.id for event in earlier for side in (event.delta.old, event.delta.new) if side)}
    if any(other.id not in wordings for _, other in found):
        rows = [f"{other.id}  gone since {gone.day}  {quoted(other.text, 60)}" for gone, other in found]
        message = listing(f"{quoted(query)} matches {len(found)} past entries; nothing changed", rows)
        raise RefusedError("ambiguous", message, f"pick one by its id, as in {entry.id}")
    ((_, changes),) = timeline.walk("-1", commit.id)
    delta = next((d for d in timeline.deltas(commit, changes) if d.old and d.old.id == entry.id), Delta(entry, None))
    return [Event(commit, delta), *earlier]
