"""The entries that came from one source, for `source --entries` and `undo --source`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cache

from memgit.commands.blame import BlamedEntry, blame_entries
from memgit.commands.tracing import Tracer
from memgit.engine.workspace import Workspace
from memgit.formats.refs import LogRef, parse_ref, require_refs
from memgit.history.evidence.kind import Passage
from memgit.history.provenance import Origin
from memgit.history.sources import INFERRED, RECORDED
from memgit.model import Entry
from memgit.store.diff import Delta
from memgit.store.selection import Selection


@dataclass(frozen=True)
class SourcedEntry(Entry):
    """`basis` is `recorded`, or `inferred` if the source is only the entry's best origin."""

    basis: str


class NamedSource:
    """What a user's ref, or list of refs, names. Two spellings are one source if they lead to the same section."""

    def __init__(self, text: str, tracer: Tracer) -> None:
        self.refs = require_refs([text])
        self._tracer = tracer
        self._passages_of = cache(self._find_passages)
        passages: list[Passage] = []
        for ref in self.refs:
            passages += self._passages_of(str(ref))
        self._places = _places_of(passages)
        self.text = "\n".join(passage.text for passage in passages)
        """Empty if it cannot be read, as for a ref outside the store."""

    def __str__(self) -> str:
        return ", ".join(map(str, self.refs))

    def require(self) -> None:
        """Raise `NotFoundError` for a ref that leads nowhere."""
        for ref in self.refs:
            self._tracer.sources.require(self._tracer.snapshot, ref)

    def is_named_by(self, text: str) -> bool:
        return parse_ref(text) in self.refs or self._has_any(self._passages_nearby(text))

    def is_cited_by(self, entry: Entry | None) -> bool:
        return entry is not None and any(map(self.is_named_by, entry.sources))

    def is_brought_by(self, delta: Delta) -> bool:
        return self.is_cited_by(delta.new) and not self.is_cited_by(delta.old)

    def is_inferred_first(self, origins: Sequence[Origin]) -> bool:
        if not origins or origins[0].basis != INFERRED:
            return False
        best = origins[0]
        # A ref names every section with its slug, and only one of them was inferred.
        passages = [passage for passage in self._passages_nearby(best.ref) if passage.heading == best.heading]
        return parse_ref(best.ref) in self.refs or self._has_any(passages)

    def _has_any(self, passages: Iterable[Passage]) -> bool:
        return not self._places.isdisjoint(_places_of(passages))

    def _passages_nearby(self, text: str) -> Sequence[Passage]:
        """Return what `text` names, if it could be another spelling. Only a log ref of the same day can."""
        ref = parse_ref(text)
        days = [own.day for own in self.refs if isinstance(own, LogRef)]
        return self._passages_of(text) if isinstance(ref, LogRef) and ref.day in days else ()

    def _find_passages(self, text: str) -> Sequence[Passage]:
        ref = parse_ref(text)
        return self._tracer.sources.find(self._tracer.snapshot, ref) if ref else ()


def _places_of(passages: Iterable[Passage]) -> set[tuple[str, int]]:
    return {(passage.path, passage.line) for passage in passages}


def source_entries(workspace: Workspace, ref: str) -> list[SourcedEntry]:
    tracer = Tracer.at(workspace)
    source = NamedSource(ref, tracer)
    entries = tracer.snapshot.entries()
    sourced = []
    for entry in _blame(tracer, entries):
        if basis := _basis_of(entry, source):
            listed = {field.name: getattr(entry, field.name) for field in fields(Entry)}
            sourced.append(SourcedEntry(**listed, basis=basis))
    if not sourced:
        source.require()
    return sourced


def find_inferred(tracer: Tracer, source: NamedSource, path: str | None) -> list[Entry]:
    """Return the entries that `source_entries` calls inferred, or only those in `path`."""
    if not source.text:
        return []
    entries = [entry for entry in tracer.snapshot.entries() if path in (None, entry.path)]
    blamed = zip(entries, _blame(tracer, entries), strict=True)
    return [entry for entry, traced in blamed if _basis_of(traced, source) == INFERRED]


def _blame(tracer: Tracer, entries: Sequence[Entry]) -> list[BlamedEntry]:
    return blame_entries(tracer, [Selection(entry) for entry in entries])


def _basis_of(entry: BlamedEntry, source: NamedSource) -> str | None:
    if any(origin.basis == RECORDED and source.is_named_by(origin.ref) for origin in entry.origins):
        return RECORDED
    return INFERRED if source.is_inferred_first(entry.origins) else None
