"""From Claude Code's `projects/-home-me-app/memory` back to `/home/me/app`.

The name has a dash for every character that is no letter or digit, so `/home/me-app` has it too.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from memgit.formats.structured import load_json

# Past this, Claude Code cuts the name and adds a hash.
_MAX_NAME_CHARS = 200
_MAX_TRANSCRIPTS = 20
_MAX_RECORDS = 20


def find_working_folder(store_root: Path) -> Path | None:
    """Return the folder that this memory is about. None if it is gone, or if there is no telling which of two."""
    beside = store_root.parent
    if store_root.name != "memory" or beside.parent.name != "projects" or not beside.name.startswith("-"):
        return None
    name = beside.name[:_MAX_NAME_CHARS]
    for cwd in _recorded_folders(beside):
        # A conversation may run in a subfolder, and its memory still goes by the repository.
        named = [folder for folder in (cwd, *cwd.parents) if _encode(str(folder))[:_MAX_NAME_CHARS] == name]
        if named:
            return named[0] if os.path.isdir(named[0]) else None  # noqa: PTH112
    if len(beside.name) > _MAX_NAME_CHARS:
        return None
    candidates = {folder.resolve() for folder in _decode(Path("/"), name)}
    return candidates.pop() if len(candidates) == 1 else None


def _encode(path: str) -> str:
    # JavaScript counts a character beyond the basic plane as two.
    return re.sub("[^A-Za-z0-9]", lambda match: "--" if match[0] > "\uffff" else "-", path)


def _decode(folder: Path, rest: str) -> Iterator[Path]:
    """Yield the folders below `folder` whose further path encodes as `rest`."""
    if not rest:
        yield folder
        return
    with suppress(OSError):
        for child in folder.iterdir():
            step = _encode(f"/{child.name}")
            if f"{rest}-".startswith(f"{step}-") and os.path.isdir(child):  # noqa: PTH112
                yield from _decode(child, rest.removeprefix(step))


def _recorded_folders(folder: Path) -> Iterator[Path]:
    for transcript in sorted(folder.glob("*.jsonl"))[:_MAX_TRANSCRIPTS]:
        if not transcript.is_file():
            continue
        with suppress(OSError), transcript.open(encoding="utf-8", errors="replace") as lines:
            for line in islice(lines, _MAX_RECORDS):
                record = load_json(line)
                cwd = record.get("cwd") if isinstance(record, dict) else None
                if isinstance(cwd, str) and cwd.startswith("/"):
                    yield Path(cwd)
                    break
