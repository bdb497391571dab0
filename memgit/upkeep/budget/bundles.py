"""Bundles: the entries that move together or not at all, since one of them would mean something else alone."""

import re
from dataclasses import dataclass
from itertools import takewhile

from memgit.formats.document import Document
from memgit.formats.entries import FENCE, is_protected
from memgit.formats.placement import entry_day
from memgit.formats.trails import Section, one_line, read_sections
from memgit.model import ENTRY_KINDS, Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.store.records import is_dated_record
from memgit.text.cautions import is_qualified
from memgit.upkeep.budget.pointers import is_overflow_pointer

_CONTINUES = lazy_pattern(
    r"\W*(?:but|however|then|otherwise|except|unless|afterwards|instead|also|(?:the )?same|ditto|(?:do )?(?:this|that)"
    r"|these|those|it)\b|\W*(?:但|不[過过]|然[後后]|否[則则]|ただし)",
    re.IGNORECASE,
)
_OF_WHAT_FOLLOWS = lazy_pattern(
    r"\b(?:below(?! ?[\d$€£])|the following|these|(?:all|none|each) of them)\b|以下|下列|[這这]些", re.IGNORECASE
)
_OF_WHAT_PRECEDES = lazy_pattern(
    r"\b(?:above(?! ?[\d$€£])|(?:all|none|each|both) of (?:these|those|them|this))\b|^\W*(?:these|those)\b|以上|上述",
    re.IGNORECASE,
)
# A longer paragraph above a list is a note of its own.
_MAX_CONDITION_CHARS = 200
# A longer list is not moved as one, lest a whole index leave for the sake of a line.
_MAX_GOVERNED_ENTRIES = 8
_LISTED = (Kind.BULLET, Kind.ROW)


@dataclass(frozen=True, eq=False)
class Bundle:
    """Most are one entry. Others are a procedure, a command with its explanation, or a list with its condition."""

    section: Section
    entries: tuple[Entry, ...]
    remarks: tuple[Entry, ...] = ()
    """What is said of the whole of its long list. That stays with the list, and is repeated where the bundle goes."""

    @property
    def first(self) -> Entry:
        return self.entries[0]

    @property
    def is_listed(self) -> bool:
        """Whether it is one bullet or row among others, which can join any list or table like its own."""
        return len(self.entries) == 1 and self.first.kind in _LISTED and not _is_step(self.first)

    @property
    def place(self) -> tuple[str, ...]:
        """Its trail, and then its remarks or the "Mail:" above its list, which become a heading where it goes."""
        said = dict.fromkeys([self.first.lead_in, *(remark.text for remark in self.remarks)])
        heading = " ".join(one_line(words).strip("*_:：> ") for words in said if words)
        return (*self.section.trail, heading) if heading else self.section.trail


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
        for group in groups:
            bundles += _split_long_list(section, group) or [Bundle(section, tuple(group))]
    return bundles


def _split_long_list(section: Section, group: list[Entry]) -> list[Bundle]:
    """Return the parts of a list with remarks, if it is too long to move as one or has an entry that cannot move."""
    remarks = tuple(entry for entry in group if entry.kind is Kind.PARAGRAPH)
    listed = [entry for entry in group if entry.kind is not Kind.PARAGRAPH]
    if not remarks or any(map(_is_code, remarks)) or any(map(_is_step, listed)):
        return []
    if len(listed) <= _MAX_GOVERNED_ENTRIES and not any(map(is_protected, group)):
        return []
    return [Bundle(section, tuple(part), remarks) for part in _group(listed)]


def _group(entries: list[Entry]) -> list[list[Entry]]:
    groups: list[list[Entry]] = []
    for position, entry in enumerate(entries):
        following = entries[position + 1] if position + 1 < len(entries) else None
        if following and _only_heads_list(entry, following):
            groups.append([])
        elif count := _count_governed(entry, groups):
            governed = [member for group in groups[-count:] for member in group]
            groups[-count:] = [[*governed, entry]]
        elif groups and groups[-1] and _belongs_with(entry, groups[-1]):
            groups[-1].append(entry)
        else:
            groups.append([entry])
    return [group for group in groups if group]


def _count_governed(entry: Entry, groups: list[list[Entry]]) -> int:
    """Return how many of the last `groups` are the list that a remark such as "None of these is in use" is about."""
    if entry.kind is not Kind.PARAGRAPH or _is_code(entry) or not _OF_WHAT_PRECEDES.search(entry.text):
        return 0
    if len(entry.text) > _MAX_CONDITION_CHARS or _introduces(entry):
        return 0
    listed = takewhile(lambda group: group and _can_be_governed(group[-1]), reversed(groups))
    return len(list(listed))


def _can_be_governed(entry: Entry) -> bool:
    """A remark beside a ledger is about its upkeep, and each row stands by itself."""
    return entry.kind is Kind.BULLET or (entry.kind is Kind.ROW and not is_dated_record(entry))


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
    remark = prose[-1].text
    is_condition = len(remark) <= _MAX_CONDITION_CHARS and is_qualified(remark)
    governs = is_condition or bool(_OF_WHAT_FOLLOWS.search(remark[-_MAX_CONDITION_CHARS:]))
    return _introduces(prose[-1]) or (governs and _can_be_governed(entry))


def _introduces(entry: Entry) -> bool:
    return entry.kind is Kind.PARAGRAPH and entry.text.rstrip("*_").endswith((":", "："))


def _is_code(entry: Entry) -> bool:
    return entry.kind is Kind.PARAGRAPH and bool(FENCE.match(entry.raw) or entry.raw.startswith(("    ", "\t")))


def _is_numbered(entry: Entry) -> bool:
    return entry.kind is Kind.BULLET and entry.raw.lstrip()[:1].isdigit()


def _is_step(entry: Entry) -> bool:
    """An undated, unsourced numbered list is a procedure or a ranking, where the first is not the oldest."""
    return _is_numbered(entry) and not entry.sources and not entry_day(entry)
