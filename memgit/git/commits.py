"""Reading commits and the files they changed. Only plumbing is used, so user settings change nothing."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property
from subprocess import PIPE
from typing import Any, NamedTuple

from memgit.errors import GitError
from memgit.git.objects import Leaf
from memgit.git.repo import Repo

RAW_DIFF = ("-r", "-z", "--raw", "--no-renames", "--no-abbrev")


class FileChange(NamedTuple):
    """Blob ids before and after; None where the path is absent or not a regular file."""

    path: str
    old: str | None
    new: str | None


class LeafChange(NamedTuple):
    old: Leaf | None
    new: Leaf | None

    @property
    def is_of_files(self) -> bool:
        """Whether neither version is a symlink or a submodule."""
        return all(leaf.is_file for leaf in self if leaf)

    def at(self, path: str) -> FileChange:
        old, new = (leaf.id if leaf and leaf.is_file else None for leaf in self)
        return FileChange(path, old, new)


class Commit(NamedTuple):
    """`day` is when it was written; `landed` is when it was committed, which a rebase moves."""

    id: str
    parents: tuple[str, ...]
    day: date
    landed: date
    author: str
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def read_raw_record(record: str) -> tuple[str, LeafChange]:
    """Return the status letter and both sides of a record that git printed under `RAW_DIFF`."""
    old_mode, new_mode, old_id, new_id, state = record[1:].split()
    old, new = (Leaf(mode, oid) if int(mode) else None for mode, oid in ((old_mode, old_id), (new_mode, new_id)))
    return state, LeafChange(old, new)


def list_commits(repo: Repo, *selection: str, pathspecs: Sequence[str] = ()) -> list[Commit]:
    """Run `git rev-list`, newest first. With `--parents`, parents skip what `pathspecs` leave out."""
    layout = "--format=%x00%H%n%P%n%as%n%cs%n%an%n%B%x00"
    output = repo.run("rev-list", "--no-commit-header", "--encoding=UTF-8", layout, *selection, "--", *pathspecs)
    commits = []
    # With --parents, git prints them once more between the records.
    for record in output.decode("utf-8", "replace").split("\0")[1::2]:
        commit_id, parents, day, landed, author, message = record.split("\n", 5)
        commits.append(Commit(commit_id, tuple(parents.split()), _day(day), _day(landed), author, message))
    return commits


def list_changes(
    repo: Repo, commits: Sequence[Commit], pathspecs: Sequence[str], *, parent: int = 0
) -> dict[str, list[FileChange]]:
    """Map each commit's id to what it changed against one of its parents."""
    changes: dict[str, list[FileChange]] = {commit.id: [] for commit in commits}
    if not commits:
        return changes
    pairs = "".join(" ".join([c.id, *c.parents[parent : parent + 1]]) + "\n" for c in commits)
    options = ["--stdin", "--root", *RAW_DIFF]
    fields = iter(repo.text("diff-tree", *options, "--", *pathspecs, stdin=pairs.encode()).split("\0"))
    current: list[FileChange] = []
    for field in fields:
        if not field.startswith(":"):
            current = changes.get(field, [])
        elif path := repo.in_store(next(fields)):
            current.append(read_raw_record(field)[1].at(path))
    return changes


def list_changes_by_parent(
    repo: Repo, commits: Sequence[Commit], pathspecs: Sequence[str]
) -> list[dict[str, list[FileChange]]]:
    """Return `list_changes` for each place among the parents. Only the first has every commit."""
    widest = max((len(commit.parents) for commit in commits), default=0)
    return [
        list_changes(repo, [c for c in commits if not n or len(c.parents) > n], pathspecs, parent=n)
        for n in range(max(widest, 1))
    ]


class BlobReader:
    """Reads blobs one at a time through a single `git cat-file`, for walks that cannot list them ahead."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo

    @cached_property
    def _process(self) -> Any:
        from git import Git

        # GitPython inherits our environment, so pin what a calling hook may have pointed elsewhere.
        common = self._repo.common_dir
        folders = {"DIR": self._repo.git_dir, "COMMON_DIR": common, "OBJECT_DIRECTORY": common / "objects"}
        env = {f"GIT_{name}": str(folder) for name, folder in folders.items()}
        # Its own reader of `cat-file` takes only SHA-1 ids. The wrapper ends the process when it is dropped.
        return Git(self._repo.top).cat_file("--batch", istream=PIPE, as_process=True, env=env)

    def read(self, blob_id: str) -> bytes:
        with suppress(BrokenPipeError):
            self._process.stdin.write(f"{blob_id}\n".encode())
            self._process.stdin.flush()
            size = self._process.stdout.readline().rpartition(b" ")[2].strip()
            if size.isdigit():
                return bytes(self._process.stdout.read(int(size) + 1)[:-1])
        hint = "if this is a partial clone, reconnect to its remote; otherwise run `git fsck`"
        raise GitError("missing-object", f"git cannot read object {blob_id}", hint)


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        return date(1970, 1, 1)
