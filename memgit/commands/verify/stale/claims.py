"""What the rules have in common: a claim of an entry, and a log's report on it."""

from collections.abc import Iterator
from datetime import date
from enum import Enum
from typing import NamedTuple, Protocol

from memgit.commands.verify.stale.logs import LogLine, Logs

FINISHED = ""
"""The correction of an entry that has nothing left to say."""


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
    DOUBTS = "doubts"
    """It is on the subject and may take an earlier report back, but words cannot tell."""


class Report(NamedTuple):
    line: LogLine
    bearing: Bearing
    finding: str = ""
    """What changed, as in "ISS-7 is resolved"."""
    correction: str | None = None
    """The entry's new text, if the line leaves no doubt of it."""


class Claim(Protocol):
    """Something that an entry asserts of the present."""

    @property
    def terms(self) -> frozenset[str]:
        """The claim is as old as the unbroken run of the entry's wordings that have these."""

    @property
    def as_of(self) -> str:
        """The day for which the entry itself says that it holds, as written, or ""."""

    def find_reports(self, logs: Logs, period: Period) -> Iterator[Report]:
        """Yield what the logs say of it from the first day of `period` on, newest first."""
