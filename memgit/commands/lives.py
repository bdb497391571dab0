"""The life of the entry that a user names, which may be gone or have other words by now."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise

from memgit.commands.naming import Namer, PastPlace, changes_behind, find_past_place, follow_place, name_at
from memgit.commands.tracing import Tracer
from memgit.engine.workspace import Workspace
from memgit.errors import NotFoundError
from memgit.formats.entries import ENTRY_ID
from memgit.git.commits import Commit
from memgit.history.lineage import TracedChange, trace_entries
from memgit.history.removals import Departure, find_departures, search_departures
from memgit.history.revisions import op_of
from memgit.history.successors import Successor
from memgit.messages import quoted
from memgit.model import Entry
from memgit.store.identity import place_of, words_at_address
from memgit.store.memories import Memories
from memgit.store.selection import Choice, ambiguity_error, find_matches, fold_piece, no_match_error, select_place

_MAX_WORDINGS = 10
"""A piece of text that this many past entries had is ambiguous enough, and following the rest takes time."""


def life_of(
    workspace: Workspace, tracer: Tracer, query: str, *, path: str | None = None, counts_gone_twins: bool = False
) -> list[TracedChange]:
    """Return the changes to an entry, newest first. It may be one that is gone, or an earlier wording.

    Raise `RefusedError` if `query` names several, of which `path` does not pick one. With `counts_gone_twins`,
    that includes a living entry whose words another has had.
    """
    if place := find_past_place(workspace, tracer.snapshot, query):
        return _history_from_place(tracer, place, query)
    if selection := select_place(tracer.snapshot, query):
        return tracer.histories([selection.entry])[0]

    lasting_place = Namer(workspace, tracer.snapshot).place_of
    living = find_matches(tracer.snapshot, query)
    lives = [Successor(entry) for entry in living]
    if len(living) != 1 or counts_gone_twins:
        lives = _in_file(lives + _past_lives(tracer, query, living), path)
    if not lives:
        raise no_match_error(tracer.snapshot, query)

    stand_in = Memories(tracer.snapshot).stand_in_for([_latest_wording(life) for life in lives])
    first, *others = [life for life in lives if _latest_wording(life) == stand_in] or lives
    history = _history_of(tracer, first)
    rivals = [life for life in others if not _is_earlier_part(life, history)]
    if rivals:
        raise ambiguity_error(query, [_choice(life) for life in (first, *rivals)], lasting_place)
    return history


def _history_from_place(tracer: Tracer, place: PastPlace, query: str) -> list[TracedChange]:
    life = follow_place(tracer, place)
    if life.entry is None and not life.events:
        message = f"{query}, {quoted(place.selection.entry.text)}, is not on this branch, or went in a merge"
        raise NotFoundError("no-history", message, "`git log --merges` lists the merges")
    return _history_of(tracer, life)


def _past_lives(tracer: Tracer, query: str, living: Sequence[Entry]) -> list[Successor]:
    """Return what became of each other entry that had the words of `living`, or with none, that `query` names."""
    if tracer.commit is None:
        return []
    wanted = fold_piece(query)
    ids = {entry.id for entry in living} or set(filter(ENTRY_ID.fullmatch, [wanted]))
    if len(ids) > 1:
        return []
    changes = changes_behind(tracer)
    if ids:
        departures = find_departures(changes, ids.pop(), living)
    else:
        departures = search_departures(changes, lambda entry: wanted in fold_piece(entry.text))
    return _distinct_lives(departures, living)


def _distinct_lives(departures: Iterable[Departure], living: Sequence[Entry]) -> list[Successor]:
    lives: dict[Hashable, Successor] = {}
    wordings = set()
    for departure in departures:
        life = departure.follow()
        key = life.entry or _last_seen(life)
        if life.entry in living or key in lives:
            continue
        lives[key] = life
        wordings.add(departure.entry.id)
        if len(wordings) > _MAX_WORDINGS:
            break
    return list(lives.values())


def _last_seen(life: Successor) -> Hashable:
    """Exact doubles that went together are one choice, since putting back either has the same effect."""
    change, delta = life.events[-1]
    return change, words_at_address(delta.entry), delta.entry.raw


def _in_file(lives: list[Successor], path: str | None) -> list[Successor]:
    """Keep those that are, or last were, in `path`. If none is, it may be the file that one moved from."""
    return [life for life in lives if _latest_wording(life).path == path] or lives


def _latest_wording(life: Successor) -> Entry:
    return life.entry or life.events[-1].delta.entry


def _history_of(tracer: Tracer, life: Successor) -> list[TracedChange]:
    if not life.events:
        return tracer.histories([_latest_wording(life)])[0]
    change, delta = life.events[-1]
    last = TracedChange(change.commit, delta)
    if life.entry is None:
        if not change.parent or not delta.old:
            return [last]
        return [last, *trace_entries(tracer.timeline, change.parent, [delta.old])[0]]

    history = tracer.histories([life.entry])[0]
    # Tracing does not see one of two exact doubles come or go.
    is_traced = any(_id_of(traced.commit) == _id_of(change.commit) for traced in history)
    return history if is_traced else [last, *history]


def _is_earlier_part(life: Successor, history: Sequence[TracedChange]) -> bool:
    """Whether an entry that seems gone is the one with this history, which came back in another place."""
    if life.entry:
        return False
    change, delta = life.events[-1]
    for comeback, removal in pairwise(history):
        is_same_commit = _id_of(removal.commit) == _id_of(change.commit)
        if not is_same_commit or removal.delta.new or removal.delta.entry.id != delta.entry.id:
            continue
        # An undo puts an entry back where it was, so what it wrote elsewhere is a twin.
        is_undo = comeback.commit is not None and op_of(comeback.commit) == "undo"
        return not is_undo or place_of(comeback.delta.entry) == place_of(delta.entry)
    return False


def _choice(life: Successor) -> Choice:
    if life.entry:
        return Choice(life.entry, "reworded since" if life.events else "")
    change, delta = life.events[-1]
    remark = f"gone since {change.commit.day}" if change.commit else "gone since the last commit"
    if delta.old and change.parent:
        return Choice(delta.old, remark, name_at(change.parent, delta.old))
    return Choice(delta.entry, remark, name_at(change.commit.id if change.commit else "HEAD", delta.entry))


def _id_of(commit: Commit | None) -> str | None:
    return commit.id if commit else None
