"""An entry's origins: the sources that were recorded for it, and what each piece of evidence says of it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from memgit.history.backing import Backing, closest_passage, find_backings
from memgit.history.evidence.kind import Passage
from memgit.history.index import Index
from memgit.history.lineage import TracedChange
from memgit.history.revisions import cited_sources
from memgit.history.sources import INFERRED, RECORDED, Evidence
from memgit.history.undone import without_undone
from memgit.model import Entry
from memgit.store.diff import Delta
from memgit.text.subjects import bare_text
from memgit.text.tokens import is_value_or_date, terms
from memgit.text.word_diff import diff_words

_REWRITTEN_SHARE = 0.45


@dataclass(frozen=True)
class Origin:
    """Evidence for an entry.

    `supported` is None where words cannot tell, and where it cannot be read, as for a ref outside the store. Only
    what was found has a `heading`.
    """

    ref: str
    date: str | None
    heading: str | None
    basis: str
    supported: bool | None
    lines: tuple[str, ...]


@dataclass(frozen=True)
class TurnOrigin(Origin):
    """An origin in a conversation. For a tool's result, `target` is the file, URL or command that `tool` was given."""

    speaker: str
    tool: str | None
    target: str | None

    @classmethod
    def unread(cls, ref: str, basis: str, speaker: str) -> "TurnOrigin":
        """Return one whose turn cannot be read here."""
        return cls(ref, None, None, basis, None, (), speaker, None, None)


def recorded_refs(
    entry: Entry,
    history: Sequence[TracedChange],
    cited_by: Callable[[Entry], tuple[str, ...]] = lambda entry: entry.sources,
) -> tuple[str, ...]:
    """Return what the entry cites, or else what was recorded when its present content was written.

    By default only tags count. A `Tracer` also follows a host's citations, which takes the logs.
    """
    if refs := cited_by(entry):
        return refs
    later: list[Delta] = []
    for change in without_undone(history):
        written = change.delta.new
        if written is None:
            continue
        if refs := cited_by(written) or _refs_only_in_trailers(change):
            return () if any(_changes_substance(entry, delta) for delta in later) else refs
        if change.delta.old:
            later.append(change.delta)
    return ()


def _refs_only_in_trailers(change: TracedChange) -> tuple[str, ...]:
    if change.commit is None:
        return ()
    return tuple(ref for ref in cited_sources(change.commit) if ref not in change.tags)


def recorded_origins(entry: Entry, evidence: Mapping[str, Evidence], index: Index) -> list[Origin]:
    """Check the evidence behind each ref against the entry. The refs that support it come first."""
    origins = [_recorded_origin(entry, ref, found, index) for ref, found in evidence.items()]
    return sorted(origins, key=lambda origin: origin.supported is not True)


def _recorded_origin(entry: Entry, ref: str, evidence: Evidence, index: Index) -> Origin:
    day = str(evidence.day) if evidence.day else None
    if evidence.place:
        return _origin_within(entry, ref, evidence.place, index)
    if not evidence.passages:
        supported = False if evidence.is_missing else None
        return Origin(ref, day, None, RECORDED, supported, ())
    (backing,) = find_backings([(entry.text, evidence.passages)], index)
    return Origin(ref, day, backing.passage.heading, RECORDED, backing.stance.supported, backing.lines)


def _origin_within(entry: Entry, ref: str, place: Passage, index: Index) -> Origin:
    """Nobody said that the entry came from the part that is most like it, so that never counts against it."""
    part = closest_passage(entry.text, place.parts)
    if part is None:
        return Origin(ref, None, place.heading, RECORDED, None, ())
    (backing,) = find_backings([(entry.text, [part.as_said()])], index)
    day = str(part.day) if part.day else None
    return Origin(ref, day, part.heading, RECORDED, backing.stance.supported or None, backing.lines)


def inferred_origin(backing: Backing) -> Origin:
    passage = backing.passage
    day = str(passage.day) if passage.day else None
    return Origin(passage.ref, day, passage.heading, INFERRED, backing.stance.supported, backing.lines)


def misses_change(origin: Origin, old_text: str, new_text: str) -> bool:
    """Whether an inferred origin has none of the words that a rewording brought.

    It may be the fair origin of the rest of the entry, but it is no evidence for that change.
    """
    if origin.basis != INFERRED:
        return False
    old, new = bare_text(old_text), bare_text(new_text)
    said = "\n".join(origin.lines)
    if brought := terms(new) - terms(old):
        return brought.isdisjoint(terms(said))
    # A new name can be made of terms that the entry had, as when `ann/kiln` becomes `kiln/kiln`.
    respelt = [piece.text for piece in diff_words(old, new) if piece.change == "added" and terms(piece.text)]
    return bool(respelt) and not any(text.strip().casefold() in said.casefold() for text in respelt)


def last_wording(history: Sequence[TracedChange]) -> TracedChange | None:
    """Return the change that gave the entry its present words, and did not just move or retag it."""
    for change in history:
        old = change.delta.old
        if old is None or old.id != change.delta.entry.id:
            return change
    return None


def defining_changes(entry: Entry, history: Sequence[TracedChange]) -> Iterator[TracedChange]:
    """Yield the changes that gave the entry its substance, newest first."""
    history = without_undone(history)
    for position, change in enumerate(history):
        # Putting an entry back gives it nothing, so compare what came back with what had been removed.
        if change.delta.old is None and position + 1 < len(history):
            earlier = history[position + 1].delta
            if earlier.new is None:
                change = change._replace(delta=Delta(earlier.old, change.delta.new))
        if _changes_substance(entry, change.delta):
            yield change


def _changes_substance(entry: Entry, delta: Delta) -> bool:
    """Whether a change brought a value that the entry still has, or much of its wording."""
    if delta.new is None:
        return False
    if delta.old is None:
        return True
    present = terms(bare_text(entry.text))
    added = (present & terms(delta.new.text)) - terms(delta.old.text)
    return any(map(is_value_or_date, added)) or len(added) > _REWRITTEN_SHARE * len(present)
