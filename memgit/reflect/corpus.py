"""The sources of an import: reading them once, and proving that they and their inventory stay as they were."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from memgit.agents.trees import list_leaves, read_regular, sha256
from memgit.errors import NotFoundError, RefusedError, UsageError
from memgit.messages import listing
from memgit.reflect.inventory import (
    SCHEMA_VERSION,
    Contents,
    Inventory,
    SourceFile,
    aggregate_digest,
    build_inventory,
    canonical_json,
)

_REBUILD_HINT = "make a new one with `memgit reflect inventory --source-root DIR > FILE`"
_BAD_FILES = "each of its files needs an absolute source_root, a relative_path, bytes and sha256"
_MAX_NAMED_PATHS = 5


@dataclass(frozen=True)
class Corpus:
    """An inventory with the bytes it describes, and the file it came from, if any."""

    inventory: Inventory
    contents: Contents
    file: Path | None = None
    file_data: bytes = b""

    @property
    def paths(self) -> list[Path]:
        """The source roots and the inventory's file."""
        paths = [Path(root) for root in self.contents]
        if self.file:
            paths.append(self.file)
        return paths

    def verify(self) -> None:
        """Raise unless the sources and the inventory's file are as they were when frozen."""
        if self.file:
            is_unchanged = self.file.is_file() and self.file.read_bytes() == self.file_data
            if not is_unchanged:
                raise RefusedError("inventory-changed", f"{self.file} changed during the run", _REBUILD_HINT)
        _read_unchanged(self.inventory.files)


def freeze_corpus(source_roots: Iterable[str | os.PathLike[str]]) -> Corpus:
    """Read every file below the roots, and make their inventory."""
    roots = sorted({os.path.realpath(os.path.expanduser(root)) for root in source_roots})  # noqa: PTH111
    if not roots:
        raise UsageError("usage", "no source root was named", "pass --source-root DIR, the folder of a MEMORY.md")
    contents = {root: _read_root(root) for root in roots}
    return Corpus(build_inventory(contents), contents)


def load_corpus(file: Path) -> Corpus:
    """Read an inventory, and accept it only if the sources give exactly that inventory now."""
    if not file.is_file():
        raise NotFoundError("bad-inventory", f"the inventory {file} is not a file", _REBUILD_HINT)
    data = file.read_bytes()
    given = _parse_inventory(file, data)
    contents = _read_unchanged(_read_listed_files(file, given))
    inventory = build_inventory(contents)
    for key, value in asdict(inventory).items():
        if canonical_json(value) != canonical_json(given[key]):
            raise _malformed(file, f"the sources give another value for {key}")
    return Corpus(inventory, contents, file, data)


def _parse_inventory(file: Path, data: bytes) -> dict[str, Any]:
    try:
        given = json.loads(data)
    except (ValueError, RecursionError):
        raise _malformed(file, "it is not JSON") from None
    keys = {field.name for field in fields(Inventory)}
    if not isinstance(given, dict) or given.keys() != keys:
        raise _malformed(file, f"its keys must be exactly {', '.join(sorted(keys))}")
    if given["schema_version"] != SCHEMA_VERSION:
        raise _malformed(file, f"only schema_version {SCHEMA_VERSION} is known")
    return given


def _read_listed_files(file: Path, given: Mapping[str, Any]) -> list[SourceFile]:
    """Return the files that an inventory lists, provided that it agrees with its own digest."""
    try:
        sources = [SourceFile(**row) for row in given["files"]]
        digest = aggregate_digest(sources, given["items"])
    except (TypeError, ValueError):
        raise _malformed(file, _BAD_FILES) from None
    if not sources or not all(_is_well_named(source) for source in sources):
        raise _malformed(file, _BAD_FILES)
    if digest != given["aggregate_sha256"]:
        raise _malformed(file, "its files and items do not give its aggregate_sha256")
    return sources


def _is_well_named(source: SourceFile) -> bool:
    is_text = isinstance(source.source_root, str) and isinstance(source.relative_path, str)
    return is_text and source.source_root.startswith("/") and "\0" not in source.source_root


def _malformed(file: Path, problem: str) -> RefusedError:
    return RefusedError("bad-inventory", f"the inventory {file} is malformed: {problem}", _REBUILD_HINT)


def _read_unchanged(sources: Sequence[SourceFile]) -> Contents:
    """Read the roots of `sources`, and raise unless they hold exactly those files."""
    frozen = {f"{source.source_root}/{source.relative_path}": source.sha256 for source in sources}
    contents = {}
    current = {}
    for root in sorted({source.source_root for source in sources}):
        # A root that is missing, or that a symlink has replaced, counts as having lost its files.
        if Path(root).is_dir() and os.path.realpath(root) == root:
            contents[root] = _read_root(root)
            for path, data in contents[root].items():
                current[f"{root}/{path}"] = sha256(data)

    if differences := _list_differences(frozen, current):
        message = listing("the sources differ from the inventory", differences, _MAX_NAMED_PATHS)
        raise RefusedError("inventory-changed", message, _REBUILD_HINT)
    return contents


def _list_differences(frozen: Mapping[str, str], current: Mapping[str, str]) -> list[str]:
    """Compare two sets of digests by path, and return lines such as `/a/b.md (edited)`."""
    differences = []
    for path in sorted(frozen.keys() | current.keys()):
        if path not in current:
            differences.append(f"{path} (gone)")
        elif path not in frozen:
            differences.append(f"{path} (new)")
        elif frozen[path] != current[path]:
            differences.append(f"{path} (edited)")
    return differences


def _read_root(root: str) -> dict[str, bytes]:
    """Return the bytes of each regular file below `root`, by relative path."""
    if not Path(root).is_dir():
        raise NotFoundError("bad-source", f"{root} is not a folder", "name the folder that holds MEMORY.md")
    files = {}
    for path in list_leaves(Path(root)):
        file = Path(root, path)
        if file.is_symlink():
            raise RefusedError("symlink", f"the source {file} is a symlink", "replace it with a copy, or remove it")
        # Python shows each byte of a name that it cannot decode as a lone surrogate.
        if re.search("[\ud800-\udfff]", str(file)):
            raise RefusedError("bad-source", f"the name of {file} is not UTF-8", "rename it")
        data = read_regular(file)
        if data is not None:
            files[path] = data
    return files
