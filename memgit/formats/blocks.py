"""Cutting a file into blocks that, laid end to end, are the file."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from memgit.formats.outline import Span, outline
from memgit.formats.text import split_lines
from memgit.model import Kind
from memgit.patterns import lazy_pattern

DELIMITER = "§"

_STAMP = lazy_pattern(r"[*_]{0,2}Last consolidated:", re.IGNORECASE)
_TABLE_RULE = lazy_pattern(r"\|[ \t|:]*-[-| \t:]*")
_YAML_LINE = lazy_pattern(r"""[\w"'][^:]{0,80}:(?:\s|$)""")


class Dialect(StrEnum):
    MARKDOWN = "markdown"
    DELIMITED = "delimited"
    JSONL = "jsonl"
    OPAQUE = "opaque"


class Block(NamedTuple):
    """Whole lines of a file, with their endings. `line` counts from 1."""

    kind: Kind
    line: int
    source: str
    level: int = 0
    title: str = ""

    @property
    def raw(self) -> str:
        """The lines joined by LF, without the last ending."""
        return self.source.replace("\r\n", "\n").removesuffix("\n")


def split_blocks(text: str, dialect: Dialect, path: str) -> tuple[Block, ...]:
    lines = split_lines(text)
    bare = [line.removesuffix("\n").removesuffix("\r") for line in lines]
    spans: Iterator[Span] = iter(())
    if dialect is Dialect.MARKDOWN:
        spans = _markdown_spans(bare, path)
    elif dialect is Dialect.DELIMITED:
        spans = _delimited_spans(bare, text.endswith("\n"))
    elif dialect is Dialect.JSONL:
        spans = (Span(Kind.RECORD, n, n + 1) for n, line in enumerate(bare) if line.strip())
    blocks: list[Block] = []
    done = 0
    for span in [*spans, Span(Kind.BLANK, len(lines), len(lines))]:
        for n in range(done, span.start):
            blocks.append(Block(Kind.OTHER if bare[n].strip() else Kind.BLANK, n + 1, lines[n]))
        if span.end > span.start:
            source = "".join(lines[span.start : span.end])
            blocks.append(Block(span.kind, span.start + 1, source, span.level, span.title))
        done = span.end
    return tuple(blocks)


def front_matter_length(lines: Sequence[str]) -> int:
    """Count the lines of YAML front matter at the top. A leading rule above prose is not that."""
    if len(lines) < 2 or lines[0].rstrip() != "---":
        return 0
    end = next((n for n in range(1, len(lines)) if lines[n].rstrip() in ("---", "...")), 0)
    keys = [line for line in lines[1:end] if line.strip() and not line.startswith("#")]
    return end + 1 if end == 1 or (keys and _YAML_LINE.match(keys[0])) else 0


def _delimited_spans(lines: list[str], ends_in_newline: bool) -> Iterator[Span]:
    """Split as Hermes does, on exactly LF § LF: a § at either end, or right after another, is text."""
    start = 0
    for n in range(len(lines) + 1):
        is_end = n == len(lines)
        if is_end or (lines[n] == DELIMITER and n > start and (n < len(lines) - 1 or ends_in_newline)):
            yield from _trimmed(Kind.DELIMITED, lines, start, n)
            start = n + 1


def _trimmed(kind: Kind, lines: list[str], start: int, end: int) -> Iterator[Span]:
    filled = [n for n in range(start, min(end, len(lines))) if lines[n].strip()]
    if filled:
        yield Span(kind, filled[0], filled[-1] + 1)


def _markdown_spans(lines: list[str], path: str) -> Iterator[Span]:
    skipped = front_matter_length(lines)
    if skipped:
        yield Span(Kind.FRONT_MATTER, 0, skipped)
    for span in outline([""] * skipped + lines[skipped:], path):
        first = lines[span.start]
        # A rule under a table or the date line does not make a heading of it.
        if span.kind is Kind.HEADING and (_is_row(first) or _STAMP.match(first)):
            yield from _prose_spans(Kind.PARAGRAPH, lines, span.start, span.end)
        elif span.is_prose and (
            span.kind is not Kind.BULLET or span.end > span.start + 1 or not first.strip(" \t-*+=")
        ):
            yield from _prose_spans(span.kind, lines, span.start, span.end)
        else:
            yield span


def _prose_spans(kind: Kind, lines: list[str], start: int, end: int) -> Iterator[Span]:
    """Yield a bullet or paragraph, less the table rows and date line that Markdown would fold into it."""
    opened = n = start
    in_table = False
    while n < end:
        line = lines[n] if kind is Kind.BULLET else lines[n].lstrip()
        is_header = n + 1 < end and _is_header(line, lines[n + 1], kind)
        if is_header:
            span = Span(Kind.TABLE_HEADER, n, n + 2)
        elif _is_row(line) or (in_table and "|" in line):
            span = Span(Kind.ROW if re.search(r"[^-|:\s]", line) else Kind.OTHER, n, n + 1)
        elif _STAMP.match(line):
            span = Span(Kind.STAMP, n, n + 1)
        else:
            in_table = False
            n += 1
            continue
        yield from _filled(kind, lines, opened, n)
        yield span
        kind, in_table = Kind.PARAGRAPH, span.kind is not Kind.STAMP
        opened = n = span.end
    yield from _filled(kind, lines, opened, end)


def _filled(kind: Kind, lines: list[str], start: int, end: int) -> Iterator[Span]:
    """Yield the span unless it is only a marker or a rule."""
    if any(line.strip(" \t-*+=") for line in lines[start:end]):
        yield from _trimmed(kind, lines, start, end)


def _is_row(line: str) -> bool:
    return line.startswith("|") and line.count("|") > 1


def _is_header(line: str, following: str, kind: Kind) -> bool:
    if "|" not in line or "|" not in following or (kind is Kind.BULLET and not line.startswith("|")):
        return False
    return _TABLE_RULE.fullmatch("|" + following.strip()) is not None
