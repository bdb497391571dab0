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

MAX_NESTING = 30
MAX_LINE_CHARS = 200_000

# Text that can open no block: no fence, rule, quote, HTML, heading or list marker.
_PROSE = r"(?:[^-*+_=#>~<`\s\d]|[*_`]{1,2}[^-*_`\s]|~[^~]|\d+[^\d.)]|\d+\.\d|#\d)"
_PLAIN_LINE = lazy_pattern(
    rf"(?P<heading>#{{1,6}}) [^\s#](?:.*[^\s#])?$|(?P<indent>(?:  ){{1,10}} ?)?(?P<marker>[-*+] )?{_PROSE}"
)


class Span(NamedTuple):
    """Lines from `start` up to `end`, counted from 0. Prose may still hold table rows and the date line."""

    kind: Kind
    start: int
    end: int
    level: int = 0
    title: str = ""
    is_prose: bool = False


def outline(lines: Sequence[str], path: str) -> list[Span]:
    if max(map(len, lines), default=0) > MAX_LINE_CHARS:
        number = next(n for n, line in enumerate(lines, 1) if len(line) > MAX_LINE_CHARS)
        raise _past_limit(f"{path}:{number} is longer than {MAX_LINE_CHARS:,} characters", "split it")
    spans = scan_plain(lines)
    return list(parse_fully(lines, path)) if spans is None else spans


def scan_plain(lines: Sequence[str]) -> list[Span] | None:
    """Return None at the first line that is not plainly a heading, a bullet or prose."""
    spans: list[Span] = []
    is_open = False
    for n, line in enumerate(lines):
        if not line:
            is_open = False
            continue
        match = _PLAIN_LINE.match(line)
        if match is None or "\r" in line or "\xa0" in line:
            return None
        if hashes := match["heading"]:
            spans.append(Span(Kind.HEADING, n, n + 1, len(hashes), line[len(hashes) + 1 :]))
        elif match["indent"] and not (is_open and spans[-1].kind is Kind.BULLET):
            return None
        elif is_open and (match["indent"] or not match["marker"]):
            spans[-1] = spans[-1]._replace(end=n + 1)
        else:
            spans.append(Span(Kind.BULLET if match["marker"] else Kind.PARAGRAPH, n, n + 1, is_prose=True))
        is_open = not hashes
    return spans


def parse_fully(lines: Sequence[str], path: str) -> Iterator[Span]:
    parser = _parser()
    tokens = parser.parse("\n".join(lines).replace("\r", " ").replace("\xa0", " ") + "\n")
    for index, token in enumerate(tokens):
        if not token.map:
            continue
        start, end = token.map[0], min(token.map[1], len(lines))
        if token.level > 2 * MAX_NESTING:
            raise _past_limit(f"{path}:{start + 1} is nested more than {MAX_NESTING} levels deep", "flatten it")
        is_item = token.type == "list_item_open" and token.level == 1
        if not (is_item or token.level == 0) or token.type.endswith("list_open") or token.type == "hr":
            continue
        while end > start + 1 and not lines[end - 1].strip():
            end -= 1
        if token.type == "heading_open":
            yield Span(Kind.HEADING, start, end, int(token.tag[1]), tokens[index + 1].content.strip())
        elif token.type == "html_block" and lines[start].lstrip().startswith("<!--"):
            yield Span(Kind.OTHER, start, end)
        else:
            yield Span(Kind.BULLET if is_item else Kind.PARAGRAPH, start, end, is_prose=token.type != "fence")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # A list level costs two tokens. Tables are found by line, since agents write ragged ones.
    return MarkdownIt("commonmark", {"maxNesting": 2 * MAX_NESTING + 4}).disable(["reference", "inline", "text_join"])


def _past_limit(problem: str, remedy: str) -> RefusedError:
    return RefusedError("limit", f"{problem}; nothing changed", f"{remedy}, then try again")
