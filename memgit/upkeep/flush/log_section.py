"""The section that a flush leaves in today's log."""

from collections.abc import Sequence
from dataclasses import replace

from memgit.commands.note import append_section
from memgit.engine.plan import Plan
from memgit.errors import RefusedError
from memgit.formats.logs import FLUSH_SLUG, Section
from memgit.gate.rules.budgets import describe_excess
from memgit.messages import quoted
from memgit.remedies import Command, Remedy
from memgit.store.budgets import measure_budgets
from memgit.store.layouts import Force, Role
from memgit.store.window import Window

_MAX_CHANGES = 20
_END = "<!-- end of report -->"


def report_window(plan: Plan, window: Window, topic: str | None) -> list[str]:
    lines = [f"Window: {window.start} to {window.end}" + (f", on {quoted(topic)}" if topic else "")]
    limit = plan.snapshot.settings.flush.max_window_days
    cause = f"the last flush was over {limit} days ago, so the window was clamped" if window.clamped else ""
    if skipped := window.skipped:
        days = ", ".join(map(str, skipped)) if len(skipped) <= 10 else f"{skipped[0]} to {skipped[-1]}"
        cause = f"{cause or 'the window starts after the last flush'} and skips {days}"
        plan.report("clamped", cause, fix=Remedy("read them with ", Command("memgit", "flush", "--since", skipped[0])))
    return [*lines, cause[0].upper() + cause[1:]] if cause else lines


def report_changes(done: Sequence[str]) -> list[str]:
    more = [f"And {len(done) - _MAX_CHANGES} more changes: see `memgit log`"] if len(done) > _MAX_CHANGES else []
    return [*done[:_MAX_CHANGES], *more] or ["MEMORY_FLUSH_OK"]


def report_budgets(plan: Plan) -> list[str]:
    lines = []
    for path in plan.snapshot.paths(Role.HOT):
        for budget in (budget for budget in measure_budgets(plan.snapshot, path) if budget.excess):
            is_advice = budget.force is Force.ADVICE
            finding = describe_excess(plan.snapshot, budget, "note" if is_advice else "warning")
            fix = None if is_advice else "forget what is out of date, or raise the limit under [budget]"
            plan.report(finding.code, finding.message, level=finding.level, path=path, line=finding.line, fix=fix)
            lines.append(f"{'Over the advised length' if is_advice else 'OVER BUDGET'}: {path} is at {budget}")
    return lines


def write_report(plan: Plan, lines: Sequence[str]) -> None:
    path = f"{plan.snapshot.layout.folder_of(Role.LOG)}{plan.today}.md"
    if path in plan.held:
        plan.report("not-logged", "the flush left no report in today's log, which is held back", path=path)
        return
    try:
        append_section(plan, FLUSH_SLUG, "".join(f"- {line}\n" for line in lines) + _END, "report the flush")
    except RefusedError as error:
        plan.report("not-logged", f"the flush left no report: {error.message}", path=path)


def after_report(section: Section) -> Section | None:
    """Return what an agent appended below a report with no heading of its own, as a section."""
    report, _, rest = section.text.partition(f"\n{_END}")
    if section.slug != FLUSH_SLUG or not rest.strip():
        return None
    return replace(section, text=report.partition("\n")[0] + rest)
