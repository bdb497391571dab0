"""Violations that were committed, and that nobody has restored or accepted since."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from memgit.formats import trailers
from memgit.gate.losses import LOSS_CODES, lost_paths
from memgit.gate.review import Resolves, Review, count_lines
from memgit.gate.rules import find_outside_violations
from memgit.gate.versions import Versions
from memgit.git.commits import Commit, list_changes, list_commits
from memgit.model import Finding
from memgit.store.snapshot import Snapshot

ACCEPTED = "accepted"
"""The state file that lists accepted violations, by the run or commit that made them."""

_BY_ENTRY = ("protected-removed", "source-missing", "retracted")


class Breach(NamedTuple):
    """A finding, with the change it was found in and that change's commit, if it has one."""

    finding: Finding
    review: Review
    commit: Commit | None = None

    @property
    def label(self) -> str:
        return f"{self.finding.code}:{self.finding.path}"


def violation_trailers(findings: Iterable[Finding]) -> list[tuple[str, str]]:
    """Budgets get none: they are measured afresh each time."""
    errors = (f for f in findings if f.level == "error" and f.code != "over-budget")
    return [(trailers.VIOLATION, f"{finding.code}:{finding.path}") for finding in errors]


def acceptance_key(commit: Commit) -> str:
    """The run, because a rebase changes the commit's id."""
    return trailers.read_trailers(commit.message).get(trailers.RUN, (commit.id,))[0]


def is_accepted(accepted: Mapping[str, Any], commit: Commit, label: str) -> bool:
    labels = accepted.get(acceptance_key(commit))
    return isinstance(labels, list) and label in labels


def find_standing(versions: Versions, current: Snapshot, resolves: Resolves) -> list[Breach]:
    """Return the violations that a trailer records and that still stand in `current`."""
    repo, accepted = versions.repo, current.state(ACCEPTED)
    commits = [c for c in list_commits(repo, f"--grep=^{trailers.VIOLATION}: ", "HEAD") if c.parents]
    recorded = {commit.id: _unaccepted(accepted, commit) for commit in commits}
    commits = [commit for commit in commits if recorded[commit.id]]
    changes = list_changes(repo, commits, repo.globbed(current.layout.globs))
    breaches: list[Breach] = []
    for commit in commits:
        own = [change for change in changes[commit.id] if current.role(change.path)]
        before, after = versions.before(commit.parents[0], own), versions.after(commit.id, own)
        review = Review(before, after, [change.path for change in own], resolves, commit.parents[0][:12])
        found = (Breach(finding, review, commit) for finding in find_outside_violations(review))
        breaches += [breach for breach in found if breach.label in recorded[commit.id]]
    return still_standing(versions, breaches, current, "HEAD")


def still_standing(versions: Versions, breaches: Sequence[Breach], current: Snapshot, tip: str) -> list[Breach]:
    """Keep the breaches that `current` would still commit, had it directly followed the commit before them.

    A loss that was made good on the way stays settled, whatever is later removed or pruned.
    """
    by_review: dict[int, list[Breach]] = defaultdict(list)
    for breach in breaches:
        by_review[id(breach.review)].append(breach)
    standing = [breach for group in by_review.values() for breach in _repeated_by(current, group)]
    losses = [breach for breach in standing if breach.finding.code in LOSS_CODES and breach.commit]
    history = _History(versions, tip, losses)
    return [breach for breach in standing if not history.restores(breach)]


def _unaccepted(accepted: Mapping[str, Any], commit: Commit) -> set[str]:
    labels = trailers.read_trailers(commit.message).get(trailers.VIOLATION, ())
    return {label for label in labels if not is_accepted(accepted, commit, label)}


def _repeated_by(snapshot: Snapshot, breaches: Sequence[Breach]) -> Iterator[Breach]:
    """Judge the breaches of one change again, with `snapshot` as its result."""
    review = replace(breaches[0].review, after=snapshot)
    wanted = {_identity(breach.finding): breach for breach in breaches}
    for finding in find_outside_violations(review):
        if breach := wanted.get(_identity(finding)):
            # A rewritten log that was archived since is still a rewritten log, and is accepted as one.
            yield Breach(finding if finding.code == breach.finding.code else breach.finding, review, breach.commit)


def _identity(finding: Finding) -> tuple[str, str | None, str]:
    code = "log" if finding.code.startswith("log-") else finding.code
    return code, finding.path, finding.message if code in _BY_ENTRY else ""


class _History:
    """The versions that the damaged files went through, from one walk."""

    def __init__(self, versions: Versions, tip: str, losses: Collection[Breach]) -> None:
        self._versions = versions
        self._by_path: dict[str, list[tuple[int, str, str]]] = defaultdict(list)
        self._position: dict[str, int] = {}
        paths = {path for breach in losses for path in lost_paths(breach.review, breach.finding)}
        if not paths or all(breach.commit and breach.commit.id == tip for breach in losses):
            return
        repo = versions.repo
        pathspecs = repo.literal(paths) if len(paths) <= 50 else repo.globbed(versions.like.layout.globs)
        commits = list_commits(repo, "--full-history", "--topo-order", "--reverse", tip, pathspecs=pathspecs)
        changes = list_changes(repo, commits, pathspecs)
        for position, commit in enumerate(commits):
            self._position[commit.id] = position
            for change in changes[commit.id]:
                if change.path in paths and change.new:
                    self._by_path[change.path].append((position, commit.id, change.new))

    def restores(self, breach: Breach) -> bool:
        """Only a commit that brings back a line which the breach removed can have restored it."""
        if breach.finding.code not in LOSS_CODES or not breach.commit or breach.commit.id not in self._position:
            return False
        start, versions = self._position[breach.commit.id], self._versions
        candidates: dict[str, None] = {}
        for path in lost_paths(breach.review, breach.finding):
            later = [(commit, blob) for position, commit, blob in self._by_path[path] if position > start]
            if not later:
                continue
            before, after = breach.review.before.text(path), versions.at(breach.commit.id).text(path)
            missing = count_lines(before) - count_lines(after)
            fewest = missing.total()
            for commit, blob in later:
                left = (missing - count_lines(versions.at(commit, {path: blob}).text(path))).total()
                if left < fewest or not left:
                    fewest, candidates[commit] = left, None
                if not left:
                    break
        return any(not any(_repeated_by(versions.at(commit), [breach])) for commit in candidates)
