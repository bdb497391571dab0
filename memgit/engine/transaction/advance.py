"""Moving the branch to a commit that was built aside, and the work tree and the index with it."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path

from memgit.engine.transaction.journal import Journal, PendingCommit, Swap
from memgit.engine.transaction.publish import lock_store
from memgit.engine.transaction.worktree import StaleError, order_swaps
from memgit.errors import RefusedError
from memgit.git.changes import diff_trees
from memgit.git.commits import LeafChange
from memgit.git.merging import find_nested, list_edited, read_checked_out
from memgit.git.objects import EXECUTABLE_MODE, TreeBuilder
from memgit.git.repo import Repo
from memgit.git.status import read_status
from memgit.messages import listing
from memgit.store.files import is_linked, read_file
from memgit.store.layouts import Layout

_SUBMODULE = "160000"


def memory_changes(repo: Repo, layout: Layout, changes: Mapping[str, LeafChange]) -> dict[str, LeafChange]:
    """Pick out the memory files, by their paths in the store."""
    inside = ((repo.in_store(name), change) for name, change in changes.items() if change.is_of_files)
    return {path: change for path, change in inside if path and layout.rule_for(path)}


def _refuse_overwrites(repo: Repo, changes: Mapping[str, LeafChange], swapped: set[str]) -> None:
    """Refuse if the user's own work is in the way. Git itself would overwrite a file or a folder that it ignores."""
    others = changes.keys() - swapped
    tracked = {name for name, change in changes.items() if change.old}
    added = ((name, new) for name, (old, new) in changes.items() if new and not (old and old.is_file))
    found = {other for name, new in added for other in _displaced(repo.top, name, is_folder=new.mode == _SUBMODULE)}
    if blocked := sorted((found - tracked - swapped) | (others & list_edited(repo) if others else set())):
        message = listing("the remote changed files that have uncommitted work here; nothing was merged", blocked)
        raise RefusedError("in-the-way", message, "commit, stash or move that work, then sync again")


def _displaced(top: Path, name: str, *, is_folder: bool) -> Iterator[str]:
    """Yield the files that must go to make room for `name`: one where it needs a folder, itself, or those in it."""
    for path in (*reversed(Path(name).parents[:-1]), Path(name)):
        if (top / path).is_symlink() or (top / path).is_file():
            yield path.as_posix()
            return
    if not is_folder:
        inside = (path for path in (top / name).rglob("*") if path.is_symlink() or not path.is_dir())
        yield from (path.relative_to(top).as_posix() for path in inside)


def advance(
    repo: Repo, layout: Layout, head: str | None, target: str, run: str, when: datetime, *, carries_appends: bool
) -> None:
    """Go from `head` to `target`, whole or not at all. Raises `StaleError` if HEAD or a memory file has changed.

    Memory files are swapped as in any run, so an agent never reads half of one. Git checks out the rest.
    """
    changes = diff_trees(repo, head, target)
    nested = find_nested(changes)
    memory = memory_changes(repo, layout, {name: change for name, change in changes.items() if name not in nested})
    with lock_store(repo, layout) as transaction:
        transaction.recover()
        # Read first: an edit that comes later shows in the status, or stops the swap.
        contents = {path: read_file(repo.root, path) for path in memory}
        status = read_status(repo, layout.globs)
        if status.head != head:
            raise StaleError("HEAD")
        swaps = []
        for path, (old, new) in memory.items():
            before, dirty = contents[path], status.dirty.get(path)
            if dirty and (rule := layout.rule_for(path)) and rule.is_source:
                continue
            if is_linked(repo.root, path):
                fix = "put the real file here, and link to it from the other place"
                raise RefusedError("symlink", f"{path} is a symlink or lies behind one; nothing was merged", fix)
            if dirty and carries_appends and old and dirty.index == old:
                before = read_checked_out(repo, repo.prefix + path, old)
            elif dirty or (before is not None and old is None):
                raise StaleError(path)
            # A file that is tracked, clean and absent is left out by a sparse checkout, and is git's to handle.
            if before is not None or old is None:
                after = read_checked_out(repo, repo.prefix + path, new) if new else None
                swaps.append(Swap(path, before, after, _mode(repo.root / path, memory[path])))
        _refuse_overwrites(repo, changes, {repo.prefix + swap.path for swap in swaps})
        old_leaves = {swap.path: memory[swap.path].old for swap in swaps}
        commit = PendingCommit("", {swap.path: memory[swap.path].new for swap in swaps})
        swaps = order_swaps(swaps)
        journal = Journal(run, when, head, status.branch, old_leaves, old_leaves, [commit], swaps, target=target)
        transaction.carry_out(journal, TreeBuilder(repo, None), carries_appends=carries_appends)


def _mode(file: Path, change: LeafChange) -> int | None:
    was, now = (bool(leaf and leaf.mode == EXECUTABLE_MODE) for leaf in change)
    if not file.is_file():
        return 0o755 if now else None
    mode = file.stat().st_mode & 0o777
    if was == now or change.new is None:
        return mode
    return mode | (mode & 0o444) >> 2 if now else mode & ~0o111
