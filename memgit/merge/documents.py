"""Merging a file of entries: what becomes of each block, which section it is in, and in what order."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

from memgit.formats.blocks import DELIMITER, Dialect, split_blocks
from memgit.formats.document import parse_document
from memgit.formats.entries import child_spans, format_entry, marker_of, read_entry, read_stamp
from memgit.formats.placement import entry_day, is_newest_first
from memgit.formats.text import split_lines
from memgit.formats.watermark import read_date_line
from memgit.merge.alignment import TOP, Key, Unit, align
from memgit.merge.lines import Lines, merge_front_matter, weave
from memgit.merge.sides import Conflict, Decide, Keep, Three, decode_alike, merge_order, merge_sets
from memgit.model import ENTRY_KINDS, Entry, Kind
from memgit.store.identity import words_of

_LISTED = (Kind.BULLET, Kind.ROW)


def merge_document(
    path: str, versions: Three[bytes | None], dialect: Dialect, decide: Decide, replaces: Mapping[str, str]
) -> bytes | None:
    """Return the merged file, or None if it would not read back as the merged entries."""
    texts, encoding = decode_alike(versions)
    documents = texts.map(lambda text: parse_document(path, text.encode("utf-8", "surrogateescape"), dialect))
    merge = _Merge(path, align(documents, replaces), encoding.newline, decide)
    sources = [(key, source) for key in merge.order() for source in merge.sources[key]]
    expected = Counter(
        read_entry(_raw(source), kind)[0] for key, source in sources if (kind := merge.unit(key).kind) in ENTRY_KINDS
    )
    ending = _merge_ending(texts)
    for is_spaced in (False, True):
        if dialect is Dialect.DELIMITED:
            text = f"{encoding.newline}{DELIMITER}{encoding.newline}".join(source.strip() for _, source in sources)
        else:
            text = merge.spell(sources, is_spaced)
        text = text.rstrip("\r\n") + ending if text else ""
        blocks = split_blocks(text, dialect, path)
        if Counter(read_entry(b.raw, b.kind)[0] for b in blocks if b.kind in ENTRY_KINDS) == expected:
            return encoding.encode(text, path)
    return None


class _Merge:
    def __init__(self, path: str, units: Three[dict[Key, Unit]], newline: str, decide: Decide) -> None:
        self._path = path
        self._units = units
        self._newline = newline
        self._decide = decide
        self.sources = {key: found for key in {**units.remote, **units.local} if (found := self._merge_unit(key))}
        """The lines that each key ends up as: one block, or two if both versions are kept."""
        self._drop_repeats()
        self._restore_containers()

    def unit(self, key: Key) -> Unit:
        """Return the unit from the side that says where it goes: the one that moved it, if any did."""
        base, remote, local = self._versions(key)
        unit = local if base and remote and local and remote.section == base.section != local.section else remote
        return unit or self._units.local[key]

    def order(self) -> list[Key]:
        members: dict[Key, set[Key]] = defaultdict(set)
        for key in self.sources:
            unit = self.unit(key)
            members[None if unit.kind is Kind.HEADING else unit.section].add(key)
        lists = self._units.map(_by_section)
        ordered = []
        for section in [TOP, *merge_order(lists.map(lambda found: found[None]), members[None], self._follows)]:
            ordered += [] if section == TOP else [section]
            ordered += merge_order(Three(*(found[section] for found in lists)), members[section], self._follows)
        return ordered

    def spell(self, sources: Sequence[tuple[Key, str]], is_spaced: bool) -> str:
        """Join the blocks. With `is_spaced`, blocks that no side had together get a blank line between."""
        parts = []
        previous: Key = None
        for key, source in sources:
            parts += [self._gap(previous, key, is_spaced), source]
            previous = key
        return "".join(parts)

    def _versions(self, key: Key) -> Three[Unit | None]:
        return self._units.map(lambda units: units.get(key))

    def _source(self, unit: Unit | None) -> str | None:
        return unit.block.source + self._newline * (not unit.block.source.endswith("\n")) if unit else None

    def _merge_unit(self, key: Key) -> list[str]:
        units = self._versions(key)
        sources = units.map(self._source)
        if not sources.is_disputed:
            return [sources.changed] if sources.changed else []
        entries = units.map(lambda unit: unit.entry if unit else None)
        is_entry = any(entries)
        merged = self._merge_entry(entries, sources) if is_entry else _merge_structure(self.unit(key).kind, sources)
        if merged is not None:
            return [merged] if merged else []
        keep = self._decide(
            Conflict(self._path, sources, entries if is_entry else None, is_entry or None in sources[1:])
        )
        if keep is Keep.BOTH:
            return [source for source in sources[1:] if source]
        kept = sources.remote if keep is Keep.REMOTE else sources.local
        return [kept] if kept else []

    def _merge_entry(self, entries: Three[Entry | None], sources: Three[str | None]) -> str | None:
        """Return the entry's lines, "" if it is deleted, or None if the sides disagree on what it says."""
        base, remote, local = entries
        ids = entries.map(lambda entry: entry.id if entry else None)
        if remote and local and remote.id == local.id:
            raw = _merge_twins(base, remote, local)
            return sources.remote if raw == remote.raw else (raw + "\n").replace("\n", self._newline)
        if not ids.is_disputed:
            # One side only retagged or restamped what the other reworded or deleted.
            return (sources.remote if ids.local == ids.base else sources.local) or ""
        if base and remote and local and base.kind is remote.kind is local.kind:
            return _merge_parts(base, sources.map(lambda source: split_lines(source or "")))
        return None

    def _drop_repeats(self) -> None:
        """One side may have reworded an entry into the very text that the other added."""
        remote, local = (Counter(words_of(u.entry) for u in side.values() if u.entry) for side in self._units[1:])
        room = remote | local
        for key, sources in list(self.sources.items()):
            if (kind := self.unit(key).kind) in ENTRY_KINDS and len(sources) == 1:
                entry_id = read_entry(_raw(sources[0]), kind)[0]
                if room.get(entry_id) == 0:
                    del self.sources[key]
                elif entry_id in room:
                    room[entry_id] -= 1

    def _restore_containers(self) -> None:
        """Bring back a heading or table header that one side deleted while the other added under it."""
        for key in list(self.sources):
            unit = self.unit(key)
            for container in (unit.header, unit.parent) if unit.kind is not Kind.HEADING else ():
                if container and container.key not in self.sources:
                    self.sources[container.key] = [self._source(container) or ""]

    def _follows(self, key: Key, other_key: Key) -> bool:
        """Whether a block goes after one that the other side put at the same place."""
        unit, other = self.unit(key), self.unit(other_key)
        if unit.kind is Kind.HEADING:
            return other.block.level >= unit.block.level
        if unit.kind in (Kind.FRONT_MATTER, Kind.STAMP):
            return other.kind is Kind.FRONT_MATTER
        if unit.entry and other.entry and unit.kind is other.kind is Kind.ROW:
            below = [row.entry for row in (unit, unit.after) if row and row.entry and row.kind is Kind.ROW]
            is_newer = (entry_day(unit.entry) or date.min) > (entry_day(other.entry) or date.max)
            return not (is_newer and is_newest_first(below))
        continues = unit.before and unit.before.kind in (unit.kind, Kind.TABLE_HEADER) and unit.kind in _LISTED
        return other.kind is unit.kind or not continues

    def _gap(self, previous: Key, key: Key, is_spaced: bool) -> str:
        """Return the blank lines between two blocks: those a side has there, else those between their like."""
        versions = self._versions(key)
        gaps = versions.map(lambda u: u.gap if u and (u.before and u.before.key) == previous else None)
        if gaps.remote is not None or gaps.local is not None:
            return next(gap for gap in (gaps.changed, gaps.remote, gaps.local) if gap is not None)
        if previous is None:
            return ""
        unit, above = self.unit(key), self.unit(previous)
        if unit.kind is Kind.RECORD or (unit.kind is Kind.ROW and above.kind in (Kind.ROW, Kind.TABLE_HEADER)):
            return ""
        if is_spaced:
            return self._newline
        for model in (unit, above.after, above, unit.after):
            if model and model.before and (model.before.kind, model.kind) == (above.kind, unit.kind):
                return model.gap
        return "" if unit.kind is above.kind is Kind.BULLET else self._newline


