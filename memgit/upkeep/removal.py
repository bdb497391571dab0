"""Taking entries out of hot files: writing them down first, and holding a judge to the mass-loss rule."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC

from memgit.engine.plan import Plan
from memgit.formats import trailers
from memgit.formats.entries import read_stamp
from memgit.formats.refs import format_tags
from memgit.formats.text import append_text
from memgit.gate.losses import check_mass_loss
from memgit.gate.review import Review
from memgit.gate.rules import refuse_errors
from memgit.messages import quoted
from memgit.model import Entry, Finding
from memgit.store.diff import diff_entries
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot, saved


def writable_files(plan: Plan) -> list[str]:
    """Return the hot files that upkeep may change."""
    return [path for path in plan.snapshot.paths(Role.HOT) if path not in plan.held]


def locate(snapshot: Snapshot, entry: Entry, besides: Entry | None = None) -> Entry | None:
    """Find an entry after its lines have shifted. Its id will not do: twins with other dates share it."""
    entries = snapshot.document(entry.path).entries
    return next((e for e in entries if is_same(e, entry) and e != besides), None)


def is_same(first: Entry, second: Entry) -> bool:
    """Any write to a `§` file takes the spaces around every entry."""
    return (first.path, first.section) == (second.path, second.section) and first.raw.strip() == second.raw.strip()


def gc_log(plan: Plan) -> str | None:
    """Return the file where evictions are written down, if there is one that can be written."""
    path = plan.snapshot.path_of(Role.EVICTIONS)
    return None if path in plan.held else path


def logged(plan: Plan, line: str) -> dict[str, bytes | None]:
    """Return the write that adds one timed line to that file."""
    path = gc_log(plan)
    if path is None:
        return {}
    timed = f"{plan.now.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ} {' '.join(line.split())}\n"
    return {path: append_text(plan.snapshot.read(path), timed, path)}


def archived(plan: Plan, verb: str, entry: Entry) -> dict[str, bytes | None]:
    return logged(plan, f"{verb} {entry.path}: {entry.text} {format_tags(entry.sources)}")


def plan_removal(plan: Plan, entry: Entry, op: str, reason: str, *, is_judged: bool = False) -> None:
    """Remove an entry and write it down, in one step. `op` is `prune` or `evict`."""
    current = locate(plan.snapshot, entry)
    assert current
    writes = saved(plan.snapshot.document(entry.path).without([current]))
    plan.add(
        op,
        f"{op} {quoted(read_stamp(entry.text).body)}",
        writes | archived(plan, "evicted" if op == "evict" else "removed", entry),
        entries=[entry.id],
        reason=reason,
        trailers=plan.judged if is_judged else (),
        waives=() if is_judged else ["mass-loss"],
    )


def refuse_judged_loss(plan: Plan) -> None:
    """Raise `RefusedError` if what a judge removed, taken alone, is a mass loss. Call it last.

    The gate cannot see this: it counts what was written down as kept, and the waiver of one hard drop
    covers the whole file.
    """
    hint = "if they are really out of date, `memgit forget` them, or answer a few questions at a time"
    refuse_errors(
        replace(finding, message=f"by the judge's answers, {finding.message}", fix=hint)
        for path in plan.start.paths(Role.HOT)
        for finding in _judged_loss(plan, path)
    )


def _judged_loss(plan: Plan, path: str) -> Iterator[Finding]:
    before, base = plan.start, None
    lost: set[str] = set()
    for step in (step for step in plan.steps if path in step.writes):
        after = before.with_files({path: step.writes[path]})
        if step.op != "move" and trailers.JUDGE in dict(step.trailers):
            deltas = diff_entries(before.document(path).entries, after.document(path).entries)
            lost.update(delta.entry.id for delta in deltas if delta.new is None)
            base = base or (before if lost else None)
        before = after
    if base:
        document = base.document(path)
        lost -= {entry.id for entry in plan.snapshot.document(path).entries}
        gutted = base.with_files(saved(document.without(entry for entry in document.entries if entry.id in lost)))
        yield from check_mass_loss(Review(base, gutted, [path], lambda snapshot, ref: None))
