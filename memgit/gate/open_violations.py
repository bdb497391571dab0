"""Violations that were committed, and that nobody has restored or accepted since."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

from memgit.formats import trailers
from memgit.formats.text import count_lines
from memgit.gate.changeset import Changeset, Resolves, Violation
from memgit.gate.recording import judge_capture, label_of
from memgit.gate.registry import LOSS_CODES, WRECK_CODES
from memgit.gate.rules.losses import lost_entries, lost_paths
from memgit.gate.versions import Versions
from memgit.git.commits import Commit, list_changes, list_commits
from memgit.model import Finding
from memgit.store.diff import Action, entries_in
from memgit.store.layouts import ENTRY_ROLES, LISTED_ROLES
from memgit.store.snapshot import Snapshot

ACCEPTED = "accepted"
"""The state file that lists accepted violations, by the keys that `acceptance_keys` gives."""

_MAX_LITERAL_PATHS = 50
"""Git matches each path of a commit against each pathspec, so past this the layout's few globs are quicker."""


def acceptance_keys(commit: Commit, finding: Finding) -> list[str]:
    """Name the change that made a violation: by its run if it has one, because a rebase changes a commit's id.

    A plain commit has no run, and a squash drops it. So a wreck is also named by what it lost.
    """
    keys = [_run_or_id(commit)]
    if finding.code in WRECK_CODES:
        keys.append(loss_key(finding))
    return keys


def loss_key(wreck: Finding) -> str:
    lost = "\n".join(sorted(map(str, wreck.key)))
    return "lost-" + hashlib.sha256(lost.encode("utf-8", "surrogatepass")).hexdigest()[:12]


def is_loss_accepted(accepted: Mapping[str, Any], finding: Finding) -> bool:
    """Whether a wreck was accepted by what it lost, which takes no commit."""
    return finding.code in WRECK_CODES and _is_listed(accepted, loss_key(finding), label_of(finding))


def is_accepted(accepted: Mapping[str, Any], violation: Violation) -> bool:
    finding, commit = violation.finding, violation.commit
    keys = acceptance_keys(commit, finding) if commit else []
    return any(_is_listed(accepted, key, label_of(finding)) for key in keys)


def _run_or_id(commit: Commit) -> str:
    return trailers.read_trailers(commit.message).get(trailers.RUN, (commit.id,))[0]


def _is_listed(accepted: Mapping[str, Any], key: str, label: str) -> bool:
    labels = accepted.get(key)
    return isinstance(labels, list) and label in labels


def find_open(versions: Versions, resolves: Resolves) -> list[Violation]:
    """Return the violations that a trailer records, and that the work tree still shows."""
    repo, live = versions.repo, versions.live
    accepted = live.state(ACCEPTED)
    open_labels: dict[Commit, set[str]] = {}
    for commit in list_commits(repo, f"--grep=^{trailers.VIOLATION}: ", "HEAD"):
        recorded = trailers.read_values(commit.message, trailers.VIOLATION)
        labels = {label for label in recorded if not _is_listed(accepted, _run_or_id(commit), label)}
        if labels and commit.parents:
            open_labels[commit] = labels

    changes = list_changes(repo, list(open_labels), repo.globbed(live.layout.globs))
    violations = []
    for commit, labels in open_labels.items():
        changeset = versions.changeset(commit.parents[0], commit.id, changes[commit.id], resolves)
        for finding in judge_capture(changeset):
            if label_of(finding) in labels:
                violations.append(Violation(finding, changeset, commit))
    return still_open(versions, violations, live, "HEAD")


def still_open(versions: Versions, violations: Sequence[Violation], current: Snapshot, tip: str) -> list[Violation]:
    """Keep the violations that `current` would make too, had it directly followed the commit before them.

    A loss that was made good on the way to `tip` stays settled, whatever is later removed or pruned.
    """
    by_changeset: dict[int, list[Violation]] = defaultdict(list)
    for violation in violations:
        by_changeset[id(violation.changeset)].append(violation)
    remaining: list[Violation] = []
    for of_one_change in by_changeset.values():
        remaining += _repeated_by(current, of_one_change)
    history = _LaterVersions(versions, tip, [violation for violation in remaining if _is_committed_loss(violation)])
    return [violation for violation in remaining if not history.made_good(violation)]


def _is_committed_loss(violation: Violation) -> bool:
    return violation.finding.code in LOSS_CODES and violation.commit is not None


