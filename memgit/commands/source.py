"""`source`: printing the evidence that a ref names, or that an entry came from."""

import re
from dataclasses import replace

from memgit.engine.workspace import Workspace
from memgit.errors import NotFoundError, UsageError
from memgit.formats.refs import Ref, parse_refs, require_refs
from memgit.history.sources import Passage
from memgit.patterns import lazy_pattern
from memgit.remedies import Command, Remedy
from memgit.store.snapshot import Snapshot

_MEANT_AS_REF = lazy_pattern(r"(?:\[source:\s*)?(?:memory/)?logs/\S*\]?")
_MEANT_AS_ENTRY = lazy_pattern(r"m[0-9a-f]{10}|.+\.(?:md|jsonl):\d+", re.IGNORECASE)


def source(workspace: Workspace, query: str) -> list[Passage]:
    refs = parse_refs(query)
    if not refs and not _MEANT_AS_REF.fullmatch(query.strip()):
        return _source_of_entry(workspace, query)
    snapshot = workspace.snapshot()
    passages = [passage for ref in require_refs([query]) for passage in _read(workspace, snapshot, ref)]
    if not passages:
        raise _outside(refs[0])
    return passages


def _source_of_entry(workspace: Workspace, query: str) -> list[Passage]:
    from memgit.commands.blame import blame_entries
    from memgit.commands.tracing import Tracer
    from memgit.store.selection import select_entry

    tracer = Tracer.at(workspace)
    try:
        selection = select_entry(tracer.snapshot, query)
    except NotFoundError as error:
        if _MEANT_AS_ENTRY.fullmatch(query.strip()):
            raise
        # Aeon's script exits 2 for what is no ref.
        raise UsageError(
            "bad-ref", f"{error.message}, and it is not a ref", "a ref looks like logs/2026-01-05#deploy"
        ) from None
    (entry,) = blame_entries(workspace, tracer, [selection])
    if not entry.origins:
        hint: str = Remedy(Command("memgit", "log", entry.id), " shows its history")
        if not entry.complete:
            hint = workspace.require_repo().deepen_hint
        raise NotFoundError("origin-unknown", f"the origin of {entry.id} is unknown: no log supports it", hint)
    origin = entry.origins[0]
    (ref,) = require_refs([origin.ref])
    passages = _read(workspace, tracer.snapshot, ref)
    if not passages:
        raise _outside(ref)
    own = [passage for passage in passages if origin.basis == "recorded" or passage.heading == origin.heading]
    return [replace(passage, basis=origin.basis) for passage in own or passages]


def _read(workspace: Workspace, snapshot: Snapshot, ref: Ref) -> list[Passage]:
    return workspace.sources.require(snapshot, ref) or workspace.sources.find_record(snapshot, ref)


def _outside(ref: Ref) -> NotFoundError:
    message = f"{ref} points outside the store, so there is nothing to print"
    return NotFoundError("source-outside", message, "look it up in the system that it names")
