"""Which changes are one decision. A new note or a wiped file is one, however many entries it has."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from memgit.commands.diff.period import Period, PeriodChange
from memgit.gate.rules.losses import is_mass_loss
from memgit.history.field_changes import FieldChange
from memgit.review.unseen import Unseen
from memgit.store.diff import Delta
from memgit.store.memories import Memories


class Group(NamedTuple):
    period: Period
    members: list[Unseen]
    whole_file: str | None = None
    """The file, if the members are all that happened to it."""

    @property
    def keys(self) -> frozenset[str]:
        return frozenset(member.key for member in self.members)

    @property
    def changes(self) -> list[PeriodChange]:
        return [one.change for one in self.members if isinstance(one.change, PeriodChange)]

    @property
    def fields(self) -> list[FieldChange]:
        return [one.change for one in self.members if isinstance(one.change, FieldChange)]


def group_changes(unseen: Sequence[Unseen]) -> list[Group]:
    by_period = defaultdict(list)
    for one in unseen:
        by_period[one.period].append(one)
    groups = []
    for period, members in by_period.items():
        groups += _Grouper(period).group(members)
    return groups


class _Grouper:
    def __init__(self, period: Period) -> None:
        self._period = period
        self._before = period.before.snapshot
        self._after = period.after.snapshot
        self._earlier_notes = Memories(self._before)
        self._notes = Memories(self._after)
        self._deltas: dict[str, list[Delta]] = defaultdict(list)
        for change in period.changes:
            for path in _paths_of(change.delta):
                self._deltas[path].append(change.delta)

    def group(self, members: Sequence[Unseen]) -> list[Group]:
        by_path = defaultdict(list)
        for one in members:
            by_path[one.change.path if isinstance(one.change, FieldChange) else one.change.delta.entry.path].append(one)
        whole = {
            path: Group(self._period, list(in_file), path)
            for path, in_file in by_path.items()
            if self._is_one_decision(path, in_file)
        }
        single = []
        for path in [path for path in by_path if path not in whole]:
            for one in by_path[path]:
                if (note := self._note_listed_by(one)) in whole:
                    whole[note].members.append(one)
                else:
                    single.append(Group(self._period, [one]))
        return [*whole.values(), *single]

    def _is_one_decision(self, path: str, members: Sequence[Unseen]) -> bool:
        """Putting the file back must undo nothing that was kept, and no move to or from another file."""
        deltas = self._deltas[path]
        fields = [field for field in self._period.fields if field.path == path]
        if len(members) != len(deltas) + len(fields) or any(len(_paths_of(delta)) > 1 for delta in deltas):
            return False
        if fields or self._after.read(path) is None:
            return True
        if self._before.read(path) is None:
            return self._notes.is_note(path)
        lost = sum(delta.new is None for delta in deltas)
        return is_mass_loss(self._after.settings.gate, lost, len(self._before.any_document(path).entries))

    def _note_listed_by(self, unseen: Unseen) -> str:
        """Return the note that came or went together with this line of the index, or "" if none did."""
        if isinstance(unseen.change, FieldChange):
            return ""
        old, new, _ = unseen.change.delta
        if new and not old:
            notes = [path for path, _ in self._notes.listed_by(new) if self._before.read(path) is None]
        elif old and not new:
            notes = [path for path, _ in self._earlier_notes.listed_by(old) if self._after.read(path) is None]
        else:
            notes = []
        return notes[0] if len(notes) == 1 else ""


def _paths_of(delta: Delta) -> set[str]:
    return {entry.path for entry in (delta.old, delta.new) if entry}
