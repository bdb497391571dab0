"""What history says of the two sides of a conflict, for `resolve`, `flush` and `report`."""

from collections.abc import Sequence
from functools import cache, partial

from memgit.commands.resolve.conflicts import Examiner
from memgit.commands.tracing import Tracer
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.history.lineage import Event
from memgit.history.provenance import recorded_refs
from memgit.history.weighing import Background, Side, examine
from memgit.model import Entry
from memgit.progress import counting


def examiner_for(workspace: Workspace) -> Examiner:
    """Return an examiner that remembers what history told it, since a judged job plans several times."""
    known: dict[tuple[str | None, str, str], Background] = {}

    def examiner(plan: Plan, pairs: Sequence[tuple[Entry, Entry]]) -> list[tuple[Side, Side]]:
        if not pairs:
            return []
        tracer = Tracer.at(workspace, snapshot=plan.start)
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
        wordings = (e for e in events if not e.delta.old or e.delta.old.id != e.delta.entry.id)
        written = next(wordings, None)
        infer = cache(partial(_inferred_refs, tracer, entry, events))
        day = written.commit.day if written and written.commit else tracer.today
        backgrounds.append(Background(recorded_refs(entry, events), infer, day, -written.depth if written else 0))
    return backgrounds


def _inferred_refs(tracer: Tracer, entry: Entry, events: Sequence[Event]) -> list[str]:
    return [origin.ref for origin in tracer.infer(entry, events)]
