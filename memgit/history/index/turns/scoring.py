"""Ranking the turns on the shelves by BM25, without scoring those that cannot be among the best."""

import heapq
from array import array
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import compress
from typing import Any, NamedTuple

from memgit.history.index.database import Database
from memgit.history.index.turns.records import Bounds, Kind
from memgit.history.index.turns.shelves import PLACE_BITS, Posting, Shelf, list_kinds, read_postings, read_shelf
from memgit.text.ranking import mean_length, most_added_by, rarity, score_part


class Scored(NamedTuple):
    """The last two say which turn it is."""

    score: float
    time: int
    digest: int


class _Part(NamedTuple):
    """The turns of a shelf that are within bounds, and where they have each term of a query."""

    shelf: Shelf
    postings: Mapping[str, Posting]


class Scorer:
    """The scores of one query. They do not depend on which turns share a shelf."""

    def __init__(self, database: Database, terms: Collection[str], bounds: Bounds, kinds: Collection[Kind]) -> None:
        self._database = database
        self._bounds = bounds
        self._kinds = list_kinds(kinds)
        self._parts: list[_Part] = []
        turn_count = 0
        total_length = 0
        turns_with: Counter[str] = Counter()
        for shelf, members in self._list_shelves():
            postings = read_postings(database, shelf, terms)
            lengths = shelf.lengths
            if members is not None:
                postings = {term: _among(posting, members) for term, posting in postings.items()}
                lengths = list(map(lengths.__getitem__, members))
            self._parts.append(_Part(shelf, postings))
            turn_count += len(lengths)
            total_length += sum(lengths)
            turns_with.update({term: len(posting.places) for term, posting in postings.items()})
        self.rarities = {term: rarity(turns_with[term], turn_count) for term in terms}
        self._average_length = mean_length(total_length, turn_count)

    def best(self, count: int) -> list[Scored]:
        """Return the best `count` turns and any that tie with them, best first and then the earliest."""
        best: list[Scored] = []
        least = 0.0
        for part in self._parts:
            best += self._score(part, least)
            if len(best) >= count > 0:
                least = heapq.nlargest(count, best)[-1].score
                best = [scored for scored in best if scored.score >= least]
        return sorted(best, key=lambda scored: (-scored.score, scored.time))

    def _score(self, part: _Part, least: float) -> Iterator[Scored]:
        """Yield the turns that score at least so much."""
        candidates: set[int] = set()
        reach = 0.0
        # A turn that has only the commonest terms cannot score more than they can add together.
        for term in sorted(part.postings, key=self.rarities.__getitem__):
            reach += most_added_by(self.rarities[term])
            if reach >= least:
                candidates.update(part.postings[term].places)
        if not candidates:
            return
        counts = {term: dict(zip(*posting, strict=True)) for term, posting in part.postings.items()}
        lengths = dict(zip(candidates, map(part.shelf.lengths.__getitem__, candidates), strict=True))
        times = part.shelf.times
        digests = part.shelf.digests
        for place, score in score_part(counts, lengths, self.rarities, self._average_length).by_text.items():
            if score >= least:
                yield Scored(score, times[place], digests[place])

    def _list_shelves(self) -> Iterator[tuple[Shelf, set[int] | None]]:
        """Yield each shelf, and the places of its turns that are within bounds, or None for all."""
        until = self._bounds.until
        query = f"SELECT number, latest FROM shelves WHERE kind IN ({self._kinds}) AND earliest <= ?"
        for number, latest in self._database.run(query, until):
            held_count = self._select_held("count(DISTINCT slot)", number)
            if held_count == 0:
                continue
            shelf = read_shelf(self._database, number)
            members = None
            if held_count not in (None, len(shelf.times)):
                places = self._select_held(f"group_concat(slot % {1 << PLACE_BITS})", number)
                members = set(map(int, places.split(",")))
            if latest > until:
                timely = {place for place, time in enumerate(shelf.times) if time <= until}
                members = timely if members is None else members & timely
            yield shelf, members

    def _select_held(self, total: str, shelf: int) -> Any:
        """Work out a total over the turns of a shelf that the bounds' transcripts hold, if they name any."""
        if self._bounds.transcripts is None:
            return None
        query = f"SELECT {total} FROM {self._bounds.rows} AND slot >= ? AND slot < ?"
        ((value,),) = self._database.run(query, shelf << PLACE_BITS, (shelf + 1) << PLACE_BITS)
        return value


def _among(posting: Posting, members: set[int]) -> Posting:
    is_member = list(map(members.__contains__, posting.places))
    return Posting(*(array("I", compress(values, is_member)) for values in posting))
