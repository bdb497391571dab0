"""`status`: what the store holds, and what needs attention."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from memgit.commands.check.deleted_signs import recover_layout
from memgit.commands.check.standing import find_standing
from memgit.commands.coverage import Coverage, find_coverage, find_doubts, find_no_memory
from memgit.commands.verify.command import count_possibly_stale, describe_examined
from memgit.commands.verify.examining import examine_quickly
from memgit.commands.verify.verdicts import Verdict, tally
from memgit.engine.capture import find_outside_edits
from memgit.engine.transaction.journal import journal_file
from memgit.engine.workspace import Workspace
from memgit.errors import MemgitError
from memgit.gate.rules.budgets import find_excesses
from memgit.git.repo import Repo
from memgit.git.status import read_status
from memgit.git.unfinished import find_unfinished
from memgit.messages import cause_of, fix_for
from memgit.model import Finding
from memgit.review.counting import Unreviewed, count_unreviewed
from memgit.status.waiting import Waiting, find_waiting
from memgit.store.budgets import Budget, measure_budgets
from memgit.store.garbled import find_garbled
from memgit.store.layouts import LISTED_ROLES, LOADED_ROLES, Role
from memgit.store.snapshot import Snapshot
from memgit.store.window import Window, check_idle, find_window


@dataclass(frozen=True)
class Status(Coverage):
    """`uncommitted` has the memory files with outside edits. `window` is None in a layout without logs."""

    root: str
    layout: str
    initialised: bool
    entries: int
    budgets: tuple[Budget, ...]
    window: Window | None
    idle: bool
    uncommitted: tuple[str, ...]
    findings: tuple[Finding, ...]
    verdicts: Mapping[str, int] = field(default_factory=dict)
    """How many of the entries that `verify` reads by default have each verdict."""
    waiting: tuple[Waiting, ...] = ()
    review: Unreviewed | None = None
    """How much `review` would show, or None if that could not be counted."""
    possibly_stale: int = field(default=0, repr=False)
    """How many of the stale entries are not certainly so."""


def status(workspace: Workspace, project: Path | None = None) -> Status:
    """`project` is the checkout to verify against, in place of the one that the store belongs to."""
    recover_layout(workspace)
    snapshot = workspace.snapshot().for_inspection()
    budgets: list[Budget] = []
    for path in snapshot.paths(*LOADED_ROLES):
        budgets += measure_budgets(snapshot, path)
    coverage = find_coverage(workspace, snapshot)
    findings = [*find_no_memory(workspace, snapshot), *find_doubts(workspace, snapshot, coverage)]
    findings += [*find_garbled(snapshot, *LISTED_ROLES), *find_excesses(snapshot)]
    uncommitted: list[str] = []
    if repo := workspace.repo:
        tree = read_status(repo, snapshot.layout.globs)
        edits = find_outside_edits(workspace, snapshot, tree).without_source(snapshot)
        uncommitted = sorted([*edits.writes, *edits.held])
        findings += edits.held.values()
        findings += _repository_findings(repo)
        findings += find_standing(workspace, snapshot, tree)
    else:
        findings.append(Finding("no-history", "note", None, None, "there is no history yet", "run `memgit init`"))
    verdicts, possibly_stale, unreviewed, notes = _count_doubts(workspace, snapshot, project)
    findings += notes
    waiting, warnings = find_waiting(workspace, snapshot)
    findings += warnings
    has_logs = snapshot.layout.first(Role.LOG) is not None
    return Status(
        root=str(workspace.root),
        layout=snapshot.layout.name,
        initialised=snapshot.settings.layout is not None,
        entries=len(snapshot.entries(*LISTED_ROLES)),
        budgets=tuple(budgets),
        window=find_window(snapshot, workspace.today) if has_logs else None,
        idle=check_idle(snapshot, workspace.today).idle,
        uncommitted=tuple(uncommitted),
        findings=tuple(findings),
        verdicts=verdicts,
        waiting=tuple(waiting),
        review=unreviewed,
        possibly_stale=possibly_stale,
        **vars(coverage),
    )


def _count_doubts(
    workspace: Workspace, snapshot: Snapshot, project: Path | None
) -> tuple[dict[str, int], int, Unreviewed | None, list[Finding]]:
    """Return the verdicts, how many are only possibly stale, and what waits for review.

    A failure to count is a warning, since the rest still holds.
    """
    try:
        examinations, notes = examine_quickly(workspace, snapshot, project)
    except MemgitError as error:
        return {}, 0, None, [_describe_failure("entries were not verified", error)]
    verdicts = tally(examination.conclusion.verdict for examination in examinations)
    stale = [one for one in examinations if one.conclusion.verdict is Verdict.STALE]
    possibly = count_possibly_stale(describe_examined(workspace, snapshot, stale, [one.conclusion for one in stale]))
    try:
        return verdicts, possibly, count_unreviewed(workspace, snapshot, examinations), notes
    except MemgitError as error:
        return verdicts, possibly, None, [*notes, _describe_failure("what waits for review was not counted", error)]


def _describe_failure(what: str, error: MemgitError) -> Finding:
    return Finding(error.code, "warning", None, None, f"{what}, since {cause_of(error)}", fix_for(error))


def _repository_findings(repo: Repo) -> list[Finding]:
    findings = []
    if journal_file(repo).exists():
        message = "a run is being published, or was interrupted"
        findings.append(Finding("interrupted", "warning", None, None, message, "`memgit commit` recovers it"))
    return findings + find_unfinished(repo)
