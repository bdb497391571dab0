"""Cutting a reply that is too long for a model into pages, and keeping those until they are read.

A reply is taken apart into pieces, each a value with its path, and a page is as many of them as fit. So a page has the
shape of the reply, and nothing here knows one tool from another:

    {"entries": [A, B, C], "counts": N}    page 1: {"entries": [A], "counts": N}    page 2: {"entries": [B, C]}
"""

import hashlib
import json
import threading
from collections.abc import Iterator, Sequence
from itertools import chain, takewhile
from typing import Any, NamedTuple

from memgit.errors import NotFoundError
from memgit.messages import counted, excerpt
from memgit.patterns import lazy_pattern

MAX_REPLY_BYTES = 8_000
"""Of JSON in UTF-8. For some models, Codex cuts the middle out of a result of more than 10,000 bytes."""
MORE = "more"
"""The tool that returns a later page."""
MAX_KEPT_REPLIES = 32

_MAX_LEFT_OUT_BYTES = 300
# What is left for the pieces beside the `page` field, whose keys, numbers and cursor take under 250 bytes.
_ROOM_BYTES = MAX_REPLY_BYTES - _MAX_LEFT_OUT_BYTES - 250

_SMALL_FIELD_BYTES = 1_500
# A text is cut after a space if it has one. At six bytes to an escaped character, a stretch is still small.
_STRETCH = lazy_pattern(r"(?s).{1,200}(?:\s|\Z)|.{200}")

Reply = dict[str, Any]
_Path = tuple[str | int, ...]


class _Piece(NamedTuple):
    path: _Path
    value: Any


def as_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


class Pager:
    """Keeps the long replies that were used last.

    So no tool runs again for a later page, and the pages fit together however the store changes meanwhile.
    """

    def __init__(self) -> None:
        self._kept: dict[str, list[list[_Piece]]] = {}
        self._lock = threading.Lock()

    def first_page(self, reply: Reply) -> Reply:
        """A reply that is short enough comes back as it is."""
        data = as_text(reply).encode()
        if len(data) <= MAX_REPLY_BYTES:
            return reply
        key = hashlib.sha256(data).hexdigest()[:12]
        pages = _pack(_take_apart(reply, ()))
        self._keep(key, pages)
        return _render(key, pages, 1)

    def page_at(self, cursor: str) -> Reply:
        """Raises `NotFoundError` for a cursor that no kept reply gave."""
        key, _, number = cursor.partition("-")
        pages = self._kept.get(key, [])
        if number not in map(str, range(1, len(pages) + 1)):
            raise NotFoundError(
                "no-page",
                f"no page has that cursor; only the last {MAX_KEPT_REPLIES} long replies of this run are kept",
                "copy the arguments from `page.next`, or repeat the first call if it changed nothing",
                "do not repeat a call that changed memory: its changes were made, and `blame` shows them",
            )
        self._keep(key, pages)
        return _render(key, pages, int(number))

    def _keep(self, key: str, pages: list[list[_Piece]]) -> None:
        with self._lock:
            self._kept.pop(key, None)
            self._kept[key] = pages
            if len(self._kept) > MAX_KEPT_REPLIES:
                del self._kept[next(iter(self._kept))]


def _size(value: Any) -> int:
    return len(as_text(value).encode())


def _take_apart(value: Any, path: _Path) -> Iterator[_Piece]:
    """Yield the pieces of a long text, list or object. An item of a list stays whole if any page can hold it."""
    if isinstance(value, str):
        for stretch in _STRETCH.findall(value):
            yield _Piece(path, stretch)
    elif isinstance(value, list):
        for position, item in enumerate(value):
            piece = _Piece((*path, position), item)
            if _cost(piece, after=()) <= _ROOM_BYTES:
                yield piece
            else:
                yield from _take_apart(item, piece.path)
    else:
        # Every field comes first, the long ones empty, so that an id or a warning never waits behind a long list.
        long_fields = []
        for field in _fields(value, path):
            if _size(field.value) <= _SMALL_FIELD_BYTES:
                yield field
            else:
                yield _Piece(field.path, type(field.value)())
                long_fields.append(field)
        for field in long_fields:
            yield from _take_apart(field.value, field.path)


