"""`source`: printing the evidence that a ref names, or that an entry came from."""

import re
from collections.abc import Sequence
from dataclasses import replace
from posixpath import dirname
from typing import TYPE_CHECKING

from memgit.conversations.turns import read_turn_ref
from memgit.engine.workspace import Workspace
from memgit.errors import NotFoundError, UsageError
from memgit.formats.refs import Ref, is_meant_as_ref, require_refs
from memgit.history.evidence.kind import Passage
from memgit.history.sources import RECORDED
from memgit.patterns import lazy_pattern
from memgit.remedies import Command, Remedy
from memgit.store.snapshot import Snapshot

if TYPE_CHECKING:
    from memgit.commands.tracing import Tracer
    from memgit.history.provenance import Origin
    from memgit.store.selection import Selection

# An id or a place: `m3fa91c2e07`, `memory/MEMORY.md:12`.
_MEANT_AS_ENTRY = lazy_pattern(r"m[0-9a-f]{10}|.+\.(?:md|jsonl):\d+", re.IGNORECASE)


def source(workspace: Workspace, query: str) -> list[Passage]:
    if is_meant_as_ref(query) and not _is_past_place(workspace, query):
        snapshot = workspace.snapshot()
        refs = require_refs([query])
        return _with_turns_shown(workspace, snapshot, refs, workspace.sources.read(snapshot, refs))
    return _source_of_entry(workspace, query)


def _with_turns_shown(
    workspace: Workspace, snapshot: Snapshot, refs: Sequence[Ref], passages: list[Passage], lines: Sequence[str] = ()
) -> list[Passage]:
    """Give each turn among the passages of `refs` its context. A long one is cut around `lines`."""
    turn_refs = list(filter(None, map(read_turn_ref, refs)))
    if not turn_refs:
        return passages
    from memgit.history.turns.showing import show_turn

    in_files = [passage for passage in passages if not read_turn_ref(passage.ref)]
    return in_files + [passage for ref in turn_refs for passage in show_turn(workspace.turns(snapshot), ref, lines)]


def _is_past_place(workspace: Workspace, query: str) -> bool:
    """`abc1234:MEMORY.md:12` also has the form of a `kind:value` ref, but a kind is no revision."""
    if not _MEANT_AS_ENTRY.fullmatch(query.strip()) or workspace.repo is None:
        return False
    return workspace.repo.commit_id(query.strip().partition(":")[0]) is not None


def _source_of_entry(workspace: Workspace, query: str) -> list[Passage]:
    from memgit.commands.blame import blame_entries
    from memgit.commands.naming import Namer
    from memgit.commands.tracing import Tracer

    tracer = Tracer.at(workspace)
    selection = _select(workspace, tracer, query)
    (entry,) = blame_entries(tracer, [selection])
    if not entry.origins:
        name = Namer(workspace, tracer.snapshot)(selection.entry)
        hint: str = Remedy(Command("memgit", "blame", name), " shows its history")
        if not entry.complete:
            hint = workspace.require_repo().deepen_hint
        message = f"the origin of {entry.id} is unknown: no log or conversation supports it"
        raise NotFoundError("origin-unknown", message, hint)

    origin = _best_to_show(entry.origins)
    passages = workspace.sources.read(tracer.snapshot, require_refs([origin.ref]), dirname(entry.path))
    # Of all that a writer read, `blame` has picked the part that the entry came from.
    passages = [part for passage in passages for part in passage.parts if part.heading == origin.heading] or passages
    if origin.basis != RECORDED and not read_turn_ref(origin.ref):
        # A ref names every section with its slug, and only one of them was inferred.
        passages = [passage for passage in passages if passage.heading == origin.heading] or passages
    passages = _with_turns_shown(workspace, tracer.snapshot, require_refs([origin.ref]), passages, origin.lines)
    return [replace(passage, basis=origin.basis) for passage in passages]


def _best_to_show(origins: "Sequence[Origin]") -> "Origin":
    """A conversation that is gone, or in which no turn was found, gives way to evidence that can be read."""
    if read_turn_ref(origins[0].ref):
        return next((origin for origin in origins if origin.heading is not None), origins[0])
    return origins[0]


def _select(workspace: Workspace, tracer: "Tracer", query: str) -> "Selection":
    from memgit.commands.naming import select_to_read

    try:
        return select_to_read(workspace, tracer, query)
    except NotFoundError as error:
        if _MEANT_AS_ENTRY.fullmatch(query.strip()):
            raise
        # Aeon's script exits 2 for what is no ref.
        message = f"{error.message}, and it is not a ref to a log or a conversation"
        raise UsageError("bad-ref", message, *error.hints, "a ref looks like logs/2026-01-05#deploy") from None
