"""The lines that an entry gets from an update, in the form that its author gave it."""

import textwrap
from collections.abc import Sequence
from datetime import date
from difflib import SequenceMatcher

from memgit.commands.edit import reworded_raw
from memgit.commands.pieces import with_piece_replaced
from memgit.formats.entries import MARKER, child_spans, format_entry, read_stamp, with_raw
from memgit.formats.refs import split_tags
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.store.selection import Selection

_CHECK_BOX = lazy_pattern(r"\[[ xX]\] ")
_COMMENT = lazy_pattern(r"<!--.*?-->")
_TAKEN_OUT = "\0"
_AFTER_TAKING_OUT = lazy_pattern(rf"\n[ \t]+[-*+] +{_TAKEN_OUT}(?=\n|$| \[source)|(?<= ){_TAKEN_OUT} ?|{_TAKEN_OUT}")
_MIN_WRAP_COLUMNS = 72
# A line that opened with one of these would read as a list, a heading, a quote, a table or a rule.
_BEFORE_STRUCTURE = lazy_pattern(r" (?=[-+*#>|=<_~]|```|\d+[.)]|\[source|logs/)")
_NO_BREAK = "\0"

_Edit = tuple[range, list[str]]
"""Which words of the original go, and what comes in their place."""


def rewritten(old: Entry, text: str, piece: str, source: str | None = None, day: date | None = None) -> Entry:
    """Return the entry with `text` in place of `piece`, or of all of it. A bullet keeps children that `text` lacks.

    New evidence bumps the entry's date and replaces its tag. Beside a piece, the first tag stays for the other facts.
    """
    sources = [source] if source else []
    if piece:
        raw = _with_piece(old, piece, text, sources)
    else:
        raw = _wrapped_like(old, reworded_raw(Selection(old), _with_marks_of(old, text), sources))
    old_day = read_stamp(old.text).day
    if old_day and day and day > old_day:
        raw = raw.replace(f"[{old_day}]", f"[{day}]", 1)
    return with_raw(old, raw)


def _with_piece(old: Entry, piece: str, text: str, sources: Sequence[str]) -> str:
    raw = old.raw
    # The tag of a child bullet is that child's own.
    if len(old.sources) > 1 and len(child_spans(raw)) <= 1:
        kind = Kind.PARAGRAPH if old.kind is Kind.BULLET else old.kind
        raw = format_entry(split_tags(raw)[0], kind, old.sources[:1])
    return _AFTER_TAKING_OUT.sub("", with_piece_replaced(with_raw(old, raw), piece, text or _TAKEN_OUT, sources))


def _with_marks_of(old: Entry, text: str) -> str:
    """Carry over a check box, and the comments in which a host keeps its own data."""
    if (box := _CHECK_BOX.match(old.text)) and not _CHECK_BOX.match(text):
        text = box[0] + text
    if old.kind is Kind.ROW or "\n" in text or _COMMENT.search(text):
        return text
    return " ".join([text, *_COMMENT.findall(old.text.partition("\n")[0])])


def _wrapped_like(old: Entry, raw: str) -> str:
    """An author who wraps lines has a file in which one long line would stand out, or break a limit."""
    old_lines = old.raw.split("\n")
    is_wrapped = len(old_lines) > 1 and "\n" not in old.text
    if not is_wrapped or "\n" in raw or old.kind is Kind.DELIMITED:
        return raw
    marker = MARKER.match(raw) if old.kind is Kind.BULLET else None
    start = marker.end() if marker else 0
    lines = textwrap.wrap(
        _BEFORE_STRUCTURE.sub(_NO_BREAK, raw[start:]),
        width=max(_MIN_WRAP_COLUMNS, *map(len, old_lines)),
        initial_indent=raw[:start],
        subsequent_indent=" " * start,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return "\n".join(lines).replace(_NO_BREAK, " ")


def merge_updates(original: str, earlier: str, later: str) -> str:
    """Join two rewordings of `original`, of which neither knew the other. Where they touch, the later one counts.

    With "13 mints, 26 votes", "13 mints, 27 votes" and "14 mints, 26 votes", that is "14 mints, 27 votes".
    """
    words = original.split(" ")
    edits = _edits(words, later)
    edits += [edit for edit in _edits(words, earlier) if not any(_touch(edit[0], span) for span, _ in edits)]
    for span, replacement in sorted(edits, key=lambda edit: edit[0].start, reverse=True):
        words[span.start : span.stop] = replacement
    return " ".join(words)


def _edits(words: Sequence[str], text: str) -> list[_Edit]:
    new = text.split(" ")
    opcodes = SequenceMatcher(None, words, new, autojunk=False).get_opcodes()
    return [(range(start, stop), new[first:last]) for op, start, stop, first, last in opcodes if op != "equal"]


def _touch(first: range, second: range) -> bool:
    return first.start <= second.stop and second.start <= first.stop
