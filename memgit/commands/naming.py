"""Names that stay true. `REV:PATH:LINE` is the entry that stood on that line in that commit, wherever it is now."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from memgit.engine.workspace import Workspace
from memgit.errors import NotFoundError, RefusedError
from memgit.messages import quoted
from memgit.model import Entry
from memgit.remedies import Command, Remedy
from memgit.store.diff import find_again
from memgit.store.selection import Selection, find_path, has_own_id, select_entry, select_line, split_place
from memgit.store.snapshot import Snapshot

if TYPE_CHECKING:
    from memgit.commands.tracing import Tracer
    from memgit.history.exact_changes import ExactChanges
    from memgit.history.successors import Successor

# More than git's seven, since a name has to stay unique while the history grows.
_REVISION_CHARS = 10


class PastPlace(NamedTuple):
    """What a `REV:PATH:LINE` points at, in the store as it was at `commit`."""

    commit: str
    snapshot: Snapshot
    selection: Selection


class Namer:
    """Gives entries the names that a printed command needs, which may be pasted after lines have shifted.

    `revision` is the last commit behind `snapshot`.
    """

    def __init__(self, workspace: Workspace, snapshot: Snapshot, revision: str | None = "HEAD") -> None:
        self._revision = revision
        self._workspace = workspace
        self._snapshot = snapshot

    def __call__(self, entry: Entry) -> str:
        """Return its id if that names it alone, and otherwise its place, in the last commit if that has it."""
        if not entry.line or has_own_id(self._snapshot, entry):
            return entry.id
        return self.place_of(entry)

    def place_of(self, entry: Entry, offset: int = 0) -> str:
        """`offset` counts lines from the entry's first, to name a part of it."""
        file = self._snapshot.any_document(entry.path).entries
        if self._head and (committed := find_again(entry, file, self._committed.any_document(entry.path).entries)):
            return name_at(self._head, replace(committed, line=committed.line + offset))
        return replace(entry, line=entry.line + offset).where

    @cached_property
    def _head(self) -> str | None:
        repo = self._workspace.repo
        return repo.commit_id(self._revision) if repo and self._revision else None

    @cached_property
    def _committed(self) -> Snapshot:
        return self._workspace.snapshot_at(self._head, self._snapshot)


def name_at(commit: str, entry: Entry) -> str:
    return f"{revision_in_name(commit)}:{entry.where}"


def revision_in_name(commit: str) -> str:
    """Return how a commit is written in the name of an entry, and after `--to`."""
    return commit[:_REVISION_CHARS]


def find_past_place(workspace: Workspace, snapshot: Snapshot, query: str) -> PastPlace | None:
    """Read `REV:PATH:LINE`. Return None for any other form of ENTRY."""
    place = split_place(query.strip())
    if place is None or workspace.repo is None or find_path(snapshot, place[0]):
        return None
    revision, _, name = place[0].partition(":")
    if not revision or not name or " " in revision:
        return None
    if not workspace.repo.commit_id(revision) and not find_path(snapshot, name):
        return None

    commit = workspace.repo.require_commit(revision)
    past = workspace.snapshot_at(commit, snapshot)
    path = find_path(past, name)
    hint = Remedy(Command("memgit", "list", "--at", revision), " shows where each entry was")
    if path is None:
        raise NotFoundError("no-entry", f"{revision} has no memory file {name}", hint)
    try:
        return PastPlace(commit, past, select_line(past, path, place[1]))
    except NotFoundError as error:
        raise NotFoundError(error.code, f"{error.message} in {revision}", hint) from None


def changes_behind(tracer: "Tracer") -> "ExactChanges":
    from memgit.history.exact_changes import ExactChanges

    if tracer.commit is None:
        raise NotFoundError("no-history", "there are no commits yet", "run `memgit commit` first")
    return ExactChanges(tracer.timeline, tracer.commit, tracer.committed, tracer.snapshot)


def follow_place(tracer: "Tracer", place: PastPlace) -> "Successor":
    from memgit.history.successors import follow

    entry = place.selection.entry
    file = place.snapshot.any_document(entry.path).entries
    return follow(entry, file, changes_behind(tracer).since(place.commit), tracer.snapshot)


def select_to_read(workspace: Workspace, tracer: "Tracer", query: str) -> Selection:
    """Find a living entry by any form of ENTRY, in the words that it has now."""
    place = find_past_place(workspace, tracer.snapshot, query)
    if place is None:
        return select_entry(tracer.snapshot, query, Namer(workspace, tracer.snapshot, tracer.commit).place_of)
    return _select_successor(tracer, place, query)


def select_to_change(workspace: Workspace, snapshot: Snapshot, query: str, *, prefers_hot: bool = False) -> Selection:
    """Find a living entry by any form of ENTRY. One that has other words by now is not what the user saw."""
    place = find_past_place(workspace, snapshot, query)
    if place is None:
        return select_entry(snapshot, query, Namer(workspace, snapshot).place_of, prefers_hot=prefers_hot)

    from memgit.commands.tracing import Tracer

    named = place.selection
    found = _select_successor(Tracer.at(workspace, snapshot=snapshot), place, query)
    if found.entry.id != named.entry.id or found.part != named.part:
        message = f"{query} has changed since, and now reads {quoted(found.entry.text)}; nothing changed"
        raise RefusedError("changed-since", message, f"if that is the one, it is at {found.entry.where}")
    return found


def _select_successor(tracer: "Tracer", place: PastPlace, query: str) -> Selection:
    named, part = place.selection
    entry = follow_place(tracer, place).entry
    if entry is None:
        hint = Remedy(Command("memgit", "log", query), " shows what became of it")
        raise NotFoundError("no-entry", f"{query}, {quoted(named.text)}, is not in the store", hint)
    return Selection(entry, part if entry.raw == named.raw else None)
