"""The turns that entries came from, recorded or inferred."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from memgit.conversations.turns import Speaker, Turn, TurnRef, read_turn_ref
from memgit.formats.front_matter import read_scalar
from memgit.history.backing import lines_for
from memgit.history.lineage import TracedChange
from memgit.history.provenance import TurnOrigin, defining_changes, recorded_refs
from memgit.history.sources import INFERRED, RECORDED
from memgit.history.turns.deciding import deciding_turn
from memgit.history.turns.library import Scope, TurnLibrary
from memgit.model import Entry
from memgit.store.snapshot import Snapshot
from memgit.text.search_terms import search_terms
from memgit.text.subjects import bare_text

_CANDIDATES = 16


class TurnOriginFinder:
    def __init__(self, turns: TurnLibrary, snapshot: Snapshot) -> None:
        self._turns = turns
        self._snapshot = snapshot

    def find(self, traced: Sequence[tuple[Entry, Sequence[TracedChange]]]) -> list[list[TurnOrigin]]:
        """Return each entry's origins in conversations, best first. Their `lines` and `target` are private text."""
        return [self._find(entry, history) for entry, history in traced]

    def _find(self, entry: Entry, history: Sequence[TracedChange]) -> list[TurnOrigin]:
        cited = list(filter(None, map(read_turn_ref, recorded_refs(entry, history))))
        if not cited and (stamp := read_scalar(self._snapshot.text(entry.path), "originSessionId")):
            cited = [TurnRef(stamp)]
        if cited:
            return [self._recorded(entry, ref) for ref in cited]
        if not self._turns.has():
            return []
        change = next(defining_changes(entry, history), None)
        until = None
        if change and change.commit:
            until = datetime.fromtimestamp(change.commit.time, UTC) + timedelta(days=1)
        turn = self._search(entry, Scope(until=until))
        return [self._origin(entry, turn, INFERRED)] if turn else []

    def _recorded(self, entry: Entry, ref: TurnRef) -> TurnOrigin:
        if ref.turn:
            exchange = self._turns.find(ref)
            turn = exchange.named[0] if exchange else None
        else:
            turn = self._search(entry, Scope(ref.conversation))
        if turn is None:
            return TurnOrigin(str(ref), None, None, RECORDED, None, (), Speaker.UNKNOWN.value, None, None)
        return self._origin(entry, turn, RECORDED)

    def _search(self, entry: Entry, scope: Scope) -> Turn | None:
        ranking = self._turns.rank(set(search_terms(bare_text(entry.text))), scope, _CANDIDATES)
        turns = [match.turn for match in ranking.matches]
        return deciding_turn(entry.text, sorted(turns, key=lambda turn: turn.at.timestamp() if turn.at else 0))

    def _origin(self, entry: Entry, turn: Turn, basis: str) -> TurnOrigin:
        return TurnOrigin(
            ref=str(turn.ref),
            date=str(turn.day) if turn.day else None,
            heading=turn.heading,
            basis=basis,
            supported=None,
            lines=lines_for(entry.text, turn.text, self._turns.index),
            speaker=turn.speaker.value,
            tool=turn.tool or None,
            target=turn.target or None,
        )