def _repeated_by(snapshot: Snapshot, violations: Sequence[Violation]) -> Iterator[Violation]:
    """Judge the violations of one change again, with `snapshot` as its result."""
    changeset = replace(violations[0].changeset, after=snapshot)
    if any(violation.finding.code in WRECK_CODES and violation.finding.entries for violation in violations):
        changeset = _excusing_later_changes(violations[0].changeset, snapshot)
    by_identity = {_identity(violation.finding): violation for violation in violations}
    findings = judge_capture(changeset)
    for finding in findings + list(_outlasting_placeholders(changeset, violations, findings)):
        original = by_identity.get(_identity(finding))
        if original is None:
            continue
        # A rewritten log that was archived since is still a rewritten log, and is accepted as one.
        if finding.code != original.finding.code:
            finding = original.finding
        # It is accepted by what it lost at first.
        yield Violation(replace(finding, key=original.finding.key), changeset, original.commit)


def _excusing_later_changes(change: Changeset, snapshot: Snapshot) -> Changeset:
    """Return `change` with `snapshot` as its result, answering only for the entries that it took itself.

    One that survived it may have been forgotten since, and one that it took may be in another file by now.
    """
    taken = {delta.old.id for delta in change.deltas if delta.old and delta.action in (Action.REMOVED, Action.EDITED)}
    other_files = set(snapshot.paths(*LISTED_ROLES)).difference(change.paths)
    lines_elsewhere = count_lines(*map(snapshot.text, other_files))
    waivers = deepcopy(change.waivers)
    for entry in entries_in(change.before, change.having(*ENTRY_ROLES)):
        if entry.id not in taken or count_lines(entry.raw).keys() <= lines_elsewhere.keys():
            waivers.allow_entries(["mass-loss"], [entry.id])
    return replace(change, after=snapshot, waivers=waivers)


def _outlasting_placeholders(
    changeset: Changeset, violations: Sequence[Violation], found_again: Sequence[Finding]
) -> Iterator[Finding]:
    """Yield the findings of placeholders that were only deleted, which brings no entry back."""
    repeated = {_identity(finding) for finding in found_again}
    for violation in violations:
        finding = violation.finding
        if finding.code == "placeholder" and _identity(finding) not in repeated:
            still_lost = lost_entries(changeset).get(finding.path or "", [])
            if any(entry.id in finding.entries for entry in still_lost):
                yield finding


def _identity(finding: Finding) -> tuple[str, str | None, str]:
    """Return what stays the same while a violation stands, though its line or its size may change."""
    if finding.code in ("log-deleted", "log-rewritten"):
        return "log", finding.path, ""
    if finding.code in ("protected-removed", "source-missing", "retracted"):
        # One file may have several of these, and the message names the entry or the source.
        return finding.code, finding.path, finding.message
    return finding.code, finding.path, ""


class _FileVersion(NamedTuple):
    commit: str
    blob: str


class _LaterVersions:
    """The versions that the damaged files went through, from one walk of history."""

    def __init__(self, versions: Versions, tip: str, losses: Collection[Violation]) -> None:
        self._versions = versions
        self._by_path: dict[str, list[_FileVersion]] = defaultdict(list)
        self._walked: set[str] = set()
        self._tip = tip
        paths: set[str] = set()
        for loss in losses:
            paths.update(lost_paths(loss.changeset, loss.finding))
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
        for commit in commits:
            self._walked.add(commit.id)
            for change in changes[commit.id]:
                if change.path in paths and change.new:
                    self._by_path[change.path].append(_FileVersion(commit.id, change.new))

    def made_good(self, violation: Violation) -> bool:
        """Whether some later commit no longer showed the loss."""
        commit = violation.commit
        if commit is None or commit.id not in self._walked or violation.finding.code not in LOSS_CODES:
            return False
        # A branch that parted before the loss still has the text, and has made nothing good.
        descendants = set(self._versions.repo.text("rev-list", "--ancestry-path", f"{commit.id}..{self._tip}").split())
        candidates: list[str] = []
        for path in lost_paths(violation.changeset, violation.finding):
            later = [version for version in self._by_path[path] if version.commit in descendants]
            candidates += self._commits_that_bring_back(path, violation.changeset.before, commit.id, later)
        for candidate in dict.fromkeys(candidates):
            if not any(_repeated_by(self._versions.at(candidate), [violation])):
                return True
        return False

    def _commits_that_bring_back(
        self, path: str, before: Snapshot, culprit: str, later: Sequence[_FileVersion]
    ) -> Iterator[str]:
        """Yield each later commit that has more of the lost lines than any before it. No other is worth judging."""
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
