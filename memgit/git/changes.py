"""What the index or a commit changes, and which commit deleted a path. Nothing here writes."""

import os
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from memgit.git.commits import RAW_DIFF, FileChange, LeafChange, list_changes, list_commits, read_raw_record
from memgit.git.repo import Repo

_MAX_PATHSPECS = 50


class Staged(NamedTuple):
    changes: list[FileChange]
    unmerged: list[str]
    has_deletions: bool
    """Whether any file of the repository goes, in the store or not."""


def read_staged(repo: Repo, commit: str | None) -> Staged:
    """Compare the index with a commit, or with nothing."""
    tree = _tree_or_empty(repo, commit)
    output = repo.run(
        "diff-index", "--cached", "--ita-invisible-in-index", *RAW_DIFF, tree, "--", extra_env=_index(repo)
    )
    rows = list(_read_raw(os.fsdecode(output)))
    inside = [(state, change.at(path)) for name, state, change in rows if (path := repo.in_store(name))]
    return Staged(
        [change for state, change in inside if state != "U"],
        [change.path for state, change in inside if state == "U"],
        any(state == "D" for _, state, _ in rows),
    )


def diff_commits(repo: Repo, older: str | None, newer: str) -> list[FileChange]:
    """Return the store's files that differ between two commits."""
    tree = _tree_or_empty(repo, older)
    rows = _read_raw(repo.text("diff-tree", *RAW_DIFF, tree, newer, "--"))
    return [change.at(path) for name, _, change in rows if (path := repo.in_store(name))]


def diff_trees(repo: Repo, old: str | None, new: str | None) -> dict[str, LeafChange]:
    """Return all that differs between two commits, by its path from the top. None is the empty tree."""
    trees = [_tree_or_empty(repo, commit) for commit in (old, new)]
    rows = _read_raw(repo.text("diff-tree", *RAW_DIFF, "--ignore-submodules=none", *trees))
    return {name: change for name, _, change in rows}


def merge_heads(repo: Repo) -> list[str]:
    """Return the commits that an unfinished merge brings in."""
    file = repo.git_dir / "MERGE_HEAD"
    # `git merge` runs pre-merge-commit before it writes MERGE_HEAD, but names each head in a variable.
    names = file.read_text("ascii").split() if file.exists() else [k[8:] for k in repo.env if k.startswith("GITHEAD_")]
    return [commit for commit in map(repo.commit_id, names) if commit]


def merge_base(repo: Repo, first: str, second: str) -> str | None:
    return repo.text("merge-base", first, second, ok=(0, 1)) or None


def list_names(repo: Repo, commit: str | None) -> frozenset[str]:
    """Return every file and folder in a commit, from the top of the repository."""
    return _with_folders(repo.text("ls-tree", "-r", "-z", "--name-only", commit) if commit else "")


def list_staged_names(repo: Repo) -> frozenset[str]:
    return _with_folders(os.fsdecode(repo.run("ls-files", "-z", extra_env=_index(repo))))


def find_deletions(repo: Repo, revision: str, names: Collection[str]) -> dict[str, str]:
    """Map each of `names`, from the top of the repository, to the last commit that deleted it."""
    if not names:
        return {}
    # Git tries every pathspec on every commit, so many names are cheaper as their few top folders, or as none.
    tops = {name.partition("/")[0] for name in names}
    wanted = next((found for found in (names, tops) if len(found) <= _MAX_PATHSPECS), ())
    pathspecs = [f":(literal){name}" for name in wanted]
    commits = list_commits(repo, "--full-history", "--no-merges", revision, pathspecs=pathspecs)
    changes = list_changes(replace(repo, prefix=""), commits, pathspecs)
    return {c.path: commit.id for commit in reversed(commits) for c in changes[commit.id] if c.old and not c.new}


def deletions_before(repo: Repo, revision: str | None) -> Callable[[Collection[str]], dict[str, str]]:
    """Return `find_deletions` for the history of `revision`. Before the first commit, that is None."""
    return lambda names: find_deletions(repo, revision, names) if revision else {}


def _with_folders(listing: str) -> frozenset[str]:
    names = {"."}
    for name in listing.split("\0"):
        while name and name not in names:
            names.add(name)
            name = name.rpartition("/")[0]
    return frozenset(names)


def _tree_or_empty(repo: Repo, commit: str | None) -> str:
    return commit or repo.text("hash-object", "-t", "tree", "--stdin")


def _read_raw(output: str) -> Iterator[tuple[str, str, LeafChange]]:
    fields = output.split("\0")
    for record, name in zip(fields[::2], fields[1::2], strict=False):
        yield name, *read_raw_record(record)


def _index(repo: Repo) -> dict[str, str]:
    """`git commit -a` and `git commit PATH` give their hooks an index of their own.

    A hook of some other repository passes one on too, and that one says nothing about this store.
    """
    name = repo.env.get("GIT_INDEX_FILE")
    if not name:
        return {}
    file = (repo.top / name).resolve()
    is_loose = file.is_file() and not (file.parent / "HEAD").exists() and Path.cwd().is_relative_to(repo.top)
    return {"GIT_INDEX_FILE": str(file)} if file.parent == repo.git_dir.resolve() or is_loose else {}
