"""Judging an edit that has already happened, and naming its violations for a trailer."""

from collections.abc import Iterable

from memgit.gate.changeset import Changeset
from memgit.gate.levels import read_levels
from memgit.gate.registry import Stage, apply_rules, rules_at
from memgit.model import Finding


def judge_capture(changeset: Changeset) -> list[Finding]:
    """Judge an edit that memgit did not make, at the levels that the store's settings give."""
    return read_levels(changeset.after.settings).apply(apply_rules(rules_at(Stage.CAPTURE), changeset))


def label_of(finding: Finding) -> str:
    """Return how trailers and the list of accepted violations name a finding."""
    return f"{finding.code}:{finding.path}"


def labels_to_record(findings: Iterable[Finding]) -> list[str]:
    """Return the labels of the errors. Budgets get none, since they are measured afresh each time."""
    return [label_of(finding) for finding in findings if finding.level == "error" and finding.code != "over-budget"]
