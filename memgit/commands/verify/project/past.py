"""What a repository's commits took away. Each commit is read once, and the index remembers the result."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple
from zlib import crc32

from memgit.git.commits import Link, list_links, list_replacements
from memgit.git.repo import Repo
from memgit.history.deletions import recall_latest
from memgit.history.index import Index
from memgit.history.index.location import altered_parents
from memgit.history.index.memo import Key, key_of


class Removals(NamedTuple):
    commits: dict[str, str]
    """The last commit that took away each thing, by its path or its `hash_name`. The latest comes last."""
    is_complete: bool = True
    """What could not be read this time may be readable the next, so only a complete result is remembered."""


def hash_name(name: str) -> str:
    """The index holds no text. Two names may share a hash, so look in the commit for the name itself."""
    return f"{crc32(name.encode('utf-8', 'replace')):x}"


class Past:
    """The history of `head`, and of no branch that was not merged into it."""

    def __init__(self, repo: Repo, head: str, index: Index) -> None:
        self.repo = repo
        self.head = head
        self.index = index

    def recall(self, question: str, read: Callable[[Sequence[Link]], Removals]) -> dict[str, str]:
        """Return what `read` finds in all the commits. It is given those that are new to it, parents first.

        Each run remembers only what it read, with the commit at which the run before it stopped.
        """
        asked = key_of("removals", question, self._alterations)
        base, parts = self._recall_parts(asked)
        if base != self.head:
            new = read(list_links(self.repo, self.head, [base] if base else []))
            parts.insert(0, new.commits)
            if new.is_complete:
                self.index.remember({key_of(asked, self.head): [base, new.commits]})
        found: dict[str, str] = {}
        for commits in reversed(parts):
            for name, commit in commits.items():
                note_removal(found, name, commit)
        return found

    def _recall_parts(self, asked: Key) -> tuple[str | None, list[dict[str, str]]]:
        """Return the commit up to which earlier runs read, and what each found, the latest first."""
        base, part = recall_latest(self.repo, self.index, self.head, asked)
        parts = []
        while part is not None:
            earlier, commits = part
            parts.append(commits)
            part = self.index.recall([key_of(asked, earlier)])[0] if earlier else None
            if earlier and part is None:
                # The index has lost a link of the chain, so all must be read again.
                return None, []
        return base, parts

    @cached_property
    def _alterations(self) -> object:
        return list_replacements(self.repo), altered_parents(self.repo)


def note_removal(commits: dict[str, str], name: str, commit: str) -> None:
    """Record a removal as the latest so far."""
    commits.pop(name, None)
    commits[name] = commit
