"""`resolve`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

from memgit.api.judging import Judging, run_judged
from memgit.api.tracing import Tracer
from memgit.api.workspace import Workspace
from memgit.errors import RefusedError, UsageError
from memgit.history.lineage import Event
from memgit.history.provenance import recorded_refs
from memgit.jobs.conflicts import Conflict, Examiner, can_remove, find_conflicts, plan_settlements
from memgit.jobs.evidence import Background, Side, examine
from memgit.jobs.pairs import Pair, assess_entries
from memgit.jobs.selection import match_entries, select_entry
from memgit.meaning.relations import Assessment, Relation
from memgit.model import Entry, Result
from memgit.plan import Plan
from memgit.progress import counting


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
    if (first is None) != (second is None):
        raise UsageError("usage", "name two entries, or none", "see `memgit resolve --help`")
    examiner = examiner_for(workspace)

    def job(plan: Plan) -> list[Conflict]:
        pairs = (
            [_named_pair(plan, first, second)]
            if first is not None and second is not None
            else find_conflicts(plan.snapshot)
        )
        kept = [_kept(plan, pairs, query) for query in ([keep] if isinstance(keep, str) else keep)]
        if kept:
            pairs = [pair for pair in pairs if pair.first in kept or pair.second in kept]
            _check_choice(plan, pairs, kept)
        return plan_settlements(plan, pairs, examiner, kept)

    outcome = run_judged(workspace, job, judging, dry_run)
    return outcome.extended(ResolveResult, conflicts=tuple(outcome.value))


def examiner_for(workspace: Workspace) -> Examiner:
    """Return an examiner that remembers what history told it, since a judged job plans several times."""
    known: dict[tuple[str | None, str, str], Background] = {}

    def examiner(plan: Plan, pairs: Sequence[tuple[Entry, Entry]]) -> list[tuple[Side, Side]]:
        tracer = Tracer.at(workspace, snapshot=plan.start) if pairs else None
        if tracer is None:
            return []
        planned = {entry_id: step.sources for step in plan.steps for entry_id in step.entries if step.op != "move"}
        entries = {(tracer.commit, e.path, e.id): e for pair in pairs for e in pair if e.id not in planned and e.line}
        missing = {key: entry for key, entry in entries.items() if key not in known}
        known.update(zip(missing, _backgrounds(tracer, [*missing.values()]), strict=True))

        def side(entry: Entry, rival: Entry) -> Side:
            fresh = Background(planned.get(entry.id, ()), written=plan.today, order=1)
            background = fresh if entry.id in planned or not entry.line else known[tracer.commit, entry.path, entry.id]
            return examine(entry, rival, plan.snapshot, workspace.sources, background)

        return [(side(first, second), side(second, first)) for first, second in counting("examining", pairs)]

    return examiner


def _backgrounds(tracer: Tracer, entries: Sequence[Entry]) -> list[Background]:
    backgrounds = []
    for entry, events in zip(entries, tracer.events(entries), strict=True):
        written = next(
            (event for event in events if not event.delta.old or event.delta.old.id != event.delta.entry.id), None
        )
        infer = cache(partial(_inferred_refs, tracer, entry, events))
        day = written.commit.day if written and written.commit else tracer.today
        backgrounds.append(Background(recorded_refs(entry, events), infer, day, -written.depth if written else 0))
    return backgrounds


def _inferred_refs(tracer: Tracer, entry: Entry, events: Sequence[Event]) -> list[str]:
    return [origin.ref for origin in tracer.infer(entry, events)]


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
            raise UsageError("keep-both", message, "keep one of them")
        if not can_remove(plan, loser := second if first in kept else first):
            message = f"{loser.id} is protected, read-only or held back; nothing changed"
            raise RefusedError("protected", message, f"see `memgit forget {loser.id} --protected`")
