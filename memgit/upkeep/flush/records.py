"""The two records that a flush leaves for the next: what it has dealt with, and what it has put off."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, NamedTuple

from memgit.formats.entries import entry_id
from memgit.model import Entry
from memgit.store.snapshot import Snapshot, damaged_state, saved_state

# The first letter of a ledger's key says what it stands for. That of a promoted fact is the `m` of an entry's id.
UPDATED = "u"
"""An update of an entry."""
REMOVED = "x"
"""An entry that was removed."""
READ = "r"
"""A part of a section that a judge has read."""
READ_FOR_TOPIC = "t"
"""A part that a judge has read for one topic only."""
WEIGHED = "p"
"""A log line that a judge has weighed against one entry, to prune or refresh it."""
WRITTEN = "w"
"""An entry that a judge wrote. Its day is that of the flush."""
HINTED = "h"
"""An entry of which a judge was told that it may be stale. Its day is that of the flush."""

_LEDGER_STATE = "promoted"
_BACKLOG_STATE = "flush"


class Ledger:
    """What earlier flushes have dealt with, so that a forgotten, undone or overruled entry does not return.

    It holds keys by the day of the log.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._keys_by_day: dict[str, list[str]] = snapshot.state(_LEDGER_STATE)
        if not all(map(_is_list_of_keys, self._keys_by_day.values())):
            raise damaged_state(_LEDGER_STATE)

    def has(self, day: date, key: str) -> bool:
        return key in self._keys_by_day.get(str(day), ())

    def record(self, day: date, key: str) -> None:
        known = self._keys_by_day.get(str(day), ())
        self._keys_by_day[str(day)] = sorted({*known, key})

    def record_all(self, keys: Iterable[tuple[date, str]]) -> None:
        for day, key in keys:
            self.record(day, key)

    def mark(self, letter: str, entry_id: str, today: date) -> None:
        """Note something of an entry that holds for the rest of the day."""
        self.record(today, letter + entry_id[1:])

    def is_marked(self, letter: str, entry: Entry, today: date) -> bool:
        return self.has(today, letter + entry.id[1:])

    def writes(self) -> dict[str, bytes | None]:
        return saved_state(_LEDGER_STATE, self._keys_by_day) if self._keys_by_day else {}


def ledger_key(letter: str, text: str) -> str:
    """Return a key for the ledger: the id that `text` would have as an entry, with `letter` in place of its `m`."""
    return letter + entry_id(text)[1:]


class Backlog(NamedTuple):
    """The days from which a later flush has work left, whatever its window."""

    retry_since: date | None
    """The oldest log that any flush must read again, as when one of its facts could not be stored."""
    unread_since: date | None
    """The oldest log that no judge has read."""


def read_backlog(snapshot: Snapshot) -> Backlog:
    state = snapshot.state(_BACKLOG_STATE)
    return Backlog(_read_day(state, "retry_since"), _read_day(state, "unread_since"))


def saved_backlog(old: Backlog, new: Backlog) -> dict[str, bytes | None]:
    """Return the write that stores `new`. A store that never had a backlog gets no file for an empty one."""
    if not any(old) and not any(new):
        return {}
    state = {name: str(day) for name, day in new._asdict().items() if day}
    return saved_state(_BACKLOG_STATE, state)


def _is_list_of_keys(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(key, str) for key in value)


def _read_day(state: Mapping[str, Any], name: str) -> date | None:
    if name not in state:
        return None
    try:
        return date.fromisoformat(state[name])
    except (TypeError, ValueError):
        raise damaged_state(_BACKLOG_STATE) from None
