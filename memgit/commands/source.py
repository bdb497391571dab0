"""`source`: printing the evidence that a ref names, or that an entry came from."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from memgit.engine.workspace import Workspace
from memgit.errors import NotFoundError, UsageError
from memgit.formats.refs import is_meant_as_ref, require_refs
from memgit.history.evidence.kind import Passage
from memgit.history.sources import RECORDED
from memgit.patterns import lazy_pattern
from memgit.remedies import Command, Remedy
from memgit.store.snapshot import Snapshot

if TYPE_CHECKING:
    from memgit.store.selection import Selection

# An id or a place: `m3fa91c2e07`, `memory/MEMORY.md:12`.
_MEANT_AS_ENTRY = lazy_pattern(r"m[0-9a-f]{10}|.+\.(?:md|jsonl):\d+", re.IGNORECASE)


def source(workspace: Workspace, query: str) -> list[Passage]:
    if is_meant_as_ref(query):
        return workspace.sources.read(workspace.snapshot(), require_refs([query]))
    return _source_of_entry(workspace, query)


def _source_of_entry(workspace: Workspace, query: str) -> list[Passage]:
    from memgit.commands.blame import blame_entries
    from memgit.commands.tracing import Tracer

    tracer = Tracer.at(workspace)
    (entry,) = blame_entries(workspace, tracer, [_select(tracer.snapshot, query)])
    if not entry.origins:
        hint: str = Remedy(Command("memgit", "log", entry.id), " shows its history")
        if not entry.complete:
            hint = workspace.require_repo().deepen_hint
        raise NotFoundError("origin-unknown", f"the origin of {entry.id} is unknown: no log supports it", hint)

    origin = entry.origins[0]
    passages = workspace.sources.read(tracer.snapshot, require_refs([origin.ref]))
    if origin.basis != RECORDED:
        # A ref names every section with its slug, and only one of them was inferred.
        passages = [passage for passage in passages if passage.heading == origin.heading] or passages
    return [replace(passage, basis=origin.basis) for passage in passages]


def _select(snapshot: Snapshot, query: str) -> "Selection":
    from memgit.store.selection import select_entry

    try:
        return select_entry(snapshot, query)
    except NotFoundError as error:
        if _MEANT_AS_ENTRY.fullmatch(query.strip()):
            raise
        # Aeon's script exits 2 for what is no ref.
        message = f"{error.message}, and it is not a ref"
        raise UsageError("bad-ref", message, "a ref looks like logs/2026-01-05#deploy") from None
