"""What a person has seen of a store. It is one file in the git directory, so each clone has its own reviewer.

    {"format": 1,
     "start": {"commit": "3fa91c2e…", "day": "2026-01-05"}, "seen": ["5d41402abc4b>"],
     "skipped": [{"commit": "b07d44a1…", "day": "2025-12-29", "keys": [">9e107d9d372b"]}],
     "findings": ["e4d909c290d0"]}

Changes are counted from `start`, but for those in `seen`, which were not committed when they were seen. A change that
was skipped keeps the start of its own review. A tracked file would not do: `sync` puts local commits after those
of other machines, whose changes would then pass for seen. Without the file, a review covers the last week again.
"""

import json
from datetime import date
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from memgit.engine.transaction.system import replace_file
from memgit.errors import RefusedError
from memgit.git.repo import Repo
from memgit.model import FORMAT
from memgit.remedies import Remedy


class Start(NamedTuple):
    """`commit` is None for the empty store. `day` stands in for it once a rebase or a purge has dropped it."""

    commit: str | None
    day: date


class Marks(NamedTuple):
    start: Start
    seen: frozenset[str] = frozenset()
    skipped: tuple[tuple[Start, frozenset[str]], ...] = ()
    findings: frozenset[str] = frozenset()


def digest(*parts: object) -> str:
    """The file holds no text of memory."""
    return sha256(json.dumps(parts).encode()).hexdigest()[:12]


def read_marks(repo: Repo) -> Marks | None:
    """Return None before the first review."""
    file = _file(repo)
    try:
        stored = json.loads(file.read_bytes())
        if stored["format"] > FORMAT:
            message = f"{file} is of format {stored['format']}, which a newer memgit wrote"
            raise RefusedError("newer-format", message, "upgrade memgit")
        skipped = tuple((_read_start(group), frozenset(group["keys"])) for group in stored["skipped"])
        return Marks(_read_start(stored["start"]), frozenset(stored["seen"]), skipped, frozenset(stored["findings"]))
    except FileNotFoundError:
        return None
    except OSError as error:
        message = f"{file}, the record of your last review, cannot be read: {error.strerror}"
        raise RefusedError("bad-review", message, "check its permissions") from None
    except (ValueError, TypeError, KeyError):
        hint = Remedy("delete it; the next review then covers the last week")
        raise RefusedError("bad-review", f"{file}, the record of your last review, is damaged", hint) from None


def write_marks(repo: Repo, marks: Marks) -> None:
    stored = {
        "format": FORMAT,
        "start": _stored_start(marks.start),
        "seen": sorted(marks.seen),
        "skipped": [{**_stored_start(start), "keys": sorted(keys)} for start, keys in marks.skipped],
        "findings": sorted(marks.findings),
    }
    replace_file(_file(repo), json.dumps(stored).encode())


def _read_start(stored: dict[str, Any]) -> Start:
    commit = stored["commit"]
    return Start(None if commit is None else bytes.fromhex(commit).hex(), date.fromisoformat(stored["day"]))


def _stored_start(start: Start) -> dict[str, str | None]:
    return {"commit": start.commit, "day": str(start.day)}


def _file(repo: Repo) -> Path:
    # Several stores can share a repository.
    return repo.private_dir / f"review-{digest(repo.prefix)}.json"
