"""`.usage.json`, the sidecar of a skills folder, in the shape that Hermes writes. Unknown keys survive."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from memgit.errors import MemgitError
from memgit.formats.structured import load_json
from memgit.formats.text import plain_text
from memgit.remedies import Command, Remedy

SIDECAR = ".usage.json"
LAST_SUCCESS = "last_successful_apply_at"
"""Hermes counts a view as a use, so a use that worked has keys of its own."""
ORIGIN = "archived_from"
"""Where an archived skill stood, from the skills folder. The archive itself is flat."""

_USE = ("use_count", "last_used_at")
EVENTS = {
    "view": (("view_count", "last_viewed_at"),),
    "use": (_USE,),
    "success": (_USE, ("success_count", LAST_SUCCESS)),
    "confirm": (("success_count", LAST_SUCCESS),),
    "patch": (("patch_count", "last_patched_at"),),
}
"""The counters and times that each event moves."""

_ACTIVITY = ("last_used_at", "last_viewed_at", "last_patched_at", LAST_SUCCESS)
_STATE_DEFAULTS = {"state": "active", "pinned": False, "archived_at": None}

Record = Mapping[str, Any]


class Usage:
    """The records by skill name. A small sweep renders them once for each commit, so each keeps its text."""

    def __init__(self, data: bytes | None, path: str) -> None:
        records = load_json(plain_text(data).strip() or "{}")
        if not isinstance(records, dict):
            hint = Remedy(
                "repair its JSON, or take the last committed version with ", Command("git", "restore", "--", path)
            )
            raise MemgitError("bad-state", f"{path} is damaged; nothing changed", hint)
        self.path = path
        self.records: dict[str, Record] = {key: value for key, value in records.items() if isinstance(value, dict)}
        self._unchanged: dict[str, Any] = records
        self._texts: dict[str, str] = {}

    def get(self, name: str) -> Record:
        return self.records.get(name, {})

    def put(self, name: str, record: Record) -> None:
        self.records[name] = record
        self._texts[name] = _member(name, record)
        self._unchanged.pop(name, None)

    def render(self) -> bytes:
        self._texts.update((name, _member(name, value)) for name, value in self._unchanged.items())
        self._unchanged = {}
        body = ",\n".join(self._texts[name] for name in sorted(self._texts))
        return (f"{{\n{body}\n}}" if body else "{}").encode("utf-8", "backslashreplace")


def new_record(created: datetime) -> dict[str, Any]:
    counters = {count: 0 for event in ("view", "use", "patch") for count, _ in EVENTS[event]}
    times = dict.fromkeys(key for key in _ACTIVITY if key != LAST_SUCCESS)
    return {**counters, **times, **_STATE_DEFAULTS, "created_at": format_time(created)}


def with_event(record: Record, event: str, now: datetime) -> dict[str, Any]:
    changed = dict(record)
    for count, time in EVENTS[event]:
        changed[count] = read_count(record, count) + 1
        changed[time] = format_time(max(now, read_time(record, time) or now))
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
    return time.replace(tzinfo=time.tzinfo or UTC) if 1970 < time.year < 9999 else None


def format_time(time: datetime) -> str:
    return time.astimezone(UTC).isoformat()


def idle_since(record: Record) -> datetime | None:
    """Return the newest activity, else when the skill was first seen. None if that is unknown."""
    times = [read_time(record, key) for key in _ACTIVITY if record.get(key)] or [read_time(record, "created_at")]
    return None if None in times else max(filter(None, times))


def undo_states(current: bytes | None, before: bytes | None, after: bytes | None, path: str = SIDECAR) -> bytes:
    """Take back the states that changed from `before` to `after`. Uses only rode along, so they stay."""
    usage, old, new = (Usage(data, path) for data in (current, before, after))
    for name in new.records.keys() & usage.records.keys():
        was, became, record = ({**_STATE_DEFAULTS, **side.get(name)} for side in (old, new, usage))
        keys = [key for key in (*_STATE_DEFAULTS, ORIGIN) if was.get(key) != became.get(key)]
        if keys:
            kept = {key: value for key, value in record.items() if key not in keys}
            usage.put(name, kept | {key: was[key] for key in keys if key in was})
    return usage.render()


def _member(name: str, value: Any) -> str:
    return json.dumps({name: value}, indent=2, sort_keys=True, ensure_ascii=False)[2:-2]
