"""Violations that outside edits committed, and that nobody has restored or accepted since."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from memgit.formats import trailers
from memgit.formats.refs import Ref
from memgit.gate.review import Review
from memgit.gate.rules import find_violations
from memgit.git.commits import Commit, list_changes, list_commits
from memgit.git.repo import Repo
from memgit.model import Finding
from memgit.snapshot import Snapshot

ACCEPTED = "accepted"
"""The state file that lists accepted violations, by the run that captured them."""


def violation_trailers(findings: Iterable[Finding]) -> list[tuple[str, str]]:
    """Budgets get none: they are measured afresh each time."""
    errors = (f for f in findings if f.level == "error" and f.code != "over-budget")
    return [(trailers.VIOLATION, f"{finding.code}:{finding.path}") for finding in errors]


def find_standing(
    repo: Repo,
    current: Snapshot,
    snapshot_at: Callable[[str | None], Snapshot],
    resolves: Callable[[Snapshot, Ref], bool | None],
) -> Iterator[tuple[str, Finding]]:
    """Yield each standing violation with the key under which it can be accepted.

    A violation stands while the files as they are now would still break its rule, had they
    directly followed the commit before the capture.
    """
    accepted = current.state(ACCEPTED)
    pathspecs = repo.globbed(current.layout.globs)
    commits = list_commits(repo, f"--grep=^{trailers.VIOLATION}: ", "HEAD")
    commits = [commit for commit in commits if _key(commit) not in accepted and commit.parents]
    changes = list_changes(repo, commits, pathspecs)
    for commit in commits:
        recorded = trailers.read_trailers(commit.message).get(trailers.VIOLATION, ())
        paths = [change.path for change in changes[commit.id] if current.role(change.path)]
        if not paths:
            continue
        short = commit.id[:12]
        review = Review(snapshot_at(commit.parents[0]), current, paths, resolves, base=f"{short}^")
        for finding in find_violations(review):
            if f"{finding.code}:{finding.path}" in recorded:
                yield _key(commit), replace(finding, message=f"{finding.message} (in {short})")


def _key(commit: Commit) -> str:
    """The run, because a rebase changes the commit's id."""
    return trailers.read_trailers(commit.message).get(trailers.RUN, (commit.id,))[0]
