"""Merging text that is not a list of entries: logs, archives, queues and front matter."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date
from typing import NamedTuple

from memgit.formats.archives import split_archive
from memgit.formats.blocks import front_matter_length
from memgit.formats.dates import ISO_DAY
from memgit.formats.entries import MARKER
from memgit.formats.logs import HEADING, Log, split_sections
from memgit.formats.text import split_lines
from memgit.merge.patching import diff_lines
from memgit.merge.sides import Conflict, Decide, Keep, Three, merge_order, merge_sets, numbered
from memgit.patterns import lazy_pattern

Lines = list[str]

_FIELD = lazy_pattern(r"[ \t]*[\w-]+:")
_DATED_FIELD = lazy_pattern(rf"[ \t]*[\w-]+:[ \t]*[\"']?{ISO_DAY}[\d:.T Z+-]*+[\"']?\s*")


class _Hunk(NamedTuple):
    """One side's `lines` stand where the base had those from `start` to `end`."""

    start: int
    end: int
    lines: Lines
    is_local: bool


def weave(sides: Three[Lines], settle: Callable[[Three[Lines]], Lines]) -> Lines:
    """Apply both sides' changes to the base. `settle` gets each stretch that both changed or added to.

    Unlike in git, changes to neighbouring lines do not collide.
    """
    hunks = sorted([*_hunks(sides.base, sides.remote, False), *_hunks(sides.base, sides.local, True)])
    merged: Lines = []
    done = 0
    while hunks:
        group = [hunks.pop(0)]
        start, end = group[0][:2]
        while hunks and (hunks[0].start < end or hunks[0].end == start):
            group.append(hunks.pop(0))
            end = max(end, group[-1].end)
        remote, local = (_patched(sides.base, start, end, group, is_local) for is_local in (False, True))
        stretch = Three(sides.base[start:end], remote, local)
        merged += sides.base[done:start] + (settle(stretch) if stretch.is_disputed else stretch.changed)
        done = end
    return merged + sides.base[done:]


def merge_log(path: str, texts: Three[str], newline: str, decide: Decide) -> str:
    """Keep the sections that either side appended, each whole, and one that both wrote once."""

    def settle(stretch: Three[Lines]) -> Lines:
        if "".join(stretch.base).strip():
            keep = decide(Conflict(path, stretch.map(lambda lines: "".join(lines) or None)))
            if keep is not Keep.BOTH:
                return stretch.local if keep is Keep.LOCAL else stretch.remote
        return _join_appends(stretch.remote, stretch.local, newline)

    if not texts.is_disputed:
        return texts.changed
    return "".join(weave(texts.map(lambda text: _ended_lines(text, newline)), settle))


def merge_archive(path: str, texts: Three[str], newline: str, decide: Decide) -> str:
    """Merge each day as the log it was."""
    days = texts.map(lambda text: _archived_days(path, text, newline))
    merged = {}
    for key in {**days.remote, **days.local}:
        versions = Three(*(found.get(key, "") for found in days))
        # Without its marker, the rest of a day that one side dropped would join the day before.
        if versions.is_disputed and not (versions.remote and versions.local):
            merged[key] = versions.remote or versions.local
        elif text := merge_log(path, versions, newline, decide):
            merged[key] = text
    order = merge_order(days.map(list), merged, lambda key, other: other < key)
    return newline.join(merged[key] for key in order)


def merge_line_set(texts: Three[str], newline: str) -> str:
    """For a file whose every line stands alone, such as a queue."""
    return "".join(line for line, _ in merge_sets(texts.map(lambda text: numbered(_ended_lines(text, newline)))))


def merge_front_matter(texts: Three[str]) -> str | None:
    """Merge by field, taking the later of two dates. Return None if the sides disagree on another value."""
    fields = texts.map(_fields)
    merged = {}
    for key in {**fields.remote, **fields.local}:
        values = Three(*(found.get(key, "") for found in fields))
        if values.is_disputed and not all(map(_DATED_FIELD.fullmatch, values[1:])):
            return None
        if value := max(values[1:]) if values.is_disputed else values.changed:
            merged[key] = value
    return "".join(merged[key] for key in merge_order(fields.map(list), merged))


def _hunks(base: Lines, side: Lines, is_local: bool) -> list[_Hunk]:
    return [_Hunk(i, j, side[k:m], is_local) for tag, i, j, k, m in diff_lines(base, side) if tag != "equal"]


