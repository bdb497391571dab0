"""The line by which a section says where the rest of it is, and keeping the agent's own such line true."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from memgit.commands.verify.days import DAY, read_day
from memgit.formats.dates import find_date
from memgit.formats.placement import entry_day
from memgit.formats.pointers import find_pointers
from memgit.formats.short_lines import split_pointer
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.store.records import is_dated_record, is_history
from memgit.text.cautions import is_binding

_OWN = lazy_pattern(r"\*(?:Older|More) entries are in `[^`]+`\.\*")
_THINGS = r"(?:rows?|entries|entry|items?|lines?|ones|records?|notes?)"
_OF_OLDER = lazy_pattern(r"[\W_]*(?:\d+ )?(?:older|earlier|archived?)\b|.*\barchived (?:to|in|at)\b", re.IGNORECASE)
# "Older invoices are in billing.md" is a fact about invoices, and that file is no place for other entries.
_OF_ENTRIES = lazy_pattern(rf"\b{_THINGS}\b(?![\w-]*\.md)|(?:history|archived?)[\w/-]*\.md", re.IGNORECASE)
_MAX_POINTER_CHARS = 200
_COUNT = lazy_pattern(rf"(?<![\w-])\d+(?= (?:older |earlier |archived |more )?{_THINGS}\b)", re.IGNORECASE)
_BOUND = lazy_pattern(
    r"(?:\b(?P<before>before|prior to|older than|pre-)|\b(?:through|thru|until|up to|to)|→|–|\.\.) ?", re.IGNORECASE
)
_RANGE_START = lazy_pattern(r"(?:from )?\d{4}-\d\d-\d\d ?$")
_MONTH = lazy_pattern(r"\d{4}-\d\d\b|[A-Z][a-z]{2,8}(?: \d{4})?\b")
_LEFT_OVER = lazy_pattern(r" ?\([ ,;]*\)|(?<=\()[,; ]+|[,; ]+(?=\))| (?=[ .,])")


def new_pointer(path: str, *, to_history: bool) -> str:
    return f"*{'Older' if to_history else 'More'} entries are in `{path}`.*"


def is_overflow_pointer(entry: Entry) -> bool:
    """Whether all it says is where other entries of its section went."""
    return bool(_OWN.fullmatch(entry.text)) or points_to_older(entry)


def points_to_older(entry: Entry) -> bool:
    if entry.kind is Kind.ROW or len(entry.text) > _MAX_POINTER_CHARS or ".md" not in entry.text:
        return False
    # An index line or a short line may name a history file too.
    if entry.text.startswith("[") or (entry.kind is Kind.BULLET and split_pointer(entry)[1]):
        return False
    if is_binding(entry.text):
        return False
    names_history = entry.kind is Kind.PARAGRAPH and any(map(is_history, find_pointers(entry.text)))
    return names_history or bool(_OF_OLDER.match(entry.text) and _OF_ENTRIES.search(entry.text))


def kept_true(pointer: Entry, moved: Sequence[Entry], staying: Sequence[Entry], today: date) -> str:
    """Return the lines of a pointer once `moved` have joined its file: with its count and its last day put right."""
    raw = _COUNT.sub(lambda count: str(int(count[0]) + len(moved)), pointer.raw, count=1)
    for bound in _BOUND.finditer(raw):
        rest = raw[bound.end() :]
        written = DAY.match(rest) or (bound["before"] and _MONTH.match(rest))
        if not written:
            continue
        old_day = read_day(rest, near=today)
        new_day = _true_bound(old_day, moved, staying, is_exclusive=bool(bound["before"]))
        after = rest[written.end() :]
        if new_day is None:
            # No day divides what went from what stays, so the pointer can name none.
            return _LEFT_OVER.sub("", _RANGE_START.sub("", raw[: bound.start()]) + after)
        return raw if new_day == old_day else f"{raw[: bound.end()]}{new_day}{after}"
    return raw


def day_of(entry: Entry) -> date | None:
    """Return the day that an entry gives as its own: in its stamp, or as that of the event that it records."""
    if day := entry_day(entry):
        return day
    written = find_date(entry.text) if is_dated_record(entry) else None
    return written.day() if written else None


def _true_bound(
    old: date | None, moved: Sequence[Entry], staying: Sequence[Entry], *, is_exclusive: bool
) -> date | None:
    days = [day for day in map(day_of, moved) if day]
    if len(days) < len(moved):
        return None
    margin = timedelta(1 if is_exclusive else 0)
    if old and max(days) + margin <= old:
        return old
    is_any_older_left = any(day < max(days) for day in map(day_of, staying) if day)
    return None if is_any_older_left else max(days) + margin
