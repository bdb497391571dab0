"""The steps of a gc, in order.

To add one, write a function of a `_GcRun` and give it a row in `_STEPS`, at the end of this file.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from memgit.engine.plan import Plan
from memgit.gate.changeset import Resolves
from memgit.history.library import Library
from memgit.messages import counted
from memgit.store.budgets import Budget, measure_budgets
from memgit.store.layouts import Force, Role
from memgit.upkeep.budget.standing import LookUpStanding
from memgit.upkeep.budget.trimming import Trimmer
from memgit.upkeep.decay import plan_decay
from memgit.upkeep.duplicates import plan_merges
from memgit.upkeep.gc.capacity import Evictor, hard_budget, is_full
from memgit.upkeep.gc.facts import GcFacts
from memgit.upkeep.gc.findings import report_ageless, report_budget, require_readable
from memgit.upkeep.gc.queue import plan_drain
from memgit.upkeep.gc.separators import plan_separator_repairs
from memgit.upkeep.gc.themes import plan_themes
from memgit.upkeep.removal import logged_line, writable_files
from memgit.upkeep.settings import GcSettings, read_gc_settings


@dataclass(frozen=True)
class Collected:
    """`removed` counts dropped and evicted entries. A run that leaves a file in `over_limit` landed, but failed."""

    removed: int
    relocated: int
    drained: int
    consolidated: int
    themes_added: tuple[str, ...]
    episodes_pruned: tuple[str, ...]
    transcripts_pruned: tuple[str, ...]
    budgets: tuple[Budget, ...]
    over_limit: tuple[str, ...]


@dataclass
class _GcRun:
    """What the steps of one gc share, and then what they have done so far."""

    plan: Plan
    settings: GcSettings
    facts: GcFacts
    library: Library
    resolves: Resolves
    standing: LookUpStanding

    removed: int = 0
    relocated: int = 0
    drained: int = 0
    consolidated: int = 0
    themes_added: list[str] = field(default_factory=list)
    episodes_pruned: list[str] = field(default_factory=list)
    transcripts_due: list[str] = field(default_factory=list)
    budgets: list[Budget] = field(default_factory=list)


def plan_gc(plan: Plan, facts: GcFacts, library: Library, resolves: Resolves, standing: LookUpStanding) -> Collected:
    run = _GcRun(plan, read_gc_settings(plan.snapshot), facts, library, resolves, standing)
    steps = (_report_budgets,) if plan.snapshot.layout.skips_upkeep else _STEPS
    for step in steps:
        step(run)
    full_files = dict.fromkeys(budget.path for budget in run.budgets if is_full(budget))
    return Collected(
        removed=run.removed,
        relocated=run.relocated,
        drained=run.drained,
        consolidated=run.consolidated,
        themes_added=tuple(run.themes_added),
        episodes_pruned=tuple(run.episodes_pruned),
        transcripts_pruned=tuple(run.transcripts_due),
        budgets=tuple(run.budgets),
        over_limit=tuple(full_files),
    )


def _require_readable_files(run: _GcRun) -> None:
    for path in run.plan.snapshot.paths(Role.HOT):
        require_readable(run.plan.snapshot.document(path))


def _repair_separators(run: _GcRun) -> None:
    plan_separator_repairs(run.plan)


def _decay_entries(run: _GcRun) -> None:
    run.removed += len(plan_decay(run.plan, run.library, run.facts.is_missing))


def _drain_queue(run: _GcRun) -> None:
    run.drained = plan_drain(run.plan, run.resolves)


def _merge_duplicates(run: _GcRun) -> None:
    run.consolidated = len(plan_merges(run.plan))


def _update_themes(run: _GcRun) -> None:
    run.themes_added = plan_themes(run.plan, run.settings, run.facts)


def _prune_episodes(run: _GcRun) -> None:
    """Delete old episodes in one commit. They stay in history."""
    plan = run.plan
    # The logs of a layout without evictions are for keeping.
    if plan.snapshot.layout.first(Role.EVICTIONS) is None:
        return
    keep_days = run.settings.keep_episodes_days
    for path in plan.snapshot.paths(Role.LOG):
        if path in plan.held:
            continue
        day = run.facts.file_day(path)
        if day and (plan.today - day).days > keep_days and not run.facts.is_in_other_repository(path):
            run.episodes_pruned.append(path)
    subject = f"prune {counted(len(run.episodes_pruned), 'episode')} older than {keep_days} days"
    plan.add("prune", subject, dict.fromkeys(run.episodes_pruned, None), waives_files=["log-deleted"])


def _choose_old_transcripts(run: _GcRun) -> None:
    """Only choose them. They have no history, so the command deletes them once the run has landed."""
    glob = run.plan.snapshot.layout.transcripts
    if not glob:
        return
    for path, day in run.facts.transcripts(glob).items():
        if (run.plan.today - day).days > run.settings.keep_transcripts_days:
            run.transcripts_due.append(path)


def _make_room(run: _GcRun) -> None:
    """A host with a hard limit needs room for its next write. Any other file only has to fit, as after a flush."""
    plan = run.plan
    for path in writable_files(plan):
        if budget := hard_budget(plan, path):
            Evictor(plan, budget, run.settings).make_room()
        elif any(map(is_full, measure_budgets(plan.snapshot, path))):
            Trimmer(plan, path, run.standing).fit()
    run.removed += _count_entries(plan, "evict")
    run.relocated += _count_entries(plan, "move")


def _count_entries(plan: Plan, op: str) -> int:
    return sum(len(step.entries) for step in plan.steps if step.op == op)


def _drop_moot_questions(run: _GcRun) -> None:
    """Nobody needs to review an entry that a later step took out."""
    plan = run.plan
    present = {entry.id for entry in plan.snapshot.entries(Role.HOT)}
    for question in list(plan.questions.values()):
        if not present.issuperset(question.evidence.get("entries", ())):
            del plan.questions[question.id]


def _log_summary(run: _GcRun) -> None:
    """A gc that changes nothing makes no commit, and so leaves no line."""
    if not run.plan.steps and not run.transcripts_due:
        return
    files_pruned = len(run.episodes_pruned) + len(run.transcripts_due)
    summary = (
        f"memory-gc removed={run.removed} drained={run.drained} consolidated={run.consolidated} "
        f"themes_added={len(run.themes_added)} files_pruned={files_pruned}"
    )
    run.plan.add("note", "log the gc", logged_line(run.plan, summary))


def _report_ageless_entries(run: _GcRun) -> None:
    for path in run.plan.snapshot.paths(Role.HOT):
        report_ageless(run.plan, run.plan.snapshot.document(path))


def _report_budgets(run: _GcRun) -> None:
    snapshot = run.plan.snapshot
    for path in snapshot.paths(Role.HOT):
        for budget in measure_budgets(snapshot, path):
            if budget.force is not Force.ADVICE:
                report_budget(run.plan, budget, run.settings)
                run.budgets.append(budget)


_STEPS: Sequence[Callable[[_GcRun], None]] = (
    _require_readable_files,
    _repair_separators,
    _decay_entries,
    _drain_queue,
    _merge_duplicates,
    _update_themes,
    _prune_episodes,
    _choose_old_transcripts,
    _make_room,
    _drop_moot_questions,
    _log_summary,
    _report_ageless_entries,
    _report_budgets,
)