def _fields(record: Reply, path: _Path) -> Iterator[_Piece]:
    """Yield the fields of an object, with those of a long object inside it in its place."""
    for name, value in record.items():
        if isinstance(value, dict) and _size(value) > _SMALL_FIELD_BYTES:
            yield from _fields(value, (*path, name))
        else:
            yield _Piece((*path, name), value)


def _shared(first: _Path, second: _Path) -> _Path:
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))
    return tuple(step for step, _ in pairs)


def _cost(piece: _Piece, after: _Path) -> int:
    """Return the most bytes that a piece adds to a page whose last piece is at `after`, or with () to an empty one."""
    opened = piece.path[len(_shared(piece.path, after)) :]
    path_bytes = sum(_size(step) + len(": [], ") for step in opened)
    continues_bytes = 0 if after else _size(_label(piece.path))
    return _size(piece.value) + path_bytes + continues_bytes


def _pack(pieces: Iterator[_Piece]) -> list[list[_Piece]]:
    pages: list[list[_Piece]] = [[]]
    used = 0
    for piece in pieces:
        page = pages[-1]
        used += _cost(piece, after=page[-1].path if page else ())
        if page and used > _ROOM_BYTES:
            pages.append([piece])
            used = _cost(piece, after=())
        else:
            page.append(piece)
    return pages


def _render(key: str, pages: Sequence[Sequence[_Piece]], number: int) -> Reply:
    pieces = pages[number - 1]
    about: Reply = {"number": number, "of": len(pages)}
    if number > 1 and (begun := _cut_between(pages[number - 2], pieces)):
        about["continues"] = _label(begun)
    if number < len(pages):
        about["left_out"] = _describe_rest(pieces, pages[number:])
        about["next"] = {"tool": MORE, "arguments": {"cursor": f"{key}-{number + 1}"}}
    return {"page": about, **_assemble(pieces, depth=0)}


def _assemble(pieces: Sequence[_Piece], depth: int) -> Any:
    """Put together the value that holds these pieces, whose paths are the same for `depth` steps."""
    members: dict[str | int, list[_Piece]] = {}
    for piece in pieces:
        if len(piece.path) > depth:
            members.setdefault(piece.path[depth], []).append(piece)
    if not members:
        values = [piece.value for piece in pieces]
        return values[0] if len(values) == 1 else "".join(values)
    assembled = {step: _assemble(inside, depth + 1) for step, inside in members.items()}
    is_list = isinstance(next(iter(members)), int)
    return list(assembled.values()) if is_list else assembled


def _cut_between(page: Sequence[_Piece], following: Sequence[_Piece]) -> _Path:
    """Return the path of the item or text that runs from one page into the next, or () if there is none."""
    path = _shared(page[-1].path, following[0].path)
    is_text = path == following[0].path
    return path if is_text or _outermost_item(path) else ()


def _outermost_item(path: _Path) -> _Path:
    """Return the path as far as its first position in a list, or () if it has none."""
    for depth, step in enumerate(path, 1):
        if isinstance(step, int):
            return path[:depth]
    return ()


def _describe_rest(page: Sequence[_Piece], later: Sequence[Sequence[_Piece]]) -> list[str]:
    cut = _cut_between(page, later[0])
    begun = _outermost_item(cut) or cut
    items_by_field: dict[_Path, set[_Path]] = {}
    for piece in chain.from_iterable(later):
        item = _outermost_item(piece.path)
        if (item or piece.path) == begun:
            continue
        items = items_by_field.setdefault(item[:-1] or piece.path, set())
        if item:
            items.add(item)

    lines = [f"the rest of {_label(begun)}"] if begun else []
    for field, items in items_by_field.items():
        lines.append(f"{counted(len(items), 'item')} of {_label(field)}" if items else _label(field))
    return _within_limit(lines)


def _within_limit(lines: Sequence[str]) -> list[str]:
    shown: list[str] = []
    for line in lines:
        if _size([*shown, line]) > _MAX_LEFT_OUT_BYTES:
            return [*shown, counted(len(lines) - len(shown), "other field")]
        shown.append(line)
    return shown


def _label(path: _Path) -> str:
    """Spell a path as in `entries[12].history`. A key may be a file's name, and so be long."""
    steps = [f"[{step}]" if isinstance(step, int) else f".{excerpt(step)}" for step in path]
    return "".join(steps).removeprefix(".")
