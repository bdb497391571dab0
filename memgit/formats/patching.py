"""Taking one change out of text that has changed again since."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any


def revert_lines(before: Sequence[str], after: Sequence[str], current: Sequence[str]) -> list[str] | None:
    """Undo `before` -> `after` in `current`. Return None if a line that it wrote has changed since."""
    blocks = SequenceMatcher(None, after, current, autojunk=False).get_matching_blocks()
    places = {block.a + n: block.b + n for block in blocks for n in range(block.size)}
    result = list(current)
    opcodes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    for tag, old_start, old_end, start, end in reversed(opcodes):
        if tag == "equal":
            continue
        if any(n not in places for n in range(start, end)):
            return None
        above = next((places[n] + 1 for n in reversed(range(start)) if n in places), 0)
        for n in reversed(range(start, end)):
            del result[places[n]]
        at = places[start] if end > start else above
        result[at:at] = before[old_start:old_end]
    return result


def revert_keys(before: Mapping[str, Any], after: Mapping[str, Any], current: Mapping[str, Any]) -> dict[str, Any]:
    """Undo `before` -> `after` in `current`, for each key that has not changed again."""
    result = dict(current)
    for key in before.keys() | after.keys():
        if before.get(key) != after.get(key) == current.get(key):
            result.pop(key, None)
            result |= {key: before[key]} if key in before else {}
    return result
