"""Moving the branch to a commit that was built aside, and the work tree and the index with it."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path

from memgit.engine.transaction.journal import Journal, PendingCommit, Swap, journal_file
from memgit.engine.transaction.modes import permissions_for, read_permissions
from memgit.engine.transaction.publish import lock_store
from memgit.engine.transaction.worktree import GitRaceError, StaleError, order_swaps
from memgit.errors import RefusedError
from memgit.git.changes import diff_trees
from memgit.git.commits import LeafChange
from memgit.git.merging import find_nested, list_edited
from memgit.git.objects import SUBMODULE_MODE, TreeBuilder, read_checked_out
from memgit.git.repo import Repo
from memgit.git.status import Dirty, read_status
from memgit.messages import listing
from memgit.store.files import UNLINK_ADVICE, is_linked, read_file
from memgit.store.layouts import Layout, Role


def advance(
    repo: Repo, layout: Layout, head: str | None, target: str, run: str, when: datetime, *, carries_appends: bool
) -> None:
    """Go from `head` to `target`, whole or not at all. Raises `StaleError` if HEAD or a memory file has changed.

    Memory files are swapped as in any run, so no append to one is lost. Git checks out the rest.
    """
    changes = diff_trees(repo, head, target)
    # A swap cannot turn a file into a folder, or a folder into a file.
    nested = find_nested(changes)
    memory = memory_changes(repo, layout, {name: change for name, change in changes.items() if name not in nested})
    with lock_store(repo, layout) as transaction, transaction.index.held():
        # Another writer was killed since the capture. The next attempt's capture recovers its run, and says so.
        if journal_file(repo).exists():
            raise StaleError("the store")
        # Read first: an edit that comes later shows in the status, or stops the swap.
        contents = {path: read_file(repo.root, path) for path in memory}
        status = read_status(repo, layout.globs)
        if status.head != head:
            raise GitRaceError("HEAD")

        swaps = []
        for path, change in memory.items():
            dirty = status.dirty.get(path)
            rule = layout.rule_for(path)
            # A developer's uncommitted work is never captured. With no swap, it is reported as in the way.
            if dirty and rule and rule.is_source:
                continue
            if swap := _plan_swap(repo, path, change, contents[path], dirty, carries_appends=carries_appends):
                swaps.append(swap)
        _refuse_overwrites(repo, changes, swapped={repo.prefix + swap.path for swap in swaps})

        old_leaves = {swap.path: memory[swap.path].old for swap in swaps}
        new_leaves = {swap.path: memory[swap.path].new for swap in swaps}
        journal = Journal(
            run,
            when,
            head,
            status.branch,
            base=old_leaves,
            staged=old_leaves,
            commits=[PendingCommit("", new_leaves)],
            swaps=order_swaps(swaps),
            target=target,
        )
        # With a target no commit is built, so any tree will do.
        transaction.carry_out(journal, TreeBuilder(repo, None), carries_appends=carries_appends)


def memory_changes(repo: Repo, layout: Layout, changes: Mapping[str, LeafChange]) -> dict[str, LeafChange]:
    """Pick out the memory files, by their paths in the store. Instruction files are left to git, as code is."""
    memory = {}
    for name, change in changes.items():
        path = repo.in_store(name)
        if path and change.is_of_files and layout.role_of(path) not in (None, Role.INSTRUCTIONS):
            memory[path] = change
    return memory


def _plan_swap(
    repo: Repo, path: str, change: LeafChange, on_disk: bytes | None, dirty: Dirty | None, *, carries_appends: bool
) -> Swap | None:
    """Return the swap that brings one memory file to its new version, or None to leave it to git."""
    if is_linked(repo.root, path):
        raise RefusedError("symlink", f"{path} is a symlink or lies behind one; nothing was merged", UNLINK_ADVICE)
    old, new = change
    is_untracked = on_disk is not None and old is None
    before = on_disk
    if dirty and carries_appends and old and dirty.staged == old:
        # From the committed text, so that the swap carries the edit over if it is an append, and else fails.
        before = read_checked_out(repo, repo.prefix + path, old)
    elif dirty or is_untracked:
        raise StaleError(path)
    # A file that is tracked, clean and absent is left out by a sparse checkout, and is git's to handle.
    if before is None and old is not None:
        return None
    after = read_checked_out(repo, repo.prefix + path, new) if new else None
    old_permissions = read_permissions(repo.root / path)
    permissions = old_permissions
    if new and (old is None or old.mode != new.mode):
        permissions = permissions_for(new.mode, old_permissions)
    return Swap(path, before, after, permissions, old_permissions)


def _refuse_overwrites(repo: Repo, changes: Mapping[str, LeafChange], swapped: set[str]) -> None:
    """Refuse if the user's own work is in the way. Git itself would overwrite a file or a folder that it ignores."""
    displaced: set[str] = set()
    for name, (old, new) in changes.items():
        was_file = old is not None and old.is_file
        if new and not was_file:
            displaced.update(_displaced(repo.top, name, is_folder=new.mode == SUBMODULE_MODE))
    tracked = {name for name, change in changes.items() if change.old}
    in_the_way = displaced - tracked - swapped
    left_to_git = changes.keys() - swapped
    if left_to_git:
        in_the_way |= left_to_git & list_edited(repo)
    if in_the_way:
        headline = "the remote changed files that have uncommitted work here; nothing was merged"
        hint = "commit, stash or move that work, then sync again"
        raise RefusedError("in-the-way", listing(headline, sorted(in_the_way)), hint)


def _displaced(top: Path, name: str, *, is_folder: bool) -> Iterator[str]:
    """Yield the files that must go to make room for `name`: one where it needs a folder, itself, or those in it."""
    file = top
    for part in Path(name).parts:
        file /= part
        if file.is_symlink() or file.is_file():
            yield file.relative_to(top).as_posix()
            return
    if is_folder:
        return
    for inner in file.rglob("*"):
        if inner.is_symlink() or not inner.is_dir():
            yield inner.relative_to(top).as_posix()
