"""`MEMORY-INDEX.md`: each note's file name and, on the next line, its date, in series.

Agents write this file by hand, so much more is read than written: hard line breaks, bullets, links,
table rows, a date beside the name, and remarks. Text that is none of these is kept.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from urllib.parse import unquote

from memgit.formats.dates import Written, find_date
from memgit.formats.text import Encoding, decode
from memgit.patterns import lazy_pattern
from memgit.recall.dates import format_day
from memgit.recall.names import NoteName, folded, split_name

_MAX_ROW_CHARS = 2000
_LINE = lazy_pattern(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_BREAK = lazy_pattern(r"(?:\\|<br ?/?>)$", re.IGNORECASE)
_MARKER = lazy_pattern(r"(?:(?:[-*+>•]|\d{1,6}[.)]|#{1,6})\s+|\|\s*)*")
_FOLDER = r"(?:(?:[\w.~/]*/)?recall/|\./)?"
_LINK = lazy_pattern(rf"\[(?P<label>[^\]]*)\]\(<?{_FOLDER}(?P<file>[^/)>]+\.md)>?\)", re.IGNORECASE)
_NAME = lazy_pattern(
    rf"[*`\[\"“]{{0,3}}{_FOLDER}(?P<file>[^\s/][^/]{{0,250}}?\.md(?![\w.-]*\w)|(?=[^-]+-[^-]+-)[^\W\d][^\s/]{{2,250}}-\d+(?=[*`\]]*$))"
    r"[*`\]\"”]{0,3}",
    re.IGNORECASE,
)
_FILLING = r"[\s|*_`:,;()\[\]–—-]*"
_DATE_LABEL = lazy_pattern(rf"{_FILLING}(?:(?:date created|created(?: on| at)?|date){_FILLING})?", re.IGNORECASE)
_TABLE_RULE = lazy_pattern(r"\|[-:| ]+")


@dataclass(frozen=True)
class Row:
    """One note in the index. `above` and `below` are lines of other text that stay with it."""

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
    path: str
    encoding: Encoding
    lines: tuple[str, ...]
    rows: tuple[Row, ...]
    head: tuple[str, ...]
    tail: tuple[str, ...]
    is_day_first: bool
    """Whether some date can only be day/month/year, and none only month/day/year."""

    def with_row(self, file: str, day: date) -> bytes:
        """Add a note to the end of its series, or start a series by date. No other line changes."""
        # Among day-first dates, 5/10/26 would be misread.
        new = [file + self._break, (str(day) if self.is_day_first else format_day(day)) + self._break]
        key = split_name(file).key
        series = group_series(self.rows)
        later = next((rows[0] for rows in series if (rows[0].day or date.min) > day), None)
        if own := [row for row in self.rows if row.name.key == key]:
            return self._inserted(own[-1].last_line, new)
        if later:
            at = self._top_of(next(row for row in self.rows if row.name.key == later.name.key))
            return self._inserted(at, [*self._gap(at - 1), *new, ""])
        at = self.rows[-1].last_line if self.rows else len(self.lines)
        return self._inserted(at, [*self._gap(at - 1), *new, *self._gap(at)])

    def without_files(self, files: Collection[str]) -> bytes:
        """Take out the lines of some notes, and the blank line of a series that ends. Other text stays."""
        names = {folded(file) for file in files}
        own = [row for row in self.rows if folded(row.file) in names]
        gone = {n for row in own for n in range(row.line - 1, row.last_line - len(row.below))}
        kept: list[str] = []
        is_after_cut = False
        for position, line in enumerate(self.lines):
            if position not in gone and not (is_after_cut and not _bare(line) and not (kept and _bare(kept[-1]))):
                kept.append(line)
            is_after_cut = position in gone
        if is_after_cut and kept and not _bare(kept[-1]):
            kept.pop()
        text = "".join(kept)
        if self.lines and not self.lines[-1].endswith(("\n", "\r")):
            text = text.removesuffix(self.encoding.newline)
        return self.encoding.encode(text, self.path)

    def rebuilt(self, rows: Iterable[Row], orphaned_text: Sequence[str] = ()) -> bytes:
        """Write `rows` in the index's own form: series together, oldest first, a blank line between them."""
        series = sorted(group_series(rows), key=lambda rows: rows[0].day or date.max)
        blocks = [_trimmed(_without_table_header(self.head))]
        blocks += [[line for row in rows for line in self._row_lines(row)] for rows in series]
        blocks += [_trimmed(orphaned_text), _trimmed(self.tail)]
        text = "\n".join("".join(f"{line}\n" for line in block) for block in blocks if block)
        return self.encoding.encode(text.replace("\n", self.encoding.newline), self.path)

    @cached_property
    def _break(self) -> str:
        """A Markdown hard line break, if the index's author writes them."""
        return "\\" if any(self.lines[row.line - 1].rstrip().endswith("\\") for row in self.rows) else ""

    def _row_lines(self, row: Row) -> list[str]:
        dated = f"{format_day(row.day)} {row.remark}".strip() if row.day else row.remark
        return [*row.above, *(line + self._break for line in (row.file, dated) if line), *row.below]

    def _top_of(self, row: Row) -> int:
        return row.line - 1 - len(row.above)

    def _gap(self, position: int) -> list[str]:
        return [""] if 0 <= position < len(self.lines) and _bare(self.lines[position]) else []

    def _inserted(self, at: int, new: Sequence[str]) -> bytes:
        before, after, newline = "".join(self.lines[:at]), "".join(self.lines[at:]), self.encoding.newline
        if before and not before.endswith(("\n", "\r")):
            return self.encoding.encode(newline.join([before, *new]), self.path)
        return self.encoding.encode(before + "".join(line + newline for line in new) + after, self.path)


