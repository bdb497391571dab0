"""What the trailers of each side's commits tell a merge."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

from memgit.formats import trailers
from memgit.git.commits import Commit


class Record(NamedTuple):
    """What a commit's trailers say."""

    ops: tuple[str, ...]
    entries: tuple[str, ...]
    replaces: tuple[str, ...]
    sources: tuple[str, ...]
    runs: tuple[str, ...]


class Succession(NamedTuple):
    """The ids of an entry and of one that it replaced."""

    new: str
    old: str


def read_record(commit: Commit) -> Record:
    values = trailers.read_trailers(commit.message)
    return Record(
        ops=values.get(trailers.OP, ()),
        entries=values.get(trailers.ENTRY, ()),
        replaces=values.get(trailers.REPLACES, ()),
        sources=values.get(trailers.SOURCE, ()),
        runs=values.get(trailers.RUN, ()),
    )


def copied_entries(commits: Sequence[Commit], others: Sequence[Commit]) -> set[str]:
    """Return the ids that `commits` only added, in runs that `others` have too, as after a backup was restored."""
    other_records = set(map(read_record, others))
    added_in_copies: set[str] = set()
    named_in_own: set[str] = set()
    for record in map(read_record, commits):
        if record not in other_records:
            named_in_own.update(record.entries)
        elif record.runs and not record.replaces:
            added_in_copies.update(record.entries)
    return added_in_copies - named_in_own


def named_entries(commits: Sequence[Commit]) -> set[str]:
    """Return the ids that the commits wrote, removed or replaced."""
    ids: set[str] = set()
    for commit in commits:
        ids.update(trailers.named_entries(commit.message))
    return ids


def predecessors(commits: Iterable[Commit]) -> dict[str, str]:
    """Map an id to the one that it replaced, where a commit names just one of each."""
    replaced = {}
    for record in map(read_record, commits):
        if len(record.entries) == 1 and len(record.replaces) == 1:
            replaced[record.entries[0]] = record.replaces[0]
    return replaced


def opposed_successions(commits: Sequence[Commit], others: Sequence[Commit]) -> set[Succession]:
    """Return the successions in `commits` that `others` have the other way round."""
    turned_round = {Succession(new=other.old, old=other.new) for other in _successions(others)}
    return _successions(commits) & turned_round


def _successions(commits: Sequence[Commit]) -> set[Succession]:
    successions = set()
    for record in map(read_record, commits):
        # A capture does not say which entry replaced which.
        if record.ops == ("capture",):
            continue
        for new, old in product(record.entries, record.replaces):
            if new != old:
                successions.add(Succession(new, old))
    return successions


def credited_sources(commits: Iterable[Commit]) -> set[tuple[str, str]]:
    """Pair each id with each source of its commit. A commit that names no entry credits ""."""
    credits: set[tuple[str, str]] = set()
    for record in map(read_record, commits):
        credits.update(product(record.entries or ("",), record.sources))
    return credits
