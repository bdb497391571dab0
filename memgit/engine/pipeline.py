"""Running a job. `_Run.attempt` goes through the stages that the package's docstring describes."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Generic, TypeVar

from memgit.engine.capture import Capture, Commits, OutsideEdits, arrange_commits, find_outside_edits
from memgit.engine.gating import pass_gate
from memgit.engine.outcome import Outcome
from memgit.engine.plan import Plan, Replies, Step, unique
from memgit.engine.transaction.publish import Transaction, lock_store
from memgit.engine.transaction.worktree import GitRaceError, StaleError
from memgit.engine.workspace import Workspace
from memgit.errors import MemgitError, RefusedError
from memgit.git.repo import Repo
from memgit.git.status import TreeStatus, read_status
from memgit.git.unfinished import require_settled
from memgit.model import Change, Finding, Result
from memgit.remedies import Command, Remedy
from memgit.secrets import hide_secrets
from memgit.store.layouts import DENIED
from memgit.store.snapshot import Snapshot

if TYPE_CHECKING:
    from memgit.engine.attribution import Attribution

T = TypeVar("T")

_MAX_ATTEMPTS = 8
# After these, text that an agent appends meanwhile is carried over instead of causing yet another attempt.
_STRICT_ATTEMPTS = 2
_NO_REPOSITORY = TreeStatus(head=None, branch=None, dirty={}, ignored=())


def run_job(
    workspace: Workspace,
    job: Callable[[Plan], T],
    *,
    dry_run: bool = False,
    capture: Capture | None = None,
    replies: Replies | None = None,
    cites_caller: bool = False,
) -> Outcome[T]:
    """Plan under the locks and land the plan. `job` may run again if the store changes meanwhile.

    Whatever is raised, the files, the index and HEAD are as they were, unless the error says otherwise.
    A dry run takes no lock. With `cites_caller`, the job's commits name the conversation that runs it, if any.
    """
    capture = capture or Capture()
    run = _Run(workspace, job, capture, replies, cites_caller=cites_caller)
    if dry_run:
        return run.attempt(transaction=None)
    repo = workspace.require_repo()
    require_settled(repo)
    snapshot = workspace.snapshot()
    with lock_store(repo, snapshot.layout) as transaction:
        run.recover(transaction)
        try:
            _keep_keys_ignored(repo, snapshot, capture)
            return run.attempt_until_landed(transaction)
        except MemgitError as error:
            mention_recovery(error, run.recovery_notes)
            raise


def run_capture(
    workspace: Workspace,
    *,
    dry_run: bool = False,
    subject: str = "",
    sources: Sequence[str] = (),
    cites_caller: bool = False,
) -> Result:
    """Commit outside edits as a run's only change."""
    capture = Capture(is_the_job=True, subject=subject, sources=sources)
    return run_job(workspace, lambda plan: None, dry_run=dry_run, capture=capture, cites_caller=cites_caller).result


def mention_recovery(error: MemgitError, findings: Iterable[Finding]) -> None:
    """An error may say that nothing changed, and yet the recovery that came first has changed the store."""
    error.hints += tuple(f"before this, {finding.message}" for finding in findings if finding.code == "recovered")


def require_steady_index(status: TreeStatus, edits: OutsideEdits) -> None:
    """Raise `GitRaceError` if a file looks partly staged, as it also does for a moment during `git commit -a`."""
    if any(state.is_partly_staged for path, state in status.dirty.items() if path in edits.committed):
        raise GitRaceError("the index")


