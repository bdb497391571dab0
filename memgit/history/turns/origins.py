"""The turns that entries came from, recorded or inferred."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, time
from functools import cache
from typing import Any

from memgit.conversations.problems import is_unreadable
from memgit.conversations.turns import Speaker, TurnRef, read_turn_ref
from memgit.history.index.memo import Key, key_of
from memgit.history.lineage import TracedChange
from memgit.history.provenance import TurnOrigin
from memgit.history.turns.library import Scope, TurnLibrary
from memgit.history.turns.neighbours import Neighbours
from memgit.history.turns.quoting import Quoter
from memgit.history.turns.tracing import Found, latest_time, settled_time, trace
from memgit.history.turns.wordings import Wording, Wordings
from memgit.model import Entry
from memgit.progress import counting
from memgit.text.support import Stance

_Case = tuple[str, Sequence[TurnRef], Sequence[Wording]]


class TurnOriginFinder:
    def __init__(self, turns: TurnLibrary, wordings: Wordings) -> None:
        self._turns = turns
        self._wordings = wordings
        self._quoter = Quoter(turns)
        self._neighbours = Neighbours(turns)
        self._key_of_scope = cache(turns.key)

    def find(self, traced: Sequence[tuple[Entry, Sequence[TracedChange]]]) -> list[list[TurnOrigin]]:
        """Return each entry's origins in conversations, best first. Their `lines` and `target` are private text.

        Any turn after the first is the origin of another of the entry's sentences.
        """
        cases = [(entry.text, _tags_of(entry), list(self._wordings.of(entry, history))) for entry, history in traced]
        return [
            [self._describe(one, text, is_tag=one.ref in tags) for one in found]
            for (text, tags, _), found in zip(cases, self._trace_all(cases), strict=True)
        ]

    def _trace_all(self, cases: Sequence[_Case]) -> list[list[Found]]:
        if not self._turns.has():
            return [trace(self._turns, self._neighbours, *case) if _recorded_refs(case) else [] for case in cases]
        index = self._turns.index
        keys = [self._memo_key(case, _last_day_of(case)) for case in cases]
        stored = dict(zip(keys, index.recall(keys), strict=True))
        unknown = {key: case for key, case in zip(keys, cases, strict=True) if stored[key] is None}
        for key in counting("tracing", list(unknown)):
            stored[key] = self._trace_once(unknown[key])
            self._remember(key, stored[key])
        return [list(map(_from_json, stored[key])) for key in keys]

    def _trace_once(self, case: _Case) -> Any:
        """Most traces need no turn after the commit, and then hold while the conversation goes on."""
        committed = _latest(map(settled_time, case[2]))
        key = self._memo_key(case, committed)
        (stored,) = self._turns.index.recall([key])
        if stored is not None:
            return stored
        self._turns.ranked_scopes.clear()
        found = trace(self._turns, self._neighbours, *case)
        stored = [[*one.ref, one.speaker, one.basis] for one in found]
        if committed and all(scope.until and scope.until <= committed for scope in self._turns.ranked_scopes):
            self._remember(key, stored)
        return stored

    def _remember(self, key: Key, stored: Any) -> None:
        """A record that is locked now may be read the next time."""
        problems = self._turns.owner.problems
        if not any(is_unreadable(problems, problem.path or "") for problem in problems):
            self._turns.index.remember({key: stored})

    def _memo_key(self, case: _Case, until: datetime | None) -> Key:
        conversations = {ref.conversation for ref in _recorded_refs(case)}
        readable = sorted(filter(self._turns.has, conversations))
        return key_of("turn origins", case, readable, until, self._key_of_scope(Scope(until=until)))

    def _describe(self, found: Found, text: str, *, is_tag: bool) -> TurnOrigin:
        quote = self._quoter.quote(found.ref, found.speaker, text) if found.ref.turn else None
        if quote is None:
            return TurnOrigin.unread(str(found.ref), found.basis, found.speaker.value)
        turn = quote.turn
        # A turn that was chosen for the entry is about it, however few words they share.
        is_paraphrase = quote.stance is Stance.UNRELATED and not is_tag
        return TurnOrigin(
            ref=str(found.ref),
            date=str(turn.day) if turn.day else None,
            heading=turn.heading,
            basis=found.basis,
            supported=None if is_paraphrase else quote.stance.supported,
            lines=quote.lines,
            speaker=turn.speaker.value,
            tool=turn.tool or None,
            target=turn.shown_target or None,
        )


def _last_day_of(case: _Case) -> datetime | None:
    """Turns after this change no answer. It ends a day, so that all the commits of one share a look at the turns."""
    latest = _latest(map(latest_time, case[2]))
    return datetime.combine(latest.date(), time.max, UTC) if latest else None


def _latest(times: Iterable[datetime | None]) -> datetime | None:
    """None is the time of a wording that is not committed, and so later than any."""
    listed = list(times)
    return max(filter(None, listed)) if listed and all(listed) else None


def _tags_of(entry: Entry) -> list[TurnRef]:
    return list(filter(None, map(read_turn_ref, entry.sources)))


def _recorded_refs(case: _Case) -> list[TurnRef]:
    _, tags, wordings = case
    refs = list(tags)
    for wording in wordings:
        refs += wording.cited
        if wording.turn:
            refs.append(wording.turn.ref)
        if wording.stamp:
            refs.append(TurnRef(wording.stamp.conversation))
    return refs


def _from_json(stored: Any) -> Found:
    conversation, turn, speaker, basis = stored
    return Found(TurnRef(conversation, turn), Speaker(speaker), basis)
