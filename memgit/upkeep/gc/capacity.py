"""Bringing a file with a hard limit down to its target.

What is cheapest to lose goes first: the ladder, its fallback, then project preferences, which only move. All
else needs a judge, unless the file would stay at its limit and the host would refuse its next write.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from memgit.engine.plan import Plan
from memgit.formats.entries import is_protected, read_entry, read_stamp
from memgit.formats.logs import slugify
from memgit.messages import quoted
from memgit.model import Answer, Entry
from memgit.store.budgets import Budget, cost_of, measure_budgets
from memgit.store.layouts import Force, Role, Unit
from memgit.store.snapshot import saved
from memgit.text.tokens import terms
from memgit.upkeep.ages import Age, holds_others, must_stay, read_age
from memgit.upkeep.gc.projects import plan_relocation, project_of
from memgit.upkeep.judge_memory import Kept
from memgit.upkeep.removal import gc_log, locate, plan_removal
from memgit.upkeep.thresholds import GcSettings
from memgit.upkeep.wording import MAX_SHOWN_CHARS, reworded, shown

_KEEP = {"keep": "It should stay as it is, or you are unsure."}
_SHORTEN = {
    "shorten": "Give one item whose `text` says exactly the same in fewer characters, with every number, name and "
    "condition, and without the leading date and category."
}
_QUESTIONS: Mapping[str, tuple[str, Mapping[str, str]]] = {
    "make-room": (
        "This entry's file is too full. Can the entry be shorter, or go? Answers are used only until there is room.",
        _KEEP | _SHORTEN | {"evict": "The agent can do without it, or can easily find it out again."},
    ),
    "preference": (
        "This preference's file is too full. A preference is never removed, but it can be shorter, or move.",
        _KEEP | _SHORTEN | {"move": "It concerns one project only. Give one item whose `text` is that project's name."},
    ),
    "shorten-rule": (
        "This file is at its limit, and is mostly rules, which are never removed. Can this one be shorter with the "
        "same force and meaning?",
        _KEEP | _SHORTEN,
    ),
}
_LAST_RESORT = ("tmp", "task", "fact", "rel")
_MIN_CAPTURED_SHARE = 0.8


def hard_budget(plan: Plan, path: str) -> Budget | None:
    return next((b for b in measure_budgets(plan.snapshot, path) if b.force is Force.REFUSES), None)


def is_full(budget: Budget) -> bool:
    if budget.force is Force.REFUSES:
        return budget.used >= budget.limit
    return budget.excess > 0 and budget.force is not Force.ADVICE and budget.unit != Unit.LINE_LENGTH


def target_of(budget: Budget, settings: GcSettings) -> int:
    return budget.limit * settings.target_percent // 100


def protected_floor(plan: Plan, budget: Budget) -> int:
    """Return the size that the file would have with only its `[rule]` and `[meta]` entries."""
    document = plan.snapshot.document(budget.path)
    bare = plan.snapshot.with_files(saved(document.without(e for e in document.entries if not is_protected(e))))
    return next(b.used for b in measure_budgets(bare, budget.path) if b.unit == budget.unit)


class Evictor:
    def __init__(self, plan: Plan, budget: Budget, settings: GcSettings) -> None:
        self._plan = plan
        self._path = budget.path
        self._budget = budget
        self._settings = settings
        self._target = target_of(budget, settings)
        self._kept = Kept(plan, "room")

    def make_room(self) -> None:
        """Evict nothing against a limit that is only assumed, or that could not be written down."""
        if self._budget.is_assumed or gc_log(self._plan) is None or self._used <= self._target:
            return
        for entry, reason in self._ladder():
            if self._used > self._target:
                plan_removal(self._plan, entry, "evict", reason)
        for entry, age in self._aged():
            if age.family == "pref" and self._used > self._target and (project := project_of(self._plan, entry)):
                plan_relocation(self._plan, entry, project)
        self._consult([entry for entry in self._entries if not must_stay(entry)], self._target)
        if protected_floor(self._plan, self._budget) > self._target:
            rules = [entry for entry in self._entries if is_protected(entry) and not holds_others(entry)]
            self._consult(rules, self._budget.limit - 1)
        self._get_under_limit()
        self._kept.save()

    @property
    def _used(self) -> int:
        return (hard_budget(self._plan, self._path) or self._budget).used

    @property
    def _entries(self) -> list[Entry]:
        """The longest first."""
        return sorted(self._plan.snapshot.document(self._path).entries, key=lambda entry: -len(entry.raw))

    def _aged(self) -> list[tuple[Entry, Age]]:
        return [(entry, age) for entry in self._entries if (age := read_age(entry, self._plan.today))]

    def _ladder(self) -> Iterator[tuple[Entry, str]]:
        """Each rung is read when it is reached, so it holds only what the earlier ones left."""
        settings = self._settings
        rungs = {"env": settings.evict_env_days, "proj": settings.evict_proj_days, "fact": settings.evict_fact_days}
        for family, days in rungs.items():
            old = [entry for entry, age in self._aged() if age.family == family and age.days > days]
            yield from ((entry, f"over the target; [{family}] older than {days} days") for entry in old)
        for family in ("env", "proj"):
            young = [entry for entry, age in self._aged() if age.family == family]
            young.sort(key=lambda entry: not self._is_captured(entry))
            yield from ((entry, f"over the target; [{family}] of any age") for entry in young)

    @cached_property
    def _passages(self) -> list[frozenset[str]]:
        snapshot = self._plan.snapshot
        paths = [path for path in snapshot.paths(Role.TOPIC, Role.SKILL) if path.lower().endswith(".md")]
        return [terms(passage) for path in paths for passage in snapshot.text(path).split("\n\n")]

    def _is_captured(self, entry: Entry) -> bool:
        """Whether a topic or a skill says much the same, so that the entry could be derived again."""
        own = terms(read_stamp(entry.text).body)
        return any(len(own & passage) >= _MIN_CAPTURED_SHARE * max(len(own), 1) for passage in self._passages)

    def _consult(self, entries: Sequence[Entry], goal: int) -> None:
        """Ask about all of `entries` at once. Then shorten and move before evicting, until the file is at `goal`."""
        if self._used <= goal:
            return
        asked = [e for e in entries if not self._kept.has(e, within_days=self._settings.ask_again_days)]
        answers = [(entry, answer) for entry in asked if (answer := self._ask(entry))]
        for entry, answer in sorted(answers, key=lambda pair: pair[1].choice == "evict"):
            current = locate(self._plan.snapshot, entry)
            if answer.choice == "keep":
                self._kept.add(entry)
            elif current and self._used > goal:
                self._follow(current, answer)

    def _ask(self, entry: Entry) -> Answer | None:
        is_preference = read_stamp(entry.text).family == "pref"
        kind = "shorten-rule" if is_protected(entry) else "preference" if is_preference else "make-room"
        # Nobody can say what an entry is worth, or put it more briefly, without seeing all of it.
        if len(entry.text) > MAX_SHOWN_CHARS:
            return None
        evidence = {"entries": [entry.id], "file": entry.path, "text": shown(entry.text)}
        return self._plan.ask(kind, *_QUESTIONS[kind], evidence)

    def _follow(self, entry: Entry, answer: Answer) -> None:
        plan = self._plan
        if answer.choice == "evict":
            plan_removal(plan, entry, "evict", "over the target", is_judged=True)
        elif answer.choice == "move":
            project = slugify(answer.items[0].text) if answer.items else ""
            if project and f"-{project}-" in f"-{slugify(read_stamp(entry.text).body)}-":
                plan_relocation(plan, entry, project, is_judged=True)
            else:
                plan.report("answer-rejected", f"{entry.id} does not name the judge's project", path=entry.path)
        elif raw := reworded(plan, answer, entry, [entry]):
            plan.add(
                "edit",
                f"shorten {quoted(read_stamp(entry.text).body)}",
                saved(plan.snapshot.document(entry.path).replaced({entry: raw})),
                entries=[read_entry(raw, entry.kind)[0]],
                replaces=[entry.id],
                trailers=plan.judged,
                waives=["protected-removed"] if is_protected(entry) else [],
            )

    def _get_under_limit(self) -> None:
        """Evict other dated entries, the oldest of a category first, but only if that will be enough."""
        limit = self._budget.limit
        spare = [(entry, age) for entry, age in self._aged() if age.family in _LAST_RESORT]
        if self._used - sum(cost_of(entry, self._budget.unit) for entry, _ in spare) >= limit:
            return
        for entry, _ in sorted(spare, key=lambda pair: (_LAST_RESORT.index(pair[1].family), -pair[1].days)):
            if self._used >= limit:
                plan_removal(self._plan, entry, "evict", "at the limit")
