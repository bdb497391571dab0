"""The life of the entry that a user names, which may be gone or have other words by now."""

from memgit.commands.tracing import Tracer
from memgit.errors import NotFoundError
from memgit.history.lineage import TracedChange
from memgit.history.removals import find_departed
from memgit.store.selection import select_entry


def life_of(tracer: Tracer, query: str) -> list[TracedChange]:
    """Return the changes to an entry, newest first. It may be one that is gone, or an earlier wording."""
    try:
        entry = select_entry(tracer.snapshot, query).entry
    except NotFoundError:
        history = find_departed(tracer.timeline, tracer.commit, tracer.uncommitted, query) if tracer.commit else []
        if not history:
            raise
        # An id from before a rewording still names the entry, if that lives on.
        return _living_history_with(tracer, history[0]) or history
    return tracer.histories([entry])[0]


def _living_history_with(tracer: Tracer, rewording: TracedChange) -> list[TracedChange] | None:
    """Return the history of the present entry that went through this change, if there is one."""
    if rewording.delta.new is None:
        return None
    for history in tracer.histories(tracer.snapshot.entries()):
        for change in history:
            if change.commit == rewording.commit and change.delta.entry.id == rewording.delta.new.id:
                return history
    return None
