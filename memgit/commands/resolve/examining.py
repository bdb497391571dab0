"""What history says of the two sides of a conflict, for `resolve`, `flush` and `report`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain

from memgit.commands.naming import Namer
from memgit.commands.resolve.conflicts import PairExaminer, Weigher
from memgit.commands.tracing import Tracer
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.history.index.writes import EntryKey
from memgit.history.later import Logs, with_later_evidence
from memgit.history.lineage import TracedChange
from memgit.history.provenance import Origin, last_wording
from memgit.history.weighing import Background, Side, examine
from memgit.model import Entry
from memgit.progress import counting
from memgit.store.snapshot import Snapshot

# The `order` of a committed entry is the rank of its commit.
_UNCOMMITTED = 1 << 64
_PLANNED = _UNCOMMITTED + 1


def examiner_for(workspace: Workspace) -> PairExaminer:
    return _HistoryExaminer(workspace)


def weigher_for(workspace: Workspace, snapshot: Snapshot) -> Weigher | None:
    """Return what weighs the store's conversations, if it has any. `flush` and `sync` go by the logs alone."""
    if not workspace.turns(snapshot).has():
        return None
    from memgit.commands.resolve.conversations import TurnWeigher

    return TurnWeigher(Tracer.at(workspace, snapshot=snapshot), workspace.repo)


class _HistoryExaminer:
    """Remembers what history told it, since a judged job plans several times."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._backgrounds: dict[tuple[str | None, EntryKey], Background] = {}

    def __call__(self, plan: Plan, pairs: Sequence[tuple[Entry, Entry]]) -> list[tuple[Side, Side]]:
        if not pairs:
            return []
        tracer = Tracer.at(self._workspace, snapshot=plan.start)
        planned_sources = _sources_of_planned_entries(plan)
        name_of = Namer(self._workspace, plan.snapshot)
        look_up = cache(partial(self._workspace.sources.evidence, plan.snapshot))

        def is_planned(entry: Entry) -> bool:
            # A fact from a log has no line yet.
            return entry.id in planned_sources or not entry.line

        def examine_side(entry: Entry, rival: Entry) -> Side:
            if is_planned(entry):
                sources = planned_sources.get(entry.id, ())
                background = Background(sources, written=plan.today, order=_PLANNED)
            else:
                background = self._backgrounds[_key(tracer, entry)]
            side = examine(entry, rival, background, look_up, tracer.library.index)
            return replace(side, name=name_of(entry))

        self._learn_backgrounds(tracer, [entry for entry in chain.from_iterable(pairs) if not is_planned(entry)])
        logs = Logs.of(tracer.library)
        examined = []
        for first, second in counting("examining", pairs):
            sides = (examine_side(first, second), examine_side(second, first))
            examined.append(with_later_evidence(*sides, [logs]))
        return examined

    def _learn_backgrounds(self, tracer: Tracer, entries: Sequence[Entry]) -> None:
        """Trace the entries that are not known yet, all in one walk."""
        by_key = {_key(tracer, entry): entry for entry in entries}
        unknown = [entry for key, entry in by_key.items() if key not in self._backgrounds]
        traced = list(zip(unknown, tracer.histories(unknown), strict=True))
        # These are sure to need an inferred origin, and finding them together is quicker.
        unsourced = [(entry, history) for entry, history in traced if not tracer.recorded_refs(entry, history)]
        inferred = dict(zip((entry for entry, _ in unsourced), tracer.origins.infer(unsourced), strict=True))
        for entry, history in traced:
            self._backgrounds[_key(tracer, entry)] = _background_of(entry, history, tracer, inferred.get(entry))


def _key(tracer: Tracer, entry: Entry) -> tuple[str | None, EntryKey]:
    return tracer.commit, EntryKey.of(entry)


def _sources_of_planned_entries(plan: Plan) -> dict[str, Sequence[str]]:
    """Map the id of each entry that the plan writes to its step's sources. One that only moves keeps its history."""
    sources: dict[str, Sequence[str]] = {}
    for step in plan.steps:
        if step.op != "move":
            sources.update(dict.fromkeys(step.entries, step.sources))
    return sources


def _background_of(
    entry: Entry, history: Sequence[TracedChange], tracer: Tracer, inferred: Sequence[Origin] | None
) -> Background:
    @cache
    def infer_refs() -> list[str]:
        origins = tracer.infer(entry, history) if inferred is None else inferred
        return [origin.ref for origin in origins]

    refs = tracer.recorded_refs(entry, history)
    wording = last_wording(history)
    if wording is None or wording.commit is None:
        return Background(refs, infer_refs, written=tracer.today, order=_UNCOMMITTED)
    return Background(refs, infer_refs, written=wording.commit.day, order=wording.rank)
