"""Following entries back through rewordings, merges, moves and bulk rewrites.

Line blame stops at the last commit that touched a line. Here each commit is read as changes to entries,
and when it wrote a followed entry, the walk goes on with that entry's predecessor.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from memgit.formats import trailers
from memgit.git.commits import Commit, FileChange, list_changes_by_parent, list_commits
from memgit.history.timeline import Timeline, op_of
from memgit.model import Entry
from memgit.store.diff import Action, Delta
from memgit.text.similarity import similarity

_MIN_SECOND_PARENT_KINSHIP = 0.62
_MIN_REVIVAL_KINSHIP = 0.7
_BULK_ENTRIES = 5
_REVIVAL_COMMITS = 12


class Event(NamedTuple):
    """A change to an entry. `commit` is None for an edit that is not committed yet."""

    commit: Commit | None
    delta: Delta
    is_cut: bool = False
    """A shallow clone ends here, so the entry may be much older than this commit."""
    tags: frozenset[str] = frozenset()
    """The tags of all that the commit wrote. Its trailers repeat them, and they are no source of an untagged entry."""
    depth: int = 0
    """How many commits back this is, counting from 1. It orders the changes of one day."""


@dataclass
class _Cursor:
    """One strand of a lineage. A `ghost` entry was added from nowhere, and may have been removed before."""

    events: list[Event]
    entry: Entry
    is_ghost: bool = False
    fuzzy_for: int = 0
    """For this many more commits, a ghost may also be a rewording of something that was removed."""


@dataclass
class _Front:
    """The cursors that wait at one commit, by path and id."""

    living: dict[str, dict[str, list[_Cursor]]] = field(default_factory=lambda: defaultdict(dict))
    ghosts: dict[str, list[_Cursor]] = field(default_factory=dict)
    fuzzy: list[_Cursor] = field(default_factory=list)

    def add(self, cursor: _Cursor) -> None:
        by_id = self.ghosts if cursor.is_ghost else self.living[cursor.entry.path]
        waiting = by_id.setdefault(cursor.entry.id, [])
        if not any(other.events is cursor.events for other in waiting):
            waiting.append(cursor)
            self.fuzzy += [cursor] if cursor.fuzzy_for else []

    def __iter__(self) -> Iterator[_Cursor]:
        for by_id in (*self.living.values(), self.ghosts):
            for cursors in by_id.values():
                yield from cursors


def trace_entries(timeline: Timeline, revision: str, entries: Sequence[Entry]) -> list[list[Event]]:
    """Return the events of each entry of `revision`, newest first."""
    pathspecs = timeline.pathspecs(*timeline.roles)
    commits = list_commits(timeline.repo, "--parents", "--date-order", revision, pathspecs=pathspecs)
    changes = list_changes_by_parent(timeline.repo, commits, pathspecs)
    cursors = [_Cursor([], entry) for entry in entries]
    fronts = {commits[0].id: _Front()} if commits else {}
    for cursor in cursors if commits else ():
        fronts[commits[0].id].add(cursor)
    histories = [cursor.events for cursor in cursors]
    for depth, commit in enumerate(commits, 1):
        if (front := fronts.pop(commit.id, None)) is None:
            continue
        for n in range(1, len(commit.parents)):
            for cursor in _taken_by_side(timeline, front, changes[0][commit.id], changes[n][commit.id]):
                fronts.setdefault(commit.parents[n], _Front()).add(cursor)
        _step(timeline, commit, changes[0][commit.id], front, depth)
        if commit.parents and (waiting := fronts.setdefault(commit.parents[0], front)) is not front:
            for cursor in front:
                waiting.add(cursor)
    return histories


def _written(timeline: Timeline, front: _Front, changes: Sequence[FileChange]) -> list[Entry]:
    """Return the followed entries that these changes wrote."""
    followed = (change for change in changes if front.living.get(change.path))
    return [e for change in followed for e in timeline.changed_entries(change)[1] if e.id in front.living[e.path]]


def _taken_by_side(
    timeline: Timeline, front: _Front, ours: Sequence[FileChange], theirs: Sequence[FileChange]
) -> list[_Cursor]:
    """At a merge, hand over the entries that the first parent lacks and another parent has."""
    new_to_them = {(entry.path, entry.id) for entry in _written(timeline, front, theirs)}
    handed = [entry for entry in _written(timeline, front, ours) if (entry.path, entry.id) not in new_to_them]
    return [cursor for entry in handed for cursor in front.living[entry.path].pop(entry.id, [])]


def _step(timeline: Timeline, commit: Commit, changes: Sequence[FileChange], front: _Front, depth: int) -> None:
    """Record what `commit` did to the followed entries, and leave in `front` what to follow in its parent."""
    moved_on = list(_revived(timeline, commit, changes, front)) if front.ghosts else []
    if _written(timeline, front, changes):
        deltas = timeline.deltas(commit, changes)
        tags = frozenset(source for delta in deltas if delta.new for source in delta.new.sources)
        departed = [delta for delta in deltas if delta.old]
        is_bulk = sum(delta.action is Action.ADDED for delta in deltas) >= _BULK_ENTRIES
        is_cut = commit.id in timeline.repo.shallow_commits
        for delta in deltas:
            cursors = front.living[delta.new.path].pop(delta.new.id, []) if delta.new else []
            if not cursors:
                continue
            olds = _predecessors(commit, delta, departed)
            event = Event(commit, Delta(olds[0] if olds else None, delta.new), is_cut, tags, depth)
            for cursor in cursors:
                cursor.events.append(event)
                moved_on += [_Cursor(cursor.events, old) for old in olds]
                # An entry that memgit added is a new statement with its own source, even if it was said before.
                if not olds and op_of(commit) not in ("add", "promote"):
                    moved_on.append(_Cursor(cursor.events, delta.entry, True, _REVIVAL_COMMITS * is_bulk))
    for cursor in moved_on:
        front.add(cursor)


def _predecessors(commit: Commit, delta: Delta, deltas: Sequence[Delta]) -> list[Entry]:
    """Return the entries that became this one: the one it rewords first, then any that were merged into it."""
    new = delta.entry
    olds = [delta.old] if delta.old else []
    if delta.old and delta.old.id == new.id:
        return olds
    found = trailers.read_trailers(commit.message)
    if found.get(trailers.ENTRY) == (new.id,) and op_of(commit) != "capture":
        named = found.get(trailers.REPLACES, ())
        return olds + [d.old for d in deltas if d.old and d.old.id in named and d is not delta]
    # Without trailers: an entry that vanished into this one, or one that this was split from or sums up.
    others = [d.old for d in deltas if d.old and d is not delta and (not d.new or not olds)]
    scored = sorted(((similarity(old.text, new.text), n) for n, old in enumerate(others[:200])), reverse=True)
    return olds + [others[n] for score, n in scored[: 2 if olds else 1] if score >= _MIN_SECOND_PARENT_KINSHIP]


def _revived(timeline: Timeline, commit: Commit, changes: Sequence[FileChange], front: _Front) -> Iterator[_Cursor]:
    """Take up each ghost again at the commit that removed it."""
    sides = [timeline.changed_entries(change) for change in changes]
    kept = {entry.id for _, new in sides for entry in new}
    gone = [entry for old, _ in sides for entry in old if entry.id not in kept]
    found = [(cursor, entry) for entry in gone for cursor in front.ghosts.pop(entry.id, [])]
    front.fuzzy = [cursor for cursor in front.fuzzy if cursor.fuzzy_for and cursor.entry.id in front.ghosts]
    for cursor in front.fuzzy:
        cursor.fuzzy_for -= 1
        # Only a bulk removal pairs with a bulk addition: a template was laid over the store and then refilled.
        if len(gone) >= _BULK_ENTRIES and len(gone) > len(kept):
            score, n = max((similarity(entry.text, cursor.entry.text), n) for n, entry in enumerate(gone[:200]))
            if score >= _MIN_REVIVAL_KINSHIP:
                found += [(ghost, gone[n]) for ghost in front.ghosts.pop(cursor.entry.id, [])]
    for cursor, entry in found:
        cursor.events.append(Event(commit, Delta(entry, None)))
        yield _Cursor(cursor.events, entry)
