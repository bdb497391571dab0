"""`resolve`: which conflicts a user named, and which side they chose."""

from collections.abc import Sequence
from dataclasses import dataclass

from memgit.commands.resolve.conflicts import Conflict, can_remove, find_conflicts, plan_settlements
from memgit.commands.resolve.examining import examiner_for
from memgit.engine.judging import Judging, run_judged
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.errors import RefusedError, UsageError
from memgit.model import Entry, Result
from memgit.remedies import Command, Remedy
from memgit.store.pairs import Pair, assess_entries
from memgit.store.selection import match_entries, select_entry
from memgit.text.relations import Assessment, Relation


@dataclass(frozen=True)
class ResolveResult(Result):
    conflicts: tuple[Conflict, ...]


def resolve(
    workspace: Workspace,
    first: str | None,
    second: str | None,
    keep: Sequence[str],
    judging: Judging | None,
    dry_run: bool,
) -> ResolveResult:
    named = [query for query in (first, second) if query is not None]
    if len(named) == 1:
        raise UsageError("usage", "name two entries, or none", "see `memgit resolve --help`")
    examiner = examiner_for(workspace)

    def job(plan: Plan) -> list[Conflict]:
        pairs = [_named_pair(plan, *named)] if named else find_conflicts(plan.snapshot)
        kept = [_kept(plan, pairs, query) for query in keep]
        if kept:
            pairs = [pair for pair in pairs if pair.first in kept or pair.second in kept]
            _check_choice(plan, pairs, kept)
        return plan_settlements(plan, pairs, examiner, kept)

    outcome = run_judged(workspace, job, judging, dry_run)
    return outcome.extended(ResolveResult, conflicts=tuple(outcome.value))


def _named_pair(plan: Plan, first: str, second: str) -> Pair:
    one, other = (select_entry(plan.snapshot, query).entry for query in (first, second))
    if one == other:
        raise UsageError("same-entry", f"both name {one.id}; nothing changed", "name the two sides of the conflict")
    found = assess_entries(one, other)
    return Pair(one, other, found if found.relation is Relation.CONFLICT else Assessment(Relation.CONFLICT))


def _kept(plan: Plan, pairs: Sequence[Pair], query: str) -> Entry:
    """A piece of text need only be unique among the sides."""
    sides = list(dict.fromkeys(entry for pair in pairs for entry in pair[:2]))
    matches = match_entries(sides, query.strip()) if query.strip() else []
    entry = matches[0] if len(matches) == 1 else select_entry(plan.snapshot, query).entry
    if entry not in sides:
        hint = "name the pair too, as in `memgit resolve A B --keep A`"
        raise RefusedError("no-conflict", f"{entry.id} is not a side of any conflict here; nothing changed", hint)
    return entry


def _check_choice(plan: Plan, pairs: Sequence[Pair], kept: Sequence[Entry]) -> None:
    for first, second, _ in pairs:
        if first in kept and second in kept:
            message = f"{first.id} and {second.id} are the two sides of one conflict; nothing changed"
            raise UsageError("usage", message, "keep one of them")
        if not can_remove(plan, loser := second if first in kept else first):
            message = f"{loser.id} is protected, read-only or held back; nothing changed"
            hint = Remedy("see ", Command("memgit", "forget", loser.id, "--protected"))
            raise RefusedError("protected", message, hint)
