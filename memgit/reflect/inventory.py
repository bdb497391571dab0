"""The inventory of a Claude memory corpus: its files, and the items that an import must account for.

The schema, ids and digests are HappyHerd's, so either tool accepts the other's file. That is why
`MEMORY.md` is cut by HappyHerd's line rules here, and not by the Markdown parser.
"""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from memgit.agents.trees import sha256
from memgit.errors import NotFoundError, RefusedError
from memgit.messages import listing
from memgit.patterns import lazy_pattern

SCHEMA_VERSION = 2
_INDEX = "MEMORY.md"
_FENCE = lazy_pattern(r"\s*(```|~~~)")
_HEADING = lazy_pattern(r"#{1,6}\s")
_BULLET = lazy_pattern(r"[-*+]\s")
# `[text](target)`. The target may still hold a title, as in `<sub/b c.md> 'title'`.
_LINK = lazy_pattern(r"\[[^\[\]]*\]\((?P<target>[^)]{1,4096}+)\)")
# What a target starts with: all between `<` and `>`, or else its first word. Any text matches.
_DESTINATION = lazy_pattern(r"\s*(?:<(?P<bracketed>[^>]*)>|(?P<bare>\S*))")

Contents = Mapping[str, Mapping[str, bytes]]
"""The bytes of each source file, by root and then by relative path, both sorted."""


@dataclass(frozen=True)
class SourceFile:
    source_root: str
    relative_path: str
    bytes: int
    sha256: str


@dataclass(frozen=True)
class SourceItem(SourceFile):
    """A piece of `MEMORY.md`, or a whole file that it does not link. `origin` tells shape, not meaning.

    It is `indexed` for a piece that links local Markdown files, `inline_only` for one that links none,
    and `unindexed` for a file.
    """

    item_id: str
    origin: str
    start_line: int
    end_line: int
    linked_files: tuple[str, ...] = ()
    missing_linked_files: tuple[str, ...] = ()


@dataclass(frozen=True)
class Inventory:
    schema_version: int
    files: tuple[SourceFile, ...]
    items: tuple[SourceItem, ...]
    file_count: int
    byte_count: int
    item_count: int
    indexed_item_count: int
    inline_only_item_count: int
    unindexed_item_count: int
    aggregate_sha256: str


def build_inventory(contents: Contents) -> Inventory:
    """Raise for a root whose MEMORY.md is missing, is not UTF-8 or has a dead link, and if there is no item at all."""
    files = []
    items: list[SourceItem] = []
    for root, root_files in contents.items():
        files += [SourceFile(root, path, len(data), sha256(data)) for path, data in root_files.items()]
        items += _list_items(root, root_files)
    if not items:
        raise RefusedError("bad-source", "the sources hold nothing to import", "check --source-root")
    items.sort(key=lambda item: item.item_id)

    origins = Counter(item.origin for item in items)
    return Inventory(
        schema_version=SCHEMA_VERSION,
        files=tuple(files),
        items=tuple(items),
        file_count=len(files),
        byte_count=sum(file.bytes for file in files),
        item_count=len(items),
        indexed_item_count=origins["indexed"],
        inline_only_item_count=origins["inline_only"],
        unindexed_item_count=origins["unindexed"],
        aggregate_sha256=aggregate_digest(files, [asdict(item) for item in items]),
    )


def aggregate_digest(files: Iterable[SourceFile], items_as_json: object) -> str:
    """Return the one digest that stands for a whole inventory."""
    rows = [_join_fields(file.source_root, file.relative_path, file.bytes, file.sha256) + "\n" for file in files]
    text = "".join(rows) + canonical_json(items_as_json)
    return sha256(text.encode())


def canonical_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"))


