"""The report that a flush leaves as a section of today's log, and the findings that go with it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from memgit.commands.note import append_section
from memgit.engine.plan import Plan
from memgit.errors import RefusedError
from memgit.formats.logs import FLUSH_SLUG, Section
from memgit.gate.rules.budgets import describe_excess
from memgit.messages import counted, quoted
from memgit.model import Finding
from memgit.remedies import Command, Remedy
from memgit.store.budgets import Budget, measure_budgets
from memgit.store.layouts import CONFIG_PATH, Force, Role, Unit
from memgit.store.window import Window
from memgit.upkeep.budget.trimming import KEPT_WHOLE

_MAX_CHANGES = 20
_MAX_SKIPPED_DAYS = 10
_END = "<!-- end of report -->"


@dataclass
class FlushReport:
    """The lines of the report, in the order of these fields. The steps of a flush fill it in."""

    opening: list[str]
    changes: list[str] = field(default_factory=list)
    """A line for each change to an entry."""
    stale: list[str] = field(default_factory=list)
    """A line for each stale entry that stands."""
    wrecks: Sequence[Finding] = ()
    """The losses that stand in the store. Over one, nothing is OK."""
    has_hot_file: bool = True
    """Without one, no memory was read, so nothing is OK either."""
    budgets: list[str] = field(default_factory=list)
    unread_sections: int = 0
    unread_since: date | None = None
    """The day of the oldest log that no judge has read, which may be before the window."""

    def render(self) -> str:
        lines = self.opening + self.changes[:_MAX_CHANGES]
        if self.has_hot_file and not (self.changes or self.unread_since or self.stale or self.wrecks):
            lines.append("MEMORY_FLUSH_OK")
        elif len(self.changes) > _MAX_CHANGES:
            lines.append(f"And {len(self.changes) - _MAX_CHANGES} more changes: see `memgit log`")
        lines += self.stale[:_MAX_CHANGES]
        if len(self.stale) > _MAX_CHANGES:
            lines.append(f"And {len(self.stale) - _MAX_CHANGES} more that may be stale: see `memgit verify`")
        # The findings quote what was lost, which would make this log a source for it.
        for path in dict.fromkeys(wreck.path for wreck in self.wrecks):
            lines.append(f"MEMORY LOST: see `memgit check` about {path}" if path else "Losses were not looked for")
        lines += self.budgets
        if self.unread_sections:
            sections = counted(self.unread_sections, "section")
            lines.append(f"{sections} searched for marked bullets, and read by no judge")
        elif self.unread_since:
            lines.append(f"No judge has read all of the logs since {self.unread_since}")
        return "".join(f"- {line}\n" for line in lines) + _END


def report_window(plan: Plan, window: Window, topic: str | None) -> list[str]:
    """Return the report's lines about the window, and add a finding if it skips any logs."""
    headline = f"Window: {window.start} to {window.end}"
    if topic:
        headline += f", on {quoted(topic)}"
    if window.clamped:
        max_days = plan.snapshot.settings.flush.max_window_days
        cause = f"the last flush was over {max_days} days ago"
        gap = f"{cause}, so the window was clamped"
    elif window.skipped:
        cause = "--since names a day after the last flush"
        gap = "the window starts after the last flush"
    else:
        return [headline]

    if window.skipped:
        days = _name_skipped_days(window)
        gap += f" and skips {days}"
        message = f"{cause}, so this one skips {days}"
        read_them = Command("memgit", "flush", "--since", window.skipped[0])
        plan.report("clamped", message, fix=Remedy("read them with ", read_them))
    return [headline, gap[0].upper() + gap[1:]]


def report_budgets(plan: Plan) -> list[str]:
    """Add a finding for each budget that a hot file is still over, and return the report's lines about them."""
    lines = []
    for path in plan.snapshot.paths(Role.HOT):
        for budget in measure_budgets(plan.snapshot, path):
            if budget.excess:
                _report_excess(plan, budget)
                headline = "Over the advised length" if budget.force is Force.ADVICE else "OVER BUDGET"
                lines.append(f"{headline}: {path} is at {budget}")
    return lines


def write_report(plan: Plan, report: FlushReport) -> None:
    """Append the report to today's log. A log that cannot take it gets a finding, and the flush goes on."""
    layout = plan.snapshot.layout
    is_used_to_reports = layout.shows_watermark or plan.snapshot.settings.layout is not None
    # The report is no reason to give a folder of logs to a host that keeps none.
    if (layout.topics_are_memories or not is_used_to_reports) and not plan.snapshot.paths(Role.LOG):
        return
    path = f"{layout.folder_of(Role.LOG)}{plan.today}.md"
    if path in plan.held:
        message = "the flush left no report in today's log, which has edits that cannot be committed"
        plan.report("not-logged", message, path=path, fix="`memgit status` says why")
        return
    try:
        append_section(plan, FLUSH_SLUG, report.render(), "report the flush")
    except RefusedError as error:
        plan.report("not-logged", f"the flush left no report: {error.message}", path=path)


def appended_below_report(section: Section) -> Section | None:
    """Return what an agent appended below a report with no heading of its own, as a section."""
    report, _, appended = section.text.partition(f"\n{_END}")
    if section.slug != FLUSH_SLUG or not appended.strip():
        return None
    heading = report.partition("\n")[0]
    return section._replace(text=heading + appended)


def _name_skipped_days(window: Window) -> str:
    if len(window.skipped) > _MAX_SKIPPED_DAYS:
        return f"{window.skipped[0]} to {window.skipped[-1]}"
    return ", ".join(map(str, window.skipped))


def _report_excess(plan: Plan, budget: Budget) -> None:
    is_of_line = budget.unit == Unit.LINE_LENGTH
    # That note names the long entry, and has the command that shortens it.
    if is_of_line and any(found.code == KEPT_WHOLE and found.path == budget.path for found in plan.findings):
        return
    finding = describe_excess(plan.snapshot, budget, "warning")
    if budget.force is Force.ADVICE:
        message = f"longer than advised, at {budget} ({budget.origin}); that alone moves nothing"
        plan.report(finding.code, message, level="note", path=budget.path, line=finding.line)
        return
    fix = "shorten the entry" if is_of_line else "forget what is out of date"
    if budget.raised_under:
        fix += f", or raise the limit under {budget.raised_under} in {CONFIG_PATH}"
    plan.report(finding.code, finding.message, path=budget.path, line=finding.line, fix=fix)
