"""The turns of a store's own conversations, and finding those that have some words."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from memgit.conversations.echoes import in_context
from memgit.conversations.own import find_transcripts
from memgit.conversations.transcript import Owner
from memgit.conversations.turns import Speaker, Turn, TurnRef
from memgit.history.index import Index
from memgit.history.index.memo import Key, key_of
from memgit.text.ranking import score_texts
from memgit.text.search_terms import search_terms


class Scope(NamedTuple):
    """The turns among which to look. One that has no time is within any bounds."""

    conversation: str | None = None
    speakers: frozenset[Speaker] = frozenset(Speaker)
    after: datetime | None = None
    until: datetime | None = None

    def has(self, turn: Turn) -> bool:
        if self.conversation not in (None, turn.conversation) or turn.speaker not in self.speakers:
            return False
        if turn.at is None:
            return True
        return (self.after is None or turn.at > self.after) and (self.until is None or turn.at <= self.until)


class TurnMatch(NamedTuple):
    turn: Turn
    score: float


class TurnRanking(NamedTuple):
    matches: list[TurnMatch]
    """Best first."""
    rarities: Mapping[str, float]


class Exchange(NamedTuple):
    """The turns that a ref names, with their neighbours, and the file that holds them."""

    before: Sequence[Turn]
    named: Sequence[Turn]
    after: Sequence[Turn]
    path: str


class TurnLibrary:
    """Every turn that it returns is `completed`."""

    def __init__(self, owner: Owner, index: Index) -> None:
        self.owner = owner
        self.index = index
        self._transcripts = find_transcripts(owner)

    def has(self, conversation: str | None = None) -> bool:
        """Whether that conversation can be read, or any at all. This reads no turn."""
        return any(conversation in (None, transcript.conversation) for transcript in self._transcripts)

    def key(self, scope: Scope) -> Key:
        """Return what changes whenever the turns in `scope` do, for remembering an answer that rests on them."""
        return key_of(*((one.path, one.conversation, one.version) for one in self._transcripts))

    def find(self, ref: TurnRef, context: int = 0) -> Exchange | None:
        """Return up to `context` turns on either side too. A whole conversation is found by its first turn."""
        for transcript, turns in zip(self._transcripts, self._turns, strict=True):
            if transcript.conversation != ref.conversation or not turns:
                continue
            if places := [place for place, turn in enumerate(turns) if turn.id == (ref.turn or turns[0].id)]:
                first, end = places[0], places[-1] + 1
                before = turns[max(first - context, 0) : first]
                return Exchange(before, turns[first:end], turns[end : end + context], transcript.path)
        return None

    def rank(self, terms: Collection[str], scope: Scope, limit: int, *, of_calls: bool = False) -> TurnRanking:
        """Return the best turns by BM25. Echoes are left out, or with `of_calls`, all but the tool calls."""
        turns, postings, lengths = self._postings
        in_scope = {
            number: length
            for number, length in enumerate(lengths)
            if scope.has(turns[number]) and (turns[number].is_call if of_calls else not turns[number].is_echo)
        }
        scores = score_texts({term: postings.get(term, {}) for term in terms}, in_scope)
        best = sorted(scores.by_text, key=lambda number: (-scores.by_text[number], number))[:limit]
        return TurnRanking([TurnMatch(turns[number], scores.by_text[number]) for number in best], scores.rarities)

    @cached_property
    def _turns(self) -> list[list[Turn]]:
        return [
            list(in_context((turn for row in transcript.rows() for turn in row.turns), self.owner))
            for transcript in self._transcripts
        ]

    @cached_property
    def _postings(self) -> tuple[list[Turn], dict[str, Counter[int]], list[int]]:
        turns = [turn for of_transcript in self._turns for turn in of_transcript]
        postings: dict[str, Counter[int]] = defaultdict(Counter)
        lengths = []
        for number, turn in enumerate(turns):
            terms = search_terms(turn.text)
            lengths.append(len(terms))
            for term in terms:
                postings[term][number] += 1
        return turns, postings, lengths
