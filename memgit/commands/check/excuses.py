"""Which errors between the two ends of a range are no reason to fail it, because memgit's own work brought them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from memgit.formats import trailers
from memgit.gate.changeset import Changeset, Resolves
from memgit.gate.recording import label_of
from memgit.gate.registry import Rule, rule_for
from memgit.gate.versions import Versions
from memgit.git.commits import Commit, list_changes
from memgit.model import Finding
from memgit.store.budgets import measure_budgets
from memgit.store.layouts import Force

_REVERSALS = ("undo", "restore")
"""The ops that go back to an earlier state, and so may bring back what was wrong with it."""


class _Arrival(NamedTuple):
    """A finding, as the commit that brought it has it."""

    finding: Finding
    commit: Commit

    @property
    def is_excused(self) -> bool:
        message = self.commit.message
        labels = trailers.read_values(message, trailers.WAIVER)
        has_waiver = trailers.is_by_job(message) and label_of(self.finding) in labels
        return has_waiver or _is_reversal(message)


class Excuses:
    """`whole` is the change from one end of `commits`, which are oldest first, to the other."""

    def __init__(self, versions: Versions, resolves: Resolves, commits: Sequence[Commit], whole: Changeset) -> None:
        self._versions = versions
        self._resolves = resolves
        # Against its first parent, a merge seems to bring all that its other side did.
        self._commits = [commit for commit in commits if len(commit.parents) < 2]
        self._whole = whole
        self._arrivals_by_code: dict[str, list[_Arrival]] = {}
        self._standing_by_code: dict[str, list[Finding]] = {}

    def cover(self, finding: Finding) -> bool:
        if finding.code == "over-budget":
            return self._cover_budget(finding)
        if arrivals := self._last_arrivals(finding):
            return all(arrival.is_excused for arrival in arrivals)
        # No commit brought it by itself, as when a retraction makes an earlier entry wrong.
        if finding.entries:
            return self._named_by_jobs.issuperset(finding.entries)
        ids = self._ids_on_line_of(finding)
        return bool(ids) and self._named_by_reversals.issuperset(ids)

    def _cover_budget(self, finding: Finding) -> bool:
        """Only an outside edit answers for a budget. A job was held to it on the branch where it ran."""
        path = finding.path or ""
        for budget in measure_budgets(self._whole.after, path):
            # A clone without the host's settings only guesses at its cap.
            if budget.is_assumed and budget.force is Force.REFUSES:
                return True
        outside = [commit for commit in self._commits if not trailers.is_by_job(commit.message)]
        arrivals = self._find_arrivals(outside, rule_for(finding.code), path)
        return all(arrival.finding.key != finding.key for arrival in arrivals)

    def _last_arrivals(self, finding: Finding) -> list[_Arrival]:
        """Return the latest arrival for each copy of the fault in this file. Earlier ones have gone again."""
        code, rule = finding.code, rule_for(finding.code)
        if code not in self._arrivals_by_code:
            self._arrivals_by_code[code] = list(self._find_arrivals(self._commits, rule))
            self._standing_by_code[code] = list(rule.check(self._whole))
        standing = self._standing_by_code[code]
        copies = sum((other.path, other.key) == (finding.path, finding.key) for other in standing)
        anywhere = [arrival for arrival in self._arrivals_by_code[code] if arrival.finding.key == finding.key]
        # If it never arrived in this file, it was moved here.
        here = [arrival for arrival in anywhere if arrival.finding.path == finding.path]
        return (here or anywhere)[-copies:]

    def _find_arrivals(self, commits: Sequence[Commit], rule: Rule, path: str | None = None) -> Iterator[_Arrival]:
        """Judge each commit by itself, in all memory files or only in `path`."""
        repo = self._versions.repo
        pathspecs = repo.literal([path]) if path else repo.globbed(self._versions.live.layout.globs)
        changes = list_changes(repo, commits, pathspecs)
        for commit in commits:
            if not changes[commit.id]:
                continue
            parent = commit.parents[0] if commit.parents else None
            changeset = self._versions.changeset(parent, commit.id, changes[commit.id], self._resolves)
            for finding in rule.check(changeset):
                yield _Arrival(finding, commit)

    def _ids_on_line_of(self, finding: Finding) -> set[str]:
        entries = self._whole.after.document(finding.path).entries if finding.path else ()
        return {entry.id for entry in entries if entry.line == finding.line}

    @cached_property
    def _named_by_jobs(self) -> set[str]:
        return self._named_by(trailers.is_by_job)

    @cached_property
    def _named_by_reversals(self) -> set[str]:
        return self._named_by(_is_reversal)

    def _named_by(self, counts: Callable[[str], bool]) -> set[str]:
        """Return the ids that the commits name whose message `counts`."""
        named: set[str] = set()
        for commit in self._commits:
            if counts(commit.message):
                named |= trailers.named_entries(commit.message)
        return named


def _is_reversal(message: str) -> bool:
    return trailers.read_op(message) in _REVERSALS
