"""Comparing lines, and taking one change out of text that has changed again since."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from typing import Any

# Past this, lines that recur often cannot start a match, or comparing takes minutes.
_MAX_EXACT_LINES = 2000


def diff_lines(old: Sequence[str], new: Sequence[str]) -> list[tuple[str, int, int, int, int]]:
    """Return the opcodes of `difflib`."""
    # Set the common start aside, or an appended section that ends like an old one may be matched with it.
    same = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))
    codes = SequenceMatcher(None, old[same:], new[same:], autojunk=len(new) - same > _MAX_EXACT_LINES).get_opcodes()
    return [("equal", 0, same, 0, same), *((tag, same + i, same + j, same + k, same + m) for tag, i, j, k, m in codes)]


def revert_lines(before: Sequence[str], after: Sequence[str], current: Sequence[str]) -> list[str] | None:
    """Undo `before` -> `after` in `current`. Return None if a line that it wrote has changed since."""
    unchanged = (code for code in diff_lines(after, current) if code[0] == "equal")
    places = {start + n: place + n for _, start, end, place, _ in unchanged for n in range(end - start)}
    result = list(current)
    for tag, old_start, old_end, start, end in reversed(diff_lines(before, after)):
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
