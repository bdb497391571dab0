"""Turning the changes to undo into steps, or into one refusal that names what has changed since."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from memgit.engine.plan import Plan
from memgit.errors import RefusedError
from memgit.formats import trailers
from memgit.formats.blocks import Dialect
from memgit.formats.document import Document
from memgit.git.commits import LeafChange
from memgit.history.successors import Successor
from memgit.messages import excerpt, listing, place, quoted, quoted_apart
from memgit.model import Entry, Finding, Kind
from memgit.secrets import hide_secrets
from memgit.store.diff import DIFFED_ROLES, Delta, diff_entries, diff_snapshots, entries_in, read_account
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot
from memgit.undo.entry_changes import EntryInverter, changed_since
from memgit.undo.file_changes import ChangedSinceError, invert_file
from memgit.undo.memories import carry_back, complete_memories
from memgit.undo.modes import ModeInverter, has_link

_ENTRY_FILES = (*DIFFED_ROLES, Role.INDEX)
# The store was in this state before, so going back to it breaks no budget and loses nothing unasked.
WAIVED = ("over-budget", "mass-loss", "protected-removed", "source-missing", "read-only")


@dataclass(frozen=True)
class Reversal:
    """One change to take back. `commit` is None for outside edits that are not committed yet.

    `is_wanted` picks deltas, when only a part of the change is meant.
    """

    commit: str | None
    message: str
    before: Snapshot
    after: Snapshot
    paths: Sequence[str]
    successor_of: Callable[[Entry], Successor]
    is_wanted: Callable[[Delta], bool] | None = None
    leaves: Mapping[str, LeafChange] = field(default_factory=dict)
    """What git has for each of `paths`, before the commit and after it."""
    is_one_file: bool = False
    """Whether the user asked that no other file change."""
    deltas: Sequence[Delta] | None = None
    """The only deltas that are meant, where the caller has paired the entries itself."""
    subject: str | None = None

    @property
    def is_whole(self) -> bool:
        return self.is_wanted is None and self.deltas is None


def plan_reversals(plan: Plan, reversals: Sequence[Reversal], modes: ModeInverter) -> list[Finding]:
    """Add one step for each reversal, in the order given, which is newest first. Return what cannot be undone."""
    findings = []
    for reversal in reversals:
        findings += _plan_reversal(plan, reversal, modes)
    return findings


def refuse_blocked(plan: Plan, findings: Sequence[Finding], *, partial: bool) -> None:
    """Raise `RefusedError` for what cannot be undone, or with `partial` only report it."""
    if findings and not partial:
        rows = [f"{place(finding.path, finding.line)}  {finding.message}" for finding in findings]
        message = listing("later changes are in the way; nothing changed", rows)
        raise RefusedError("changed-since", message, "undo those first, or pass --partial to undo the rest")
    for finding in findings:
        plan.report(finding.code, f"not undone: {finding.message}", path=finding.path, line=finding.line)


def _plan_reversal(plan: Plan, reversal: Reversal, modes: ModeInverter) -> list[Finding]:
    """Add the step that undoes what can be undone, and return what cannot."""
    current = plan.snapshot
    is_whole = reversal.is_whole
    leaves = {path: reversal.leaves[path] for path in reversal.paths if path in reversal.leaves}
    linked = {path: change for path, change in leaves.items() if is_whole and has_link(change)}
    paths = [path for path in reversal.paths if path not in linked]
    entry_paths = [path for path in paths if current.role(path) in _ENTRY_FILES]
    is_exact = reversal.deltas is not None
    inverter = EntryInverter(current, reversal.before, reversal.after, reversal.successor_of, splits_sections=is_exact)
    writes = inverter.invert(_wanted_deltas(reversal, entry_paths), whole_paths=entry_paths if is_whole else [])
    findings = inverter.findings

    if is_whole:
        for path in paths:
            if path in entry_paths:
                writes |= _exact_bytes(path, current.with_files(writes), current, reversal)
                continue
            try:
                writes[path] = invert_file(path, current, reversal.before, reversal.after)
            except ChangedSinceError:
                findings.append(changed_since(path, None, "it has changed since, in the same place"))

    other_parts = _other_parts(reversal, current, writes)
    also_changed = diff_snapshots(current.with_files(writes), current.with_files(writes | other_parts), other_parts)
    writes |= other_parts

    relinked = modes.invert_links(linked, current)
    writes |= relinked.writes
    findings += [changed_since(path, None, "it has changed since") for path in relinked.blocked]

    moves, folders = _moves_back(writes, _moved_skills(reversal, current, findings))
    # A file that moves back takes its mode along.
    staying = {path: change for path, change in leaves.items() if path not in moves or not current.read(moves[path])}
    if is_whole:
        writes = {**{path: current.read(path) for path in paths}, **writes}
    plan.add(
        "undo",
        reversal.subject or _subject(reversal),
        writes,
        entries=[*inverter.touched, *(delta.entry.id for delta in also_changed)],
        replaces=[*inverter.replaced, *(delta.old.id for delta in also_changed if delta.old and delta.new)],
        trailers=[(trailers.UNDOES, reversal.commit)] if reversal.commit else [],
        waives_files=WAIVED,
        moves=moves,
        folders=folders,
        modes=modes.invert_modes(staying, current, writes),
        links=relinked.links,
    )
    return findings


def _other_parts(reversal: Reversal, current: Snapshot, writes: dict[str, bytes | None]) -> dict[str, bytes | None]:
    """Return the further writes that keep memories whole. A whole commit's undo carries no words beyond it."""
    if not current.layout.topics_are_memories or reversal.is_one_file:
        return {}
    further = complete_memories(current, writes, reversal.before, reversal.after)
    return further if reversal.is_whole else further | carry_back(current, writes | further)


