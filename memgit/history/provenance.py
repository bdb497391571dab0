"""From an entry's history to its evidence: what was recorded, and failing that, what can be inferred."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice

from memgit.formats.logs import Section
from memgit.formats.placement import entry_day
from memgit.history.inference import Candidate, Query, rank_origins
from memgit.history.lineage import Event
from memgit.history.pastlogs import PastLogs, sections_of
from memgit.history.sources import INFERRED, RECORDED, Evidence, Sources
from memgit.history.timeline import cited_sources
from memgit.model import Entry
from memgit.store.diff import Delta
from memgit.store.snapshot import Snapshot
from memgit.text.subjects import bare_text
from memgit.text.support import supporting_lines, supports
from memgit.text.tokens import terms

_NEAR_DAYS = 21
_FRESH_DAYS = 7
_MOST_CHANGES = 6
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
        if refs := event.delta.new.sources or tuple(ref for ref in cited if ref not in event.tags):
            return refs
        if event.delta.old and _changes_substance(entry, event):
            break
    return ()


def recorded_origins(entry: Entry, refs: Sequence[str], sources: Sources, snapshot: Snapshot) -> list[Origin]:
    """Check each of `refs` against the entry. Those that support it come first."""
    origins = [_recorded_origin(entry, ref, sources.evidence(snapshot, ref)) for ref in refs]
    return sorted(origins, key=lambda origin: origin.supported is not True)


def _recorded_origin(entry: Entry, ref: str, evidence: Evidence) -> Origin:
    day = str(evidence.day) if evidence.day else None
    if not evidence.passages:
        supported = False if evidence.is_missing else None
        return Origin(ref, day, None, RECORDED, supported, ())
    # A ref names every section with its slug, and one of them has the words.
    best = max(evidence.passages, key=lambda passage: len(terms(passage.text) & terms(entry.text)))
    whole_text = "\n".join(passage.text for passage in evidence.passages)
    lines = supporting_lines(entry.text, best.text)
    return Origin(ref, day, best.heading, RECORDED, supports(whole_text, entry.text), lines)


def inferred_origins(entry: Entry, events: Sequence[Event], logs: PastLogs, today: date) -> list[Origin]:
    """Rank the sections that existed when the entry got its present content. Return [] for "unknown"."""
    for event in islice(_defining_events(entry, events), _MOST_CHANGES):
        if event.is_cut:
            break
        query = _query(entry, event, logs, today)
        if candidates := _search(query, event.commit.id if event.commit else None, logs):
            return [_inferred(entry, candidate.section) for candidate in candidates]
        # Once a value has changed, the evidence for an earlier one is no evidence for this.
        if query.new_values and not query.is_long:
            break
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


def _replaced_values(entry: Entry, event: Event) -> set[str]:
    """Return the entry's values, other than dates, that this change wrote in place of others."""

    def values(text: str) -> set[str]:
        return {term for term in terms(bare_text(text)) if not term[0].isalpha() and term[0] != "@"}

    then, written = (values(side.text) if side else set() for side in (event.delta.old, event.delta.new))
    return (written - then) & values(entry.text) if then - written else set()


def _query(entry: Entry, event: Event, logs: PastLogs, today: date) -> Query:
    commit, old = event.commit, event.delta.old
    day = max(commit.day, commit.landed) if commit else today
    text = bare_text(entry.text)
    added = (terms(text) & terms(event.delta.entry.text)) - terms(old.text) if old else terms(text)
    together = logs.written_with(commit.id) if commit else ()
    return Query(text, added, day, together, entry_day(entry), _replaced_values(entry, event))


def _search(query: Query, commit: str | None, logs: PastLogs) -> list[Candidate]:
    """Look in the last weeks, and then further back unless they hold a clear first report."""
    near = query.day - timedelta(_NEAR_DAYS)

    def rank(older: Iterable[date]) -> list[Candidate]:
        pool = [log for day in sorted(older) for log in logs.logs(commit, day, day)] + logs.logs(commit, near)
        return rank_origins(query, [section for log in pool for section in sections_of(log)])

    dated = {query.own_day} if query.own_day and query.own_day < near else set()
    found = rank(dated)
    if found and (found[0].is_pinned or found[0].is_dated or _is_clear(found[0], near)):
        return found
    older = logs.index.days_about(query.text, near) if logs.has_before(near) else set()
    return rank(dated | older) if older else found


def _is_clear(best: Candidate, near: date) -> bool:
    """A match at the far end of the weeks that were read may be the echo of one beyond it."""
    return best.is_strong and not best.is_hearsay and (best.section.log.day - near).days >= _FRESH_DAYS


def _inferred(entry: Entry, section: Section) -> Origin:
    lines = supporting_lines(entry.text, section.text)
    return Origin(
        str(section.ref), str(section.log.day), section.heading, INFERRED, supports(section.text, entry.text), lines
    )
