"""`MEMORY-INDEX.md`: each note's file name and, on the next line, its date, in series.

Agents write this file by hand, so memgit reads many forms that it never writes: hard line breaks, list
markers, links, table rows, a date beside the name, and remarks. Text that is none of these is kept:

    # Notes                 the index's `head`

    Fix-Mower-1.md          a row
    5/10/26 the plug        its date and its `remark`
    See the manual.         `below` that row

    ## Baking               `above` the next row
    Bake-Bread-1.md
    5/19/26

    The end                 the index's `tail`
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import dropwhile
from typing import NamedTuple
from urllib.parse import unquote

from memgit.formats.dates import Written, find_date
from memgit.formats.text import Encoding, decode, split_at_any_ending
from memgit.patterns import lazy_pattern
from memgit.recall.dates import format_day
from memgit.recall.names import NoteName, folded, split_name

_MAX_ROW_CHARS = 2000
"""A longer line is kept as text, and is not read."""
_DATE_SEARCH_CHARS = 20
"""A line with a date in so many characters keeps its markers, since "10. May 2026" begins like a numbered list."""
_HARD_BREAK = lazy_pattern(r"(?:\\|<br ?/?>)$", re.IGNORECASE)
# What opens a line of a list, a quotation, a heading or a table: "- ", "1. ", "> ", "## " or "| ".
_MARKER = lazy_pattern(r"(?:(?:[-*+>•]|\d{1,6}[.)]|#{1,6})\s+|\|\s*)*")
# What may stand before a note's name: "./", "recall/" or "~/.hermes/memories/recall/".
_FOLDER = r"(?:(?:[\w.~/]*/)?recall/|\./)?"
# "[The mower](recall/Fix-Mower-1.md)"
_LINK = lazy_pattern(rf"\[(?P<label>[^\]]*)\]\(<?{_FOLDER}(?P<file>[^/)>]+\.md)>?\)", re.IGNORECASE)
# "Fix-Mower-1.md", bare or in emphasis, brackets or quotes. Without ".md" it needs two dashes and a number, and
# must end the line.
_NAME = lazy_pattern(
    rf"[*`\[\"“]{{0,3}}{_FOLDER}(?P<file>[^\s/][^/]{{0,250}}?\.md(?![\w.-]*\w)|(?=[^-]+-[^-]+-)[^\W\d][^\s/]{{2,250}}-\d+(?=[*`\]]*$))"
    r"[*`\]\"”]{0,3}",
    re.IGNORECASE,
)
# The punctuation around a date.
_FILLING = r"[\s|*_`:,;()\[\]–—-]*"
# All that may stand before a row's date, as in "**Created:** ".
_DATE_LABEL = lazy_pattern(rf"{_FILLING}(?:(?:date created|created(?: on| at)?|date){_FILLING})?", re.IGNORECASE)
# What clings to the end of a date: the T before a time, or the close of emphasis or brackets.
_AFTER_DATE = lazy_pattern(r"^(?:T(?=\d)|[*_`)\]]+)")
_TABLE_RULE = lazy_pattern(r"\|[-:| ]+")


@dataclass(frozen=True)
class Row:
    """One note in the index. `above` and `below` are lines of other text that stay with it.

    `line` and `last_line` count from 1, and span its name, its date and `below`. `written` is the date as it
    stands in the file, and `day` is how that is read in this index.
    """

    file: str
    day: date | None
    line: int = 0
    last_line: int = 0
    remark: str = ""
    above: tuple[str, ...] = ()
    below: tuple[str, ...] = ()
    written: Written | None = None

    @cached_property
    def name(self) -> NoteName:
        return split_name(self.file)


@dataclass(frozen=True)
class Index:
    """A parsed index. `lines` keep their endings. An edit returns the bytes of the changed file."""

    path: str
    encoding: Encoding
    lines: tuple[str, ...]
    rows: tuple[Row, ...]
    head: tuple[str, ...]
    tail: tuple[str, ...]
    is_day_first: bool
    """Whether some date can only be day/month/year, and none only month/day/year."""

    def rows_of(self, series_key: str) -> list[Row]:
        return [row for row in self.rows if row.name.key == series_key]

    def with_row(self, file: str, day: date) -> bytes:
        """Add a note to the end of its series, or start a series by date. No other line changes."""
        # Among day-first dates, 5/10/26 would be misread.
        date_text = str(day) if self.is_day_first else format_day(day)
        new = [file + self._hard_break, date_text + self._hard_break]
        if own_rows := self.rows_of(split_name(file).key):
            return self._inserted(own_rows[-1].last_line, new)
        if later := self._first_row_of_series_after(day):
            at = later.line - 1 - len(later.above)
            return self._inserted(at, [*self._gap_beside(at - 1), *new, ""])
        at = self.rows[-1].last_line if self.rows else len(self.lines)
        return self._inserted(at, [*self._gap_beside(at - 1), *new, *self._gap_beside(at)])

    def without_files(self, files: Collection[str]) -> bytes:
        """Take out the lines of some notes, and the blank line of a series that ends. Other text stays."""
        names = {folded(file) for file in files}
        cut: set[int] = set()
        for row in self.rows:
            if folded(row.file) in names:
                cut.update(range(row.line - 1, row.last_line - len(row.below)))
        text = "".join(_without_lines(self.lines, cut))
        if self.lines and not self.lines[-1].endswith(("\n", "\r")):
            text = text.removesuffix(self.encoding.newline)
        return self.encoding.encode(text, self.path)

    def rebuilt(self, rows: Iterable[Row], orphaned_text: Sequence[str] = ()) -> bytes:
        """Write `rows` in the index's own form: series together, oldest first, a blank line between them.

        `orphaned_text` stood beside rows that are gone, and follows the last series.
        """
        blocks = [_trimmed(_without_table_header(self.head))]
        for series in sorted(_group_series(rows), key=lambda series: series[0].day or date.max):
            blocks.append(self._format_rows(series))
        blocks += [_trimmed(orphaned_text), _trimmed(self.tail)]
        text = "\n".join("\n".join(block) + "\n" for block in blocks if block)
        return self.encoding.encode(text.replace("\n", self.encoding.newline), self.path)

    @cached_property
    def _hard_break(self) -> str:
        """A Markdown hard line break, if the index's author writes them."""
        is_used = any(self.lines[row.line - 1].rstrip().endswith("\\") for row in self.rows)
        return "\\" if is_used else ""

    def _first_row_of_series_after(self, day: date) -> Row | None:
        """Return the topmost row of the first series that began after `day`."""
        for series in _group_series(self.rows):
            first_note = series[0]
            if first_note.day and first_note.day > day:
                return self.rows_of(first_note.name.key)[0]
        return None

    def _format_rows(self, rows: Iterable[Row]) -> list[str]:
        lines: list[str] = []
        for row in rows:
            date_line = f"{format_day(row.day)} {row.remark}".strip() if row.day else row.remark
            lines += row.above
            lines += [line + self._hard_break for line in (row.file, date_line) if line]
            lines += row.below
        return lines

    def _gap_beside(self, position: int) -> list[str]:
        """Return a blank line if the line at `position` has text, and no line otherwise."""
        has_text = 0 <= position < len(self.lines) and not _is_blank(self.lines[position])
        return [""] if has_text else []

    def _inserted(self, at: int, new: Sequence[str]) -> bytes:
        """Put lines after the first `at`. A file that has no final line ending still has none."""
        newline = self.encoding.newline
        before = "".join(self.lines[:at])
        after = "".join(self.lines[at:])
        if before and not before.endswith(("\n", "\r")):
            text = newline.join([before, *new])
        else:
            text = before + newline.join(new) + newline + after
        return self.encoding.encode(text, self.path)


