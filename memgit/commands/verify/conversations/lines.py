"""The user's statements, in the shape in which the rules of `stale/` read a log."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime

from memgit.commands.verify.conversations.sentences import Force
from memgit.commands.verify.conversations.statements import UserTurn
from memgit.commands.verify.stale.logs import LogLine
from memgit.commands.verify.verdicts import TurnCitation
from memgit.conversations.hiding import hide_credentials
from memgit.history.evidence.conversations import TurnPassage
from memgit.history.index.memo import Key
from memgit.history.index.postings import FileVersion, Spot
from memgit.secrets import hide_in_excerpt

LONG_AGO = datetime.min.replace(tzinfo=UTC)


class TurnLine(LogLine):
    """Each is a section of its own, since the next sentence of a chat may be about anything."""

    def __init__(self, user_turn: UserTurn, number: int) -> None:
        turn = user_turn.turn
        statement = user_turn.statements[number]
        section = Spot(FileVersion(str(turn.ref), ""), number)
        super().__init__(statement.line, section, TurnPassage.of(turn, ""), number)
        self.turn = turn
        self.is_fact = statement.force is Force.FACT
        self.whole = statement.written
        self.at = turn.at.astimezone(UTC) if turn.at else LONG_AGO
        self.order = (self.day, self.at.isoformat(timespec="microseconds"), user_turn.position, number)

    def cite(self) -> TurnCitation:
        turn = self.turn
        day = str(turn.day) if turn.day else None
        line = hide_credentials(hide_in_excerpt(self.whole, turn.text))
        return TurnCitation(str(turn.ref), day, turn.heading, (line,), turn.speaker.value)


class TurnLines:
    """`Logs` that hold the few turns that were found for one entry. The rules find only the facts in them."""

    def __init__(self, turns: Iterable[UserTurn]) -> None:
        lines = [TurnLine(turn, number) for turn in turns for number in range(len(turn.statements))]
        self.newest_first: Sequence[TurnLine] = sorted(lines, key=lambda line: line.order, reverse=True)

    def having(self, terms: frozenset[str], since: date = date.min) -> set[Spot]:
        return self._where(lambda line: line.day >= since and terms <= line.terms_in_context)

    def closest(self, terms: frozenset[str], since: date) -> set[Spot]:
        return self._where(lambda line: line.day >= since and not terms.isdisjoint(line.terms_in_context))

    def of_day(self, day: date) -> set[Spot]:
        return self._where(lambda line: line.day == day)

    def passing(self, sections: Iterable[Spot], test: Callable[[LogLine], bool], name: Key) -> set[Spot]:
        return {line.section for line in self.read(sections) if test(line)}

    def read(self, sections: Iterable[Spot]) -> Iterator[TurnLine]:
        wanted = set(sections)
        return (line for line in self.newest_first if line.section in wanted)

    def _where(self, test: Callable[[TurnLine], bool]) -> set[Spot]:
        return {line.section for line in self.newest_first if line.is_fact and test(line)}
