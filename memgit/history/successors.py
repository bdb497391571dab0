"""Following one entry forward from a version that has it, and never another with the same words."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from memgit.formats import trailers
from memgit.history.exact_changes import ExactChange, ExactChanges
from memgit.history.revisions import name_of_change, op_of
from memgit.model import Entry
from memgit.store.diff import Delta, find_again, only_changed
from memgit.store.identity import Headings, is_exact_copy
from memgit.store.snapshot import Snapshot


class Event(NamedTuple):
    """What one change did to the entry."""

    change: ExactChange
    delta: Delta


class Successor(NamedTuple):
    """What later changes made of an entry."""

    entry: Entry | None
    """As it stands now, or None if it was removed."""
    events: tuple[Event, ...] = ()
    """Oldest first."""
    stubs: tuple[Entry, ...] = ()
    """The short lines that stayed behind when its detail moved."""

    @property
    def commit(self) -> str:
        """How a message names the last change: a short commit id, or a few words if there is none."""
        # The walk leaves out merges, so a change that it does not find was made by one.
        if not self.events:
            return "a merge"
        return name_of_change(self.events[-1].change.commit)


class Successors:
    """Follows the entries of `start`, which is the store at `commit`. For None, nothing has come after it."""

    def __init__(self, changes: ExactChanges, commit: str | None, start: Snapshot) -> None:
        self._changes = changes
        self._commit = commit
        self._start = start

    def __call__(self, entry: Entry) -> Successor:
        """An entry that was merged into another lives on in that."""
        file = self._start.any_document(entry.path).entries
        return follow(entry, file, self._later, self._changes.present, into_merges=True)

    @cached_property
    def _later(self) -> list[ExactChange]:
        return self._changes.since(self._commit) if self._commit else []


def follow(
    entry: Entry, file: Sequence[Entry], later: Sequence[ExactChange], present: Snapshot, *, into_merges: bool = False
) -> Successor:
    """Take an entry through the `later` changes, to `present`. `file` has it and the entries around it."""
    follower = _Follower(entry, file, into_merges=into_merges)
    for change in later:
        follower.take(change)
    return follower.successor_in(present)


class _Follower:
    """Keeps an entry with its version of the file, since only its neighbours tell it from an exact double."""

    def __init__(self, entry: Entry, file: Sequence[Entry], *, into_merges: bool) -> None:
        self._into_merges = into_merges
        self._events: list[Event] = []
        self._stubs: list[Entry] = []
        self._is_gone = False
        self._move_to(entry, file)

    def take(self, change: ExactChange) -> None:
        entry = self._entry
        if entry.path not in change.paths:
            return
        if not change.may_touch(entry.id) and not (self._has_twins and change.changes_copies_of(entry)):
            return
        if self._is_gone:
            self._look_for_return(change)
        # A commit on another branch may not have the entry.
        elif old := find_again(entry, self._file, change.old_in(entry.path)):
            self._advance(change, old)

    def successor_in(self, present: Snapshot) -> Successor:
        entry = None
        if not self._is_gone:
            entry = find_again(self._entry, self._file, present.any_document(self._entry.path).entries)
        return Successor(entry, tuple(self._events), tuple(self._stubs))

    def _move_to(self, entry: Entry, file: Sequence[Entry]) -> None:
        self._entry = entry
        self._file = file
        self._has_twins = sum(other.id == entry.id for other in file) > 1

    def _advance(self, change: ExactChange, old: Entry) -> None:
        delta = change.fate_of(old)
        if delta.new and not only_changed([delta]):
            self._note_removed_double(change, old)
            self._move_to(delta.new, change.new_in(old.path))
            return

        self._events.append(Event(change, delta))
        latest = delta.new
        replacements = _replacements_of(old, change)
        if change.commit and op_of(change.commit) == "move":
            self._stubs += [entry for entry in replacements if entry.path == old.path]
        elif latest is None and self._into_merges and len(replacements) == 1:
            latest = replacements[0]

        if latest:
            self._move_to(latest, change.new_in(latest.path))
        else:
            self._is_gone = True
            self._move_to(old, change.old_in(old.path))

    def _note_removed_double(self, change: ExactChange, old: Entry) -> None:
        """Of exact doubles that stand next to each other nobody can say which went, so it happened to each."""
        for double in _doubles_beside(old, change.old_in(old.path)):
            if change.fate_of(double).new is None:
                self._events.append(Event(change, change.fate_of(double)))
                return

    def _look_for_return(self, change: ExactChange) -> None:
        """The same words come back as the same entry only in its own place."""
        entry = self._entry
        file = change.new_in(entry.path)
        added = [pair.entry for pair in change.pairs if pair.old is None and pair.entry.id == entry.id]
        headings = Headings(self._file, file)
        in_place = [found for found in added if headings.is_one_place(entry, found)]
        if in_place:
            returned = min(in_place, key=lambda found: abs(found.line - entry.line))
            self._is_gone = False
            self._events.append(Event(change, Delta(None, returned)))
            self._move_to(returned, file)


def _replacements_of(old: Entry, change: ExactChange) -> list[Entry]:
    """Return what else a commit wrote, if its trailers say that it replaced `old`."""
    if not change.commit or old.id not in trailers.read_values(change.commit.message, trailers.REPLACES):
        return []
    return [delta.new for delta in only_changed(change.pairs) if delta.new and delta.old != old]


def _doubles_beside(entry: Entry, file: Sequence[Entry]) -> list[Entry]:
    position = file.index(entry)
    doubles = []
    for side in (reversed(file[:position]), file[position + 1 :]):
        for neighbour in side:
            if not is_exact_copy(entry, neighbour):
                break
            doubles.append(neighbour)
    return doubles
