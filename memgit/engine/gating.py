"""Passing a job's plan through the gate.

What a job commits, `check --range` must pass. So every rule that could fail there either refuses the job,
or warns now and leaves a `Memory-Waiver` trailer that the check honours.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from memgit.engine.capture import OutsideEdits, find_ignored
from memgit.engine.plan import Plan, Step
from memgit.engine.workspace import Workspace
from memgit.errors import MemgitError
from memgit.formats import trailers
from memgit.gate.changeset import Changeset, Trees
from memgit.gate.levels import read_levels
from memgit.gate.recording import labels_to_record
from memgit.gate.registry import LOSS_CODES, Stage, rules_at
from memgit.gate.rules.new_secrets import find_new_secrets
from memgit.gate.waivers import Waivers
from memgit.git.changes import deletions_before, list_staged_names, names_in_work_tree
from memgit.git.objects import TreeBuilder
from memgit.git.status import TreeStatus
from memgit.messages import refuse_errors
from memgit.model import Finding
from memgit.remedies import Command, Remedy
from memgit.store.diff import DIFFED_ROLES, entries_in
from memgit.store.snapshot import Snapshot

_INSTEAD_OF_LOSS = {
    "read-only": "put the change in another memory file",
    "log-deleted": "keep the log; `memgit rotate` moves old ones to an archive",
    "log-rewritten": "add to the log instead, with `memgit note SLUG TEXT`",
    "protected-removed": "if it is meant to go, first run `memgit forget --protected ENTRY`",
    "mass-loss": "remove fewer at a time",
}


class Passed(NamedTuple):
    """The steps to commit, with their waivers recorded, and the gate's warnings."""

    steps: Sequence[Step]
    warnings: Sequence[Finding] = ()


def pass_gate(workspace: Workspace, plan: Plan, edits: OutsideEdits, status: TreeStatus) -> Passed:
    """Raise `RefusedError` if the plan must not land."""
    refuse_errors(_find_unnamed(plan))
    if not plan.snapshot.overlay:
        return Passed(plan.steps)
    # These come first, since the other rules quote what they find.
    refuse_errors([*_find_unwritable(workspace, plan, edits, status), *_find_secrets(workspace, plan, status)])
    findings, tolerated = _apply_rules(workspace, plan, status.head)
    refuse_errors(_as_refusal(finding, plan.steps) for finding in findings)
    waivers = tuple((trailers.WAIVER, label) for label in labels_to_record(tolerated))
    # The rules see only the run's result, and so cannot say which step it was.
    steps = [step._replace(trailers=step.trailers + waivers) for step in plan.steps]
    return Passed(steps, findings)


def _apply_rules(workspace: Workspace, plan: Plan, head: str | None) -> tuple[list[Finding], list[Finding]]:
    """Return what to tell the caller, and what goes ahead although `check` would fail on it."""
    changeset = Changeset(
        plan.start,
        plan.snapshot,
        list(plan.snapshot.overlay),
        workspace.sources.resolves,
        waivers=_collect_waivers(plan.steps),
        trees=_trees(workspace, plan, head),
        before_losses=_before_losses(plan),
    )
    findings, tolerated = [], []
    for rule in rules_at(Stage.JOB):
        for finding in rule.check(changeset):
            if not changeset.waivers.covers(finding):
                findings.append(finding)
            # A loss needs no trailer, since the commit's op and entries declare it.
            elif not rule.is_loss:
                tolerated.append(finding)
    # Damaged state, or a mistake under `[check]`, is for `check` to report. It stops no job that does not need it.
    with suppress(MemgitError):
        for finding in _find_what_check_would(changeset):
            findings.append(replace(finding, level="warning"))
            tolerated.append(replace(finding, level="error"))
    return findings, tolerated


def _find_what_check_would(changeset: Changeset) -> Iterator[Finding]:
    """Apply the rules that stop no job. Yield what is an error by its nature or by the settings."""
    levels = read_levels(changeset.after.settings)
    for rule in rules_at(Stage.CHANGE):
        can_fail = not rule.is_advice or any(code in levels.error for code in rule.codes)
        if Stage.JOB in rule.stages or not can_fail:
            continue
        for finding in rule.check(changeset):
            level = levels.level_of(finding)
            if level is not None and "error" in (level, finding.level):
                yield finding


def _before_losses(plan: Plan) -> Snapshot | None:
    """Return the store before the first step that leaves it with fewer entries, and has no waiver for that."""
    # With one step, that can only be the start.
    if len(plan.steps) < 2:
        return None
    before = plan.start
    for step in plan.steps:
        after = before.with_files(step.writes)
        is_waived = "mass-loss" in step.waives | step.waives_files
        if not is_waived and _has_fewer_entries(before, after, step):
            return before
        before = after
    return None


