"""The steps of a flush, in order, and the record of where it got to."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from memgit.commands.resolve.conflicts import Examiner, find_conflicts, plan_settlements
from memgit.commands.topics import register_topics
from memgit.engine.plan import Plan
from memgit.errors import RefusedError, UsageError
from memgit.formats.blocks import Dialect
from memgit.formats.dates import days_before
from memgit.formats.logs import Log, Section, split_sections
from memgit.formats.watermark import fingerprint
from memgit.messages import cause_of, counted
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot, damaged_state, saved_state
from memgit.store.window import Window, check_idle, current_watermark, find_window
from memgit.upkeep.decay import plan_decay
from memgit.upkeep.duplicates import plan_merges
from memgit.upkeep.flush.ledger import Ledger
from memgit.upkeep.flush.log_section import after_report, report_budgets, report_changes, report_window, write_report
from memgit.upkeep.flush.marks import find_facts
from memgit.upkeep.flush.promotion import Promoter
from memgit.upkeep.flush.pruning import OpenPulls, Pruner, plan_pulls
from memgit.upkeep.flush.reading import read_parts, unread_parts
from memgit.upkeep.judge_memory import Kept
from memgit.upkeep.removal import writable_files
from memgit.upkeep.rotation import plan_rotation
from memgit.upkeep.stamping import plan_stamp
from memgit.upkeep.trimming import LastChanged, Trimmer

STEPS = ("rotate", "promote", "resolve", "merge", "prune", "prs", "overflow", "budget", "index", "log", "stamp")
_STATE = "flush"


@dataclass(frozen=True)
class FlushOptions:
    topic: str | None = None
    since: date | None = None
    steps: Collection[str] = STEPS
    force: bool = False


class FlushFacts(NamedTuple):
    examine: Examiner
    last_changed: LastChanged
    pulls: OpenPulls | None


@dataclass(frozen=True)
class Flushed:
    """`unread_sections` counts the sections that no judge read: only what they marked was promoted."""

    idle: bool
    window: Window
    unread_sections: int


def choose_steps(only: Collection[str]) -> Collection[str]:
    if unknown := sorted(set(only) - set(STEPS)):
        raise UsageError("bad-step", f"{unknown[0]!r} is not a step of flush", f"the steps are {', '.join(STEPS)}")
    return only or STEPS


def plan_flush(plan: Plan, options: FlushOptions, facts: FlushFacts) -> Flushed:
    snapshot, steps, today = plan.snapshot, options.steps, plan.today
    retry_since, unread_since = (_remembered(snapshot, key) for key in ("retry_since", "unread_since"))
    window = find_window(snapshot, today, options.since)
    # A judge starts at the oldest section that nobody has read, past both the idle gate and the clamp.
    if plan.judge and unread_since and not options.since and unread_since < window.start:
        window = find_window(snapshot, today, unread_since)
    owed = _owed_logs(snapshot, retry_since, today)
    is_forced = options.force or options.since or steps != STEPS or (plan.judge and unread_since)
    if not is_forced and check_idle(snapshot, today).idle and not _has_work(plan, options, facts, owed):
        return Flushed(True, window, 0)

    report = report_window(plan, window, options.topic)
    logs = list(dict.fromkeys([*owed, *snapshot.logs(window.start, window.end)]))
    sections = _sections(plan, logs)
    if "rotate" in steps:
        report += [f"Archived the logs of {month}" for month in plan_rotation(plan)]
    ledger = Ledger(snapshot)
    promoter = Promoter(plan, ledger, facts.examine, options.topic)
    unread = unread_parts(sections, ledger)
    if "promote" in steps:
        _promote_marked(plan, promoter, sections)
        unread = read_parts(plan, unread, promoter, ledger, options.topic) if plan.judge else unread
    pruner = Pruner(plan, sections, ledger, facts.pulls)
    report += report_changes([*promoter.done, *_tidy(plan, steps, facts, pruner)]) + report_budgets(plan)

    count = len({id(part.section) for part in unread}) if "promote" in steps else 0
    if count:
        report.append(f"{counted(count, 'section')} searched for marked bullets, and read by no judge")
    if "log" in steps and snapshot.layout.first(Role.LOG):
        write_report(plan, report)
    if "stamp" in steps:
        held = [log.day for log in logs if log.path in plan.held or "promote" not in steps]
        skipped = window.skipped if not plan.judge or options.since else ()
        earlier = [unread_since] if unread_since and (not plan.judge or unread_since < window.start) else []
        # An open question about pruning shows lines of these logs, and would expire with the window.
        weighed = [log.day for log in logs] if _is_open(plan, "prune") else []
        days = {
            "retry_since": [*promoter.postponed, *held, *weighed, *(() if window.clamped else window.skipped)],
            "unread_since": [*(part.day for part in unread), *promoter.passed_over, *held, *skipped, *earlier],
        }
        state = {key: str(min(found)) for key, found in days.items() if found}
        writes = ledger.writes() | (saved_state(_STATE, state) if state or retry_since or unread_since else {})
        plan_stamp(plan, writes, unread_from=min((part.day for part in unread), default=None) if plan.judge else None)
    elif plan.judge:
        plan.add("stamp", "record what the judge has read", ledger.writes())
    return Flushed(False, window, count)


def _tidy(plan: Plan, steps: Collection[str], facts: FlushFacts, pruner: Pruner) -> list[str]:
    """Run the steps after promotion, and return a line for the report about each change."""
    done = []
    if "resolve" in steps:
        done += _resolve(plan, facts.examine)
    if "merge" in steps:
        done += [f"Merged {entry.id} into its duplicate" for entry in plan_merges(plan)]
    if "prune" in steps:
        done += [f"Pruned {entry.id}, which had expired" for entry in plan_decay(plan)]
        done += pruner.prune() if plan.judge else []
    if "prs" in steps:
        done += plan_pulls(plan, facts.pulls)
    for path in writable_files(plan):
        if plan.snapshot.document(path).dialect is Dialect.MARKDOWN:
            trimmer = Trimmer(plan, path, facts.last_changed)
            if "overflow" in steps or "budget" in steps:
                trimmer.overflow(for_budget="budget" in steps)
            if "budget" in steps:
                trimmer.shorten()
            done += [f"Moved {what}" for what in trimmer.moved]
    if "index" in steps and plan.snapshot.path_of(Role.INDEX) not in plan.held:
        topics = dict.fromkeys(sorted(set(plan.snapshot.paths(Role.TOPIC)) - plan.held), "")
        plan.add("add", "list new topics in the index", register_topics(plan.snapshot, topics))
    return done


def _resolve(plan: Plan, examine: Examiner) -> list[str]:
    """A judge who was unsure of a pair is spared it for a while, or rounds of answers would never end."""
    snapshot, unsure = plan.snapshot, Kept(plan, "conflict")
    rest_days = snapshot.settings.flush.max_idle_days if plan.judge else 0
    pairs = [
        pair
        for pair in find_conflicts(snapshot)
        if Role.HOT in map(snapshot.role, (pair.first.path, pair.second.path))
        and not unsure.has(pair.first, pair.second, within_days=rest_days)
    ]
    conflicts = plan_settlements(plan, pairs, examine)
    if plan.judge and not _is_open(plan, "conflict"):
        for conflict in (conflict for conflict in conflicts if not conflict.settled):
            unsure.add(*(side.entry for side in conflict.sides))
        unsure.save()
    return [f"Kept {conflict.winner} in a conflict, as {conflict.reason}" for conflict in conflicts if conflict.settled]


def _is_open(plan: Plan, kind: str) -> bool:
    return any(question.kind == kind for question in plan.questions.values())


def _sections(plan: Plan, logs: Sequence[Log]) -> list[Section]:
    """A log that is held back is not in history yet, so nothing may cite it."""
    readable = (log for log in sorted(logs, key=lambda log: log.day) if log.path not in plan.held)
    sections = (section for log in readable for section in split_sections(log))
    return [found for section in sections if (found := section if section.is_evidence else after_report(section))]


def _promote_marked(plan: Plan, promoter: Promoter, sections: Sequence[Section]) -> None:
    for section in sections:
        try:
            promoter.promote_marked(find_facts(section, plan.snapshot.settings.flush))
        except RefusedError as error:
            message = f"this section was not searched: {cause_of(error)}"
            plan.report("not-promoted", message, path=section.log.path, line=section.line)


def _owed_logs(snapshot: Snapshot, retry_since: date | None, today: date) -> list[Log]:
    """Return the logs to read whatever the window: those put off, and those that came or grew after their flush."""
    logs = snapshot.logs(retry_since, today) if retry_since else []
    if (mark := current_watermark(snapshot)) and mark.seen is not None:
        first = days_before(max(mark.day, today), snapshot.settings.flush.max_window_days)
        earlier = [log for log in snapshot.logs(first, days_before(mark.day, 1)) if snapshot.role(log.path) is Role.LOG]
        logs += [log for log in earlier if mark.seen and mark.seen.get(log.file, "") != fingerprint(log.text)]
        # A fingerprint leaves out a report, and with it what was appended under its heading.
        logs += [log for log in snapshot.logs(mark.day, today) if any(map(after_report, split_sections(log)))]
    return logs


def _has_work(plan: Plan, options: FlushOptions, facts: FlushFacts, owed: Sequence[Log]) -> bool:
    """Try the owed logs on a scratch plan, so that a fact which still cannot be stored wakes no flush."""
    trial = Plan(plan.snapshot, plan.now, held=plan.held)
    ledger, sections = Ledger(plan.snapshot), _sections(plan, owed)
    _promote_marked(trial, Promoter(trial, ledger, facts.examine, options.topic), sections)
    return bool(trial.steps or (plan.judge and unread_parts(sections, ledger)))


def _remembered(snapshot: Snapshot, key: str) -> date | None:
    state = snapshot.state(_STATE)
    try:
        return date.fromisoformat(state[key]) if key in state else None
    except (TypeError, ValueError):
        raise damaged_state(_STATE) from None
