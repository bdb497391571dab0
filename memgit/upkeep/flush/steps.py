"""The steps of a flush, in order.

To add one, write a function of a `_FlushRun` and give it a row in `_STEPS`, at the end of this file.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from memgit.commands.resolve.conflicts import PairExaminer, find_conflicts, plan_settlements
from memgit.commands.topics import register_topics
from memgit.commands.verify.examining import Staleness
from memgit.engine.plan import Plan
from memgit.errors import UsageError
from memgit.formats.logs import Log, Section
from memgit.formats.text import is_unreadable
from memgit.history.library import Library
from memgit.model import Entry, Finding
from memgit.store.layouts import Role
from memgit.store.window import Window, check_idle
from memgit.upkeep.budget.standing import LookUpStanding
from memgit.upkeep.budget.trimming import Trimmer
from memgit.upkeep.decay import plan_decay
from memgit.upkeep.duplicates import plan_merges
from memgit.upkeep.flush.log_section import FlushReport, report_budgets, report_window, write_report
from memgit.upkeep.flush.open_conflicts import report_open_conflicts
from memgit.upkeep.flush.promotion import Promoter
from memgit.upkeep.flush.pruning import Pruner
from memgit.upkeep.flush.pulls import PullFacts, plan_closed_pulls
from memgit.upkeep.flush.reading.acting import Actor
from memgit.upkeep.flush.reading.asking import Asker
from memgit.upkeep.flush.reading.context import ShownMemory
from memgit.upkeep.flush.reading.parts import Part, unread_parts
from memgit.upkeep.flush.records import HINTED, WRITTEN, Backlog, Ledger, read_backlog, saved_backlog
from memgit.upkeep.flush.refreshing import Refresher
from memgit.upkeep.flush.revising import Reviser
from memgit.upkeep.flush.scope import choose_window, citable_sections, find_owed_logs
from memgit.upkeep.judge_memory import JudgeMemory
from memgit.upkeep.removal import writable_files
from memgit.upkeep.rotation import plan_rotation
from memgit.upkeep.stamping import plan_stamp


@dataclass(frozen=True)
class FlushOptions:
    topic: str | None = None
    since: date | None = None
    only: Collection[str] = ()
    """The names of the steps to run. With none, all of them run."""
    force: bool = False

    def includes(self, step: str) -> bool:
        return not self.only or step in self.only


class FlushFacts(NamedTuple):
    """What a flush knows from outside the store's text. `pulls` is None if no step needs it."""

    library: Library
    """That of the store before the flush."""
    examine: PairExaminer
    staleness: Callable[[], Staleness]
    """Returns what `verify` finds in the store before the flush."""
    standing: LookUpStanding
    pulls: PullFacts | None
    wrecks: Sequence[Finding]


@dataclass(frozen=True)
class Flushed:
    """`unread_sections` counts the sections that no judge read: only what they marked was promoted."""

    idle: bool
    window: Window
    unread_sections: int


@dataclass
class _FlushRun:
    """What the steps of one flush share."""

    plan: Plan
    options: FlushOptions
    facts: FlushFacts
    window: Window
    backlog: Backlog
    """What earlier flushes left."""
    logs: list[Log]
    sections: list[Section]
    ledger: Ledger
    report: FlushReport
    unread: list[Part]
    """The parts of `sections` that no judge has read so far."""
    postponed: list[date] = field(default_factory=list)
    """The days of the marked facts that could not be stored, or were off the topic."""
    passed_over: list[date] = field(default_factory=list)
    """The days of the sections that a judge read for one topic only."""
    weighed: Collection[Section] = ()
    """The sections that a judge has weighed against all of memory in this flush."""
    asked_to_prune: list[Entry] = field(default_factory=list)

    def is_just_written(self, entry: Entry) -> bool:
        return self.ledger.is_marked(WRITTEN, entry, self.plan.today)

    def new_promoter(self) -> Promoter:
        return Promoter(self.plan, self.ledger, self.facts.examine, self.options.topic, self.report.changes)

    def new_reviser(self) -> Reviser:
        return Reviser(self.plan, self.ledger, self.facts.staleness().checked, self.report.changes)

    @contextmanager
    def noting_what_is_written(self) -> Iterator[None]:
        """Record the entries that a judge writes meanwhile, so that it is not asked about them today."""
        steps_before = len(self.plan.steps)
        yield
        for step in self.plan.steps[steps_before:]:
            if step.op != "prune" and set(self.plan.judged) <= set(step.trailers):
                for entry_id in step.entries:
                    self.ledger.mark(WRITTEN, entry_id, self.plan.today)


