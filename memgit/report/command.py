"""`report`: the store, its past and what needs attention, as data and as one HTML page."""

import os
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from pathlib import Path

from memgit.commands.blame import BlamedEntry, blame_entries
from memgit.commands.check.command import check
from memgit.commands.resolve.conflicts import Conflict, find_conflicts, plan_settlements
from memgit.commands.resolve.examining import examiner_for, weigher_for
from memgit.commands.tracing import Tracer
from memgit.conversations.sharing import Outlet, for_outlet
from memgit.engine.arguments import refuse_future
from memgit.engine.plan import Plan
from memgit.engine.serialise import to_json
from memgit.engine.workspace import Workspace
from memgit.errors import MemgitError, RefusedError, UsageError
from memgit.history.net_changes import Batch
from memgit.model import Finding
from memgit.remedies import for_folder
from memgit.report.digest import Digest, batches_since, default_since, fold_changes, start_of_week_ending
from memgit.report.page import DOCTYPE, render_page
from memgit.report.sizes import Size, measure_sizes
from memgit.secrets import hide_secrets
from memgit.store.layouts import LISTED_ROLES
from memgit.store.selection import Selection
from memgit.store.snapshot import Snapshot


@dataclass(frozen=True)
class ReportedEntry(BlamedEntry):
    """`age_days` counts from its first commit, and is None if it has none. Unless `complete`, it is a lower bound."""

    age_days: int | None


@dataclass(frozen=True)
class Report:
    """`name` is the store's folder. `output` is where the page was written, if anywhere.

    Nothing is settled here: a conflict is `settled` if a plain `resolve` would settle it.
    """

    name: str
    layout: str
    today: date
    commit: str | None
    shallow: bool
    sizes: tuple[Size, ...]
    digest: Digest
    entries: tuple[ReportedEntry, ...]
    conflicts: tuple[Conflict, ...]
    findings: tuple[Finding, ...]
    output: str | None = None
    page: str = field(default="", repr=False)


def report(workspace: Workspace, output: str | os.PathLike[str] | None, since: date | None) -> Report:
    refuse_future(since, workspace.today)
    tracer = Tracer.at(workspace)
    if output is not None:
        _refuse_bad_output(workspace, tracer.snapshot, Path(output))
    gathered = _gather(workspace, tracer, since)
    if tracer.turns.has():
        gathered = for_outlet(gathered, workspace.repo, Outlet.REPORT)
    hide = partial(hide_secrets, allowed=tracer.snapshot.allowed_secrets())
    page = render_page(to_json(gathered, hide))
    if output is None:
        return replace(gathered, page=page)
    Path(output).parent.mkdir(parents=True, exist_ok=True)
    Path(output).write_bytes(page.encode())
    return replace(gathered, page=page, output=os.fspath(output))


def _refuse_bad_output(workspace: Workspace, snapshot: Snapshot, file: Path) -> None:
    """A page may replace a page, and nothing else."""
    hint = "name another file with -o, such as -o ~/report.html"
    if file.is_dir():
        raise UsageError("bad-output", f"{file} is a folder", hint)
    target = Path(os.path.realpath(file))
    if target.is_relative_to(workspace.root) and snapshot.rule(target.relative_to(workspace.root).as_posix()):
        raise RefusedError("bad-output", f"{file} counts as memory in this store; nothing was written", hint)
    if file.is_file() and not _is_page_or_empty(file):
        raise RefusedError("bad-output", f"{file} exists and is not a page; nothing was written", hint)


def _is_page_or_empty(file: Path) -> bool:
    if file.suffix.lower() in (".html", ".htm"):
        return True
    with file.open("rb") as stream:
        return stream.read(len(DOCTYPE)) in (b"", DOCTYPE.encode())


