"""What the user states in the course of a conversation, each statement complete in itself."""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memgit.commands.verify.conversations.idioms import as_logged
from memgit.commands.verify.conversations.replies import is_reply, spell_out
from memgit.commands.verify.conversations.sentences import Force, Sentence, read_sentences
from memgit.commands.verify.lines import Line
from memgit.conversations.transcript import Row, Transcript
from memgit.conversations.turns import Speaker, Turn
from memgit.patterns import lazy_pattern

# The model's answer, and the user's words that it answers.
_CONTEXT_TURNS = 2
_FIRST_PERSON = lazy_pattern(r"(?i)\b(?:I|my)\b")


class Statement(NamedTuple):
    written: str
    text: str
    """As the rules are to read it."""
    force: Force

    @property
    def line(self) -> Line:
        """Memory calls the speaker "the user"."""
        return Line(self.text, ["user"] if _FIRST_PERSON.search(self.text) else [])


class UserTurn(NamedTuple):
    """A turn of the user's, in the row at `position`."""

    turn: Turn
    statements: Sequence[Statement]
    position: int
    needed_rows: Sequence[int]
    """The positions of its own row, and of those without which it is not understood."""
    takes_back: bool
    """It opens by withdrawing the user's last turn."""


class _Context(NamedTuple):
    """The user's turn as it was understood, or the model's, which is cut into sentences only if it is replied to."""

    needed_rows: Sequence[int]
    words: str | Sequence[Sentence]

    @property
    def sentences(self) -> Sequence[Sentence]:
        return read_sentences(self.words) if isinstance(self.words, str) else self.words


class UserTurnReader:
    """Takes the rows of one transcript, in order."""

    def __init__(self) -> None:
        self._context: deque[_Context] = deque(maxlen=_CONTEXT_TURNS)

    @property
    def needed_rows(self) -> list[int]:
        """Another reader that replays these can go on where this one is."""
        return _rows_of(self._context)

    def read(self, row: Row) -> list[UserTurn]:
        """Return each turn of the user's, also if it states nothing."""
        context = self._context
        user_turns = []
        for turn in row.turns:
            if turn.speaker is Speaker.USER and not turn.is_echo:
                user_turn, understood = _understand(turn, row.position, context)
                context.appendleft(_Context(user_turn.needed_rows, understood))
                user_turns.append(user_turn)
            elif turn.speaker is Speaker.MODEL and not turn.is_call and turn.text.strip():
                # The user replies to the last thing that the model said.
                if context and isinstance(context[0].words, str):
                    context.popleft()
                context.appendleft(_Context([row.position], turn.text))
        return user_turns

    def replay(self, transcript: Transcript, positions: Iterable[int]) -> list[UserTurn]:
        """Read only those rows, and return the user's turns in the last. Hours of tool calls may lie between them."""
        user_turns = []
        for position in positions:
            row = next(transcript.rows(position), None)
            user_turns = self.read(row) if row and row.position == position else []
        return user_turns


def _rows_of(context: Iterable[_Context]) -> list[int]:
    return sorted({position for earlier in context for position in earlier.needed_rows})


def _understand(turn: Turn, position: int, context: Sequence[_Context]) -> tuple[UserTurn, list[Sentence]]:
    statements: list[Statement] = []
    understood: list[Sentence] = []
    needed_rows = [position]
    sentences = read_sentences(turn.text)
    for sentence in sentences:
        if sentence.takes_back:
            statements.clear()
        if sentence.force is Force.FACT and is_reply(sentence):
            needed_rows = sorted({position, *_rows_of(context)})
            if spelled := spell_out(sentence, [understood[-1:], *(earlier.sentences for earlier in context)]):
                sentence = sentence._replace(text=spelled)
        if sentence.force is not Force.NONE:
            statements.append(Statement(sentence.written, as_logged(sentence.text), sentence.force))
        if sentence.text:
            understood.append(sentence)
    takes_back = bool(sentences) and sentences[0].takes_back
    return UserTurn(turn, statements, position, needed_rows, takes_back), understood
