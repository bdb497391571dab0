"""`blame`: each entry's history, and the evidence behind it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from typing import Any, NamedTuple

from memgit.commands.naming import select_to_read
from memgit.commands.tracing import Tracer
from memgit.engine.workspace import Workspace
from memgit.history.cache import Cache
from memgit.history.lineage import TracedChange
from memgit.history.provenance import Origin, recorded_origins, recorded_refs
from memgit.history.revisions import op_of
from memgit.model import Entry, Finding, HeadedText, Kind
from memgit.progress import counting
from memgit.secrets import find_secrets
from memgit.store.layouts import Role
from memgit.store.selection import Selection, find_path

_OPS_BY_ACTION = {"added": "add", "edited": "edit", "retagged": "edit", "moved": "move", "removed": "forget"}
_CACHE_VERSION = 3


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


class _Trace(NamedTuple):
    """What the commits say of an entry. This is cached; the evidence that `refs` name is read afresh."""

    versions: Sequence[Version]
    refs: Sequence[str]
    inferred: Sequence[Origin]
    is_complete: bool


def blame(workspace: Workspace, target: str | None, at: str | date | None) -> Blame:
    tracer = Tracer.at(workspace, at)
    entries = blame_entries(workspace, tracer, _select(workspace, tracer, target))
    findings = []
    if workspace.repo and not all(entry.complete for entry in entries):
        message = "history is cut short here, so the oldest change shown may not be the first, and nothing is inferred"
        findings.append(Finding("shallow", "warning", None, None, message, workspace.repo.deepen_hint))
    return Blame(tuple(entries), tuple(findings))


def _select(workspace: Workspace, tracer: Tracer, target: str | None) -> list[Selection]:
    """`target` is a file or an entry. With none, take the hot files."""
    snapshot = tracer.snapshot
    if target is None:
        return [Selection(entry) for entry in snapshot.entries(Role.HOT)]
    if path := find_path(snapshot, target):
        return [Selection(entry) for entry in snapshot.document(path).entries]
    return [select_to_read(workspace, tracer, target)]


def blame_entries(workspace: Workspace, tracer: Tracer, selections: Sequence[Selection]) -> list[BlamedEntry]:
    cache = None
    if workspace.repo and tracer.commit:
        cache = Cache(workspace.repo, "blame", [_CACHE_VERSION, tracer.commit, tracer.snapshot.layout.name])
    traces = _find_traces(tracer, selections, cache)
    return [_blamed_entry(tracer, selection, traces[_key(selection)]) for selection in selections]


def _find_traces(tracer: Tracer, selections: Sequence[Selection], cache: Cache | None) -> dict[str, _Trace]:
    """Take what the cache has, and trace the rest in one walk. The cache knows nothing of uncommitted edits."""
    edited_ids = {delta.entry.id for delta in tracer.uncommitted}
    traces = {}
    untraced = []
    for selection in selections:
        cached = None
        if cache and selection.entry.id not in edited_ids:
            cached = _from_record(cache.records.get(_key(selection)))
        if cached:
            traces[_key(selection)] = cached
        else:
            untraced.append(selection)

    histories = tracer.histories([selection.entry for selection in untraced])
    for selection, history in zip(counting("tracing", untraced), histories, strict=True):
        trace = _trace(tracer, _selected_part(selection), history)
        traces[_key(selection)] = trace
        if cache and selection.entry.id not in edited_ids and not _has_headed_secret(trace):
            cache.records[_key(selection)] = _to_record(trace)
    if cache and untraced:
        cache.save()
    return traces


def _blamed_entry(tracer: Tracer, selection: Selection, trace: _Trace) -> BlamedEntry:
    origins = recorded_origins(_selected_part(selection), trace.refs, tracer.sources, tracer.snapshot)
    origins += [origin for origin in trace.inferred if origin.ref not in trace.refs]
    entry = selection.entry
    if entry.kind is Kind.DELIMITED:
        # A `§` file has no tags, so its sources are those of the trailers.
        entry = replace(entry, sources=tuple(trace.refs))
    return BlamedEntry(**vars(entry), history=tuple(trace.versions), origins=tuple(origins), complete=trace.is_complete)


def _selected_part(selection: Selection) -> Entry:
    """When only some lines of an entry were named, it is their evidence that is wanted."""
    entry, part = selection
    if not part:
        return entry
    lines = entry.raw.split("\n")[part.start : part.stop]
    return replace(entry, text=" ".join(lines).strip())


def _trace(tracer: Tracer, entry: Entry, history: Sequence[TracedChange]) -> _Trace:
    """Infer origins only if none is recorded, or none that is recorded could be right."""
    refs = recorded_refs(entry, history)
    recorded = recorded_origins(entry, refs, tracer.sources, tracer.snapshot)
    inferred = []
    if all(origin.supported is False for origin in recorded):
        inferred = tracer.infer(entry, history)
    versions = [_describe_change(change, tracer.today) for change in history]
    return _Trace(versions, refs, inferred, is_complete=not any(change.is_cut for change in history))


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
    return Version(commit.id, str(commit.day), op, action, entry.path, entry.text, commit.subject)


def _has_headed_secret(trace: _Trace) -> bool:
    """A cache would keep the text without its header, and the secret could then not be hidden."""
    return any(isinstance(version.text, HeadedText) and find_secrets(version.text) for version in trace.versions)


def _key(selection: Selection) -> str:
    return f"{selection.entry.path} {selection.entry.id} {selection.part}"


def _to_record(trace: _Trace) -> list[Any]:
    versions = [asdict(version) for version in trace.versions]
    inferred = [asdict(origin) for origin in trace.inferred]
    return [versions, trace.refs, inferred, trace.is_complete]


def _from_record(record: Any) -> _Trace | None:
    """Return None for a record that is absent or damaged."""
    try:
        versions, refs, inferred, is_complete = record
        origins = [Origin(**{**origin, "lines": tuple(origin["lines"])}) for origin in inferred]
        return _Trace([Version(**version) for version in versions], refs, origins, is_complete)
    except (TypeError, ValueError, LookupError):
        return None
