"""When a claim was made, so that only what came after it can overtake it."""

from collections.abc import Callable, Sequence
from datetime import date
from itertools import takewhile
from typing import NamedTuple

from memgit.commands.verify.days import read_day
from memgit.commands.verify.lines import plain, terms_of
from memgit.commands.verify.stale.claims import Claim, Period
from memgit.git.commits import Commit
from memgit.history.lineage import TracedChange


class Dating(NamedTuple):
    """What is known of an entry's age."""

    history: Sequence[TracedChange]
    cited_day: date | None
    """The latest day of its stamp and its recorded sources."""
    today: date
    day_before: Callable[[Commit | None], date]
    """Returns the day of the commit before this one, or before the work tree for None."""

    def period_of(self, claim: Claim) -> Period:
        """A flush rewords entries and keeps their old figures, so a claim dates from the first wording that had it."""
        wordings = [change for change in self.history if change.delta.new]
        having = list(takewhile(lambda change: claim.terms <= terms_of(plain(change.delta.entry.text)), wordings))
        first = having[-1] if having else None
        latest = first.commit.day if first and first.commit else self.today
        if as_of := read_day(claim.as_of, near=latest):
            return Period(as_of, as_of)
        if self.cited_day and (first is None or not _keeps_older_citation(first)):
            return Period(self.cited_day, self.cited_day)
        if first is None:
            return Period(date.min, self.today)
        # A commit may bring the work of many days, and the first one that of years.
        return Period(date.min if first.is_cut else min(self.day_before(first.commit), latest), latest)


def _keeps_older_citation(change: TracedChange) -> bool:
    """Whether an edit brought the claim and left the tags as they were, so that they do not date it."""
    old, new = change.delta.old, change.delta.entry
    return old is not None and set(new.sources) <= set(old.sources)
