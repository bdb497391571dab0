"""The one way a store changes: capture, snapshot, plan, gate, transaction."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Generic, TypeVar

from memgit.engine.capture import Capture, OutsideEdits, find_outside_edits, plan_capture
from memgit.engine.gating import pass_gate
from memgit.engine.outcome import Outcome
from memgit.engine.plan import Plan, Step, Verdicts
from memgit.engine.transaction.publish import Transaction, lock_store
from memgit.engine.transaction.worktree import StaleError
from memgit.engine.workspace import Workspace
from memgit.errors import RefusedError
from memgit.git.exclusions import ensure_exclusions
from memgit.git.status import TreeStatus, read_status
from memgit.git.unfinished import require_settled
from memgit.model import Change, Finding, Result
from memgit.remedies import Command, Remedy
from memgit.secrets import hide_secrets
from memgit.store.layouts import DENIED
from memgit.store.snapshot import Snapshot

T = TypeVar("T")

_ATTEMPTS = 8
_NO_REPOSITORY = TreeStatus(None, None, {}, ())


def run_job(
    workspace: Workspace,
    job: Callable[[Plan], T],
    *,
    dry_run: bool = False,
    capture: Capture | None = None,
    verdicts: Verdicts | None = None,
) -> Outcome[T]:
    """Plan under the locks and land the plan. `job` may run again if the store changes meanwhile.

    Whatever is raised, the files, the index and HEAD are as they were. A dry run takes no lock.
    """
    run = _Run(workspace, job, capture or Capture(), verdicts)
    if dry_run:
        return run.attempt(None)
    repo = workspace.require_repo()
    require_settled(repo)
    snapshot = workspace.snapshot()
    with lock_store(repo, snapshot.layout) as transaction:
        run.notes.extend(filter(None, [transaction.recover()]))
        if snapshot.layout.holds_keys and (snapshot.settings.layout or run.capture.adopts):
            ensure_exclusions(repo, snapshot.layout.globs, DENIED, snapshot.rule)
        for attempt in range(_ATTEMPTS):
            try:
                return run.attempt(transaction, carries_appends=attempt >= 2)
            except StaleError as error:
                moving = error
    message = f"{moving} kept changing while memgit worked; nothing changed"
    raise RefusedError("busy", message, "try again when the other writer has paused")


def run_capture(
    workspace: Workspace, *, dry_run: bool = False, subject: str = "", sources: Sequence[str] = ()
) -> Result:
    """Commit outside edits as a run's only change."""
    capture = Capture(is_the_job=True, subject=subject, sources=sources)
    return run_job(workspace, lambda plan: None, dry_run=dry_run, capture=capture).result


class _Run(Generic[T]):
    def __init__(
        self, workspace: Workspace, job: Callable[[Plan], T], capture: Capture, verdicts: Verdicts | None
    ) -> None:
        self._workspace = workspace
        self._job = job
        self._verdicts = verdicts
        self.capture = capture
        self.notes: list[Finding] = []
        self._id, self._capture_id = workspace.new_run_id(), workspace.new_run_id()

    def attempt(self, transaction: Transaction | None, *, carries_appends: bool = False) -> Outcome[T]:
        workspace = self._workspace
        start = workspace.snapshot()
        status = read_status(workspace.repo, start.layout.globs) if workspace.repo else _NO_REPOSITORY
        edits = find_outside_edits(workspace, start, status) if workspace.repo else OutsideEdits()
        plan = Plan(start, workspace.now, held=edits.held, verdicts=self._verdicts)
        value = self._job(plan)
        edits = edits.without_source(start, plan.snapshot.overlay)
        passed = pass_gate(workspace, plan, edits, status)
        findings = [*self.notes, *plan.findings, *passed.warnings]
        findings += [finding for path, finding in edits.held.items() if path not in plan.snapshot.overlay]
        captured, steps, violations = self._arrange(plan, passed.steps, edits, status, is_real=transaction is not None)
        findings += [replace(found, level="warning") for found in violations if not _is_moot(found, plan)]

        allowed = plan.snapshot.allowed_secrets()
        runs = [*((step, self._capture_id) for step in captured), *((step, self._id) for step in steps)]
        ids: Sequence[str | None] = [None] * len(runs)
        if transaction and (runs or plan.uncommitted):
            commits = [(step, step.message(run, workspace.actor, allowed)) for step, run in runs]
            last = runs[-1][1] if runs else self._id
            ids = transaction.publish(
                status, start, plan.snapshot, commits, last, workspace.now, carries_appends=carries_appends
            )
            if runs and status.branch is None:
                message = "HEAD is detached, so the next checkout will leave these commits behind"
                fix = Remedy("run ", Command("git", "switch", "-c", "NAME"))
                findings.append(Finding("detached", "warning", None, None, message, fix))
        changes = tuple(_describe(step, commit, allowed) for (step, _), commit in zip(runs, ids, strict=True))
        questions, first = tuple(plan.questions.values()), changes[0] if captured else None
        result = Result(self._id, transaction is None, changes[len(captured) :], questions, _distinct(findings), first)
        return Outcome(result, value)

    def _arrange(
        self, plan: Plan, planned: Sequence[Step], edits: OutsideEdits, status: TreeStatus, *, is_real: bool
    ) -> tuple[list[Step], list[Step], list[Finding]]:
        """Return the capture that goes first, if any, the run's own steps, and the rules that outside edits broke."""
        steps = [self._with_held_edits(step, plan.start, edits) for step in planned]
        if self._only_rides(plan.start, edits):
            steps[:1] = [replace(step, writes={**edits.writes, **step.writes}) for step in steps[:1]]
            return [], steps, []
        if not is_real and not self.capture.is_the_job:
            return [], steps, []
        options = (self.capture.sources, self.capture.subject)
        captured, violations = plan_capture(self._workspace, plan.start, edits, status.head, *options)
        return ([], [captured, *steps], violations) if self.capture.is_the_job else ([captured], steps, violations)

    def _with_held_edits(self, step: Step, start: Snapshot, edits: OutsideEdits) -> Step:
        """A step that takes the secret out of a held file also commits the file's other outside edits."""
        held = {path: start.read(path) for path in step.writes if path in edits.held}
        if not held:
            return step
        capture, _ = plan_capture(self._workspace, start, replace(edits, writes=held), None)
        return replace(step, trailers=(*step.trailers, *capture.trailers))

    def _only_rides(self, snapshot: Snapshot, edits: OutsideEdits) -> bool:
        if self.capture.adopts and snapshot.settings.layout is None:
            return all(edits.committed[path] is None for path in edits.writes)
        rules = map(snapshot.rule, edits.writes)
        return all(rule and rule.rides and not self.capture.is_the_job for rule in rules)


def _distinct(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    first: dict[tuple[str, str | None, str], Finding] = {}
    for finding in findings:
        first.setdefault((finding.code, finding.path, finding.message), finding)
    return tuple(first.values())


def _is_moot(violation: Finding, plan: Plan) -> bool:
    """The job's own findings say how a file that it rewrote stands against its budget."""
    return violation.code == "over-budget" and violation.path in plan.snapshot.overlay


def _describe(step: Step, commit: str | None, allowed: frozenset[str]) -> Change:
    reason = f"{step.subject} ({step.reason})" if step.reason else step.subject
    return Change(step.op, commit, step.entries, step.sources, hide_secrets(reason, allowed), tuple(step.writes))
