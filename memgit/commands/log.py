"""`log`: the commits that changed memory, or one entry, newest first."""

from itertools import islice

from memgit.engine.workspace import Workspace
from memgit.history.timeline import Revision, Timeline, describe_commit


def log(workspace: Workspace, entry: str | None, limit: int | None) -> list[Revision]:
    repo = workspace.require_repo()
    if entry is not None:
        return _log_of_entry(workspace, entry, limit)
    if not repo.commit_id("HEAD"):
        return []
    timeline = Timeline(repo, workspace.snapshot().layout)
    return list(islice(timeline.revisions("HEAD"), limit))


def _log_of_entry(workspace: Workspace, query: str, limit: int | None) -> list[Revision]:
    from memgit.commands.tracing import Tracer

    history = Tracer.at(workspace).life_of(query)
    revisions = (describe_commit(change.commit, [change.delta]) for change in history if change.commit)
    return list(islice(revisions, limit))