def plan_flush(plan: Plan, options: FlushOptions, facts: FlushFacts) -> Flushed:
    backlog = read_backlog(plan.snapshot)
    window = choose_window(plan, options.since, backlog)
    owed = find_owed_logs(plan.snapshot, backlog, plan.today)
    if _is_idle(plan, options, facts, backlog, owed):
        return Flushed(idle=True, window=window, unread_sections=0)

    report = FlushReport(opening=report_window(plan, window, options.topic), wrecks=facts.wrecks)
    report.has_hot_file = bool(plan.snapshot.paths(Role.HOT))
    logs = list(dict.fromkeys(owed + plan.snapshot.logs(window.start, window.end)))
    sections = citable_sections(plan, logs)
    ledger = Ledger(plan.snapshot)
    unread = unread_parts(sections, ledger)
    run = _FlushRun(plan, options, facts, window, backlog, logs, sections, ledger, report, unread)
    for name, step in _STEPS:
        if name is _ALWAYS or options.includes(name):
            step(run)
    return Flushed(idle=False, window=window, unread_sections=report.unread_sections)


def refuse_unknown_steps(only: Collection[str]) -> None:
    if unknown := sorted(set(only) - set(STEP_NAMES)):
        raise UsageError("bad-step", f"{unknown[0]!r} is not a step of flush", f"the steps are {', '.join(STEP_NAMES)}")


def _is_idle(plan: Plan, options: FlushOptions, facts: FlushFacts, backlog: Backlog, owed: Sequence[Log]) -> bool:
    if options.force or options.since or options.only:
        return False
    if plan.judge and backlog.unread_since:
        return False
    if not check_idle(plan.snapshot, plan.today).idle:
        return False

    # Try the owed logs on a scratch plan, so that a fact which still cannot be stored wakes no flush.
    trial = Plan(plan.snapshot, plan.now, held=plan.held)
    ledger = Ledger(plan.snapshot)
    sections = citable_sections(plan, owed)
    Promoter(trial, ledger, facts.examine, options.topic, changes=[]).promote_marked(sections)
    # The same goes for a file that is over its budget, and cannot be made smaller.
    for trimmer in _trimmers(trial, facts):
        if trimmer.is_over_budget():
            trimmer.fit()
    if trial.steps:
        return False
    return not plan.judge or not unread_parts(sections, ledger)


def _rotate_logs(run: _FlushRun) -> None:
    for month in plan_rotation(run.plan):
        run.report.opening.append(f"Archived the logs of {month}")


def _promote_facts(run: _FlushRun) -> None:
    """Promote what is marked, and then whatever else a judge finds."""
    run.postponed = run.new_promoter().promote_marked(run.sections)
    if run.plan.judge and run.unread:
        _have_logs_read(run)
    run.report.unread_sections = len({id(part.section) for part in run.unread})


def _have_logs_read(run: _FlushRun) -> None:
    """Leave in `run.unread` the parts with no answer, and those behind an item that was rejected."""
    plan, ledger, topic = run.plan, run.ledger, run.options.topic
    parts = run.unread
    memory = ShownMemory(plan.snapshot)
    asker = Asker(plan, run.facts.library, memory, run.facts.staleness().findings, topic)
    replies = asker.ask([part for part in parts if not ledger.has(part.day, part.key_for(topic))])

    actor = Actor(plan, memory, run.sections)
    with run.noting_what_is_written():
        # What is removed goes first, or a new wording of it would be taken for a repeat.
        actor.revise_all(replies.proposals, run.new_reviser())
        actor.add_all(replies.proposals, run.new_promoter())

    unread = replies.unanswered | actor.unread
    read = [part for part in parts if part not in unread]
    run.unread = [part for part in parts if part in unread]
    ledger.record_all((part.day, part.key_for(topic)) for part in read)
    if topic:
        run.passed_over = [part.day for part in read]
    for entry in replies.hinted:
        ledger.mark(HINTED, entry.id, plan.today)
    if any(proposal.is_quoting for proposal in replies.proposals):
        run.weighed = {part.section for part in parts if part not in replies.unanswered}