def _merge_ending(texts: Three[str]) -> str:
    """Return the line ends that close the file. A side that emptied it has no say in them."""
    base, remote, local = texts.map(lambda text: found[0] if (found := re.search(r"(?:\r?\n)*\Z", text[-200:])) else "")
    return Three(base, remote if texts.remote else base, local if texts.local else base).changed


def _raw(source: str) -> str:
    return source.replace("\r\n", "\n").removesuffix("\n")


def _by_section(units: Mapping[Key, Unit]) -> dict[Key, list[Key]]:
    """List the keys in each section, and the headings themselves under None."""
    found: dict[Key, list[Key]] = defaultdict(list)
    for key, unit in units.items():
        found[None if unit.kind is Kind.HEADING else unit.section].append(key)
    return found


def _merge_structure(kind: Kind, sources: Three[str | None]) -> str | None:
    base, remote, local = sources
    if not remote or not local:
        return None if kind is Kind.FRONT_MATTER else remote or local
    if kind is Kind.STAMP:
        return max(remote, local, key=lambda line: read_date_line(_raw(line)) or date.min)
    if kind is Kind.FRONT_MATTER:
        return merge_front_matter(Three(base or "", remote, local))
    # What both sides added under one key differs only in case or spacing.
    return None if base else remote


def _merge_twins(base: Entry | None, remote: Entry, local: Entry) -> str:
    """The same words on both sides get both sides' tags, and the earlier date unless new evidence bumped it."""
    tags = merge_sets(Three(base.sources if base else (), remote.sources, local.sources))
    days = Three(base, remote, local).map(lambda entry: read_stamp(entry.text).day if entry else None)
    dated = [day for day in days[1:] if day]
    day = (max if base and base.id == remote.id else min)(dated, default=None) if days.is_disputed else days.changed
    for entry in (remote, local):
        if set(entry.sources) == set(tags) and read_stamp(entry.text).day == day:
            return entry.raw
    stamp = read_stamp(remote.text)
    text = remote.text if stamp.day == day else str(replace(stamp, day=day))
    return format_entry(text, remote.kind, tags, marker_of(remote.raw))


def _merge_parts(base: Entry, lines: Three[Lines]) -> str | None:
    """Merge inside an entry where each side only added lines, or changed different items of its list."""
    items = [span for span in child_spans(base.raw) if span.start or base.kind is not Kind.BULLET]
    starts = {lines.base[span.start] for span in items if len(span) == 1}
    if any(line not in starts for side in lines[1:] for line in Counter(lines.base) - Counter(side)):
        return None
    clashes = []

    def settle(stretch: Three[Lines]) -> Lines:
        clashes.extend(stretch.base)
        return stretch.remote + [line for line in stretch.local if line not in stretch.remote]

    merged = weave(lines, settle)
    return None if clashes else "".join(merged)
