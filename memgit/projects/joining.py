"""Making one result of the answers of several stores."""

import heapq
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from operator import itemgetter
from typing import TYPE_CHECKING, Any, TypeVar

from memgit.commands.coverage import NO_MEMORY, NOT_CHECKED
from memgit.model import Finding
from memgit.projects.nearby import NearbyStore
from memgit.remedies import Command, Remedy, for_folder

if TYPE_CHECKING:
    from memgit.commands.check.command import CheckResult
    from memgit.commands.resolve.command import ResolveResult

T = TypeVar("T")
Key = TypeVar("Key")

_RESULT_LISTS = (
    "entries",
    "results",
    "commits",
    "sections",
    "conflicts",
    "budgets",
    "questions",
    "findings",
    "waiting",
)
_RANKED_BY = {"results": "score", "commits": "date"}


def take_best(lists: Mapping[Key, Sequence[T]], rank: Callable[[T], Any], limit: int) -> dict[Key, list[T]]:
    """Keep the best `limit` of all, or all for 0. Each list keeps its order, and that of the very best comes first."""
    labelled = [[(rank(one), key, one) for one in listed] for key, listed in lists.items()]
    best: dict[Key, list[T]] = {}
    for _, key, one in islice(heapq.merge(*labelled, key=itemgetter(0), reverse=True), limit or None):
        best.setdefault(key, []).append(one)
    return best | {key: [] for key in lists if key not in best}


def without_no_memory(result: T) -> T:
    """Return a result as it would be had its store not said that it is empty."""
    described: Any = result
    findings = getattr(described, "findings", ())
    kept = tuple(finding for finding in findings if finding.code != NO_MEMORY)
    if len(kept) == len(findings):
        return result
    changes: dict[str, Any] = {"findings": kept}
    # An empty store has no entries, so only its findings can count against it.
    if hasattr(described, "ok"):
        changes["ok"] = all(finding.level != "error" for finding in kept)
    cleared: T = replace(described, **changes)
    return cleared


def noting_unchecked(result: "CheckResult", unchecked: Sequence[NearbyStore]) -> "CheckResult":
    """Where `check` found no memory and the project has some outside the repository, say that instead."""
    cleared = without_no_memory(result)
    holders = [store for store in unchecked if store.has_memory]
    if cleared is result or not holders:
        return result
    findings = list(cleared.findings)
    for store in holders:
        message = f"nothing was checked, since the memory in {store.root} is no part of this repository"
        fix = for_folder(Remedy(Command("memgit", "check"), " checks it"), store.root)
        findings.append(Finding(NOT_CHECKED, "warning", None, None, message, fix))
    return replace(cleared, findings=tuple(findings))


def only_listing(planned: "ResolveResult") -> "ResolveResult":
    """Turn a dry run of `resolve` into a list of conflicts that are all still open."""
    conflicts = tuple(replace(conflict, settled=False) for conflict in planned.conflicts)
    return replace(planned, conflicts=conflicts, changes=(), questions=(), captured=None)


def join_json(documents: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """Join the JSON of each store, by its root, into one object of the same shape.

    Each result gains a `store`. Totals cover all stores, any other key is the first's, and `stores` has each one's own.
    """
    joined: dict[str, Any] = {}
    stores = []
    for root, document in documents.items():
        own = {"store": root}
        # A writer's `changes` are the commits of its own store, while a review's are results like any other.
        lists = _RESULT_LISTS if "run" in document else (*_RESULT_LISTS, "changes")
        for key, value in document.items():
            if key in lists and isinstance(value, list):
                value = [{**result, "store": root} for result in value]
            else:
                own[key] = value
            joined[key] = _join(key, joined[key], value, is_total=key in lists) if key in joined else value
        stores.append(own)
    return {**joined, "stores": stores}


def _join(key: str, earlier: Any, later: Any, *, is_total: bool) -> Any:
    if key in _RANKED_BY:
        return list(heapq.merge(earlier, later, key=itemgetter(_RANKED_BY[key]), reverse=True))
    # In a status, `entries` is a count.
    if is_total or key == "seen":
        return earlier + later
    if key in ("counts", "verdicts", "review"):
        total = Counter(earlier)
        total.update(later)
        return dict(total)
    if key == "ok":
        return earlier and later
    return earlier
