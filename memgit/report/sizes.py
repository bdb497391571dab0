"""How much of its budgets each hot file has used, day by day.

It follows first parents, so the work of a branch counts on the day that it was merged.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from memgit.engine.workspace import Workspace
from memgit.history.timeline import Landing
from memgit.store.budgets import measure_budgets
from memgit.store.layouts import LOADED_ROLES, Force
from memgit.store.snapshot import Snapshot


class SizeOnDay(NamedTuple):
    """The size at the end of a day."""

    day: date
    used: int


@dataclass(frozen=True)
class Size:
    """One file against one of today's limits. `points` has the first day, each day the size changed, and today."""

    path: str
    unit: str
    used: int
    limit: int
    origin: str
    advisory: bool
    not_loaded: tuple[str, ...]
    points: tuple[SizeOnDay, ...]
    blocks_writes: bool = field(default=False, repr=False)
    """Whether the host is known to refuse a write past this limit."""


def measure_sizes(workspace: Workspace, snapshot: Snapshot, landings: Sequence[Landing]) -> list[Size]:
    """Return a size for each budget of each file."""
    today = workspace.today
    blobs_by_path = _blobs_by_day(landings, today)
    sizes = []
    for path in snapshot.paths(*LOADED_ROLES):
        budgets = measure_budgets(snapshot, path)
        past_sizes = _measure_past(workspace, snapshot, path, blobs_by_path[path]) if budgets else {}
        # Every version is measured under today's settings, so each has the same budgets in the same order.
        for position, budget in enumerate(budgets):
            used_by_day = {day: used[position] for day, used in past_sizes.items()}
            size = Size(
                path=path,
                unit=budget.unit,
                used=budget.used,
                limit=budget.limit,
                origin=budget.origin,
                advisory=budget.force is Force.ADVICE,
                not_loaded=budget.not_loaded,
                points=(*_days_of_change(used_by_day), SizeOnDay(today, budget.used)),
                blocks_writes=budget.force is Force.REFUSES and not budget.is_assumed,
            )
            sizes.append(size)
    return sizes


def _measure_past(
    workspace: Workspace, snapshot: Snapshot, path: str, blobs: Mapping[date, str | None]
) -> dict[date, list[int]]:
    """Return what the file used of each budget on each day. That takes a parse of each version, so it is remembered."""
    if not blobs:
        return {}

    def measure(blob: str, _how: str) -> list[int]:
        content = workspace.blobs.read(blob) if blob else b""
        return [budget.used for budget in measure_budgets(snapshot.with_files({path: content}), path)]

    workspace.blobs.read_ahead(blobs.values())
    how = repr((path, snapshot.rule(path), snapshot.layout.counts_hidden_text, snapshot.settings.budget))
    calls = [(blob or "", how) for blob in blobs.values()]
    return dict(zip(blobs, workspace.index(snapshot.layout).results_of("sizes", measure, calls), strict=True))


def _days_of_change(used_by_day: Mapping[date, int]) -> list[SizeOnDay]:
    points: list[SizeOnDay] = []
    for day, used in used_by_day.items():
        if not points or points[-1].used != used:
            points.append(SizeOnDay(day, used))
    return points


def _blobs_by_day(landings: Sequence[Landing], today: date) -> dict[str, dict[date, str | None]]:
    """Map each path to its blob at the end of each day before `today` on which it changed, in order."""
    newest_first = []
    day = today
    for commit, changes in reversed(landings):
        # Clocks can be wrong, and no commit landed later than its child did.
        day = min(day, commit.landed)
        if day < today:
            newest_first += [(day, change) for change in changes]

    blobs: dict[str, dict[date, str | None]] = defaultdict(dict)
    for day, change in reversed(newest_first):
        blobs[change.path][day] = change.new
    return blobs
