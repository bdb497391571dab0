"""Comparing two versions of a store entry by entry, since a line diff cannot tell a rewording from a loss."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain

from memgit.model import Entry
from memgit.store.identity import place_of, words_in_file, words_of
from memgit.store.layouts import ENTRY_ROLES, Role
from memgit.store.snapshot import Snapshot
from memgit.text.similarity import match_rewordings

DIFFED_ROLES = (*ENTRY_ROLES, Role.OBSERVATIONS)


class Action(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    EDITED = "edited"
    MOVED = "moved"
    RETAGGED = "retagged"


@dataclass(frozen=True)
class Delta:
    """What became of one entry. At least one side is present."""

    old: Entry | None
    new: Entry | None

    @property
    def entry(self) -> Entry:
        entry = self.new or self.old
        assert entry
        return entry

    @property
    def action(self) -> Action:
        if self.new is None:
            return Action.REMOVED
        if self.old is None:
            return Action.ADDED
        if words_of(self.old) != words_of(self.new):
            return Action.EDITED
        if place_of(self.old) != place_of(self.new):
            return Action.MOVED
        return Action.RETAGGED


def entries_in(snapshot: Snapshot, paths: Iterable[str]) -> list[Entry]:
    """Return the entries of these files, in the order of the paths."""
    entries: list[Entry] = []
    for path in paths:
        entries += snapshot.document(path).entries
    return entries


def diff_snapshots(before: Snapshot, after: Snapshot, paths: Iterable[str]) -> list[Delta]:
    """Diff the entries in those of `paths` that are hot, topic or observation files."""
    diffed = [path for path in paths if after.role(path) in DIFFED_ROLES]
    return diff_entries(entries_in(before, diffed), entries_in(after, diffed))


def diff_entries(
    old: Sequence[Entry], new: Sequence[Entry], *, replaced: Sequence[str] = (), exact: bool = False
) -> list[Delta]:
    """Pair entries by id, then by similarity. `replaced` holds ids that a commit says have a successor.

    With `exact`, an entry whose marker or spacing alone has changed is a delta too.
    """

    def as_written(entry: Entry) -> Hashable:
        return place_of(entry), entry.raw if exact else entry.text, entry.sources

    # Each pass works on what the one before left. The first finds what is unchanged, which is no delta.
    _, old, new = _pair_by(as_written, old, new)
    within_files, old, new = _pair_by(words_in_file, old, new)
    across_files, old, new = _pair_by(words_of, old, new)
    deltas = within_files + across_files

    successors = _match_successors(old, new, replaced)
    for index, entry in enumerate(old):
        successor = new[successors[index]] if index in successors else None
        deltas.append(Delta(entry, successor))
    taken = set(successors.values())
    for index, entry in enumerate(new):
        if index not in taken:
            deltas.append(Delta(None, entry))
    return sorted(deltas, key=lambda delta: _position(delta.entry))


def _pair_by(
    key_of: Callable[[Entry], Hashable], old: Sequence[Entry], new: Sequence[Entry]
) -> tuple[list[Delta], list[Entry], list[Entry]]:
    """Return the pairs that have equal keys, the first with the first, and what is left of each side."""
    waiting: dict[Hashable, list[Entry]] = defaultdict(list)
    for entry in reversed(old):
        waiting[key_of(entry)].append(entry)
    pairs = []
    new_left = []
    for entry in new:
        if partners := waiting.get(key_of(entry)):
            pairs.append(Delta(partners.pop(), entry))
        else:
            new_left.append(entry)
    old_left = sorted(chain.from_iterable(waiting.values()), key=_position)
    return pairs, old_left, new_left


def _match_successors(old: Sequence[Entry], new: Sequence[Entry], replaced: Sequence[str]) -> dict[int, int]:
    """Map the index of each old entry that was reworded to that of its new wording."""
    successors = dict(match_rewordings([entry.text for entry in old], [entry.text for entry in new]))
    if len(new) != 1:
        return successors
    # With only one new entry, a commit's word on what was replaced leaves no doubt, and beats similarity.
    named = [index for index, entry in enumerate(old) if entry.id in replaced]
    if named and successors.keys().isdisjoint(named):
        return {named[0]: 0}
    return successors


def _position(entry: Entry) -> tuple[str, int]:
    return entry.path, entry.line
