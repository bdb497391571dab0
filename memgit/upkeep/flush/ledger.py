"""What earlier flushes have dealt with, so that a forgotten, undone or overruled entry does not return."""

from datetime import date

from memgit.store.snapshot import Snapshot, damaged_state, saved_state

_STATE = "promoted"


class Ledger:
    """By day, the keys of the log bullets that were promoted, and of what a judge has read or weighed."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._days: dict[str, list[str]] = snapshot.state(_STATE)
        if not all(isinstance(keys, list) and all(isinstance(k, str) for k in keys) for keys in self._days.values()):
            raise damaged_state(_STATE)

    def has(self, day: date, key: str) -> bool:
        return key in self._days.get(str(day), ())

    def record(self, day: date, key: str) -> None:
        self._days[str(day)] = sorted({*self._days.get(str(day), ()), key})

    def writes(self) -> dict[str, bytes | None]:
        return saved_state(_STATE, self._days) if self._days else {}
