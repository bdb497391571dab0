"""Turning a plan's steps into a journal. This stores their blobs, and changes nothing that anybody can see."""

import stat
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from memgit.engine.plan import Step
from memgit.engine.transaction.journal import Journal, Leaves, PendingCommit, Swap
from memgit.engine.transaction.worktree import order_swaps
from memgit.errors import RefusedError
from memgit.git.objects import EXECUTABLE_MODE, FILE_MODE, Leaf, TreeBuilder, write_blobs
from memgit.git.repo import Repo
from memgit.git.status import TreeStatus
from memgit.store.files import is_linked
from memgit.store.snapshot import Snapshot


def prepare_journal(
    repo: Repo,
    tree: TreeBuilder,
    status: TreeStatus,
    start: Snapshot,
    end: Snapshot,
    commits: Sequence[tuple[Step, str]],
    run: str,
    when: datetime,
) -> Journal:
    """Return the journal of a run, or refuse one that names a path which cannot be written. `tree` is HEAD's."""
    old_paths: dict[str, str] = {}
    folders: list[tuple[str, str]] = []
    for step, _ in commits:
        old_paths.update(step.moves)
        folders += step.folders

    swaps = []
    for path, after in end.overlay.items():
        before = start.read(path)
        if after != before:
            swaps.append(Swap(path, before, after, _permissions(repo.root / old_paths.get(path, path))))

    base: dict[str, Leaf | None] = {}
    for step, _ in commits:
        base.update({path: tree.get(path) for path in step.writes})
    for swap in swaps:
        _require_writable(repo.root, swap, is_clean_in_git=bool(base.get(swap.path)) and swap.path not in status.dirty)

    # The index agrees with HEAD wherever the status says nothing.
    staged = {path: status.dirty[path].index if path in status.dirty else leaf for path, leaf in base.items()}

    pending = []
    for step, message in commits:
        leaves: dict[str, Leaf | None] = dict.fromkeys(step.writes)
        for path, blob in _store_blobs(repo, step).items():
            leaves[path] = Leaf(_git_mode(repo, old_paths.get(path, path), base), blob)
        pending.append(PendingCommit(message, leaves))
    return Journal(run, when, status.head, status.branch, base, staged, pending, order_swaps(swaps), folders)


def _require_writable(root: Path, swap: Swap, *, is_clean_in_git: bool) -> None:
    path = swap.path
    if is_linked(root, path):
        message = f"{path} is a symlink or lies behind one, so git would not see the change; nothing changed"
        raise RefusedError("symlink", message, "put the real file here, and link to it from the other place")
    if (root / path).is_dir():
        raise RefusedError("not-a-file", f"{path} is a folder; nothing changed", "move it out of the way")
    # A file that is tracked, clean and absent is left out by a sparse checkout.
    if is_clean_in_git and swap.before is None:
        message = f"{path} is in git but not checked out; nothing changed"
        raise RefusedError("sparse", message, "add the memory folder with `git sparse-checkout add`")


def _store_blobs(repo: Repo, step: Step) -> dict[str, str]:
    """Store what a step writes, through git's filters, and return the blob ids by path."""
    written = {path: data for path, data in step.writes.items() if data is not None}
    # A file that moves is still on disk at its old path, as is any .gitattributes that moves with it.
    filtered_as = {}
    for path in written:
        old_path = step.moves.get(path, path)
        # If the step also writes to the old path, that name is taken by other content.
        filtered_as[path] = path if old_path in written else old_path
    ids = write_blobs(repo, {filtered_as[path]: data for path, data in written.items()})
    return {path: ids[filtered_as[path]] for path in written}


def _git_mode(repo: Repo, path: str, base: Leaves) -> str:
    """Return the mode that `git add` would give: the file's own, unless git distrusts the file system's."""
    permissions = _permissions(repo.root / path)
    if permissions is not None and repo.is_enabled("core.filemode"):
        return EXECUTABLE_MODE if permissions & stat.S_IXUSR else FILE_MODE
    committed = base.get(path)
    return committed.mode if committed and committed.is_file else FILE_MODE


def _permissions(file: Path) -> int | None:
    return stat.S_IMODE(file.stat().st_mode) if file.is_file() else None
