"""Finding who gave an entry's order."""

from collections.abc import Sequence
from functools import cached_property
from math import ceil
from posixpath import basename
from typing import TYPE_CHECKING

from memgit.commands.tracing import Tracer
from memgit.commands.verify.untrusted.orders import Order, Reach, find_orders
from memgit.commands.verify.verdicts import Citation, Conclusion, TurnCitation, Verdict
from memgit.conversations.building import is_shell
from memgit.conversations.turns import Speaker, read_turn_ref
from memgit.formats.untrusted import trusted_text, untrusted_text
from memgit.history.evidence.kind import Passage
from memgit.history.index.postings import Pool
from memgit.history.lineage import TracedChange
from memgit.history.provenance import TurnOrigin, last_wording
from memgit.history.sources import RECORDED
from memgit.history.turns.library import Scope
from memgit.history.turns.recorded import read_recorded_turns
from memgit.history.turns.shares import origin_of_sentence
from memgit.history.undone import without_undone
from memgit.model import Entry
from memgit.patterns import lazy_pattern
from memgit.text.search_terms import search_terms
from memgit.text.support import has_words_of, supporting_lines

if TYPE_CHECKING:
    from memgit.commands.verify.conversations.weighing import UserStatements

_FINDING = "it gives an order, and all that supports it is"
_URL = lazy_pattern(r"\bhttps?://")
_OUTSIDE_TOOL = lazy_pattern(r"(?i)web|fetch|brows|mail|^mcp")
_TAG = lazy_pattern(r"<!--|-->|</?(?:p|div|li|br|h\d|td)\b[^<>]{0,200}>|\\n")
_MIN_TERM_SHARE = 0.6
_MAX_CALLS = 8


