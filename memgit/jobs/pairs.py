"""Finding the entries that repeat, contradict or extend each other, in linear time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memgit.layouts import Role
from memgit.meaning.index import NeighbourIndex
from memgit.meaning.relations import Assessment, Relation, assess
from memgit.meaning.subjects import read_claim
from memgit.meaning.tokens import terms
from memgit.model import Entry
from memgit.snapshot import Snapshot

_NEIGHBOURS = 5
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
    for ours, theirs in sorted(candidates):
        first, second = entries[ours], entries[theirs]
        if _are_close(first.text, second.text):
            assessment = assess_entries(first, second)
            if assessment.relation is not Relation.DISTINCT:
                yield Pair(first, second, assessment)


def related_to(text: str, entries: Sequence[Entry]) -> list[tuple[Entry, Assessment]]:
    """Return the entries that a new text relates to, the closest first."""
    # Cutting every entry into terms is the slow part, so first drop those with no word in common.
    stems = [term[:-1] if len(term) > 3 else term for term in terms(text) if term[0].isalpha()]
    needed = min(2, (len(stems) + 2) // 3)
    entries = [entry for entry in entries if sum(map(entry.text.lower().__contains__, stems)) >= needed]
    nearest = (entries[n] for n in NeighbourIndex([entry.text for entry in entries]).neighbours(text, _NEIGHBOURS))
    assessed = ((entry, assess(entry.text, text)) for entry in nearest if _are_close(entry.text, text))
    return [(entry, found) for entry, found in assessed if found.relation is not Relation.DISTINCT]


def assess_entries(older: Entry, newer: Entry) -> Assessment:
    """Like `assess`, but mind where they stand: "port: 80" means another thing under another heading."""
    found = assess(older.text, newer.text)
    is_apart = (older.path, older.section) != (newer.path, newer.section)
    return found._replace(is_certain=False) if is_apart and needs_context(older.text) else found


def is_one_memory(snapshot: Snapshot, pair: Pair) -> bool:
    """A store whose hot files lie in several folders holds several agents, who may well disagree."""
    if "*" not in (snapshot.layout.first(Role.HOT) or ""):
        return True
    return pair.first.path.split("/")[:2] == pair.second.path.split("/")[:2]


def needs_context(text: str) -> bool:
    return len(terms(text)) <= 2 or (len(terms(read_claim(text).subject)) <= 1 and len(terms(text)) <= 3)


def _are_close(first: str, second: str) -> bool:
    ours, theirs = terms(first), terms(second)
    if len(ours & theirs) >= _MIN_SHARED_TERMS * min(len(ours), len(theirs)):
        return True
    return terms(read_claim(first).subject) == terms(read_claim(second).subject)
