"""Telling a record of a past event from a claim about now.

"| 2026-01-05 | backup | 4 GB |" stays true however large the next backup is. So a record is never out of date,
and a later one does not contradict it. A date alone makes no record: "4 GB as of 2026-01-05" is a claim about
now, and the stamp in "[2026-01-05] Editor: vim" says only when that was learned.

Today's date plays no part, so a note that opens with a day still to come is a record too.
"""

import posixpath
import re
from datetime import date
from functools import lru_cache

from memgit.formats.dates import DAY_MENTION, find_date, make_day, read_mention
from memgit.formats.entries import read_stamp, split_cells
from memgit.model import Entry, HeadedText, Kind
from memgit.patterns import lazy_pattern
from memgit.text.subjects import bare_text
from memgit.text.tokens import Sort, terms, tokenize, without_fillers
from memgit.text.vocabulary import EVENT_VERBS, LASTING_SETTINGS

_DAY = lazy_pattern(rf"(?<![0-9A-Z])(?:{DAY_MENTION})", re.IGNORECASE | re.VERBOSE)
_AS_OF = lazy_pattern(rf"\bas[ ]of[ ](?:{DAY_MENTION})", re.IGNORECASE | re.VERBOSE)
# What may stand before the date that opens a note: emphasis, a bracket, a check box, "On" or a weekday.
_BEFORE_OPENING_DAY = lazy_pattern(
    r"\W*(?:x\]\W*)?(?:on )?(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+)?", re.IGNORECASE
)
# A time may follow it. Then something sets it apart, or else it is part of a name, as in "May 26 batch".
_AFTER_DAY = lazy_pattern(
    r"(?:[ T]?\d\d?:\d\d(?::\d\d)? ?[A-Z]{0,4})?(?:[*_\]]|\s*[:：,，—–(（]|\s+-\s|\s*$)",
)
# These make a date the age of a state or its limit, and not the day of an event.
_STATE_OR_LIMIT = lazy_pattern(
    r"\b(?:as of|as at|since|until|till|by|before|due|deadlines?|expir\w+|latest|current\w*|updated?|refreshed|last"
    r"|next|upcoming|status|state|estado|stand|état|open|pending|todo|goals?|priorit\w+)\b|截至|更新|状态|狀態|現在|现在",
    re.IGNORECASE,
)
# Under such a title a date says when the list was written, and what it lists is meant to last.
_LASTING_TITLE = lazy_pattern(
    r"\b(?:preferences|profile|settings|rules|conventions|created|revised|modified)\b", re.IGNORECASE
)
# The title of a column that says when a row happened. Others, such as "Expires", hold a date as a value.
_WHEN_COLUMN = lazy_pattern(
    r"\W*(?:date|day|when|time|timestamp|data|fecha|datum|дата|日期|日付|날짜)\W*", re.IGNORECASE
)
_LABEL_END = lazy_pattern(r"[:：](?!\d)")
_CLAUSE_END = lazy_pattern(r"[.;]\s|[。；\n]")

# A note's date is looked for in this much of its start.
_OPENING_CHARS = 120
# The verb of an event is among this many words at the start.
_EVENT_VERB_WORDS = 3


def is_record(entry: Entry) -> bool:
    """Whether it tells what happened on some day: a row of a ledger, or a note of a journal.

    The date may be in its own text, in a heading above it, or in the name of its file.
    """
    return is_dated_record(entry) or _is_dated_place(entry.path, entry.headings or (entry.section,))


def is_dated_record(entry: Entry) -> bool:
    """Whether its own text makes it a record, wherever it stands."""
    if entry.kind is Kind.ROW:
        return _is_ledger_row(entry.text)
    return _is_dated_note(entry.text[:_OPENING_CHARS])


def may_outlast(entry: Entry) -> bool:
    """Whether it may hold beyond its day: it is no record, or a setting such as "Editor: vim" in a dated place."""
    if not is_record(entry):
        return True
    if entry.kind is Kind.ROW or is_dated_record(entry):
        return False
    return names_setting(entry.text)


def names_setting(text: str) -> bool:
    return not terms(bare_text(text)).isdisjoint(LASTING_SETTINGS)


