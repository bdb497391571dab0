"""Landing commits: objects are built aside, then the work tree, the index and the ref move in that order.

Were the ref to move before the index, the user's next `git commit` would silently revert the change.
"""

import os
import stat
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from memgit.engine.plan import Step
from memgit.engine.transaction.folders import carry_folders
from memgit.engine.transaction.journal import (
    Journal,
    Leaves,
    PendingCommit,
    Swap,
    journal_file,
    read_journal,
    write_journal,
)
from memgit.engine.transaction.system import hold_lock, temporary_for
from memgit.engine.transaction.worktree import StaleError, apply_swaps, discard_temporaries, order_swaps, restore_swaps
from memgit.errors import GitError, RefusedError
from memgit.formats import trailers
from memgit.git.objects import EXECUTABLE_MODE, FILE_MODE, Leaf, TreeBuilder, write_blobs, write_commit
from memgit.git.repo import Repo
from memgit.git.status import TreeStatus
from memgit.model import Finding
from memgit.progress import counting
from memgit.store.files import is_linked, read_file
from memgit.store.layouts import Layout
from memgit.store.snapshot import Snapshot

_GIT_LOCK_WAIT_SECONDS = 5.0
_REF_ATTEMPTS = 20


@contextmanager
def lock_store(repo: Repo, layout: Layout) -> Iterator["Transaction"]:
    """Take memgit's lock, then the host's own, and hold them for the transaction."""
    repo.private_dir.mkdir(exist_ok=True)
    with ExitStack() as stack:
        lock_fd = stack.enter_context(hold_lock(repo.private_dir / "lock"))
        for glob in sorted(rule.glob for rule in layout.rules if rule.locked):
            # Only a host that keeps the file takes its lock, and a stray lock file would dirty the tree.
            file = repo.root / glob
            if file.exists() or (layout.host_config and file.parent.is_dir()):
                stack.enter_context(hold_lock(Path(f"{file}.lock")))
        yield Transaction(repo, lock_fd)