def _list_items(root: str, files: Mapping[str, bytes]) -> list[SourceItem]:
    """Return the pieces of the root's MEMORY.md, and then each file that none of them links."""
    if _INDEX not in files:
        raise NotFoundError("bad-source", f"{root} has no {_INDEX}", "name the folder that holds it")
    items = _cut_index(root, files[_INDEX])
    _refuse_dead_links(root, items)

    covered = {_INDEX}
    for item in items:
        covered.update(item.linked_files)
    for path, data in files.items():
        if path not in covered:
            line_count = len(data.splitlines())
            items.append(_make_item(root, path, data, "unindexed", ordinal=1, start_line=1, end_line=line_count))
    return items


def _cut_index(root: str, index: bytes) -> list[SourceItem]:
    lines = index.splitlines(keepends=True)
    try:
        texts = [line.decode().rstrip("\r\n") for line in lines]
    except UnicodeDecodeError:
        raise RefusedError("bad-source", f"{root}/{_INDEX} is not UTF-8", "save it as UTF-8") from None
    items = []
    for ordinal, (start, end) in enumerate(_find_spans(texts), 1):
        data = b"".join(lines[start:end]).strip()
        links = sorted(set(_find_local_links(data.decode(), Path(root))))
        origin = "indexed" if links else "inline_only"
        item = _make_item(root, _INDEX, data, origin, ordinal=ordinal, start_line=start + 1, end_line=end, links=links)
        items.append(item)
    return items


def _refuse_dead_links(root: str, items: Iterable[SourceItem]) -> None:
    dead = []
    for item in items:
        for link in item.linked_files:
            # The disk is asked, since it may take a link in another letter case.
            if not Path(root, link).is_file():
                dead.append(f"line {item.start_line}: {link}")
    if dead:
        message = listing(f"{root}/{_INDEX} links files that are not there", dead)
        raise RefusedError("dead-link", message, "restore the files, or take the links out")


def _make_item(
    root: str,
    path: str,
    data: bytes,
    origin: str,
    *,
    ordinal: int,
    start_line: int,
    end_line: int,
    links: Sequence[str] = (),
) -> SourceItem:
    """`ordinal` counts the items of one file, so that two with the same text get different ids."""
    digest = sha256(data)
    return SourceItem(
        source_root=root,
        relative_path=path,
        bytes=len(data),
        sha256=digest,
        item_id=sha256(_join_fields(root, path, origin, ordinal, digest).encode()),
        origin=origin,
        start_line=start_line,
        end_line=end_line,
        linked_files=tuple(links),
    )


def _find_spans(lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield where each item starts and ends, as the bounds of a slice.

    An item opens at a bullet in column 0, or at any text if none is open. A heading only closes one.
    Inside a code fence, neither counts. So `["Intro", "# Title", "- a", "  - child", "- b"]` gives
    (0, 1), (2, 4) and (4, 5).
    """
    start: int | None = None
    open_fence = ""
    for index, line in enumerate(lines):
        is_heading = not open_fence and _HEADING.match(line)
        is_bullet = not open_fence and _BULLET.match(line)
        if start is not None and (is_heading or is_bullet):
            yield start, index
            start = None
        if start is None and line.strip() and not is_heading:
            start = index

        if fence := _FENCE.match(line):
            if not open_fence:
                open_fence = fence[1]
            elif fence[1] == open_fence:
                open_fence = ""
    if start is not None:
        yield start, len(lines)


def _find_local_links(text: str, root: Path) -> Iterator[str]:
    """Yield the Markdown files below `root` that `text` links, whether they exist or not."""
    for link in _LINK.finditer(text):
        path = _path_in(link["target"])
        is_relative = not path.startswith("/") and "://" not in path
        if path.lower().endswith(".md") and is_relative and "\0" not in path:
            file = Path(os.path.realpath(root / path))
            if file.is_relative_to(root):
                yield file.relative_to(root).as_posix()


def _path_in(target: str) -> str:
    """Return a link's target without its title, query and fragment: `a.md` for `a.md#top "Title"`."""
    match = _DESTINATION.match(target)
    assert match
    destination = match["bracketed"] or match["bare"] or ""
    return re.split(r"[#?]", destination)[0]


def _join_fields(*values: object) -> str:
    return "\0".join(map(str, values))
