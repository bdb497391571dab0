"""`list` and `log`."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import islice

from memgit.engine.workspace import Workspace
from memgit.history.timeline import Revision, Timeline, describe_commit
from memgit.model import Entry, Kind


def list_entries(workspace: Workspace, at: str | date | None) -> list[Entry]:
    snapshot, revision = workspace.snapshot(), "HEAD"
    if at is not None:
        from memgit.commands.tracing import Tracer

        tracer = Tracer.at(workspace, at, snapshot)
        snapshot, revision = tracer.snapshot, tracer.commit or revision
    entries = snapshot.entries()
    untagged = sorted({entry.path for entry in entries if entry.kind is Kind.DELIMITED})
    if untagged and workspace.repo and workspace.repo.commit_id(revision):
        sources = Timeline(workspace.repo, snapshot.layout).recorded_sources(revision, untagged)
        entries = [replace(e, sources=e.sources or sources.get(e.id, ())) if e.path in untagged else e for e in entries]
    return entries


def log(workspace: Workspace, entry: str | None, limit: int | None) -> list[Revision]:
    repo = workspace.require_repo()
    if entry is not None:
        from memgit.commands.tracing import Tracer

        events = Tracer.at(workspace).life_of(entry)
        revisions: Iterator[Revision] = (describe_commit(e.commit, [e.delta]) for e in events if e.commit)
    elif repo.commit_id("HEAD"):
        revisions = Timeline(repo, workspace.snapshot().layout).revisions("HEAD")
    else:
        return []
    return list(islice(revisions, limit))
