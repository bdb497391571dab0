"""What `verify` can conclude about an entry."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Verdict(StrEnum):
    """Worst first. An entry gets the first that applies."""

    STALE = "stale"
    BROKEN = "broken"
    UNSUPPORTED = "unsupported"
    AGED = "aged"
    SUPPORTED = "supported"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Citation:
    """The lines of one piece of evidence that bear on a verdict."""

    ref: str
    date: str | None
    heading: str | None
    lines: tuple[str, ...]


class Conclusion(NamedTuple):
    """What one check concludes. The deciding evidence comes first."""

    verdict: Verdict
    reason: str
    evidence: tuple[Citation, ...] = ()
    correction: str | None = None
    """The entry's text as it should read, or "" if it should go. Only a check that is certain gives one."""
