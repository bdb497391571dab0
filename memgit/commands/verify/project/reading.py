"""Picking the paths, symbols and commands out of an entry's text.

Globs, dotted module names and paths with backslashes are not checked.
"""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from memgit.commands.verify.project.command_lines import find_commands
from memgit.commands.verify.project.file_kinds import is_prose, is_source
from memgit.commands.verify.project.mentions import Mention, Piece, Sort
from memgit.formats.citations import without_citations
from memgit.patterns import lazy_pattern

CODE = lazy_pattern(
    r"(?s)(?P<fence>```|~~~)[^\n`]{0,100}+\n(?P<block>.*?)(?:(?P=fence)|\Z)|(`{1,10}+)(?P<span>[^`\n]++)\3"
)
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
# Chinese, Japanese and Korean put no space between a path and the words around it.
_UNSPACED = r"[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]*+"
_PATH_AMID_UNSPACED = lazy_pattern(rf"(?a){_UNSPACED}(?P<path>[\w.-]+(?:/[\w.-]+)+\.\w+){_UNSPACED}[.?]*")
_MAX_NAME_CHARS = 300

_NAME_START = r"(?a)(?<![\w/<{.-])(?<!::)(?<![\w/.]\*)"
_NAMES = r"[A-Za-z_]\w*+(?:(?:\.|::)[A-Za-z_]\w*+)*+(?![/>}]|-\w|(?<=_)\*|\*(?!\*))"
_DOTTED = lazy_pattern(_NAME_START + _NAMES)
_DOTTED_IN_PROSE = lazy_pattern(rf"{_NAME_START}(?=[\w.:]{{1,80}}?(?:_|[A-Z][a-z]|\(\))){_NAMES}")
_COMPONENT = lazy_pattern(r"<([A-Z]\w{3,}+)(?: [^<>]{0,200})?/>")
_IDENTIFIER = lazy_pattern(r"\w{4,}")
_BOUND = lazy_pattern(r"(?m)(?:\b(?:def|class|function|func|fn|const|let|var|as|for) |^[ \t]*(?=\w+ = ))(\w+)")
_CODE_LIKE = lazy_pattern(r"[A-Za-z0-9]_[A-Za-z0-9]|^_+[A-Za-z]|[a-z0-9][A-Z]|^[A-Z]{2,}[a-z]{2}")
# Prose has "GitHub" and "iPhone" too.
_CODE_LIKE_IN_PROSE = lazy_pattern(r"[A-Za-z0-9]_[A-Za-z0-9]|^[a-z]{3,}[A-Z][a-z]{2}|^(?:[A-Z][a-z]+){3}")
_SETTINGS_SUFFIXES = (".json", ".yml", ".yaml", ".toml", ".ini", ".cfg", ".html", ".css")


def find_mentions(text: str) -> list[Mention]:
    mentions: list[Mention] = []
    for piece in _split_code(_ELSEWHERE.sub(blank, without_citations(text, " "))):
        for mention in (*_find_paths(piece), *find_commands(piece), *_find_symbols(piece)):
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
        if len(word[0]) > _MAX_NAME_CHARS:
            continue
        found = None if piece.is_code or word[0].isascii() else _PATH_AMID_UNSPACED.fullmatch(text, *word.span())
        found = found or _PATH_IN_WORD.fullmatch(text, *word.span())
        if found and _looks_like_path(found["path"], is_code=piece.is_code):
            yield Mention(Sort.PATH, found["path"], *found.span("path"))


def _looks_like_path(name: str, *, is_code: bool) -> bool:
    if name.strip("./~").lower() in ("", "e.g", "i.e"):
        return False
    if _FILE_NAME.search(name.rpartition("/")[2]):
        return True
    # Prose has "client/server".
    return "/" in name and (is_code or name.endswith("/") or name.count("/") > 1)


def _find_symbols(piece: Piece) -> Iterator[Mention]:
    """In `Ledger.post_entry`, there are the mentions `Ledger` and `Ledger.post_entry`, each at its last word."""
    code_like = _CODE_LIKE if piece.is_code else _CODE_LIKE_IN_PROSE
    dotted_names = (_DOTTED if piece.is_code else _DOTTED_IN_PROSE).finditer(piece.text)
    # An example brings some names of its own.
    own = set(_BOUND.findall(piece.text)) if piece.is_code and "\n" in piece.text else set()
    for component in _COMPONENT.finditer(piece.text) if piece.is_code else ():
        if component[1] not in own:
            yield Mention(Sort.SYMBOL, component[1], *component.span(1))
    for dotted in dotted_names:
        if is_source(dotted[0]) or is_prose(dotted[0]) or dotted[0].endswith(_SETTINGS_SUFFIXES):
            continue
        for word in _IDENTIFIER.finditer(piece.text, *dotted.span()):
            is_called = piece.text.startswith("(" if piece.is_code else "()", word.end())
            is_class = piece.is_code and word[0].istitle() and dotted[0] == piece.text.removesuffix("()")
            if word[0] not in own and (is_called or is_class or code_like.search(word[0])):
                yield Mention(Sort.SYMBOL, piece.text[dotted.start() : word.end()], *word.span())
