"""Comparing two versions of a store entry by entry, since a line diff cannot tell a rewording from a loss."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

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
        if not self.old or not self.new:
            return Action.ADDED if self.new else Action.REMOVED
        if self.old.id != self.new.id:
            return Action.EDITED
        is_moved = place_of(self.old) != place_of(self.new)
        return Action.MOVED if is_moved else Action.RETAGGED


def diff_snapshots(before: Snapshot, after: Snapshot, paths: Iterable[str]) -> list[Delta]:
    """Diff the entries in those of `paths` that are hot, topic or observation files."""
    paths = [path for path in paths if after.role(path) in DIFFED_ROLES]
    old, new = ([e for path in paths for e in side.document(path).entries] for side in (before, after))
    return diff_entries(old, new)


def diff_entries(
    old: Sequence[Entry], new: Sequence[Entry], *, replaced: Sequence[str] = (), exact: bool = False
) -> list[Delta]:
    """Pair entries by id, then by likeness. `replaced` holds ids that a commit says have a successor.

    With `exact`, an entry whose marker or spacing alone has changed is a delta too.
    """
    _, old, new = _pair(old, new, lambda e: (place_of(e), e.raw if exact else e.text, e.sources))
    deltas, old, new = _pair(old, new, words_in_file)
    moves, old, new = _pair(old, new, words_of)
    pairs = dict(match_rewordings([e.text for e in old], [e.text for e in new]))
    if len(new) == 1 and (named := [n for n, entry in enumerate(old) if entry.id in replaced]):
        pairs = {named[0]: 0} if not set(named) & set(pairs) else pairs
    paired = set(pairs.values())
    deltas += moves
    deltas += [Delta(entry, new[pairs[n]] if n in pairs else None) for n, entry in enumerate(old)]
    deltas += [Delta(None, entry) for n, entry in enumerate(new) if n not in paired]
    return sorted(deltas, key=lambda delta: (delta.entry.path, delta.entry.line))


def _pair(
    old: Sequence[Entry], new: Sequence[Entry], key: Callable[[Entry], Hashable]
) -> tuple[list[Delta], list[Entry], list[Entry]]:
    """Return the pairs that agree on `key`, and what is left of each side."""
    waiting: dict[Hashable, list[Entry]] = defaultdict(list)
    for entry in reversed(old):
        waiting[key(entry)].append(entry)
    pairs, unpaired = [], []
    for entry in new:
        if partners := waiting.get(key(entry)):
            pairs.append(Delta(partners.pop(), entry))
        else:
            unpaired.append(entry)
    left = sorted((entry for entries in waiting.values() for entry in entries), key=lambda e: (e.path, e.line))
    return pairs, left, unpaired
