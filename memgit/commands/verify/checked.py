"""The entries that a person has checked, and the findings that they saw when they did.

    {"m3fa91c2e07 5d41402a": {"day": "2026-01-05", "seen": ["9e107d9d372b"]}}

A key is an entry's id and a hash of its place. `seen` has a hash for each finding's verdict and evidence.
`"by": "judge"` is added if it was a flush's judge who checked.
"""

from collections.abc import Iterable, Sequence
from datetime import date
from hashlib import sha256
from typing import NamedTuple

from memgit.commands.verify.verdicts import Conclusion, Verdict
from memgit.engine.plan import Plan
from memgit.formats.dates import read_iso_day
from memgit.formats.refs import newest_day
from memgit.history.lineage import TracedChange
from memgit.history.revisions import cited_sources, op_of
from memgit.history.undone import taken_back
from memgit.messages import quoted
from memgit.model import Entry
from memgit.secrets import hide_secrets
from memgit.store.snapshot import Snapshot, damaged_state, saved_state

CHECKED = "checked"
_REFRESHING_OPS = ("merge", "prune", "resolve")


class Check(NamedTuple):
    day: date
    seen: frozenset[str]
    by: str = "person"
    stale_until: date = date.min
    """Having undone a flush's change, the person has seen what the logs up to this day say against the entry."""

    def covers(self, finding: Conclusion) -> bool:
        is_undone = finding.verdict is Verdict.STALE and finding.day <= str(self.stale_until)
        return is_undone or _fingerprints(finding) <= self.seen


class Checks:
    def __init__(self, snapshot: Snapshot) -> None:
        self._records = snapshot.state(CHECKED)

    def of(self, entry: Entry, history: Sequence[TracedChange]) -> Check | None:
        """To undo what a flush did to an entry is to check it, too."""
        recorded = self.recorded(entry)
        undone = _undone_refresh(history)
        if recorded is None or undone is None:
            return recorded or undone
        latest = max(recorded, undone, key=lambda check: check.day)
        return latest._replace(seen=recorded.seen, stale_until=undone.stale_until)

    def recorded(self, entry: Entry) -> Check | None:
        match self._records.get(_key(entry)):
            case None:
                return None
            case {"day": str(text), "seen": list(seen), **rest} if day := read_iso_day(text):
                return Check(day, frozenset(map(str, seen)), "judge" if rest.get("by") == "judge" else "person")
            case _:
                raise damaged_state(CHECKED)


def plan_keeping(plan: Plan, entry: Entry, findings: Iterable[Conclusion], *, is_judged: bool = False) -> None:
    """Record that a person or a judge has checked `entry`, and that it stands in spite of `findings`."""
    earlier = Checks(plan.snapshot).recorded(entry)
    seen = set(earlier.seen if earlier else ()).union(*map(_fingerprints, findings))
    record = {"day": str(plan.today), "seen": sorted(seen)}
    if is_judged:
        record["by"] = "judge"
    writes = saved_state(CHECKED, plan.snapshot.state(CHECKED) | {_key(entry): record})
    plan.add("keep", f"keep {quoted(entry.text)}, which was checked", writes, trailers=plan.judged if is_judged else ())


def _undone_refresh(history: Sequence[TracedChange]) -> Check | None:
    """Return the check that a person made by undoing a change which a flush took from the logs, if there was one."""
    undo_days = []
    sources: list[str] = []
    for undo, change in taken_back(history):
        if change.commit and op_of(change.commit) in _REFRESHING_OPS:
            undo_days.append(undo.day)
            sources += cited_sources(change.commit)
    last_log = newest_day(sources)
    return Check(max(undo_days), frozenset(), stale_until=last_log) if last_log else None


def _key(entry: Entry) -> str:
    return f"{entry.id} {_digest(entry.path, entry.section)[:8]}"


def _fingerprints(finding: Conclusion) -> set[str]:
    """The reason is left out, so that a later release may word it better."""
    if finding.about:
        return {_digest(finding.verdict, thing) for thing in finding.about}
    return {_digest(finding.verdict, citation.ref, *map(hide_secrets, citation.lines)) for citation in finding.evidence}


def _digest(*parts: str) -> str:
    return sha256("\0".join(parts).encode("utf-8", "surrogatepass")).hexdigest()[:12]
