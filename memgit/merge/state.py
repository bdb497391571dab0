"""Merging JSON state and sidecars by key."""

import json
from typing import Any

from memgit.formats.dates import ISO_DAY
from memgit.formats.text import plain_text
from memgit.merge.sides import Three, merge_sets
from memgit.patterns import lazy_pattern

_ABSENT: Any = object()
_DAY = lazy_pattern(ISO_DAY)
# A skill that either side archived has left its folder, and one that either side used is not stale.
_SKILL_STATES = ("stale", "active", "archived")


def merge_json(versions: Three[bytes | None], *, adds_counts: bool) -> bytes | None:
    """Return the merged file, spelled as the sides spell it, or None if one of them is not a JSON object."""
    texts = versions.map(plain_text)
    try:
        values = texts.map(lambda text: json.loads(text.strip() or "{}"))
        if not all(isinstance(value, dict) for value in values):
            return None
        merged = _merge("", values, adds_counts)
    except (ValueError, RecursionError):
        return None
    for value, data in zip(values[1:], versions[1:], strict=True):
        if data and value == merged:
            return data
    spelled = json.dumps(
        merged, indent=2, sort_keys=True, ensure_ascii=texts.remote.isascii() and texts.local.isascii()
    )
    return (spelled + "\n" * (texts.remote or texts.local).endswith("\n")).encode("utf-8", "backslashreplace")


def _merge(key: str, values: Three[Any], adds_counts: bool) -> Any:
    base, remote, local = values
    if base in (remote, local) or (remote == local and base is _ABSENT):
        return values.changed
    if isinstance(remote, dict) and isinstance(local, dict):
        records = Three(base if isinstance(base, dict) else {}, remote, local)
        merged = (
            (name, _merge(name, Three(*(record.get(name, _ABSENT) for record in records)), adds_counts))
            for name in {**remote, **local}
        )
        return {name: value for name, value in merged if value is not _ABSENT}
    if isinstance(remote, list) and isinstance(local, list):
        return _merge_lists(Three(base if isinstance(base, list) else [], remote, local))
    if type(remote) is type(local) is int and adds_counts and key.endswith("_count"):
        return max(remote + local - (base if type(base) is int else 0), 0)
    if remote is _ABSENT or local is _ABSENT:
        return local if remote is _ABSENT else remote
    if remote is None or local is None:
        return local if remote is None else remote
    return _choose(key, remote, local)


def _merge_lists(lists: Three[list[Any]]) -> list[Any]:
    spelled = lists.map(lambda items: list(dict.fromkeys(json.dumps(item, sort_keys=True) for item in items)))
    merged = merge_sets(Three(*spelled))
    is_sorted = all(side == sorted(side) for side in spelled)
    return [json.loads(item) for item in (sorted(merged) if is_sorted else merged)]


def _choose(key: str, remote: Any, local: Any) -> Any:
    """Pick one of two plain values. With no rule the local one wins, since the remote's is in history."""
    if isinstance(remote, str) and isinstance(local, str) and _DAY.match(remote) and _DAY.match(local):
        return min(remote, local) if key.endswith("_since") or key == "created_at" else max(remote, local)
    if key == "state" and remote in _SKILL_STATES and local in _SKILL_STATES:
        return max(remote, local, key=_SKILL_STATES.index)
    if type(remote) is type(local) is bool or (key == "format" and type(remote) is type(local) is int):
        return max(remote, local)
    return local
