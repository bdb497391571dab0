"""Gathering, from all of a store's conversations, the few turns among which an entry's origin is chosen."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from memgit.conversations.turns import Speaker, Turn
from memgit.history.turns.deciding import (
    LEAD_UP_TURNS,
    Known,
    claim_of,
    find_reports,
    is_sure,
    is_write,
    last_prompt,
    parts_of,
    places_in,
)
from memgit.history.turns.library import Scope, TurnLibrary
from memgit.history.turns.reports import Place, Report
from memgit.text.search_terms import search_terms

_BEST_TURNS = 10
# The model's retellings would crowd out the user's own words, and any short turn a long page.
_BEST_BY_SPEAKER = {Speaker.USER: 3, Speaker.TOOL: 4}
_BEST_FOR_A_PART = 3
_BEST_OF_A_LIKELY_ONE = 3
_BEST_CALLS = 8
_NEIGHBOURS = 4


class Query(NamedTuple):
    """An entry's text, and what is known of the change whose origin is wanted."""

    text: str
    written: str
    """The words of that change."""
    committed: datetime | None
    settled: datetime | None
    until: datetime | None
    news: frozenset[str] = frozenset()
    """The few terms that it put in the place of others."""


class TurnSearch:
    """One query, in one conversation or in all."""

    def __init__(self, library: TurnLibrary, query: Query, conversation: str | None = None) -> None:
        self._library = library
        self._query = query
        self._scope = Scope(conversation, until=query.until)
        self._claim = claim_of(query.text)

    @cached_property
    def write(self) -> Turn | None:
        """The first call that wrote these words. A later one wrote the whole file again."""
        terms = set(search_terms(claim_of(self._query.written)))
        # A call before the commit is the first whatever follows, so the turns since then need no look.
        for until in dict.fromkeys([self._query.settled, self._query.until]):
            ranking = self._library.rank(terms, self._scope._replace(until=until), _BEST_CALLS, of_calls=True)
            if writes := [call for call, _ in ranking.matches if is_write(call, self._query.written)]:
                return min(writes, key=lambda call: call.seconds)
        return None

    def reports(self, likely: frozenset[str], *, is_narrowed: bool) -> list[Report]:
        """With `is_narrowed`, the entry is known to be of this conversation. `likely` ones are only favoured."""
        if self.write:
            return self._before_write(self.write)
        committed = self._query.committed
        known = Known(is_narrowed, news=self._query.news, likely=likely)
        if committed is None:
            return self._decide(self._scope, known)
        early = self._decide(self._scope._replace(until=committed), known)
        if early and is_sure(early[0]):
            return early
        # Clocks differ, so what seems a little later may not be. But by then the model may have had it from memory.
        late = self._decide(self._scope, known)
        if late and late[0].speaker is Speaker.MODEL and not is_narrowed:
            return early
        return late

    def _before_write(self, write: Turn) -> list[Report]:
        before, after = self._around(write, LEAD_UP_TURNS)
        scope = self._scope._replace(until=write.at or self._scope.until)
        own = scope._replace(conversation=write.conversation)
        reports = self._decide(own, Known(True, last_prompt(before), self._query.news), places_in(before), after)
        if reports or own == scope:
            return reports
        return self._decide(scope, Known(news=self._query.news), (), after)

    def _decide(
        self, scope: Scope, known: Known, given: Iterable[Place] = (), too_late: Iterable[Turn] = ()
    ) -> list[Report]:
        """`too_late` are turns that their times alone may not rule out."""
        ranking = self._library.rank(set(search_terms(self._claim)), scope, _BEST_TURNS)
        hits = dict.fromkeys([*(match.turn for match in ranking.matches), *self._further_hits(scope, known)])
        places = {place.turn: place for place in given}
        for hit in hits:
            if hit not in places:
                places = {place.turn: place for place in self._places_at(hit)} | places
        for turn in too_late:
            places.pop(turn, None)

        def decide() -> list[Report]:
            in_order = sorted((place for place in places.values() if scope.has(place.turn)), key=_order)
            return find_reports(self._claim, in_order, ranking.rarities, known)

        reports = decide()
        # Whether the model only retells something shows in all that led up to its words.
        tellings = [report.turn for report in reports if report.speaker is Speaker.MODEL]
        for telling in tellings:
            before, _ = self._around(telling, LEAD_UP_TURNS)
            places |= {place.turn: place for place in places_in([*before, telling])}
        return decide() if tellings else reports

    def _further_hits(self, scope: Scope, known: Known) -> Iterator[Turn]:
        searches = [(part, scope, _BEST_FOR_A_PART) for part in parts_of(self._claim)]
        for speaker, limit in _BEST_BY_SPEAKER.items():
            searches.append((self._claim, scope._replace(speakers=frozenset([speaker])), limit))
        for conversation in sorted(known.likely):
            searches.append((self._claim, scope._replace(conversation=conversation), _BEST_OF_A_LIKELY_ONE))
        for text, among, limit in searches:
            yield from (match.turn for match in self._library.rank(set(search_terms(text)), among, limit).matches)

    def _places_at(self, hit: Turn) -> Iterator[Place]:
        """The user's answer comes with it: a "yes" has none of the words that it agrees to."""
        before, after = self._around(hit, _NEIGHBOURS)
        yield Place(hit, before)
        if hit.speaker is Speaker.MODEL and after and after[0].speaker is Speaker.USER and not after[0].is_echo:
            yield Place(after[0], [*before, hit])

    def _around(self, turn: Turn, count: int) -> tuple[list[Turn], list[Turn]]:
        exchange = self._library.find(turn.ref, count)
        if exchange is None or turn not in exchange.named:
            return [], []
        place = exchange.named.index(turn)
        return [*exchange.before, *exchange.named[:place]], [*exchange.named[place + 1 :], *exchange.after]


def _order(place: Place) -> tuple[float, int]:
    """Several turns can have one time."""
    return place.turn.seconds, sum(earlier.at == place.turn.at for earlier in place.before)
