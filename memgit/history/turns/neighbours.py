"""The conversations that an entry's neighbours point to.

An agent saves what it learned in one conversation in one go, so entries that were written together and stand together
tend to share a conversation. In a file that is sorted some other way, too few of them agree to count.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property

from memgit.history.turns.library import Scope, TurnLibrary
from memgit.model import Entry
from memgit.text.search_terms import search_terms
from memgit.text.subjects import bare_text

_EACH_SIDE = 3
# Two agree by chance in a shuffled file.
_MIN_AGREEING = 3


@dataclass
class Batch:
    """The entries that one change wrote to one file. They are read only if a trace is not remembered."""

    key: str
    """It changes whenever they do."""
    read: Callable[[], Sequence[Entry]] = field(repr=False)

    def texts_beside(self, entry_id: str) -> list[str]:
        place = self._places.get(entry_id)
        if place is None:
            return []
        nearby = self._entries[max(place - _EACH_SIDE, 0) : place + _EACH_SIDE + 1]
        return [entry.text for entry in nearby if entry.id != entry_id]

    @cached_property
    def _entries(self) -> Sequence[Entry]:
        return self.read()

    @cached_property
    def _places(self) -> dict[str, int]:
        return {entry.id: place for place, entry in enumerate(self._entries)}


class Neighbours:
    """A neighbour points to its best match, and not to its origin, which would rest on its own neighbours in turn."""

    def __init__(self, library: TurnLibrary) -> None:
        self._library = library
        self._matches_of = cache(self._find_matches)

    def agree_on(self, texts: Sequence[str], until: datetime | None) -> frozenset[str]:
        if len(texts) < _MIN_AGREEING:
            return frozenset()
        votes = Counter(conversation for text in texts for conversation in self._matches_of(text, until))
        return frozenset(conversation for conversation, count in votes.items() if count >= _MIN_AGREEING)

    def _find_matches(self, text: str, until: datetime | None) -> list[str]:
        ranking = self._library.rank(set(search_terms(bare_text(text))), Scope(until=until), 1)
        return [match.turn.conversation for match in ranking.matches]
