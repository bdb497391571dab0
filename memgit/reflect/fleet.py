"""The loop over commanders: work in batches, publish in roster order, audit, and correct whom the audit names.

Publishing starts only once a whole batch has ended, so git never runs beside an agent.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from memgit.engine.plan import Plan
from memgit.errors import MemgitError
from memgit.model import Result
from memgit.reflect.audit import run_audit
from memgit.reflect.brief import Brief
from memgit.reflect.publication import plan_publication
from memgit.reflect.reports import build_report
from memgit.reflect.roster import Commander
from memgit.reflect.supervisor import Supervisor
from memgit.reflect.watch import Watch
from memgit.reflect.worker import Attempt, Correction, Phase, run_worker, staging_failed

Publish = Callable[[Callable[[Plan], None]], Result]
"""Takes a job through the gate and the transaction, as a run of its own."""


class Fleet:
    """Its attributes keep what happened, even if a method raises. A single commander is a fleet of one."""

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
        self._live = {commander.id: commander.read_memory() for commander in watch.roster}

    @property
    def runs_to_undo(self) -> list[str]:
        """The runs that made a commit, newest first."""
        return [result.run for result in reversed(self.results) if result.changes and not result.dry_run]

    def work(self, commanders: Sequence[Commander], width: int, round_: int = 0) -> None:
        """Give each commander a fresh agent. One that fails stops nobody, but a changed home raises."""
        for first in range(0, len(commanders), width):
            self.verify()
            batch = [self._begin(commander, round_) for commander in commanders[first : first + width]]
            self._supervisor.run_batch([task for _, task in batch])
            attempts = [attempt for attempt, _ in batch]
            try:
                self.verify()
            except MemgitError as error:
                for attempt in attempts:
                    attempt.error = error
                raise
            for attempt in attempts:
                self._settle(attempt)

    def audit(self, width: int, max_correction_rounds: int) -> None:
        """Audit and correct, until an audit passes or the rounds are used up."""
        for round_ in range(max_correction_rounds + 1):
            if round_:
                named = self.audits[-1]["correction_commander_ids"]
                self.work([commander for commander in self.roster if commander.id in named], width, round_)
            self.verify()
            self._progress(f"audit {round_ + 1}: started")
            task = partial(run_audit, self.attempts, round_, self.brief, self._supervisor)
            try:
                (verdict,) = self._supervisor.run_batch([task])
            except MemgitError as error:
                raise type(error)(error.code, f"audit {round_ + 1} was refused: {error}", *error.hints) from error
            self.verify()
            self.audits.append(verdict)
            self._progress(f"audit {round_ + 1}: {verdict['status']}")
            if verdict["status"] == "pass":
                return

    def verify(self) -> None:
        try:
            self._watch.verify(self._supervisor.cancelled)
        except OSError as error:
            raise staging_failed(error) from error
        finally:
            self._supervisor.check()

    def _begin(self, commander: Commander, round_: int) -> tuple[Attempt, Callable[[], None]]:
        earlier = self.attempts[commander.id]
        attempt = Attempt(commander, round_, earlier[-1].after if earlier else self._live[commander.id])
        reports = [build_report(past, self.brief) for past in earlier]
        correction = Correction(earlier[0].before, self.audits[-1], reports) if earlier else None
        earlier.append(attempt)
        self._progress(f"{commander.id}: {f'correction {round_}' if round_ else 'agent'} started")
        return attempt, partial(run_worker, attempt, self.brief, self._supervisor, correction)

    def _settle(self, attempt: Attempt) -> None:
        if attempt.error is None:
            attempt.passed.append("protected-files")
            if self.brief.mode.writable_tiers:
                self._land(attempt)
        if attempt.error:
            self._progress(f"{attempt.commander.id}: refused ({attempt.error.code})")
        else:
            outcome = f"published as run {attempt.run}" if attempt.run else "verified, nothing published"
            self._progress(f"{attempt.commander.id}: {outcome}")

    def _land(self, attempt: Attempt) -> None:
        commander = attempt.commander
        live, original = self._live[commander.id], self.attempts[commander.id][0].before
        job = partial(plan_publication, attempt=attempt, live=live, original=original, brief=self.brief)
        try:
            with self._supervisor.interruptible():
                result = self._publish(job)
        except MemgitError as error:
            attempt.error = error
            return
        self.results.append(result)
        attempt.passed.append("gate")
        if result.changes and not result.dry_run:
            attempt.phase, attempt.run, attempt.commit = Phase.PUBLISHED, result.run, result.changes[0].commit
            self._live[commander.id] = attempt.after
            for tier in attempt.changed_tiers:
                self._watch.advance(commander.path_of(tier), attempt.after[tier])
