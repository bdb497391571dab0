"""The nine steps of a gc, in order, and what it has to report."""

import re
from collections import Counter
from dataclasses import dataclass

from memgit.budgets import Budget, measure_budgets
from memgit.errors import RefusedError
from memgit.facts import Facts
from memgit.formats.blocks import Dialect
from memgit.formats.document import Document
from memgit.formats.entries import read_stamp
from memgit.jobs.ages import holds_others, must_stay, read_age
from memgit.jobs.decay import plan_decay
from memgit.jobs.duplicates import plan_merges
from memgit.jobs.gc.capacity import Evictor, hard_budget, protected_floor, target_of
from memgit.jobs.gc.queue import Resolves, plan_drain
from memgit.jobs.gc.retention import due_transcripts, plan_pruning
from memgit.jobs.gc.themes import plan_themes
from memgit.jobs.removal import logged, refuse_judged_loss, writable_files
from memgit.jobs.thresholds import GcSettings, gc_settings
from memgit.jobs.trimming import LastChanged, Trimmer
from memgit.layouts import CONFIG_PATH, Force, Role, Unit
from memgit.model import Entry, counted
from memgit.patterns import lazy_pattern
from memgit.plan import Plan, quoted

_CONFLICT = lazy_pattern(r"^<{7} .*^={7}$.*^>{7} ", re.MULTILINE | re.DOTALL)
_MAX_NAMED = 5


@dataclass(frozen=True)
class Collected:
    """The fields that `GcResult` adds to a writer's result."""

    removed: int
    relocated: int
    drained: int
    consolidated: int
    themes_added: tuple[str, ...]
    episodes_pruned: tuple[str, ...]
    transcripts_pruned: tuple[str, ...]
    budgets: tuple[Budget, ...]
    over_limit: tuple[str, ...]


def plan_gc(plan: Plan, facts: Facts, resolves: Resolves, last_changed: LastChanged) -> Collected:
    settings = gc_settings(plan.snapshot)
    hot = plan.snapshot.paths(Role.HOT)
    for path in hot:
        _require_readable(plan.snapshot.document(path))
    removed = len(plan_decay(plan, facts.is_missing))
    drained = plan_drain(plan, resolves)
    consolidated = len(plan_merges(plan))
    themes = plan_themes(plan, settings, facts)
    episodes = plan_pruning(plan, settings, facts)
    transcripts = due_transcripts(plan, settings, facts)
    for path in writable_files(plan):
        _make_room(plan, path, settings, last_changed)
    refuse_judged_loss(plan)

    _drop_moot_questions(plan)
    entry_ops = Counter(step.op for step in plan.steps for _ in step.entries)
    removed += entry_ops["evict"]
    if plan.steps or transcripts:
        counts = f"removed={removed} drained={drained} consolidated={consolidated} themes_added={len(themes)}"
        summary = f"memory-gc {counts} files_pruned={len(episodes) + len(transcripts)}"
        plan.add("note", "log the gc", logged(plan, summary))
    hot = plan.snapshot.paths(Role.HOT)
    budgets = [b for path in hot for b in measure_budgets(plan.snapshot, path) if b.force is not Force.ADVICE]
    for path in hot:
        _report_ages(plan, plan.snapshot.document(path))
    for budget in budgets:
        _report_budget(plan, budget, settings)
    return Collected(
        removed,
        entry_ops["move"],
        drained,
        consolidated,
        tuple(themes),
        tuple(episodes),
        tuple(transcripts),
        tuple(budgets),
        tuple(dict.fromkeys(budget.path for budget in budgets if _is_full(budget))),
    )


def _require_readable(document: Document) -> None:
    text = document.text.replace("\r\n", "\n")
    is_delimited = document.dialect is Dialect.DELIMITED
    fix = f"repair it, or find a good version with `git log -- {document.path}`"
    if "\0" in text or (is_delimited and re.search("[\ud800-\udfff]", text)):
        problem = "it is not text"
    elif is_delimited and (codec := document.encoding.codec) != "utf-8":
        problem, fix = "it is not UTF-8", f"if it is {codec}, convert it with `iconv -f {codec} -t utf-8`"
    elif is_delimited and re.search("\r§|§\r", text):
        problem, fix = "some of its lines end in CR alone", "save it with LF line endings"
    elif _CONFLICT.search(text):
        problem = "it holds the markers of a merge conflict"
    elif is_delimited and text.strip() and not text.replace("§", "").strip():
        problem = "it holds only separators"
    else:
        return
    raise RefusedError("malformed", f"{document.path} cannot be read as entries: {problem}; nothing changed", fix)


def _make_room(plan: Plan, path: str, settings: GcSettings, last_changed: LastChanged) -> None:
    """A host with a hard limit needs room for its next write. Any other file only has to fit, as after a flush."""
    if budget := hard_budget(plan, path):
        Evictor(plan, budget, settings).make_room()
    elif any(map(_is_full, measure_budgets(plan.snapshot, path))):
        trimmer = Trimmer(plan, path, last_changed)
        trimmer.overflow(for_budget=True)
        trimmer.shorten()


def _is_full(budget: Budget) -> bool:
    if budget.force is Force.REFUSES:
        return budget.used >= budget.limit
    return budget.excess > 0 and budget.force is not Force.ADVICE and budget.unit != Unit.LINE_LENGTH


def _drop_moot_questions(plan: Plan) -> None:
    """Nobody needs to review an entry that a later step took out."""
    present = {entry.id for entry in plan.snapshot.entries(Role.HOT)}
    plan.questions = {key: q for key, q in plan.questions.items() if present.issuperset(q.evidence.get("entries", ()))}


def _report_ages(plan: Plan, document: Document) -> None:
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


def _report_budget(plan: Plan, budget: Budget, settings: GcSettings) -> None:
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
        if not _is_full(budget):
            plan.report("over-target", f"still over the target: {state}", path=path, fix=fix)
    if _is_full(budget):
        plan.report("over-limit", f"at or over the limit: {state}", level="error", path=path, fix=fix)
