"""What the trailers of each side's commits tell a merge, and the message of a commit that is copied."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from memgit.formats import trailers
from memgit.git.commits import Commit
from memgit.merge.sides import Conflict


class Record(NamedTuple):
    """What a commit's trailers say."""

    ops: tuple[str, ...]
    entries: tuple[str, ...]
    replaces: tuple[str, ...]
    sources: tuple[str, ...]
    runs: tuple[str, ...]


def read_record(commit: Commit) -> Record:
    said = trailers.read_trailers(commit.message)
    keys = (trailers.OP, trailers.ENTRY, trailers.REPLACES, trailers.SOURCE, trailers.RUN)
    return Record(*(said.get(key, ()) for key in keys))


def copied_entries(commits: Sequence[Commit], others: Sequence[Commit]) -> set[str]:
    """Return the ids that `commits` added, and name only, in runs that `others` have too: a restored backup's."""
    own, shared = ({(e, r) for r in map(read_record, side) for e in r.entries} for side in (commits, others))
    added = {entry for entry, record in own & shared if record.runs and not record.replaces}
    return added - {entry for entry, _ in own - shared}


def named_entries(commits: Sequence[Commit]) -> set[str]:
    return {entry for commit in commits for entry in trailers.named_entries(commit.message)}


def successions(commits: Sequence[Commit]) -> set[tuple[str, str]]:
    """Pair each id with those that a commit says it replaced. A capture does not say which replaced which."""
    records = (record for record in map(read_record, commits) if record.ops != ("capture",))
    return {(new, old) for record in records for new in record.entries for old in record.replaces if new != old}


def credited_sources(commit: Commit) -> set[tuple[str, str]]:
    """Pair each id with each source. A commit that names no entry credits ""."""
    record = read_record(commit)
    return {(entry, source) for entry in record.entries or ("",) for source in record.sources}


def rewrite_message(message: str, copies: Mapping[str, str], overruled: Sequence[Conflict]) -> str:
    """Point ids of copied commits at their copies, and name the remote's entries that this one now replaces."""

    def copy_of(match: re.Match[str]) -> str:
        return next((new[: len(match[0])] for old, new in copies.items() if old.startswith(match[0])), match[0])

    message = re.sub(r"\b[0-9a-f]{12,64}\b", copy_of, message.rstrip("\n")) + "\n"
    if trailers.OP not in trailers.read_trailers(message):
        return message
    losers = (conflict.entries.remote for conflict in overruled if conflict.entries)
    return message + trailers.format_trailers((trailers.REPLACES, entry.id) for entry in losers if entry)
