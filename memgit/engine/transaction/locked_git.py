"""The git commands that change the index or a ref."""

import os
import time
from collections.abc import Mapping

from memgit.engine.transaction.index_lock import IndexLock
from memgit.engine.transaction.journal import Leaves
from memgit.errors import GitError
from memgit.git.objects import Leaf
from memgit.git.repo import Repo, split_records

_GIT_LOCK_WAIT_SECONDS = 5.0
_RETRY_PAUSE_SECONDS = 0.02
# What git says of a locked ref, with refs in files and in a reftable.
_LOCKED_MESSAGES = (".lock': File exists", "cannot lock references")


class LockedGit:
    """Each command outlives a kill of ours and inherits memgit's lock, `lock_fd`.

    So a kill strands none of git's lock files, and the next writer waits until the command has ended.
    """

    def __init__(self, repo: Repo, lock_fd: int, index: IndexLock) -> None:
        self._repo = repo
        self._lock_fd = lock_fd
        self._index = index

    def read_index(self) -> dict[str, Leaf]:
        """Return all that is staged, by its path from the top."""
        staged = {}
        for record in split_records(self._repo.text("ls-files", "--stage", "-z")):
            details, _, name = record.partition("\t")
            mode, object_id, _ = details.split()
            staged[name] = Leaf(mode, object_id)
        return staged

    def stage(self, leaves: Leaves) -> None:
        """Set or remove these paths in the index, and no others."""
        if not leaves:
            return
        id_digits = 64 if self._repo.object_format == "sha256" else 40
        removal = Leaf("0", "0" * id_digits)
        records = []
        for path, leaf in leaves.items():
            mode, object_id = leaf or removal
            records.append(f"{mode} {object_id}\t{self._repo.prefix}{path}\0")
        with self._index.drafting() as draft:
            self._change_index(draft, "update-index", "-z", "--index-info", stdin="".join(records))
            # Without the files' times, plumbing such as `diff-index` sees an edit.
            if pathspecs := self._repo.literal(path for path, leaf in leaves.items() if leaf):
                options = ["--refresh", "--pathspec-from-file=-", "--pathspec-file-nul"]
                self._change_index(draft, "add", *options, stdin="\0".join(pathspecs), may_fail=True)

    def check_out(self, old: str | None, new: str | None) -> None:
        """Have git bring the files that are not memory from one commit to another, keeping the user's edits."""
        trees = [commit or self._repo.text("mktree") for commit in (old, new)]
        with self._index.drafting() as draft:
            # read-tree takes a file whose time has changed for an edited one.
            self._change_index(draft, "update-index", "-q", "--unmerged", "--refresh", may_fail=True)
            self._change_index(draft, "read-tree", "-m", "-u", *trees)

    def move_head(self, old: str | None, new: str, run: str) -> None:
        """Move HEAD, or the branch that it names. Raises `GitError` if that is no longer at `old`."""
        deadline = time.monotonic() + _GIT_LOCK_WAIT_SECONDS
        while True:
            try:
                self._repo.run(
                    "update-ref", "-m", f"memgit: run {run}", "HEAD", new, old or "", lock_fds=[self._lock_fd]
                )
                return
            except GitError as error:
                is_locked = any(message in error.message for message in _LOCKED_MESSAGES)
                if not is_locked or time.monotonic() > deadline:
                    raise
                time.sleep(_RETRY_PAUSE_SECONDS)

    def _change_index(self, draft: Mapping[str, str], *args: str, stdin: str = "", may_fail: bool = False) -> None:
        ok = (0, 1, 128) if may_fail else (0,)
        # The post-index-change hook would inherit the draft, and could commit half a run through it.
        count = int(self._repo.env.get("GIT_CONFIG_COUNT") or 0)
        without_hooks = {
            "GIT_CONFIG_COUNT": str(count + 1),
            f"GIT_CONFIG_KEY_{count}": "core.hooksPath",
            f"GIT_CONFIG_VALUE_{count}": os.devnull,
        }
        env = {**draft, **without_hooks}
        self._repo.run(*args, stdin=os.fsencode(stdin), ok=ok, extra_env=env, lock_fds=self._index.fds)