def _wanted_deltas(reversal: Reversal, paths: Sequence[str]) -> Sequence[Delta]:
    if reversal.deltas is not None:
        return reversal.deltas
    old = entries_in(reversal.before, paths)
    new = entries_in(reversal.after, paths)
    deltas = diff_entries(old, new, read_account(reversal.message), exact=True)
    if reversal.is_wanted is None:
        return deltas
    return [delta for delta in deltas if reversal.is_wanted(delta)]


def subject_for_entry(delta: Delta) -> str:
    """Name the one change that is taken back. Its commit's subject would read as if all of the commit were."""
    if delta.old is None:
        return f"undo adding {quoted(delta.entry.text)}"
    if delta.new is None:
        return f"undo removing {quoted(delta.old.text)}"
    if delta.old.id == delta.new.id:
        return f"undo the last change to {quoted(delta.new.text)}"
    return "undo {}, back to {}".format(*quoted_apart([delta.new.text, delta.old.text], 40))


def _subject(reversal: Reversal) -> str:
    if reversal.commit is None:
        return "undo an outside edit"
    first_line = reversal.message.partition("\n")[0]
    undone = hide_secrets(first_line).removeprefix("memory: ")
    return f"undo {reversal.commit[:7]}: {excerpt(undone)}"


def _exact_bytes(path: str, inverted: Snapshot, current: Snapshot, reversal: Reversal) -> dict[str, bytes | None]:
    """If nothing has touched a file since, it gets back its very bytes, but for the date of the last flush."""
    before, after = reversal.before, reversal.after
    if current.text(path) != after.text(path):
        return {}
    if before.read(path) is None:
        # A topic that came with the change goes with it, though it has comments or rules, which are no entries.
        is_emptied = current.role(path) is Role.TOPIC and not inverted.document(path).entries
        return {path: None} if is_emptied else {}
    old, undone = before.document(path), inverted.document(path)
    if _sorted_ids(old) != _sorted_ids(undone):
        return {}
    if _stamps(undone) and _stamps(undone) != _stamps(old):
        return {}

    # Git may hand back LF where the work tree has CRLF.
    is_converted = current.read(path) != after.read(path) and old.dialect is not Dialect.OPAQUE
    if not is_converted:
        return {path: before.read(path)}
    newline = current.document(path).encoding.newline
    return {path: old.encoding.encode(before.text(path).replace("\n", newline), path)}


def _sorted_ids(document: Document) -> list[str]:
    return sorted(entry.id for entry in document.entries)


def _stamps(document: Document) -> list[str]:
    return [block.raw for block in document.blocks if block.kind is Kind.STAMP]


def _moved_skills(reversal: Reversal, current: Snapshot, findings: Sequence[Finding]) -> dict[str, str]:
    """Map the folder that each skill left to the one it went to, unless a file in either cannot be undone."""
    blocked: set[str] = set()
    for finding in findings:
        blocked.update(_folders_above(finding.path or ""))
    origins = trailers.read_values(reversal.message, trailers.MOVED_FROM)
    destinations = trailers.read_values(reversal.message, trailers.MOVED_TO)
    moved = {}
    for origin, destination in zip(origins, destinations, strict=False):
        if current.rule(f"{origin}/SKILL.md") and blocked.isdisjoint((origin, destination)):
            moved[origin] = destination
    return moved


def _moves_back(paths: Iterable[str], moved: Mapping[str, str]) -> tuple[dict[str, str], list[tuple[str, str]]]:
    """Return the files and the folders that go back, each as the path it returns to and the path it has now."""
    files = {}
    folders = {}
    for path in paths:
        origins = [folder for folder in _folders_above(path) if folder in moved]
        if origins:
            outermost = origins[-1]
            files[path] = moved[outermost] + path.removeprefix(outermost)
            folders[outermost] = moved[outermost]
    return files, list(folders.items())


def _folders_above(path: str) -> list[str]:
    return [str(folder) for folder in PurePosixPath(path).parents]
