"""Bundles: the entries that move together or not at all, since one of them would mean something else alone."""

import re
from dataclasses import dataclass

from memgit.formats.document import Document
from memgit.formats.entries import FENCE
from memgit.formats.placement import entry_day
from memgit.formats.trails import Section, one_line, read_sections
from memgit.model import ENTRY_KINDS, Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.text.cautions import is_qualified
from memgit.upkeep.budget.pointers import is_overflow_pointer

_CONTINUES = lazy_pattern(
    r"\W*(?:but|however|then|otherwise|except|unless|afterwards|instead|also|(?:the )?same|ditto|(?:do )?(?:this|that)"
    r"|these|those|it)\b|\W*(?:但|不[過过]|然[後后]|否[則则]|ただし)",
    re.IGNORECASE,
)
# A longer paragraph above a list is a note of its own.
_MAX_CONDITION_CHARS = 200
_LISTED = (Kind.BULLET, Kind.ROW)


@dataclass(frozen=True, eq=False)
class Bundle:
    """Most are one entry. Others are a procedure, a command with its explanation, or a list with its condition."""

    section: Section
    entries: tuple[Entry, ...]

    @property
    def first(self) -> Entry:
        return self.entries[0]

    @property
    def is_listed(self) -> bool:
        """Whether it is one bullet or row among others, which can join any list or table like its own."""
        return len(self.entries) == 1 and self.first.kind in _LISTED and not _is_step(self.first)

    @property
    def place(self) -> tuple[str, ...]:
        """Its trail, and then the "Mail:" that heads its list, which becomes a heading where the bundle goes."""
        if not self.first.lead_in:
            return self.section.trail
        return (*self.section.trail, one_line(self.first.lead_in).strip("*_:： "))


def read_bundles(document: Document, *, with_pointers: bool) -> list[Bundle]:
    """Return all that could move, in order. A line that heads a list stays for as long as the list does.

    So does a pointer. `with_pointers`, those of a section that has nothing else are a bundle.
    """
    by_line = {entry.line: entry for entry in document.entries}
    bundles = []
    for section in read_sections(document):
        blocks = [document.blocks[index] for index in section.span]
        entries = [by_line[block.line] for block in blocks if block.kind in ENTRY_KINDS]
        groups = _group([entry for entry in entries if not is_overflow_pointer(entry)])
        if with_pointers and section.trail and entries and not groups:
            groups = [entries]
        bundles += [Bundle(section, tuple(group)) for group in groups]
    return bundles


def _group(entries: list[Entry]) -> list[list[Entry]]:
    groups: list[list[Entry]] = []
    for position, entry in enumerate(entries):
        following = entries[position + 1] if position + 1 < len(entries) else None
        if following and _only_heads_list(entry, following):
            groups.append([])
        elif groups and groups[-1] and _belongs_with(entry, groups[-1]):
            groups[-1].append(entry)
        else:
            groups.append([entry])
    return [group for group in groups if group]


def _only_heads_list(entry: Entry, following: Entry) -> bool:
    return entry.kind is Kind.PARAGRAPH and following.lead_in == entry.text and not _is_step(following)


def _belongs_with(entry: Entry, group: list[Entry]) -> bool:
    previous = group[-1]
    if _is_code(entry) or (entry.kind is not Kind.ROW and _CONTINUES.match(entry.text)):
        return True
    if _is_numbered(entry) and any(map(_is_numbered, group)):
        return _is_step(entry) or any(map(_is_step, group))
    if entry.kind is Kind.PARAGRAPH:
        qualifies_order = (_is_code(previous) or _is_step(previous)) and is_qualified(entry.text)
        return qualifies_order or _introduces(previous)
    prose = [member for member in group if member.kind is Kind.PARAGRAPH and not _is_code(member)]
    if not prose:
        return False
    # "These hold only on staging." governs every entry of the list below it.
    is_condition = len(prose[-1].text) <= _MAX_CONDITION_CHARS and is_qualified(prose[-1].text)
    return _introduces(prose[-1]) or (entry.kind is Kind.BULLET and is_condition)


def _introduces(entry: Entry) -> bool:
    return entry.kind is Kind.PARAGRAPH and entry.text.rstrip("*_").endswith((":", "："))


def _is_code(entry: Entry) -> bool:
    return entry.kind is Kind.PARAGRAPH and bool(FENCE.match(entry.raw) or entry.raw.startswith(("    ", "\t")))


def _is_numbered(entry: Entry) -> bool:
    return entry.kind is Kind.BULLET and entry.raw.lstrip()[:1].isdigit()


def _is_step(entry: Entry) -> bool:
    """An undated, unsourced numbered list is a procedure or a ranking, where the first is not the oldest."""
    return _is_numbered(entry) and not entry.sources and not entry_day(entry)
