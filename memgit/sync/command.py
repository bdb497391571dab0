"""`sync`: capture, fetch, merge and push, until the remote takes it."""

import random
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from memgit.engine.capture import OutsideEdits, find_outside_edits
from memgit.engine.outcome import empty_outcome
from memgit.engine.pipeline import run_capture
from memgit.engine.transaction.advance import advance, memory_changes
from memgit.engine.transaction.system import hold_lock
from memgit.engine.transaction.worktree import StaleError
from memgit.engine.workspace import Workspace
from memgit.errors import GitError, MemgitError, RefusedError
from memgit.gate.registry import Stage, apply_rules, rules_at
from memgit.gate.review import Review, short_revision
from memgit.git import remotes
from memgit.git.changes import diff_trees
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
from memgit.sync.branches import Fork
from memgit.sync.conflict_policy import read_wishes
from memgit.sync.joining import Joined, Signature, join
from memgit.sync.outgoing import own_changes, refuse_secrets, refuse_unrelated

_ATTEMPTS = 25
_MAX_REFUSALS = 3
"""How often a push may fail although the remote branch has not moved."""


@dataclass(frozen=True)
class SyncResult(Result):
    """`pulled` and `pushed` count commits. `changes` has those that the merge itself needed."""

    remote: str
    branch: str
    pulled: int
    pushed: int


def sync(
    workspace: Workspace,
    remote: str | None,
    keep: Sequence[str],
    include_unrelated: bool,
    push: bool,
    dry_run: bool,
) -> SyncResult:
    """Capture, fetch, merge and push. A stop leaves the capture, and a failed push leaves the merge too."""
    run = _Sync(workspace, remote, keep, include_unrelated, push, dry_run)
    with ExitStack() as stack:
        if not dry_run:
            # The store's own locks are never held across the network. This one only keeps two syncs apart.
            run.repo.private_dir.mkdir(exist_ok=True)
            stack.enter_context(hold_lock(run.repo.private_dir / "sync-lock"))
        return run.until_pushed()


