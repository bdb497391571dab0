"""Following entries back through rewordings, merges, moves and bulk rewrites.

Line blame stops at the last commit that touched a line. Here each commit is read as changes to entries,
and when it wrote a followed entry, the walk goes on with that entry's predecessor. For "Port is 9443":

    c4  adds "Port is 9443", from nowhere      go on with a ghost: was it ever removed?
    c3  removes "Port is 9443"                 it was, so follow the entry again
    c2  "Port is 8443" -> "Port is 9443"       follow "Port is 8443"
    c1  adds "Port is 8443"                    a ghost again, which no older commit takes up
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from memgit.formats import trailers
from memgit.git.commits import Commit, FileChange, list_changes_by_parent, list_commits
from memgit.history.revisions import op_of
from memgit.history.timeline import Timeline
from memgit.model import Entry
from memgit.store.diff import Action, Delta
from memgit.store.identity import words_in_file
from memgit.text.similarity import similarity

_MIN_PREDECESSOR_SIMILARITY = 0.62
_MIN_REVIVAL_SIMILARITY = 0.7
_MAX_COMPARED_ENTRIES = 200
_BULK_ENTRIES = 5
_REVIVAL_COMMITS = 12


class TracedChange(NamedTuple):
    """One change in an entry's history. `commit` is None for an edit that is not committed yet."""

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
    """One strand of a lineage: the wording that is followed, and the history that all its strands add to."""

    history: list[TracedChange]
    entry: Entry
    is_ghost: bool = False
    """The entry was added from nowhere, so what is looked for is an earlier commit that removed it."""
    fuzzy_commits: int = 0
    """For this many more commits, a ghost may also be a rewording of something that was removed."""


@dataclass
class _Front:
    """The cursors that wait at one commit. The living are kept by path and id, and ghosts by id."""

    living: dict[str, dict[str, list[_Cursor]]] = field(default_factory=lambda: defaultdict(dict))
    ghosts: dict[str, list[_Cursor]] = field(default_factory=dict)
    fuzzy_ghosts: list[_Cursor] = field(default_factory=list)

    def add(self, cursor: _Cursor) -> None:
        by_id = self.ghosts if cursor.is_ghost else self.living[cursor.entry.path]
        waiting = by_id.setdefault(cursor.entry.id, [])
        if any(other.history is cursor.history for other in waiting):
            return
        waiting.append(cursor)
        if cursor.fuzzy_commits:
            self.fuzzy_ghosts.append(cursor)

    def take(self, entry: Entry) -> list[_Cursor]:
        """Remove and return the living cursors that follow `entry`."""
        return self.living[entry.path].pop(entry.id, [])

    def __iter__(self) -> Iterator[_Cursor]:
        for by_id in (*self.living.values(), self.ghosts):
            for cursors in by_id.values():
                yield from cursors


def trace_entries(timeline: Timeline, revision: str, entries: Sequence[Entry]) -> list[list[TracedChange]]:
    """Return the history of each entry of `revision`, newest first."""
    pathspecs = timeline.pathspecs(*timeline.roles)
    commits = list_commits(timeline.repo, "--parents", "--date-order", revision, pathspecs=pathspecs)
    histories: list[list[TracedChange]] = [[] for _ in entries]
    if not commits:
        return histories
    changes_by_parent = list_changes_by_parent(timeline.repo, commits, pathspecs)

    fronts = {commits[0].id: _Front()}
    for entry, history in zip(entries, histories, strict=True):
        fronts[commits[0].id].add(_Cursor(history, entry))

    # In date order a commit comes after all its children, so its front is complete when the walk gets there.
    for depth, commit in enumerate(commits, 1):
        front = fronts.pop(commit.id, None)
        if front is None:
            continue
        changes = changes_by_parent[0][commit.id]
        for position, parent in enumerate(commit.parents[1:], 1):
            for cursor in _take_merged_in(timeline, front, changes, changes_by_parent[position][commit.id]):
                fronts.setdefault(parent, _Front()).add(cursor)
        _step_back(timeline, commit, changes, front, depth)
        if commit.parents:
            _hand_over(front, commit.parents[0], fronts)
    return histories


def _hand_over(front: _Front, parent: str, fronts: dict[str, _Front]) -> None:
    if parent not in fronts:
        fronts[parent] = front
        return
    for cursor in front:
        fronts[parent].add(cursor)


def _written_entries(timeline: Timeline, front: _Front, changes: Sequence[FileChange]) -> list[Entry]:
    """Return the followed entries that these changes wrote."""
    written = []
    for change in changes:
        if followed := front.living.get(change.path):
            written += [entry for entry in timeline.changed_entries(change).new if entry.id in followed]
    return written


