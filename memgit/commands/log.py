"""`log`: the commits that changed memory, or one entry, newest first."""

from collections.abc import Iterator
from itertools import islice

from memgit.engine.workspace import Workspace
from memgit.history.revisions import Revision, describe_commit
from memgit.history.timeline import Timeline
from memgit.store.layouts import Role

_BOOKKEEPING_OPS = ("stamp", "capture")


def log(workspace: Workspace, entry: str | None, limit: int | None) -> list[Revision]:
    repo = workspace.require_repo()
    if entry is not None:
        return _log_of_entry(workspace, entry, limit)
    if not repo.commit_id("HEAD"):
        return []
    timeline = Timeline(repo, workspace.snapshot().layout)
    return list(islice(_revisions(timeline), limit))


def _revisions(timeline: Timeline) -> Iterator[Revision]:
    """Yield the commits that changed entries, and memgit's other work on memory, newest first."""
    memory_roles = [role for role in Role if role is not Role.STATE]
    for commit, changes in timeline.walk("HEAD", roles=memory_roles):
        revision = describe_commit(commit, timeline.deltas(commit, changes))
        is_other_work = revision.op is not None and revision.op not in _BOOKKEEPING_OPS
        if revision.entries or is_other_work:
            yield revision


def _log_of_entry(workspace: Workspace, query: str, limit: int | None) -> list[Revision]:
    from memgit.commands.lives import life_of
    from memgit.commands.tracing import Tracer

    history = life_of(Tracer.at(workspace), query)
    revisions = (describe_commit(change.commit, [change.delta]) for change in history if change.commit)
    return list(islice(revisions, limit))
