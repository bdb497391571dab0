"""Landing a run, and recovering one that was killed on the way.

The order is what makes a kill or a race harmless:

1. Build the commits aside. Nothing points to them yet, so a failure here, such as in signing, needs no undoing.
2. Write the journal. It is on disk before anything that it describes, so the next writer can always tell what
   was meant, and finish it or take it back.
3. Swap the files of the work tree. This is where an agent's edit shows, and it stops the run before git has
   seen any of it.
4. Stage the run's paths. Were the ref to move before the index, the user's next `git commit` would silently
   revert the change. In this order, the worst is that the change rides in their commit.
5. Move the ref, only if it is still where it was. This one step is what lands the run.
6. Move what git never saw of any folder that moved. The journal could not take that back, so it waits until
   the run has landed.
7. Delete the journal.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from memgit.engine.plan import Step
from memgit.engine.transaction.folders import carry_folders
from memgit.engine.transaction.journal import Journal, Swap, journal_file, read_journal, write_journal
from memgit.engine.transaction.locked_git import LockedGit
from memgit.engine.transaction.prepare import prepare_journal
from memgit.engine.transaction.system import hold_lock, temporary_for
from memgit.engine.transaction.worktree import StaleError, apply_swaps, discard_temporaries, restore_swaps
from memgit.errors import GitError
from memgit.formats import trailers
from memgit.git.objects import TreeBuilder, write_commit
from memgit.git.repo import Repo
from memgit.git.status import TreeStatus
from memgit.model import Finding
from memgit.progress import counting
from memgit.store.files import read_file
from memgit.store.layouts import Layout
from memgit.store.snapshot import Snapshot

_REF_ATTEMPTS = 20


@contextmanager
def lock_store(repo: Repo, layout: Layout) -> Iterator["Transaction"]:
    """Take memgit's lock, then the host's own, and hold them for the transaction."""
    repo.private_dir.mkdir(exist_ok=True)
    with ExitStack() as stack:
        lock_fd = stack.enter_context(hold_lock(repo.private_dir / "lock"))
        for path in sorted(rule.glob for rule in layout.rules if rule.locked):
            # Only a host that keeps the file takes its lock, and a stray lock file would dirty the tree.
            file = repo.root / path
            if file.exists() or (layout.host_config and file.parent.is_dir()):
                stack.enter_context(hold_lock(Path(f"{file}.lock")))
        yield Transaction(repo, lock_fd)


class Transaction:
    """The right to write, for as long as the locks are held."""

    def __init__(self, repo: Repo, lock_fd: int) -> None:
        self._repo = repo
        self._lock_fd = lock_fd
        self._git = LockedGit(repo, lock_fd)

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
        tree = TreeBuilder(self._repo, status.head)
        journal = prepare_journal(self._repo, tree, status, start, end, commits, run, when)
        return self.carry_out(journal, tree, carries_appends=carries_appends)

    def carry_out(self, journal: Journal, tree: TreeBuilder, *, carries_appends: bool) -> list[str]:
        """Land a journal whole or not at all. `tree` is that of the commit it was planned on."""
        repo = self._repo
        ids = self._build_commits(journal, journal.head, tree)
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
            # Not in a `finally`: if rolling back fails too, the next writer needs the journal.
            journal_file(repo).unlink()
            raise
        carry_folders(repo.root, journal.folders)
        journal_file(repo).unlink()
        return ids

    def _build_commits(self, journal: Journal, head: str | None, tree: TreeBuilder) -> list[str]:
        """Write the commits on top of `head`, which may be later than the one they were planned on.

        Raises `StaleError` if a commit in between changed one of the run's files in any other way than the run does.
        """
        if journal.target:
            if head != journal.head:
                raise StaleError("HEAD")
            return [journal.target]
        final = journal.final
        committed_since = {path for path, leaf in journal.base.items() if tree.get(path) != leaf}
        if any(tree.get(path) != final[path] for path in committed_since):
            raise StaleError("HEAD")
        ids = []
        parents = [head] if head else []
        for message, leaves in counting("committing", journal.commits):
            # What rode into a commit of the user's is in place already; our commit still carries its trailers.
            tree_id = tree.write({path: leaf for path, leaf in leaves.items() if path not in committed_since})
            commit = write_commit(self._repo, tree_id, parents, message, journal.when)
            ids.append(commit)
            parents = [commit]
        return ids

    def _land(self, journal: Journal, head: str | None, ids: list[str]) -> list[str]:
        """Update the index and then the ref. Return the ids of the commits that landed."""
        if not ids:
            return ids
        self._git.stage(journal.final)
        # After staging, so that git finds the memory files up to date and leaves them alone.
        if journal.target:
            self._git.check_out(head, journal.target)
        ids = self._move_head(journal, head, ids)
        self._git.refresh(journal.final)
        return ids

    def _move_head(self, journal: Journal, head: str | None, ids: list[str]) -> list[str]:
        """Move the ref to the last of `ids`. If the user has committed meanwhile, build on their commit instead."""
        for _ in range(_REF_ATTEMPTS):
            try:
                self._git.move_head(head, ids[-1], journal.run)
                return ids
            except GitError:
                current_head = self._repo.commit_id("HEAD")
                if current_head == head:
                    raise
                head = current_head
                ids = self._build_commits(journal, head, TreeBuilder(self._repo, head))
                # Whatever moved HEAD may have rewritten the index as well.
                self._git.stage(journal.final)
        raise StaleError("HEAD")

    def _has_landed(self, journal: Journal) -> bool:
        head = self._repo.commit_id("HEAD")
        if head is None or head == journal.head:
            return False
        if journal.target:
            return self._repo.is_ancestor(journal.target, head)
        # The commits may have been rebuilt with other ids, so look for the run's trailer.
        since_plan = [head, f"^{journal.head}"] if journal.head else [head]
        pattern = f"--grep={trailers.RUN}: {journal.run}"
        return bool(self._repo.text("rev-list", "-1", "--fixed-strings", pattern, *since_plan, ok=(0, 128)))

    def _roll_back(self, journal: Journal) -> None:
        """Undo as much of the run as has happened, in the work tree and the index. The ref has not moved for it."""
        root = self._repo.root
        tree = TreeBuilder(self._repo, self._repo.commit_id("HEAD"))
        # A file that the user has committed in its new form is theirs now.
        taken = set()
        for path, leaf in journal.final.items():
            if tree.get(path) == leaf and leaf != journal.base[path]:
                taken.add(path)
        # With one file theirs, all files stay: putting the others back could lose an entry that moved.
        if not taken:
            restore_swaps(root, journal.swaps)
        discard_temporaries(root, journal.swaps)
        self._unstage(journal, tree, taken)
        if journal.target and not taken and self._repo.commit_id("HEAD") == journal.head:
            with suppress(GitError):
                self._git.check_out(journal.target, journal.head)

    def _unstage(self, journal: Journal, head_tree: TreeBuilder, taken: set[str]) -> None:
        """Put back the paths of the index that still hold what the run staged."""
        index = self._git.read_index()
        restored = {}
        for path, leaf in journal.final.items():
            is_staged_by_run = index.get(path) == leaf and leaf != journal.staged[path]
            if is_staged_by_run and path not in taken:
                in_head = head_tree.get(path)
                # If the user has committed another version since, staging the old one would revert theirs.
                restored[path] = journal.staged[path] if in_head == journal.base[path] else in_head
        if restored:
            self._git.stage(restored)

    def recover(self) -> Finding | None:
        """Finish the run of a writer that was killed, or take it back if the store has moved on."""
        temporary_for(journal_file(self._repo)).unlink(missing_ok=True)
        found = read_journal(self._repo)
        if found is None:
            return None
        journal, prefix = found
        in_its_store = Transaction(replace(self._repo, prefix=prefix), self._lock_fd)
        ending = in_its_store._settle(journal)
        # Only now, so that a kill during recovery leaves the journal for another try.
        journal_file(self._repo).unlink()
        return Finding("recovered", "note", None, None, f"the interrupted run {journal.run} was {ending}")

    def _settle(self, journal: Journal) -> str:
        """Bring an interrupted run to one of its ends, and return the words for which."""
        root = self._repo.root
        discard_temporaries(root, journal.swaps)
        if journal.commits and self._has_landed(journal):
            carry_folders(root, journal.folders)
            return "complete"
        remaining = self._swaps_to_finish(journal)
        if remaining is not None:
            with suppress(StaleError, GitError):
                self._finish(journal, remaining)
                return "completed"
        self._roll_back(journal)
        return "taken back"

    def _swaps_to_finish(self, journal: Journal) -> list[Swap] | None:
        """Return the swaps that the run did not get to, or None if it is not to be finished."""
        current = {swap.path: read_file(self._repo.root, swap.path) for swap in journal.swaps}
        remaining = [swap for swap in journal.swaps if not swap.shows_in(current[swap.path])]
        branch = self._repo.text("symbolic-ref", "-q", "--short", "HEAD", ok=(0, 1)) or None
        has_begun = len(remaining) < len(journal.swaps) or not journal.swaps
        are_unedited = all(current[swap.path] == swap.before for swap in remaining)
        return remaining if has_begun and are_unedited and branch == journal.branch else None

    def _finish(self, journal: Journal, remaining: Sequence[Swap]) -> None:
        """Take the steps of `carry_out` in the same order, on top of whatever HEAD has become."""
        root = self._repo.root
        head = self._repo.commit_id("HEAD")
        ids = self._build_commits(journal, head, TreeBuilder(self._repo, head))
        apply_swaps(root, remaining, carries_appends=False)
        self._land(journal, head, ids)
        carry_folders(root, journal.folders)
