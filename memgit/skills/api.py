"""The `skills` commands."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from memgit.engine.arguments import as_list
from memgit.engine.outcome import Outcome
from memgit.engine.pipeline import run_job
from memgit.engine.workspace import Workspace, explains_os_errors
from memgit.errors import UsageError
from memgit.model import Finding, Result
from memgit.skills.facts import SkillFacts
from memgit.skills.library import NO_SKILLS, Library, Skill
from memgit.skills.moves import Mover
from memgit.skills.states import plan_pin, plan_record
from memgit.skills.usage import EVENTS

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from memgit.engine.judging import Judging
    from memgit.engine.plan import Plan
    from memgit.skills.catalog import Catalog
    from memgit.skills.claims import Claim
    from memgit.skills.sweep import Suggestion, Swept, Transition

T = TypeVar("T")


@dataclass(frozen=True)
class SweepResult(Result):
    """`transitions` has each skill that changed, since one of `changes` may hold many."""

    transitions: tuple[Transition, ...]
    suggestions: tuple[Suggestion, ...]


@dataclass(frozen=True)
class ClaimsResult(Result):
    """`claims` are those that stand after the run."""

    claims: tuple[Claim, ...]


class Skills:
    """A store's SKILL.md skills. Wherever a `name` is asked for, the skill's folder does as well."""

    def __init__(self, open_workspace: Callable[[], Workspace]) -> None:
        self._open = open_workspace

    @explains_os_errors
    def list(self) -> Sequence[Skill]:
        """Return every skill, archived ones too."""
        return _library(self._open()).skills

    @explains_os_errors
    def catalog(self, *, stale: str | None = None) -> Catalog:
        """Return the list for a prompt. `stale` is `hide` or `last`, and overrides the setting."""
        from memgit.skills.catalog import build_catalog

        if stale not in (None, "hide", "last"):
            raise UsageError("usage", f"{stale!r} is not a place for stale skills", "use hide or last")
        return build_catalog(_library(self._open()), None if stale is None else stale == "hide")

    @explains_os_errors
    def record(self, name: str, *, event: str = "use", dry_run: bool = False) -> Result:
        """Count a `view`, `use`, `success` or `patch`. Only reviving a stale skill makes a commit.

        `confirm` is the success of a use that was counted already.
        """
        if event not in EVENTS:
            raise UsageError("bad-event", f"{event!r} is not an event", f"use one of {', '.join(EVENTS)}")
        return self._run(lambda plan, library: plan_record(plan, library, name, event), dry_run).result

    @explains_os_errors
    def pin(self, name: str, *, dry_run: bool = False) -> Result:
        """Keep a skill active however long it is idle."""
        return self._run(lambda plan, lib: plan_pin(plan, lib, lib.find(name), pinned=True), dry_run).result

    @explains_os_errors
    def unpin(self, name: str, *, dry_run: bool = False) -> Result:
        """Let a skill age again."""
        return self._run(lambda plan, lib: plan_pin(plan, lib, lib.find(name), pinned=False), dry_run).result

    @explains_os_errors
    def archive(self, name: str, *, dry_run: bool = False) -> Result:
        """Move a skill's whole folder into the archive."""
        return self._run(lambda plan, lib: Mover(plan, lib).archive(lib.find(name)), dry_run).result

    @explains_os_errors
    def restore(self, name: str, *, dry_run: bool = False) -> Result:
        """Make a stale or archived skill active, in the category that it had."""
        return self._run(lambda plan, lib: Mover(plan, lib).restore(lib.find(name, archived=True)), dry_run).result

    @explains_os_errors
    def sweep(self, *, dry_run: bool = False) -> SweepResult:
        """Mark idle skills stale, archive those idle for longer, and suggest which to restore."""
        from memgit.skills.sweep import plan_sweep

        def job(plan: Plan, library: Library) -> Swept:
            if not library.skills:
                plan.report("no-skills", "there are no skills here", level="note", fix=NO_SKILLS)
            return plan_sweep(plan, library)

        outcome = self._run(job, dry_run)
        return outcome.extended(SweepResult, **outcome.value._asdict())

    @explains_os_errors
    def claims(
        self,
        *,
        confirm: Sequence[str] = (),
        retire: Sequence[str] = (),
        judging: Judging | None = None,
        dry_run: bool = False,
    ) -> ClaimsResult:
        """Find negative claims, and ask about the expired ones. `confirm` and `retire` decide claims by id."""
        from memgit.engine.judging import Judging, configured_judge, run_judged
        from memgit.skills.claims import plan_claims

        workspace, judging = self._open(), judging or Judging()
        kept, dropped = as_list(confirm), as_list(retire)
        has_judge = judging.answers is not None or (judging.judge or configured_judge(workspace)) != "rules"
        # With nobody to decide, this is a read command, which captures nothing and needs no repository.
        only_reads = not (kept or dropped or has_judge)
        outcome = run_judged(
            workspace,
            lambda plan: plan_claims(plan, _library(workspace, plan), kept, dropped),
            judging,
            dry_run or only_reads,
        )
        result = outcome.extended(ClaimsResult, claims=tuple(outcome.value))
        return replace(result, dry_run=dry_run) if only_reads else result

    def _run(self, job: Callable[[Plan, Library], T], dry_run: bool) -> Outcome[T]:
        workspace = self._open()

        def planned(plan: Plan) -> tuple[T, Sequence[tuple[str, str]]]:
            return job(plan, _library(workspace, plan)), [folder for step in plan.steps for folder in step.folders]

        outcome = run_job(workspace, planned, dry_run=dry_run)
        value, moved = outcome.value
        left = [
            Finding("left-behind", "warning", old, None, f"some files could not follow to {new}", "move them yourself")
            for new, old in moved
            if not dry_run and (workspace.root / old).exists()
        ]
        return Outcome(replace(outcome.result, findings=(*outcome.result.findings, *left)), value)


def _library(workspace: Workspace, plan: Plan | None = None) -> Library:
    snapshot = plan.snapshot if plan else workspace.snapshot()
    return Library(snapshot, SkillFacts(workspace, snapshot), workspace.now)
