"""Reading commits and the files they changed. Only plumbing is used, so user settings change nothing."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property
from subprocess import PIPE
from typing import Any, NamedTuple

from memgit.errors import GitError
from memgit.git.objects import Leaf, read_leaf
from memgit.git.repo import Repo, read_batched_object

RAW_DIFF = ("-r", "-z", "--raw", "--no-renames", "--no-abbrev")
# Between two NULs: the id, the parents, both days, the time and the author, each on a line, and then the message.
_COMMIT_FORMAT = "--format=%x00%H%n%P%n%as%n%cs%n%at%n%an%n%B%x00"
_LIST_COMMITS = ("rev-list", "--no-commit-header", "--encoding=UTF-8", _COMMIT_FORMAT)
# Importing GitPython, for its lasting process, takes as long as starting git about a dozen times.
_MAX_SMALL_BATCHES = 8
_SMALL_BATCH_BLOBS = 20
_MAX_BATCH_BLOBS = 500
_MAX_HELD_BYTES = 32 << 20


class FileChange(NamedTuple):
    """Blob ids before and after; None where the path is absent or not a regular file."""

    path: str
    old: str | None
    new: str | None


class LeafChange(NamedTuple):
    """What a path held before and after, with its mode. None where it is absent."""

    old: Leaf | None
    new: Leaf | None

    @property
    def is_of_files(self) -> bool:
        """Whether neither version is a symlink or a submodule."""
        return all(leaf.is_file for leaf in self if leaf)

    def at(self, path: str) -> FileChange:
        """Return this as a change of the file at `path`."""
        return FileChange(path, _file_id(self.old), _file_id(self.new))


class Commit(NamedTuple):
    """`day` is when it was written; `landed` is when it was committed, which a rebase moves."""

    id: str
    parents: tuple[str, ...]
    day: date
    landed: date
    author: str
    message: str
    time: int
    """When it was written, in seconds since 1970."""

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


class Link(NamedTuple):
    """A commit without its words, which is quicker to read."""

    id: str
    parents: tuple[str, ...]
    landed: date
    time: int


def read_raw_record(record: str) -> tuple[str, LeafChange]:
    """Return the status letter and both sides of a `RAW_DIFF` record, as in `:100644 100644 OLD_ID NEW_ID M`."""
    old_mode, new_mode, old_id, new_id, letter = record.removeprefix(":").split()
    return letter, LeafChange(read_leaf(old_mode, old_id), read_leaf(new_mode, new_id))


def list_commits(repo: Repo, *selection: str, pathspecs: Sequence[str] = ()) -> list[Commit]:
    """Run `git rev-list`, newest first."""
    return _parse_commits(repo.run(*_LIST_COMMITS, *selection, "--", *pathspecs))


def list_links(repo: Repo, tip: str, excluded: Iterable[str]) -> list[Link]:
    """Return `tip` and its ancestors, parents first, but for those that lead to any of the commits `excluded`."""
    selection = "\n".join([tip, *(f"^{commit}" for commit in excluded)])
    options = ["--no-commit-header", "--format=%at %cs %H %P", "--topo-order", "--reverse", "--stdin"]
    links = []
    for line in repo.text("rev-list", *options, stdin=selection.encode()).splitlines():
        time, landed, commit_id, parents = line.split(" ", 3)
        links.append(Link(commit_id, tuple(parents.split()), _read_day(landed), _read_time(time)))
    return links


def list_replacements(repo: Repo) -> str:
    """Describe what `git replace` has done, which gives a commit other parents or files under the same id."""
    return repo.text("for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/replace/")


def read_commits(repo: Repo, ids: Sequence[str]) -> list[Commit]:
    """Return those commits, in that order."""
    if not ids:
        return []
    return _parse_commits(repo.run(*_LIST_COMMITS, "--no-walk=unsorted", "--stdin", stdin="\n".join(ids).encode()))


def _parse_commits(output: bytes) -> list[Commit]:
    # Every other piece is the line break between two records.
    records = output.decode("utf-8", "replace").split("\0")[1::2]
    commits = []
    for record in records:
        commit_id, parents, day, landed, time, author, message = record.split("\n", 6)
        days = _read_day(day), _read_day(landed)
        commits.append(Commit(commit_id, tuple(parents.split()), *days, author, message, _read_time(time)))
    return commits


def list_changes(
    repo: Repo,
    commits: Sequence[Commit | Link],
    pathspecs: Sequence[str],
    *,
    parent: int = 0,
    only_deletions: bool = False,
) -> dict[str, list[FileChange]]:
    """Map each commit's id to what it changed against one of its parents. `parent` counts from 0."""
    changes: dict[str, list[FileChange]] = {commit.id: [] for commit in commits}
    if not commits:
        return changes
    requests = "".join(_diff_request(commit, parent) for commit in commits)
    options = [*RAW_DIFF, "--diff-filter=D"] if only_deletions else RAW_DIFF
    output = repo.text("diff-tree", "--stdin", "--root", *options, "--", *pathspecs, stdin=requests.encode())
    # Git prints a commit's id, and then a record and a name for each file that it changed.
    fields = iter(output.split("\0"))
    changes_of_commit: list[FileChange] = []
    for field in fields:
        is_record = field.startswith(":")
        if not is_record:
            changes_of_commit = changes.get(field, [])
        elif path := repo.in_store(next(fields)):
            _, change = read_raw_record(field)
            changes_of_commit.append(change.at(path))
    return changes