class Transaction:
    """The right to write, for as long as the locks are held."""

    def __init__(self, repo: Repo, lock_fd: int) -> None:
        self._repo = repo
        self._lock_fd = lock_fd

    def publish(
        self,
        status: TreeStatus,
        start: Snapshot,
        end: Snapshot,
        commits: Sequence[tuple[Step, str]],
        run: str,
        when: datetime,
        *,
        carries_appends: bool = False,
    ) -> list[str]:
        """Commit each step with its message, turn the files of `start` into `end`, and return the commit ids.

        Raises `StaleError` if a file or HEAD changed in a way that the plan must know about.
        """
        repo = self._repo
        modes = {new: old for step, _ in commits for new, old in step.moves.items()}
        swaps = [
            Swap(path, start.read(path), data, _mode(repo.root / modes.get(path, path)))
            for path, data in end.overlay.items()
            if data != start.read(path)
        ]
        tree = TreeBuilder(repo, status.head)
        base = {path: tree.get(path) for step, _ in commits for path in step.writes}
        self._check_targets(status, start, swaps, base)
        index = {path: status.dirty[path].index if path in status.dirty else leaf for path, leaf in base.items()}
        pending = [PendingCommit(message, self._store(step, base, modes)) for step, message in commits]
        folders = [folder for step, _ in commits for folder in step.folders]
        journal = Journal(run, when, status.head, status.branch, base, index, pending, order_swaps(swaps), folders)
        return self.carry_out(journal, tree, carries_appends=carries_appends)

    def carry_out(self, journal: Journal, tree: TreeBuilder, *, carries_appends: bool) -> list[str]:
        """Land a journal whole or not at all. `tree` is that of the commit it was planned on."""
        repo = self._repo
        ids = self._build(journal, journal.head, tree)
        write_journal(repo, journal)
        try:
            apply_swaps(repo.root, journal.swaps, carries_appends=carries_appends)
            ids = self._land(journal, journal.head, ids)
        except BaseException:
            # A signal may arrive just after the ref moved.
            if self._has_landed(journal):
                carry_folders(repo.root, journal.folders)
            else:
                self._roll_back(journal)
            journal_file(repo).unlink()
            raise
        carry_folders(repo.root, journal.folders)
        journal_file(repo).unlink()
        return ids

    def recover(self) -> Finding | None:
        """Finish the run of a writer that was killed, or take it back if the store has moved on."""
        temporary_for(journal_file(self._repo)).unlink(missing_ok=True)
        found = read_journal(self._repo)
        if found is None:
            return None
        journal, prefix = found
        outcome = Transaction(replace(self._repo, prefix=prefix), self._lock_fd)._settle(journal)
        journal_file(self._repo).unlink()
        return Finding("recovered", "note", None, None, f"the interrupted run {journal.run} was {outcome}")

    def _settle(self, journal: Journal) -> str:
        root = self._repo.root
        discard_temporaries(root, journal.swaps)
        if journal.commits and self._has_landed(journal):
            carry_folders(root, journal.folders)
            return "complete"
        current = {swap.path: read_file(root, swap.path) for swap in journal.swaps}
        missing = [swap for swap in journal.swaps if not swap.shows_in(current[swap.path])]
        has_begun = len(missing) < len(journal.swaps) or not journal.swaps
        branch = self._repo.text("symbolic-ref", "-q", "--short", "HEAD", ok=(0, 1)) or None
        if has_begun and branch == journal.branch and all(current[swap.path] == swap.before for swap in missing):
            with suppress(StaleError, GitError):
                head = self._repo.commit_id("HEAD")
                ids = self._build(journal, head, TreeBuilder(self._repo, head))
                apply_swaps(root, missing, carries_appends=False)
                self._land(journal, head, ids)
                carry_folders(root, journal.folders)
                return "completed"
        self._roll_back(journal)
        return "taken back"

    def _check_targets(self, status: TreeStatus, start: Snapshot, swaps: Sequence[Swap], base: Leaves) -> None:
        root = self._repo.root
        for path in (swap.path for swap in swaps):
            leaf = base.get(path)
            if is_linked(root, path):
                message = f"{path} is a symlink or lies behind one, so git would not see the change; nothing changed"
                raise RefusedError("symlink", message, "put the real file here, and link to it from the other place")
            if (root / path).is_dir():
                raise RefusedError("not-a-file", f"{path} is a folder; nothing changed", "move it out of the way")
            if leaf and path not in status.dirty and start.read(path) is None:
                message = f"{path} is in git but not checked out; nothing changed"
                raise RefusedError("sparse", message, "add the memory folder with `git sparse-checkout add`")

    def _store(self, step: Step, base: Leaves, moves: Mapping[str, str]) -> Leaves:
        written = {path: data for path, data in step.writes.items() if data is not None}
        # A file that moves is still on disk at its old path, as is any .gitattributes that moves with it.
        places = {path: path if step.moves.get(path) in written else step.moves.get(path, path) for path in written}
        ids = write_blobs(self._repo, {places[path]: data for path, data in written.items()})
        leaves: dict[str, Leaf | None] = dict.fromkeys(step.writes)
        for path, place in places.items():
            blob = ids[place]
            mode, old = _mode(self._repo.root / moves.get(path, path)), base.get(moves.get(path, path))
            if mode is not None and self._repo.is_enabled("core.filemode"):
                leaves[path] = Leaf(EXECUTABLE_MODE if mode & stat.S_IXUSR else FILE_MODE, blob)
            else:
                leaves[path] = Leaf(old.mode if old and old.is_file else FILE_MODE, blob)
        return leaves

    def _build(self, journal: Journal, head: str | None, tree: TreeBuilder) -> list[str]:
        """Write the commits on top of `head`, which may be later than the one they were planned on."""
        if journal.target:
            if head != journal.head:
                raise StaleError("HEAD")
            return [journal.target]
        final = journal.final
        moved = {path for path, leaf in journal.base.items() if tree.get(path) != leaf}
        if any(tree.get(path) != final[path] for path in moved):
            raise StaleError("HEAD")
        # What rode into a commit of the user's is in place already; our commit still carries its trailers.
        ids: list[str] = []
        for message, leaves in counting("committing", journal.commits):
            tree_id = tree.write({path: leaf for path, leaf in leaves.items() if path not in moved})
            parents = ids[-1:] or ([head] if head else [])
            ids.append(write_commit(self._repo, tree_id, parents, message, journal.when))
        return ids

    def _land(self, journal: Journal, head: str | None, ids: list[str]) -> list[str]:
        if not ids:
            return ids
        self._stage(journal.final)
        if journal.target:
            self._check_out(head, journal.target)
        for _ in range(_REF_ATTEMPTS):
            try:
                self._git("update-ref", "-m", f"memgit: run {journal.run}", "HEAD", ids[-1], head or "")
                break
            except GitError:
                planned_on, head = head, self._repo.commit_id("HEAD")
                if head == planned_on:
                    raise
                ids = self._build(journal, head, TreeBuilder(self._repo, head))
                self._stage(journal.final)
        else:
            raise StaleError("HEAD")
        # Entries set by id have no file times, which plumbing such as `diff-index` reads as an edit.
        present = self._repo.literal(path for path, leaf in journal.final.items() if leaf)
        if present:
            options = ["--refresh", "--pathspec-from-file=-", "--pathspec-file-nul"]
            stdin = os.fsencode("\0".join(present))
            self._repo.run("add", *options, stdin=stdin, ok=(0, 1, 128), lock_fd=self._lock_fd)
        return ids

    def _has_landed(self, journal: Journal) -> bool:
        head = self._repo.commit_id("HEAD")
        if head is None or head == journal.head:
            return False
        if journal.target:
            return self._repo.is_ancestor(journal.target, head)
        span = [head, f"^{journal.head}"] if journal.head else [head]
        pattern = f"--grep={trailers.RUN}: {journal.run}"
        return bool(self._repo.text("rev-list", "-1", "--fixed-strings", pattern, *span, ok=(0, 128)))

    def _roll_back(self, journal: Journal) -> None:
        tree = TreeBuilder(self._repo, self._repo.commit_id("HEAD"))
        final = journal.final
        # A file that the user has committed in its new form is theirs now.
        taken = {path for path, leaf in final.items() if tree.get(path) == leaf != journal.base[path]}
        restore_swaps(self._repo.root, [] if taken else journal.swaps)
        discard_temporaries(self._repo.root, journal.swaps)
        staged = self._staged()
        stale = {
            path: journal.staged[path] if tree.get(path) == journal.base[path] else tree.get(path)
            for path, leaf in final.items()
            if staged.get(path) == leaf != journal.staged[path] and path not in taken
        }
        if stale:
            self._stage(stale)
        if journal.target and not taken and self._repo.commit_id("HEAD") == journal.head:
            with suppress(GitError):
                self._check_out(journal.target, journal.head)

    def _check_out(self, old: str | None, new: str | None) -> None:
        """Have git bring the files that are not memory from one commit to another, keeping the user's edits."""
        self._repo.run("update-index", "-q", "--unmerged", "--refresh", ok=(0, 1, 128), lock_fd=self._lock_fd)
        self._git("read-tree", "-m", "-u", *(commit or self._repo.text("mktree") for commit in (old, new)))

    def _staged(self) -> dict[str, Leaf]:
        listing = self._repo.text("ls-files", "--stage", "-z", "--", *self._repo.literal(["."]))
        rows = (record.partition("\t") for record in listing.split("\0") if record)
        return {self._repo.in_store(name) or "": Leaf(*info.split()[:2]) for info, _, name in rows}

    def _stage(self, leaves: Leaves) -> None:
        absent = Leaf("0", "0" * (64 if self._repo.object_format == "sha256" else 40))
        records = (f"{' '.join(leaf or absent)}\t{self._repo.prefix}{path}\0" for path, leaf in leaves.items())
        self._git("update-index", "-z", "--index-info", stdin=os.fsencode("".join(records)))

    def _git(self, *args: str, stdin: bytes = b"") -> None:
        """Run a command that takes one of git's own locks, waiting a little if the user's git has it."""
        deadline = time.monotonic() + _GIT_LOCK_WAIT_SECONDS
        while True:
            try:
                self._repo.run(*args, stdin=stdin, lock_fd=self._lock_fd)
                return
            except GitError as error:
                if ".lock': File exists" not in error.message or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)


def _mode(file: Path) -> int | None:
    return stat.S_IMODE(file.stat().st_mode) if file.is_file() else None