def parse_index(path: str, data: bytes | None, files: Collection[str]) -> Index:
    """Read any bytes. `files` are the notes that exist, which tells an odd name from a sentence."""
    text, encoding = decode(data or b"")
    lines = tuple(split_at_any_ending(text))
    reader = _IndexReader(files)
    for number, line, readable in _readable_lines(lines):
        reader.read(number, line, readable)
    return reader.finish(path, encoding, lines)


class _IndexReader:
    """Sorts the lines of an index, one at a time, into rows and the text around them."""

    def __init__(self, files: Collection[str]) -> None:
        self._known = {folded(file) for file in files}
        self._rows: list[Row] = []
        self._head: tuple[str, ...] = ()
        self._below: dict[int, list[str]] = {}
        """The text under each row, by the row's line."""
        self._loose: list[str] = []
        """The lines since the last row that belong to none yet."""

    def read(self, number: int, line: str, readable: str) -> None:
        is_taken = bool(readable) and (
            self._take_as_row(number, readable)
            or self._take_as_date(number, readable)
            or self._take_as_text_below(number, line)
        )
        if not is_taken:
            self._loose.append(line)

    def finish(self, path: str, encoding: Encoding, lines: tuple[str, ...]) -> Index:
        dates = [row.written for row in self._rows if row.written]
        needs_day_first = any(written.month_first is None for written in dates)
        is_day_first = needs_day_first and all(written.day_first for written in dates)
        rows = []
        for row in self._rows:
            day = row.written.day(is_day_first) if row.written else None
            rows.append(replace(row, day=day, below=tuple(self._below.get(row.line, ()))))
        loose = tuple(self._loose)
        if not rows:
            return Index(path, encoding, lines, rows=(), head=loose, tail=(), is_day_first=False)
        return Index(path, encoding, lines, tuple(rows), head=self._head, tail=loose, is_day_first=is_day_first)

    def _take_as_row(self, number: int, readable: str) -> bool:
        row = _read_row(readable, self._known, number)
        if row is None:
            return False
        if self._rows:
            row = replace(row, above=_without_leading_blanks(self._loose))
        else:
            self._head = tuple(self._loose)
        self._rows.append(row)
        self._loose = []
        return True

    def _take_as_date(self, number: int, readable: str) -> bool:
        """A date belongs to the last row if that has none, and no loose text stands between them."""
        if not self._rows or self._rows[-1].written:
            return False
        dated = _read_opening_date(readable)
        if dated is None or not all(map(_is_blank, self._loose)):
            return False
        row = self._rows[-1]
        remark = f"{row.remark} {dated.remark}".strip()
        self._rows[-1] = replace(row, written=dated.written, remark=remark, last_line=number)
        self._loose = []
        return True

    def _take_as_text_below(self, number: int, line: str) -> bool:
        """Text belongs to the row that it touches, unless it is a heading."""
        if not self._rows or self._loose or line.startswith("#"):
            return False
        row = self._rows[-1]
        self._below.setdefault(row.line, []).append(line)
        self._rows[-1] = replace(row, last_line=number)
        return True


