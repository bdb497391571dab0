"""Landing a run, and recovering one that was killed on the way.

The order is what makes a kill or a race harmless:

1. Build the commits aside. Nothing points to them yet, so a failure here, such as in signing, needs no undoing.
2. Write the journal. It is on disk before anything that it describes, so the next writer can always tell what
   was meant, and finish it or take it back.
3. Take git's lock on the index, and look at HEAD again. From here on the user's git cannot pick up our files, so
   what is taken back is really gone, and planning again doubles nothing.
4. Swap the files of the work tree. This is where an agent's edit shows, and it stops the run before git has
   seen any of it.
5. Stage the run's paths. Were the ref to move before the index, the user's next `git commit` after a kill would
   silently revert the change. In this order, the worst is that the change rides in their commit.
6. Move the ref, only if it is still where it was. This one step is what lands the run.
7. Move what git never saw of any folder that moved. The journal could not take that back, so it waits until
   the run has landed.
8. Delete the journal, and let go of the index.

A commit can still take our files: one that was under way before step 3, or any after a kill. Then the run is
finished on top of it. If it can be neither finished nor taken back, the caller is told which files keep it.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from memgit.engine.plan import Step
from memgit.engine.transaction.building import Built, build_commits, find_committed
from memgit.engine.transaction.folders import carry_folders
from memgit.engine.transaction.index_lock import IndexLock
from memgit.engine.transaction.journal import Journal, Swap, journal_file, read_journal, write_journal
from memgit.engine.transaction.locked_git import LockedGit
from memgit.engine.transaction.prepare import prepare_journal
from memgit.engine.transaction.system import hold_lock, temporary_for
from memgit.engine.transaction.worktree import GitRaceError, StaleError, WorkTree
from memgit.errors import GitError, MemgitError
from memgit.formats import trailers
from memgit.git.changes import diff_trees
from memgit.git.objects import TreeBuilder
from memgit.git.repo import Repo
from memgit.git.status import TreeStatus
from memgit.git.unfinished import require_no_operation
from memgit.messages import first_few, listing
from memgit.model import Finding
from memgit.store.layouts import Layout
from memgit.store.snapshot import Snapshot

_REF_ATTEMPTS = 20
_LOOK_AT_KEPT = "look at them before you run the command again; `git status` and `git log -p` show what is there"

_exclusive: ContextVar["Transaction | None"] = ContextVar("exclusive", default=None)


@contextmanager
def lock_store(repo: Repo, layout: Layout) -> Iterator["Transaction"]:
    """Take memgit's lock, then the host's own, and hold them for the transaction."""
    outer = _exclusive.get()
    if outer and outer.repo == repo:
        yield outer
        return
    repo.private_dir.mkdir(exist_ok=True)
    with ExitStack() as stack:
        lock_fd = stack.enter_context(hold_lock(repo.private_dir / "lock"))
        for path in sorted(rule.glob for rule in layout.rules if rule.locked):
            # Only a host that keeps the file takes its lock, and a stray lock file would dirty the tree.
            file = repo.root / path
            if file.exists() or (layout.host_config and file.parent.is_dir()):
                stack.enter_context(hold_lock(Path(f"{file}.lock")))
        index = IndexLock(repo, lock_fd)
        index.clear()
        yield Transaction(repo, lock_fd, index)


@contextmanager
def lock_exclusively(repo: Repo, layout: Layout) -> Iterator[None]:
    """Keep all other writers out, the user's git too, across any number of transactions."""
    with lock_store(repo, layout) as transaction, transaction.index.held():
        token = _exclusive.set(transaction)
        try:
            yield
        finally:
            _exclusive.reset(token)


