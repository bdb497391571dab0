"""What a gc leaves to a person: files that it cannot read, entries that cannot age, and files that stay too full."""

import re

from memgit.engine.plan import Plan
from memgit.errors import RefusedError
from memgit.formats.blocks import Dialect
from memgit.formats.document import Document
from memgit.formats.entries import is_protected, read_stamp
from memgit.messages import counted, quoted
from memgit.model import Entry
from memgit.patterns import lazy_pattern
from memgit.remedies import Command, Remedy
from memgit.store.budgets import Budget
from memgit.store.layouts import CONFIG_PATH, Force
from memgit.upkeep.ages import read_age
from memgit.upkeep.gc.capacity import is_full, protected_floor, target_of
from memgit.upkeep.removal import holds_others
from memgit.upkeep.settings import GcSettings

_MAX_NAMED = 5
_CONFLICT_MARKERS = lazy_pattern(r"^<{7} .*^={7}$.*^>{7} ", re.MULTILINE | re.DOTALL)
# Bytes that cannot be decoded are kept as surrogates.
_UNDECODED = lazy_pattern("[\ud800-\udfff]")


def require_readable(document: Document) -> None:
    """Raise `RefusedError` if the file cannot be read as entries at all. No repair is attempted."""
    text = document.text.replace("\r\n", "\n")
    codec = document.encoding.codec
    is_delimited = document.dialect is Dialect.DELIMITED
    fix: str = Remedy("repair it, or find a good version with ", Command("git", "log", "--", document.path))
    if "\0" in text or (is_delimited and _UNDECODED.search(text)):
        problem = "it is not text"
    elif is_delimited and codec != "utf-8":
        problem = "it is not UTF-8"
        # Not a `Command`, which is for programs that take `-C`. The codec is one of our own few names.
        fix = f"if it is {codec}, convert it with `iconv -f {codec} -t utf-8`"
    elif is_delimited and ("\r§" in text or "§\r" in text):
        problem = "some of its lines end in CR alone"
        fix = "save it with LF line endings"
    elif _CONFLICT_MARKERS.search(text):
        problem = "it holds the markers of a merge conflict"
    elif is_delimited and text.strip() and not text.replace("§", "").strip():
        problem = "it holds only separators"
    else:
        return
    raise RefusedError("malformed", f"{document.path} cannot be read as entries: {problem}; nothing changed", fix)


def report_ageless(plan: Plan, document: Document) -> None:
    """Name the entries that cannot be aged, or count them if they are many or the file uses no categories."""
    entries = document.entries
    has_categories = any(read_stamp(entry.text).category for entry in entries)
    if document.dialect.is_markdown and not has_categories:
        return
    ageless = [entry for entry in entries if _lacks_age(plan, entry)]
    if not ageless:
        return
    if len(ageless) > _MAX_NAMED or not has_categories:
        message = f"no [date][category] at the start of {len(ageless)} of {counted(len(entries), 'entry')}"
        plan.report("unparseable", f"{message}, so those never expire", level="note", path=document.path)
        return
    for entry in ageless:
        message = f"{quoted(entry.text)} {_why_ageless(entry)}, so it never expires"
        plan.report("unparseable", message, level="note", path=entry.path, line=entry.line)


def report_budget(plan: Plan, budget: Budget, settings: GcSettings) -> None:
    """Report a file that is over its target as a warning, and one at its limit as an error."""
    target = target_of(budget, settings)
    is_over_target = budget.force is Force.REFUSES and budget.used > target
    state = f"{budget} ({budget.origin})"
    fix: str = "shorten or forget some entries, or raise the limit"
    if is_over_target:
        state += f", and the target is {target:,}, to leave room for new entries"
        floor = protected_floor(plan, budget)
        if budget.is_assumed:
            state += "; nothing is evicted against a limit that is only assumed"
            fix = f"set the real limit under [budget] in {CONFIG_PATH}"
        elif floor > target:
            message = f"the protected floor of {floor:,} {budget.unit} exceeds the target of {target:,}"
            hint = "that is the size of its [rule] and [meta] entries, which stay; shorten them, or raise the limit"
            plan.report("protected-floor", message, path=budget.path, fix=hint)
        elif _has_question_about(plan, budget.path):
            fix = Remedy("choose what may go with ", Command("memgit", "gc", "--judge", "ask"), ", or raise the limit")

    if is_full(budget):
        plan.report("over-limit", f"at or over the limit: {state}", level="error", path=budget.path, fix=fix)
    elif is_over_target:
        plan.report("over-target", f"still over the target: {state}", path=budget.path, fix=fix)


def _lacks_age(plan: Plan, entry: Entry) -> bool:
    # A protected entry needs no age, but those that it holds would.
    if is_protected(entry):
        return holds_others(entry)
    return read_age(entry, plan.today) is None


def _why_ageless(entry: Entry) -> str:
    if holds_others(entry):
        return "holds other entries"
    if read_stamp(entry.text).day:
        return "has no known category"
    return "has no date"


def _has_question_about(plan: Plan, path: str) -> bool:
    return any(question.evidence.get("file") == path for question in plan.questions.values())
