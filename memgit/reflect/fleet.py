"""The loop over commanders: work in batches, publish in roster order, audit, and correct whom the audit names.

A commander is one of HappyHerd's agents, with memory files of its own.
Publishing starts only once a whole batch has ended, so git never runs beside an agent.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from memgit.engine.plan import Plan
from memgit.errors import MemgitError
from memgit.history.sources import Sources
from memgit.model import Result
from memgit.reflect.attempts import Attempt, Phase
from memgit.reflect.audit import run_audit
from memgit.reflect.brief import Brief
from memgit.reflect.publication import plan_publication
from memgit.reflect.reports import build_report
from memgit.reflect.roster import Commander
from memgit.reflect.staging import staging_failed
from memgit.reflect.supervisor import Supervisor
from memgit.reflect.watch import Watch
from memgit.reflect.worker import Correction, run_worker

Publish = Callable[[Callable[[Plan, Sources], None]], Result]
"""Takes a job through the gate and the transaction, as a run of its own."""


class Fleet:
    """The commanders of a run, and what has happened to them. A single commander is a fleet of one.

    `attempts` (by commander), `audits` and `results` are oldest first, and are kept even if a method raises.
    """

    def __init__(
        self, watch: Watch, brief: Brief, supervisor: Supervisor, publish: Publish, progress: Callable[[str], None]
    ) -> None:
        self.brief = brief
        self.roster = watch.roster
        self.attempts: dict[str, list[Attempt]] = {commander.id: [] for commander in watch.roster}
        self.audits: list[Mapping[str, Any]] = []
        self.results: list[Result] = []
        self._watch = watch
        self._supervisor = supervisor
        self._publish = publish
        self._progress = progress
        self._live_memory = {commander.id: commander.read_memory() for commander in watch.roster}

    @property
    def all_attempts(self) -> list[Attempt]:
        """By round, and within a round in roster order."""
        attempts = []
        for history in self.attempts.values():
            attempts += history
        return sorted(attempts, key=lambda attempt: attempt.round)

    @property
    def runs_to_undo(self) -> list[str]:
        """The runs that made a commit, newest first."""
        return [result.run for result in reversed(self.results) if _made_commit(result)]

    def work(self, commanders: Sequence[Commander], batch_size: int, round_number: int = 0) -> None:
        """Give each commander a fresh agent. One that fails stops nobody, but a changed home raises."""
        for first in range(0, len(commanders), batch_size):
            self._work_batch(commanders[first : first + batch_size], round_number)

    def audit_and_correct(self, batch_size: int, max_correction_rounds: int) -> None:
        """Audit and correct, until an audit passes or the rounds are used up."""
        verdict = self._audit(round_number=0)
        for round_number in range(1, max_correction_rounds + 1):
            if verdict["status"] == "pass":
                return
            blamed = [commander for commander in self.roster if commander.id in verdict["correction_commander_ids"]]
            self.work(blamed, batch_size, round_number)
            verdict = self._audit(round_number)

    def verify_home(self) -> None:
        """Raise if the live home has changed, or a signal has stopped the run."""
        try:
            self._watch.verify(self._supervisor.cancelled)
        except OSError as error:
            raise staging_failed(error) from error
        finally:
            # A signal also cancels the roster command, and then counts for more than that failure.
            self._supervisor.check()

    def _work_batch(self, commanders: Sequence[Commander], round_number: int) -> None:
        self.verify_home()
        attempts = []
        tasks = []
        for commander in commanders:
            correction = self._prepare_correction(commander)
            attempt = self._begin_attempt(commander, round_number)
            attempts.append(attempt)
            tasks.append(partial(run_worker, attempt, self.brief, self._supervisor, correction))
        self._supervisor.run_batch(tasks)

        try:
            self.verify_home()
        except MemgitError as error:
            # Any agent of the batch may have made the change.
            for attempt in attempts:
                attempt.error = error
            raise
        for attempt in attempts:
            self._finish_attempt(attempt)

    def _prepare_correction(self, commander: Commander) -> Correction | None:
        """Return None for a commander that has had no attempt yet."""
        history = self.attempts[commander.id]
        if not history:
            return None
        reports = [build_report(attempt, self.brief) for attempt in history]
        return Correction(history[0].before, self.audits[-1], reports)

    def _begin_attempt(self, commander: Commander, round_number: int) -> Attempt:
        history = self.attempts[commander.id]
        # In a dry run, what the last attempt left is not what is live.
        before = history[-1].after if history else self._live_memory[commander.id]
        attempt = Attempt(commander, round_number, before)
        history.append(attempt)
        who = f"correction {round_number}" if round_number else "agent"
        self._progress(f"{commander.id}: {who} started")
        return attempt

    def _finish_attempt(self, attempt: Attempt) -> None:
        if attempt.error is None:
            attempt.passed.append("protected-files")
            if self.brief.mode.writable_tiers:
                self._publish_attempt(attempt)

        if attempt.error:
            outcome = f"refused ({attempt.error.code})"
        elif attempt.run:
            outcome = f"published as run {attempt.run}"
        else:
            outcome = "verified, nothing published"
        self._progress(f"{attempt.commander.id}: {outcome}")

    def _publish_attempt(self, attempt: Attempt) -> None:
        """Record in `attempt` its commit, or the error that refused it."""
        commander = attempt.commander
        live = self._live_memory[commander.id]
        original = self.attempts[commander.id][0].before
        job = partial(plan_publication, attempt=attempt, live=live, original=original, brief=self.brief)
        try:
            with self._supervisor.interruptible():
                result = self._publish(job)
        except MemgitError as error:
            attempt.error = error
            return
        self.results.append(result)
        attempt.passed.append("gate")
        if not _made_commit(result):
            return

        attempt.phase = Phase.PUBLISHED
        attempt.run = result.run
        attempt.commit = result.changes[0].commit
        self._live_memory[commander.id] = attempt.after
        for tier in attempt.changed_tiers:
            self._watch.expect(commander.path_of(tier), attempt.after[tier])

    def _audit(self, round_number: int) -> Mapping[str, Any]:
        name = f"audit {round_number + 1}"
        self.verify_home()
        self._progress(f"{name}: started")
        task = partial(run_audit, self.attempts, round_number, self.brief, self._supervisor)
        try:
            (verdict,) = self._supervisor.run_batch([task])
        except MemgitError as error:
            raise type(error)(error.code, f"{name} was refused: {error}", *error.hints) from error
        self.verify_home()
        self.audits.append(verdict)
        self._progress(f"{name}: {verdict['status']}")
        return verdict


def _made_commit(result: Result) -> bool:
    return bool(result.changes) and not result.dry_run