class _DatedRemark(NamedTuple):
    written: Written | None
    remark: str


def _readable_lines(lines: Sequence[str]) -> Iterator[tuple[int, str, str]]:
    """Yield each line's number, the line without its ending, and what may be read of it.

    Nothing may be read of an HTML comment or of a very long line. A comment that is never closed hides only
    its first line.
    """
    closing_numbers = [number for number, raw in enumerate(lines, 1) if "-->" in raw]
    last_closing = max(closing_numbers, default=0)
    is_comment_open = False
    for number, raw in enumerate(lines, 1):
        bare = _bare(raw)
        is_comment = is_comment_open or bare.startswith("<!--")
        is_comment_open = is_comment and "-->" not in bare and number < last_closing
        is_hidden = is_comment or len(bare) > _MAX_ROW_CHARS
        yield number, raw.rstrip("\r\n"), "" if is_hidden else bare


def _read_row(bare: str, known: Collection[str], number: int) -> Row | None:
    """Read a line that names a note, with the date before or after the name if there is one."""
    if folded(bare) in known:
        return Row(bare, day=None, line=number, last_line=number)
    text = _unmarked(bare).replace("\\_", "_")
    leading_date = _read_opening_date(text)
    if leading_date:
        text = leading_date.remark

    link = _LINK.match(text)
    match = link or _NAME.match(text)
    if not match:
        return None
    file = unquote(match["file"]) if link else match["file"]
    if not file.lower().endswith(".md"):
        file += ".md"
    if folded(file) not in known and not _looks_like_note(file, is_linked=bool(link)):
        return None

    rest = text[match.end() :]
    if leading_date:
        written, remark = leading_date.written, _trim_remark(rest)
    else:
        written, remark = _split_date_from_remark(rest)
    # A link's label is worth keeping, unless it only repeats the name.
    if link and split_name(link["label"].strip("`*")) != split_name(file):
        remark = f"{link['label']} {remark}".strip()
    return Row(file, day=None, line=number, last_line=number, remark=remark, written=written)