def _has_fewer_entries(before: Snapshot, after: Snapshot, step: Step) -> bool:
    paths = [path for path in step.writes if after.role(path) in DIFFED_ROLES]
    # Most steps only add, and are not worth a parse.
    has_shrunk = any(len(after.read(path) or b"") < len(before.read(path) or b"") for path in paths)
    return has_shrunk and len(entries_in(after, paths)) < len(entries_in(before, paths))


def _collect_waivers(steps: Sequence[Step]) -> Waivers:
    waivers = Waivers(trusts_eviction_log=False)
    # The gate sees only the run's two ends, so a waiver also covers the wordings that its entry had earlier in the run.
    earlier_ids: dict[str, set[str]] = {}
    for step in steps:
        if step.waives:
            waivers.allow_entries(step.waives, _with_earlier([*step.entries, *step.replaces], earlier_ids))
        waivers.allow_files(step.waives_files, step.writes)
        if step.replaces:
            replaced = _with_earlier(step.replaces, earlier_ids)
            earlier_ids.update(dict.fromkeys(step.entries, replaced))
    return waivers


def _with_earlier(ids: Sequence[str], earlier_ids: dict[str, set[str]]) -> set[str]:
    found = set(ids)
    for entry_id in ids:
        found.update(earlier_ids.get(entry_id, ()))
    return found


def _as_refusal(finding: Finding, steps: Sequence[Step]) -> Finding:
    """A refused job has lost nothing. The rule's advice, to restore the file, would only discard uncommitted edits."""
    if finding.code not in LOSS_CODES:
        return finding
    if finding.code == "mass-loss" and any(_is_judged_loss(step, finding) for step in steps):
        forget = Command("memgit", "forget")
        fix = Remedy("if they are really out of date, ", forget, " them, or answer a few questions at a time")
        return replace(finding, message=f"by the judge's answers, {finding.message}", fix=fix)
    return replace(finding, fix=_INSTEAD_OF_LOSS.get(finding.code))


def _is_judged_loss(step: Step, loss: Finding) -> bool:
    is_judged = any(key == trailers.JUDGE for key, _ in step.trailers)
    return is_judged and not set(loss.entries).isdisjoint([*step.entries, *step.replaces])


def _trees(workspace: Workspace, plan: Plan, head: str | None) -> Trees | None:
    repo, planned = workspace.repo, plan.snapshot.overlay
    if repo is None:
        return None

    had = names_in_work_tree(repo)

    def has(name: str) -> bool:
        path = repo.in_store(name)
        return planned[path] is not None if path and path in planned else had(name)

    return Trees(repo.prefix, had, has, deletions_before(repo, head), list_names=partial(list_staged_names, repo))


def _find_unnamed(plan: Plan) -> Iterator[Finding]:
    """An instruction file is its developers' source code, and no job may choose to change it."""
    links = [path for step in plan.steps for path in step.links]
    for path in [*plan.snapshot.overlay, *links]:
        if plan.snapshot.is_instructions(path) and path not in plan.named:
            message = "an instruction file changes only when a command names it or one of its entries"
            yield Finding("not-named", "error", path, None, message, "edit it yourself")


def _find_unwritable(workspace: Workspace, plan: Plan, edits: OutsideEdits, status: TreeStatus) -> list[Finding]:
    """Report the files that the plan writes, and that are held back or ignored."""
    paths = plan.snapshot.overlay
    held = [edits.held[path] for path in paths if path in edits.held]
    # A write may take the secret out of a held file, and the search for secrets will tell.
    findings = [finding for finding in held if finding.code != "secret"]
    if workspace.repo:
        # A file that only moves was tracked where it came from.
        tracked = {path for step in plan.steps for path in step.moves}.union(status.dirty)
        created = [path for path in paths if path not in tracked and plan.start.read(path) is None]
        findings += find_ignored(workspace.repo, plan.snapshot, created)
    return [replace(finding, level="error") for finding in findings]


def _find_secrets(workspace: Workspace, plan: Plan, status: TreeStatus) -> Iterator[Finding]:
    """Search each step, since history would keep a secret that a later step takes out."""
    repo, allowed = workspace.repo, plan.snapshot.allowed_secrets()

    @cache
    def committed() -> Sequence[bytes | None]:
        if repo is None:
            return ()
        tree = TreeBuilder(repo, status.head)
        leaves = [tree.get(path) for path in plan.snapshot.overlay]
        return repo.read_blobs([leaf.id for leaf in leaves if leaf])

    for step in plan.steps:
        # A file's name and a trailer are stored as surely as its text is.
        new_paths = [path for path in step.writes if plan.start.read(path) is None]
        names = "\n".join([*new_paths, *step.sources])
        for new in find_new_secrets({**step.writes, "the file name or source": names}, allowed, committed):
            yield new.as_finding()
