"""The nine steps of a gc, in order."""

import re
from collections import Counter
from dataclasses import dataclass

from memgit.engine.plan import Plan
from memgit.errors import RefusedError
from memgit.formats.blocks import Dialect
from memgit.formats.document import Document
from memgit.gate.review import Resolves
from memgit.patterns import lazy_pattern
from memgit.remedies import Command, Remedy
from memgit.store.budgets import Budget, measure_budgets
from memgit.store.layouts import Force, Role
from memgit.upkeep.decay import plan_decay
from memgit.upkeep.duplicates import plan_merges
from memgit.upkeep.gc.capacity import Evictor, hard_budget, is_full
from memgit.upkeep.gc.facts import Facts
from memgit.upkeep.gc.leftovers import report_ages, report_budget
from memgit.upkeep.gc.queue import plan_drain
from memgit.upkeep.gc.retention import due_transcripts, plan_pruning
from memgit.upkeep.gc.themes import plan_themes
from memgit.upkeep.removal import logged, writable_files
from memgit.upkeep.thresholds import GcSettings, gc_settings
from memgit.upkeep.trimming import LastChanged, Trimmer

_CONFLICT = lazy_pattern(r"^<{7} .*^={7}$.*^>{7} ", re.MULTILINE | re.DOTALL)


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
        report_ages(plan, plan.snapshot.document(path))
    for budget in budgets:
        report_budget(plan, budget, settings)
    return Collected(
        removed,
        entry_ops["move"],
        drained,
        consolidated,
        tuple(themes),
        tuple(episodes),
        tuple(transcripts),
        tuple(budgets),
        tuple(dict.fromkeys(budget.path for budget in budgets if is_full(budget))),
    )


def _require_readable(document: Document) -> None:
    text = document.text.replace("\r\n", "\n")
    is_delimited = document.dialect is Dialect.DELIMITED
    fix: str = Remedy("repair it, or find a good version with ", Command("git", "log", "--", document.path))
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
    elif any(map(is_full, measure_budgets(plan.snapshot, path))):
        trimmer = Trimmer(plan, path, last_changed)
        trimmer.overflow(for_budget=True)
        trimmer.shorten()


def _drop_moot_questions(plan: Plan) -> None:
    """Nobody needs to review an entry that a later step took out."""
    present = {entry.id for entry in plan.snapshot.entries(Role.HOT)}
    plan.questions = {key: q for key, q in plan.questions.items() if present.issuperset(q.evidence.get("entries", ()))}