class _Run(Generic[T]):
    """One call of `run_job`. It keeps its ids from one attempt to the next."""

    def __init__(
        self,
        workspace: Workspace,
        job: Callable[[Plan], T],
        capture: Capture,
        replies: Replies | None,
        *,
        cites_caller: bool,
    ) -> None:
        self._workspace = workspace
        self._job = job
        self._capture = capture
        self._replies = replies
        self._cites_caller = cites_caller and bool(workspace.callers)
        self._attribution: Attribution | None = None
        self.recovery_notes: list[Finding] = []
        self._id = workspace.new_run_id()
        # A capture is a run of its own, so that undoing the job leaves the agent's edits alone.
        self._capture_id = workspace.new_run_id()

    def attempt(self, transaction: Transaction | None, *, carries_appends: bool = False) -> Outcome[T]:
        """Go through the stages once. With no transaction, this is a dry run.

        Raises `StaleError`, with nothing changed, if somebody else wrote between the snapshot and the transaction.
        """
        workspace = self._workspace
        dry_run = transaction is None

        # Capture and snapshot. The edits are found in the snapshot, so what is captured is what the job builds on.
        snapshot = workspace.snapshot()
        workspace.require_sure_layout(snapshot.settings)
        status, edits = _find_edits(workspace, snapshot)

        # Plan.
        plan = Plan(snapshot, workspace.now, held=edits.held, replies=self._replies)
        value = self._job(plan)
        edits = edits.without_source(snapshot, touched=plan.snapshot.overlay)
        if transaction and not transaction.index.is_held:
            require_steady_index(status, edits)

        # Gate.
        passed = pass_gate(workspace, plan, edits, status)

        # Transaction. The capture and the job's steps land together.
        commits = arrange_commits(workspace, snapshot, passed.steps, edits, status.head, self._capture, dry_run=dry_run)
        commits = self._attribute(commits, snapshot)
        changes = self._publish(transaction, plan, commits, status, carries_appends=carries_appends)
        if self._attribution and not dry_run:
            self._attribution.keep_excerpts(commits.steps)

        # Report.
        findings = [*self.recovery_notes, *plan.findings, *passed.warnings]
        if self._attribution:
            findings += self._attribution.findings
        findings += _warn_of_half_memories(plan)
        findings += _warn_of_outside_edits(plan, edits, commits)
        if changes and not dry_run and status.branch is None:
            findings.append(_warn_of_detached_head())
        captured = changes.pop(0) if commits.capture else None
        questions = tuple(plan.questions.values())
        return Outcome(Result(self._id, dry_run, tuple(changes), questions, _distinct(findings), captured), value)

    def attempt_until_landed(self, transaction: Transaction) -> Outcome[T]:
        """Agents and the user's own git take no lock of ours, so an attempt can lose a race with them."""
        with ExitStack() as stack:
            for failures in range(_MAX_ATTEMPTS):
                try:
                    return self.attempt(transaction, carries_appends=failures >= _STRICT_ATTEMPTS)
                except StaleError as error:
                    what_changed = str(error)
                    if isinstance(error, GitRaceError):
                        stack.enter_context(transaction.index.held())
        message = f"{what_changed} kept changing while memgit worked; nothing changed"
        raise RefusedError("busy", message, "try again when the other writer has paused")

    def recover(self, transaction: Transaction) -> None:
        """Deal with a killed writer's run first, or the files that it got to would be captured as outside edits."""
        if note := transaction.recover():
            self.recovery_notes.append(note)

    def _attribute(self, commits: Commits, snapshot: Snapshot) -> Commits:
        """A capture that goes before the job holds somebody else's edits, and so cites no caller."""
        if not (self._cites_caller and commits.steps):
            return commits
        from memgit.engine.attribution import Attribution

        self._attribution = self._attribution or Attribution(self._workspace, snapshot)
        return commits._replace(steps=[self._attribution.attribute(step) for step in commits.steps])

    def _publish(
        self,
        transaction: Transaction | None,
        plan: Plan,
        commits: Commits,
        status: TreeStatus,
        *,
        carries_appends: bool,
    ) -> list[Change]:
        """Land the commits, unless this is a dry run, and describe each. The capture is first."""
        workspace = self._workspace
        allowed = plan.snapshot.allowed_secrets()
        steps = commits.in_order()
        if transaction is None or not (steps or plan.uncommitted):
            return [_describe(step, None, allowed) for step in steps]
        with_messages = [(step, step.message(self._run_of(step, commits), workspace.actor, allowed)) for step in steps]
        # Recovery tells that all has landed by finding the run of the last commit in history.
        last_run = self._run_of(steps[-1], commits) if steps else self._id
        workspace.make_room()
        ids = transaction.publish(
            status, plan.start, plan.snapshot, with_messages, last_run, workspace.now, carries_appends=carries_appends
        )
        return [_describe(step, commit, allowed) for step, commit in zip(steps, ids, strict=True)]

    def _run_of(self, step: Step, commits: Commits) -> str:
        return self._capture_id if step is commits.capture else self._id


def _keep_keys_ignored(repo: Repo, snapshot: Snapshot, capture: Capture) -> None:
    """Write the exclusions that `init` sets up in a host's home. Every writer does, since a clone lacks them."""
    is_initialised = snapshot.settings.layout or capture.adopts
    if snapshot.layout.holds_keys and is_initialised:
        from memgit.git.exclusions import ensure_exclusions

        ensure_exclusions(repo, snapshot.layout.globs, DENIED, snapshot.rule, snapshot.layout.key_files)


def _find_edits(workspace: Workspace, snapshot: Snapshot) -> tuple[TreeStatus, OutsideEdits]:
    """Only a dry run can be without a repository."""
    if workspace.repo is None:
        return _NO_REPOSITORY, OutsideEdits()
    status = read_status(workspace.repo, snapshot.layout.globs)
    return status, find_outside_edits(workspace, snapshot, status)


def _warn_of_half_memories(plan: Plan) -> list[Finding]:
    """Name the parts that the job left behind, but for those that it has named as copies of a retracted claim."""
    if not plan.steps or not plan.snapshot.layout.topics_are_memories:
        return []
    from memgit.gate.half_memories import find_half_memories

    copies = {(finding.path, finding.line) for finding in plan.findings if finding.code == "retracted-copy"}
    found = find_half_memories(plan.start, plan.snapshot, plan.snapshot.overlay)
    return [finding for finding in found if finding.code != "half-memory" or (finding.path, finding.line) not in copies]


def _warn_of_outside_edits(plan: Plan, edits: OutsideEdits, commits: Commits) -> list[Finding]:
    """Report the files that are still held back, and the rules that the captured edits broke."""
    written = plan.snapshot.overlay
    warnings = [finding for path, finding in edits.held.items() if path not in written]
    for violation in commits.violations:
        # The job's own findings say how a file that it rewrote stands against its budget.
        is_outdated = violation.code == "over-budget" and violation.path in written
        if not is_outdated:
            warnings.append(replace(violation, level="warning"))
    return warnings


def _warn_of_detached_head() -> Finding:
    message = "HEAD is detached, so the next checkout will leave these commits behind"
    fix = Remedy("keep them on a new branch with ", Command("git", "switch", "-c", "NAME"))
    return Finding("detached", "warning", None, None, message, fix)


def _distinct(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    first: dict[tuple[str, str | None, str], Finding] = {}
    for finding in findings:
        first.setdefault((finding.code, finding.path, finding.message), finding)
    return tuple(first.values())


def _describe(step: Step, commit: str | None, allowed: frozenset[str]) -> Change:
    reason = f"{step.subject} ({step.reason})" if step.reason else step.subject
    paths = unique([*step.writes, *step.links])
    return Change(step.op, commit, step.entries, step.sources, hide_secrets(reason, allowed), paths)
