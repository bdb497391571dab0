"""The entries that came from one source, for `source --entries` and `undo --source`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import filterfalse
from typing import NamedTuple

from memgit.commands.blame import BlamedEntry, blame_entries
from memgit.commands.tracing import Tracer
from memgit.conversations.turns import read_turn_ref
from memgit.engine.workspace import Workspace
from memgit.errors import NotFoundError
from memgit.formats.refs import LogRef, Ref, parse_ref, require_refs
from memgit.history.evidence.kind import Passage
from memgit.history.provenance import Origin
from memgit.history.sources import INFERRED, RECORDED
from memgit.history.turns.shares import sentences_by_origin
from memgit.model import Entry
from memgit.patterns import lazy_pattern
from memgit.secrets import hide_in_excerpt
from memgit.store.diff import Delta
from memgit.store.layouts import ENTRY_ROLES, LISTED_ROLES
from memgit.store.selection import Selection, later_parts
from memgit.text.search_terms import telling_terms
from memgit.text.sentences import split_statements
from memgit.text.support import has_words_of

_REFERS_BACK = lazy_pattern(r"(?i)\b(?:this|these|those|it|them|there|do so)\b|^\W*(?:that|they|why|how to apply)\b")


@dataclass(frozen=True)
class SourcedEntry(Entry):
    """`basis` is `recorded`, or `inferred` if the source is only the entry's best origin.

    Where only a part of the entry came from the source, `line` and `text` are those of the part.
    """

    basis: str


class NamedSource:
    """What a user's ref, or list of refs, names. Two spellings are one source if they lead to the same section."""

    def __init__(self, text: str, tracer: Tracer) -> None:
        self.refs = require_refs([text])
        self.turn_refs = list(filter(None, map(read_turn_ref, self.refs)))
        self._tracer = tracer
        self._passages_of = cache(self._find_passages)
        passages: list[Passage] = []
        for ref in filterfalse(read_turn_ref, self.refs):
            passages += self._passages_of(str(ref))
        self._places = _places_of(passages)
        self.text = "\n".join(passage.text for passage in passages)
        """Empty if it cannot be read, as for a ref outside the store. It has nothing of a conversation."""

    def __str__(self) -> str:
        return ", ".join(map(str, self.refs))

    def require(self) -> None:
        """Raise `NotFoundError` for a ref that leads nowhere."""
        for ref in self.refs:
            self._tracer.sources.require(self._tracer.snapshot, ref)

    def require_turns(self) -> None:
        """Raise `NotFoundError` for a turn that a conversation which can be read does not have."""
        for ref in self.refs:
            turn = read_turn_ref(ref)
            if turn and turn.turn and self._tracer.turns.has(turn.conversation):
                self._tracer.sources.read(self._tracer.snapshot, [ref])

    @property
    def missing_refs(self) -> list[Ref]:
        """Those that lead nowhere, as a mistyped one does."""
        return [ref for ref in self.refs if self._tracer.sources.resolves(self._tracer.snapshot, ref) is False]

    def is_named_by(self, text: str) -> bool:
        if turn := read_turn_ref(text):
            return turn in self.turn_refs or turn.whole in self.turn_refs
        return parse_ref(text) in self.refs or self._has_any(self._passages_nearby(text))

    def is_cited_by(self, entry: Entry | None) -> bool:
        return entry is not None and any(map(self.is_named_by, self._tracer.cited_by(entry)))

    def is_brought_by(self, delta: Delta) -> bool:
        return self.is_cited_by(delta.new) and not self.is_cited_by(delta.old)

    def has_words_of(self, claim: str) -> bool:
        """What came from a source is taken back with it, even if it misreads the source. So words are enough."""
        return bool(self.text) and has_words_of(self.text, claim)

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


class Share(NamedTuple):
    """What of an entry came from a source: the lines in `parts`, or some `sentences`, or else all of it."""

    entry: Entry
    basis: str
    parts: Sequence[range] = ()
    sentences: Sequence[str] = ()
    of_others: Sequence[str] = ()
    """Sentences that must stay if all the rest goes."""

    @property
    def claims(self) -> list[Entry]:
        claims = [replace(self.entry, text=hide_in_excerpt(text, self.entry.raw)) for text in self.sentences]
        for part in self.parts:
            claim = Selection(self.entry, part).claim
            # Out of its entry, a line of a private key no longer looks like one.
            claims.append(replace(claim, text=hide_in_excerpt(claim.text, self.entry.raw)))
        return claims or [self.entry]


