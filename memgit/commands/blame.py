"""`blame`: each entry's history, and the evidence behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache, partial
from posixpath import dirname

from memgit.commands.coverage import find_no_memory
from memgit.commands.naming import select_to_read
from memgit.commands.tracing import Tracer
from memgit.conversations.turns import read_turn_ref
from memgit.engine.workspace import Workspace
from memgit.history.lineage import TracedChange
from memgit.history.provenance import Origin, recorded_origins
from memgit.history.revisions import op_of, reason_of
from memgit.history.sources import RECORDED
from memgit.model import Entry, Finding, Kind
from memgit.store.layouts import LISTED_ROLES, LOADED_ROLES
from memgit.store.selection import Selection, find_path

_OPS_BY_ACTION = {"added": "add", "edited": "edit", "retagged": "edit", "moved": "move", "removed": "forget"}


@dataclass(frozen=True)
class Version:
    """One change to an entry. `commit` is None if it is not committed yet, and `date` is then only today's.

    `op` is the commit's own; for a commit that memgit did not make, it is the nearest one to `action`.
    """

    commit: str | None
    date: str
    op: str
    action: str
    path: str
    text: str
    subject: str
    reason: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class BlamedEntry(Entry):
    """`complete` is False when a shallow clone cuts the history short."""

    history: tuple[Version, ...]
    origins: tuple[Origin, ...]
    complete: bool


@dataclass(frozen=True)
class Blame:
    entries: tuple[BlamedEntry, ...]
    findings: tuple[Finding, ...]


def blame(workspace: Workspace, target: str | None, at: str | date | None) -> Blame:
    tracer = Tracer.at(workspace, at)
    entries = blame_entries(tracer, _select(workspace, tracer, target))
    findings = [] if entries or at else find_no_memory(workspace, tracer.snapshot)
    if workspace.repo and not all(entry.complete for entry in entries):
        message = "this clone is shallow, so the oldest change shown may not be the first, and no origin is inferred"
        findings.append(Finding("shallow", "warning", None, None, message, workspace.repo.deepen_hint))
    return Blame(tuple(entries), tuple(findings))


def _select(workspace: Workspace, tracer: Tracer, target: str | None) -> list[Selection]:
    """`target` is a file or an entry. With none, take the hot and instruction files."""
    snapshot = tracer.snapshot
    if target is None:
        roles = LOADED_ROLES if snapshot.layout.has_hot_files else LISTED_ROLES
        return [Selection(entry) for entry in snapshot.entries(*roles)]
    if path := find_path(snapshot, target):
        return [Selection(entry) for entry in snapshot.document(path).entries]
    return [select_to_read(workspace, tracer, target)]


def blame_entries(tracer: Tracer, selections: Sequence[Selection]) -> list[BlamedEntry]:
    entries = [selection.entry for selection in selections]
    histories = tracer.histories(entries)
    # When only some lines of an entry were named, it is their evidence that is wanted.
    traced = [(selection.claim, history) for selection, history in zip(selections, histories, strict=True)]
    look_up = cache(partial(tracer.sources.evidence, tracer.snapshot))
    refs = [tracer.recorded_refs(part, history) for part, history in traced]
    origins = []
    for (part, _), cited in zip(traced, refs, strict=True):
        in_files = {ref: look_up(ref, dirname(part.path)) for ref in cited if not read_turn_ref(ref)}
        origins.append(recorded_origins(part, in_files, tracer.library.index))

    # Origins are inferred only if none is recorded, or none that is recorded could be right.
    unexplained = [position for position, found in enumerate(origins) if all(one.supported is False for one in found)]
    inferred = tracer.origins.infer([traced[position] for position in unexplained]) if unexplained else []
    for position, found in zip(unexplained, inferred, strict=True):
        origins[position] += [origin for origin in found if origin.ref not in refs[position]]
    origins = list(map(_together, origins, tracer.turn_origins.find(traced), refs))
    return list(map(partial(_blamed_entry, tracer.today), entries, histories, refs, origins))


def _together(in_files: Sequence[Origin], in_turns: Sequence[Origin], refs: Sequence[str]) -> list[Origin]:
    """What is recorded comes first. Of two inferences the earlier does, and a day's log follows its conversations."""
    cited = [origin for origin in in_files if origin.basis == RECORDED]
    in_logs = in_files[len(cited) :]
    if any(origin.supported is not False for origin in cited):
        # Beside such evidence, a conversation is worth naming only if the entry cites it or its turn is known.
        recorded = [origin for origin in in_turns if origin.basis == RECORDED]
        return [*cited, *(origin for origin in recorded if origin.ref in refs or origin.ref.partition("#")[2])]
    if not in_turns:
        return list(in_files)

    first = in_turns[0]
    if first.basis == RECORDED:
        # A log section is wanted only if the conversation cannot be seen to say it.
        is_shown = first.heading is not None and first.supported is not False
        return [*in_turns, *cited, *(() if is_shown else in_logs)]
    is_log_first = bool(in_logs and in_logs[0].date and first.date and in_logs[0].date < first.date)
    return [*cited, *in_logs, *in_turns] if is_log_first else [*cited, *in_turns, *in_logs]


def _blamed_entry(
    today: date, entry: Entry, history: Sequence[TracedChange], refs: tuple[str, ...], origins: Sequence[Origin]
) -> BlamedEntry:
    if entry.kind is Kind.DELIMITED:
        # A `§` file has no tags, so its sources are those of the trailers.
        entry = replace(entry, sources=refs)
    versions = tuple(_describe_change(change, today) for change in history)
    is_complete = not any(change.is_cut for change in history)
    return BlamedEntry(**vars(entry), history=versions, origins=tuple(origins), complete=is_complete)


def _describe_change(change: TracedChange, today: date) -> Version:
    commit = change.commit
    entry = change.delta.entry
    action = change.delta.action.value
    if commit is None:
        return Version(None, str(today), _OPS_BY_ACTION[action], action, entry.path, entry.text, "not committed yet")
    if change.is_cut:
        # The commit at which a shallow clone ends seems to add everything.
        op = action = "unknown"
    else:
        op = op_of(commit) or _OPS_BY_ACTION[action]
    return Version(commit.id, str(commit.day), op, action, entry.path, entry.text, commit.subject, reason_of(commit))