def own_day(entry: Entry, written: date | None) -> date | None:
    """Return the day that an entry gives for itself: in its stamp, after "as of", or in the heading of a journal.

    A day without a year is taken to be in the twelve months up to when it was `written`.
    """
    if stamped := read_stamp(entry.text).day:
        return stamped
    mention = _AS_OF.search(entry.text)
    if mention is None and is_dated_title(entry.section):
        mention = _DAY.search(entry.section)
    if mention is None:
        return None
    year, month, day = read_mention(mention)
    if year:
        return make_day(int(year), month, day)
    if written is None:
        return None
    is_last_year = (month, day) > (written.month, written.day)
    return make_day(written.year - is_last_year, month, day)


def is_history(path: str) -> bool:
    """Whether it is a file to which a section's old entries are moved."""
    return path.endswith("-history.md")


@lru_cache(maxsize=1 << 10)
def _is_dated_place(path: str, headings: tuple[str, ...]) -> bool:
    if is_history(path):
        return True
    file_name = posixpath.basename(path).replace("_", " ")
    return any(is_dated_title(title) for title in (file_name, *headings))


def is_dated_title(title: str) -> bool:
    span = _find_day(title)
    if span is None:
        return False
    opens_with_day = _BEFORE_OPENING_DAY.fullmatch(title[: span[0]])
    return bool(opens_with_day) or not (_STATE_OR_LIMIT.search(title) or _LASTING_TITLE.search(title))


def _is_ledger_row(row: str) -> bool:
    """The date is the row's key, or stands in a column that is titled as the row's date."""
    cells = split_cells(row)
    titles = split_cells(row.header.partition("\n")[0]) if isinstance(row, HeadedText) else []
    if _is_day(cells[0]):
        return not titles or not _STATE_OR_LIMIT.search(titles[0])
    return any(_WHEN_COLUMN.fullmatch(title) and _is_day(cell) for title, cell in zip(titles, cells, strict=False))


def _is_day(cell: str) -> bool:
    span = _find_day(cell[:_OPENING_CHARS])
    return span is not None and _opens_with_day(cell, *span)


def _is_dated_note(opening: str) -> bool:
    stamp = read_stamp(opening)
    clause = _CLAUSE_END.split(stamp.body, 1)[0]
    span = _find_day(clause)
    if span is None:
        return stamp.day is not None and _reports_event(clause)
    start, end = span
    if _opens_with_day(clause, start, end):
        return True
    if _STATE_OR_LIMIT.search(clause[:start]):
        return False
    return _reports_event(clause) or _ends_label(clause, start, end)


def _opens_with_day(text: str, start: int, end: int) -> bool:
    return bool(_BEFORE_OPENING_DAY.fullmatch(text[:start]) and _AFTER_DAY.match(text, end))


def _ends_label(text: str, start: int, end: int) -> bool:
    """Match "Standup 2026-01-05: ...". In "Editor (2026-01-05): vim" the date is only a stamp."""
    label_end = _LABEL_END.search(text)
    if label_end is None or label_end.start() < start:
        return False
    rest = text[end : label_end.start()]
    return ")" not in rest and all(token.sort is Sort.TIME for token in tokenize(rest))


def _reports_event(clause: str) -> bool:
    """Match "Shipped the importer". "Failed logins: 3" and "Paid plan is required" only open with such a word."""
    words = [token for token in without_fillers(clause) if token.sort not in (Sort.DATE, Sort.TIME)]
    has_verb = any(token.spelling.lower() in EVENT_VERBS for token in words[:_EVENT_VERB_WORDS])
    is_present = any(token.term in ("is", "are") for token in tokenize(clause))
    return has_verb and not is_present and not _LABEL_END.search(clause)


def _find_day(text: str) -> tuple[int, int] | None:
    """Return where the first date is. One with a year may be written in more ways than one without."""
    spans = []
    if written := find_date(text):
        spans.append((written.start, written.end))
    # Without a year or a month's name, "10-20" is more often a range than a day.
    if (mention := _DAY.search(text)) and (not mention["short_month"] or "月" in mention[0]):
        spans.append(mention.span())
    return min(spans, key=lambda span: (span[0], -span[1]), default=None)
