"""From an entry's history to its evidence: what was recorded, and failing that, what can be inferred."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from memgit.diff import Delta
from memgit.formats.logs import Section
from memgit.formats.placement import entry_day
from memgit.formats.refs import LogRef, parse_ref
from memgit.history.inference import STRONG_COVERAGE, Candidate, Query, rank_origins
from memgit.history.lineage import Event
from memgit.history.pastlogs import PastLogs, sections_of
from memgit.history.sources import Sources
from memgit.history.timeline import cited_sources
from memgit.meaning.subjects import bare_text
from memgit.meaning.support import supporting_lines, supports
from memgit.meaning.tokens import terms
from memgit.model import Entry
from memgit.snapshot import Snapshot

RECORDED = "recorded"
INFERRED = "inferred"
_NEAR_DAYS = 21
_REWRITTEN_SHARE = 0.45


@dataclass(frozen=True)
class Origin:
    """Evidence for an entry. `supported` is None where it cannot be read, as for a ref outside the store."""

    ref: str
    date: str | None
    heading: str | None
    basis: str
    supported: bool | None
    lines: tuple[str, ...]


def recorded_refs(entry: Entry, events: Sequence[Event]) -> tuple[str, ...]:
    """Return the entry's tags, or else what was recorded when its present content was written."""
    if entry.sources:
        return entry.sources
    for event in events:
        if event.delta.new is None:
            continue
        cited = cited_sources(event.commit) if event.commit else ()
        if refs := event.delta.new.sources or tuple(ref for ref in cited if ref not in event.other_tags):
            return refs
        if event.delta.old and _changes_substance(entry, event):
            break
    return ()


def recorded_origins(entry: Entry, refs: Sequence[str], sources: Sources, snapshot: Snapshot) -> list[Origin]:
    origins = []
    for text in refs:
        ref = parse_ref(text)
        day = str(ref.day) if isinstance(ref, LogRef) else None
        passages = sources.find(snapshot, ref) if ref else []
        if not passages:
            is_missing = ref is not None and sources.resolves(snapshot, ref) is False
            origins.append(Origin(text, day, None, RECORDED, False if is_missing else None, ()))
            continue
        # A ref names every section with its slug, and one of them has the words.
        best = max(passages, key=lambda passage: len(terms(passage.text) & terms(entry.text)))
        is_supported = supports("\n".join(passage.text for passage in passages), entry.text)
        origins.append(Origin(text, day, best.heading, RECORDED, is_supported, supporting_lines(entry.text, best.text)))
    return sorted(origins, key=lambda origin: origin.supported is not True)


def inferred_origins(entry: Entry, events: Sequence[Event], logs: PastLogs, today: date) -> list[Origin]:
    """Rank the sections that existed when the entry got its present content. Return [] for "unknown"."""
    for event in _defining_events(entry, events):
        if event.is_cut:
            return []
        if candidates := _search(entry, event, logs, today):
            return [_inferred(entry, candidate.section) for candidate in candidates]
    return []


def _changes_substance(entry: Entry, event: Event) -> bool:
    """Whether a change brought a value that the entry still has, or much of its wording."""
    old, new = event.delta.old, event.delta.new
    if old is None or new is None:
        return new is not None
    present = terms(bare_text(entry.text))
    added = (present & terms(new.text)) - terms(old.text)
    return any(not term[0].isalpha() for term in added) or len(added) > _REWRITTEN_SHARE * len(present)


def _defining_events(entry: Entry, events: Sequence[Event]) -> Iterator[Event]:
    """Yield the changes that gave the entry its substance, newest first. Putting it back is not one."""
    for event, earlier in zip(events, [*events[1:], None], strict=False):
        if event.delta.old is None and earlier is not None and earlier.delta.new is None:
            event = event._replace(delta=Delta(earlier.delta.old, event.delta.new))
        if _changes_substance(entry, event):
            yield event
            # Once a value has changed, the evidence for an earlier one is no evidence for this.
            if _replaced_values(entry, event):
                return


def _replaced_values(entry: Entry, event: Event) -> set[str]:
    """Return the entry's values, other than dates, that this change wrote in place of others."""

    def values(text: str) -> set[str]:
        return {term for term in terms(bare_text(text)) if not term[0].isalpha() and term[0] != "@"}

    then, written = (values(side.text) if side else set() for side in (event.delta.old, event.delta.new))
    return (written - then) & values(entry.text) if then - written else set()


def _search(entry: Entry, event: Event, logs: PastLogs, today: date) -> list[Candidate]:
    commit, old = event.commit, event.delta.old
    day = max(commit.day, commit.landed) if commit else today
    text = bare_text(entry.text)
    added = (terms(text) & terms(event.delta.entry.text)) - terms(old.text) if old else terms(text)
    query = Query(
        text,
        added,
        day,
        logs.written_with(commit.id) if commit else (),
        entry_day(entry),
        _replaced_values(entry, event),
    )
    near = day - timedelta(_NEAR_DAYS)
    candidates: list[Candidate] = []
    for first in (min(near, query.own_day or near), date.min):
        pool = [section for log in logs.logs(commit.id if commit else None, first) for section in sections_of(log)]
        candidates = rank_origins(query, pool)
        if any(candidate.coverage >= STRONG_COVERAGE for candidate in candidates) or (candidates and query.own_day):
            break
    return candidates


def _inferred(entry: Entry, section: Section) -> Origin:
    lines = supporting_lines(entry.text, section.text)
    return Origin(
        str(section.ref), str(section.log.day), section.heading, INFERRED, supports(section.text, entry.text), lines
    )
