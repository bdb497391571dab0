"""Entries that are no longer in the store."""

from collections.abc import Callable, Iterator, Sequence
from itertools import dropwhile
from typing import NamedTuple

from memgit.history.exact_changes import ExactChange, ExactChanges, is_departure
from memgit.history.successors import Event, Successor, follow
from memgit.model import Entry
from memgit.store.snapshot import Snapshot


class Departure(NamedTuple):
    """An entry just before it was removed or reworded. `later` starts with the change that did so."""

    entry: Entry
    later: Sequence[ExactChange]
    present: Snapshot

    def follow(self) -> Successor:
        """Return what became of the entry. It has at least one event."""
        change = self.later[0]
        successor = follow(self.entry, change.old_in(self.entry.path), self.later, self.present)
        return successor if successor.events else Successor(None, (Event(change, change.fate_of(self.entry)),))


def find_departures(changes: ExactChanges, entry_id: str, living: Sequence[Entry]) -> Iterator[Departure]:
    """Yield each removal or rewording of these words, newest first, also of an exact double of one of `living`."""
    history = list(dropwhile(lambda change: not change.may_touch(entry_id), changes.since(None)))

    def may_remove(change: ExactChange) -> bool:
        return change.may_touch(entry_id) or any(map(change.changes_copies_of, living))

    return _departures(history, changes.present, may_remove, lambda entry: entry.id == entry_id)


def search_departures(changes: ExactChanges, is_named: Callable[[Entry], bool]) -> Iterator[Departure]:
    """Like `find_departures`, for any entry that passes a test. The index has no text, so this reads every change."""
    return _departures(changes.since(None), changes.present, lambda one: any(map(is_named, one.departed())), is_named)


def _departures(
    history: Sequence[ExactChange],
    present: Snapshot,
    may_remove: Callable[[ExactChange], bool],
    is_named: Callable[[Entry], bool],
) -> Iterator[Departure]:
    for position, change in reversed(list(enumerate(history))):
        if not may_remove(change):
            continue
        for pair in change.pairs:
            if pair.old and is_departure(pair) and is_named(pair.old):
                yield Departure(pair.old, history[position:], present)