def _resolve_conflicts(run: _FlushRun) -> None:
    """Settle the contradictions that involve a hot file."""
    plan = run.plan
    # A judge who was unsure of a pair is spared it for a while, or rounds of answers would never end.
    unsure = JudgeMemory(plan, "conflict")
    rest_days = plan.snapshot.settings.flush.max_idle_days if plan.judge else 0
    pairs = []
    for pair in find_conflicts(plan.snapshot, run.facts.library.index):
        roles = (plan.snapshot.role(pair.first.path), plan.snapshot.role(pair.second.path))
        if Role.HOT not in roles or run.is_just_written(pair.first) or run.is_just_written(pair.second):
            continue
        if not unsure.was_kept(pair.first, pair.second, within_days=rest_days):
            pairs.append(pair)

    conflicts = plan_settlements(plan, pairs, run.facts.examine)
    is_all_answered = plan.judge and not _has_open_question(plan, "conflict")
    still_open = []
    for conflict in conflicts:
        if conflict.settled:
            run.report.changes.append(f"Kept {conflict.winner} in a conflict, as {conflict.reason}")
        elif is_all_answered:
            first, second = conflict.sides
            unsure.record_keep(first.entry, second.entry)
        else:
            still_open.append(conflict)
    report_open_conflicts(plan, still_open)
    unsure.save()


def _merge_duplicates(run: _FlushRun) -> None:
    for entry in plan_merges(run.plan, is_spared=run.is_just_written):
        run.report.changes.append(f"Merged {entry.id} into its duplicate")


def _prune_entries(run: _FlushRun) -> None:
    for entry in plan_decay(run.plan, run.facts.library):
        run.report.changes.append(f"Pruned {entry.id}, which had expired")
    if run.plan.judge:
        pruner = Pruner(run.plan, run.facts.library, run.sections, run.ledger, run.facts.pulls)
        run.asked_to_prune = pruner.prune(run.new_reviser(), run.weighed)


def _refresh_entries(run: _FlushRun) -> None:
    refresher = Refresher(run.plan, run.new_reviser(), run.ledger, run.sections)
    with run.noting_what_is_written():
        run.report.stale = refresher.refresh(run.facts.staleness().findings, run.asked_to_prune)


def _prune_pulls(run: _FlushRun) -> None:
    run.report.changes += plan_closed_pulls(run.plan, run.facts.pulls)


def _overflow_sections(run: _FlushRun) -> None:
    # `budget` overflows too, and takes what a section has too many of in the same move.
    if not run.options.includes("budget"):
        _trim_files(run, for_budget=False)


def _hold_budgets(run: _FlushRun) -> None:
    _trim_files(run, for_budget=True)


def _trim_files(run: _FlushRun, *, for_budget: bool) -> None:
    for trimmer in _trimmers(run.plan, run.facts):
        if for_budget:
            trimmer.fit()
        else:
            trimmer.overflow()
        run.report.changes += [f"Moved {what}" for what in trimmer.moved]


def _trimmers(plan: Plan, facts: FlushFacts) -> Iterator[Trimmer]:
    for path in writable_files(plan):
        if plan.snapshot.any_document(path).dialect.is_markdown:
            yield Trimmer(plan, path, facts.standing)


