"""`report`: the store, its past and what needs attention, as data and as one HTML page."""

import os
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from pathlib import Path

from memgit.commands.blame import BlamedEntry, blame_entries
from memgit.commands.check.command import check
from memgit.commands.resolve.conflicts import Conflict, find_conflicts, plan_settlements
from memgit.commands.resolve.examining import examiner_for
from memgit.commands.tracing import Tracer
from memgit.engine.arguments import refuse_future
from memgit.engine.plan import Plan
from memgit.engine.serialise import to_json
from memgit.engine.workspace import Workspace
from memgit.errors import MemgitError, RefusedError, UsageError
from memgit.history.timeline import Timeline
from memgit.model import Finding
from memgit.remedies import for_folder
from memgit.report.digest import Batch, Digest, batches_since, default_since, fold_changes, week_until
from memgit.report.mainline import list_landings
from memgit.report.page import DOCTYPE, render_page
from memgit.report.sizes import Size, measure_sizes
from memgit.secrets import hide_secrets
from memgit.store.layouts import ENTRY_ROLES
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
        _require_free(workspace, tracer.snapshot, Path(output))
    sizes, digest = _past(workspace, tracer, since)
    conflicts, findings = _open_matters(workspace, tracer)
    blamed = blame_entries(workspace, tracer, [Selection(entry) for entry in tracer.snapshot.entries()])
    found = Report(
        workspace.root.name,
        tracer.snapshot.layout.name,
        workspace.today,
        tracer.commit,
        bool(workspace.repo and workspace.repo.is_shallow),
        tuple(sizes),
        digest,
        tuple(ReportedEntry(**vars(entry), age_days=_age_days(entry, workspace.today)) for entry in blamed),
        tuple(conflicts),
        tuple(findings),
    )
    page = render_page(to_json(found, partial(hide_secrets, allowed=tracer.snapshot.allowed_secrets())))
    if output is None:
        return replace(found, page=page)
    Path(output).parent.mkdir(parents=True, exist_ok=True)
    Path(output).write_bytes(page.encode())
    return replace(found, page=page, output=os.fspath(output))


def _require_free(workspace: Workspace, snapshot: Snapshot, file: Path) -> None:
    """A page may replace a page, and nothing else."""
    hint = "name another file with -o, such as -o ~/report.html"
    if file.is_dir():
        raise UsageError("bad-output", f"{file} is a folder", hint)
    real = Path(os.path.realpath(file))
    if real.is_relative_to(workspace.root) and snapshot.rule(real.relative_to(workspace.root).as_posix()):
        raise RefusedError("bad-output", f"{file} counts as memory in this store; nothing was written", hint)
    if file.is_file() and file.suffix.lower() not in (".html", ".htm"):
        with file.open("rb") as stream:
            if stream.read(len(DOCTYPE)) not in (b"", DOCTYPE.encode()):
                raise RefusedError("bad-output", f"{file} exists and is not a page; nothing was written", hint)


def _past(workspace: Workspace, tracer: Tracer, since: date | None) -> tuple[list[Size], Digest]:
    snapshot, today = tracer.snapshot, workspace.today
    edits = [delta for delta in tracer.uncommitted if snapshot.role(delta.entry.path) in ENTRY_ROLES]
    since = since or (week_until(today) if edits else None)
    if tracer.commit is None:
        # With no commit to compare with, nothing is known to be new.
        return measure_sizes(snapshot, [], lambda _: b"", today), fold_changes([], since or week_until(today), today)
    timeline = Timeline(workspace.require_repo(), snapshot.layout, ENTRY_ROLES)
    landings = list_landings(timeline, tracer.commit)
    since = since or default_since(timeline, landings, today)
    batches: list[Batch] = [*batches_since(timeline, landings, since), (None, edits)]
    return measure_sizes(snapshot, landings, timeline.blobs.read, today), fold_changes(batches, since, today)


def _open_matters(workspace: Workspace, tracer: Tracer) -> tuple[list[Conflict], list[Finding]]:
    """A store that `check` or `resolve` cannot work on needs its report all the more, so a failure is a finding."""
    conflicts: list[Conflict] = []
    findings: list[Finding] = []
    try:
        found = check(workspace).findings
        # The page is read elsewhere, so its commands are for the store's root and name no folder of this machine.
        findings += [replace(finding, fix=finding.fix and for_folder(finding.fix, None)) for finding in found]
    except MemgitError as error:
        findings.append(_failure("the store could not be checked", error))
    try:
        plan = Plan(tracer.snapshot, workspace.now)
        conflicts = plan_settlements(plan, find_conflicts(tracer.snapshot), examiner_for(workspace))
    except MemgitError as error:
        findings.append(_failure("conflicts could not be looked for", error))
    if workspace.repo and workspace.repo.is_shallow:
        message = "this clone's history is cut short, so ages, sizes and changes go back only as far as it does"
        findings.append(Finding("shallow", "warning", None, None, message, workspace.repo.deepen_hint))
    elif tracer.commit is None:
        findings.append(Finding("no-history", "note", None, None, "there is no history yet", "run `memgit init`"))
    # An entry that a file repeats word for word is in the same conflict each time.
    distinct = {frozenset((side.entry.path, side.entry.id) for side in c.sides): c for c in conflicts}
    return sorted(distinct.values(), key=lambda conflict: not conflict.certain), findings


def _failure(what: str, error: MemgitError) -> Finding:
    return Finding(error.code, "error", None, None, f"{what}: {error.message}", "; ".join(error.hints) or None)


def _age_days(entry: BlamedEntry, today: date) -> int | None:
    days = [date.fromisoformat(version.date) for version in entry.history if version.commit]
    return max((today - min(days)).days, 0) if days else None
