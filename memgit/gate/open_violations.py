"""Violations that were committed, and that nobody has restored or accepted since."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from memgit.formats import trailers
from memgit.formats.text import count_lines
from memgit.gate.levels import read_levels
from memgit.gate.registry import LOSS_CODES, Stage, apply_rules, rules_at
from memgit.gate.review import Resolves, Review, Violation
from memgit.gate.rules.losses import lost_paths
from memgit.gate.versions import Versions
from memgit.git.commits import Commit, list_changes, list_commits
from memgit.model import Finding
from memgit.store.snapshot import Snapshot

ACCEPTED = "accepted"
"""The state file that lists accepted violations, by the run or commit that made them."""

_MAX_LITERAL_PATHS = 50
"""Git matches each path of a commit against each pathspec, so past this the layout's few globs are quicker."""


def judge_capture(review: Review) -> list[Finding]:
    """Judge an edit that memgit did not make, at the levels that the store's settings give."""
    return read_levels(review.after.settings).apply(apply_rules(rules_at(Stage.CAPTURE), review))


def label_of(finding: Finding) -> str:
    """Return how trailers and the list of accepted violations name a finding."""
    return f"{finding.code}:{finding.path}"


def labels_to_record(findings: Iterable[Finding]) -> list[str]:
    """Return the labels of the errors. Budgets get none, since they are measured afresh each time."""
    return [label_of(finding) for finding in findings if finding.level == "error" and finding.code != "over-budget"]


def acceptance_key(commit: Commit) -> str:
    """Return the commit's run if it has one, because a rebase changes its id."""
    return trailers.read_trailers(commit.message).get(trailers.RUN, (commit.id,))[0]


def is_accepted(accepted: Mapping[str, Any], commit: Commit, label: str) -> bool:
    labels = accepted.get(acceptance_key(commit))
    return isinstance(labels, list) and label in labels


def find_open(versions: Versions, resolves: Resolves) -> list[Violation]:
    """Return the violations that a trailer records, and that the work tree still shows."""
    repo, live = versions.repo, versions.live
    accepted = live.state(ACCEPTED)
    open_labels: dict[Commit, set[str]] = {}
    for commit in list_commits(repo, f"--grep=^{trailers.VIOLATION}: ", "HEAD"):
        recorded = trailers.read_values(commit.message, trailers.VIOLATION)
        labels = {label for label in recorded if not is_accepted(accepted, commit, label)}
        if labels and commit.parents:
            open_labels[commit] = labels

    changes = list_changes(repo, list(open_labels), repo.globbed(live.layout.globs))
    violations = []
    for commit, labels in open_labels.items():
        review = versions.review(commit.parents[0], commit.id, changes[commit.id], resolves)
        for finding in judge_capture(review):
            if label_of(finding) in labels:
                violations.append(Violation(finding, review, commit))
    return still_open(versions, violations, live, "HEAD")


def still_open(versions: Versions, violations: Sequence[Violation], current: Snapshot, tip: str) -> list[Violation]:
    """Keep the violations that `current` would make too, had it directly followed the commit before them.

    A loss that was made good on the way to `tip` stays settled, whatever is later removed or pruned.
    """
    by_review: dict[int, list[Violation]] = defaultdict(list)
    for violation in violations:
        by_review[id(violation.review)].append(violation)
    remaining: list[Violation] = []
    for of_one_change in by_review.values():
        remaining += _repeated_by(current, of_one_change)
    history = _LaterVersions(versions, tip, [violation for violation in remaining if _is_committed_loss(violation)])
    return [violation for violation in remaining if not history.made_good(violation)]


def _is_committed_loss(violation: Violation) -> bool:
    return violation.finding.code in LOSS_CODES and violation.commit is not None


def _repeated_by(snapshot: Snapshot, violations: Sequence[Violation]) -> Iterator[Violation]:
    """Judge the violations of one change again, with `snapshot` as its result."""
    review = replace(violations[0].review, after=snapshot)
    by_identity = {_identity(violation.finding): violation for violation in violations}
    for finding in judge_capture(review):
        original = by_identity.get(_identity(finding))
        if original is None:
            continue
        # A rewritten log that was archived since is still a rewritten log, and is accepted as one.
        if finding.code != original.finding.code:
            finding = original.finding
        yield Violation(finding, review, original.commit)


def _identity(finding: Finding) -> tuple[str, str | None, str]:
    """Return what stays the same while a violation stands, though its line or its size may change."""
    if finding.code in ("log-deleted", "log-rewritten"):
        return "log", finding.path, ""
    if finding.code in ("protected-removed", "source-missing", "retracted"):
        # One file may have several of these, and the message names the entry or the source.
        return finding.code, finding.path, finding.message
    return finding.code, finding.path, ""


class _FileVersion(NamedTuple):
    position: int
    commit: str
    blob: str


class _LaterVersions:
    """The versions that the damaged files went through, from one walk of history."""

    def __init__(self, versions: Versions, tip: str, losses: Collection[Violation]) -> None:
        self._versions = versions
        self._by_path: dict[str, list[_FileVersion]] = defaultdict(list)
        self._positions: dict[str, int] = {}
        paths: set[str] = set()
        for loss in losses:
            paths.update(lost_paths(loss.review, loss.finding))
        is_all_at_tip = all(loss.commit and loss.commit.id == tip for loss in losses)
        if paths and not is_all_at_tip:
            self._walk(tip, paths)

    def _walk(self, tip: str, paths: Collection[str]) -> None:
        repo = self._versions.repo
        if len(paths) <= _MAX_LITERAL_PATHS:
            pathspecs = repo.literal(paths)
        else:
            pathspecs = repo.globbed(self._versions.live.layout.globs)
        commits = list_commits(repo, "--full-history", "--topo-order", "--reverse", tip, pathspecs=pathspecs)
        changes = list_changes(repo, commits, pathspecs)
        for position, commit in enumerate(commits):
            self._positions[commit.id] = position
            for change in changes[commit.id]:
                if change.path in paths and change.new:
                    self._by_path[change.path].append(_FileVersion(position, commit.id, change.new))

    def made_good(self, violation: Violation) -> bool:
        """Whether some later commit no longer showed the loss."""
        commit = violation.commit
        if commit is None or commit.id not in self._positions or violation.finding.code not in LOSS_CODES:
            return False
        candidates: list[str] = []
        for path in lost_paths(violation.review, violation.finding):
            candidates += self._commits_that_bring_back(path, violation.review.before, commit.id)
        for candidate in dict.fromkeys(candidates):
            if not any(_repeated_by(self._versions.at(candidate), [violation])):
                return True
        return False

    def _commits_that_bring_back(self, path: str, before: Snapshot, culprit: str) -> Iterator[str]:
        """Yield each later commit that has more of the lost lines than any before it. No other is worth judging."""
        later = [version for version in self._by_path[path] if version.position > self._positions[culprit]]
        if not later:
            return
        missing = count_lines(before.text(path)) - count_lines(self._versions.at(culprit).text(path))
        fewest_missing = missing.total()
        for version in later:
            text = self._versions.at(version.commit, {path: version.blob}).text(path)
            still_missing = (missing - count_lines(text)).total()
            if still_missing == 0:
                yield version.commit
                return
            if still_missing < fewest_missing:
                fewest_missing = still_missing
                yield version.commit
