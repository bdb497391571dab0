"""Entries that are no longer in the store."""

from collections.abc import Iterator, Sequence

from memgit.errors import RefusedError
from memgit.git.commits import Commit
from memgit.history.lineage import TracedChange, trace_entries
from memgit.history.timeline import Timeline
from memgit.messages import listing, quoted
from memgit.model import Entry
from memgit.store.diff import Delta


def departed_entries(timeline: Timeline, revision: str) -> Iterator[tuple[Commit, Entry]]:
    """Yield each text that was ever removed or reworded, with the last commit that did so, newest first."""
    seen_ids: set[str] = set()
    for commit, changes in timeline.walk(revision):
        for entry in timeline.changed_across(timeline.followed(changes)).departed():
            if entry.id not in seen_ids:
                seen_ids.add(entry.id)
                yield commit, entry


def find_departed(timeline: Timeline, revision: str, uncommitted: Sequence[Delta], query: str) -> list[TracedChange]:
    """Return the change that removed or reworded the entry that `query` names, and its history before that.

    Return [] if it names none. Raise `RefusedError` if it names several that are not wordings of one entry.
    """
    wanted = _normalised(query)

    def is_named(entry: Entry) -> bool:
        return entry.id == wanted or wanted in _normalised(entry.text)

    for delta in uncommitted:
        if delta.old and is_named(delta.old):
            (earlier,) = trace_entries(timeline, revision, [delta.old])
            return [TracedChange(None, delta), *earlier]

    matches = [(commit, entry) for commit, entry in departed_entries(timeline, revision) if is_named(entry)]
    if not matches:
        return []
    commit, entry = matches[0]
    (earlier,) = trace_entries(timeline, commit.parents[0], [entry])
    own_ids = {entry.id} | _ids_in(earlier)
    if any(other.id not in own_ids for _, other in matches):
        rows = [f"{other.id}  gone since {removal.day}  {quoted(other.text, 60)}" for removal, other in matches]
        message = listing(f"{quoted(query)} matches {len(matches)} past entries; nothing changed", rows)
        raise RefusedError("ambiguous", message, f"pick one by its id, as in {entry.id}")
    return [TracedChange(commit, _departure_of(entry, commit, timeline)), *earlier]


def _normalised(text: str) -> str:
    return " ".join(text.split()).casefold()


def _ids_in(history: Sequence[TracedChange]) -> set[str]:
    ids = set()
    for change in history:
        ids.add(change.delta.entry.id)
        if change.delta.old:
            ids.add(change.delta.old.id)
    return ids


def _departure_of(entry: Entry, commit: Commit, timeline: Timeline) -> Delta:
    """Return what `commit` did to `entry`: a rewording, or else a removal."""
    ((_, changes),) = timeline.walk("-1", commit.id)
    for delta in timeline.deltas(commit, changes):
        if delta.old and delta.old.id == entry.id:
            return delta
    return Delta(entry, None)
