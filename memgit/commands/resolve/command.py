"""`resolve`: which conflicts a user named, and which side they chose."""

from collections.abc import Sequence
from dataclasses import dataclass

from memgit.commands.coverage import find_no_memory
from memgit.commands.naming import Namer, find_past_place, follow_place, select_to_change
from memgit.commands.resolve.conflicts import Conflict, can_remove, find_conflicts, mark_compatible, plan_settlements
from memgit.commands.resolve.examining import examiner_for, weigher_for
from memgit.commands.tracing import Tracer
from memgit.engine.judging import Judging, run_judged
from memgit.engine.pipeline import run_job
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.errors import RefusedError, UsageError
from memgit.formats.entries import is_protected
from memgit.model import Entry, Result
from memgit.remedies import Command, Remedy
from memgit.store.layouts import LISTED_ROLES
from memgit.store.pairs import Pair, assess_entries
from memgit.store.selection import match_entries
from memgit.store.snapshot import Snapshot
from memgit.text.relations import Assessment, Relation
from memgit.text.subjects import FORMER_VALUE


@dataclass(frozen=True)
class ResolveResult(Result):
    conflicts: tuple[Conflict, ...]


def resolve(
    workspace: Workspace,
    first: str | None,
    second: str | None,
    keep: Sequence[str],
    compatible: bool,
    judging: Judging | None,
    dry_run: bool,
) -> ResolveResult:
    named = [query for query in (first, second) if query is not None]
    if len(named) == 1:
        raise UsageError("usage", "name two entries, or none", "see `memgit resolve --help`")
    if compatible:
        return _keep_both(workspace, named, keep, dry_run)
    examiner = examiner_for(workspace)

    def job(plan: Plan) -> list[Conflict]:
        pairs = (
            [_named_pair(workspace, plan, *named)]
            if named
            else find_conflicts(plan.snapshot, workspace.index(plan.snapshot.layout), LISTED_ROLES)
        )
        plan.findings += find_no_memory(workspace, plan.snapshot)
        kept = [_find_kept_side(workspace, plan, pairs, query) for query in keep]
        if kept:
            pairs = [pair for pair in pairs if pair.first in kept or pair.second in kept]
            _refuse_bad_choice(workspace, plan, pairs, kept)
        return plan_settlements(plan, pairs, examiner, kept, weigher_for(workspace, plan.start) if pairs else None)

    outcome = run_judged(workspace, job, judging, dry_run)
    return outcome.extended(ResolveResult, conflicts=tuple(outcome.value))


def _keep_both(workspace: Workspace, named: Sequence[str], keep: Sequence[str], dry_run: bool) -> ResolveResult:
    if not named:
        raise UsageError("usage", "--compatible needs the two entries", "as in `memgit resolve A B --compatible`")
    if keep:
        raise UsageError("usage", "--compatible keeps both entries, and --keep only one", "give one of them")

    def job(plan: Plan) -> None:
        mark_compatible(plan, _named_pair(workspace, plan, *named))

    return run_job(workspace, job, dry_run=dry_run).extended(ResolveResult, conflicts=())


def _named_pair(workspace: Workspace, plan: Plan, first_query: str, second_query: str) -> Pair:
    """Two entries that a user names are a conflict, even if they do not look like one."""
    first = _select_side(workspace, plan.snapshot, first_query)
    second = _select_side(workspace, plan.snapshot, second_query)
    if first == second:
        raise UsageError("same-entry", f"both name {first.id}; nothing changed", "name the two sides of the conflict")
    plan.named.update((first.path, second.path))
    assessment = assess_entries(first, second)
    if assessment.relation is not Relation.CONFLICT:
        assessment = Assessment(Relation.CONFLICT)
    return Pair(first, second, assessment)


def _select_side(workspace: Workspace, snapshot: Snapshot, query: str) -> Entry:
    """A side that has won another conflict since, and gained a note of the old value, still makes the same claim."""
    place = find_past_place(workspace, snapshot, query)
    successor = place and follow_place(Tracer.at(workspace, snapshot=snapshot), place).entry
    if place and successor and _claim_of(successor) == _claim_of(place.selection.entry):
        return successor
    return select_to_change(workspace, snapshot, query).entry


def _claim_of(entry: Entry) -> str:
    return FORMER_VALUE.sub("", entry.text).removesuffix(".")


def _find_kept_side(workspace: Workspace, plan: Plan, pairs: Sequence[Pair], query: str) -> Entry:
    """A piece of text need only be unique among the sides."""
    sides = []
    for pair in pairs:
        sides += [pair.first, pair.second]
    sides = list(dict.fromkeys(sides))

    matches = match_entries(sides, query.strip()) if query.strip() else []
    entry = matches[0] if len(matches) == 1 else _select_side(workspace, plan.snapshot, query)
    if entry not in sides:
        hint = "name the pair too, as in `memgit resolve A B --keep A`"
        raise RefusedError("no-conflict", f"{entry.id} is not a side of any conflict here; nothing changed", hint)
    return entry


def _refuse_bad_choice(workspace: Workspace, plan: Plan, pairs: Sequence[Pair], kept: Sequence[Entry]) -> None:
    for pair in pairs:
        if pair.first in kept and pair.second in kept:
            message = f"{pair.first.id} and {pair.second.id} are the two sides of one conflict; nothing changed"
            raise UsageError("usage", message, "keep one of them")
        loser = pair.second if pair.first in kept else pair.first
        if plan.snapshot.is_instructions(loser.path) and loser.path not in plan.named:
            name_of = Namer(workspace, plan.snapshot)
            winner = name_of(pair.first if pair.first in kept else pair.second)
            command = Command("memgit", "resolve", winner, name_of(loser), "--keep", winner)
            message = f"the other side is in {loser.path}, which changes only when it is named; nothing changed"
            raise RefusedError("not-named", message, Remedy("name both sides, as in ", command))
        if not can_remove(plan, loser):
            raise _cannot_remove(workspace, plan, loser)


def _cannot_remove(workspace: Workspace, plan: Plan, loser: Entry) -> RefusedError:
    if is_protected(loser):
        forget = Command("memgit", "forget", Namer(workspace, plan.snapshot)(loser), "--protected")
        why, hint = "is protected", Remedy("to remove it all the same, run ", forget)
    elif loser.path in plan.held:
        why, hint = "is in a file whose edits cannot be committed", Remedy("`memgit status` says why")
    else:
        why, hint = "is in a read-only file", Remedy(f"take it out of {loser.path} yourself")
    return RefusedError("protected", f"{loser.id} {why}; nothing changed", hint)
