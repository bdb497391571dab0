"""The frozen inventory of a Claude memory corpus.

The schema, ids and digests are HappyHerd's, so either tool accepts the other's file. That is why
`MEMORY.md` is cut by HappyHerd's line rules here, and not by the Markdown parser.
"""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from memgit.agents.trees import list_leaves, read_regular, sha256
from memgit.errors import NotFoundError, RefusedError, UsageError
from memgit.messages import listing
from memgit.patterns import lazy_pattern

_SCHEMA_VERSION = 2
_INDEX = "MEMORY.md"
_FENCE = lazy_pattern(r"\s*(```|~~~)")
_HEADING = lazy_pattern(r"#{1,6}\s")
_BULLET = lazy_pattern(r"[-*+]\s")
_LINK = lazy_pattern(r"\[[^\[\]]*\]\((?P<target>[^)]{1,4096}+)\)")
_REBUILD = "make a new one with `memgit reflect inventory --source-root DIR > FILE`"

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
    """A piece of `MEMORY.md`, or a whole file that it does not link. `origin` tells shape, not meaning."""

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


@dataclass(frozen=True)
class Corpus:
    """An inventory with the bytes it describes, and the file it came from, if any."""

    inventory: Inventory
    contents: Contents
    file: Path | None = None
    file_data: bytes = b""

    def verify(self) -> None:
        """Raise unless the sources and the inventory's file are as they were when frozen."""
        if self.file and not (self.file.is_file() and self.file.read_bytes() == self.file_data):
            raise RefusedError("inventory-changed", f"{self.file} changed during the run", _REBUILD)
        _read_unchanged(self.inventory.files)


def freeze_corpus(source_roots: Iterable[str | os.PathLike[str]]) -> Corpus:
    roots = sorted({os.path.realpath(os.path.expanduser(root)) for root in source_roots})  # noqa: PTH111
    if not roots:
        raise UsageError("usage", "no source root was named", "pass --source-root DIR, the folder of a MEMORY.md")
    contents = {root: _read_root(root) for root in roots}
    return Corpus(_build(contents), contents)


def load_corpus(file: Path) -> Corpus:
    """Read an inventory, and accept it only if the sources give exactly that inventory now."""
    if not file.is_file():
        raise NotFoundError("bad-inventory", f"the inventory {file} is not a file", _REBUILD)
    data = file.read_bytes()
    try:
        given = json.loads(data)
    except (ValueError, RecursionError):
        raise _malformed(file, "it is not JSON") from None
    keys = {spec.name for spec in fields(Inventory)}
    if not isinstance(given, dict) or given.keys() != keys:
        raise _malformed(file, f"its keys must be exactly {', '.join(sorted(keys))}")
    if given["schema_version"] != _SCHEMA_VERSION:
        raise _malformed(file, f"only schema_version {_SCHEMA_VERSION} is known")
    try:
        files = [SourceFile(**row) for row in given["files"]]
        is_sealed = _aggregate(files, given["items"]) == given["aggregate_sha256"]
        is_sound = bool(files) and all(_is_well_named(row) for row in files)
    except (TypeError, ValueError):
        is_sealed = is_sound = False
    if not is_sound:
        raise _malformed(file, "each of its files needs an absolute source_root, a relative_path, bytes and sha256")
    if not is_sealed:
        raise _malformed(file, "its files and items do not give its aggregate_sha256")
    contents = _read_unchanged(files)
    inventory = _build(contents)
    if wrong := [key for key, value in asdict(inventory).items() if _compact(value) != _compact(given[key])]:
        raise _malformed(file, f"the sources give another value for {wrong[0]}")
    return Corpus(inventory, contents, file, data)


def _is_well_named(file: SourceFile) -> bool:
    is_text = isinstance(file.source_root, str) and isinstance(file.relative_path, str)
    return is_text and file.source_root.startswith("/") and "\0" not in file.source_root


def _malformed(file: Path, problem: str) -> RefusedError:
    return RefusedError("bad-inventory", f"the inventory {file} is malformed: {problem}", _REBUILD)


def _read_unchanged(files: Sequence[SourceFile]) -> Contents:
    frozen = {f"{file.source_root}/{file.relative_path}": file.sha256 for file in files}
    roots = sorted({file.source_root for file in files})
    contents = {root: _read_root(root) for root in roots if Path(root).is_dir() and os.path.realpath(root) == root}
    now = {f"{root}/{path}": sha256(data) for root, held in contents.items() for path, data in held.items()}
    if changed := sorted(path for path in frozen.keys() | now.keys() if frozen.get(path) != now.get(path)):
        rows = (f"{p} ({'gone' if p not in now else 'edited' if p in frozen else 'new'})" for p in changed)
        raise RefusedError("inventory-changed", listing("the sources differ from the inventory", rows, 5), _REBUILD)
    return contents


