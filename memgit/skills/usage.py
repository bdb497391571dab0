"""`.usage.json`, the sidecar of a skills folder, in the shape that Hermes writes. Unknown keys survive."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from memgit.errors import MemgitError
from memgit.formats.structured import load_json
from memgit.formats.text import plain_text
from memgit.remedies import Command, Remedy

SIDECAR = ".usage.json"
LAST_SUCCESS = "last_successful_apply_at"
"""Hermes counts a view as a use, so a use that worked has keys of its own."""
ORIGIN = "archived_from"
"""Where an archived skill stood, from the skills folder. The archive itself is flat."""


class _Tally(NamedTuple):
    """The keys of a record under which one kind of event is counted and dated."""

    count_key: str
    time_key: str


_VIEW = _Tally("view_count", "last_viewed_at")
_USE = _Tally("use_count", "last_used_at")
_SUCCESS = _Tally("success_count", LAST_SUCCESS)
_PATCH = _Tally("patch_count", "last_patched_at")
_HERMES_TALLIES = (_VIEW, _USE, _PATCH)
_ALL_TALLIES = (_USE, _VIEW, _PATCH, _SUCCESS)

EVENTS = {
    "view": (_VIEW,),
    "use": (_USE,),
    "success": (_USE, _SUCCESS),
    "confirm": (_SUCCESS,),
    "patch": (_PATCH,),
}
"""The counters and times that each event moves."""

_STATE_DEFAULTS = {"state": "active", "pinned": False, "archived_at": None}
_STATE_KEYS = (*_STATE_DEFAULTS, ORIGIN)
_READABLE_YEARS = range(1971, 9999)
"""A time in any other year counts as unknown."""

Record = Mapping[str, Any]


class Usage:
    """The sidecar's records, by skill name.

    A small sweep renders the file once for each of its commits, so the JSON of each record is made only once.
    """

    def __init__(self, data: bytes | None, path: str) -> None:
        records = load_json(plain_text(data).strip() or "{}")
        if not isinstance(records, dict):
            restore = Command("git", "restore", "--", path)
            hint = Remedy("repair its JSON, or take the last committed version with ", restore)
            raise MemgitError("bad-state", f"{path} is damaged; nothing changed", hint)
        self.path = path
        self.records: dict[str, Record] = {key: value for key, value in records.items() if isinstance(value, dict)}
        self._unrendered: dict[str, Any] = records
        self._rendered: dict[str, str] = {}

    def get(self, name: str) -> Record:
        return self.records.get(name, {})

    def put(self, name: str, record: Record) -> None:
        self.records[name] = record
        self._rendered[name] = _render_member(name, record)
        self._unrendered.pop(name, None)

    def render(self) -> bytes:
        for name, value in self._unrendered.items():
            self._rendered[name] = _render_member(name, value)
        self._unrendered = {}
        body = ",\n".join(self._rendered[name] for name in sorted(self._rendered))
        text = "{\n" + body + "\n}" if body else "{}"
        return text.encode("utf-8", "backslashreplace")


def new_record(created: datetime) -> dict[str, Any]:
    record: dict[str, Any] = {**_STATE_DEFAULTS, "created_at": format_time(created)}
    for tally in _HERMES_TALLIES:
        record[tally.count_key] = 0
        record[tally.time_key] = None
    return record


def with_event(record: Record, event: str, now: datetime) -> dict[str, Any]:
    """Return `record` with one more event counted. A time never moves back."""
    changed = dict(record)
    for tally in EVENTS[event]:
        changed[tally.count_key] = read_count(record, tally.count_key) + 1
        last_time = read_time(record, tally.time_key) or now
        changed[tally.time_key] = format_time(max(now, last_time))
    return changed


def read_count(record: Record, key: str) -> int:
    try:
        return int(record.get(key) or 0)
    except (TypeError, ValueError, OverflowError):
        return 0


def read_time(record: Record, key: str) -> datetime | None:
    """A time without a zone is UTC, as for Hermes. One that cannot be read is unknown."""
    try:
        time = datetime.fromisoformat(str(record.get(key)).strip())
    except ValueError:
        return None
    if time.year not in _READABLE_YEARS:
        return None
    return time.replace(tzinfo=time.tzinfo or UTC)


def format_time(time: datetime) -> str:
    return time.astimezone(UTC).isoformat()


def idle_since(record: Record) -> datetime | None:
    """Return the newest activity, else when the skill was first seen. None if that is unknown."""
    keys = [tally.time_key for tally in _ALL_TALLIES if record.get(tally.time_key)]
    if not keys:
        return read_time(record, "created_at")
    times = []
    for key in keys:
        time = read_time(record, key)
        # The time that cannot be read may be the newest.
        if time is None:
            return None
        times.append(time)
    return max(times)


def undo_states(current: bytes | None, before: bytes | None, after: bytes | None, path: str = SIDECAR) -> bytes:
    """Take back the states that changed from `before` to `after`. Uses only rode along, so they stay."""
    usage = Usage(current, path)
    old = Usage(before, path)
    new = Usage(after, path)
    for name in new.records.keys() & usage.records.keys():
        was = _with_defaults(old.get(name))
        became = _with_defaults(new.get(name))
        changed_keys = [key for key in _STATE_KEYS if was.get(key) != became.get(key)]
        if not changed_keys:
            continue
        record = _with_defaults(usage.get(name))
        for key in changed_keys:
            if key in was:
                record[key] = was[key]
            else:
                record.pop(key, None)
        usage.put(name, record)
    return usage.render()


def _with_defaults(record: Record) -> dict[str, Any]:
    return {**_STATE_DEFAULTS, **record}


def _render_member(name: str, value: Any) -> str:
    """Return `"name": value` as it stands inside the whole file."""
    whole = json.dumps({name: value}, indent=2, sort_keys=True, ensure_ascii=False)
    return whole.removeprefix("{\n").removesuffix("\n}")
