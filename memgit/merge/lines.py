"""Merging text by its lines: in general, as a set of lines, and as the fields of front matter."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from memgit.formats.text import split_lines
from memgit.merge.patching import diff_lines
from memgit.merge.sides import Three, merge_order, merge_sets, numbered
from memgit.patterns import lazy_pattern

Lines = list[str]

_FIELD = lazy_pattern(r"[ \t]*[\w-]+:")
# A field that holds only a day or a time, as in `updated: "2026-01-05T09:00Z"`.
_DATED_FIELD = lazy_pattern(r"[ \t]*[\w-]+:[ \t]*[\"']?\d{4}-\d\d-\d\d[\d:.T Z+-]*+[\"']?\s*")


class _Hunk(NamedTuple):
    """One side's `lines` stand where the base had those from `start` to `end`."""

    start: int
    end: int
    lines: Lines
    is_local: bool


def weave(versions: Three[Lines], settle: Callable[[Three[Lines]], Lines]) -> Lines:
    """Apply both sides' changes to the base. `settle` gets each stretch that both changed or added to.

    Unlike in git, changes to neighbouring lines do not collide.
    """
    base = versions.base
    hunks = _hunks(base, versions.remote, is_local=False) + _hunks(base, versions.local, is_local=True)
    merged: Lines = []
    done = 0
    for span, group in _overlapping(hunks):
        stretch = Three(
            base=base[span.start : span.stop],
            remote=_patched(base, span, [hunk for hunk in group if not hunk.is_local]),
            local=_patched(base, span, [hunk for hunk in group if hunk.is_local]),
        )
        merged += base[done : span.start]
        merged += settle(stretch) if stretch.is_disputed else stretch.changed
        done = span.stop
    return merged + base[done:]


def _hunks(base: Lines, side: Lines, *, is_local: bool) -> list[_Hunk]:
    hunks = []
    for opcode in diff_lines(base, side):
        if not opcode.is_equal:
            hunks.append(_Hunk(opcode.old.start, opcode.old.stop, side[opcode.new.start : opcode.new.stop], is_local))
    return hunks


def _overlapping(hunks: Iterable[_Hunk]) -> Iterator[tuple[range, list[_Hunk]]]:
    """Group the hunks that share lines of the base or insert at one place, each group with the lines it spans."""
    waiting = deque(sorted(hunks))
    while waiting:
        first = waiting.popleft()
        group = [first]
        end = first.end
        while waiting and (waiting[0].start < end or waiting[0].end == first.start):
            hunk = waiting.popleft()
            group.append(hunk)
            end = max(end, hunk.end)
        yield range(first.start, end), group


def _patched(base: Lines, span: range, hunks: Iterable[_Hunk]) -> Lines:
    lines: Lines = []
    done = span.start
    for hunk in hunks:
        lines += base[done : hunk.start] + hunk.lines
        done = hunk.end
    return lines + base[done : span.stop]


def ended_lines(text: str, newline: str) -> Lines:
    """Split a text into lines, and give the last one the ending that it may lack."""
    if text and not text.endswith("\n"):
        text += newline
    return split_lines(text)


def merge_line_set(texts: Three[str], newline: str) -> str:
    """Merge a file whose every line stands alone, such as a queue."""
    merged = merge_sets(texts.map(lambda text: numbered(ended_lines(text, newline))))
    return "".join(line for line, _ in merged)


def merge_front_matter(texts: Three[str]) -> str | None:
    """Merge by field, taking the later of two dates. Return None if the sides disagree on another value."""
    fields = texts.map(_split_fields)
    merged = {}
    for key in fields.remote | fields.local:
        values = Three(*(version.get(key, "") for version in fields))
        if not values.is_disputed:
            value = values.changed
        elif all(map(_DATED_FIELD.fullmatch, values.sides)):
            value = max(values.sides)
        else:
            return None
        if value:
            merged[key] = value
    return "".join(merged[key] for key in merge_order(fields.map(list), merged))


def _split_fields(text: str) -> dict[tuple[str, int], str]:
    """Map each field's numbered name to its lines. The rules that open and close front matter count as fields."""
    names: list[str] = []
    chunks: list[str] = []
    for line in split_lines(text):
        if field := _FIELD.match(line):
            names.append(field[0])
            chunks.append(line)
        elif not chunks or line.rstrip() in ("---", "..."):
            names.append("---")
            chunks.append(line)
        else:
            chunks[-1] += line
    return dict(zip(numbered(names), chunks, strict=True))
