"""What is wrong with a store as it stands, and which of those faults a change brought."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from memgit.errors import RefusedError
from memgit.formats.refs import parse_ref
from memgit.gate import clutter, content, damage
from memgit.gate.broken_links import Pointer, Tree, find_unanswered
from memgit.gate.leaks import find_leaks
from memgit.gate.review import Fault, Resolves, Review, only_new
from memgit.model import Finding
from memgit.recall.consistency import find_recall_faults
from memgit.store.budgets import measure_budgets
from memgit.store.diff import DIFFED_ROLES
from memgit.store.layouts import Force, Role
from memgit.store.snapshot import Snapshot

COMMITTED_SECRET = "revoke it, then take it out; it stays in history until that is rewritten"


def find_new_faults(sides: Sequence[Review]) -> list[Finding]:
    """Return what a change brought, besides losses and secrets. In a merge that is what no parent has."""
    first, *others = map(_new_faults, sides)
    for other in others:
        places = {(finding.code, finding.path, finding.line) for finding in other}
        first = [finding for finding in first if (finding.code, finding.path, finding.line) in places]
    return first


def _new_faults(review: Review) -> list[Finding]:
    if not review.paths:
        return []
    rules = (content.check_sources, content.check_budgets, damage.check_conflict_markers, damage.check_retractions)
    found = [finding for rule in rules for finding in rule(review)]
    return [*found, *only_new(_clutter(review.after, review.paths), lambda: _clutter(review.before, review.paths))]


def find_new_pointers(review: Review, paths: Sequence[str], before: Tree, after: Tree) -> list[Pointer]:
    """Return the pointers in `paths` that lost their file, or that were written without one."""
    now = list(find_unanswered(review.after, paths, after))
    earlier = find_unanswered(review.before, {*paths, *review.paths}, before) if now else ()
    known = Counter(pointer.text for pointer in earlier)
    new = []
    for pointer in now:
        known[pointer.text] -= 1
        if known[pointer.text] < 0:
            new.append(pointer)
    return new


def find_all_faults(snapshot: Snapshot, resolves: Resolves) -> Iterator[Finding]:
    """Yield every fault that needs no earlier version to see, except dead pointers."""
    skipped = find_unreadable(snapshot, snapshot.paths(*Role))
    yield from skipped.values()
    paths = [path for path in snapshot.paths(*Role) if path not in skipped]
    for leak in find_leaks({path: snapshot.read(path) for path in paths}, tuple, snapshot.allowed_secrets()):
        yield replace(leak, fix=committed_secret_fix(leak))
    yield from find_excesses(snapshot)
    yield from _missing_sources(snapshot, resolves)
    yield from (fault.finding for fault in damage.find_conflicts(snapshot, paths))
    yield from (fault.finding for fault in damage.find_retracted_claims(snapshot, snapshot.entries()))
    yield from (fault.finding for fault in _clutter(snapshot, paths))


def find_unreadable(snapshot: Snapshot, paths: Sequence[str]) -> dict[str, Finding]:
    """A skill may carry a file too large to read, which must not keep the rest from being checked."""
    found = {}
    for path in paths:
        try:
            snapshot.read(path)
        except RefusedError as error:
            message = f"not checked, since {error.message.removesuffix('; nothing changed')}"
            found[path] = Finding(error.code, "warning", path, None, message, *error.hints[:1])
    return found


def find_excesses(snapshot: Snapshot) -> Iterator[Finding]:
    for path in snapshot.paths(Role.HOT):
        for budget in measure_budgets(snapshot, path):
            if budget.excess and budget.force is not Force.ADVICE:
                yield content.describe_excess(snapshot, budget, "warning")


def committed_secret_fix(leak: Finding) -> str:
    return f"{COMMITTED_SECRET}; {(leak.fix or '').partition('; ')[2]}"


def _missing_sources(snapshot: Snapshot, resolves: Resolves) -> Iterator[Finding]:
    @cache
    def is_missing(source: str) -> bool:
        ref = parse_ref(source)
        return ref is not None and resolves(snapshot, ref) is False

    for entry in snapshot.entries(*DIFFED_ROLES):
        yield from (content.describe_missing(entry, source) for source in entry.sources if is_missing(source))


def _clutter(snapshot: Snapshot, paths: Sequence[str]) -> Iterator[Fault]:
    roles = {snapshot.role(path) for path in paths}
    yield from clutter.find_duplicates(snapshot, paths)
    if roles.intersection(clutter.TIDY_ROLES):
        yield from clutter.find_orphans(snapshot)
    if roles & {Role.RECALL, Role.RECALL_INDEX}:
        yield from (Fault((finding.code, finding.message), finding) for finding in find_recall_faults(snapshot))