class Transaction:
    """The right to write, for as long as the locks are held."""

    def __init__(self, repo: Repo, lock_fd: int, index: IndexLock) -> None:
        self.repo = repo
        self.index = index
        self._lock_fd = lock_fd
        self._git = LockedGit(repo, lock_fd, index)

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
        tree = TreeBuilder(self.repo, status.head, expected=end.overlay)
        journal = prepare_journal(self.repo, tree, status, start, end, commits, run, when)
        return self.carry_out(journal, tree, carries_appends=carries_appends)

    def carry_out(self, journal: Journal, tree: TreeBuilder, *, carries_appends: bool) -> list[str]:
        """Land a journal whole or not at all. `tree` is that of the commit it was planned on."""
        built = build_commits(self.repo, journal, journal.head, tree)
        files = WorkTree(self.repo, self.index)
        with ExitStack() as stack:
            try:
                write_journal(self.repo, journal)
                if journal.commits:
                    stack.enter_context(self.index.held())
                    built = self._catch_up(journal, built)
            except BaseException:
                journal_file(self.repo).unlink(missing_ok=True)
                raise
            try:
                files.apply(journal.swaps, carries_appends=carries_appends)
                ids = self._land(journal, built)
            except BaseException as error:
                self._end_early(journal, files, error)
                raise
            carry_folders(self.repo.root, journal.folders)
            journal_file(self.repo).unlink()
        return ids

    def _catch_up(self, journal: Journal, built: Built) -> Built:
        """Build on what the user has committed since the plan, if that is none of the run's files."""
        head, operation = self.repo.read_head_state()
        # A rebase may have begun since the plan, and aborting it would drop our commits.
        require_no_operation(operation)
        if head == journal.head:
            return built
        tree = TreeBuilder(self.repo, head)
        if any(tree.get(path) != leaf for path, leaf in journal.base.items()):
            raise GitRaceError("HEAD")
        return build_commits(self.repo, journal, head, tree)

    def _end_early(self, journal: Journal, files: WorkTree, error: BaseException) -> None:
        """Take back a run that `error` stopped. If any of it must stay, raise an error that says so instead."""
        # A signal may arrive just after the ref moved.
        if journal.commits and self._has_landed(journal):
            carry_folders(self.repo.root, journal.folders)
            kept = []
        else:
            kept = self._roll_back(journal, files, files.reached)
        # Not in a `finally`: if rolling back fails too, the next writer needs the journal.
        journal_file(self.repo).unlink()
        if kept and isinstance(error, Exception):
            cause = f"{error} changed while memgit worked" if isinstance(error, StaleError) else str(error)
            cause = cause.removesuffix("; nothing changed")
            headline = f"{cause}; the run is left unfinished, and a later commit or edit keeps its changes in"
            raise MemgitError("unfinished-run", listing(headline, kept), _LOOK_AT_KEPT) from error

    def _land(self, journal: Journal, built: Built) -> list[str]:
        """Update the index and then the ref, and return the ids of the commits that landed.

        If the user has committed meanwhile, build on their commit instead.
        """
        if not built.ids:
            return []
        unstaged = built.leaves
        for _ in range(_REF_ATTEMPTS):
            self._git.stage(unstaged)
            # After staging, so that git finds the memory files up to date and leaves them alone.
            if journal.target:
                self._git.check_out(built.parent, journal.target)
            try:
                self._git.move_head(built.parent, built.ids[-1], journal.run)
                return built.ids
            except GitError:
                head = self.repo.commit_id("HEAD")
                if head == built.parent:
                    raise
            # Git can fail after it has moved the ref, as when it is killed.
            if head and self.repo.is_ancestor(built.ids[-1], head):
                return built.ids
            built = build_commits(self.repo, journal, head, TreeBuilder(self.repo, head))
            # A wrapper around git inherits our draft of the index, so it can commit each time that we stage.
            index = self._git.read_index()
            unstaged = {path: leaf for path, leaf in built.leaves.items() if index.get(self.repo.prefix + path) != leaf}
        raise GitRaceError("HEAD")

    def _has_landed(self, journal: Journal, ref: str = "HEAD") -> bool:
        head = self.repo.commit_id(ref)
        if head is None or head == journal.head:
            return False
        if journal.target:
            return self.repo.is_ancestor(journal.target, head)
        # The commits may have been rebuilt with other ids, so look for the run's trailer.
        since_plan = [head, f"^{journal.head}"] if journal.head else [head]
        pattern = f"--grep={trailers.RUN}: {journal.run}"
        return bool(self.repo.text("rev-list", "-1", "--fixed-strings", pattern, *since_plan, ok=(0, 128)))

    def _roll_back(self, journal: Journal, files: WorkTree, swaps: Sequence[Swap]) -> list[str]:
        """Undo as much as has happened of `swaps` and in the index, and return the files that keep the run."""
        repo = self.repo
        head = repo.commit_id("HEAD")
        tree = TreeBuilder(repo, head)
        # A file that the user has committed in its new form is theirs now.
        taken = find_committed(repo, journal, swaps, tree)
        checked_out = self._find_checked_out(journal)
        if checked_out and not checked_out.isdisjoint(diff_trees(repo, journal.head, head)):
            taken |= checked_out
        # With one file theirs, all files stay: putting the others back could lose an entry that moved.
        restorable = [swap for swap in swaps if not taken or swap.path in journal.records]
        files.restore(restorable, journal.records)
        taken.difference_update(journal.records)
        if journal.commits:
            self._unstage(journal, tree)
        if checked_out and not taken:
            with suppress(GitError):
                self._git.check_out(journal.target, journal.head)
        kept = {swap.path for swap in swaps if files.has_trace(swap)}
        return sorted(kept | taken | self._find_checked_out(journal))

    def _find_checked_out(self, journal: Journal) -> set[str]:
        """Return the files beside memory that the index has as the journal's target does, from the top."""
        if not journal.target:
            return set()
        index = self._git.read_index()
        changes = diff_trees(self.repo, journal.head, journal.target)
        swapped = {self.repo.prefix + path for path in journal.base}
        return {name for name, change in changes.items() if name not in swapped and index.get(name) == change.new}

    def _unstage(self, journal: Journal, head_tree: TreeBuilder) -> None:
        """Put back the paths of the index that still hold what the run staged."""
        index = self._git.read_index()
        restored = {}
        for path, leaf in journal.final.items():
            in_head = head_tree.get(path)
            is_staged_by_run = index.get(self.repo.prefix + path) == leaf and leaf != journal.staged[path]
            if is_staged_by_run and leaf != in_head:
                # If the user has committed another version since, staging the old one would revert theirs.
                restored[path] = journal.staged[path] if in_head == journal.base[path] else in_head
        self._git.stage(restored)

    def recover(self) -> Finding | None:
        """Finish the run of a writer that was killed, or take it back if the store has moved on."""
        temporary_for(journal_file(self.repo)).unlink(missing_ok=True)
        found = read_journal(self.repo)
        if found is None:
            return None
        journal, prefix = found
        in_its_store = Transaction(replace(self.repo, prefix=prefix), self._lock_fd, self.index)
        with self.index.held() if journal.commits else nullcontext():
            finding = in_its_store._settle(journal)
        # Only now, so that a kill during recovery leaves the journal for another try.
        journal_file(self.repo).unlink()
        return finding

    def _settle(self, journal: Journal) -> Finding:
        """Bring an interrupted run to one of its ends, and say which."""
        files = WorkTree(self.repo, self.index)
        files.tidy(journal.swaps)
        if journal.commits and self._has_landed(journal):
            carry_folders(self.repo.root, journal.folders)
            return _tell_of_recovery(journal, "complete")
        if (self.repo.text("symbolic-ref", "-q", "--short", "HEAD", ok=(0, 1)) or None) != journal.branch:
            return self._settle_from_another_branch(journal, files)
        with suppress(StaleError, GitError):
            if self._finish(journal, files):
                return _tell_of_recovery(journal, "completed")
        return _tell_of_roll_back(journal, self._roll_back(journal, files, journal.swaps))

    def _settle_from_another_branch(self, journal: Journal, files: WorkTree) -> Finding:
        """Take back what came along to this branch. The run's own branch is only looked at."""
        tip = self.repo.commit_id(f"refs/heads/{journal.branch}") if journal.branch else None
        if tip and journal.commits and self._has_landed(journal, tip):
            return _tell_of_recovery(journal, f"complete on the branch {journal.branch}")
        kept = self._roll_back(journal, files, journal.swaps)
        if tip:
            taken = find_committed(self.repo, journal, journal.swaps, TreeBuilder(self.repo, tip))
            kept += [f"{journal.branch}:{path}" for path in sorted(taken)]
        return _tell_of_roll_back(journal, kept)

    def _finish(self, journal: Journal, files: WorkTree) -> bool:
        """Take the rest of the steps, on top of whatever HEAD has become. Return False if the run had not begun."""
        remaining = [swap for swap in journal.swaps if not files.shows(swap)]
        has_begun = len(remaining) < len(journal.swaps) or not journal.swaps
        if not has_begun:
            return False
        head = self.repo.commit_id("HEAD")
        built = build_commits(self.repo, journal, head, TreeBuilder(self.repo, head))
        files.apply(remaining, carries_appends=True)
        self._land(journal, built)
        carry_folders(self.repo.root, journal.folders)
        return True


def _tell_of_roll_back(journal: Journal, kept: Sequence[str]) -> Finding:
    if not kept:
        return _tell_of_recovery(journal, "taken back")
    ending = f"left unfinished: a later commit or edit built on it, so its changes stay in {first_few(kept)}"
    return replace(_tell_of_recovery(journal, ending), level="warning", fix=_LOOK_AT_KEPT)


def _tell_of_recovery(journal: Journal, ending: str) -> Finding:
    return Finding("recovered", "note", None, None, f"the interrupted run {journal.run} was {ending}")