class _Sync:
    def __init__(
        self,
        workspace: Workspace,
        remote: str | None,
        keep: Sequence[str],
        include_unrelated: bool,
        pushes: bool,
        dry_run: bool,
    ) -> None:
        self._wishes = read_wishes(keep)
        self._workspace = workspace
        self.repo = workspace.require_repo()
        require_settled(self.repo)
        self._upstream = remotes.find_upstream(self.repo, remote, pushes=pushes)
        self._include_unrelated = include_unrelated
        self._pushes = pushes
        self._result = empty_outcome(workspace.new_run_id(), dry_run).extended(
            SyncResult, remote=self._upstream.remote, branch=self._upstream.branch, pulled=0, pushed=0
        )

    def until_pushed(self) -> SyncResult:
        refusals: list[str | None] = []
        for attempt in range(_ATTEMPTS):
            tip = remotes.fetch(self.repo, self._upstream)
            try:
                head, count = self._merge(tip, carries_appends=attempt >= 2)
            except StaleError as error:
                problem = f"{error} kept changing while memgit worked"
                continue
            if not (self._pushes and count):
                return self._result
            complaint = remotes.push(self.repo, self._upstream, head) if head and not self._result.dry_run else None
            if complaint is None:
                return replace(self._result, pushed=count)
            refusals.append(tip)
            if refusals.count(tip) >= _MAX_REFUSALS:
                hint = "your commits are safe in this clone; check that you may push there, then sync again"
                raise GitError("push-failed", f"{self._upstream} refused the push: {complaint}", hint)
            problem = f"{self._upstream} kept moving while memgit worked"
            time.sleep(random.uniform(0, min(0.1 * 2**attempt, 3.0)))
        raise RefusedError("busy", f"{problem}; nothing was pushed", "try again when the other writer has paused")

    def _merge(self, tip: str | None, *, carries_appends: bool) -> tuple[str | None, int]:
        """Bring the remote's commits into the branch. Return its new tip, and how many commits the remote lacks."""
        repo, workspace, dry_run = self.repo, self._workspace, self._result.dry_run
        captured = self._capture()
        live = workspace.snapshot()
        status = read_status(repo, live.layout.globs)
        head, unsaved = status.head, len(captured.changes) if dry_run else 0
        base = remotes.find_base(repo, self._upstream, tip, head) if head and tip else None
        is_behind = tip is not None and base != tip
        # A new branch may start from anything the remote has. An old one must not gain another branch's work.
        published = [tip] if tip else self._other_tips()
        count = self._check_outgoing(live, head, published) + unsaved if self._pushes or is_behind else 0
        if tip is None or not is_behind:
            return head, count

        edits = find_outside_edits(workspace, live, status).without_source(live)
        stores = Three(base, tip, head).map(lambda commit: workspace.snapshot_at(commit, live))
        self._require_readable(stores.remote)
        if dry_run:
            stores = stores._replace(local=stores.local.with_files(edits.writes))
        fork = Fork(repo, workspace.blobs, Three(base, tip, head), stores)
        _refuse_held(edits, stores.base, stores.remote, f"{self._upstream} has changed this file")
        joined = Joined(tip, stores.remote) if head == base and not unsaved else self._join(fork)
        _refuse_held(edits, stores.local, joined.store, "the merge must change this file")
        if joined.commit and not dry_run:
            run = self._result.run
            advance(repo, live.layout, head, joined.commit, run, workspace.now, carries_appends=carries_appends)
            count = self._count(joined.commit, tip)
            if live.settings.layout is None and joined.store.read(CONFIG_PATH):
                # The settings have only now arrived, and the next writer's exclusions would come too late.
                self._capture()
        pulled = self._result.pulled + self._count(tip, head)
        self._result = replace(self._result, pulled=pulled, changes=(*self._result.changes, *joined.changes))
        paths = list(memory_changes(repo, live.layout, diff_trees(repo, base, tip)))
        review = Review(stores.local, joined.store, paths, workspace.sources.resolves, short_revision(head))
        harms = apply_rules(rules_at(Stage.SYNC), review)
        self._report([*joined.notes, *(replace(harm, level="warning") for harm in harms)])
        return joined.commit, count

    def _capture(self) -> Result:
        captured = run_capture(self._workspace, dry_run=self._result.dry_run)
        self._result = replace(self._result, captured=self._result.captured or next(iter(captured.changes), None))
        self._report(captured.findings)
        return captured

    def _other_tips(self) -> list[str]:
        """Look at a remote that lacks our branch. Two machines with different default branches would never meet."""
        tips = remotes.list_tips(self.repo, self._upstream)
        if tips:
            other = next((name for name in ("main", "master") if name in tips), min(tips))
            message = f"{self._upstream} is a new branch, and gets nothing from {self._upstream.remote}/{other}"
            rename = Command("git", "branch", "-m", other)
            fix = Remedy(f"if the other machines use {other}, run ", rename, " and sync again")
            self._report([Finding("new-branch", "warning", None, None, message, fix)])
        return list(tips.values())

    def _join(self, fork: Fork) -> Joined:
        workspace = self._workspace
        signature = None if self._result.dry_run else Signature(self._result.run, workspace.actor, workspace.now)
        return join(fork, str(self._upstream), self._wishes, signature)

    def _check_outgoing(self, live: Snapshot, head: str | None, published: Sequence[str]) -> int:
        """Refuse what must not be rebased or pushed, and count the commits that the remote lacks."""
        if head is None or head in published:
            return 0
        repo = self.repo
        commits = list_commits(repo, "--ignore-missing", head, "--not", *published)
        changes = own_changes(repo, commits)
        if not self._include_unrelated:
            refuse_unrelated(repo, live.layout, commits, changes)
        if self._pushes:
            refuse_secrets(repo, live.layout, commits, changes, live.allowed_secrets())
        return len(commits)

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

    def _count(self, tip: str, without: str | None) -> int:
        return int(self.repo.text("rev-list", "--count", f"{without}..{tip}" if without else tip, "--"))

    def _report(self, findings: Sequence[Finding]) -> None:
        self._result = replace(self._result, findings=tuple(dict.fromkeys([*self._result.findings, *findings])))


def _refuse_held(edits: OutsideEdits, before: Snapshot, after: Snapshot, why: str) -> None:
    changed = (finding for path, finding in edits.held.items() if after.read(path) != before.read(path))
    refuse_errors(replace(finding, level="error", message=f"{finding.message}, and {why}") for finding in changed)
