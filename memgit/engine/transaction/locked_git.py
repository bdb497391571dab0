"""The git commands that change the index or a ref, and so take one of git's own lock files."""

import os
import time

from memgit.engine.transaction.journal import Leaves
from memgit.errors import GitError
from memgit.git.objects import Leaf
from memgit.git.repo import Repo, split_records

_GIT_LOCK_WAIT_SECONDS = 5.0
_RETRY_PAUSE_SECONDS = 0.02


class LockedGit:
    """Each command outlives a kill of ours and inherits memgit's lock, `lock_fd`.

    So a kill strands none of git's lock files, and the next writer waits until the command has ended.
    """

    def __init__(self, repo: Repo, lock_fd: int) -> None:
        self._repo = repo
        self._lock_fd = lock_fd

    def read_index(self) -> dict[str, Leaf]:
        """Return what is staged in the store."""
        listing = self._repo.text("ls-files", "--stage", "-z", "--", *self._repo.literal(["."]))
        staged = {}
        for record in split_records(listing):
            details, _, name = record.partition("\t")
            mode, object_id, _ = details.split()
            staged[self._repo.in_store(name) or ""] = Leaf(mode, object_id)
        return staged

    def stage(self, leaves: Leaves) -> None:
        """Set or remove these paths in the index, and no others."""
        id_digits = 64 if self._repo.object_format == "sha256" else 40
        removal = Leaf("0", "0" * id_digits)
        records = []
        for path, leaf in leaves.items():
            mode, object_id = leaf or removal
            records.append(f"{mode} {object_id}\t{self._repo.prefix}{path}\0")
        self._run_patiently("update-index", "-z", "--index-info", stdin=os.fsencode("".join(records)))

    def refresh(self, leaves: Leaves) -> None:
        """Record the file times of what `stage` set. Without them, plumbing such as `diff-index` sees an edit."""
        pathspecs = self._repo.literal(path for path, leaf in leaves.items() if leaf)
        if pathspecs:
            options = ["--refresh", "--pathspec-from-file=-", "--pathspec-file-nul"]
            stdin = os.fsencode("\0".join(pathspecs))
            self._repo.run("add", *options, stdin=stdin, ok=(0, 1, 128), lock_fd=self._lock_fd)

    def check_out(self, old: str | None, new: str | None) -> None:
        """Have git bring the files that are not memory from one commit to another, keeping the user's edits."""
        # read-tree takes a file whose time has changed for an edited one.
        self._repo.run("update-index", "-q", "--unmerged", "--refresh", ok=(0, 1, 128), lock_fd=self._lock_fd)
        trees = [commit or self._repo.text("mktree") for commit in (old, new)]
        self._run_patiently("read-tree", "-m", "-u", *trees)

    def move_head(self, old: str | None, new: str, run: str) -> None:
        """Move HEAD, or the branch that it names. Raises `GitError` if that is no longer at `old`."""
        self._run_patiently("update-ref", "-m", f"memgit: run {run}", "HEAD", new, old or "")

    def _run_patiently(self, *args: str, stdin: bytes = b"") -> None:
        """Wait a little if the user's git has the lock that the command needs."""
        deadline = time.monotonic() + _GIT_LOCK_WAIT_SECONDS
        while True:
            try:
                self._repo.run(*args, stdin=stdin, lock_fd=self._lock_fd)
                return
            except GitError as error:
                is_locked = ".lock': File exists" in error.message
                if not is_locked or time.monotonic() > deadline:
                    raise
                time.sleep(_RETRY_PAUSE_SECONDS)
