"""Giving each block of three versions of a file a key, the same wherever it is the same thing."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from memgit.formats.blocks import Block, Dialect
from memgit.formats.document import Document
from memgit.merge.sides import Three
from memgit.model import Entry, Kind
from memgit.store.identity import words_of
from memgit.text.similarity import match_rewordings, overlap
from memgit.text.subjects import Match, match_subjects
from memgit.text.tokens import terms

Key = Hashable
TOP: Key = "top"
"""The section above the first heading."""

_ONE_OF_A_KIND = (Kind.STAMP, Kind.FRONT_MATTER)
_MIN_OVERLAP_IN_PLACE = 0.3
_HEADING_LEVELS = 6


@dataclass(eq=False)
class Unit:
    """A block with the blank lines above it. `parent` is its heading, and `header` a row's table header."""

    block: Block
    gap: str
    entry: Entry | None
    parent: "Unit | None"
    header: "Unit | None"
    before: "Unit | None"
    after: "Unit | None" = None
    key: Any = None

    @property
    def kind(self) -> Kind:
        return self.block.kind

    @property
    def section(self) -> Key:
        return self.parent.key if self.parent else TOP

    @property
    def name(self) -> Hashable:
        """What it says, without what may change while it stays the same thing."""
        if self.entry:
            return words_of(self.entry)
        if self.kind is Kind.HEADING:
            return self.kind, self.block.title.casefold()
        if self.kind is Kind.TABLE_HEADER:
            return self.kind, "".join(self.block.raw.partition("\n")[0].casefold().split())
        return self.kind, "" if self.kind in _ONE_OF_A_KIND else self.block.raw.strip()

    @property
    def place(self) -> tuple[Hashable, ...]:
        return (*self.parent.place, self.parent.name) if self.parent else ()


def align(documents: Three[Document], replaces: Mapping[str, str]) -> Three[dict[Key, Unit]]:
    """Return each version's units by key, in order. `replaces` gives the id that an entry's id succeeded."""
    base, remote, local = units = documents.map(_cut)
    for number, unit in enumerate(base):
        unit.key = number
    is_prose = documents.base.dialect is not Dialect.JSONL
    for side in (remote, local):
        _match_unchanged(base, side)
        _match_changed(base, side, replaces, is_prose)
    if is_prose:
        _match_rewritten(units)
    for side in (remote, local):
        counts: dict[Hashable, int] = defaultdict(int)
        for unit in side:
            if unit.key is None:
                # An entry that both sides added is one entry wherever each put it. Structure is not.
                name = unit.name if unit.entry or unit.kind in _ONE_OF_A_KIND else (unit.section, unit.name)
                counts[name] += 1
                unit.key = (name, counts[name])
    return units.map(lambda side: {unit.key: unit for unit in side})


def _cut(document: Document) -> list[Unit]:
    entries = {entry.line: entry for entry in document.entries}
    units: list[Unit] = []
    headings: list[Unit] = []
    gap = ""
    for block in document.blocks:
        if block.kind is Kind.BLANK or (document.dialect is Dialect.DELIMITED and block.line not in entries):
            gap += block.source
            continue
        while block.kind is Kind.HEADING and headings and headings[-1].block.level >= block.level:
            headings.pop()
        last = units[-1] if units else None
        header = (last if last.kind is Kind.TABLE_HEADER else last.header) if last and block.kind is Kind.ROW else None
        unit = Unit(block, gap, entries.get(block.line), headings[-1] if headings else None, header, last)
        if last:
            last.after = unit
        units.append(unit)
        headings += [unit] * (block.kind is Kind.HEADING)
        gap = ""
    return units


def _unmatched(base: list[Unit], side: list[Unit]) -> tuple[list[Unit], list[Unit]]:
    taken = {unit.key for unit in side}
    return [unit for unit in base if unit.key not in taken], [unit for unit in side if unit.key is None]


def _match_by(base: list[Unit], side: list[Unit], trait: Callable[[Unit], Hashable]) -> None:
    """Match the units that have the same trait. None is no trait."""
    gone, come = _unmatched(base, side)
    waiting: dict[Hashable, list[Unit]] = defaultdict(list)
    for unit in reversed(gone):
        waiting[trait(unit)].append(unit)
    for unit in come:
        if (found := trait(unit)) is not None and waiting[found]:
            unit.key = waiting[found].pop().key


def _match_unchanged(base: list[Unit], side: list[Unit]) -> None:
    _match_by(base, side, lambda unit: (unit.place, unit.block.raw))
    _match_by(base, side, lambda unit: (unit.place, unit.name))
    _match_by(base, side, lambda unit: unit.name if unit.entry or unit.kind in _ONE_OF_A_KIND else None)


def _match_changed(base: list[Unit], side: list[Unit], replaces: Mapping[str, str], is_prose: bool) -> None:
    gone, come = _unmatched(base, side)
    by_id = {unit.entry.id: unit for unit in gone if unit.entry}
    for unit in come:
        entry_id, seen = unit.entry.id if unit.entry else "", set()
        while entry_id in replaces and entry_id not in by_id and entry_id not in seen:
            seen.add(entry_id)
            entry_id = replaces[entry_id]
        if entry_id in by_id:
            unit.key = by_id.pop(entry_id).key
    old, new = ([(u, u.entry.text) for u in units if u.entry and is_prose] for units in _unmatched(base, side))
    for was, now in match_rewordings([text for _, text in old], [text for _, text in new]):
        new[now][0].key = old[was][0].key
    # A heading or a table header was renamed if the same entry is the first that it still holds.
    shared = {unit.key for unit in side}
    _match_by(base, side, lambda unit: _first_held(unit, shared))
    _match_by(base, side, lambda unit: "title" if unit.block.level == 1 and not unit.before else None)
    # A match gives the blocks below it their section, so each level of heading needs a pass.
    for _ in range(_HEADING_LEVELS):
        _match_by(base, side, lambda u: (u.section, u.name) if not u.entry and u.section is not None else None)


def _first_held(unit: Unit, shared: set[Key]) -> Hashable:
    held = unit.after if unit.kind in (Kind.HEADING, Kind.TABLE_HEADER) else None
    while held and unit in (held.parent, held.header) and held.kind is not Kind.HEADING:
        if held.entry and held.key is not None and held.key in shared:
            return unit.kind, held.key
        held = held.after
    return None


def _match_rewritten(units: Three[list[Unit]]) -> None:
    """If both sides put new text on the same subject where an entry stood, both rewrote it."""
    (their_gone, theirs), (our_gone, ours) = (_unmatched(units.base, side) for side in units[1:])
    gone_here = set(our_gone)
    for old in (unit for unit in their_gone if unit.entry and unit in gone_here):
        heirs = [
            next((new for new in side if new.key is None and _stands_for(old, new)), None) for side in (theirs, ours)
        ]
        if heirs[0] and heirs[1]:
            heirs[0].key = heirs[1].key = old.key


def _stands_for(old: Unit, new: Unit) -> bool:
    if not old.entry or not new.entry or (old.before and old.before.key) != (new.before and new.before.key):
        return False
    if match_subjects(old.entry.text, new.entry.text) is Match.OTHER_KEY:
        return False
    return overlap(terms(old.entry.text), terms(new.entry.text)) >= _MIN_OVERLAP_IN_PLACE
