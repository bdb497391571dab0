"""The record of a run that is being published, from which a later process can finish it or take it back."""

import base64
import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from memgit.engine.transaction.system import replace_file
from memgit.errors import RefusedError
from memgit.formats.text import plain_text
from memgit.git.objects import Leaf
from memgit.git.repo import Repo

Leaves = Mapping[str, Leaf | None]


class Swap(NamedTuple):
    """One file's part in a run. `mode` is None for a new file."""

    path: str
    before: bytes | None
    after: bytes | None
    mode: int | None

    @property
    def loses_text(self) -> bool:
        return self.after is None or bool(_lines(self.before) - _lines(self.after))

    def shows_in(self, current: bytes | None) -> bool:
        """Whether the file has this swap in it, perhaps under a later edit."""
        if current == self.after or current == self.before or self.after is None:
            return current == self.after
        before, after, now = _lines(self.before), _lines(self.after), _lines(current)
        return after - before <= now and not (before - after) & now


class PendingCommit(NamedTuple):
    message: str
    leaves: Leaves


class Journal(NamedTuple):
    """`base` and `staged` hold what HEAD and the index had for each path that the commits touch."""

    run: str
    when: datetime
    head: str | None
    branch: str | None
    base: Leaves
    staged: Leaves
    commits: Sequence[PendingCommit]
    swaps: Sequence[Swap]
    folders: Sequence[Sequence[str]] = ()
    target: str | None = None
    """A finished commit to move to. Then `commits` only lists the memory files that differ in it."""

    @property
    def final(self) -> Leaves:
        return {path: leaf for commit in self.commits for path, leaf in commit.leaves.items()}


def journal_file(repo: Repo) -> Path:
    return repo.private_dir / "journal.json"


def write_journal(repo: Repo, journal: Journal) -> None:
    swaps = [(s.path, _pack(s.before), _pack(s.after), s.mode) for s in journal.swaps]
    record = {**journal._asdict(), "when": journal.when.isoformat(), "swaps": swaps, "prefix": repo.prefix}
    replace_file(journal_file(repo), json.dumps(record).encode(), 0o600)


def read_journal(repo: Repo) -> tuple[Journal, str] | None:
    """Return the journal and the prefix of its store: a repository may hold several."""
    file = journal_file(repo)
    if not file.exists():
        return None
    try:
        record = json.loads(file.read_bytes())
        journal = Journal(
            record["run"],
            datetime.fromisoformat(record["when"]),
            record["head"],
            record["branch"],
            _leaves(record["base"]),
            _leaves(record["staged"]),
            [PendingCommit(message, _leaves(leaves)) for message, leaves in record["commits"]],
            [Swap(path, _unpack(before), _unpack(after), mode) for path, before, after, mode in record["swaps"]],
            record.get("folders", ()),
            record.get("target"),
        )
        return journal, record["prefix"]
    except (ValueError, LookupError, TypeError, AttributeError):
        hint = "check the memory files with `git diff HEAD`, then delete that file"
        raise RefusedError("bad-journal", f"{file} records an interrupted run, but is damaged", hint) from None


def _lines(data: bytes | None) -> set[str]:
    return set(plain_text(data).split("\n")) - {""}


def _leaves(record: Mapping[str, list[str] | None]) -> Leaves:
    return {path: Leaf(*leaf) if leaf else None for path, leaf in record.items()}


def _pack(data: bytes | None) -> str | None:
    return None if data is None else base64.b64encode(data).decode()


def _unpack(text: str | None) -> bytes | None:
    return None if text is None else base64.b64decode(text)
