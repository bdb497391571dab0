"""An entry's history without the changes that were taken back."""

from collections.abc import Iterator, Sequence

from memgit.git.commits import Commit
from memgit.history.lineage import TracedChange
from memgit.history.revisions import op_of


def without_undone(history: Sequence[TracedChange]) -> list[TracedChange]:
    """Leave out each undo that brought back an earlier form of the entry, and all that it took back.

    An undo gives an entry nothing, so what it restores has the origin that it had before.
    """
    standing = []
    position = 0
    while position < len(history):
        undone = _oldest_undone(history, position)
        if undone is None:
            standing.append(history[position])
            position += 1
        else:
            position = undone + 1
    return standing


def taken_back(history: Sequence[TracedChange]) -> Iterator[tuple[Commit, TracedChange]]:
    """Yield each change that was undone since the entry got its present form, after the commit that undid it."""
    position = 0
    while position < len(history):
        undo = history[position].commit
        undone = _oldest_undone(history, position)
        if undo and undone is not None:
            yield from ((undo, change) for change in history[position + 1 : undone + 1])
            position = undone
        elif (old := history[position].delta.old) and (new := history[position].delta.new) and old.id != new.id:
            return
        position += 1


def _oldest_undone(history: Sequence[TracedChange], position: int) -> int | None:
    """If the change at `position` is an undo, return where the entry last left the form that it restores."""
    undo = history[position]
    restored = undo.delta.new
    if undo.commit is None or restored is None or op_of(undo.commit) != "undo":
        return None
    for earlier in range(position + 1, len(history)):
        old = history[earlier].delta.old
        if old and (old.id, old.sources) == (restored.id, restored.sources):
            return earlier
    return None
