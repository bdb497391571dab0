"""Entries that are no longer in the store."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from memgit.history.exact_changes import ExactChange, ExactChanges, is_departure
from memgit.history.successors import Successor, Turn, follow
from memgit.model import Entry
from memgit.store.snapshot import Snapshot


class Departure(NamedTuple):
    """An entry just before it was removed or reworded. `later` starts with the change that did so."""

    entry: Entry
    later: Sequence[ExactChange]
    present: Snapshot

    def follow(self) -> Successor:
        """Return what became of the entry. It has at least one turn."""
        change = self.later[0]
        successor = follow(self.entry, change.old_in(self.entry.path), self.later, self.present)
        return successor if successor.turns else Successor(None, (Turn(change, change.fate_of(self.entry)),))


def find_departures(
    changes: ExactChanges, is_named: Callable[[Entry], bool], living: Sequence[Entry]
) -> Iterator[Departure]:
    """Yield each removal or rewording of a named entry, newest first, also of an exact double of one of `living`."""
    history = changes.since(None)
    for position, change in reversed(list(enumerate(history))):
        if not any(map(is_named, change.departed())) and not any(map(change.changes_copies_of, living)):
            continue
        for pair in change.pairs:
            if pair.old and is_departure(pair) and is_named(pair.old):
                yield Departure(pair.old, history[position:], changes.present)
