"""Finding the entries that repeat, contradict or extend each other, in linear time."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.store.identity import place_of
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot
from memgit.text.index import NeighbourIndex
from memgit.text.relations import Assessment, Relation, assess
from memgit.text.subjects import Form, read_claim
from memgit.text.tokens import terms
from memgit.text.vocabulary import CATEGORIES, COMMON_SUBJECTS, SETTINGS

_NEIGHBOURS = 5
_MAX_RIVALS = 6
_NUMBERS = lazy_pattern(r"\d+")
_MIN_SHARED_TERMS = 0.25


class Pair(NamedTuple):
    """`first` comes before `second` in the entries that were searched, and counts as the older."""

    first: Entry
    second: Entry
    assessment: Assessment


def related_pairs(entries: Sequence[Entry]) -> Iterator[Pair]:
    """Yield each pair that is not distinct, once."""
    index = NeighbourIndex([entry.text for entry in entries])
    candidates = {
        (min(ours, theirs), max(ours, theirs))
        for ours, entry in enumerate(entries)
        for theirs in index.neighbours(entry.text, _NEIGHBOURS + 1)
        if theirs != ours
    }
    templates = [_NUMBERS.sub("", entry.text) for entry in entries]
    sizes = Counter(templates)
    for ours, theirs in sorted(candidates):
        first, second = entries[ours], entries[theirs]
        if _are_close(first.text, second.text) and not _are_siblings(first, second):
            assessment = assess_entries(first, second)
            # Many entries that differ only in their numbers are a series of records, not a dispute.
            is_series = templates[ours] == templates[theirs] and sizes[templates[ours]] > _MAX_RIVALS
            is_noise = is_series and assessment.relation is Relation.CONFLICT and not assessment.is_certain
            if assessment.relation is not Relation.DISTINCT and not is_noise:
                yield Pair(first, second, assessment)


def related_to(text: str, entries: Sequence[Entry]) -> list[tuple[Entry, Assessment]]:
    """Return the entries that a new text relates to, the closest first."""
    # Cutting every entry into terms is the slow part, so first drop those with no word in common.
    stems = [term[:-1] if len(term) > 3 else term for term in terms(text) if term[0].isalpha()]
    needed = min(2, (len(stems) + 2) // 3)
    entries = [entry for entry in entries if sum(map(entry.text.lower().__contains__, stems)) >= needed]
    nearest = (entries[n] for n in NeighbourIndex([entry.text for entry in entries]).neighbours(text, _NEIGHBOURS))
    assessed = ((entry, assess(entry.text, text)) for entry in nearest if _are_close(entry.text, text))
    return [
        (entry, found._replace(is_certain=False) if _leans_on_scope(entry) else found)
        for entry, found in assessed
        if found.relation is not Relation.DISTINCT
    ]


def assess_entries(older: Entry, newer: Entry) -> Assessment:
    """Like `assess`, but mind where they stand: "port: 80" means another thing under another heading."""
    found = assess(older.text, newer.text)
    return found._replace(is_certain=False) if found.is_certain and _may_differ_by_place(older, newer) else found


def is_one_memory(snapshot: Snapshot, pair: Pair) -> bool:
    """A store whose hot files lie in several folders holds several agents, who may well disagree."""
    if "*" not in (snapshot.layout.first(Role.HOT) or ""):
        return True
    return pair.first.path.split("/")[:2] == pair.second.path.split("/")[:2]


def needs_context(text: str) -> bool:
    return len(terms(text)) <= 2 or (len(terms(read_claim(text).subject)) <= 1 and len(terms(text)) <= 3)


def _may_differ_by_place(first: Entry, second: Entry) -> bool:
    ours, theirs = _scope(first), _scope(second)
    if ours != theirs and ((ours and theirs) or _leans_on_scope(first) or _leans_on_scope(second)):
        return True
    is_apart = place_of(first) != place_of(second)
    return is_apart and (needs_context(first.text) or Kind.ROW in (first.kind, second.kind))


def _scope(entry: Entry) -> frozenset[str]:
    """Return what the entry's file, heading and project say it is about, beyond what it says itself."""
    folder, _, name = entry.path.rpartition("/")
    name = folder.rpartition("/")[2] if name.lower() in ("index.md", "readme.md") else name.rpartition(".")[0]
    claim = read_claim(entry.text)
    return terms(f"{name} {entry.section} {claim.project}") - CATEGORIES - terms(claim.text)


def _leans_on_scope(entry: Entry) -> bool:
    """Whether it speaks of "the server" or the like, in a place that says which."""
    return terms(read_claim(entry.text).subject) <= COMMON_SUBJECTS | SETTINGS and bool(_scope(entry))


def _are_siblings(first: Entry, second: Entry) -> bool:
    """Whether they are two names in a list, or the same field of two records, which are meant to differ."""
    if first.id == second.id:
        return False
    if all(re.fullmatch(r"[^\s:：=]+", entry.text, re.ASCII) and entry.text.isascii() for entry in (first, second)):
        return True
    claims = read_claim(first.text), read_claim(second.text)
    is_field = all(claim.form is Form.LABEL for claim in claims) and claims[0].subject == claims[1].subject
    # Headings that differ only in a date are a journal, where a later value does replace an earlier one.
    ours, theirs = ({term for term in terms(e.section) - CATEGORIES if term[0] != "@"} for e in (first, second))
    return is_field and first.path == second.path and bool(ours and theirs) and ours != theirs


def _are_close(first: str, second: str) -> bool:
    ours, theirs = terms(first), terms(second)
    if len(ours & theirs) >= _MIN_SHARED_TERMS * min(len(ours), len(theirs)):
        return True
    return terms(read_claim(first).subject) == terms(read_claim(second).subject)
