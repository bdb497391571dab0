"""Which errors between the two ends of a range are no reason to fail it, because memgit's own work brought them."""

from collections.abc import Sequence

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
        self._waived_keys: dict[str, set[object]] = {}

    def cover(self, finding: Finding) -> bool:
        if finding.code == "over-budget":
            return self._cover_budget(finding)
        return self._is_brought_back(finding) or self._is_waived(finding)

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

    def _is_waived(self, finding: Finding) -> bool:
        """Whether a job that was warned of this brought it, and no other commit did."""
        if finding.code not in self._waived_keys:
            self._waived_keys[finding.code] = self._find_waived_keys(finding.code)
        return finding.key in self._waived_keys[finding.code]

    def _find_waived_keys(self, code: str) -> set[object]:
        warned, others = [], []
        for commit in self._commits:
            if _has_waiver(commit, code):
                warned.append(commit)
            # Against its first parent, a merge seems to bring all that its other side did.
            elif not _is_merge(commit):
                others.append(commit)
        rule = rule_for(code)
        keys = self._keys_brought_by(warned, rule)
        return keys - self._keys_brought_by(others, rule) if keys else keys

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
