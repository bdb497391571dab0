"""Looking up what a ref names. All that differs between kinds of evidence is in `evidence/`."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from memgit.formats.citations import read_citations
from memgit.formats.refs import Ref, parse_ref
from memgit.history.evidence.kind import Passage, Places
from memgit.history.evidence.registry import kind_of
from memgit.history.past_files import PastFiles
from memgit.model import Entry
from memgit.store.layouts import Layout
from memgit.store.snapshot import Snapshot

if TYPE_CHECKING:
    from memgit.history.timeline import Timeline
    from memgit.history.turns.library import TurnLibrary

# The basis on which a ref counts as an entry's source.
RECORDED = "recorded"
INFERRED = "inferred"


class Evidence(NamedTuple):
    """What a ref offers in support of an entry. With no passages, it is either missing or cannot be read."""

    passages: Sequence[Passage] = ()
    day: date | None = None
    is_missing: bool = False
    place: Passage | None = None
    """What the ref names if that cannot be held against an entry: it has `parts`, or its words are out of reach."""


class Sources:
    """Looks up evidence in a snapshot, and in the history of `revision` if there is a repository."""

    def __init__(
        self,
        find_timeline: "Callable[[Layout], Timeline | None]",
        revision: str = "HEAD",
        find_turns: "Callable[[Snapshot], TurnLibrary] | None" = None,
    ) -> None:
        self._find_turns = find_turns
        self._find_timeline = find_timeline
        self._revision = revision
        self._pasts: dict[Layout, PastFiles] = {}

    def find(self, snapshot: Snapshot, ref: Ref) -> list[Passage]:
        """Return what `ref` names; [] for a miss, or for evidence outside the store."""
        return kind_of(ref).passages(ref, self._places(snapshot))

    def read(self, snapshot: Snapshot, refs: Sequence[Ref], near: str = "") -> list[Passage]:
        """Return what `refs` name. Raise `NotFoundError` if one that must exist is not found, or if none is."""
        places = self._places(snapshot, near)
        passages = []
        for ref in refs:
            kind = kind_of(ref)
            found = kind.passages(ref, places)
            if not found and kind.must_exist:
                raise kind.explain_missing(ref, places)
            passages += found
        if not passages:
            raise kind_of(refs[0]).explain_missing(refs[0], places)
        return passages

    def require(self, snapshot: Snapshot, ref: Ref) -> None:
        """Raise `NotFoundError` unless a writer may cite `ref`."""
        if kind_of(ref).must_exist:
            self.read(snapshot, [ref])

    def resolves(self, snapshot: Snapshot, ref: Ref) -> bool | None:
        """Whether the gate accepts `ref`; None if the evidence may be out of sight, as in a shallow clone."""
        kind = kind_of(ref)
        places = self._places(snapshot)
        if not kind.must_exist or kind.passages(ref, places):
            return True
        return False if kind.is_known_missing(ref, places) else None

    def evidence(self, snapshot: Snapshot, source: str, near: str = "") -> Evidence:
        """Look up a source as a tag or a trailer spells it. One that is no ref cannot be read."""
        ref = parse_ref(source)
        if ref is None:
            return Evidence()
        kind = kind_of(ref)
        places = self._places(snapshot, near)
        day = kind.day(ref, places)
        if not kind.can_support:
            return Evidence(day=day)
        passages = kind.passages(ref, places)
        is_missing = not passages and kind.is_known_missing(ref, places)
        comparable = [passage.as_said() for passage in passages if passage.said != "" and not passage.parts]
        place = passages[0] if passages and not comparable else None
        return Evidence(comparable, day, is_missing, place)

    def cited_by(self, snapshot: Snapshot, entry: Entry) -> tuple[str, ...]:
        """Return the refs that an entry's own lines record: its tags, and the sections that its host cites."""
        if not read_citations(entry.text):
            return entry.sources
        from memgit.history.cited_sections import find_cited_refs

        cited = find_cited_refs(entry.text, self._places(snapshot))
        return tuple(dict.fromkeys([*entry.sources, *map(str, cited)]))

    def _places(self, snapshot: Snapshot, near: str = "") -> Places:
        layout = snapshot.layout
        if layout not in self._pasts:
            self._pasts[layout] = PastFiles(lambda: self._find_timeline(layout), self._revision)
        return Places(snapshot, self._pasts[layout], self._find_turns, near)
