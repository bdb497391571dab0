"""`list` and `log`."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import islice
from typing import TYPE_CHECKING

from memgit.api.workspace import Workspace
from memgit.errors import NotFoundError
from memgit.history.timeline import Revision, Timeline, describe_commit
from memgit.jobs.selection import select_entry
from memgit.model import Entry, Kind

if TYPE_CHECKING:
    from memgit.api.tracing import Tracer
    from memgit.history.lineage import Event


def list_entries(workspace: Workspace, at: str | date | None) -> list[Entry]:
    snapshot, revision = workspace.snapshot(), "HEAD"
    if at is not None:
        from memgit.api.tracing import Tracer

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
        from memgit.api.tracing import Tracer

        events = life_of(Tracer.at(workspace), entry)
        revisions: Iterator[Revision] = (describe_commit(e.commit, [e.delta]) for e in events if e.commit)
    elif repo.commit_id("HEAD"):
        revisions = Timeline(repo, workspace.snapshot().layout).revisions("HEAD")
    else:
        return []
    return list(islice(revisions, limit))


def life_of(tracer: "Tracer", query: str) -> "list[Event]":
    """Return the changes to an entry, newest first. It may be one that is gone, or an earlier wording."""
    from memgit.history.removals import find_departed

    try:
        return tracer.events([select_entry(tracer.snapshot, query).entry])[0]
    except NotFoundError:
        events = find_departed(tracer.timeline, tracer.commit, tracer.uncommitted, query) if tracer.commit else []
        if not events:
            raise
    # An id from before a rewording still names the entry, if that lives on.
    living = tracer.snapshot.entries()
    for history in tracer.events(living) if events[0].delta.new else ():
        if any(
            event.commit == events[0].commit and event.delta.entry.id == events[0].delta.entry.id for event in history
        ):
            return history
    return events
