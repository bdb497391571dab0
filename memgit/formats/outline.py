"""The top-level blocks of a Markdown file.

markdown-it decides. Most memory files are only headings, bullets and lines of prose, though, and for
those a scan by line gives the same answer without the library's import, which costs as much as a commit.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from memgit.errors import RefusedError
from memgit.model import Kind
from memgit.patterns import lazy_pattern

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_NESTING = 30
MAX_LINE_CHARS = 200_000
# For markdown-it, a list and its item are a level each.
_MAX_TOKEN_LEVEL = 2 * MAX_NESTING

# Text that can open no block: no fence, rule, quote, HTML, heading or list marker.
_PROSE = r"(?:[^-*+_=#>~<`\s\d]|[*_]{1,3}[^*_\s]|`{1,2}[^`\s]|[-+]{1,2}\w|~[^~]|\d+[^\d.)]|\d+\.\d|#\d)"
_MARKER = r"(?P<marker>(?:[-*+]|(?P<number>[0-9]{1,9})[.)]) )"
# A heading, or prose that may follow an indent and a bullet's marker.
_PLAIN_LINE = lazy_pattern(rf"(?P<heading>#{{1,6}}) [^\s#](?:.*[^\s#])?$|(?P<indent> {{2,21}})?{_MARKER}?{_PROSE}")


class ParseLimitError(RefusedError):
    """A file has a line too long, or a list too deep, to be parsed."""


class Span(NamedTuple):
    """Lines from `start` up to `end`, counted from 0. Prose may still hold table rows and the date line."""

    kind: Kind
    start: int
    end: int
    level: int = 0
    title: str = ""
    is_prose: bool = False


def outline(lines: Sequence[str], path: str) -> list[Span]:
    """Return the headings, bullets, paragraphs and comments. Raise `RefusedError` for a file past the limits."""
    _refuse_long_lines(lines, path)
    spans = scan_plain(lines)
    return list(parse_fully(lines, path)) if spans is None else spans


def scan_plain(lines: Sequence[str]) -> list[Span] | None:
    """Return what `parse_fully` would, or None at the first line that is not plainly a heading, bullet or prose."""
    spans: list[Span] = []
    # The kind of the last span, while another line can still continue it.
    open_kind = None
    # How far a line must be indented to lie inside the open bullet.
    marker_width = 0
    for index, line in enumerate(lines):
        if not line:
            open_kind = None
            continue
        match = _PLAIN_LINE.match(line)
        if match is None or "\r" in line or "\xa0" in line:
            return None
        if hashes := match["heading"]:
            level = len(hashes)
            spans.append(Span(Kind.HEADING, index, index + 1, level, title=line[level + 1 :]))
            open_kind = None
        elif match["indent"] and (open_kind is not Kind.BULLET or len(match["indent"]) < marker_width):
            return None
        elif open_kind is Kind.PARAGRAPH and match["number"] and int(match["number"]) != 1:
            # Only a list that starts at 1 can interrupt a paragraph.
            spans[-1] = spans[-1]._replace(end=index + 1)
        elif open_kind and (match["indent"] or not match["marker"]):
            spans[-1] = spans[-1]._replace(end=index + 1)
        else:
            open_kind = Kind.BULLET if match["marker"] else Kind.PARAGRAPH
            marker_width = len(match["marker"] or "")
            spans.append(Span(open_kind, index, index + 1, is_prose=True))
    return spans


def parse_fully(lines: Sequence[str], path: str) -> Iterator[Span]:
    # markdown-it would end a line at a lone CR, and would not take a no-break space after a marker.
    text = "\n".join(lines).replace("\r", " ").replace("\xa0", " ") + "\n"
    tokens = _parser().parse(text)
    for position, token in enumerate(tokens):
        if not token.map:
            continue
        start, end = token.map
        # The text of a paragraph lies one level below the paragraph.
        if token.level > _MAX_TOKEN_LEVEL and token.type != "inline":
            raise _past_limit(f"{path}:{start + 1} is nested more than {MAX_NESTING} levels deep", "flatten it")
        if not _opens_top_block(token):
            continue
        end = min(end, len(lines))
        while end > start + 1 and not lines[end - 1].strip():
            end -= 1
        if token.type == "heading_open":
            level = int(token.tag.removeprefix("h"))
            title = tokens[position + 1].content.strip()
            yield Span(Kind.HEADING, start, end, level, title)
        elif token.type == "html_block" and lines[start].lstrip().startswith("<!--"):
            yield Span(Kind.OTHER, start, end)
        elif token.type == "list_item_open":
            yield Span(Kind.BULLET, start, end, is_prose=True)
        else:
            yield Span(Kind.PARAGRAPH, start, end, is_prose=token.type != "fence")


def _opens_top_block(token: "Token") -> bool:
    """The items of an outermost list are blocks. The list itself is none, and nor is a rule."""
    if token.type == "list_item_open":
        return token.level == 1
    return token.level == 0 and not token.type.endswith("list_open") and token.type != "hr"


def _refuse_long_lines(lines: Sequence[str], path: str) -> None:
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_CHARS:
            raise _past_limit(f"{path}:{number} is longer than {MAX_LINE_CHARS:,} characters", "split it")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Past its own limit markdown-it drops text in silence, so that limit lies above ours.
    # Tables are found by line, since agents write ragged ones.
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_TOKEN_LEVEL + 4})
    return parser.disable(["reference", "inline", "text_join"])


def _past_limit(problem: str, remedy: str) -> ParseLimitError:
    return ParseLimitError("limit", f"{problem}; nothing changed", f"{remedy}, then try again")
