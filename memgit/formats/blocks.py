"""Cutting a file into blocks that, laid end to end, are the file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import TYPE_CHECKING

from memgit.errors import RefusedError
from memgit.formats.text import split_lines
from memgit.model import Kind

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_NESTING = 30
MAX_LINE_CHARS = 200_000
DELIMITER = "§"

_STAMP = re.compile(r"[*_]{0,2}Last consolidated:", re.IGNORECASE)
_TABLE_RULE = re.compile(r"\|[ \t|:]*-[-| \t:]*")
_YAML_LINE = re.compile(r"""[\w"'][^:]{0,80}:(?:\s|$)""")


class Dialect(StrEnum):
    MARKDOWN = "markdown"
    DELIMITED = "delimited"
    JSONL = "jsonl"
    OPAQUE = "opaque"


@dataclass(frozen=True)
class Block:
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


@dataclass(frozen=True)
class _Span:
    kind: Kind
    start: int
    end: int
    level: int = 0
    title: str = ""


def split_blocks(text: str, dialect: Dialect, path: str) -> tuple[Block, ...]:
    lines = split_lines(text)
    bare = [line.removesuffix("\n").removesuffix("\r") for line in lines]
    spans: Iterator[_Span] = iter(())
    if dialect is Dialect.MARKDOWN:
        spans = _markdown_spans(bare, path)
    elif dialect is Dialect.DELIMITED:
        spans = _delimited_spans(bare, text.endswith("\n"))
    elif dialect is Dialect.JSONL:
        spans = (_Span(Kind.RECORD, n, n + 1) for n, line in enumerate(bare) if line.strip())
    blocks: list[Block] = []
    done = 0
    for span in [*spans, _Span(Kind.BLANK, len(lines), len(lines))]:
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


def _delimited_spans(lines: list[str], ends_in_newline: bool) -> Iterator[_Span]:
    """Split as Hermes does, on exactly LF § LF: a § at either end, or right after another, is text."""
    start = 0
    for n in range(len(lines) + 1):
        is_end = n == len(lines)
        if is_end or (lines[n] == DELIMITER and n > start and (n < len(lines) - 1 or ends_in_newline)):
            yield from _trimmed(Kind.DELIMITED, lines, start, n)
            start = n + 1


def _trimmed(kind: Kind, lines: list[str], start: int, end: int) -> Iterator[_Span]:
    filled = [n for n in range(start, min(end, len(lines))) if lines[n].strip()]
    if filled:
        yield _Span(kind, filled[0], filled[-1] + 1)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # A list level costs two tokens. Tables are found by line, since agents write ragged ones.
    return MarkdownIt("commonmark", {"maxNesting": 2 * MAX_NESTING + 4}).disable("reference")


def _markdown_spans(lines: list[str], path: str) -> Iterator[_Span]:
    skipped = front_matter_length(lines)
    if skipped:
        yield _Span(Kind.FRONT_MATTER, 0, skipped)
    tokens = _tokenize([""] * skipped + lines[skipped:], path)
    for index, token in enumerate(tokens):
        is_item = token.type == "list_item_open" and token.level == 1
        if not token.map or not (is_item or token.level == 0) or token.type.endswith("list_open"):
            continue
        start, end = token.map
        if token.type == "heading_open" and not _is_row(lines[start]) and not _STAMP.match(lines[start]):
            yield _Span(Kind.HEADING, start, end, int(token.tag[1]), tokens[index + 1].content.strip())
        elif token.type == "fence":
            yield from _trimmed(Kind.PARAGRAPH, lines, start, end)
        elif token.type == "html_block" and lines[start].lstrip().startswith("<!--"):
            yield from _trimmed(Kind.OTHER, lines, start, end)
        elif token.type != "hr":
            yield from _prose_spans(Kind.BULLET if is_item else Kind.PARAGRAPH, lines, start, end)


def _tokenize(lines: list[str], path: str) -> "list[Token]":
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_CHARS:
            raise _past_limit(f"{path}:{number} is longer than {MAX_LINE_CHARS:,} characters", "split it")
    tokens: list[Token] = []
    parser = _parser()
    parser.block.parse("\n".join(lines).replace("\r", " ").replace("\xa0", " ") + "\n", parser, {}, tokens)
    for token in tokens:
        if token.level > 2 * MAX_NESTING and token.map:
            problem = f"{path}:{token.map[0] + 1} is nested more than {MAX_NESTING} levels deep"
            raise _past_limit(problem, "flatten it")
    return tokens


def _past_limit(problem: str, remedy: str) -> RefusedError:
    return RefusedError("limit", f"{problem}; nothing changed", f"{remedy}, then try again")


def _prose_spans(kind: Kind, lines: list[str], start: int, end: int) -> Iterator[_Span]:
    """Yield a bullet or paragraph, less the table rows and date line that Markdown would fold into it."""
    end = min(end, len(lines))
    opened = n = start
    in_table = False
    while n < end:
        line = lines[n] if kind is Kind.BULLET else lines[n].lstrip()
        is_header = n + 1 < end and _is_header(line, lines[n + 1], kind)
        if is_header:
            span = _Span(Kind.TABLE_HEADER, n, n + 2)
        elif _is_row(line) or (in_table and "|" in line):
            span = _Span(Kind.ROW if re.search(r"[^-|:\s]", line) else Kind.OTHER, n, n + 1)
        elif _STAMP.match(line):
            span = _Span(Kind.STAMP, n, n + 1)
        else:
            in_table = False
            n += 1
            continue
        yield from _filled(kind, lines, opened, n)
        yield span
        kind, in_table = Kind.PARAGRAPH, span.kind is not Kind.STAMP
        opened = n = span.end
    yield from _filled(kind, lines, opened, end)


def _filled(kind: Kind, lines: list[str], start: int, end: int) -> Iterator[_Span]:
    """Yield the span unless it is only a marker or a rule."""
    if any(line.strip(" \t-*+=") for line in lines[start:end]):
        yield from _trimmed(kind, lines, start, end)


def _is_row(line: str) -> bool:
    return line.startswith("|") and line.count("|") > 1


def _is_header(line: str, following: str, kind: Kind) -> bool:
    if "|" not in line or "|" not in following or (kind is Kind.BULLET and not line.startswith("|")):
        return False
    return _TABLE_RULE.fullmatch("|" + following.strip()) is not None
