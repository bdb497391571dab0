"""When a claim was made, so that only what came after it can overtake it."""

from collections.abc import Sequence
from datetime import date
from enum import Enum
from functools import cache
from itertools import takewhile
from posixpath import basename
from typing import NamedTuple

from memgit.commands.tracing import Tracer
from memgit.commands.verify.days import read_day
from memgit.commands.verify.lines import plain, terms_of
from memgit.commands.verify.stale.claims import Claim, Period
from memgit.commands.verify.stale.logs import LogLine
from memgit.engine.workspace import Workspace
from memgit.formats.logs import log_day
from memgit.git.commits import Commit
from memgit.history.lineage import TracedChange
from memgit.store.layouts import Role


class Order(Enum):
    """When a log's line was written, as against a claim."""

    BEFORE = "before"
    UNKNOWN = "unknown"
    AFTER = "after"


class Age(NamedTuple):
    """What is known of an entry's age."""

    history: Sequence[TracedChange]
    cited_day: date | None
    """The latest day of its stamp and its recorded sources."""


class Made(NamedTuple):
    period: Period
    commit: Commit | None
    """The one that brought the claim. None if it is not committed."""


class Clock:
    """Orders claims and log lines: by their days, and within those by the commits that brought them."""

    def __init__(self, workspace: Workspace, tracer: Tracer) -> None:
        self._tracer = tracer
        self._snapshot_at = cache(lambda commit: workspace.snapshot_at(commit, tracer.snapshot))
        self._first_day_of = cache(self._find_first_day)

    def date_claim(self, claim: Claim, age: Age) -> Made:
        first = find_first_wording(claim, age)
        commit = first.commit if first else None
        latest = commit.day if commit else self._tracer.today
        if as_of := read_day(claim.as_of, near=latest):
            return Made(Period(as_of, as_of), commit)
        if age.cited_day and not (first and _keeps_older_citation(first)):
            return Made(Period(age.cited_day, age.cited_day), commit)
        # Git knows nothing of an entry in a file that it ignores, nor of the time before a shallow clone's end.
        earliest = date.min if first is None or first.is_cut else self._first_day_of(commit)
        return Made(Period(min(earliest, latest), latest), commit)

    def order(self, line: LogLine, made: Made) -> Order:
        if line.day > made.period.latest:
            return Order.AFTER
        commit = made.commit
        before = next(iter(commit.parents), None) if commit else self._tracer.commit
        if before and self._has(before, line):
            return Order.BEFORE
        is_logged_since = commit and line.day >= commit.day and not self._has(commit.id, line)
        return Order.AFTER if is_logged_since else Order.UNKNOWN

    def _has(self, commit: str, line: LogLine) -> bool:
        logs = self._snapshot_at(commit).logs(line.day, line.day)
        return any(line.whole in " ".join(map(str.strip, log.text.split("\n"))) for log in logs)

    def _find_first_day(self, commit: Commit | None) -> date:
        """A backup may bring the work of many days. The oldest log that came with it tells how many."""
        tracer = self._tracer
        if commit is None:
            paths = [path for path in tracer.committed.overlay if tracer.snapshot.role(path) is Role.LOG]
        elif commit.parents:
            paths = [change.path for change in tracer.timeline.changes_of(commit.id, (Role.LOG,)) if change.new]
        else:
            return date.min
        return min(filter(None, (log_day(basename(path)) for path in paths)), default=date.max)


def find_first_wording(claim: Claim, age: Age) -> TracedChange | None:
    """A flush rewords entries and keeps their old figures, so a claim dates from the first wording that had it."""
    wordings = [change for change in age.history if change.delta.new]
    having = list(takewhile(lambda change: claim.terms <= terms_of(plain(change.delta.entry.text)), wordings))
    return having[-1] if having else next(iter(wordings), None)


def _keeps_older_citation(change: TracedChange) -> bool:
    """Whether an edit brought the claim and left the tags as they were, so that they do not date it."""
    old, new = change.delta.old, change.delta.entry
    return old is not None and set(new.sources) <= set(old.sources)