def _take_merged_in(
    timeline: Timeline, front: _Front, from_first: Sequence[FileChange], from_other: Sequence[FileChange]
) -> list[_Cursor]:
    """At a merge, take the cursors of the entries that the first parent lacks and the other parent has."""
    new_to_other = {words_in_file(entry) for entry in _written_entries(timeline, front, from_other)}
    taken = []
    for entry in _written_entries(timeline, front, from_first):
        if words_in_file(entry) not in new_to_other:
            taken += front.take(entry)
    return taken


def _step_back(timeline: Timeline, commit: Commit, changes: Sequence[FileChange], front: _Front, depth: int) -> None:
    """Record what `commit` did to the followed entries, and leave in `front` what to follow in its parent."""
    moved_on = []
    if front.ghosts:
        moved_on += _revive_ghosts(timeline, commit, changes, front)
    if _written_entries(timeline, front, changes):
        moved_on += _follow_writes(timeline, commit, changes, front, depth)
    # These join last, or they would be taken for entries that this same commit wrote.
    for cursor in moved_on:
        front.add(cursor)


def _follow_writes(
    timeline: Timeline, commit: Commit, changes: Sequence[FileChange], front: _Front, depth: int
) -> list[_Cursor]:
    """Take each followed entry that `commit` wrote out of `front`, and return cursors for what came before it."""
    deltas = timeline.deltas(commit, changes)
    departures = [delta for delta in deltas if delta.old]
    tags = _written_tags(deltas)
    is_cut = commit.id in timeline.repo.shallow_commits
    additions = [delta for delta in deltas if delta.action is Action.ADDED]
    fuzzy_commits = _REVIVAL_COMMITS if len(additions) >= _BULK_ENTRIES else 0
    # An entry that memgit added is a new statement with its own source, even if it was said before.
    may_restore = op_of(commit) not in ("add", "promote")

    moved_on = []
    for delta in deltas:
        cursors = front.take(delta.new) if delta.new else []
        if not cursors:
            continue
        predecessors = _find_predecessors(commit, delta, departures)
        reworded = predecessors[0] if predecessors else None
        change = TracedChange(commit, Delta(reworded, delta.new), is_cut, tags, depth)
        for cursor in cursors:
            cursor.history.append(change)
            moved_on += [_Cursor(cursor.history, predecessor) for predecessor in predecessors]
            if not predecessors and may_restore:
                moved_on.append(_Cursor(cursor.history, delta.entry, is_ghost=True, fuzzy_commits=fuzzy_commits))
    return moved_on


def _written_tags(deltas: Sequence[Delta]) -> frozenset[str]:
    tags: set[str] = set()
    for delta in deltas:
        if delta.new:
            tags.update(delta.new.sources)
    return frozenset(tags)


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
        return reworded + _most_similar(entry, vanished, _MIN_PREDECESSOR_SIMILARITY)[:2]
    departed = [other.old for other in others if other.old]
    return _most_similar(entry, departed, _MIN_PREDECESSOR_SIMILARITY)[:1]


def _most_similar(entry: Entry, others: Sequence[Entry], min_similarity: float) -> list[Entry]:
    """Return those of `others` that are similar enough, best first. A tie goes to the later one."""
    scored = []
    for position, other in enumerate(others[:_MAX_COMPARED_ENTRIES]):
        score = similarity(other.text, entry.text)
        if score >= min_similarity:
            scored.append((score, position))
    return [others[position] for _, position in sorted(scored, reverse=True)]


def _revive_ghosts(timeline: Timeline, commit: Commit, changes: Sequence[FileChange], front: _Front) -> list[_Cursor]:
    """Take each ghost whose entry `commit` removed out of `front`, and return living cursors for them."""
    changed = timeline.changed_across(changes)
    removed = changed.departed()
    revived = []

    def revive(ghost_id: str, entry: Entry) -> None:
        for ghost in front.ghosts.pop(ghost_id, []):
            ghost.history.append(TracedChange(commit, Delta(entry, None)))
            revived.append(_Cursor(ghost.history, entry))

    for entry in removed:
        revive(entry.id, entry)

    # Only a bulk removal pairs with a bulk addition: a template was laid over the store and then refilled.
    written_ids = {entry.id for entry in changed.new}
    is_bulk_removal = len(removed) >= _BULK_ENTRIES and len(removed) > len(written_ids)
    front.fuzzy_ghosts = [
        ghost for ghost in front.fuzzy_ghosts if ghost.fuzzy_commits and ghost.entry.id in front.ghosts
    ]
    for ghost in front.fuzzy_ghosts:
        ghost.fuzzy_commits -= 1
        if not is_bulk_removal:
            continue
        if similar := _most_similar(ghost.entry, removed, _MIN_REVIVAL_SIMILARITY):
            revive(ghost.entry.id, similar[0])
    return revived
