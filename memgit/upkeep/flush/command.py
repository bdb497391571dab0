"""`flush`: gathering the outside facts that its plan needs."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date
from functools import cache

from memgit.commands.check.deleted_signs import recover_layout
from memgit.commands.check.standing import find_wrecks
from memgit.commands.coverage import describe_no_memory
from memgit.commands.resolve.examining import examiner_for
from memgit.commands.verify.examining import find_staleness
from memgit.engine.arguments import refuse_future
from memgit.engine.judging import Judging, has_judge, run_judged
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.model import Result
from memgit.store.layouts import Role
from memgit.store.window import find_window
from memgit.upkeep.budget.standing import Standings
from memgit.upkeep.flush.pruning import waits_on_pulls
from memgit.upkeep.flush.pulls import PullFacts, look_up_pulls
from memgit.upkeep.flush.steps import Flushed, FlushFacts, FlushOptions, plan_flush, refuse_unknown_steps
from memgit.upkeep.purpose import explain_no_upkeep


@dataclass(frozen=True)
class FlushResult(Flushed, Result):
    """What `flush` committed, and the window that it read."""


def flush(
    workspace: Workspace,
    topic: str | None,
    since: date | None,
    only: Collection[str],
    force: bool,
    judging: Judging | None,
    dry_run: bool,
) -> FlushResult:
    refuse_future(since, workspace.today)
    refuse_unknown_steps(only)
    recover_layout(workspace)
    has_answers = judging is not None and judging.answers is not None
    options = FlushOptions(topic, since, only, force=force or has_answers)
    # Asked before the run starts, so that no lock is held while the network answers.
    pulls = _look_up_pulls(workspace, options, judging)
    examiner = examiner_for(workspace)
    wrecks = find_wrecks(workspace)

    def job(plan: Plan) -> Flushed:
        if reason := explain_no_upkeep(workspace, plan.snapshot):
            plan.findings.append(reason)
            return Flushed(idle=False, window=find_window(plan.snapshot, plan.today, since), unread_sections=0)
        standings = Standings(workspace, plan.start)
        staleness = cache(lambda: find_staleness(standings.examiner, plan.start))
        library = workspace.library(plan.start)
        facts = FlushFacts(library, examiner, staleness, standings, pulls, wrecks)
        flushed = plan_flush(plan, options, facts)
        if plan.snapshot.layout.has_hot_files and not plan.snapshot.paths(Role.HOT):
            plan.findings.append(describe_no_memory(workspace, plan.snapshot))
        return flushed

    outcome = run_judged(workspace, job, judging, dry_run)
    result = outcome.extended(FlushResult, **vars(outcome.value))
    if not wrecks:
        return result
    if not dry_run:
        # They are committed now, and what the flush wrote may call for another way to restore them.
        wrecks = [replace(wreck, level="warning") for wreck in find_wrecks(workspace)]
    codes = {wreck.code for wreck in wrecks}
    others = [finding for finding in result.findings if finding.code not in codes]
    return replace(result, findings=(*wrecks, *others))


def _look_up_pulls(workspace: Workspace, options: FlushOptions, judging: Judging | None) -> PullFacts | None:
    """Ask only for what a step will use: states to prune their section, and a count to show a judge."""
    wants_count = options.includes("prune") and has_judge(workspace, judging) and waits_on_pulls(workspace.snapshot())
    return look_up_pulls(workspace, wants_states=options.includes("prs"), wants_count=wants_count)
