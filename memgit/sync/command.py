"""`sync`: capture, fetch, merge and push, until the remote takes it."""

import random
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import NamedTuple

from memgit.engine.capture import OutsideEdits, find_outside_edits
from memgit.engine.outcome import empty_outcome
from memgit.engine.pipeline import mention_recovery, require_steady_index, run_capture
from memgit.engine.transaction.advance import advance, memory_changes
from memgit.engine.transaction.publish import lock_exclusively
from memgit.engine.transaction.system import hold_lock
from memgit.engine.transaction.worktree import GitRaceError, StaleError
from memgit.engine.workspace import Workspace
from memgit.errors import GitError, MemgitError, RefusedError
from memgit.gate.changeset import Changeset, short_revision
from memgit.gate.half_memories import find_half_memories
from memgit.gate.registry import Stage, apply_rules, rules_at
from memgit.git import remotes
from memgit.git.commits import list_commits
from memgit.git.status import read_status
from memgit.git.unfinished import require_settled
from memgit.merge.sides import Three
from memgit.messages import refuse_errors
from memgit.model import Finding, Result
from memgit.remedies import Command, Remedy
from memgit.store.layouts import CONFIG_PATH
from memgit.store.retractions import read_retractions
from memgit.store.settings import read_settings
from memgit.store.snapshot import Snapshot
from memgit.sync.excerpts import share_excerpts
from memgit.sync.fork import Fork
from memgit.sync.joining import Joined, Signature, join
from memgit.sync.options import SyncOptions, read_wishes
from memgit.sync.outgoing import Outgoing
from memgit.sync.unrelated_histories import UNRELATED_HISTORIES, warn_of_unrelated_histories

_MAX_ATTEMPTS = 25
_MAX_REFUSALS = 3
"""How often a push may fail although the remote branch has not moved."""
_ATTEMPTS_BEFORE_CARRYING = 2
"""After this many, what an agent appends during the merge is carried over, where it would start the merge again."""
_FIRST_PAUSE_SECONDS = 0.1
_MAX_PAUSE_SECONDS = 3.0


@dataclass(frozen=True)
class SyncResult(Result):
    """`pulled` and `pushed` count commits. `changes` has those that the merge itself needed."""

    remote: str
    branch: str
    pulled: int
    pushed: int


class _Unpushed(NamedTuple):
    """The branch's tip, and how many commits up to it the remote lacks. A dry run's merge has no tip."""

    head: str | None
    commits: int


def sync(
    workspace: Workspace,
    remote: str | None,
    keep: Sequence[str],
    include_unrelated: bool,
    push: bool,
    dry_run: bool,
) -> SyncResult:
    """Capture, fetch, merge and push. A stop leaves the capture, and a failed push leaves the merge too.

    A dry run fetches too, and so moves the remote-tracking branch.
    """
    options = SyncOptions(remote, read_wishes(keep), include_unrelated, push, dry_run)
    return _Sync(workspace, options).run()


