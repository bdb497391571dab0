"""`list` and `log`."""

from dataclasses import replace
from itertools import islice

from memgit.api.workspace import Workspace
from memgit.history.timeline import Revision, Timeline
from memgit.model import Entry, Kind


def list_entries(workspace: Workspace) -> list[Entry]:
    snapshot = workspace.snapshot()
    entries = snapshot.entries()
    untagged = sorted({entry.path for entry in entries if entry.kind is Kind.DELIMITED})
    if untagged and workspace.repo and workspace.repo.commit_id("HEAD"):
        sources = Timeline(workspace.repo, snapshot.layout).recorded_sources("HEAD", untagged)
        entries = [replace(e, sources=e.sources or sources.get(e.id, ())) if e.path in untagged else e for e in entries]
    return entries


def log(workspace: Workspace, limit: int | None) -> list[Revision]:
    repo = workspace.require_repo()
    if repo.commit_id("HEAD") is None:
        return []
    return list(islice(Timeline(repo, workspace.snapshot().layout).revisions("HEAD"), limit))