def _read_root(root: str) -> dict[str, bytes]:
    if not Path(root).is_dir():
        raise NotFoundError("bad-source", f"{root} is not a folder", "name the folder that holds MEMORY.md")
    held = {}
    for path in list_leaves(Path(root)):
        file = Path(root, path)
        if file.is_symlink():
            raise RefusedError("symlink", f"the source {file} is a symlink", "replace it with a copy, or remove it")
        if re.search("[\ud800-\udfff]", str(file)):
            raise RefusedError("bad-source", f"the name of {file} is not UTF-8", "rename it")
        if (data := read_regular(file)) is not None:
            held[path] = data
    return held


def _build(contents: Contents) -> Inventory:
    files = [
        SourceFile(root, path, len(data), sha256(data))
        for root, held in contents.items()
        for path, data in held.items()
    ]
    items = sorted(
        (item for root, held in contents.items() for item in _root_items(root, held)), key=lambda item: item.item_id
    )
    if not items:
        raise RefusedError("bad-source", "the sources hold nothing to import", "check --source-root")
    origins = Counter(item.origin for item in items)
    return Inventory(
        _SCHEMA_VERSION,
        tuple(files),
        tuple(items),
        len(files),
        sum(file.bytes for file in files),
        len(items),
        origins["indexed"],
        origins["inline_only"],
        origins["unindexed"],
        _aggregate(files, [asdict(item) for item in items]),
    )


def _root_items(root: str, held: Mapping[str, bytes]) -> Iterator[SourceItem]:
    if _INDEX not in held:
        raise NotFoundError("bad-source", f"{root} has no {_INDEX}", "name the folder that holds it")
    lines = held[_INDEX].splitlines(keepends=True)
    try:
        spans = list(_spans([line.decode().rstrip("\r\n") for line in lines]))
    except UnicodeDecodeError:
        raise RefusedError("bad-source", f"{root}/{_INDEX} is not UTF-8", "save it as UTF-8") from None
    reached, dead = {_INDEX}, []
    for ordinal, (start, end) in enumerate(spans, 1):
        data = b"".join(lines[start:end]).strip()
        links = sorted(set(_local_links(data.decode(), Path(root))))
        reached.update(links)
        # The disk is asked, since it may take a link in another letter case.
        dead += [f"line {start + 1}: {link}" for link in links if not Path(root, link).is_file()]
        yield _item(root, _INDEX, data, "indexed" if links else "inline_only", ordinal, start + 1, end, links)
    if dead:
        message = listing(f"{root}/{_INDEX} links files that are not there", dead)
        raise RefusedError("dead-link", message, "restore the files, or take the links out")
    for path, data in held.items():
        if path not in reached:
            yield _item(root, path, data, "unindexed", 1, 1, len(data.splitlines()), ())


def _item(
    root: str, path: str, data: bytes, origin: str, ordinal: int, first: int, last: int, links: Sequence[str]
) -> SourceItem:
    digest = sha256(data)
    item_id = sha256(_joined(root, path, origin, ordinal, digest).encode())
    return SourceItem(root, path, len(data), digest, item_id, origin, first, last, tuple(links))


def _spans(lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    """An item opens at a bullet in column 0, or at any text if none is open. A heading only closes one."""
    start: int | None = None
    open_fence = ""
    for number, line in enumerate(lines):
        is_heading = not open_fence and _HEADING.match(line)
        if start is not None and (is_heading or (not open_fence and _BULLET.match(line))):
            yield start, number
            start = None
        if start is None and line.strip() and not is_heading:
            start = number
        if (fence := _FENCE.match(line)) and open_fence in ("", fence[1]):
            open_fence = "" if open_fence else fence[1]
    if start is not None:
        yield start, len(lines)


def _local_links(text: str, root: Path) -> Iterator[str]:
    """Yield the Markdown files below `root` that `text` links, whether they exist or not."""
    for link in _LINK.finditer(text):
        written = re.match(r"\s*(?:<([^>]*)>|(\S*))", link["target"])
        target = re.split(r"[#?]", written[1] or written[2] or "")[0] if written else ""
        if target.lower().endswith(".md") and not re.search(r"^/|://|\0", target):
            file = Path(os.path.realpath(root / target))
            if file.is_relative_to(root):
                yield file.relative_to(root).as_posix()


def _aggregate(files: Iterable[SourceFile], items: object) -> str:
    rows = "".join(_joined(f.source_root, f.relative_path, f.bytes, f.sha256) + "\n" for f in files)
    return sha256((rows + _compact(items)).encode())


def _joined(*values: object) -> str:
    return "\0".join(map(str, values))


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
