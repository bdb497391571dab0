"""Merging JSON state and sidecars by key.

Lists are sets, and counts of uses add up. Of two dates the later wins, but the earlier if it marks a start.
"""

import json
from typing import Any

from memgit.formats.text import plain_text
from memgit.merge.sides import Three, merge_sets
from memgit.patterns import lazy_pattern

_ABSENT: Any = object()
"""The value of a key that is not there, since None stands for JSON's `null`."""
_DAY = lazy_pattern(r"\d{4}-\d\d-\d\d")
# A skill that either side archived has left its folder, and one that either side used is not stale.
_SKILL_STATES = ("stale", "active", "archived")


def merge_json(versions: Three[bytes | None], *, adds_counts: bool) -> bytes | None:
    """Return the merged file, spelled as the sides spell it, or None if one of them is not a JSON object.

    With `adds_counts`, a number under a key such as `use_count` grows by what both sides added to it.
    """
    texts = versions.map(plain_text)
    try:
        objects = texts.map(lambda text: json.loads(text.strip() or "{}"))
        if not all(isinstance(value, dict) for value in objects):
            return None
        merged = _merge_value("", objects, adds_counts)
    except (ValueError, RecursionError):
        return None

    for value, data in zip(objects.sides, versions.sides, strict=True):
        if data and value == merged:
            return data
    is_ascii = texts.remote.isascii() and texts.local.isascii()
    spelled = json.dumps(merged, indent=2, sort_keys=True, ensure_ascii=is_ascii)
    if (texts.remote or texts.local).endswith("\n"):
        spelled += "\n"
    return spelled.encode("utf-8", "backslashreplace")


def _merge_value(key: str, values: Three[Any], adds_counts: bool) -> Any:
    base, remote, local = values
    # Equal values that both sides changed go on, since they may hold counts that add up.
    if base in values.sides or (remote == local and base is _ABSENT):
        return values.changed
    if _are_both(dict, values):
        return _merge_objects(_with_typed_base(values), adds_counts)
    if _are_both(list, values):
        return _merge_lists(_with_typed_base(values))
    if _are_both(int, values) and adds_counts and key.endswith("_count"):
        counts = _with_typed_base(values)
        return max(counts.remote + counts.local - counts.base, 0)
    # A value beats a deletion, and then a null.
    for nothing in (_ABSENT, None):
        if remote is nothing:
            return local
        if local is nothing:
            return remote
    return _choose(key, values)


def _are_both(kind: type, values: Three[Any]) -> bool:
    # Not `isinstance`, to which a bool is an int.
    return type(values.remote) is kind and type(values.local) is kind


def _with_typed_base(values: Three[Any]) -> Three[Any]:
    """Take a base of another type than the sides' as an empty one of theirs: `{}`, `[]` or 0."""
    kind = type(values.remote)
    return values if type(values.base) is kind else values._replace(base=kind())


def _merge_objects(objects: Three[dict[str, Any]], adds_counts: bool) -> dict[str, Any]:
    merged = {}
    for key in objects.remote | objects.local:
        values = Three(*(version.get(key, _ABSENT) for version in objects))
        value = _merge_value(key, values, adds_counts)
        if value is not _ABSENT:
            merged[key] = value
    return merged


def _merge_lists(lists: Three[list[Any]]) -> list[Any]:
    """Merge lists as sets. The result is sorted if every version was."""
    spelled = lists.map(_spell_members)
    merged = merge_sets(Three(*spelled))
    if all(version == sorted(version) for version in spelled):
        merged.sort()
    return [json.loads(member) for member in merged]


def _spell_members(values: list[Any]) -> list[str]:
    """Return each distinct value as JSON, which can be hashed and sorted whatever the value is."""
    return list(dict.fromkeys(json.dumps(value, sort_keys=True) for value in values))


def _choose(key: str, values: Three[Any]) -> Any:
    """Pick one of two plain values. With no rule the local one wins, since the remote's is in history."""
    remote, local = values.sides
    if _are_both(str, values) and _DAY.match(remote) and _DAY.match(local):
        marks_a_start = key.endswith("_since") or key == "created_at"
        return min(remote, local) if marks_a_start else max(remote, local)
    if key == "state" and remote in _SKILL_STATES and local in _SKILL_STATES:
        return max(remote, local, key=_SKILL_STATES.index)
    if _are_both(bool, values) or (key == "format" and _are_both(int, values)):
        return max(remote, local)
    return local
