"""Which errors between the two ends of a range are no reason to fail it, because memgit's own work brought them."""

from collections.abc import Sequence
from functools import cached_property

from memgit.formats import trailers
from memgit.gate.registry import Rule, rule_for
from memgit.gate.review import Resolves, Review
from memgit.gate.versions import Versions
from memgit.git.commits import Commit, list_changes
from memgit.model import Finding
from memgit.store.budgets import measure_budgets
from memgit.store.layouts import Force

_REVERSALS = ("undo", "restore")
"""The ops that go back to an earlier state, and so may bring back what was wrong with it."""


class Excuses:
    """`whole` is the change from one end of `commits` to the other."""

    def __init__(self, versions: Versions, resolves: Resolves, commits: Sequence[Commit], whole: Review) -> None:
        self._versions = versions
        self._resolves = resolves
        self._commits = commits
        self._whole = whole
        self._reversals = [commit for commit in commits if trailers.read_op(commit.message) in _REVERSALS]
        self._known_keys: dict[tuple[str, bool], set[object]] = {}

    def cover(self, finding: Finding) -> bool:
        if finding.code == "over-budget":
            return self._cover_budget(finding)
        return self._is_brought_back(finding) or self._is_work_of_jobs(finding)

    def _cover_budget(self, finding: Finding) -> bool:
        """Only an outside edit answers for a budget. A job was held to it on the branch where it ran."""
        path = finding.path or ""
        for budget in measure_budgets(self._whole.after, path):
            # A clone without the host's settings only guesses at its cap.
            if budget.is_assumed and budget.force is Force.REFUSES:
                return True
        outside = []
        for commit in self._commits:
            if not _is_merge(commit) and not trailers.is_by_job(commit.message):
                outside.append(commit)
        return finding.key not in self._keys_brought_by(outside, rule_for(finding.code), path)

    def _is_brought_back(self, finding: Finding) -> bool:
        """Whether the finding is about an entry that a reversal names."""
        if not self._reversals or not finding.path:
            return False
        entries = self._whole.after.document(finding.path).entries
        ids = {entry.id for entry in entries if entry.line == finding.line}
        return any(ids & trailers.named_entries(commit.message) for commit in self._reversals)

    def _is_work_of_jobs(self, finding: Finding) -> bool:
        """Whether a job brought this, and no commit without a waiver did.

        A job may also have written an entry that only a later commit, such as a retraction, made wrong.
        """
        if not self._jobs_wrote(finding.entries) and finding.key not in self._keys(finding.code, waived=True):
            return False
        return finding.key not in self._keys(finding.code, waived=False)

    def _jobs_wrote(self, entry_ids: Sequence[str]) -> bool:
        return bool(entry_ids) and self._named_by_jobs.issuperset(entry_ids)

    @cached_property
    def _named_by_jobs(self) -> set[str]:
        named: set[str] = set()
        for commit in self._commits:
            if trailers.is_by_job(commit.message):
                named |= trailers.named_entries(commit.message)
        return named

    def _keys(self, code: str, *, waived: bool) -> set[object]:
        """Return the keys of what a rule finds in the commits that have a waiver for it, or in the others."""
        if (code, waived) not in self._known_keys:
            # Against its first parent, a merge seems to bring all that its other side did.
            ordinary = [commit for commit in self._commits if not _is_merge(commit)]
            commits = [commit for commit in ordinary if _has_waiver(commit, code) == waived]
            self._known_keys[code, waived] = self._keys_brought_by(commits, rule_for(code))
        return self._known_keys[code, waived]

    def _keys_brought_by(self, commits: Sequence[Commit], rule: Rule, path: str | None = None) -> set[object]:
        """Judge each commit by itself, in all memory files or only in `path`."""
        repo = self._versions.repo
        pathspecs = repo.literal([path]) if path else repo.globbed(self._versions.live.layout.globs)
        changes = list_changes(repo, commits, pathspecs)
        keys: set[object] = set()
        for commit in commits:
            if changes[commit.id]:
                parent = commit.parents[0] if commit.parents else None
                review = self._versions.review(parent, commit.id, changes[commit.id], self._resolves)
                keys.update(finding.key for finding in rule.check(review))
        return keys


def _has_waiver(commit: Commit, code: str) -> bool:
    labels = trailers.read_trailers(commit.message).get(trailers.WAIVER, ())
    return trailers.is_by_job(commit.message) and any(label.startswith(f"{code}:") for label in labels)


def _is_merge(commit: Commit) -> bool:
    return len(commit.parents) > 1
