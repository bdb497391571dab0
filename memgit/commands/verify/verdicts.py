"""What `verify` can conclude about an entry."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from typing import NamedTuple

from memgit.secrets import HIDDEN


class Verdict(StrEnum):
    """Worst first. An entry gets the first that applies."""

    STALE = "stale"
    BROKEN = "broken"
    UNSUPPORTED = "unsupported"
    UNTRUSTED = "untrusted"
    AGED = "aged"
    SUPPORTED = "supported"
    UNKNOWN = "unknown"

    @property
    def needs_attention(self) -> bool:
        return self not in (Verdict.SUPPORTED, Verdict.UNKNOWN)


@dataclass(frozen=True)
class Citation:
    """The lines of one piece of evidence that bear on a verdict."""

    ref: str
    date: str | None
    heading: str | None
    lines: tuple[str, ...]


@dataclass(frozen=True)
class TurnCitation(Citation):
    """The evidence is a turn of a conversation."""

    speaker: str


class Conclusion(NamedTuple):
    """What one check concludes. The deciding evidence comes first."""

    verdict: Verdict
    reason: str
    evidence: tuple[Citation, ...] = ()
    correction: str | None = None
    """The entry's text as it should read, or "" if it should go. Only a check that is certain gives one."""
    about: tuple[str, ...] = ()
    """What tells this finding from others of its verdict, where that is not its evidence."""

    @property
    def day(self) -> str:
        """The day of the deciding evidence, or "" if there is none."""
        return (self.evidence[0].date or "") if self.evidence else ""

    def without(self, secrets: Sequence[str]) -> "Conclusion":
        """Hide the entry's secrets in evidence, where no label may mark them, and offer no correction."""
        pattern = re.compile("|".join(map(re.escape, secrets)))
        hide = partial(pattern.sub, HIDDEN)
        evidence = tuple(replace(citation, lines=tuple(map(hide, citation.lines))) for citation in self.evidence)
        return self._replace(reason=hide(self.reason), evidence=evidence, correction=None)


def confirmed_by(citation: Citation) -> Conclusion:
    reason = f"last confirmed on {citation.date}" if citation.date else f"confirmed by {citation.ref}"
    return Conclusion(Verdict.SUPPORTED, reason, (citation,))


def tally(verdicts: Iterable[Verdict]) -> dict[str, int]:
    counts = Counter(verdicts)
    return {verdict.value: counts[verdict] for verdict in Verdict}


def describe_counts(counts: Mapping[str, int], possibly_stale: int) -> str:
    """Return "1 stale, 2 possibly stale, 12 supported". `counts` has both kinds under "stale"."""
    by_words = {}
    for verdict, count in counts.items():
        if verdict == Verdict.STALE:
            by_words["stale"] = count - possibly_stale
            by_words["possibly stale"] = possibly_stale
        elif verdict == Verdict.UNKNOWN:
            by_words["unknown (no evidence for or against)"] = count
        else:
            by_words[verdict] = count
    return ", ".join(f"{count:,} {words}" for words, count in by_words.items() if count)
