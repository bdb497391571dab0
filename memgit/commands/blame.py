"""`blame`: each entry's history, and the evidence behind it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from typing import Any, NamedTuple

from memgit.commands.tracing import Tracer
from memgit.engine.workspace import Workspace
from memgit.history.cache import BlameCache
from memgit.history.lineage import Event
from memgit.history.provenance import Origin, recorded_origins, recorded_refs
from memgit.history.timeline import op_of
from memgit.model import Entry, Finding, Kind
from memgit.progress import counting
from memgit.store.layouts import Role
from memgit.store.selection import Selection, find_path, select_entry


@dataclass(frozen=True)
class Version:
    """One change to an entry. `commit` is None if it is not committed yet.

    `op` is the commit's own; for a commit that memgit did not make, it is the nearest one to `action`.
    """

    commit: str | None
    date: str
    op: str
    action: str
    path: str
    text: str
    subject: str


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


class _Traced(NamedTuple):
    """What depends on commits alone, and so can be cached."""

    history: Sequence[Version]
    refs: Sequence[str]
    inferred: Sequence[Origin]
    complete: bool


_OPS = {"added": "add", "edited": "edit", "retagged": "edit", "moved": "move", "removed": "forget"}


def blame(workspace: Workspace, target: str | None, at: str | date | None) -> Blame:
    tracer = Tracer.at(workspace, at)
    snapshot = tracer.snapshot
    if target is None:
        selections = [Selection(entry) for entry in snapshot.entries(Role.HOT)]
    elif path := find_path(snapshot, target):
        selections = [Selection(entry) for entry in snapshot.document(path).entries]
    else:
        selections = [select_entry(snapshot, target)]
    entries = blame_entries(workspace, tracer, selections)
    findings = []
    if workspace.repo and not all(entry.complete for entry in entries):
        message = "history is cut short here, so the oldest change shown may not be the first, and nothing is inferred"
        findings.append(Finding("shallow", "warning", None, None, message, workspace.repo.deepen_hint))
    return Blame(tuple(entries), tuple(findings))


def blame_entries(workspace: Workspace, tracer: Tracer, selections: Sequence[Selection]) -> list[BlamedEntry]:
    repo = workspace.repo
    cache = BlameCache(repo, tracer.commit, tracer.snapshot.layout.name) if repo and tracer.commit else None
    edited = {delta.entry.id for delta in tracer.uncommitted}
    keys = [f"{entry.path} {entry.id} {part}" for entry, part in selections]
    traced = {key: _load(cache.records.get(key)) for key in keys} if cache else {}
    missing = [n for n, key in enumerate(keys) if not traced.get(key) or selections[n].entry.id in edited]
    histories = tracer.events([selections[n].entry for n in missing])
    for n, events in zip(counting("tracing", missing), histories, strict=True):
        traced[keys[n]] = found = _trace(workspace, tracer, _focused(selections[n]), events)
        if cache and selections[n].entry.id not in edited:
            cache.records[keys[n]] = _dump(found)
    if cache and missing:
        cache.save()
    blamed = []
    for selection, key in zip(selections, keys, strict=True):
        history, refs, inferred, complete = traced[key] or _Traced((), (), (), True)
        recorded = recorded_origins(_focused(selection), refs, tracer.sources, tracer.snapshot)
        origins = (*recorded, *(origin for origin in inferred if origin.ref not in refs))
        entry = (
            replace(selection.entry, sources=tuple(refs)) if selection.entry.kind is Kind.DELIMITED else selection.entry
        )
        blamed.append(BlamedEntry(**vars(entry), history=tuple(history), origins=origins, complete=complete))
    return blamed


def _focused(selection: Selection) -> Entry:
    """When one item within an entry was named, it is that item's evidence that is wanted."""
    entry, part = selection
    return replace(entry, text=" ".join(entry.raw.split("\n")[part.start : part.stop]).strip()) if part else entry


def _trace(workspace: Workspace, tracer: Tracer, entry: Entry, events: Sequence[Event]) -> _Traced:
    refs = recorded_refs(entry, events)
    recorded = recorded_origins(entry, refs, tracer.sources, tracer.snapshot)
    inferred = tracer.infer(entry, events) if all(origin.supported is False for origin in recorded) else []
    history = [_version(workspace, event) for event in events]
    return _Traced(history, refs, inferred, not any(event.is_cut for event in events))


def _version(workspace: Workspace, event: Event) -> Version:
    commit, action, entry = event.commit, event.delta.action.value, event.delta.entry
    if commit is None:
        return Version(None, str(workspace.today), _OPS[action], action, entry.path, entry.text, "not committed yet")
    op = "unknown" if event.is_cut else op_of(commit) or _OPS[action]
    action = "unknown" if event.is_cut else action
    return Version(commit.id, str(commit.day), op, action, entry.path, entry.text, commit.subject)


def _dump(traced: _Traced) -> list[Any]:
    return [[*map(asdict, traced.history)], traced.refs, [*map(asdict, traced.inferred)], traced.complete]


def _load(record: Any) -> _Traced | None:
    try:
        history, refs, inferred, complete = record
        origins = [Origin(**{**origin, "lines": tuple(origin["lines"])}) for origin in inferred]
        return _Traced([Version(**version) for version in history], refs, origins, complete)
    except (TypeError, ValueError, LookupError):
        return None
