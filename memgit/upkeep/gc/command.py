"""`gc`: the planned part lands as one run, and only then are old transcripts deleted."""

from dataclasses import dataclass, replace

from memgit.commands.setup import HOME_MARK
from memgit.engine.judging import Judging, run_judged
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.messages import counted
from memgit.model import Finding, Result
from memgit.store.files import read_file
from memgit.store.layouts import Layout
from memgit.upkeep.budget.standing import Standings
from memgit.upkeep.gc.facts import GcFacts
from memgit.upkeep.gc.steps import Collected, plan_gc
from memgit.upkeep.purpose import explain_no_upkeep


@dataclass(frozen=True)
class GcResult(Collected, Result):
    """What `gc` committed, and its counts."""


def gc(workspace: Workspace, judging: Judging | None, dry_run: bool) -> GcResult:
    def job(plan: Plan) -> Collected:
        # Unlike a flush, it goes on: there may still be a queue, old transcripts, or a size to report.
        if reason := explain_no_upkeep(workspace, plan.snapshot):
            plan.findings.append(reason)
        facts = _gather_facts(workspace, plan.snapshot.layout)
        library = workspace.library(plan.start)
        return plan_gc(plan, facts, library, workspace.sources.resolves, Standings(workspace, plan.start))

    outcome = run_judged(workspace, job, judging, dry_run)
    result = outcome.extended(GcResult, **vars(outcome.value))
    return _delete_transcripts(workspace, result)


def _gather_facts(workspace: Workspace, layout: Layout) -> GcFacts:
    import socket

    # `init` leaves the machine's name in the git directory, where a clone does not get it.
    mark = read_file(workspace.repo.private_dir, HOME_MARK) if workspace.repo else None
    is_home = mark == socket.gethostname().encode()
    return GcFacts(workspace.root, workspace.find_timeline(layout), workspace.env, is_home=is_home)


def _delete_transcripts(workspace: Workspace, result: GcResult) -> GcResult:
    """The run has landed by now, so a file that will not go is a warning and no more."""
    pruned = []
    findings = list(result.findings)
    for path in result.transcripts_pruned:
        try:
            if not result.dry_run:
                (workspace.root / path).unlink(missing_ok=True)
            pruned.append(path)
        except OSError as error:
            findings.append(Finding("not-pruned", "warning", path, None, f"cannot be deleted: {error.strerror}"))
    if pruned:
        verb = "would delete" if result.dry_run else "deleted"
        message = f"{verb} {counted(len(pruned), 'old transcript')}; git does not track them, so this cannot be undone"
        findings.append(Finding("transcripts-pruned", "note", None, None, message))
    return replace(result, transcripts_pruned=tuple(pruned), findings=tuple(findings))
