"""`flush`: gathering the outside facts that its plan needs."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

from memgit.commands.resolve.examining import examiner_for
from memgit.engine.arguments import refuse_future
from memgit.engine.judging import Judging, has_judge, run_judged
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.model import Result
from memgit.store.layouts import Role
from memgit.upkeep.flush.pruning import lists_pulls, waits_on_pulls
from memgit.upkeep.flush.pulls import find_open_pulls
from memgit.upkeep.flush.steps import Flushed, FlushFacts, FlushOptions, choose_steps, plan_flush
from memgit.upkeep.last_changed import entry_ages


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
    has_answers = judging is not None and judging.answers is not None
    options = FlushOptions(topic, since, choose_steps(only), force or has_answers)
    snapshot = workspace.snapshot()
    # Asked now, so that no lock is held while the network answers.
    is_listed = "prs" in options.steps and lists_pulls(snapshot, snapshot.paths(Role.HOT))
    is_named = "prune" in options.steps and has_judge(workspace, judging) and waits_on_pulls(snapshot)
    pulls = find_open_pulls(workspace) if is_listed or is_named else None
    examiner = examiner_for(workspace)

    def job(plan: Plan) -> Flushed:
        return plan_flush(plan, options, FlushFacts(examiner, entry_ages(workspace, plan), pulls))

    outcome = run_judged(workspace, job, judging, dry_run)
    return outcome.extended(FlushResult, **vars(outcome.value))
