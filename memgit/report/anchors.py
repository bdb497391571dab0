"""The names by which a link finds a row of the page, in this report and in later ones."""

from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import count

from memgit.history.lineage import TracedChange
from memgit.model import Entry

_PLACE_DIGITS = 6


class Anchors:
    """An anchor is an entry's id and a hash of its place, as in `m3fa91c2e07-5be01c`. None is given out twice.

    The living entries claim theirs first, so a link leads to whatever has those words in that place now.
    """

    def __init__(self, living: Sequence[Entry]) -> None:
        self._taken: set[str] = set()
        self._living = {(entry.path, entry.line): self.claim(entry) for entry in living}

    def of(self, entry: Entry) -> str:
        """An entry that was written after the living were read gets a new one."""
        return self._living.get((entry.path, entry.line)) or self.claim(entry)

    def claim(self, entry: Entry) -> str:
        """Return a new anchor. Exact doubles are numbered."""
        anchor = _anchor_for(entry)
        if anchor in self._taken:
            anchor = next(f"{anchor}-{n}" for n in count(2) if f"{anchor}-{n}" not in self._taken)
        self._taken.add(anchor)
        return anchor

    def claim_former(self, entry: Entry, history: Iterable[TracedChange]) -> tuple[str, ...]:
        """Return the anchors of a living entry's earlier words and places, and the bare ids that older pages used."""
        versions = [entry]
        for change in history:
            versions += filter(None, (change.delta.new, change.delta.old))
        candidates = [*map(_anchor_for, versions), *(version.id for version in versions)]
        free = tuple(anchor for anchor in dict.fromkeys(candidates) if anchor not in self._taken)
        self._taken.update(free)
        return free


def _anchor_for(entry: Entry) -> str:
    place = "\n".join([entry.path, *entry.headings]).encode(errors="replace")
    return f"{entry.id}-{sha256(place).hexdigest()[:_PLACE_DIGITS]}"
