"""What an entry names that a project could have: paths, symbols, scripts and targets."""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple
from urllib.parse import unquote

from memgit.patterns import lazy_pattern

CODE = lazy_pattern(r"(?s)(?P<fence>```|~~~)[^\n`]*\n(?P<block>.*?)(?:(?P=fence)|\Z)|(`+)(?P<span>[^`\n]+)\3")
# The words of a link to another site name what is there.
_ELSEWHERE = lazy_pattern(
    r"\[[^\[\]\n]{0,300}\]\(<?\w+://[^\s)]*\)|\b\w{2,10}://[^\s`)>]+|\b(?:www\.|git@)[^\s`)>]+|<!--.{0,500}?-->"
)
_LINK = lazy_pattern(r"\]\((?:<([^<>#\n]{1,300})|([^()<>#\s]{1,300}))")
_WORD = lazy_pattern(r"(?:[\w./~@+*?{}<>$%\\…:#-]|(?<=/)[\[(][\w.\[\]-]+[\])]|,(?=[^\s{}]{0,80}\}))+")
_PATH_IN_WORD = lazy_pattern(r"@?(?P<path>[\w./~@+()\[\]-]*[\w/\])])(?:(?:::|#)[\w.:-]*|:[\w:.-]*)?[.?]*")
_FILE_NAME = lazy_pattern(r"(?:^\.|\w\.)[A-Za-z][\w-]{0,11}$|^[A-Z][a-z]+file$")
_PLACEHOLDER = lazy_pattern(r"YYYY|XXX|NNN|\.\.\.(?!\w+\])|(?:^|/)(?:path/to|foo|bar|your[-_]\w+)\b")
_SPACED_PATH = lazy_pattern(r"[\w.-]+/[\w./-]*(?: [\w./-]+)+\.\w{1,5}")
_MAX_NAME_CHARS = 300


class Sort(Enum):
    PATH = "path"
    LINK = "link"
    SYMBOL = "symbol"
    PACKAGE_SCRIPT = "script"
    PYTHON_SCRIPT = "Python script"
    MAKE_TARGET = "make target"
    JUST_RECIPE = "just recipe"


class Mention(NamedTuple):
    """`start` and `end` are where the entry's text has the name."""

    sort: Sort
    name: str
    start: int
    end: int


class Piece(NamedTuple):
    """A stretch of an entry that is all code or all prose."""

    text: str
    start: int
    is_code: bool


def find_mentions(text: str) -> list[Mention]:
    mentions: list[Mention] = []
    for piece in _split_code(_ELSEWHERE.sub(blank, text)):
        for mention in _find_paths(piece):
            if len(mention.name) <= _MAX_NAME_CHARS and not _PLACEHOLDER.search(mention.name):
                mentions.append(mention._replace(start=piece.start + mention.start, end=piece.start + mention.end))
    return sorted(mentions, key=lambda mention: mention.start)


def blank(match: re.Match[str]) -> str:
    """Spaces in place of a match, so that all else stays where it is."""
    return " " * len(match[0])


def _split_code(text: str) -> Iterator[Piece]:
    position = 0
    for code in CODE.finditer(text):
        group = "span" if code["span"] else "block"
        yield Piece(text[position : code.start()], position, is_code=False)
        yield Piece(code[group], code.start(group), is_code=True)
        position = code.end()
    yield Piece(text[position:], position, is_code=False)


def _find_paths(piece: Piece) -> Iterator[Mention]:
    text = piece.text
    if not piece.is_code:
        for link in _LINK.finditer(text):
            group = 1 if link[1] else 2
            name = unquote(link[group], errors="surrogateescape")
            if ":" not in name and name.isprintable():
                yield Mention(Sort.LINK, name, *link.span(group))
        text = _LINK.sub(blank, text).replace("**", "  ")
    elif _SPACED_PATH.fullmatch(text) and "." not in text.partition(" ")[0].rpartition("/")[2]:
        yield Mention(Sort.PATH, text, 0, len(text))
        return
    for word in _WORD.finditer(text):
        if "." not in word[0] and "/" not in word[0] and not word[0].endswith("file"):
            continue
        found = _PATH_IN_WORD.fullmatch(text, *word.span()) if len(word[0]) <= _MAX_NAME_CHARS else None
        if found and _looks_like_path(found["path"], is_code=piece.is_code):
            yield Mention(Sort.PATH, found["path"], *found.span("path"))


def _looks_like_path(name: str, *, is_code: bool) -> bool:
    if not name.strip("./~"):
        return False
    if _FILE_NAME.search(name.rpartition("/")[2]):
        return True
    # Prose has "client/server".
    return "/" in name and (is_code or name.endswith("/") or name.count("/") > 1)
