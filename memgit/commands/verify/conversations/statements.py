"""What the user states in the course of a conversation, each statement complete in itself."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from memgit.commands.verify.conversations.idioms import as_logged
from memgit.commands.verify.conversations.replies import is_reply, spell_out
from memgit.commands.verify.conversations.sentences import Force, Sentence, read_sentences
from memgit.commands.verify.lines import Line
from memgit.conversations.transcript import Row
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
    """A turn of the user's, in the row at `position`. Reading from `start` gives all the context that it needs."""

    turn: Turn
    statements: Sequence[Statement]
    position: int
    start: int
    takes_back: bool
    """It opens by withdrawing the user's last turn."""


class _Context(NamedTuple):
    """The user's turn as it was understood, or the model's, which is cut into sentences only if it is replied to."""

    start: int
    words: str | Sequence[Sentence]

    @property
    def sentences(self) -> Sequence[Sentence]:
        return read_sentences(self.words) if isinstance(self.words, str) else self.words


def read_user_turns(rows: Iterable[Row]) -> Iterator[UserTurn]:
    """Yield each turn of the user's, also if it states nothing."""
    context: deque[_Context] = deque(maxlen=_CONTEXT_TURNS)
    for row in rows:
        for turn in row.turns:
            if turn.speaker is Speaker.USER and not turn.is_echo:
                said, understood = _understand(turn, row.position, context)
                context.appendleft(_Context(said.start, understood))
                yield said
            elif turn.speaker is Speaker.MODEL and not turn.is_call and turn.text.strip():
                # The user replies to the last thing that the model said.
                if context and isinstance(context[0].words, str):
                    context.popleft()
                context.appendleft(_Context(row.position, turn.text))


def _understand(turn: Turn, position: int, context: Sequence[_Context]) -> tuple[UserTurn, list[Sentence]]:
    statements: list[Statement] = []
    understood: list[Sentence] = []
    start = position
    sentences = read_sentences(turn.text)
    for sentence in sentences:
        if sentence.takes_back:
            statements.clear()
        if sentence.force is Force.FACT and is_reply(sentence):
            start = min([position, *(earlier.start for earlier in context)])
            if spelled := spell_out(sentence, [understood[-1:], *(earlier.sentences for earlier in context)]):
                sentence = sentence._replace(text=spelled)
        if sentence.force is not Force.NONE:
            statements.append(Statement(sentence.written, as_logged(sentence.text), sentence.force))
        if sentence.text:
            understood.append(sentence)
    takes_back = bool(sentences) and sentences[0].takes_back
    return UserTurn(turn, statements, position, start, takes_back), understood
