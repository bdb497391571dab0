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
_COUNT = lazy_pattern(rf"(?<![\w,.-])\d+(?= (?:older |earlier |archived |more )?{_THINGS}\b)", re.IGNORECASE)
# "The latest 15 rows" counts what stays.
_OF_WHAT_STAYS = lazy_pattern(
    rf"\b(?:last|latest|newest|recent|top|keeps?|keeping|at most|max|up to) \d+ (?:most recent )?{_THINGS}\b", re.I
)
# These tell of the section or of one day's work, and hold whatever joins the file.
_OF_NO_SPAN = lazy_pattern(r"\b(?:since|on|updated|as of) \d{4}-\d\d-\d\d", re.IGNORECASE)
_FILE_NAME = lazy_pattern(r"[\w./-]+\.md")
_DATED_NAME = lazy_pattern(r"(?<!\d)20\d\d|(?<![a-z])q[1-4](?!\w)", re.IGNORECASE)
_FIGURE = lazy_pattern(
    r"\d|\b(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?"
    r"|Oct(?:ober)?|(?:Nov|Dec)(?:ember)?)\b|\b(?:days?|weeks?|months?|quarters?|years?)\b"
)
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


def can_be_kept_true(pointer: Entry) -> bool:
    """Whether it says no more of what its file holds than one count and one last day, which `kept_true` corrects.

    "Rows of last spring", "PRs #1 to #40" and a file named for a year would all be false of any further row.
    """
    if any(map(_DATED_NAME.search, _FILE_NAME.findall(pointer.text))):
        return False
    text = pointer.text
    if count := _find_count(text):
        text = text[: count.start()] + text[count.end() :]
    if found := _find_bound(text):
        text = _without_bound(text, *found)
    for harmless in (_FILE_NAME, _OF_WHAT_STAYS, _OF_NO_SPAN):
        text = harmless.sub("", text)
    return not _FIGURE.search(text)


def kept_true(pointer: Entry, moved: Sequence[Entry], staying: Sequence[Entry], today: date) -> str:
    """Return the lines of a pointer once `moved` have joined its file: with its count and its last day put right."""
    raw = pointer.raw
    if count := _find_count(raw):
        raw = f"{raw[: count.start()]}{int(count[0]) + len(moved)}{raw[count.end() :]}"
    found = _find_bound(raw)
    if found is None:
        return raw
    bound, end = found
    old_day = read_day(raw[bound.end() :], near=today)
    new_day = _true_bound(old_day, moved, staying, is_exclusive=bool(bound["before"]))
    if new_day is None:
        # No day divides what went from what stays, so the pointer can name none.
        return _without_bound(raw, bound, end)
    return raw if new_day == old_day else f"{raw[: bound.end()]}{new_day}{raw[end:]}"


def _find_count(text: str) -> re.Match[str] | None:
    """Find the number of entries that it says its file holds."""
    of_staying = [range(*phrase.span()) for phrase in _OF_WHAT_STAYS.finditer(text)]
    counts = (count for count in _COUNT.finditer(text) if not any(count.start() in span for span in of_staying))
    return next(counts, None)


def _find_bound(text: str) -> tuple[re.Match[str], int] | None:
    """Find the "before" or "through" of its last day, and where that day ends."""
    for bound in _BOUND.finditer(text):
        rest = text[bound.end() :]
        if written := DAY.match(rest) or (bound["before"] and _MONTH.match(rest)):
            return bound, bound.end() + written.end()
    return None


def _without_bound(text: str, bound: re.Match[str], end: int) -> str:
    return _LEFT_OVER.sub("", _RANGE_START.sub("", text[: bound.start()]) + text[end:])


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
