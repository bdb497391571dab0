"""What differs between HEAD, the index and the work tree."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from memgit.git.objects import Leaf
from memgit.git.repo import Repo


@dataclass(frozen=True)
class Dirty:
    """A path that differs somewhere. `head` and `index` are None where it is absent."""

    head: Leaf | None = None
    index: Leaf | None = None
    is_unstaged: bool = True
    is_unmerged: bool = False

    @property
    def is_partly_staged(self) -> bool:
        """Whether the index holds a version that is in neither HEAD nor the work tree."""
        return self.is_unstaged and self.index not in (None, self.head)


class TreeStatus(NamedTuple):
    head: str | None
    branch: str | None
    dirty: Mapping[str, Dirty]
    ignored: tuple[str, ...]

    def is_ignored(self, path: str) -> bool:
        return any(path == name or (name[-1:] in ("/", "") and path.startswith(name)) for name in self.ignored)


def read_status(repo: Repo, globs: Iterable[str]) -> TreeStatus:
    options = ["--branch", "--no-ahead-behind", "--no-renames", "-uall", "--ignored=matching"]
    output = repo.text("status", "--porcelain=v2", "-z", *options, "--", *repo.globbed(globs))
    head = branch = None
    dirty: dict[str, Dirty] = {}
    ignored = []
    for record in filter(None, output.split("\0")):
        kind, _, rest = record.partition(" ")
        if kind == "#":
            key, _, value = rest.partition(" ")
            head = value if key == "branch.oid" and value != "(initial)" else head
            branch = value if key == "branch.head" and value != "(detached)" else branch
        elif kind == "!":
            # An ignored folder above the store leaves an empty name, which covers everything.
            ignored.append(repo.in_store(rest) or "")
        elif kind == "?":
            dirty.setdefault(repo.in_store(rest) or "", Dirty())
        elif kind == "u":
            dirty[repo.in_store(rest.split(" ", 9)[9]) or ""] = Dirty(is_unmerged=True)
        else:
            states, _, head_mode, index_mode, _, head_id, index_id, path = rest.split(" ", 7)
            # `git add -N` shows as an unstaged addition, with nothing of worth in the index.
            index = None if states[1] == "A" else _leaf(index_mode, index_id)
            dirty[repo.in_store(path) or ""] = Dirty(_leaf(head_mode, head_id), index, states[1] != ".")
    return TreeStatus(head, branch, dirty, tuple(ignored))


def _leaf(mode: str, object_id: str) -> Leaf | None:
    return Leaf(mode, object_id) if int(mode) else None
