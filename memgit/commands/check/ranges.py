"""Judging a range of commits: each by itself for secrets and losses, and its two ends for the rest."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from memgit.commands.check.baseline import Baseline
from memgit.commands.check.excuses import Excuses
from memgit.commands.check.merges import changesets_by_parent, find_losses, find_new_to_all
from memgit.errors import RefusedError
from memgit.gate.changeset import Changeset, Resolves, Violation
from memgit.gate.open_violations import ACCEPTED, is_accepted, still_open
from memgit.gate.registry import LOSS_CODES, Stage, apply_rules, rules_at
from memgit.gate.versions import Versions
from memgit.git.changes import diff_commits, merge_base
from memgit.git.commits import Commit, list_changes_by_parent, list_commits
from memgit.messages import cause_of
from memgit.model import Finding
from memgit.store.layouts import Layout


def inspect_range(
    versions: Versions, detected: Layout, resolves: Resolves, older: str | None, tip: str
) -> list[Violation]:
    """Judge the commits that `tip` has and `older` lacks.

    A secret fails wherever it is, since history keeps it. Anything else must still stand at the tip.
    """
    excluded = [f"^{older}"] if older else []
    commits = list_commits(versions.repo, "--reverse", "--topo-order", tip, *excluded)
    if not commits:
        return []
    baseline = Baseline(versions.live, versions.at(older), detected)
    base = merge_base(versions.repo, older, tip) if older else None
    return _Range(versions, baseline, resolves, commits, base, tip).inspect()


class _Range:
    def __init__(
        self,
        versions: Versions,
        baseline: Baseline,
        resolves: Resolves,
        commits: Sequence[Commit],
        base: str | None,
        tip: str,
    ) -> None:
        self._versions = versions
        self._repo = versions.repo
        self._baseline = baseline
        self._resolves = resolves
        self._commits = commits
        self._tip = tip
        self._whole = versions.changeset(base, tip, diff_commits(self._repo, base, tip), resolves)

    def inspect(self) -> list[Violation]:
        by_commit = list(self._judge_each_commit())
        losses = [violation for violation in by_commit if violation.finding.code in LOSS_CODES]
        found = [violation for violation in by_commit if violation.finding.code not in LOSS_CODES]
        found += still_open(self._versions, losses, self._whole.after, self._tip)
        found = self._baseline.weigh(found)
        findings = [*self._judge_both_ends(), *self._warn_if_shallow(), *self._baseline.relaxations()]
        found += [Violation(finding, self._whole) for finding in findings]

        accepted = {**self._whole.after.state(ACCEPTED), **self._versions.live.state(ACCEPTED)}
        return [violation for violation in found if not self._is_accepted(accepted, violation)]

    def _judge_each_commit(self) -> Iterator[Violation]:
        pathspecs = self._repo.globbed(self._baseline.searched_globs)
        changes_by_parent = list_changes_by_parent(self._repo, self._commits, pathspecs)
        allowed_secrets = self._versions.live.allowed_secrets()
        for commit in self._commits:
            searched = []
            for number in range(len(commit.parents) or 1):
                changes = changes_by_parent[number][commit.id]
                searched.append([change for change in changes if self._baseline.is_searched(change.path)])
            if any(searched):
                sides = changesets_by_parent(self._versions, self._resolves, commit, searched)
                sides = {
                    parent: replace(changeset, allowed_secrets=allowed_secrets) for parent, changeset in sides.items()
                }
                yield from self._judge_commit(commit, sides)

    def _judge_commit(self, commit: Commit, sides: Mapping[str | None, Changeset]) -> Iterator[Violation]:
        first = next(iter(sides.values()))
        for finding in find_new_to_all(Stage.COMMIT, sides.values()):
            yield Violation(finding, first, commit)
        try:
            for loss in find_losses(self._versions, sides):
                yield Violation(loss.finding, loss.changeset, commit)
        except RefusedError as error:
            message = f"losses were not looked for, since {cause_of(error)}"
            yield Violation(Finding(error.code, "warning", None, None, message), first, commit)

    def _judge_both_ends(self) -> Iterator[Finding]:
        excuses = Excuses(self._versions, self._resolves, self._commits, self._whole)
        for finding in self._baseline.levels.apply(apply_rules(rules_at(Stage.CHANGE), self._whole)):
            if finding.level == "error" and excuses.cover(finding):
                finding = replace(finding, level="warning")
            yield finding

    def _warn_if_shallow(self) -> Iterator[Finding]:
        if self._repo.is_shallow and not all(commit.parents for commit in self._commits):
            message = "the range reaches past the history of this clone, so all that its first commit has counts as new"
            yield Finding("shallow", "warning", None, None, message, self._repo.deepen_hint)

    def _is_accepted(self, accepted: Mapping[str, object], violation: Violation) -> bool:
        finding = violation.finding
        if not accepted or finding.code == "secret" or finding.level != "error":
            return False
        suspects = [violation.commit] if violation.commit else self._commits
        return any(is_accepted(accepted, violation._replace(commit=commit)) for commit in suspects)