class _Sync:
    def __init__(self, workspace: Workspace, options: SyncOptions) -> None:
        self._options = options
        self._workspace = workspace
        self._repo = workspace.require_repo()
        require_settled(self._repo)
        self._upstream = remotes.find_upstream(self._repo, options.remote, pushes=options.pushes)
        self._pushes = options.pushes
        self._dry_run = options.dry_run
        self._keeps_git_out = False
        """Whether a pull holds git's own locks, as it does once the user was seen to commit beside it."""
        self._result = empty_outcome(workspace.new_run_id(), options.dry_run).extended(
            SyncResult, remote=self._upstream.remote, branch=self._upstream.branch, pulled=0, pushed=0
        )

    def run(self) -> SyncResult:
        if self._dry_run:
            return self._repeat_until_pushed()
        # The store's own locks are never held across the network. This one only keeps two syncs apart.
        self._repo.private_dir.mkdir(exist_ok=True)
        with hold_lock(self._repo.private_dir / "sync-lock"):
            try:
                result = self._repeat_until_pushed()
            except MemgitError as error:
                mention_recovery(error, self._result.findings)
                # The merge has landed although the push failed, and the next sync will find nothing odd.
                for finding in self._result.findings:
                    if finding.code == UNRELATED_HISTORIES:
                        error.hints += (Remedy(finding.message, "; ", finding.fix or ""),)
                raise
            shared = share_excerpts(self._workspace, self._upstream.remote, pushes=self._pushes)
            return replace(result, findings=(*result.findings, *shared))

    def _repeat_until_pushed(self) -> SyncResult:
        tips_when_refused: list[str | None] = []
        for attempt in range(_MAX_ATTEMPTS):
            head_before_fetch = self._repo.commit_id("HEAD")
            remote_tip = remotes.fetch(self._repo, self._upstream)
            self._keeps_git_out |= self._repo.commit_id("HEAD") != head_before_fetch
            try:
                with self._locks_for_pull():
                    unpushed = self._pull(remote_tip, carries_appends=attempt >= _ATTEMPTS_BEFORE_CARRYING)
            except StaleError as error:
                self._keeps_git_out |= isinstance(error, GitRaceError)
                # Backing off is for clones that race each other. A local writer would only have more time to write.
                cause = f"{error} kept changing while memgit worked"
                continue
            if not self._pushes or not unpushed.commits:
                return self._result

            complaint = self._push(unpushed.head)
            if complaint is None:
                return replace(self._result, pushed=unpushed.commits)
            tips_when_refused.append(remote_tip)
            # If the remote has not moved between refusals, it was no race that we lost.
            if tips_when_refused.count(remote_tip) >= _MAX_REFUSALS:
                hint = "your commits are safe in this clone; check that you may push there, then sync again"
                raise GitError("push-failed", f"{self._upstream} refused the push: {complaint}", hint)
            cause = f"{self._upstream} kept moving while memgit worked"
            _back_off(attempt)
        raise RefusedError("busy", f"{cause}; nothing was pushed", "try again when the other writer has paused")

    def _locks_for_pull(self) -> AbstractContextManager[None]:
        """A merge is of no use once HEAD has moved. So once the user is seen to commit, their git is kept out."""
        if self._keeps_git_out and not self._dry_run:
            return lock_exclusively(self._repo, self._workspace.snapshot().layout)
        return nullcontext()

    def _push(self, head: str | None) -> str | None:
        """Return the remote's complaint, or None if it has none."""
        if self._dry_run or head is None:
            return None
        return remotes.push(self._repo, self._upstream, head)

    def _pull(self, remote_tip: str | None, *, carries_appends: bool) -> _Unpushed:
        """Bring the remote's commits into the branch, and return what is left to push."""
        captured = self._capture()
        unsaved_commits = len(captured.changes) if self._dry_run else 0
        live = self._workspace.snapshot()
        status = read_status(self._repo, live.layout.globs)
        head = status.head
        base = remotes.find_base(self._repo, self._upstream, remote_tip, head) if head and remote_tip else None
        is_behind = remote_tip is not None and remote_tip != base

        # A new branch may start from anything the remote has. An old one must not gain another branch's work.
        published = [remote_tip] if remote_tip else self._other_tips()
        outgoing_commits = 0
        if self._pushes or is_behind:
            outgoing_commits = self._check_outgoing(live, head, published) + unsaved_commits
        if remote_tip is None or not is_behind:
            return _Unpushed(head, outgoing_commits)

        edits = find_outside_edits(self._workspace, live, status).without_source(live)
        if not self._dry_run and not self._keeps_git_out:
            require_steady_index(status, edits)
        fork = self._open_fork(Three(base, remote_tip, head), live, edits)
        joined = self._join(fork, edits, can_fast_forward=head == base and not unsaved_commits)
        if joined.commit and not self._dry_run:
            run, now = self._result.run, self._workspace.now
            advance(self._repo, live.layout, head, joined.commit, run, now, carries_appends=carries_appends)
            outgoing_commits = self._count_commits(joined.commit, without=remote_tip)
            if live.settings.layout is None and joined.store.read(CONFIG_PATH):
                # The settings have only now arrived, and the next writer's exclusions would come too late.
                self._capture()

        pulled = self._result.pulled + self._count_commits(remote_tip, without=head)
        self._result = replace(self._result, pulled=pulled, changes=(*self._result.changes, *joined.changes))
        self._report(warn_of_unrelated_histories(fork, self._upstream, pushes=self._pushes, dry_run=self._dry_run))
        self._report([*joined.notes, *self._check_incoming(fork, joined.store, live)])
        self._report(self._find_half_memories(fork, joined.store))
        return _Unpushed(joined.commit, outgoing_commits)

    def _capture(self) -> Result:
        """Commit the outside edits. Of the captures in several attempts, the result names the first."""
        captured = run_capture(self._workspace, dry_run=self._dry_run)
        if captured.changes and self._result.captured is None:
            self._result = replace(self._result, captured=captured.changes[0])
        self._report(captured.findings)
        return captured

    def _other_tips(self) -> list[str]:
        """Look at a remote that lacks our branch. Two machines with different default branches would never meet."""
        tips = remotes.list_tips(self._repo, self._upstream)
        if tips:
            other = next((name for name in ("main", "master") if name in tips), min(tips))
            message = f"{self._upstream} is a new branch, and gets nothing from {self._upstream.remote}/{other}"
            rename = Command("git", "branch", "-m", other)
            fix = Remedy(f"if the other machines use {other}, run ", rename, " and sync again")
            self._report([Finding("new-branch", "warning", None, None, message, fix)])
        return list(tips.values())

    def _check_outgoing(self, live: Snapshot, head: str | None, published: Sequence[str]) -> int:
        """Refuse what must not be rebased or pushed, and count the commits that the remote lacks."""
        if head is None or head in published:
            return 0
        commits = list_commits(self._repo, "--ignore-missing", head, "--not", *published)
        outgoing = Outgoing(self._repo, live.layout, commits)
        if not self._options.include_unrelated:
            outgoing.refuse_unrelated(self._options)
        if self._pushes:
            outgoing.refuse_secrets(live.allowed_secrets())
        return len(commits)

    def _open_fork(self, commits: Three[str | None], live: Snapshot, edits: OutsideEdits) -> Fork:
        stores = commits.map(lambda commit: self._workspace.snapshot_at(commit, live))
        self._require_readable(stores.remote)
        if self._dry_run:
            # A real run would have captured these.
            stores = stores._replace(local=stores.local.with_files(edits.writes))
        return Fork(self._workspace.timeline(live.layout), commits, stores)

    def _join(self, fork: Fork, edits: OutsideEdits, *, can_fast_forward: bool) -> Joined:
        stores = fork.stores
        _refuse_held(edits, stores.base, stores.remote, f"{self._upstream} has changed this file")
        if can_fast_forward:
            joined = Joined(fork.commits.remote, stores.remote)
        else:
            joined = join(fork, str(self._upstream), self._options, self._signature())
        _refuse_held(edits, stores.local, joined.store, "the merge must change this file")
        return joined

    def _signature(self) -> Signature | None:
        if self._dry_run:
            return None
        return Signature(self._result.run, self._workspace.actor, self._workspace.now)

    def _check_incoming(self, fork: Fork, merged: Snapshot, live: Snapshot) -> list[Finding]:
        """Return the violations that came with the remote's changes. They are committed already, so they only warn."""
        paths = list(memory_changes(self._repo, live.layout, fork.remote_changes))
        resolves = self._workspace.sources.resolves
        changeset = Changeset(fork.stores.local, merged, paths, resolves, short_revision(fork.commits.local))
        return [replace(violation, level="warning") for violation in apply_rules(rules_at(Stage.SYNC), changeset)]

    def _find_half_memories(self, fork: Fork, merged: Snapshot) -> list[Finding]:
        """Name the parts that either side's changes, or the two together, have left behind."""
        paths = {*fork.memory_among(fork.remote_changes), *fork.memory_among(fork.local_changes)}
        # Against each side, since a part may be behind a change that only the other has made.
        findings = find_half_memories(fork.stores.local, merged, paths)
        if fork.commits.local != fork.commits.base:
            findings += find_half_memories(fork.stores.remote, merged, paths)
        return findings

    def _require_readable(self, remote: Snapshot) -> None:
        """Settings or retractions that cannot be read would stop every writer here once they were pulled."""
        try:
            read_settings(remote.read(CONFIG_PATH))
            read_retractions(remote)
        except MemgitError as error:
            hint = (
                "the copy here is not at fault; upgrade memgit if the file is newer, or else mend it and push with git"
            )
            raise RefusedError(error.code, f"on {self._upstream}, {error.message}", hint) from None

    def _count_commits(self, tip: str, *, without: str | None) -> int:
        commits = f"{without}..{tip}" if without else tip
        return int(self._repo.text("rev-list", "--count", commits, "--"))

    def _report(self, findings: Sequence[Finding]) -> None:
        """Add findings to the result, but not those that an earlier attempt has added."""
        distinct = dict.fromkeys([*self._result.findings, *findings])
        self._result = replace(self._result, findings=tuple(distinct))


def _back_off(attempt: int) -> None:
    """Pause for a random while, so that machines which collided do not collide again."""
    longest_seconds = min(_FIRST_PAUSE_SECONDS * 2**attempt, _MAX_PAUSE_SECONDS)
    time.sleep(random.uniform(0, longest_seconds))


def _refuse_held(edits: OutsideEdits, before: Snapshot, after: Snapshot, why: str) -> None:
    """Refuse if a file whose outside edit is held back differs between `before` and `after`."""
    errors = []
    for path, finding in edits.held.items():
        if after.read(path) != before.read(path):
            errors.append(replace(finding, level="error", message=f"{finding.message}, and {why}"))
    refuse_errors(errors)