def _looks_like_note(file: str, *, is_linked: bool) -> bool:
    """Tell a missing note from a sentence: "Old-Note-1.md" is one, "README.md" and "See Old-Note-1.md" are not."""
    has_number = split_name(file).number > 0
    has_spaces = len(file.split()) > 1
    return has_number and (is_linked or not has_spaces)


def _read_opening_date(text: str) -> _DatedRemark | None:
    """Return the date that opens `text`, and the remark after it."""
    if not find_date(text[:_DATE_SEARCH_CHARS]):
        text = _unmarked(text)
    written = find_date(text)
    if not written or not _DATE_LABEL.fullmatch(_unmarked(text[: written.start])):
        return None
    rest = _AFTER_DATE.sub("", text[written.end :])
    return _DatedRemark(written, _trim_remark(rest))


def _split_date_from_remark(text: str) -> _DatedRemark:
    """Split what follows a name into its date, which opens or closes it, and a remark."""
    if opening := _read_opening_date(text):
        return opening
    written = find_date(text)
    if written and re.fullmatch(_FILLING, text[written.end :]):
        before_date = text[: written.start].rstrip(" ([|–—-")
        return _DatedRemark(written, _trim_remark(before_date))
    return _DatedRemark(None, _trim_remark(text))


def _group_series(rows: Iterable[Row]) -> list[list[Row]]:
    """Return each series in order of number, and the series in order of appearance."""
    rows_by_key: dict[str, list[Row]] = {}
    for row in rows:
        rows_by_key.setdefault(row.name.key, []).append(row)
    return [sorted(series, key=lambda row: row.name.number) for series in rows_by_key.values()]


def _without_lines(lines: Sequence[str], cut: Collection[int]) -> list[str]:
    """Leave out the lines at the positions in `cut`, and a blank line that no longer parts two texts."""
    kept: list[str] = []
    for position, line in enumerate(lines):
        if position in cut:
            continue
        is_blank_after_cut = position - 1 in cut and _is_blank(line)
        if is_blank_after_cut and (not kept or _is_blank(kept[-1])):
            continue
        kept.append(line)
    is_end_cut = len(lines) - 1 in cut
    if is_end_cut and kept and _is_blank(kept[-1]):
        kept.pop()
    return kept


def _trim_remark(text: str) -> str:
    return text.lstrip(" \t|:,;–—-").rstrip(" \t|")


def _bare(line: str) -> str:
    """Return a line without its hard break, and without the space around it."""
    return _HARD_BREAK.sub("", line.strip()).strip()


def _is_blank(line: str) -> bool:
    return not _bare(line)


def _unmarked(text: str) -> str:
    return _MARKER.sub("", text, count=1)


def _without_leading_blanks(lines: Iterable[str]) -> tuple[str, ...]:
    return tuple(dropwhile(_is_blank, lines))


def _trimmed(lines: Iterable[str]) -> list[str]:
    """Return `lines` without the blank ones at either end."""
    kept = list(_without_leading_blanks(lines))
    while kept and _is_blank(kept[-1]):
        kept.pop()
    return kept


def _without_table_header(head: Sequence[str]) -> Sequence[str]:
    """Rebuilt rows are no table, so its two header lines go."""
    if head and _TABLE_RULE.fullmatch(head[-1].strip()):
        return head[:-2]
    return head
