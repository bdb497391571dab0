"""The record of a run that is being published, from which a later process can finish it or take it back.

A later release must be able to recover an earlier one's run. The field names of `Journal` are the file's keys,
and `Swap`, `PendingCommit` and `Leaf` are stored as lists, so neither those names nor these orders may change.
"""

import base64
import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from memgit.engine.transaction.system import replace_file
from memgit.errors import RefusedError
from memgit.formats.text import plain_text
from memgit.git.objects import Leaf
from memgit.git.repo import Repo

Leaves = Mapping[str, Leaf | None]
"""What git holds, or is to hold, for each path. None is no file."""


class Swap(NamedTuple):
    """One file's part in a run. `before` or `after` is None where there is no file."""

    path: str
    before: bytes | None
    after: bytes | None
    mode: int | None
    """The permissions to write it with. None leaves them to the umask."""

    @property
    def loses_text(self) -> bool:
        return self.after is None or bool(_lines(self.before) - _lines(self.after))

    def shows_in(self, current: bytes | None) -> bool:
        """Whether the file has this swap in it, perhaps under a later edit."""
        if current == self.after:
            return True
        if current == self.before or self.after is None:
            return False
        added = _lines(self.after) - _lines(self.before)
        removed = _lines(self.before) - _lines(self.after)
        current_lines = _lines(current)
        return added <= current_lines and removed.isdisjoint(current_lines)


class PendingCommit(NamedTuple):
    message: str
    leaves: Leaves


class Journal(NamedTuple):
    """All that it takes to carry out a run, or to undo it."""

    run: str
    when: datetime
    head: str | None
    """The commit that the run was planned on."""
    branch: str | None
    base: Leaves
    """What `head` has for each path that the commits touch."""
    staged: Leaves
    """What the index had for those paths."""
    commits: Sequence[PendingCommit]
    swaps: Sequence[Swap]
    folders: Sequence[Sequence[str]] = ()
    """The new and the old path of each folder that moves whole."""
    target: str | None = None
    """A finished commit to move to. Then `commits` only lists the memory files that differ in it."""

    @property
    def final(self) -> Leaves:
        """What the last commit has for each path that any of them touches."""
        final: dict[str, Leaf | None] = {}
        for commit in self.commits:
            final.update(commit.leaves)
        return final


def journal_file(repo: Repo) -> Path:
    return repo.private_dir / "journal.json"


def write_journal(repo: Repo, journal: Journal) -> None:
    swaps = [(path, _to_base64(before), _to_base64(after), mode) for path, before, after, mode in journal.swaps]
    record = {**journal._asdict(), "when": journal.when.isoformat(), "swaps": swaps, "prefix": repo.prefix}
    replace_file(journal_file(repo), json.dumps(record).encode(), 0o600)


def read_journal(repo: Repo) -> tuple[Journal, str] | None:
    """Return the journal and the prefix of its store: a repository may hold several."""
    file = journal_file(repo)
    if not file.exists():
        return None
    try:
        record = json.loads(file.read_bytes())
        return _from_record(record), record["prefix"]
    except (ValueError, LookupError, TypeError, AttributeError):
        hint = "check the memory files with `git diff HEAD`, then delete that file"
        raise RefusedError("bad-journal", f"{file} records an interrupted run, but is damaged", hint) from None


def _from_record(record: Mapping[str, Any]) -> Journal:
    commits = [PendingCommit(message, _read_leaves(leaves)) for message, leaves in record["commits"]]
    swaps = []
    for path, before, after, mode in record["swaps"]:
        swaps.append(Swap(path, _from_base64(before), _from_base64(after), mode))
    return Journal(
        run=record["run"],
        when=datetime.fromisoformat(record["when"]),
        head=record["head"],
        branch=record["branch"],
        base=_read_leaves(record["base"]),
        staged=_read_leaves(record["staged"]),
        commits=commits,
        swaps=swaps,
        # These two have defaults, so a journal without them can still be recovered.
        folders=record.get("folders", ()),
        target=record.get("target"),
    )


def _lines(data: bytes | None) -> set[str]:
    return set(plain_text(data).split("\n")) - {""}


def _read_leaves(record: Mapping[str, list[str] | None]) -> Leaves:
    return {path: Leaf(*leaf) if leaf else None for path, leaf in record.items()}


def _to_base64(data: bytes | None) -> str | None:
    return None if data is None else base64.b64encode(data).decode()


def _from_base64(text: str | None) -> bytes | None:
    return None if text is None else base64.b64decode(text)
