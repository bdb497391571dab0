"""Taking back what git records of a path beside its text: that it is executable, or a symlink."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from memgit.engine.transaction.modes import read_git_mode, read_unfollowed
from memgit.git.commits import LeafChange
from memgit.git.objects import Leaf, TreeBuilder, read_checked_out
from memgit.git.repo import Repo
from memgit.store.snapshot import Snapshot, Writes


@dataclass
class LinkReversal:
    """The parts of a step that put symlinks back, and the paths that have changed since."""

    links: dict[str, bytes | None] = field(default_factory=dict)
    writes: dict[str, bytes | None] = field(default_factory=dict)
    blocked: list[str] = field(default_factory=list)


def has_link(change: LeafChange) -> bool:
    return any(leaf.is_link for leaf in change if leaf)


class ModeInverter:
    """Is given a run's changes newest first, and remembers what the earlier calls have made of each path."""

    def __init__(self, repo: Repo, head: str | None) -> None:
        self._repo = repo
        self._head = TreeBuilder(repo, head)
        self._modes: dict[str, str] = {}
        self._links: dict[str, bytes | None] = {}

    def invert_modes(self, changes: Mapping[str, LeafChange], current: Snapshot, writes: Writes) -> dict[str, str]:
        """Return the old mode of each file that comes back, and of each whose mode the change set."""
        modes = {}
        for path, (old, new) in changes.items():
            if old is None or not old.is_file or writes.get(path) is None:
                continue
            comes_back = current.read(path) is None or (new is not None and new.is_link)
            was_set = new is not None and new.mode != old.mode
            if comes_back or (was_set and self._mode_now(path) != old.mode):
                modes[path] = old.mode
        self._modes.update(modes)
        return modes

    def invert_links(self, changes: Mapping[str, LeafChange], current: Snapshot) -> LinkReversal:
        """Take back the changes that made, removed or redirected a symlink, or put one in a file's place."""
        reversal = LinkReversal()
        for path, (old, new) in changes.items():
            if self._holds(path, old, current):
                continue
            if not self._holds(path, new, current):
                reversal.blocked.append(path)
                continue
            reversal.links[path] = self._read(path, old) if old and old.is_link else None
            if old and old.is_file:
                reversal.writes[path] = self._read(path, old)
            elif new and new.is_file:
                reversal.writes[path] = None
        self._links.update(reversal.links)
        return reversal

    def _mode_now(self, path: str) -> str:
        return self._modes.get(path) or read_git_mode(self._repo, path, self._head.get(path))

    def _holds(self, path: str, leaf: Leaf | None, current: Snapshot) -> bool:
        """Whether a path is now what `leaf` says."""
        target = self._target_now(path)
        if leaf and leaf.is_link:
            return target == self._read(path, leaf)
        # A snapshot reads through a link, even one that an earlier step has removed.
        content = current.overlay.get(path) if path in self._links else current.read(path)
        return target is None and content == (self._read(path, leaf) if leaf else None)

    def _target_now(self, path: str) -> bytes | None:
        if path in self._links:
            return self._links[path]
        committed = self._head.get(path)
        # Where git makes no symlinks, a file stands for one.
        stands_for_link = committed is not None and committed.is_link and not self._repo.makes_symlinks
        if stands_for_link or (self._repo.root / path).is_symlink():
            return read_unfollowed(self._repo.root, path)
        return None

    def _read(self, path: str, leaf: Leaf) -> bytes:
        if leaf.is_link:
            return self._repo.run("cat-file", "blob", leaf.id)
        return read_checked_out(self._repo, self._repo.prefix + path, leaf)
