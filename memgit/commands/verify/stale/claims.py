"""What the rules have in common: a claim of an entry, and a log's report on it."""

from collections.abc import Iterator
from datetime import date
from enum import Enum
from typing import NamedTuple, Protocol

from memgit.commands.verify.lines import Line
from memgit.commands.verify.stale.logs import LogLine, Logs

FINISHED = ""
"""The new text of an entry that has nothing left to say."""
UNEXPLAINED = "a later log says otherwise"
"""The finding of a report that cannot name the values, or must not."""


class Period(NamedTuple):
    """The first and last day on which a claim may have been made."""

    earliest: date
    latest: date


class Bearing(Enum):
    AGREES = "agrees"
    DIFFERS = "differs"
    """It gives another value, and does not say which came first."""
    CHANGES = "changes"
    """It says that the claim's state came to an end."""


class Correction(NamedTuple):
    """An entry's new text, as a rule proposes it. `certainty` decides whether it is offered."""

    text: str
    stated: str
    """The log's words for the change."""
    expected: str
    """What those may say besides the entry's own words: the new value, or the word for the new state."""


class Report(NamedTuple):
    line: LogLine
    bearing: Bearing
    finding: str = ""
    """What changed, as in "OPS-7 is resolved"."""
    correction: Correction | None = None
    was: str = ""
    """The entry's value that was replaced, if a value was."""
    now: str = ""


class Claim(Protocol):
    """Something that an entry asserts of the present."""

    @property
    def line(self) -> Line: ...

    @property
    def terms(self) -> frozenset[str]:
        """The claim is as old as the unbroken run of the entry's wordings that have these."""

    @property
    def as_of(self) -> str:
        """The day for which the entry itself says that it holds, as written, or ""."""

    def find_reports(self, logs: Logs, period: Period) -> Iterator[Report]:
        """Yield what the logs say of it from the first day of `period` on, newest first."""
