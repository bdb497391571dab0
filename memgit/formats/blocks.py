"""Cutting a file into blocks that, laid end to end, are the file."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from memgit.formats.front_matter import front_matter_length
from memgit.formats.outline import Span, outline
from memgit.formats.text import split_lines
from memgit.model import Kind
from memgit.patterns import lazy_pattern

DELIMITER = "§"
"""On a line of its own, this separates the entries of a Hermes file."""

_STAMP = lazy_pattern(r"[*_]{0,2}Last consolidated:", re.IGNORECASE)
# The line under a table's header: |---|:-:|
_TABLE_RULE = lazy_pattern(r"\|[ \t|:]*-[-| \t:]*")
# How Roo Code opens each line of a journal: [2026-01-05 09:30:00]
_TIMED_NOTE = lazy_pattern(r"\[\d{4}-\d\d-\d\d[ T]\d\d?:\d\d[^\]]{0,20}\] +[-–—] ")
_FENCE = "```"
_MARKER_AND_RULE_CHARS = " \t-*+="


class Dialect(StrEnum):
    """How a file is cut into entries. An opaque file has none."""

    MARKDOWN = "markdown"
    LOOSE_MARKDOWN = "loose-markdown"
    """Also sees through a fence around the file, and parts timed notes. That gives such entries other ids."""
    DELIMITED = "delimited"
    JSONL = "jsonl"
    OPAQUE = "opaque"

    @property
    def is_markdown(self) -> bool:
        return self in (Dialect.MARKDOWN, Dialect.LOOSE_MARKDOWN)


class Block(NamedTuple):
    """Whole lines of a file, with their endings. `line` counts from 1. Only a heading has a level and a title."""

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
    """Cut `text` into blocks. A line that is in no entry and no known structure is a block by itself."""
    lines = split_lines(text)
    bare_lines = [line.removesuffix("\n").removesuffix("\r") for line in lines]
    blocks: list[Block] = []

    def add_single_lines(start: int, end: int) -> None:
        for index in range(start, end):
            kind = Kind.OTHER if bare_lines[index].strip() else Kind.BLANK
            blocks.append(Block(kind, index + 1, lines[index]))

    done = 0
    for span in _find_spans(bare_lines, dialect, path, ends_in_newline=text.endswith("\n")):
        if span.start > done:
            add_single_lines(done, span.start)
        if span.end > span.start:
            source = "".join(lines[span.start : span.end])
            blocks.append(Block(span.kind, span.start + 1, source, span.level, span.title))
        done = span.end
    add_single_lines(done, len(lines))
    return tuple(blocks)


def _find_spans(lines: list[str], dialect: Dialect, path: str, *, ends_in_newline: bool) -> Iterable[Span]:
    if dialect.is_markdown:
        return _markdown_spans(lines, path, is_loose=dialect is Dialect.LOOSE_MARKDOWN)
    if dialect is Dialect.DELIMITED:
        return _delimited_spans(lines, ends_in_newline=ends_in_newline)
    if dialect is Dialect.JSONL:
        return [Span(Kind.RECORD, index, index + 1) for index, line in enumerate(lines) if line.strip()]
    return []


def _delimited_spans(lines: list[str], *, ends_in_newline: bool) -> Iterator[Span]:
    """Split as Hermes does, on exactly LF § LF: a § at either end, or right after another, is text."""
    ended_lines = lines if ends_in_newline else lines[:-1]
    start = 0
    for index, line in enumerate(ended_lines):
        if line == DELIMITER and index > start:
            yield from _trimmed_span(Kind.DELIMITED, lines, start, index)
            start = index + 1
    yield from _trimmed_span(Kind.DELIMITED, lines, start, len(lines))


def _markdown_spans(lines: list[str], path: str, *, is_loose: bool) -> Iterator[Span]:
    front_matter_lines = front_matter_length(lines)
    if front_matter_lines:
        yield Span(Kind.FRONT_MATTER, 0, front_matter_lines)
    # Blank lines in place of the front matter keep the line numbers.
    body = [""] * front_matter_lines + lines[front_matter_lines:]
    if is_loose:
        for index in _wrapping_fence(lines):
            body[index] = ""
    for span in outline(body, path):
        first = lines[span.start]
        if span.kind is Kind.HEADING and (_is_row(first) or _STAMP.match(first)):
            # A rule under a table or the date line does not make a heading of it.
            yield from _prose_spans(Kind.PARAGRAPH, lines, span.start, span.end, is_loose=is_loose)
            continue
        # Most entries are a bullet of one line, which can hide no row or date line.
        is_simple_bullet = span.kind is Kind.BULLET and span.end - span.start <= 1 and _has_words(first)
        if span.is_prose and not is_simple_bullet:
            yield from _prose_spans(span.kind, lines, span.start, span.end, is_loose=is_loose)
        else:
            yield span


def _wrapping_fence(lines: list[str]) -> list[int]:
    """Return the lines that open and close a fence around the whole document, as a model's reply often has."""
    if len(lines) < 2 or lines[0].rstrip() not in (f"{_FENCE}markdown", f"{_FENCE}md") or not lines[1].startswith("#"):
        return []
    fences = [index for index, line in enumerate(lines) if line.startswith(_FENCE)]
    # Those in between are the document's own, and come in pairs.
    is_closed = len(fences) % 2 == 0
    if any(lines[index].strip() != _FENCE for index in fences[2::2]):
        return []
    return [0, fences[-1]] if is_closed else [0]


