"""Turning a plan's steps into a journal. This stores their blobs, and changes nothing that anybody can see."""

import posixpath
from collections.abc import Sequence
from datetime import datetime

from memgit.engine.plan import Step
from memgit.engine.transaction.journal import LINK, Journal, PendingCommit, Swap
from memgit.engine.transaction.modes import permissions_for, read_git_mode, read_permissions, read_unfollowed
from memgit.engine.transaction.worktree import order_swaps
from memgit.errors import RefusedError
from memgit.git.objects import LINK_MODE, Leaf, TreeBuilder, write_blobs
from memgit.git.repo import Repo
from memgit.git.status import TreeStatus
from memgit.remedies import Command, Remedy
from memgit.store.files import UNLINK_ADVICE, is_linked
from memgit.store.layouts import Role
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
    paths = _Paths(repo, tree, status, start, end)
    pending = [PendingCommit(message, paths.take(step)) for step, message in commits]
    swaps = order_swaps(paths.list_swaps())
    base: dict[str, Leaf | None] = {}
    for commit in pending:
        base.update({path: tree.get(path) for path in commit.leaves})
    # The index agrees with HEAD wherever the status says nothing.
    staged = {path: status.dirty[path].staged if path in status.dirty else leaf for path, leaf in base.items()}
    folders = [folder for step, _ in commits for folder in step.folders]
    records = [swap.path for swap in swaps if end.role(swap.path) is Role.STATE]
    return Journal(run, when, status.head, status.branch, base, staged, pending, swaps, folders, records=records)


class _Paths:
    """Follows each path's mode through the steps of a run."""

    def __init__(self, repo: Repo, tree: TreeBuilder, status: TreeStatus, start: Snapshot, end: Snapshot) -> None:
        self._repo = repo
        self._tree = tree
        self._status = status
        self._start = start
        self._end = end
        self._old_paths: dict[str, str] = {}
        self._modes: dict[str, str] = {}
        """The git modes that steps have asked for."""
        self._links: dict[str, bytes | None] = {}

    def take(self, step: Step) -> dict[str, Leaf | None]:
        """Store the blobs of the next step, and return what it does to the tree."""
        self._old_paths.update(step.moves)
        self._modes.update(step.modes)
        links = {**self._find_moved_links(step), **step.links}
        self._links.update(links)
        leaves: dict[str, Leaf | None] = dict.fromkeys([*step.writes, *links])
        for path, blob in _store_blobs(self._repo, step).items():
            leaves[path] = Leaf(self._git_mode(path), blob)
        for path, target in links.items():
            if target is not None:
                leaves[path] = Leaf(LINK_MODE, self._repo.text("hash-object", "-w", "--stdin", stdin=target))
        return leaves

    def list_swaps(self) -> list[Swap]:
        swaps = []
        for path in dict.fromkeys([*self._end.overlay, *self._links]):
            swap = self._plan_swap(path)
            changes_mode = swap.after is not None and swap.mode != swap.old_mode
            if swap.before != swap.after or changes_mode:
                self._require_writable(swap)
                swaps.append(swap)
        return swaps

    def _git_mode(self, path: str) -> str:
        old_path = self._old_paths.get(path, path)
        return self._modes.get(path) or read_git_mode(self._repo, old_path, self._tree.get(old_path))

    def _find_moved_links(self, step: Step) -> dict[str, bytes | None]:
        """A symlink that the user has committed stays committed when its folder moves."""
        links: dict[str, bytes | None] = {}
        for new_folder, old_folder in step.folders:
            for old in self._tree.find_links(old_folder):
                new = new_folder + old.removeprefix(old_folder)
                is_clean = old not in self._status.dirty and (self._repo.root / old).is_symlink()
                is_free = read_permissions(self._repo.root / new) is None
                if is_clean and is_free and self._start.rule(old) and self._start.rule(new):
                    links[old] = None
                    links[new] = read_unfollowed(self._repo.root, old)
        return links

    def _plan_swap(self, path: str) -> Swap:
        root = self._repo.root
        old_permissions = read_permissions(root / path)
        before = read_unfollowed(root, path) if path in self._links else self._start.read(path)
        if (target := self._links.get(path)) is not None:
            # Where git makes no symlinks, it writes a file that names the target.
            return Swap(path, before, target, LINK if self._repo.makes_symlinks else None, old_permissions)
        after = self._end.overlay.get(path)
        permissions = read_permissions(root / self._old_paths.get(path, path))
        # A file that comes back takes the mode that git has for it.
        if after is not None and (path in self._modes or permissions in (None, LINK)):
            permissions = permissions_for(self._git_mode(path), permissions)
        return Swap(path, before, after, permissions, old_permissions)

    def _require_writable(self, swap: Swap) -> None:
        root, path = self._repo.root, swap.path
        is_link_meant = path in self._links
        if is_linked(root, posixpath.dirname(path) if is_link_meant else path):
            message = f"{path} is a symlink or lies behind one, so git would not see the change; nothing changed"
            raise RefusedError("symlink", message, UNLINK_ADVICE)
        if (root / path).is_dir() and not (root / path).is_symlink():
            raise RefusedError("not-a-file", f"{path} is a folder; nothing changed", "move it out of the way")
        # A file that is tracked, clean and absent is left out by a sparse checkout.
        if swap.before is None and path not in self._status.dirty and self._tree.get(path):
            message = f"{path} is in git but not checked out; nothing changed"
            folder = posixpath.dirname(self._repo.prefix + path) or f"/{path}"
            check_out = Command("git", "-C", self._repo.top, "sparse-checkout", "add", "--", folder)
            raise RefusedError("sparse", message, Remedy("check it out with ", check_out))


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