def _patched(base: Lines, start: int, end: int, hunks: Sequence[_Hunk], is_local: bool) -> Lines:
    lines: Lines = []
    for hunk in hunks:
        if hunk.is_local == is_local:
            lines += base[start : hunk.start] + hunk.lines
            start = hunk.end
    return lines + base[start:end]


def _ended_lines(text: str, newline: str) -> Lines:
    return split_lines(text + newline if text and not text.endswith("\n") else text)


def _join_appends(remote: Lines, local: Lines, newline: str) -> Lines:
    """Lines above the first new section continue the one before it, so both sides' go first."""
    shorter, longer = sorted((remote, local), key=len)
    if longer[: len(shorter)] == shorter:
        return longer
    (their_lead, *theirs), (our_lead, *ours) = _sections(remote), _sections(local)
    lead = _join_leads(their_lead, our_lead, newline)
    filled = len(_trimmed(their_lead))
    merged = their_lead[:filled] + lead + their_lead[filled:]
    merged += [line for section in theirs for line in section]
    written = Counter("".join(section).rstrip() for section in theirs)
    for section in ours:
        text = "".join(section).rstrip()
        written[text] -= 1
        if written[text] < 0:
            merged += [newline] * bool(merged and merged[-1].strip()) + section
    return merged


def _join_leads(theirs: Lines, ours: Lines, newline: str) -> Lines:
    """Return what `ours` adds. A new file's title and front matter are written once."""
    theirs, ours = _trimmed(theirs), _trimmed(ours)
    if theirs and (skipped := front_matter_length(ours)) and front_matter_length(theirs):
        fields = [line for line in ours[1 : skipped - 1] if line not in theirs]
        ours = [newline] * bool(fields) + fields + ours[skipped:]
    known = {"".join(item).strip() for item in _items(theirs)}
    added = [line for item in _items(ours) if "".join(item).strip() not in known for line in item]
    continues_list = theirs and added and MARKER.match(_items(theirs)[-1][-1]) and MARKER.match("".join(added).strip())
    return _trimmed(added[::-1])[::-1] if continues_list else added


def _items(lines: Lines) -> list[Lines]:
    """Cut at each heading, bullet and paragraph. Blank lines go with what follows them."""
    items: list[Lines] = []
    is_fenced = False
    for line in lines:
        last = items[-1][-1] if items else ""
        opens = (
            not line.strip() or HEADING.match(line) or HEADING.match(last) or (MARKER.match(line) and line[0] != " ")
        )
        if not items or (opens and last.strip() and not is_fenced):
            items.append([])
        items[-1].append(line)
        is_fenced ^= line.startswith(("```", "~~~"))
    return items


def _trimmed(lines: Lines) -> Lines:
    return lines[: max((n + 1 for n, line in enumerate(lines) if line.strip()), default=0)]


def _sections(lines: Lines) -> list[Lines]:
    """Return what comes before the first section, a title included, and then each with its subsections and footer."""
    log = Log(date.min, "", "", "".join(lines).replace("\r\n", "\n"), line=0)
    sections = [section for section in split_sections(log) if section.heading and not section.owner]
    sections[1:] = [section for section in sections[1:] if not section.is_footer]
    if sections and re.match(r"# .*\d{4}", sections[0].text):
        del sections[0]
    starts = [0, *(section.line for section in sections)]
    return [lines[start:end] for start, end in zip(starts, [*starts[1:], len(lines)], strict=True)]


def _archived_days(path: str, text: str, newline: str) -> dict[tuple[str, int], str]:
    lines = _ended_lines(text, newline)
    logs = split_archive(path, text.replace("\r\n", "\n"))
    starts = [0, *(log.line - 2 for log in logs), len(lines)]
    keys = numbered(["", *(log.file for log in logs)])
    return {key: "".join(_trimmed(lines[starts[n] : starts[n + 1]])) for n, key in enumerate(keys)}


def _fields(text: str) -> dict[tuple[str, int], str]:
    names: list[str] = []
    chunks: list[str] = []
    for line in split_lines(text):
        if (name := _FIELD.match(line)) or line.rstrip() in ("---", "...") or not chunks:
            names.append(name[0] if name else "---")
            chunks.append("")
        chunks[-1] += line
    return dict(zip(numbered(names), chunks, strict=True))
