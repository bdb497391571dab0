"""From an entry's history to its evidence: what was recorded, and failing that, what can be inferred."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice

from memgit.formats.logs import Section
from memgit.formats.placement import entry_day
from memgit.history.inference import OriginCandidate, OriginQuery, rank_origins
from memgit.history.lineage import TracedChange
from memgit.history.past_logs import PastLogs, sections_of
from memgit.history.revisions import cited_sources
from memgit.history.sources import INFERRED, RECORDED, Evidence, Sources
from memgit.history.undone import without_undone
from memgit.model import Entry
from memgit.store.diff import Delta
from memgit.store.snapshot import Snapshot
from memgit.text.subjects import bare_text
from memgit.text.support import supporting_lines, supports
from memgit.text.tokens import is_value, is_value_or_date, terms

_NEAR_DAYS = 21
_FRESH_DAYS = 7
_MAX_SEARCHED_CHANGES = 6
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


def recorded_refs(entry: Entry, history: Sequence[TracedChange]) -> tuple[str, ...]:
    """Return the entry's tags, or else what was recorded when its present content was written."""
    if entry.sources:
        return entry.sources
    for change in history:
        written = change.delta.new
        if written is None:
            continue
        if refs := written.sources or _refs_only_in_trailers(change):
            return refs
        if change.delta.old and _changes_substance(entry, change.delta):
            break
    return ()


def _refs_only_in_trailers(change: TracedChange) -> tuple[str, ...]:
    if change.commit is None:
        return ()
    return tuple(ref for ref in cited_sources(change.commit) if ref not in change.tags)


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


def inferred_origins(entry: Entry, history: Sequence[TracedChange], logs: PastLogs, today: date) -> list[Origin]:
    """Rank the sections that existed when the entry got its present content. Return [] for "unknown"."""
    for change in islice(defining_changes(entry, history), _MAX_SEARCHED_CHANGES):
        if change.is_cut:
            break
        query = _build_query(entry, change, logs, today)
        commit_id = change.commit.id if change.commit else None
        if candidates := _search_logs(query, commit_id, logs):
            return [_inferred_origin(entry, candidate.section) for candidate in candidates]
        # Once a value has changed, the evidence for an earlier one is no evidence for this.
        if query.new_values and not query.is_long:
            break
    return []


def _inferred_origin(entry: Entry, section: Section) -> Origin:
    is_supported = supports(section.text, entry.text)
    lines = supporting_lines(entry.text, section.text)
    return Origin(str(section.ref), str(section.log.day), section.heading, INFERRED, is_supported, lines)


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


def _build_query(entry: Entry, change: TracedChange, logs: PastLogs, today: date) -> OriginQuery:
    commit = change.commit
    delta = change.delta
    text = bare_text(entry.text)
    added = terms(text)
    if delta.old:
        added = (added & terms(delta.entry.text)) - terms(delta.old.text)
    return OriginQuery(
        text=text,
        added=added,
        day=max(commit.day, commit.landed) if commit else today,
        written_with=logs.sections_written_by(commit.id) if commit else (),
        own_day=entry_day(entry),
        new_values=_replacing_values(entry, delta),
    )


def _replacing_values(entry: Entry, delta: Delta) -> set[str]:
    """Return the entry's values, other than dates, that this change wrote in place of others."""
    before = _values_of(delta.old)
    after = _values_of(delta.new)
    dropped = before - after
    if not dropped:
        return set()
    return (after - before) & _values_of(entry)


def _values_of(entry: Entry | None) -> set[str]:
    if entry is None:
        return set()
    return {term for term in terms(bare_text(entry.text)) if is_value(term)}


def _search_logs(query: OriginQuery, commit_id: str | None, logs: PastLogs) -> list[OriginCandidate]:
    """Look in the last weeks, and then further back unless they hold a clear first report."""
    window_start = query.day - timedelta(_NEAR_DAYS)

    def rank_with(older_days: Iterable[date]) -> list[OriginCandidate]:
        pool = []
        for day in sorted(older_days):
            pool += logs.logs(commit_id, day, day)
        pool += logs.logs(commit_id, window_start)
        sections = []
        for log in pool:
            sections += sections_of(log)
        return rank_origins(query, sections)

    named_days = set()
    if query.own_day and query.own_day < window_start:
        named_days.add(query.own_day)
    candidates = rank_with(named_days)
    if candidates and _is_first_report(candidates[0], window_start):
        return candidates
    if not logs.may_have_logs_before(window_start):
        return candidates
    likely_days = logs.index.days_about(query.text, window_start)
    return rank_with(named_days | likely_days) if likely_days else candidates


def _is_first_report(best: OriginCandidate, window_start: date) -> bool:
    if best.is_pinned or best.is_dated:
        return True
    # A match at the far end of the weeks that were read may be the echo of one beyond it.
    is_fresh = (best.day - window_start).days >= _FRESH_DAYS
    return best.is_strong and not best.is_hearsay and is_fresh
