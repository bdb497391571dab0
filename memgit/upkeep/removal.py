"""Taking entries out of hot files: which of them may go, and writing each down in the gc log as it goes."""

from memgit.engine.plan import Plan
from memgit.formats.blocks import DELIMITER
from memgit.formats.dates import utc_timestamp
from memgit.formats.entries import is_protected, read_stamp
from memgit.formats.refs import format_tags
from memgit.formats.text import append_text
from memgit.messages import quoted
from memgit.model import Entry
from memgit.patterns import lazy_pattern
from memgit.store.identity import is_exact_copy
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot, saved

# Before a number, a `§` is a section sign.
_SEPARATOR_FIRST = lazy_pattern(rf"\s*{DELIMITER}(?![{DELIMITER}\s]*\d)")
# The indent, list marker or `§` before a line's text.
_LINE_START = lazy_pattern(r"^[\s§*+-]+")


def writable_files(plan: Plan) -> list[str]:
    """Return the hot files that upkeep may change."""
    return [path for path in plan.snapshot.paths(Role.HOT) if path not in plan.held]


def writable_entries(plan: Plan) -> list[Entry]:
    """Return the entries of those files, as the plan has left them so far."""
    entries: list[Entry] = []
    for path in writable_files(plan):
        entries += plan.snapshot.document(path).entries
    return entries


def must_stay(entry: Entry) -> bool:
    """Whether not even a judge may remove the entry."""
    return is_protected(entry) or holds_others(entry)


def holds_others(entry: Entry) -> bool:
    """Whether two entries read as this one: a later line is a damaged separator, or has a category of its own."""
    lines = entry.raw.splitlines()
    # A separator that lost a line break sits at the end of the line above it.
    if any(line.rstrip().endswith(DELIMITER) for line in lines[:-1]):
        return True
    return any(map(_opens_entry, lines[1:]))


def _opens_entry(line: str) -> bool:
    return bool(_SEPARATOR_FIRST.match(line) or read_stamp(_LINE_START.sub("", line)).category)


def locate(snapshot: Snapshot, entry: Entry, besides: Entry | None = None) -> Entry | None:
    """Find an entry after its lines have shifted. Its id will not do: twins with other dates share it."""
    for candidate in snapshot.document(entry.path).entries:
        if is_exact_copy(candidate, entry) and candidate != besides:
            return candidate
    return None


def plan_removal(plan: Plan, entry: Entry, op: str, reason: str, *, is_judged: bool = False) -> None:
    """Remove an entry and write it down, in one step. `op` is `prune` or `evict`.

    What a judge removes gets no waiver, so the gate refuses answers that would gut a file.
    """
    current = locate(plan.snapshot, entry)
    assert current
    writes = saved(plan.snapshot.document(entry.path).without([current]))
    writes |= logged_entry(plan, "evicted" if op == "evict" else "removed", entry)
    plan.add(
        op,
        f"{op} {quoted(read_stamp(entry.text).body)}",
        writes,
        entries=[entry.id],
        reason=reason,
        trailers=plan.judged if is_judged else (),
        waives=() if is_judged else ["mass-loss"],
    )


def gc_log_path(plan: Plan) -> str | None:
    """Return the file where removals are written down, if the layout has one and it is not held back."""
    path = plan.snapshot.path_of(Role.EVICTIONS)
    return None if path in plan.held else path


def logged_line(plan: Plan, line: str) -> dict[str, bytes | None]:
    """Return the write that adds `line` to the gc log after the time, or no write if there is no such log."""
    path = gc_log_path(plan)
    if path is None:
        return {}
    timed = f"{utc_timestamp(plan.now)} {' '.join(line.split())}\n"
    return {path: append_text(plan.snapshot.read(path), timed, path)}


def logged_entry(plan: Plan, verb: str, entry: Entry) -> dict[str, bytes | None]:
    """Return the write that keeps an entry's text and tags in the gc log. `verb` says what became of it."""
    return logged_line(plan, f"{verb} {entry.path}: {entry.text} {format_tags(entry.sources)}")
