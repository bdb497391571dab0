"""The steps of a flush, in order, and the report it leaves in the log."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date

from memgit.budgets import measure_budgets
from memgit.errors import RefusedError, UsageError
from memgit.formats.blocks import Dialect
from memgit.formats.logs import FLUSH_SLUG, Log, split_sections
from memgit.formats.watermark import fingerprint
from memgit.gate.content import describe_excess
from memgit.jobs.flush.marks import find_facts
from memgit.jobs.flush.promotion import Promoter
from memgit.jobs.flush.trimming import LastChanged, Trimmer
from memgit.jobs.notes import append_section
from memgit.jobs.rotation import plan_rotation
from memgit.jobs.topics import register_topics
from memgit.jobs.window import Window, check_idle, current_watermark, find_window, plan_stamp
from memgit.layouts import Force, Role
from memgit.model import counted
from memgit.plan import Plan, quoted, saved_state
from memgit.snapshot import Snapshot, damaged_state

STEPS = ("rotate", "promote", "overflow", "budget", "index", "log", "stamp")
_STATE = "flush"
_MAX_REPORTED = 20


@dataclass(frozen=True)
class FlushOptions:
    topic: str | None = None
    since: date | None = None
    steps: Collection[str] = STEPS
    force: bool = False


@dataclass(frozen=True)
class Flushed:
    """`unread_sections` counts the sections that no judge read: only what they marked was promoted."""

    idle: bool
    window: Window
    unread_sections: int


def choose_steps(only: Collection[str] | None) -> Collection[str]:
    if unknown := sorted(set(only or ()) - set(STEPS)):
        raise UsageError("bad-step", f"{unknown[0]!r} is not a step of flush", f"the steps are {', '.join(STEPS)}")
    return only or STEPS


def plan_flush(plan: Plan, options: FlushOptions, last_changed: LastChanged) -> Flushed:
    snapshot, steps = plan.snapshot, options.steps
    if options.since and options.since > plan.today:
        raise UsageError("bad-date", f"--since {options.since} is after today", "give an earlier day")
    window = find_window(snapshot, plan.today, options.since)
    state = snapshot.state(_STATE)
    promoter = Promoter(plan, options.topic)
    owed = _owed_logs(snapshot, _day_in(state, "retry_since"), plan.today)
    is_forced = options.force or options.since is not None or steps != STEPS
    if not is_forced and check_idle(snapshot, plan.today).idle and not _has_work(plan, options, owed):
        return Flushed(True, window, 0)

    report = [f"Window: {window.start} to {window.end}" + (f", on {quoted(options.topic)}" if options.topic else "")]
    if window.clamped:
        report.append(_report_clamp(plan, window))
    logs = list(dict.fromkeys([*owed, *snapshot.logs(window.start, window.end)]))
    if "rotate" in steps:
        report += [f"Archived the logs of {month}" for month in plan_rotation(plan)]
    if "promote" in steps:
        _promote(plan, promoter, logs)
    done = [f"Promoted {entry.id} to {entry.section or entry.path}" for entry in promoter.promoted]
    done += [f"Moved {what}" for what in _trim(plan, steps, last_changed)]
    if "index" in steps and snapshot.path_of(Role.INDEX) not in plan.held:
        topics = dict.fromkeys(sorted(set(plan.snapshot.paths(Role.TOPIC)) - plan.held), "")
        plan.add("add", "list new topics in the index", register_topics(plan.snapshot, topics))
    if len(done) > _MAX_REPORTED:
        done[_MAX_REPORTED:] = [f"And {len(done) - _MAX_REPORTED} more changes: see `memgit log`"]
    report += [*(done or ["MEMORY_FLUSH_OK"]), *_report_budgets(plan)]

    unread = [section for log in logs for section in split_sections(log) if section.is_evidence]
    if unread and "promote" in steps:
        report.append(f"{counted(len(unread), 'section')} searched for marked bullets, and read by no judge")
    if "log" in steps and snapshot.layout.first(Role.LOG):
        _write_report(plan, report)
    if "stamp" in steps:
        postponed = promoter.postponed if "promote" in steps else [log.day for log in logs]
        unread_days = [
            *(section.log.day for section in unread),
            *window.skipped,
            _day_in(state, "unread_since"),
        ]
        days = {"retry_since": postponed, "unread_since": [day for day in unread_days if day]}
        fresh = {key: str(min(found)) for key, found in days.items() if found}
        plan_stamp(plan, promoter.ledger_writes() | (saved_state(_STATE, fresh) if fresh or state else {}))
    return Flushed(False, window, len(unread))


def _owed_logs(snapshot: Snapshot, retry_since: date | None, today: date) -> list[Log]:
    """Return the logs to read whatever the window: those put off, and those that grew after their flush."""
    logs = snapshot.logs(retry_since, today) if retry_since else []
    if (mark := current_watermark(snapshot)) and mark.seen:
        days = {day for path, day in snapshot.log_days().items() if path.rpartition("/")[2] in mark.seen}
        earlier = [log for day in sorted(days) if day < mark.day for log in snapshot.logs(day, day)]
        logs += [log for log in earlier if mark.seen.get(log.file) not in (None, fingerprint(log.text))]
    return logs


def _has_work(plan: Plan, options: FlushOptions, owed: Sequence[Log]) -> bool:
    """Try the owed logs on a scratch plan, so that a fact which still cannot be stored wakes no flush."""
    trial = Plan(plan.snapshot, plan.now, held=plan.held)
    _promote(trial, Promoter(trial, options.topic), owed)
    return bool(trial.steps)


def _promote(plan: Plan, promoter: Promoter, logs: Sequence[Log]) -> None:
    for log in logs:
        if log.path in plan.held:
            promoter.postponed.append(log.day)
            continue
        for section in split_sections(log):
            if section.is_evidence:
                promoter.promote_all(find_facts(section, plan.snapshot.settings.flush))


def _trim(plan: Plan, steps: Collection[str], last_changed: LastChanged) -> list[str]:
    moved = []
    for path in plan.snapshot.paths(Role.HOT):
        if path not in plan.held and plan.snapshot.document(path).dialect is Dialect.MARKDOWN:
            trimmer = Trimmer(plan, path, last_changed)
            if "overflow" in steps or "budget" in steps:
                trimmer.overflow(for_budget="budget" in steps)
            if "budget" in steps:
                trimmer.shorten()
            moved += trimmer.moved
    return moved


def _report_clamp(plan: Plan, window: Window) -> str:
    limit = plan.snapshot.settings.flush.max_window_days
    line = f"The last flush was over {limit} days ago, so the window was clamped"
    if window.skipped:
        days = ", ".join(map(str, window.skipped))
        line += f" and skips {days if len(window.skipped) <= 10 else f'{window.skipped[0]} to {window.skipped[-1]}'}"
        plan.report(
            "clamped",
            line[0].lower() + line[1:],
            fix=f"read them with `memgit flush --since {window.skipped[0]}`",
        )
    return line


def _report_budgets(plan: Plan) -> list[str]:
    lines = []
    for path in plan.snapshot.paths(Role.HOT):
        for budget in (budget for budget in measure_budgets(plan.snapshot, path) if budget.excess):
            is_advice = budget.force is Force.ADVICE
            finding = describe_excess(plan.snapshot, budget, "note" if is_advice else "warning")
            fix = None if is_advice else "forget what is out of date, or raise the limit under [budget]"
            plan.report(finding.code, finding.message, level=finding.level, path=path, line=finding.line, fix=fix)
            lines.append(f"{'Over the advised length' if is_advice else 'OVER BUDGET'}: {path} is at {budget}")
    return lines


def _write_report(plan: Plan, lines: Sequence[str]) -> None:
    path = f"{plan.snapshot.layout.folder_of(Role.LOG)}{plan.today}.md"
    if path in plan.held:
        plan.report("not-logged", "the flush left no report in today's log, which is held back", path=path)
        return
    try:
        append_section(plan, FLUSH_SLUG, "\n".join(f"- {line}" for line in lines), "report the flush")
    except RefusedError as error:
        plan.report("not-logged", f"the flush left no report: {error.message}", path=path)


def _day_in(state: dict[str, str], key: str) -> date | None:
    try:
        return date.fromisoformat(state[key]) if key in state else None
    except (TypeError, ValueError):
        raise damaged_state(_STATE) from None
