"""Finding the entries near a fact, without a pass over the whole store for each fact."""

import re
from collections import defaultdict
from functools import cached_property

from memgit.formats.document import Document
from memgit.formats.entries import read_stamp
from memgit.model import Entry
from memgit.store.identity import is_exact_copy
from memgit.store.snapshot import Snapshot
from memgit.text.index import NeighbourIndex
from memgit.text.subjects import bare_text

_NEIGHBOURS = 12


class EntryIndex:
    """The store's entries as promotion leaves them. Their line numbers go stale, so `locate` one to edit it.

    It is filled on first use, so a flush with no new fact does not pay for it.
    """

    def __init__(self, start: Snapshot) -> None:
        self._start = start
        self._entries: list[Entry] = []
        self._positions_by_words: dict[str, list[int]] = defaultdict(list)
        self._replaced: set[int] = set()
        """The positions to pass over, since a `NeighbourIndex` cannot forget a text."""

    def near(self, text: str) -> list[Entry]:
        """Return the entries most like `text`, and every one that has the same words."""
        positions = set(self._index.neighbours(text, _NEIGHBOURS))
        positions.update(self._positions_by_words.get(_index_key(text), ()))
        return [self._entries[position] for position in sorted(positions - self._replaced)]

    def add(self, entry: Entry) -> None:
        self._put(self._index, entry)

    def replace(self, old: Entry, changed: Document, new_id: str) -> None:
        """Put the entry `new_id`, as `changed` has it, in the place of `old`."""
        new = next(entry for entry in changed.entries if entry.id == new_id and entry.section == old.section)
        self.add(new)
        for position in self._positions_by_words[_index_key(old.text)]:
            if position not in self._replaced and is_exact_copy(self._entries[position], old):
                self._replaced.add(position)
                return

    @cached_property
    def _index(self) -> NeighbourIndex:
        index = NeighbourIndex([])
        for entry in self._start.entries():
            self._put(index, entry)
        return index

    def _put(self, index: NeighbourIndex, entry: Entry) -> None:
        index.add(entry.text)
        self._positions_by_words[_index_key(entry.text)].append(len(self._entries))
        self._entries.append(entry)


def _index_key(text: str) -> str:
    """Keep only letters and digits, so that texts which any test calls the same words share a key."""
    body = bare_text(read_stamp(text).body)
    return " ".join(re.findall(r"[^\W_]+", body.casefold()))
