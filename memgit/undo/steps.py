"""Turning the changes to undo into steps, or into one refusal that names what has changed since."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from memgit.engine.plan import Plan
from memgit.errors import RefusedError
from memgit.formats import trailers
from memgit.formats.blocks import Dialect
from memgit.history.successors import Successor
from memgit.messages import excerpt, listing, place
from memgit.model import Entry, Kind
from memgit.secrets import hide_secrets
from memgit.store.diff import DIFFED_ROLES, Delta, diff_entries
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot
from memgit.undo.entry_changes import EntryInverter, Obstacle
from memgit.undo.file_changes import ChangedSinceError, invert_file

_ENTRY_FILES = (*DIFFED_ROLES, Role.INDEX)
# The store was in this state before, so going back to it breaks no budget and loses nothing unasked.
_WAIVED = ("over-budget", "mass-loss", "protected-removed", "source-missing", "read-only")


@dataclass(frozen=True)
class Reversal:
    """One change to take back. `commit` is None for outside edits that are not committed yet.

    `wanted` picks deltas, when only a part of the change is meant.
    """

    commit: str | None
    message: str
    before: Snapshot
    after: Snapshot
    paths: Sequence[str]
    fate_of: Callable[[Entry], Successor]
    wanted: Callable[[Delta], bool] | None = None


def plan_undo(plan: Plan, reversals: Sequence[Reversal], *, partial: bool) -> None:
    """Add one step for each reversal, in the order given, which is newest first."""
    obstacles = [obstacle for reversal in reversals for obstacle in _invert(plan, reversal)]
    if obstacles and not partial:
        rows = [f"{place(o.path, o.line)}  {o.message}" for o in obstacles]
        message = listing("later changes are in the way; nothing changed", rows)
        raise RefusedError("changed-since", message, "undo those first, or pass --partial to undo the rest")
    for obstacle in obstacles:
        plan.report("changed-since", f"not undone: {obstacle.message}", path=obstacle.path, line=obstacle.line)


def _invert(plan: Plan, reversal: Reversal) -> list[Obstacle]:
    current, before, after = plan.snapshot, reversal.before, reversal.after
    found = trailers.read_trailers(reversal.message)
    parsed = [path for path in reversal.paths if current.role(path) in _ENTRY_FILES]
    old, new = ([entry for path in parsed for entry in side.document(path).entries] for side in (before, after))
    deltas = diff_entries(old, new, replaced=found.get(trailers.REPLACES, ()), exact=True)
    deltas = list(filter(reversal.wanted, deltas))
    inverter = EntryInverter(current, before, after, reversal.fate_of)
    inverter.invert(deltas, [] if reversal.wanted else parsed)
    writes, obstacles = inverter.writes(), inverter.obstacles
    for path in () if reversal.wanted else reversal.paths:
        if path in parsed:
            writes |= _exact_bytes(path, current.with_files(writes), current, reversal)
            continue
        try:
            writes[path] = invert_file(path, current, before, after)
        except ChangedSinceError:
            obstacles.append(Obstacle(path, None, "it has changed since, in the same place"))
    moves, folders = _moves_back(found, writes, obstacles, current)
    subject = hide_secrets(reversal.message.partition("\n")[0]).removeprefix("memory: ")
    plan.add(
        "undo",
        f"undo {reversal.commit[:7]}: {excerpt(subject, 60)}" if reversal.commit else "undo an outside edit",
        writes,
        entries=inverter.touched,
        replaces=inverter.replaced,
        trailers=[(trailers.UNDOES, reversal.commit)] if reversal.commit else [],
        waives_files=_WAIVED,
        moves=moves,
        folders=folders,
    )
    return obstacles


def _moves_back(
    found: Mapping[str, Sequence[str]], paths: Iterable[str], obstacles: Sequence[Obstacle], current: Snapshot
) -> tuple[dict[str, str], list[tuple[str, str]]]:
    """Return the files and the folders that go back to where they came from, each as its new and its old path."""
    blocked = {str(folder) for obstacle in obstacles for folder in PurePosixPath(obstacle.path).parents}
    pairs = zip(found.get(trailers.MOVED_FROM, ()), found.get(trailers.MOVED_TO, ()), strict=False)
    places = {old: new for old, new in pairs if current.rule(f"{old}/SKILL.md") and not {old, new} & blocked}
    origins = {p: folder for p in paths for folder in map(str, PurePosixPath(p).parents) if folder in places}
    moves = {path: places[origin] + path[len(origin) :] for path, origin in origins.items()}
    return moves, [(origin, places[origin]) for origin in dict.fromkeys(origins.values())]


def _exact_bytes(path: str, inverted: Snapshot, current: Snapshot, reversal: Reversal) -> dict[str, bytes | None]:
    """If nothing has touched a file since, it gets back its very bytes, but for the date of the last flush."""
    before = reversal.before
    if current.text(path) != reversal.after.text(path) or before.read(path) is None:
        return {}
    old, now = before.document(path), inverted.document(path)
    stamps = [[block.raw for block in side.blocks if block.kind is Kind.STAMP] for side in (old, now)]
    is_same = sorted(entry.id for entry in old.entries) == sorted(entry.id for entry in now.entries)
    if not is_same or (stamps[1] and stamps[0] != stamps[1]):
        return {}
    # Git may hand back LF where the work tree has CRLF.
    is_converted = current.read(path) != reversal.after.read(path) and old.dialect is not Dialect.OPAQUE
    if not is_converted:
        return {path: before.read(path)}
    newline = current.document(path).encoding.newline
    return {path: old.encoding.encode(before.text(path).replace("\n", newline), path)}
