"""Judging what is not committed yet: the work tree, the index, or a folder that has no repository."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import date
from functools import cache, partial
from pathlib import Path

from memgit.commands.check.baseline import Baseline
from memgit.commands.check.merges import find_losses, find_new_to_all
from memgit.engine.workspace import Workspace
from memgit.errors import RefusedError
from memgit.gate.changeset import Changeset, Resolves, Trees, Violation, short_revision
from memgit.gate.open_violations import ACCEPTED, find_open, is_loss_accepted
from memgit.gate.registry import LOSS_CODES, Stage, apply_rules, rules_at
from memgit.gate.versions import Versions
from memgit.git.changes import (
    deletions_before,
    diff_commits,
    list_staged_names,
    merge_heads,
    names_in_work_tree,
    read_link,
    read_link_in_work_tree,
    read_staged,
)
from memgit.git.status import TreeStatus, read_status
from memgit.messages import cause_of, fix_for
from memgit.model import Finding
from memgit.store.garbled import find_garbled
from memgit.store.layouts import LISTED_ROLES, Layout, Role
from memgit.store.snapshot import Snapshot

_READ_ROLES = (*LISTED_ROLES, Role.LOG, Role.ARCHIVE)


def inspect_folder(root: Path, live: Snapshot, resolves: Resolves) -> list[Violation]:
    """With no repository, everything is what a first commit would bring."""
    trees = Trees("", lambda name: False, lambda name: os.path.lexists(root / name), lambda names: {})
    changeset = _from_nothing(live, live.paths(*Role), resolves, trees)
    findings = apply_rules(rules_at(Stage.STORE), changeset) + find_garbled(live, *_READ_ROLES)
    violations = [Violation(finding, changeset) for finding in findings]
    return Baseline(live, live, live.layout).weigh(violations)


def inspect_work_tree(
    workspace: Workspace, versions: Versions, detected: Layout, resolves: Resolves
) -> list[Violation]:
    """Uncommitted edits and open violations can fail. Whatever else is wrong with the store is a warning."""
    # The commit hook loads this module, and has no use for those.
    from memgit.commands.check.front_matter import find_lost_front_matter
    from memgit.commands.check.wrecks import find_committed_wrecks

    repo, live = versions.repo, versions.live
    status = read_status(repo, live.layout.globs)
    head = versions.at(status.head)
    baseline = Baseline(live, head, detected)
    if len(baseline.layouts) > 1:
        # A change of layout must not hide the files that the old one covered.
        status = read_status(repo, [glob for layout in baseline.layouts for glob in layout.globs])
    dirty = [path for path in status.dirty if any(layout.rule_for(path) for layout in baseline.layouts)]
    dirty, _ = _split_off_unreadable(live, dirty)

    def find_deletions(names: Collection[str]) -> dict[str, str]:
        from memgit.history.deletions import recall_deletions

        return recall_deletions(repo, workspace.index(live.layout), status.head, names) if status.head else {}

    trees = _work_trees(versions, status.head)._replace(find_deletions=find_deletions)
    before = live.with_files({path: head.read(path) for path in dirty})
    changeset = _changeset(before, live, dirty, resolves, status.head, trees)
    violations = _judge_change(versions, baseline, status.head, changeset)
    violations += [Violation(finding, changeset) for finding in baseline.relaxations()]
    if status.head:
        violations += find_open(versions, resolves)
        violations += find_committed_wrecks(versions, resolves, status, workspace.today)
    violations += _judge_store(baseline, resolves, trees)
    violations += [Violation(finding, changeset) for finding in find_lost_front_matter(workspace, live)]
    return _distinct(violations)


def inspect_losses(versions: Versions, resolves: Resolves, status: TreeStatus, today: date) -> list[Violation]:
    """The part of `inspect_work_tree` that is quick: wrecks, committed or not, and the other open violations."""
    from memgit.commands.check.wrecks import WRECK_RULES, find_committed_wrecks, only_wrecks

    if status.head is None:
        return []
    live = versions.live
    dirty, _ = _split_off_unreadable(live, filter(live.role, status.dirty))
    violations = []
    if dirty:
        leaves = {path: status.dirty[path].head for path in dirty}
        committed = versions.repo.read_blobs_at({path: leaf.id for path, leaf in leaves.items() if leaf})
        before = live.with_files({path: committed.get(path) for path in dirty})
        trees = _work_trees(versions, status.head)
        changeset = Changeset(before, live, dirty, resolves, short_revision(status.head), trees=trees)
        losses = find_losses(versions, _against_each_parent(versions, changeset, status.head), WRECK_RULES)
        unaccepted = [loss for loss in losses if not _is_accepted_wipe(live, loss.finding)]
        violations = Baseline(live, live, live.layout).weigh(only_wrecks(unaccepted))
    return violations + find_open(versions, resolves) + find_committed_wrecks(versions, resolves, status, today)


def inspect_index(versions: Versions, detected: Layout, resolves: Resolves) -> list[Violation]:
    """Read only the index and HEAD, and report only what the commit would bring."""
    repo, live = versions.repo, versions.live
    head = repo.commit_id("HEAD")
    staged = read_staged(repo, head)
    before, after = versions.before(head, staged.changes), versions.after(head, staged.changes)
    baseline = Baseline(live, before, detected)
    searched = [change.path for change in staged.changes if baseline.is_searched(change.path)]

    staged_names = cache(partial(list_staged_names, repo))
    trees = Trees(
        repo.prefix,
        had=versions.names_in(head),
        has=lambda name: name in staged_names(),
        find_deletions=deletions_before(repo, head),
        list_changed=lambda: [change.path for change in staged.changes],
        may_have_deletions=staged.has_deletions,
        list_names=staged_names,
        read_link=partial(read_link, repo, None),
    )
    changeset = _changeset(before, after, searched, resolves, head, trees)
    # The work tree's list counts here, so that `memgit allow` clears a false alarm before anything is staged.
    changeset = replace(changeset, allowed_secrets=live.allowed_secrets())
    violations = _judge_change(versions, baseline, head, changeset, staged.unmerged)
    findings = baseline.relaxations() if searched else []
    for path in filter(live.role, staged.unmerged):
        findings.append(
            Finding("conflict-marker", "error", path, 1, "this file is unmerged", "resolve it, then stage it")
        )
    return violations + baseline.weigh(Violation(finding, changeset) for finding in findings)


def _work_trees(versions: Versions, head: str | None) -> Trees:
    repo = versions.repo
    return Trees(
        repo.prefix,
        had=versions.names_in(head),
        has=names_in_work_tree(repo),
        find_deletions=deletions_before(repo, head),
        list_changed=lambda: list(read_status(repo, ["*/**"]).dirty),
        list_names=partial(list_staged_names, repo),
        read_link=partial(read_link_in_work_tree, repo),
    )


def _changeset(
    before: Snapshot, after: Snapshot, changed: Sequence[str], resolves: Resolves, head: str | None, trees: Trees
) -> Changeset:
    memory = [path for path in changed if after.role(path)]
    others = [path for path in changed if not after.role(path)]
    return Changeset(before, after, memory, resolves, short_revision(head), other_paths=others, trees=trees)


def _judge_change(
    versions: Versions, baseline: Baseline, head: str | None, changeset: Changeset, unmerged: Collection[str] = ()
) -> list[Violation]:
    """Judge the commit that the change would become. During a merge, that has several parents."""
    sides = _against_each_parent(versions, changeset, head, unmerged)
    violations = []
    for finding in find_new_to_all(Stage.COMMIT | Stage.CHANGE, sides.values()):
        # Two sides that each kept to a cap may pass it together, and the merge has to be committed all the same.
        if finding.code == "over-budget" and len(sides) > 1:
            finding = replace(finding, level="warning")
        violations.append(Violation(finding, changeset))
    violations += [loss for loss in find_losses(versions, sides) if not _is_accepted_wipe(baseline.live, loss.finding)]
    return baseline.weigh(violations)


def _is_accepted_wipe(live: Snapshot, loss: Finding) -> bool:
    """Only its developers commit an instruction file, so its loss is accepted before it is committed."""
    return live.is_instructions(loss.path or "") and is_loss_accepted(live.state(ACCEPTED), loss)


def _against_each_parent(
    versions: Versions, changeset: Changeset, head: str | None, unmerged: Collection[str] = ()
) -> dict[str | None, Changeset]:
    sides = {head: changeset}
    if head and (changeset.paths or changeset.other_paths):
        for other in merge_heads(versions.repo):
            sides[other] = _against_other_parent(versions, changeset, head, other, unmerged)
    return sides


def _against_other_parent(
    versions: Versions, changeset: Changeset, head: str, other: str, unmerged: Collection[str]
) -> Changeset:
    differing = diff_commits(versions.repo, other, head)
    paths = {change.path for change in differing if versions.live.role(change.path)}.union(changeset.paths)
    return replace(
        changeset,
        before=versions.before(other, differing),
        paths=sorted(paths.difference(unmerged)),
        base=short_revision(other),
        trees=changeset.trees and changeset.trees._replace(had=versions.names_in(other)),
    )


def _judge_store(baseline: Baseline, resolves: Resolves, trees: Trees) -> list[Violation]:
    """What is not new never fails, so that a messy store can be repaired a step at a time."""
    live = baseline.live
    paths, findings = _split_off_unreadable(live, live.paths(*Role))
    changeset = replace(_from_nothing(live, paths, resolves, trees), is_committed=True)
    findings += find_garbled(live, *_READ_ROLES)
    findings += baseline.levels.apply(apply_rules(rules_at(Stage.STORE), changeset))
    return [Violation(replace(finding, level="warning"), changeset) for finding in findings]


def _from_nothing(live: Snapshot, paths: Sequence[str], resolves: Resolves, trees: Trees) -> Changeset:
    return Changeset(live.with_files(dict.fromkeys(paths)), live, paths, resolves, trees=trees)


def _split_off_unreadable(snapshot: Snapshot, paths: Iterable[str]) -> tuple[list[str], list[Finding]]:
    """A skill may carry a file too large to read, which must not keep the rest from being checked."""
    readable, warnings = [], []
    for path in paths:
        try:
            snapshot.read(path)
        except RefusedError as error:
            message = f"not checked, since {cause_of(error)}"
            warnings.append(Finding(error.code, "warning", path, None, message, fix_for(error)))
        else:
            readable.append(path)
    return readable, warnings


def _distinct(violations: Iterable[Violation]) -> list[Violation]:
    """Keep the first report of each violation, which is the gravest."""
    first: dict[object, Violation] = {}
    for violation in violations:
        finding = violation.finding
        # Two changes may lose as much from the same file, and each has to be restored.
        base = violation.changeset.base if finding.code in LOSS_CODES else ""
        first.setdefault((finding.code, finding.path, finding.line, finding.message, base), violation)
    return list(first.values())