def group_series(rows: Iterable[Row]) -> list[list[Row]]:
    """Return each series in order of number, and the series in order of appearance."""
    series: dict[str, list[Row]] = {}
    for row in rows:
        series.setdefault(row.name.key, []).append(row)
    return [sorted(found, key=lambda row: row.name.number) for found in series.values()]


def parse_index(path: str, data: bytes | None, files: Collection[str]) -> Index:
    """Read any bytes. `files` are the notes that exist, which tells an odd name from a sentence."""
    text, encoding = decode(data or b"")
    lines = tuple(_LINE.findall(text))
    known = {folded(file) for file in files}
    rows: list[Row] = []
    head: tuple[str, ...] = ()
    loose: list[str] = []
    below: dict[int, list[str]] = {}
    is_comment = False
    last_close = max((n for n, raw in enumerate(lines, 1) if "-->" in raw), default=0)
    for number, raw in enumerate(lines, 1):
        line, bare = raw.rstrip("\r\n"), _bare(raw)
        is_hidden = is_comment or bare.startswith("<!--")
        is_comment = is_hidden and "-->" not in bare and number < last_close
        is_hidden = is_hidden or len(bare) > _MAX_ROW_CHARS
        is_text = bool(bare) and not is_hidden
        last = rows[-1] if rows else None
        if not is_hidden and (row := _read_row(bare, known, number)):
            if last:
                row = replace(row, above=_from_first_text(loose))
            else:
                head = tuple(loose)
            rows.append(row)
            loose = []
        elif last and is_text and not last.written and (dated := _dated(bare)) and not any(map(_bare, loose)):
            remark = f"{last.remark} {dated[1]}".strip()
            rows[-1], loose = replace(last, written=dated[0], remark=remark, last_line=number), []
        elif last and is_text and not loose and not line.startswith("#"):
            below.setdefault(last.line, []).append(line)
            rows[-1] = replace(last, last_line=number)
        else:
            loose.append(line)
    rows = [replace(row, below=tuple(below[row.line])) if row.line in below else row for row in rows]
    dates = [row.written for row in rows if row.written]
    is_day_first = any(not d.month_first for d in dates) and all(d.day_first for d in dates)
    dated_rows = tuple(replace(row, day=row.written.day(is_day_first)) if row.written else row for row in rows)
    head, tail = (head, tuple(loose)) if rows else (tuple(loose), ())
    return Index(path, encoding, lines, dated_rows, head, tail, is_day_first)


def _read_row(bare: str, known: Collection[str], number: int) -> Row | None:
    if folded(bare) in known:
        return Row(bare, None, number, number)
    text = _unmarked(bare).replace("\\_", "_")
    leading = _dated(text)
    text = leading[1] if leading else text
    link = _LINK.match(text)
    match = link or _NAME.match(text)
    if not match:
        return None
    file = unquote(match["file"]) if link else match["file"]
    file += "" if file.lower().endswith(".md") else ".md"
    if folded(file) not in known and (not split_name(file).number or (not link and len(file.split()) > 1)):
        return None
    rest = text[match.end() :]
    written, remark = (leading[0], _remark(rest)) if leading else _dated_remark(rest)
    if link and split_name(link["label"].strip("`*")) != split_name(file):
        remark = f"{link['label']} {remark}".strip()
    return Row(file, None, number, number, remark, written=written)


def _dated(text: str) -> tuple[Written, str] | None:
    """Return the date that opens `text`, and the remark after it."""
    text = _unmarked(text) if not find_date(text[:20]) else text
    written = find_date(text)
    if not written or not _DATE_LABEL.fullmatch(_unmarked(text[: written.start])):
        return None
    return written, _remark(re.sub(r"^(?:T(?=\d)|[*_`)\]]+)", "", text[written.end :]))


def _dated_remark(text: str) -> tuple[Written | None, str]:
    """Split what follows a name into its date, which opens or closes it, and a remark."""
    if opening := _dated(text):
        return opening
    written = find_date(text)
    if written and re.fullmatch(_FILLING, text[written.end :]):
        return written, _remark(text[: written.start].rstrip(" ([|–—-"))
    return None, _remark(text)


def _remark(text: str) -> str:
    return text.lstrip(" \t|:,;–—-").rstrip(" \t|")


def _bare(line: str) -> str:
    return _BREAK.sub("", line.strip()).strip()


def _unmarked(text: str) -> str:
    return _MARKER.sub("", text, 1)


def _from_first_text(lines: Sequence[str]) -> tuple[str, ...]:
    return tuple(lines[next((n for n, line in enumerate(lines) if _bare(line)), len(lines)) :])


def _trimmed(lines: Sequence[str]) -> list[str]:
    return list(_from_first_text(_from_first_text(lines)[::-1])[::-1])


def _without_table_header(head: Sequence[str]) -> Sequence[str]:
    return head[:-2] if head and _TABLE_RULE.fullmatch(head[-1].strip()) else head