def _index_topics(run: _FlushRun) -> None:
    plan = run.plan
    for path in filter(plan.snapshot.is_garbled_topic, plan.snapshot.paths(Role.TOPIC)):
        plan.can_read([path], "this topic was not read")
    if plan.snapshot.path_of(Role.INDEX) in plan.held:
        return
    topics = sorted(set(plan.snapshot.paths(Role.TOPIC)) - plan.held)
    plan.add("add", "list new topics in the index", register_topics(plan.snapshot, dict.fromkeys(topics, "")))


def _report_budgets(run: _FlushRun) -> None:
    run.report.budgets = report_budgets(run.plan)


def _log_report(run: _FlushRun) -> None:
    if run.plan.snapshot.layout.first(Role.LOG):
        run.report.unread_since = min(_days_unread(run), default=None)
        write_report(run.plan, run.report)


def _stamp(run: _FlushRun) -> None:
    """Move the watermark, and save the ledger and the backlog with it."""
    snapshot = run.plan.snapshot
    # With no log there is nothing to mark as read, and a project should not get a commit for that.
    if snapshot.layout.first(Role.INSTRUCTIONS) and not snapshot.paths(Role.LOG) and not run.plan.steps:
        return
    backlog = Backlog(
        retry_since=min(_days_to_retry(run), default=None),
        unread_since=min(_days_unread(run), default=None),
    )
    writes = run.ledger.writes() | saved_backlog(run.backlog, backlog)
    # What a judge has left unanswered stays in the window.
    unread_from = None
    if run.plan.judge and run.unread:
        unread_from = min(part.day for part in run.unread)
    plan_stamp(run.plan, writes, unread_from)


def _days_to_retry(run: _FlushRun) -> list[date]:
    """Return the days whose logs the next flush must read again, with or without a judge."""
    days = run.postponed + _days_not_searched(run)
    # An open question about pruning shows lines of these logs, and would expire with the window.
    if _has_open_question(run.plan, "prune"):
        days += [log.day for log in run.logs]
    # What the clamp skips waits to be asked for, but what a late `--since` skips is still owed.
    if not run.window.clamped:
        days += run.window.skipped
    return days


def _days_unread(run: _FlushRun) -> list[date]:
    """Return the days whose logs a judge has still to read."""
    days = [part.day for part in run.unread]
    days += run.passed_over
    days += _days_not_searched(run)
    if not run.plan.judge or run.options.since:
        days += run.window.skipped
    # The earlier mark stands unless a judge has just read from there.
    earlier = run.backlog.unread_since
    if earlier and (not run.plan.judge or earlier < run.window.start):
        days.append(earlier)
    return days


def _days_not_searched(run: _FlushRun) -> list[date]:
    """Return the days of the logs that promotion never saw, since they are held back or garbled, or it did not run."""
    if not run.options.includes("promote"):
        return [log.day for log in run.logs]
    plan = run.plan
    return [log.day for log in run.logs if log.path in plan.held or is_unreadable(plan.snapshot.read(log.path))]


def _save_ledger(run: _FlushRun) -> None:
    """Keep what the judge has read even if there was no stamp to carry it."""
    if run.plan.judge and not run.options.includes("stamp"):
        run.plan.add("stamp", "record what the judge has read", run.ledger.writes())


def _has_open_question(plan: Plan, kind: str) -> bool:
    return any(question.kind == kind for question in plan.questions.values())


_ALWAYS = None
"""In place of a name, for a step that `--only` can neither choose nor leave out."""

_STEPS: Sequence[tuple[str | None, Callable[[_FlushRun], None]]] = (
    ("rotate", _rotate_logs),
    ("promote", _promote_facts),
    ("resolve", _resolve_conflicts),
    ("merge", _merge_duplicates),
    ("prune", _prune_entries),
    ("prs", _prune_pulls),
    ("refresh", _refresh_entries),
    ("overflow", _overflow_sections),
    ("budget", _hold_budgets),
    ("index", _index_topics),
    (_ALWAYS, _report_budgets),
    ("log", _log_report),
    ("stamp", _stamp),
    (_ALWAYS, _save_ledger),
)
STEP_NAMES = tuple(name for name, _ in _STEPS if name)
"""What `--only` takes."""