def source_entries(workspace: Workspace, ref: str) -> list[SourcedEntry]:
    tracer = Tracer.at(workspace)
    source = NamedSource(ref, tracer)
    sourced = []
    cited: list[Ref | None] = []
    entries = tracer.snapshot.entries(*LISTED_ROLES)
    traced = _blame(tracer, entries)
    for entry, blamed in zip(entries, traced, strict=True):
        share = _share_of_turns(source, entry, blamed.origins) or _share_of_files(tracer, source, entry, blamed.origins)
        if share:
            for claim in share.claims:
                # Only `blame` knows the sources of an entry in a `§` file.
                sourced.append(SourcedEntry(**vars(replace(claim, sources=blamed.sources)), basis=share.basis))
            cited += [parse_ref(origin.ref) for origin in blamed.origins]

    for named in source.refs:
        # A mistyped ref must not pass for one that gave nothing, even among others.
        if named not in cited:
            tracer.sources.require(tracer.snapshot, named)
    if not sourced:
        source.require_turns()
    if not sourced and source.text and not all(blamed.complete for blamed in traced):
        message = f"no entry cites {source}, and no origin is inferred in a shallow clone"
        raise NotFoundError("shallow", message, workspace.require_repo().deepen_hint)
    return sourced


def find_shares(tracer: Tracer, source: NamedSource, path: str | None) -> tuple[list[Share], list[Share]]:
    """Return what is inferred to come from the source's files, and all that came from its turns; or that in `path`."""
    inferred: list[Share] = []
    of_turns: list[Share] = []
    if not source.text and not source.turn_refs:
        return inferred, of_turns
    # For a log, an instruction file counts only if it is the one that is named.
    roles = LISTED_ROLES if path or source.turn_refs else ENTRY_ROLES
    entries = [entry for entry in tracer.snapshot.entries(*roles) if path in (None, entry.path)]
    for entry, blamed in zip(entries, _blame(tracer, entries), strict=True):
        if share := _share_of_turns(source, entry, blamed.origins):
            of_turns.append(share)
        elif path is None and tracer.snapshot.is_instructions(entry.path):
            continue
        elif (share := _share_of_files(tracer, source, entry, blamed.origins)) and share.basis == INFERRED:
            inferred.append(share)
    return inferred, of_turns


def _blame(tracer: Tracer, entries: Sequence[Entry]) -> list[BlamedEntry]:
    return blame_entries(tracer, [Selection(entry) for entry in entries])


def _share_of_files(tracer: Tracer, source: NamedSource, entry: Entry, origins: Sequence[Origin]) -> Share | None:
    """A list grows child by child, so one child may come from the source and the rest from elsewhere."""
    origins = [origin for origin in origins if not read_turn_ref(origin.ref)]
    if any(origin.basis == RECORDED and source.is_named_by(origin.ref) for origin in origins):
        return Share(entry, RECORDED)
    parts = later_parts(entry)
    owed = _inferred_parts(tracer, source, entry, parts)
    if not owed:
        return Share(entry, INFERRED) if source.is_inferred_first(origins) else None
    opening = Selection(entry, range(parts[0].start))
    is_whole = source.is_inferred_first(origins) and source.has_words_of(opening.text)
    return Share(entry, INFERRED, () if is_whole else owed)


def _share_of_turns(source: NamedSource, entry: Entry, origins: Sequence[Origin]) -> Share | None:
    """Return what the entry owes to the conversations or turns that `source` names."""
    named = [origin for origin in origins if read_turn_ref(origin.ref) and source.is_named_by(origin.ref)]
    if not named:
        return None
    basis = RECORDED if any(origin.basis == RECORDED for origin in named) else INFERRED
    said_by = sentences_by_origin(entry.text, origins)
    owed = [sentence for sentence, origin in said_by.items() if origin in named]
    if owed and len(owed) < len(said_by):
        return Share(entry, basis, sentences=owed)
    is_retold = bool(owed) and read_turn_ref(origins[0].ref) is not None
    if basis != RECORDED and origins[0] not in named and not is_retold:
        return None
    if not owed:
        return Share(entry, basis, of_others=list(said_by))
    is_one_turn = all(ref.turn for ref in source.turn_refs)
    return Share(entry, basis, of_others=_unrelated(entry, owed, named) if is_one_turn else ())


def _unrelated(entry: Entry, owed: Sequence[str], origins: Sequence[Origin]) -> list[str]:
    """Return the sentences that are about something else. The user's facts are often too short or reworded to trace."""
    said = set(telling_terms(" ".join([*owed, *(line for origin in origins for line in origin.lines)])))
    others = (sentence for sentence in split_statements(entry.text) if sentence not in owed)
    return [
        sentence
        for sentence in others
        if said.isdisjoint(telling_terms(sentence)) and not _REFERS_BACK.search(sentence)
    ]


def _inferred_parts(tracer: Tracer, source: NamedSource, entry: Entry, parts: Sequence[range]) -> list[range]:
    """A few words match much by chance, so the source must also have most of a part."""
    drawn = [part for part in parts if source.has_words_of(Selection(entry, part).text)]
    if not drawn:
        return []
    owed = []
    blamed = blame_entries(tracer, [Selection(entry, part) for part in drawn])
    for part, traced in zip(drawn, blamed, strict=True):
        # The entry's tag comes first even where it says nothing of this part.
        if source.is_inferred_first([origin for origin in traced.origins if origin.basis == INFERRED]):
            owed.append(part)
    return _outermost(owed)


def _outermost(parts: Sequence[range]) -> list[range]:
    return [part for part in parts if not any(part.start in outer for outer in parts if outer != part)]
