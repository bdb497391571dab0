"""What conversations add to the two sides of a conflict. They can take a ruling's firmness away, and never give it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

from memgit.commands.tracing import Tracer
from memgit.commands.verify.conversations.lines import TurnLine
from memgit.commands.verify.conversations.timing import turn_of
from memgit.commands.verify.conversations.weighing import UserStatements
from memgit.conversations.sharing import Outlet, for_outlet
from memgit.conversations.turns import Speaker
from memgit.git.repo import Repo
from memgit.history.provenance import TurnOrigin
from memgit.history.weighing import Later, Ruling, Side, Weighed
from memgit.text.support import sides_with


@dataclass(frozen=True, kw_only=True)
class TurnSide(Side):
    """A side whose `ref` is a turn."""

    speaker: str

    @property
    def summary(self) -> str:
        return f"{self.speaker}: {super().summary}"


@dataclass(frozen=True)
class TurnLater(Later):
    """The user's last word on a side."""

    speaker: str

    @property
    def summary(self) -> str:
        return f"{self.speaker}: {super().summary}"


class _Word(NamedTuple):
    """The user's last word on a side. Without a `line`, that is the side's origin."""

    at: datetime
    is_for: bool
    line: TurnLine | None = None

    @property
    def day(self) -> date:
        return self.line.day if self.line else self.at.astimezone().date()


class TurnWeigher:
    def __init__(self, tracer: Tracer, repo: Repo | None) -> None:
        self._tracer = tracer
        self._repo = repo
        self._statements = UserStatements(tracer)

    def __call__(self, sides: tuple[Side, Side], ruling: Ruling) -> Weighed:
        """The ruling keeps the sides as the logs left them, so nothing of a conversation can reach a commit."""
        entries = [side.entry for side in sides]
        found = self._tracer.turn_origins.find(list(zip(entries, self._tracer.histories(entries), strict=True)))
        origins = [next(iter(of_side), None) for of_side in found]
        words = [self._last_word(sides[0], sides[1], origins[0]), self._last_word(sides[1], sides[0], origins[1])]
        first, second = map(_as_shown, sides, origins, words)
        for_judges = for_outlet((first, second), self._repo, Outlet.JUDGES)
        return Weighed(_rule(sides, origins, words, ruling), (first, second), for_judges)

    def _last_word(self, side: Side, rival: Side, origin: TurnOrigin | None) -> _Word | None:
        words = []
        if origin and origin.speaker == Speaker.USER and origin.supported is not False:
            turn = turn_of(self._tracer, origin)
            words += [_Word(turn.at, is_for=True)] if turn and turn.at else []
        stated = self._statements.about(side.entry)
        if stated.confirmation:
            words.append(_Word(stated.confirmation.at, True, stated.confirmation))
        for line in (objection.line for objection in self._statements.about(rival.entry).objections):
            if sides_with(line.text, side.entry.text, rival.entry.text):
                words.append(_Word(line.at, True, line))
        words += [_Word(objection.line.at, False, objection.line) for objection in stated.objections]
        return max(words, key=lambda word: (word.at, not word.is_for), default=None)


def _rule(
    sides: tuple[Side, Side], origins: Sequence[TurnOrigin | None], words: Sequence[_Word | None], ruling: Ruling
) -> Ruling:
    """Return the ruling of the logs, unless the user has had a later word than they."""
    spoken = [(word.at, word.is_for, number) for number, word in enumerate(words) if word]
    if not spoken:
        return ruling
    *_, last = max(spoken)
    word, other_word = words[last], words[1 - last]
    assert word
    winner, loser = (last, 1 - last) if word.is_for else (1 - last, last)
    origin = origins[loser]
    if _last_logged(sides[loser]) > word.day and not (origin and origin.speaker == Speaker.TOOL):
        return ruling
    # One turn gave both values, or the last gave a third.
    if not word.is_for or (other_word and other_word.is_for and other_word.at == word.at):
        is_outdated = not word.is_for and sides[loser] is ruling.loser and _last_logged(ruling.winner) > word.day
        return ruling if is_outdated else ruling._replace(rule="undecided", is_firm=False)
    if ruling.is_firm and ruling.winner is sides[winner]:
        return ruling
    return Ruling(sides[winner], sides[loser], "user", is_firm=False)


def _last_logged(side: Side) -> date:
    if side.later and side.is_confirmed_later:
        return side.later.date
    return side.said_at.day if side.supported else date.min


def _as_shown(side: Side, origin: TurnOrigin | None, word: _Word | None) -> Side:
    """A log that supports the side is shown in preference to its turn."""
    fields = vars(side).copy()
    is_from_turn = origin is not None and not side.supported
    if origin and is_from_turn:
        fields |= {"ref": origin.ref, "basis": origin.basis, "supported": origin.supported, "lines": origin.lines}
    if word and word.line and (side.later is None or side.later.date <= word.day):
        ref = str(word.line.turn.ref)
        if ref != fields["ref"] or not word.is_for:
            fields["later"] = TurnLater(
                ref,
                word.day,
                word.line.whole,
                supported=word.is_for,
                said_at=(word.day, 0),
                is_change=not word.is_for,
                is_clear=False,
                is_decisive=False,
                speaker=Speaker.USER.value,
            )
    return TurnSide(**fields, speaker=origin.speaker) if origin and is_from_turn else Side(**fields)
