"""Comparing lines, and taking one change out of text that has changed again since."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

# Past this, lines that recur often cannot start a match, or comparing takes minutes.
_MAX_EXACT_LINES = 2000


class Opcode(NamedTuple):
    """The lines at `old` in one text became those at `new` in the other."""

    is_equal: bool
    old: range
    new: range


def diff_lines(old: Sequence[str], new: Sequence[str]) -> list[Opcode]:
    """Return opcodes that cover both texts, in order."""
    # Set the common start aside, or an appended section that ends like an old one may be matched with it.
    common = _count_common_start(old, new)
    is_long = len(new) - common > _MAX_EXACT_LINES
    matcher = SequenceMatcher(None, old[common:], new[common:], autojunk=is_long)

    opcodes = [Opcode(True, range(common), range(common))]
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        old_span = range(common + old_start, common + old_end)
        new_span = range(common + new_start, common + new_end)
        opcodes.append(Opcode(tag == "equal", old_span, new_span))
    return opcodes


def _count_common_start(old: Sequence[str], new: Sequence[str]) -> int:
    count = 0
    for old_line, new_line in zip(old, new, strict=False):
        if old_line != new_line:
            break
        count += 1
    return count


def revert_lines(before: Sequence[str], after: Sequence[str], current: Sequence[str]) -> list[str] | None:
    """Undo `before` -> `after` in `current`. Return None if a line that it wrote has changed since."""
    current_index = _follow_lines(after, current)
    reverted = list(current)
    # From the bottom up, so that no edit shifts the lines of the next.
    for opcode in reversed(diff_lines(before, after)):
        if opcode.is_equal:
            continue
        written = opcode.new
        if any(index not in current_index for index in written):
            return None
        for index in reversed(written):
            del reverted[current_index[index]]
        at = current_index[written.start] if written else _below_last_survivor(current_index, written.start)
        reverted[at:at] = before[opcode.old.start : opcode.old.stop]
    return reverted


def _follow_lines(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """Map the index of each line that is unchanged to its index in `new`."""
    indexes: dict[int, int] = {}
    for opcode in diff_lines(old, new):
        if opcode.is_equal:
            indexes.update(zip(opcode.old, opcode.new, strict=True))
    return indexes


def _below_last_survivor(current_index: Mapping[int, int], end: int) -> int:
    """Return the place just below the nearest line above `end` that is still there."""
    for index in reversed(range(end)):
        if index in current_index:
            return current_index[index] + 1
    return 0


def revert_keys(before: Mapping[str, Any], after: Mapping[str, Any], current: Mapping[str, Any]) -> dict[str, Any]:
    """Undo `before` -> `after` in `current`, for each key that has not changed again."""
    reverted = dict(current)
    for key in before.keys() | after.keys():
        if before.get(key) == after.get(key) or after.get(key) != current.get(key):
            continue
        if key in before:
            reverted[key] = before[key]
        else:
            del reverted[key]
    return reverted
