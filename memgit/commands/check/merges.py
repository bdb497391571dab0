"""Judging a change that may have several parents. A merge answers only for what it did itself."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from memgit.formats import trailers
from memgit.gate.changeset import Changeset, Resolves, Violation
from memgit.gate.registry import LOSS_CODES, RULES, Rule, Stage, apply_rules, codes_of, rules_at
from memgit.gate.versions import Versions
from memgit.gate.waivers import Waivers
from memgit.git.changes import diff_commits, merge_base
from memgit.git.commits import Commit, FileChange
from memgit.model import Finding

_LOSS_RULES = [rule for rule in rules_at(Stage.COMMIT) if rule.is_loss]


def changesets_by_parent(
    versions: Versions, resolves: Resolves, commit: Commit, changes: Sequence[Sequence[FileChange]]
) -> dict[str | None, Changeset]:
    """Compare a commit with each parent. `changes` has what differs from each, in their order."""
    sides = {}
    for parent, differing in zip(commit.parents or [None], changes, strict=True):
        changeset = versions.changeset(parent, commit.id, differing, resolves)
        others = [change.path for change in differing if not changeset.after.role(change.path)]
        sides[parent] = replace(changeset, waivers=_declared_by(commit, changeset.paths), other_paths=others)
    return sides


def find_new_to_all(stages: Stage, sides: Iterable[Changeset]) -> list[Finding]:
    """Return what the change brought that no parent has, besides losses. `sides` has a changeset for each parent."""
    rules = [rule for rule in rules_at(stages) if not rule.is_loss]
    first, *others = sides
    findings = apply_rules(rules, first)
    for other in others:
        new_there_too = {_place(finding) for finding in apply_rules(rules, other)}
        findings = [finding for finding in findings if _place(finding) in new_there_too]
    return findings


def find_losses(
    versions: Versions, sides: Mapping[str | None, Changeset], rules: Sequence[Rule] = _LOSS_RULES
) -> Iterator[Violation]:
    """Yield what any parent had and the change lacks, unless another parent's own history had dropped it.

    `sides` maps each parent to the changeset against it. A first commit has the one parent None.
    """
    reported: set[tuple[str, str | None]] = set()
    for parent, changeset in sides.items():
        losses = apply_rules(rules, changeset)
        if not losses:
            continue
        explained = set(reported)
        for other in sides:
            if parent and other and other != parent:
                explained |= _lost_on_branch(versions, other, parent, changeset)
        for loss in losses:
            if (loss.code, loss.path) not in explained:
                reported.add((loss.code, loss.path))
                yield Violation(loss, changeset)


def _lost_on_branch(versions: Versions, tip: str, other_tip: str, merge: Changeset) -> set[tuple[str, str | None]]:
    """Return the code and path of each loss between the point where two branches parted and `tip`."""
    fork = merge_base(versions.repo, other_tip, tip)
    branch = versions.changeset(fork, tip, diff_commits(versions.repo, fork, tip), merge.resolves)
    return {(loss.code, loss.path) for loss in apply_rules(_LOSS_RULES, branch)}


def _place(finding: Finding) -> tuple[str, str | None, int | None]:
    return finding.code, finding.path, finding.line


def _declared_by(commit: Commit, paths: Collection[str]) -> Waivers:
    """A job may remove the entries that its commit names, and may do what its op is for."""
    waivers = Waivers()
    if trailers.is_by_job(commit.message):
        op = trailers.read_op(commit.message)
        waivers.allow_entries(LOSS_CODES, trailers.named_entries(commit.message))
        waivers.allow_files(codes_of(rule for rule in RULES if op in rule.expected_of), paths)
    return waivers
