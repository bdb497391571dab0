"""Merging one block, where what the two sides did to it can both hold."""

import re
from collections import Counter
from datetime import date

from memgit.formats.dates import ISO_DAY, read_iso_day
from memgit.formats.entries import child_spans, format_entry, marker_of, read_stamp, with_raw
from memgit.formats.text import split_lines
from memgit.formats.watermark import read_date_line
from memgit.merge.lines import Lines, merge_front_matter, weave
from memgit.merge.sides import Three, merge_sets
from memgit.model import Entry, Kind


def raw_of(source: str) -> str:
    """Return a block's lines as `Block.raw` has them: joined by LF, with none at the end."""
    return source.replace("\r\n", "\n").removesuffix("\n")


def merge_entry(entries: Three[Entry | None]) -> list[Entry] | None:
    """Return the merged entry, none if it is deleted, or None for a conflict."""
    base, remote, local = entries
    raws = entries.map(lambda entry: entry.raw if entry else None)
    if not raws.is_disputed:
        changed = remote if raws.local == raws.base else local
        return [changed] if changed else []
    if remote and local and remote.id == local.id:
        return [merge_same_words(base, remote, local)]

    ids = entries.map(lambda entry: entry.id if entry else None)
    if not ids.is_disputed:
        # One side only retagged or restamped what the other reworded or deleted.
        changed = remote if ids.local == ids.base else local
        return [changed] if changed else []

    if base and remote and local and base.kind is remote.kind is local.kind:
        lines = _merge_inside(base, raws.map(lambda raw: split_lines(f"{raw}\n")))
        return None if lines is None else [with_raw(remote, raw_of(lines))]
    return None


def merge_structure(kind: Kind, sources: Three[str | None]) -> str | None:
    """Take lines with their endings. Return the merged lines, or None for a conflict."""
    base, remote, local = sources
    if not remote or not local:
        if kind is Kind.FRONT_MATTER:
            return None
        return remote or local
    if kind is Kind.STAMP:
        return max(remote, local, key=_day_of_stamp)
    if kind is Kind.FRONT_MATTER:
        return merge_front_matter(Three(base or "", remote, local))
    # What both sides added under one key differs only in case or spacing.
    return None if base else remote


def _day_of_stamp(line: str) -> date:
    """The line may have been written by hand, without the stars or with a remark."""
    day = read_date_line(raw_of(line))
    if day is None and (found := re.search(ISO_DAY, line)):
        day = read_iso_day(found[0])
    return day or date.min


def merge_same_words(base: Entry | None, remote: Entry, local: Entry) -> Entry:
    """Return the entry with both sides' tags and one date, as a side wrote it if one has just those."""
    tags = merge_sets(Three(base.sources if base else (), remote.sources, local.sources))
    day = _merge_days(base, remote, local)
    for entry in (remote, local):
        if set(entry.sources) == set(tags) and read_stamp(entry.text).day == day:
            return entry
    stamp = read_stamp(remote.text)
    text = remote.text if stamp.day == day else str(stamp._replace(day=day))
    return with_raw(remote, format_entry(text, remote.kind, tags, marker_of(remote.raw)))


def _merge_days(base: Entry | None, remote: Entry, local: Entry) -> date | None:
    """Words that both sides wrote keep the earlier date. Old words that both bumped keep the later."""
    days = Three(base, remote, local).map(lambda entry: read_stamp(entry.text).day if entry else None)
    if not days.is_disputed:
        return days.changed
    known_days = [day for day in days.sides if day]
    if base and base.id == remote.id:
        return max(known_days)
    return min(known_days)


def _merge_inside(base: Entry, lines: Three[Lines]) -> str | None:
    """Merge inside an entry where each side only added lines, or changed different children of its list."""
    children = _one_line_children(base, lines.base)
    for side in lines.sides:
        changed_lines = Counter(lines.base) - Counter(side)
        if not children.issuperset(changed_lines):
            return None

    changed_by_both: Lines = []

    def keep_both(stretch: Three[Lines]) -> Lines:
        changed_by_both.extend(stretch.base)
        return stretch.remote + [line for line in stretch.local if line not in stretch.remote]

    merged = weave(lines, keep_both)
    return None if changed_by_both else "".join(merged)


def _one_line_children(entry: Entry, lines: Lines) -> set[str]:
    children = set()
    for span in child_spans(entry.raw):
        is_entry_itself = span.start == 0 and entry.kind is Kind.BULLET
        if len(span) == 1 and not is_entry_itself:
            children.add(lines[span.start])
    return children