def _gather(workspace: Workspace, tracer: Tracer, since: date | None) -> Report:
    """A store that `check` or `resolve` cannot work on needs its report all the more, so a failure is a finding."""
    sizes, digest = _read_past(workspace, tracer, since)
    try:
        findings = list(check(workspace).findings)
    except MemgitError as error:
        findings = [_describe_failure("the store could not be checked", error)]
    try:
        conflicts = _list_conflicts(workspace, tracer.snapshot)
    except MemgitError as error:
        conflicts = []
        findings.append(_describe_failure("conflicts could not be looked for", error))
    findings += _limits_of_history(workspace, tracer)

    selections = [Selection(entry) for entry in tracer.snapshot.entries(*LISTED_ROLES)]
    blamed = blame_entries(tracer, selections)
    # The page is read elsewhere, so it names no record's file.
    findings += [replace(problem, path=None) for problem in workspace.find_unread_conversations()]
    return Report(
        name=workspace.root.name,
        layout=tracer.snapshot.layout.name,
        today=workspace.today,
        commit=tracer.commit,
        shallow=bool(workspace.repo and workspace.repo.is_shallow),
        sizes=tuple(sizes),
        digest=digest,
        entries=tuple(ReportedEntry(**vars(entry), age_days=_age_days(entry, workspace.today)) for entry in blamed),
        conflicts=tuple(conflicts),
        findings=tuple(map(_without_folder, findings)),
    )


def _read_past(workspace: Workspace, tracer: Tracer, since: date | None) -> tuple[list[Size], Digest]:
    snapshot = tracer.snapshot
    today = workspace.today
    edits = [delta for delta in tracer.uncommitted if snapshot.role(delta.entry.path) in LISTED_ROLES]
    if tracer.commit is None:
        # With no commit to compare with, nothing is known to be new.
        sizes = measure_sizes(snapshot, [], None, today)
        return sizes, fold_changes([], since or start_of_week_ending(today), today)

    timeline = tracer.timeline
    landings = timeline.mainline(tracer.commit, LISTED_ROLES)
    if since is None:
        since = start_of_week_ending(today) if edits else default_since(timeline, landings, today)
    batches: list[Batch] = list(batches_since(timeline, landings, since))
    batches.append((None, edits))
    sizes = measure_sizes(snapshot, landings, workspace.blobs, today)
    return sizes, fold_changes(batches, since, today)


def _without_folder(finding: Finding) -> Finding:
    """The page is read elsewhere, so its commands are for the store's root and name no folder of this machine."""
    return replace(finding, fix=for_folder(finding.fix, None)) if finding.fix else finding


def _list_conflicts(workspace: Workspace, snapshot: Snapshot) -> list[Conflict]:
    """Plan what `resolve` would do, and throw the plan away. Certain conflicts come first."""
    plan = Plan(snapshot, workspace.now)
    # An entry that a file repeats word for word is in the same conflict each time.
    distinct = {}
    pairs = find_conflicts(snapshot, workspace.index(snapshot.layout), LISTED_ROLES)
    for conflict in plan_settlements(plan, pairs, examiner_for(workspace), weigher=weigher_for(workspace, snapshot)):
        entries = frozenset((side.entry.path, side.entry.id) for side in conflict.sides)
        distinct[entries] = conflict
    return sorted(distinct.values(), key=lambda conflict: not conflict.certain)


def _limits_of_history(workspace: Workspace, tracer: Tracer) -> list[Finding]:
    if workspace.repo and workspace.repo.is_shallow:
        message = "this clone's history is cut short, so ages, sizes and changes go back only as far as it does"
        return [Finding("shallow", "warning", None, None, message, workspace.repo.deepen_hint)]
    if tracer.commit is None:
        return [Finding("no-history", "note", None, None, "there is no history yet", "run `memgit init`")]
    return []


def _describe_failure(what: str, error: MemgitError) -> Finding:
    fix = "; ".join(error.hints) or None
    return Finding(error.code, "error", None, None, f"{what}: {error.message}", fix)


def _age_days(entry: BlamedEntry, today: date) -> int | None:
    days = [date.fromisoformat(version.date) for version in entry.history if version.commit]
    if not days:
        return None
    return max((today - min(days)).days, 0)