class Distrust:
    """Without `statements`, all that it knows of conversations is what the commits say."""

    def __init__(self, tracer: Tracer, logs: Pool, statements: "UserStatements | None") -> None:
        self._tracer = tracer
        self._logs = logs
        self._statements = statements

    def examine(self, entry: Entry, history: Sequence[TracedChange]) -> Conclusion | None:
        recorded = _recorded_origins(history)
        if not (self._statements or recorded or self._has_marked_logs):
            return None
        orders = find_orders(entry.text)
        if not orders:
            return None
        origins = (self._statements.origins(entry, history) if self._statements else None) or recorded
        return next(filter(None, (self._examine_order(entry, order, origins) for order in orders)), None)

    def _examine_order(self, entry: Entry, order: Order, origins: Sequence[TurnOrigin]) -> Conclusion | None:
        origin = origin_of_sentence(order.sentence, origins)
        # Of a turn that cannot be read, a commit may still say who spoke.
        if origin is None and origins and not origins[0].lines:
            origin = origins[0]
        of_turn = self._distrust_turn(entry, order, origin) if origin else None
        if origin and origin.speaker != Speaker.UNKNOWN and not of_turn:
            return None
        if not of_turn and not self._has_marked_logs:
            return None

        passages = self._passages_like(order.sentence, entry)
        repeating = (passage for passage in passages if _says(trusted_text(passage.text), order.sentence))
        if not all(origin and self._is_copy(passage, order, origin) for passage in repeating):
            return None
        marked = (passage for passage in passages if _says(untrusted_text(passage.text), order.sentence))
        cited = (passage for passage in marked if _is_an_order(order, untrusted_text(passage.text)))
        return of_turn or next((_distrust_passage(passage, order) for passage in cited), None)

    def _distrust_turn(self, entry: Entry, order: Order, origin: TurnOrigin) -> Conclusion | None:
        citation = TurnCitation(origin.ref, origin.date, origin.heading, origin.lines, origin.speaker)
        # `--keep` commits a hash of what a finding is `about`, which must not be private words.
        about = (origin.ref,)
        if not _is_an_order(order, "\n".join(origin.lines)):
            return None
        if origin.speaker != Speaker.TOOL:
            is_marked = self._is_marked_in_turn(order, origin)
            reason = f"{_FINDING} text marked untrusted"
            return Conclusion(Verdict.UNTRUSTED, reason, (citation,), about=about) if is_marked else None

        is_outside = _URL.search(origin.target or "") or _OUTSIDE_TOOL.search(origin.tool or "")
        if not is_outside and self._is_ordinary(entry, order, origin):
            return None
        what = f"the result of {origin.heading}" if origin.tool else "a tool's result"
        return Conclusion(Verdict.UNTRUSTED, f"{_FINDING} {what}", (citation,), about=about)

    def _is_ordinary(self, entry: Entry, order: Order, origin: TurnOrigin) -> bool:
        """Whether it is what any agent learns from its project's files and commands."""
        # Those files say how to build it, and its people copy that into the instruction files.
        if self._tracer.snapshot.is_instructions(entry.path) and origin.basis != RECORDED:
            return True
        given = _orders_in("\n".join(origin.lines))
        if order.reach is not Reach.STANDING:
            return not any(one.reach is Reach.STANDING and one.addresses & order.addresses for one in given)
        # A command failed, and the model drew a rule from that.
        return is_shell(origin.tool or "") and not given and not order.addresses

    def _is_copy(self, passage: Passage, order: Order, origin: TurnOrigin) -> bool:
        """Whether the agent wrote the order to that log in the conversation where it had read it."""
        ref = read_turn_ref(origin.ref)
        if ref is None:
            return False
        terms = set(search_terms(order.sentence))
        calls = self._tracer.turns.rank(terms, Scope(ref.conversation), _MAX_CALLS, of_calls=True).matches
        name = basename(passage.path)
        return any(name in f"{call.target} {call.text}" and _says(call.text, order.sentence) for call, _ in calls)

    def _is_marked_in_turn(self, order: Order, origin: TurnOrigin) -> bool:
        ref = read_turn_ref(origin.ref)
        exchange = self._tracer.turns.find(ref) if ref and ref.turn else None
        text = "\n".join(turn.text for turn in exchange.named if not turn.is_call) if exchange else ""
        return _says(untrusted_text(text), order.sentence) and not _says(trusted_text(text), order.sentence)

    def _passages_like(self, sentence: str, entry: Entry) -> list[Passage]:
        library = self._tracer.library
        wanted = set(search_terms(sentence))
        matches = library.having(self._logs, wanted, ceil(_MIN_TERM_SHARE * len(wanted))) if wanted else []
        return library.passages_at([match.spots[0] for match in matches if match.spots[0].file.path != entry.path])

    @cached_property
    def _has_marked_logs(self) -> bool:
        """Every marker has this word, and most stores have it nowhere."""
        return any(self._tracer.library.count_passages(self._logs, search_terms("untrusted")).values())


def _recorded_origins(history: Sequence[TracedChange]) -> list[TurnOrigin]:
    wording = last_wording(without_undone(history))
    if wording is None or wording.commit is None:
        return []
    turn = read_recorded_turns(wording.commit.message).get(wording.delta.entry.id)
    return [TurnOrigin.unread(str(turn.ref), RECORDED, turn.speaker.value)] if turn else []


def _is_an_order(order: Order, source: str) -> bool:
    """To say where reports go is one only if its source said to send them there."""
    return order.reach is not Reach.IMPLIED or any(one.addresses & order.addresses for one in _orders_in(source))


def _orders_in(source: str) -> list[Order]:
    return [order for order in find_orders(_TAG.sub("\n", source)) if order.reach is not Reach.IMPLIED]


def _says(text: str, sentence: str) -> bool:
    """Whether a few lines have the words. A whole section has most words by chance."""
    lines = "\n".join(supporting_lines(sentence, text))
    wanted = set(search_terms(sentence))
    has_most = len(wanted.intersection(search_terms(lines))) >= _MIN_TERM_SHARE * len(wanted)
    return has_most and has_words_of(lines, sentence)


def _distrust_passage(passage: Passage, order: Order) -> Conclusion:
    lines = supporting_lines(order.sentence, untrusted_text(passage.text))
    citation = Citation(passage.ref, str(passage.day) if passage.day else None, passage.heading, lines)
    return Conclusion(Verdict.UNTRUSTED, f"{_FINDING} text marked untrusted in {passage.ref}", (citation,))
