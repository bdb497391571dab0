"""Taking entries out of hot files, and writing them down first."""

from memgit.engine.plan import Plan
from memgit.formats.dates import utc_timestamp
from memgit.formats.entries import read_stamp
from memgit.formats.refs import format_tags
from memgit.formats.text import append_text
from memgit.messages import quoted
from memgit.model import Entry
from memgit.store.identity import is_exact_copy
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot, saved


def writable_files(plan: Plan) -> list[str]:
    """Return the hot files that upkeep may change."""
    return [path for path in plan.snapshot.paths(Role.HOT) if path not in plan.held]


def locate(snapshot: Snapshot, entry: Entry, besides: Entry | None = None) -> Entry | None:
    """Find an entry after its lines have shifted. Its id will not do: twins with other dates share it."""
    entries = snapshot.document(entry.path).entries
    return next((e for e in entries if is_exact_copy(e, entry) and e != besides), None)


def gc_log(plan: Plan) -> str | None:
    """Return the file where evictions are written down, if there is one that can be written."""
    path = plan.snapshot.path_of(Role.EVICTIONS)
    return None if path in plan.held else path


def logged(plan: Plan, line: str) -> dict[str, bytes | None]:
    """Return the write that adds one timed line to that file."""
    path = gc_log(plan)
    if path is None:
        return {}
    timed = f"{utc_timestamp(plan.now)} {' '.join(line.split())}\n"
    return {path: append_text(plan.snapshot.read(path), timed, path)}


def archived(plan: Plan, verb: str, entry: Entry) -> dict[str, bytes | None]:
    return logged(plan, f"{verb} {entry.path}: {entry.text} {format_tags(entry.sources)}")


def plan_removal(plan: Plan, entry: Entry, op: str, reason: str, *, is_judged: bool = False) -> None:
    """Remove an entry and write it down, in one step. `op` is `prune` or `evict`.

    What a judge removes gets no waiver, so the gate refuses answers that would gut a file.
    """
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
