"""The entries that a person has checked, and the findings that they saw when they did.

    {"m3fa91c2e07 5d41402a": {"day": "2026-01-05", "seen": ["9e107d9d372b"]}}

A key is an entry's id and a hash of its place. `seen` has a hash for each finding's verdict and evidence.
"""

from collections.abc import Iterable
from datetime import date
from hashlib import sha256
from typing import NamedTuple

from memgit.commands.verify.verdicts import Conclusion
from memgit.engine.plan import Plan
from memgit.formats.dates import read_iso_day
from memgit.messages import quoted
from memgit.model import Entry
from memgit.secrets import hide_secrets
from memgit.store.snapshot import Snapshot, damaged_state, saved_state

CHECKED = "checked"


class Check(NamedTuple):
    day: date
    seen: frozenset[str]

    def covers(self, finding: Conclusion) -> bool:
        return _fingerprints(finding) <= self.seen


class Checks:
    def __init__(self, snapshot: Snapshot) -> None:
        self._records = snapshot.state(CHECKED)

    def of(self, entry: Entry) -> Check | None:
        match self._records.get(_key(entry)):
            case None:
                return None
            case {"day": str(text), "seen": list(seen)} if day := read_iso_day(text):
                return Check(day, frozenset(map(str, seen)))
            case _:
                raise damaged_state(CHECKED)


def plan_keeping(plan: Plan, entry: Entry, findings: Iterable[Conclusion]) -> None:
    """Record that a person has checked `entry`, and that it stands in spite of `findings`."""
    earlier = Checks(plan.snapshot).of(entry)
    seen = set(earlier.seen if earlier else ()).union(*map(_fingerprints, findings))
    records = plan.snapshot.state(CHECKED) | {_key(entry): {"day": str(plan.today), "seen": sorted(seen)}}
    plan.add("keep", f"keep {quoted(entry.text)}, which was checked", saved_state(CHECKED, records))


def _key(entry: Entry) -> str:
    return f"{entry.id} {_digest(entry.path, entry.section)[:8]}"


def _fingerprints(finding: Conclusion) -> set[str]:
    """The reason is left out, so that a later release may word it better."""
    if finding.about:
        return {_digest(finding.verdict, thing) for thing in finding.about}
    return {_digest(finding.verdict, citation.ref, *map(hide_secrets, citation.lines)) for citation in finding.evidence}


def _digest(*parts: str) -> str:
    return sha256("\0".join(parts).encode("utf-8", "surrogatepass")).hexdigest()[:12]