def _prose_spans(kind: Kind, lines: list[str], start: int, end: int, *, is_loose: bool) -> Iterator[Span]:
    """Yield a bullet or paragraph, less the table rows and date line that Markdown would fold into it.

    Those get spans of their own, and any prose after them is a paragraph. If it `is_loose`, so is each timed note.
    """
    prose_start = start
    index = start
    is_in_table = False
    while index < end:
        # What is indented under a bullet is part of that bullet, even a table.
        line = lines[index] if kind is Kind.BULLET else lines[index].lstrip()
        if index + 1 < end and _is_table_header(line, lines[index + 1], kind):
            span = Span(Kind.TABLE_HEADER, index, index + 2)
        elif _is_row(line) or (is_in_table and "|" in line):
            has_content = re.search(r"[^-|:\s]", line)
            span = Span(Kind.ROW if has_content else Kind.OTHER, index, index + 1)
        elif _STAMP.match(line):
            span = Span(Kind.STAMP, index, index + 1)
        else:
            if is_loose and index > prose_start and _TIMED_NOTE.match(lines[index]):
                yield from _worded_span(kind, lines, prose_start, index)
                kind = Kind.PARAGRAPH
                prose_start = index
            is_in_table = False
            index += 1
            continue
        yield from _worded_span(kind, lines, prose_start, index)
        yield span
        kind = Kind.PARAGRAPH
        is_in_table = span.kind is not Kind.STAMP
        prose_start = index = span.end
    yield from _worded_span(kind, lines, prose_start, end)


def _worded_span(kind: Kind, lines: list[str], start: int, end: int) -> Iterator[Span]:
    """Yield the trimmed span unless it is only a marker or a rule."""
    if any(map(_has_words, lines[start:end])):
        yield from _trimmed_span(kind, lines, start, end)


def _trimmed_span(kind: Kind, lines: list[str], start: int, end: int) -> Iterator[Span]:
    """Yield the span without the blank lines at its ends, unless it is all blank."""
    filled = [index for index in range(start, end) if lines[index].strip()]
    if filled:
        yield Span(kind, filled[0], filled[-1] + 1)


def _has_words(line: str) -> bool:
    return bool(line.strip(_MARKER_AND_RULE_CHARS))


def _is_row(line: str) -> bool:
    return line.startswith("|") and line.count("|") > 1


def _is_table_header(line: str, following: str, kind: Kind) -> bool:
    if "|" not in line or "|" not in following:
        return False
    if kind is Kind.BULLET and not line.startswith("|"):
        return False
    return _TABLE_RULE.fullmatch("|" + following.strip()) is not None
