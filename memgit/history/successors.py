"""Following an entry forward from the commit that wrote it."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from memgit.formats import trailers
from memgit.git.commits import Commit, FileChange
from memgit.history.timeline import Timeline, op_of
from memgit.model import Entry
from memgit.store.diff import Delta


class Fate(NamedTuple):
    """What later commits did to an entry: its latest wording, None if removed, and the last commit to do so."""

    entry: Entry | None
    commit: str
    stubs: tuple[Entry, ...] = ()
    """The short lines that stayed behind when its detail moved."""


class Fates:
    """What happened after `commit`, up to and including the outside edits that are not committed yet."""

    def __init__(self, timeline: Timeline, commit: str | None, uncommitted: Sequence[Delta]) -> None:
        self._timeline = timeline
        self._commit = commit
        self._uncommitted = uncommitted

    @cached_property
    def _later(self) -> list[tuple[Commit, list[FileChange]]]:
        return list(self._timeline.walk("--reverse", f"{self._commit}..HEAD")) if self._commit else []

    def __call__(self, entry: Entry) -> Fate:
        fate = Fate(entry, "a merge")
        # A removed entry is still looked for, since an undo may have put it back.
        followed = entry
        for commit, changes in self._later:
            own = (change for change in changes if change.path == followed.path)
            if any(old.id == followed.id for change in own for old in self._timeline.changed_entries(change)[0]):
                fate = _advance(fate, followed, commit, self._timeline.deltas(commit, changes))
                followed = fate.entry or followed
        return _advance(fate, followed, None, self._uncommitted) if self._commit else fate


def _advance(fate: Fate, followed: Entry, commit: Commit | None, deltas: Sequence[Delta]) -> Fate:
    delta = next((d for d in deltas if d.old and (d.old.path, d.old.id) == (followed.path, followed.id)), None)
    if delta is None:
        return fate
    if commit is None:
        return Fate(delta.new, "an edit that is not committed", fate.stubs)
    is_named = followed.id in trailers.read_trailers(commit.message).get(trailers.REPLACES, ())
    others = tuple(d.new for d in deltas if d.new and d is not delta) if is_named else ()
    if op_of(commit) == "move":
        return Fate(delta.new, commit.id[:7], fate.stubs + tuple(e for e in others if e.path == followed.path))
    return Fate(delta.new or (others[0] if len(others) == 1 else None), commit.id[:7], fate.stubs)
