"""What a gc leaves for a person: entries that cannot age, and files that are still too full."""

from memgit.engine.plan import Plan
from memgit.formats.blocks import Dialect
from memgit.formats.document import Document
from memgit.formats.entries import read_stamp
from memgit.messages import counted, quoted
from memgit.model import Entry
from memgit.store.budgets import Budget
from memgit.store.layouts import CONFIG_PATH, Force
from memgit.upkeep.ages import holds_others, must_stay, read_age
from memgit.upkeep.gc.capacity import is_full, protected_floor, target_of
from memgit.upkeep.thresholds import GcSettings

_MAX_NAMED = 5


def report_ages(plan: Plan, document: Document) -> None:
    """Name the entries that cannot be aged, or count them if that is most of the file."""
    entries = document.entries
    ageless = [e for e in entries if read_age(e, plan.today) is None and (holds_others(e) or not must_stay(e))]
    is_stamped = any(read_stamp(entry.text).category for entry in entries)
    if not ageless or (document.dialect is Dialect.MARKDOWN and not is_stamped):
        return
    if len(ageless) > _MAX_NAMED or not is_stamped:
        message = f"no [date][category] to age by in {len(ageless)} of {counted(len(entries), 'entry')}"
        plan.report("unparseable", f"{message}; those never decay", level="note", path=document.path)
        return
    for entry in ageless:
        message = f"{quoted(entry.text)} {_why_ageless(entry)}, so it never decays"
        plan.report("unparseable", message, level="note", path=entry.path, line=entry.line)


def _why_ageless(entry: Entry) -> str:
    if holds_others(entry):
        return "holds other entries"
    return "has no known category" if read_stamp(entry.text).day else "has no date"


def report_budget(plan: Plan, budget: Budget, settings: GcSettings) -> None:
    path, target = budget.path, target_of(budget, settings)
    state = f"{budget} ({budget.origin})"
    fix = "shorten or forget some entries, or raise the limit"
    if budget.force is Force.REFUSES and budget.used > target:
        floor = protected_floor(plan, budget)
        state += f", and the target is {target:,}"
        if budget.is_assumed:
            state += "; nothing is evicted against a limit that is only assumed"
            fix = f"set the real limit under [budget] in {CONFIG_PATH}"
        elif floor > target:
            message = f"the protected floor of {floor:,} {budget.unit} exceeds the target of {target:,}"
            hint = "the rules have outgrown this file, so consider raising its limit"
            plan.report("protected-floor", message, path=path, fix=hint)
        elif any(question.evidence.get("file") == path for question in plan.questions.values()):
            fix = "let a judge make room, forget some entries, or raise the limit"
        if not is_full(budget):
            plan.report("over-target", f"still over the target: {state}", path=path, fix=fix)
    if is_full(budget):
        plan.report("over-limit", f"at or over the limit: {state}", level="error", path=path, fix=fix)
