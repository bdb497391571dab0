"""`projects merge`: taking a stranded store into the one that Claude Code reads. The stranded one is only read."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from memgit.commands.adoption import needs_adopting
from memgit.commands.setup import init
from memgit.engine.pipeline import run_job
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace, explains_os_errors
from memgit.errors import RefusedError
from memgit.messages import listing
from memgit.model import Finding, Result
from memgit.projects.intake import Intake, Source
from memgit.projects.merging import Merge
from memgit.projects.past import Past
from memgit.projects.record import MERGED_ROLES
from memgit.projects.stores import LAYOUT, open_store
from memgit.remedies import Command, Remedy, for_folder
from memgit.store.snapshot import Snapshot


@dataclass(frozen=True)
class MergeResult(Result):
    source: str
    into: str

    @property
    def holds_secret_back(self) -> bool:
        """Whether something stays in `source` alone for that reason."""
        return any(found.code == "secret" and str(found.path).startswith(self.source) for found in self.findings)


@explains_os_errors
def merge_stores(stranded: Workspace, into: Workspace, dry_run: bool) -> MergeResult:
    """A store that has had no `init` gets it first, as a run of its own."""
    if stranded.root == into.root:
        raise RefusedError("same-store", f"both are the store {into.root}; nothing changed", "name two stores")
    commit = stranded.repo.commit_id("HEAD") if stranded.repo else None
    source = Source(stranded.root, _require_notes(stranded).for_inspection(), commit)
    is_new = needs_adopting(into.root, into.env)

    # A merge that would be refused, or has nothing to take, must not leave a repository behind.
    result = _rehearse(source, into) if dry_run or is_new else _run(source, into, dry_run=False)
    if is_new and result.changes and not dry_run:
        into.root.mkdir(parents=True, exist_ok=True)
        init(into, None, dry_run=False)
        result = _run(source, into, dry_run=False)

    findings = [replace(found, fix=found.fix and for_folder(found.fix, into.root)) for found in result.findings]
    if result.changes and is_new:
        message = f"{into.root} {'would be' if dry_run else 'was'} set up first, as `init` does"
        findings.append(Finding("adopted", "note", None, None, message))
    if result.changes:
        findings += _describe_what_stays(source)
    return replace(result, dry_run=dry_run, findings=tuple(findings), into=str(into.root))


def _require_notes(workspace: Workspace) -> Snapshot:
    snapshot = workspace.snapshot()
    if not snapshot.layout.topics_are_memories:
        message = f"{workspace.root} has the {snapshot.layout.name} layout, and not Claude Code's; nothing changed"
        fix = Command("memgit", "-C", workspace.root, "init", "--layout", LAYOUT)
        raise RefusedError("other-layout", message, Remedy("if it is Claude Code's memory, run ", fix))
    return snapshot


def _rehearse(source: Source, into: Workspace) -> MergeResult:
    if into.root.is_dir():
        return _run(source, into, dry_run=True)
    with TemporaryDirectory() as folder:
        empty = open_store(Path(folder), into.env, into.today)
        empty.repo = None
        return _run(source, empty, dry_run=True)


def _run(source: Source, into: Workspace, *, dry_run: bool) -> MergeResult:
    _require_notes(into)

    def job(plan: Plan) -> None:
        intake = Intake(plan, source, Past(into, plan.start), into.env)
        Merge(intake, into.env).plan()

    return run_job(into, job, dry_run=dry_run).extended(MergeResult, source=str(source.root), into=str(into.root))


def _describe_what_stays(source: Source) -> list[Finding]:
    root, snapshot, commit = source
    findings = []
    folder = snapshot.layout.folder
    files = [path for path in snapshot.files.list(folder, deep=True) if not path.removeprefix(folder).startswith(".")]
    if others := sorted(path for path in files if snapshot.role(path) not in MERGED_ROLES):
        message = listing(f"these are not memory files, and stay only in {root}", others, 5)
        findings.append(Finding("left-out", "warning", None, None, message))
    if commit:
        fix = for_folder(Remedy(Command("memgit", "log"), " shows it"), root)
        message = f"{root} is unchanged, and keeps the history of what came from it"
        findings.append(Finding("history-stays", "note", None, None, message, fix))
    else:
        findings.append(Finding("history-stays", "note", None, None, f"{root} is unchanged, and has no history"))
    return findings
