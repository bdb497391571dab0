"""`report`: the store, its past and what needs attention, as data and as one HTML page."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import TypeVar

from memgit.commands.check.command import check
from memgit.commands.offer_maker import OfferMaker
from memgit.commands.resolve.listing import list_conflicts
from memgit.commands.tracing import Tracer
from memgit.conversations.sharing import Outlet, for_outlet
from memgit.engine.arguments import refuse_future
from memgit.engine.serialise import to_json
from memgit.engine.workspace import Workspace
from memgit.errors import MemgitError, RefusedError, UsageError
from memgit.model import Finding
from memgit.report.anchors import Anchors
from memgit.report.conflicts import ReportedConflict, describe_conflicts
from memgit.report.digest import Digest, make_digest
from memgit.report.entries import ReportedEntry, describe_entries, find_verdicts
from memgit.report.findings import ReportedFinding, describe_findings
from memgit.report.page import DOCTYPE, render_page
from memgit.report.sizes import Size, measure_sizes
from memgit.report.summary import Problem, summarise
from memgit.secrets import hide_secrets
from memgit.store.layouts import LISTED_ROLES
from memgit.store.snapshot import Snapshot

T = TypeVar("T")


@dataclass(frozen=True)
class Report:
    """`name` is the store's folder. `output` is where the page was written, if anywhere.

    `summary` says in words what is wrong, worst first. It is empty only if memory was found and read, and nothing is.
    Every command in a report is for the store's root.
    """

    name: str
    layout: str
    today: date
    commit: str | None
    shallow: bool
    summary: tuple[Problem, ...]
    sizes: tuple[Size, ...]
    digest: Digest
    entries: tuple[ReportedEntry, ...]
    conflicts: tuple[ReportedConflict, ...]
    findings: tuple[ReportedFinding, ...]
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
    snapshot = tracer.snapshot
    maker = OfferMaker(workspace, snapshot)
    landings = tracer.timeline.mainline(tracer.commit, LISTED_ROLES) if tracer.commit else []
    sizes = measure_sizes(workspace, snapshot, landings)
    failures: list[Finding] = []
    checked = _attempt(lambda: check(workspace).findings, "the store could not be checked", failures)
    conflicts = _attempt(lambda: list_conflicts(workspace, snapshot), "conflicts could not be looked for", failures)
    verdicts = _attempt(lambda: find_verdicts(workspace, tracer), "the entries could not be verified", failures)

    anchors = Anchors(snapshot.entries(*LISTED_ROLES))
    entries = describe_entries(workspace, tracer, maker, anchors, verdicts)
    digest = make_digest(workspace, tracer, landings, since, maker, anchors)
    reported_conflicts = describe_conflicts(maker, conflicts, entries)
    findings = describe_findings(workspace, tracer, maker, [*checked, *failures])
    return Report(
        name=workspace.root.name,
        layout=snapshot.layout.name,
        today=workspace.today,
        commit=tracer.commit,
        shallow=bool(workspace.repo and workspace.repo.is_shallow),
        summary=tuple(summarise(snapshot, sizes, entries, reported_conflicts, findings)),
        sizes=tuple(sizes),
        digest=digest,
        entries=tuple(entries),
        conflicts=tuple(reported_conflicts),
        findings=tuple(findings),
    )


def _attempt(read: Callable[[], Sequence[T]], what_failed: str, failures: list[Finding]) -> Sequence[T]:
    """A store that a command cannot work on needs its report all the more, so a failure becomes a finding."""
    try:
        return read()
    except MemgitError as error:
        fix = "; ".join(error.hints) or None
        failures.append(Finding(error.code, "error", None, None, f"{what_failed}: {error.message}", fix))
        return ()