def _diff_request(commit: Commit | Link, parent: int) -> str:
    """Return the line that has `git diff-tree --stdin` compare a commit with that parent, if it has one."""
    if parent < len(commit.parents):
        return f"{commit.id} {commit.parents[parent]}\n"
    return f"{commit.id}\n"


def list_changes_by_parent(
    repo: Repo, commits: Sequence[Commit | Link], pathspecs: Sequence[str]
) -> list[dict[str, list[FileChange]]]:
    """Return `list_changes` against first parents, then second parents, and so on. Only the first has every commit."""
    by_parent = [list_changes(repo, commits, pathspecs)]
    most_parents = max((len(commit.parents) for commit in commits), default=0)
    for parent in range(1, most_parents):
        merges = [commit for commit in commits if len(commit.parents) > parent]
        by_parent.append(list_changes(repo, merges, pathspecs, parent=parent))
    return by_parent


class BlobReader:
    """Reads blobs in a few batches, and if a walk needs more, one at a time through a lasting `git cat-file`."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._ahead: dict[str, bytes | None] = {}
        self._small_batches_left = _MAX_SMALL_BATCHES

    def read_ahead(self, blob_ids: Iterable[str | None]) -> None:
        """Say which blobs will be read next. They are held in memory, so name a page of them at a time."""
        wanted = {blob_id for blob_id in blob_ids if blob_id and blob_id not in self._ahead}
        if not wanted or len(wanted) > _MAX_BATCH_BLOBS:
            return
        if len(wanted) < _SMALL_BATCH_BLOBS:
            if not self._small_batches_left:
                return
            self._small_batches_left -= 1
        if sum(len(content or b"") for content in self._ahead.values()) > _MAX_HELD_BYTES:
            self._ahead.clear()
        self._ahead |= self._repo.read_blobs_at({blob_id: blob_id for blob_id in wanted})

    @cached_property
    def _process(self) -> Any:
        from git import Git

        # GitPython inherits our environment, so pin what a calling hook may have pointed elsewhere.
        env = {
            "GIT_DIR": str(self._repo.git_dir),
            "GIT_COMMON_DIR": str(self._repo.common_dir),
            "GIT_OBJECT_DIRECTORY": str(self._repo.common_dir / "objects"),
        }
        # Its own reader of `cat-file` takes only SHA-1 ids. The wrapper ends the process when it is dropped.
        return Git(self._repo.top).cat_file("--batch", istream=PIPE, as_process=True, env=env)

    def read(self, blob_id: str) -> bytes:
        self.read_ahead([blob_id])
        if (content := self._ahead.get(blob_id)) is not None:
            return content
        with suppress(BrokenPipeError):
            self._process.stdin.write(f"{blob_id}\n".encode())
            self._process.stdin.flush()
            content = read_batched_object(self._process.stdout)
            if content is not None:
                return content
        hint = "if this is a partial clone, reconnect to its remote; otherwise run `git fsck`"
        raise GitError("missing-object", f"git cannot read object {blob_id}", hint)


def _file_id(leaf: Leaf | None) -> str | None:
    return leaf.id if leaf and leaf.is_file else None


def _read_time(text: str) -> int:
    return int(text) if text.isdecimal() else 0


def _read_day(text: str) -> date:
    """A commit can carry a date that is none, which must not make the history unreadable."""
    try:
        return date.fromisoformat(text)
    except ValueError:
        return date(1970, 1, 1)
