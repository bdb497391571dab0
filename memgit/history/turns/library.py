"""The turns of a store's own conversations, and finding those that have some words."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from memgit.conversations.own import find_transcripts
from memgit.conversations.transcript import Owner, Transcript
from memgit.conversations.turns import Speaker, Turn, TurnRef
from memgit.history.index import Index
from memgit.history.index.database import Database
from memgit.history.index.memo import Key, key_of
from memgit.history.index.turns import schema_for
from memgit.history.index.turns.records import END_OF_TIME, Bounds, Kind, hash_of, time_of
from memgit.model import Finding
from memgit.remedies import Command, Remedy
from memgit.text.ranking import rarity

if TYPE_CHECKING:
    from memgit.history.index.turns.readings import Reading
    from memgit.history.index.turns.scoring import Scored
    from memgit.history.index.turns.tables import TurnTables

T = TypeVar("T")

# Indexing this much takes a few seconds.
_MANY_BYTES = 32 << 20


class Scope(NamedTuple):
    """The turns among which to look. One that has no time is within any bounds."""

    conversation: str | None = None
    speakers: frozenset[Speaker] = frozenset(Speaker)
    until: datetime | None = None

    def has(self, turn: Turn) -> bool:
        if self.conversation not in (None, turn.conversation) or turn.speaker not in self.speakers:
            return False
        return turn.at is None or self.until is None or turn.at <= self.until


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
    """Every turn that it returns is `completed`, and has just been read from its transcript."""

    def __init__(self, owner: Owner, index: Index) -> None:
        self.owner = owner
        self.index = index
        self.ranked_scopes: set[Scope] = set()
        """What `rank` was asked about. A caller may clear it, and so learn what an answer rests on."""
        self._transcripts: dict[int, Transcript] = {}
        self._keys_of: dict[str, list[int]] = defaultdict(list)
        for transcript in find_transcripts(owner):
            key = _key_of(transcript)
            self._transcripts[key] = transcript
            self._keys_of[transcript.conversation].append(key)
        self._keeper = index.add_database(schema_for(owner.root), self._make_tables)
        if not self._transcripts:
            self._keeper.delete()

    @property
    def transcripts(self) -> Sequence[Transcript]:
        """For a reader that needs every turn in order. Their rows are not `completed`."""
        return list(self._transcripts.values())

    def has(self, conversation: str | None = None) -> bool:
        """Whether that conversation can be read, or any at all. This reads no turn."""
        return bool(self._transcripts) if conversation is None else conversation in self._keys_of

    def describe_lack_of_index(self) -> list[Finding]:
        """The index lives in the git directory, so without one every command reads the transcripts anew."""
        if self.owner.git_dir is not None:
            return []
        size = 0
        for path in {transcript.path for transcript in self.transcripts}:
            with suppress(OSError):
                size += Path(path).stat().st_size
        if size < _MANY_BYTES:
            return []
        message = f"with no repository there is no index, so each command reads {size >> 20:,} MB of conversations"
        return [Finding("no-index", "note", None, None, message, Remedy(Command("memgit", "init"), " makes one"))]

    def key(self, scope: Scope) -> Key:
        """Return what changes whenever the turns in `scope` do, for remembering an answer that rests on them.

        Turns of another conversation or time leave it as it is.
        """
        if not self.has(scope.conversation):
            return key_of(0)
        bounds = self._bounds_of(scope)
        return key_of(self._ask(bounds.transcripts, lambda tables: tables.total(bounds)))

    def find(self, ref: TurnRef, context: int = 0) -> Exchange | None:
        """Return up to `context` turns on either side too. A whole conversation is found by its first turn."""
        for key in self._keys_of.get(ref.conversation, ()):
            if exchange := self._ask([key], partial(self._find_in, key, ref.turn, context)):
                return exchange
        return None

    def rank(self, terms: Collection[str], scope: Scope, limit: int, *, of_calls: bool = False) -> TurnRanking:
        """Return the best turns by BM25. Echoes are left out, or with `of_calls`, all but the tool calls.

        Of those that tie, the earliest comes first. A turn that a fork repeats counts once.
        """
        self.ranked_scopes.add(scope)
        if not self.has(scope.conversation):
            return TurnRanking([], dict.fromkeys(terms, rarity(0, 0)))
        bounds = self._bounds_of(scope)
        kinds = list(map(Kind.said_by, scope.speakers))
        if of_calls:
            kinds = [Kind.CALL] if Speaker.MODEL in scope.speakers else []

        def rank_in(tables: "TurnTables") -> TurnRanking:
            scorer = tables.score(terms, bounds, kinds)
            wanted = limit
            while True:
                ranked = scorer.best(wanted)
                matches = list(islice(self._read_matches(tables, ranked, bounds), limit))
                if len(matches) == limit or len(ranked) < wanted:
                    return TurnRanking(matches, scorer.rarities)
                wanted *= 2

        return self._ask(bounds.transcripts, rank_in)

    def recall_readings(self) -> list["Reading | None"]:
        """Return what was remembered of each of `transcripts`."""
        return self._keeper.use(lambda tables: tables.readings.recall()) if self.has() else []

    def remember_reading(self, transcript: Transcript, reading: Any) -> None:
        """Keep a JSON value, with no text, that follows from a transcript. Unlike a memo, it goes when that does."""
        self._keeper.use(lambda tables: tables.readings.remember(_key_of(transcript), reading))

    def _make_tables(self, database: Database) -> "TurnTables":
        # A store with no conversations never gets here.
        from memgit.history.index.turns.tables import TurnTables

        return TurnTables(database, self.owner, self._transcripts)

    def _ask(self, keys: Collection[int] | None, question: Callable[["TurnTables"], T]) -> T:
        return self._keeper.use(lambda tables: tables.ask(keys, question))

    def _bounds_of(self, scope: Scope) -> Bounds:
        keys = None if scope.conversation is None else tuple(self._keys_of[scope.conversation])
        return Bounds(keys, time_of(scope.until) if scope.until else END_OF_TIME)

    def _find_in(self, key: int, turn_id: str, context: int, tables: "TurnTables") -> Exchange | None:
        named = tables.numbers_of(key, turn_id)
        if not named:
            return None
        start = max(named.start - context, 0)
        turns = tables.read(key, range(start, named.stop + context))
        first = named.start - start
        end = named.stop - start
        return Exchange(turns[:first], turns[first:end], turns[end:], self._transcripts[key].path)

    def _read_matches(self, tables: "TurnTables", ranked: Sequence["Scored"], bounds: Bounds) -> Iterator[TurnMatch]:
        """Leave out a turn that an earlier transcript of its conversation has in other words, as beside an excerpt."""
        for score, key, number in tables.locate(ranked, bounds):
            (turn,) = tables.read(key, range(number, number + 1))
            keys = self._keys_of[self._transcripts[key].conversation]
            if not any(tables.numbers_of(earlier, turn.id) for earlier in keys[: keys.index(key)]):
                yield TurnMatch(turn, score)


def _key_of(transcript: Transcript) -> int:
    return hash_of(transcript.path, transcript.conversation)
