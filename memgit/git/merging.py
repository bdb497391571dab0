"""The plumbing of a merge that is built aside. Here paths start at the top of the repository."""

import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from memgit.git.objects import write_commit
from memgit.git.repo import Repo, folders_above, run_git, split_records


def find_nested(paths: Collection[str]) -> set[str]:
    """Return the paths that another one needs as a folder, and those others."""
    nested = set()
    for path in paths:
        for folder in folders_above(path):
            if folder in paths:
                nested |= {folder, path}
    return nested


def list_edited(repo: Repo) -> set[str]:
    """Return the tracked files with staged or unstaged changes."""
    output = repo.text("status", "--porcelain", "-z", "-uno", "--no-renames", "--ignore-submodules=all")
    # Two status letters and a space come before each name.
    return {record[3:] for record in split_records(output)}


def write_blob(repo: Repo, data: bytes) -> str:
    """Store bytes that were merged from blobs, and so have been through the filters already."""
    return repo.text("hash-object", "-w", "--no-filters", "--stdin", stdin=data)


def copy_commit(repo: Repo, commit: str, tree: str, parent: str, message: str, when: datetime) -> str:
    """Write a commit with the author and the author's date of `commit`."""
    options = ["-1", "--no-commit-header", "--encoding=UTF-8", "--date=raw", "--format=%an%x00%ae%x00@%ad"]
    name, email, written = repo.text("rev-list", *options, commit, "--").split("\0")
    author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": written}
    return write_commit(replace(repo, env={**repo.env, **author}), tree, [parent], message, when)


def merge_plainly(env: Mapping[str, str], base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, bool]:
    """Merge by line as git does. Return the text, with markers around conflicts, and whether it has none."""
    with TemporaryDirectory(prefix="memgit-") as name:
        folder = Path(name)
        (folder / "ours").write_bytes(ours)
        (folder / "base").write_bytes(base)
        (folder / "theirs").write_bytes(theirs)
        # The diff3 style would keep git from narrowing a conflict to the lines that differ.
        args = ["-c", "merge.conflictStyle=merge", "merge-file", "ours", "base", "theirs"]
        outside_any_repository = {"GIT_CEILING_DIRECTORIES": os.fspath(folder.parent)}
        done = run_git(folder, env, args, extra_env=outside_any_repository)
        # merge-file leaves its result in the first file.
        return (folder / "ours").read_bytes(), done.returncode == 0
