"""What commits take out of a repository: files, by deletion or by rename, and lines. Paths are from its top.

All of it is plumbing that runs no filter, text conversion or diff program of the repository.
"""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memgit.git.changes import hook_index_env
from memgit.git.repo import Repo, git_failure, run_git, split_records

_PATCH = ("-r", "-p", "-U0", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules")
# A larger file is generated, and slow to compare. Git takes it for binary.
_PATCH_SETTINGS = ("-c", "core.bigFileThreshold=512k", "-c", "core.quotePath=false")
_MAX_RENAME_CANDIDATES = 3000
_MAX_UNREADABLE_COMMITS = 20


class Rename(NamedTuple):
    new: str
    similarity: int
    """In percent. 0 if the file is one of several that are alike, so that git paired it by chance."""


class Hunk(NamedTuple):
    path: str
    removed: list[str]
    added: list[str]


def find_renames(repo: Repo, commit: str | None, *, only_exact: bool = False) -> dict[str, Rename | None]:
    """Map each file that a commit takes away to what it became, if anything. None is the commit that is staged.

    With `only_exact`, git compares ids and needs no contents, which a partial clone may lack.
    """
    options = ["-r", "-z", "--raw", "--no-abbrev", "--diff-filter=DR", f"-l{_MAX_RENAME_CANDIDATES}"]
    output = _compare(repo, commit, [*options, "-M100%" if only_exact else "-M"])
    fields = iter(split_records(os.fsdecode(output)))
    renames: dict[str, Rename | None] = {}
    paths_by_blob: dict[str, list[str]] = {}
    for record in fields:
        _, _, blob, _, status = record.split()
        old = next(fields)
        renames[old] = Rename(next(fields), int(status[1:])) if status.startswith("R") else None
        paths_by_blob.setdefault(blob, []).append(old)
    for paths in paths_by_blob.values():
        for old in paths:
            if len(paths) > 1 and (rename := renames[old]):
                renames[old] = rename._replace(similarity=0)
    return renames


def read_patch(repo: Repo, commit: str | None, pathspecs: Sequence[str]) -> bytes:
    """Return a commit's patch, without context. None is the commit that is staged."""
    return _compare(repo, commit, [*_PATCH, "-M"], pathspecs)


def read_patches(repo: Repo, commits: Sequence[str], pathspecs: Sequence[str]) -> tuple[dict[str, bytes], bool]:
    """Return the patch of each commit that has one, and whether all could be read. None of them may be a merge."""
    patches: dict[str, bytes] = {}
    unread = list(commits)
    arguments = [*_PATCH_SETTINGS, "diff-tree", "--stdin", "--always", "--format=%x00%x00%H", *_PATCH, "--", *pathspecs]
    for failures in range(_MAX_UNREADABLE_COMMITS):
        done = run_git(repo.top, repo.env, arguments, stdin="".join(f"{commit}\n" for commit in unread).encode())
        last = ""
        for record in (b"\n" + done.stdout).split(b"\n\0\0")[1:]:
            header, _, patch = record.partition(b"\n")
            last = header.decode("ascii", "replace")
            patches[last] = patch
        if not done.returncode:
            return patches, not failures
        # Git stops at a blob that is missing. The commits after that one may be sound.
        unread = unread[unread.index(last) + 1 :] if last in unread else unread[1:]
    raise git_failure("diff-tree", done.stderr)


def split_hunks(patch: bytes) -> Iterator[Hunk]:
    """Read a patch that has no context. A hunk's path is that of the old file, if there was one."""
    for file in patch.decode("utf-8", "replace").split("\ndiff --git "):
        header, *hunks = file.split("\n@@ ")
        names = [line[4:].strip('"\t') for line in header.split("\n") if line.startswith(("--- ", "+++ "))]
        path = next((name[2:] for name in names if name != "/dev/null"), "")
        for hunk in hunks:
            lines = hunk.split("\n")[1:]
            removed = [line[1:].rstrip() for line in lines if line.startswith("-")]
            added = [line[1:].rstrip() for line in lines if line.startswith("+")]
            yield Hunk(path, removed, added)


def _compare(repo: Repo, commit: str | None, options: Sequence[str], pathspecs: Sequence[str] = ()) -> bytes:
    if commit:
        return repo.run(*_PATCH_SETTINGS, "diff-tree", *options, f"{commit}^", commit, "--", *pathspecs)
    staged = ["diff-index", "--cached", *options, "HEAD", "--", *pathspecs]
    return repo.run(*_PATCH_SETTINGS, *staged, extra_env=hook_index_env(repo))
