"""What the trailers of each side's commits say of the evidence."""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from memgit.formats import trailers
from memgit.git.commits import Commit


class Record(NamedTuple):
    """What a commit's trailers say."""

    entries: tuple[str, ...]
    sources: tuple[str, ...]


def read_record(commit: Commit) -> Record:
    values = trailers.read_trailers(commit.message)
    return Record(entries=values.get(trailers.ENTRY, ()), sources=values.get(trailers.SOURCE, ()))


def credited_sources(commits: Iterable[Commit]) -> set[tuple[str, str]]:
    """Pair each id with each source of its commit. A commit that names no entry credits ""."""
    credits: set[tuple[str, str]] = set()
    for record in map(read_record, commits):
        credits.update(product(record.entries or ("",), record.sources))
    return credits
