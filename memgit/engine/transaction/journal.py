"""The record of a run that is being published, from which a later process can finish it or take it back.

A later release must be able to recover an earlier one's run. The field names of `Journal` are the file's keys,
and `Swap`, `PendingCommit` and `Leaf` are stored as lists, so neither those names nor these orders may change.
A new field goes last, and has a default.
"""

import binascii
import io
import json
import stat
from collections import Counter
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

LINK = stat.S_IFLNK
"""In place of a swap's permissions: that side is a symlink, and its bytes are where it leads."""


class Swap(NamedTuple):
    """One file's part in a run. `before` or `after` is None where there is no file."""

    path: str
    before: bytes | None
    after: bytes | None
    mode: int | None
    """The permissions to write it with. None leaves them to the umask."""
    old_mode: int | None = None
    """The permissions that it had. An earlier release's journal lacks them."""

    @property
    def inverse(self) -> "Swap":
        return Swap(self.path, self.after, self.before, self.old_mode or self.mode, self.mode)

    @property
    def loses_text(self) -> bool:
        return self.after is None or bool(_lines(self.before) - _lines(self.after))

    def shows_in(self, current: bytes | None) -> bool:
        """Whether the file has all of this swap in it, perhaps under a later edit."""
        if current == self.after:
            return True
        if current is None or current == self.before:
            return False
        # Where one version begins with the other, the longer one decides.
        longer_first = sorted([self.before or b"", self.after or b""], key=len, reverse=True)
        beginning = next((version for version in longer_first if current.startswith(version)), None)
        if self.after and beginning == self.after:
            return True
        added, removed = self._count_changes()
        added_now, removed_now = self._replace(after=current)._count_changes()
        return bool(added or removed) and added <= added_now and removed <= removed_now

    def has_trace_in(self, current: bytes | None) -> bool:
        """Whether the file has any of this swap in it."""
        if self.shows_in(current):
            return True
        added, removed = self._count_changes()
        added_now, removed_now = self._replace(after=current)._count_changes()
        # A heading is no sign: the next section of a log often has the same one.
        return any(not line.startswith("#") for line in added & added_now) or bool(removed & removed_now)

    def _count_changes(self) -> tuple[Counter[str], Counter[str]]:
        """Return the lines that the swap adds, and those that it removes."""
        before, after = _lines(self.before), _lines(self.after)
        return after - before, before - after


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
    records: Sequence[str] = ()
    """The swapped files that only record the run, as a flush's watermark does. They never stay without it."""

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
    record = {**journal._asdict(), "when": journal.when.isoformat(), "prefix": repo.prefix}
    # A rotation swaps years of logs, so their contents are encoded one at a time.
    data = io.BytesIO()
    for piece in json.JSONEncoder(default=_to_base64).iterencode(record):
        data.write(piece.encode())
    replace_file(journal_file(repo), data.getvalue(), 0o600)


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
        raise RefusedError(
            "bad-journal", f"{file} records an interrupted run, but is damaged; nothing changed", hint
        ) from None


def _from_record(record: Mapping[str, Any]) -> Journal:
    commits = [PendingCommit(message, _read_leaves(leaves)) for message, leaves in record["commits"]]
    swaps = []
    for path, before, after, *modes in record["swaps"]:
        swaps.append(Swap(path, _from_base64(before), _from_base64(after), *modes))
    return Journal(
        run=record["run"],
        when=datetime.fromisoformat(record["when"]),
        head=record["head"],
        branch=record["branch"],
        base=_read_leaves(record["base"]),
        staged=_read_leaves(record["staged"]),
        commits=commits,
        swaps=swaps,
        # These have defaults, so a journal without them can still be recovered.
        folders=record.get("folders", ()),
        target=record.get("target"),
        records=record.get("records", ()),
    )


def _lines(data: bytes | None) -> Counter[str]:
    return Counter(line for line in plain_text(data).split("\n") if line.strip())


def _read_leaves(record: Mapping[str, list[str] | None]) -> Leaves:
    return {path: Leaf(*leaf) if leaf else None for path, leaf in record.items()}


def _to_base64(data: bytes) -> str:
    return binascii.b2a_base64(data, newline=False).decode()


def _from_base64(text: str | None) -> bytes | None:
    return None if text is None else binascii.a2b_base64(text)
