"""How much of its budgets each hot file has used, day by day."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from memgit.report.mainline import Landing
from memgit.store.budgets import measure_budgets
from memgit.store.layouts import Force, Role
from memgit.store.snapshot import Snapshot


class Point(NamedTuple):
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
    points: tuple[Point, ...]


def measure_sizes(
    snapshot: Snapshot, landings: Sequence[Landing], read_blob: Callable[[str], bytes], today: date
) -> list[Size]:
    sizes = []
    versions = _last_versions(landings, today)
    for path in snapshot.paths(Role.HOT):
        past = {
            day: [b.used for b in measure_budgets(snapshot.with_files({path: read_blob(blob) if blob else b""}), path)]
            for day, blob in versions[path].items()
        }
        for n, budget in enumerate(measure_budgets(snapshot, path)):
            points: list[Point] = []
            for day, used in past.items():
                if not points or points[-1].used != used[n]:
                    points.append(Point(day, used[n]))
            points.append(Point(today, budget.used))
            facts = (budget.used, budget.limit, budget.origin, budget.force is Force.ADVICE, budget.not_loaded)
            sizes.append(Size(path, budget.unit, *facts, tuple(points)))
    return sizes


def _last_versions(landings: Sequence[Landing], today: date) -> dict[str, dict[date, str | None]]:
    """Map each path to its blob at the end of each day before `today` on which it changed, in order."""
    versions: dict[str, dict[date, str | None]] = defaultdict(dict)
    dated, day = [], today
    # Clocks can be wrong, and no commit landed later than its child did.
    for commit, changes in reversed(landings):
        day = min(day, commit.landed)
        dated += [(day, change) for change in changes if day < today]
    for day, change in reversed(dated):
        versions[change.path][day] = change.new
    return versions
