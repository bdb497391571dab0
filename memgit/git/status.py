"""What differs between HEAD, the index and the work tree."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from memgit.git.objects import Leaf, read_leaf
from memgit.git.repo import Repo, split_records


class Dirty(NamedTuple):
    """A path that differs somewhere. `head` and `staged` are None where it is absent."""

    head: Leaf | None = None
    staged: Leaf | None = None
    is_unstaged: bool = True
    is_unmerged: bool = False

    @property
    def is_partly_staged(self) -> bool:
        """Whether the index holds a version that is in neither HEAD nor the work tree."""
        return self.is_unstaged and self.staged not in (None, self.head)


class TreeStatus(NamedTuple):
    """`head` is None before the first commit, and `branch` is None while HEAD is detached."""

    head: str | None
    branch: str | None
    dirty: Mapping[str, Dirty]
    ignored: tuple[str, ...]
    """Ignored files, and ignored folders with a final slash. The empty name stands for the whole store."""

    @property
    def ignores_folders(self) -> bool:
        return any(_is_folder(name) for name in self.ignored)

    def is_ignored(self, path: str) -> bool:
        return any(path == name or (_is_folder(name) and path.startswith(name)) for name in self.ignored)


def read_status(repo: Repo, globs: Iterable[str]) -> TreeStatus:
    """Return the status of the files that `globs` match, and perhaps of others in the same folders."""
    options = ["--branch", "--no-ahead-behind", "--no-renames", "-uall", "--ignored=matching"]
    output = repo.text("status", "--porcelain=v2", "-z", *options, "--", *repo.globbed(globs))

    def in_store(name: str) -> str:
        # An ignored folder above the store leaves an empty name, which covers everything.
        return repo.in_store(name) or ""

    head = branch = None
    dirty: dict[str, Dirty] = {}
    ignored = []
    for record in split_records(output):
        kind, _, rest = record.partition(" ")
        if kind == "#":
            key, _, value = rest.partition(" ")
            if key == "branch.oid" and value != "(initial)":
                head = value
            elif key == "branch.head" and value != "(detached)":
                branch = value
        elif kind == "!":
            ignored.append(in_store(rest))
        elif kind == "?":
            # After `git rm --cached`, a file is listed as deleted and then again as untracked.
            dirty.setdefault(in_store(rest), Dirty())
        elif kind == "u":
            *_, name = rest.split(" ", 9)
            dirty[in_store(name)] = Dirty(is_unmerged=True)
        else:
            name, state = _read_changed(rest)
            dirty[in_store(name)] = state
    return TreeStatus(head, branch, dirty, tuple(ignored))


def _read_changed(record: str) -> tuple[str, Dirty]:
    """Read the record of a tracked file, as in `.M N... 100644 100644 100644 HEAD_ID INDEX_ID memory/MEMORY.md`."""
    letters, _, head_mode, index_mode, _, head_id, index_id, name = record.split(" ", 7)
    unstaged_letter = letters[1]
    # `git add -N` shows as an unstaged addition, with nothing of worth in the index.
    index = None if unstaged_letter == "A" else read_leaf(index_mode, index_id)
    return name, Dirty(read_leaf(head_mode, head_id), index, is_unstaged=unstaged_letter != ".")


def _is_folder(ignored_name: str) -> bool:
    return not ignored_name or ignored_name.endswith("/")
