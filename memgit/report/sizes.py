"""How much of its budgets each hot file has used, day by day.

It follows first parents, so the work of a branch counts on the day that it was merged.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from memgit.git.commits import BlobReader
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


def measure_sizes(snapshot: Snapshot, landings: Sequence[Landing], blobs: BlobReader | None, today: date) -> list[Size]:
    """Return a size for each budget of each file. Without `landings`, there need be no `blobs`."""
    blobs_by_path = _blobs_by_day(landings, today)
    sizes = []
    for path in snapshot.paths(*LOADED_ROLES):
        past_budgets = {}
        if blobs:
            blobs.read_ahead(blobs_by_path[path].values())
        for day, blob in blobs_by_path[path].items():
            content = blobs.read(blob) if blobs and blob else b""
            past_budgets[day] = measure_budgets(snapshot.with_files({path: content}), path)

        # Every version is measured under today's settings, so each has the same budgets in the same order.
        for position, budget in enumerate(measure_budgets(snapshot, path)):
            used_by_day = {day: budgets[position].used for day, budgets in past_budgets.items()}
            size = Size(
                path=path,
                unit=budget.unit,
                used=budget.used,
                limit=budget.limit,
                origin=budget.origin,
                advisory=budget.force is Force.ADVICE,
                not_loaded=budget.not_loaded,
                points=(*_days_of_change(used_by_day), SizeOnDay(today, budget.used)),
            )
            sizes.append(size)
    return sizes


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
