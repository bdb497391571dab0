"""The few sentences of a turn that bear on an entry. Reading closely is slow, so the index keeps where they are."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from memgit.conversations.hiding import hide_credentials
from memgit.conversations.turns import Speaker, Turn, TurnRef
from memgit.history.turns.library import TurnLibrary
from memgit.text.support import Stance, stance_of

_CACHED_TURNS = 32
# Any longer answer has words of its own.
_MAX_ASSENT_CHARS = 80


class Quote(NamedTuple):
    turn: Turn
    stance: Stance
    lines: tuple[str, ...]
    """Without secrets. For a "yes", they start with what was agreed to."""


class Quoter:
    def __init__(self, library: TurnLibrary) -> None:
        self._index = library.index
        self._find = lru_cache(maxsize=_CACHED_TURNS)(library.find)

    def quote(self, ref: TurnRef, speaker: Speaker, entry_text: str) -> Quote | None:
        """Return None if the turn cannot be read."""
        exchange = self._find(ref)
        if exchange is None or not exchange.named:
            return None
        # One message can hold several turns.
        fitting = [turn for turn in exchange.named if turn.speaker is speaker and not turn.is_echo] or exchange.named
        texts = [turn.text for turn in fitting]
        if len(texts) == 1 and fitting[0].speaker is Speaker.USER and len(texts[0]) <= _MAX_ASSENT_CHARS:
            offer = self._offer_before(ref)
        else:
            offer = ""

        ((place, stance, has_secrets, spans),) = self._index.results_of("quote", _read, [[entry_text, offer, *texts]])
        text = _joined(offer, texts[place])
        # A secret of several lines is not found once it is cut.
        text = hide_credentials(text) if has_secrets else text
        return Quote(fitting[place], Stance(stance), tuple(text[start:end] for start, end in spans))

    def _offer_before(self, ref: TurnRef) -> str:
        exchange = self._find(ref, 1)
        last = exchange.before[-1] if exchange and exchange.before else None
        return last.text if last and last.speaker is Speaker.MODEL and not last.is_call else ""


def _joined(offer: str, text: str) -> str:
    return f"{offer}\n{text}" if offer else text


def _read(entry_text: str, offer: str, *texts: str) -> Sequence[Any]:
    """Return which text says most, its stance, whether it has secrets, and where its sentences are without them."""
    from memgit.history.turns.deciding import claim_of
    from memgit.history.turns.reports import Claim
    from memgit.history.turns.speech import agreed_to, read_sentences

    claim = Claim.unweighted(claim_of(entry_text))
    place = max(range(len(texts)), key=lambda number: claim.weight(claim.said_in(texts[number])))
    whole = _joined(offer, texts[place])
    hidden = hide_credentials(whole)
    own_start = len(hide_credentials(offer)) if offer else 0
    own = [sentence for sentence in read_sentences(hidden) if sentence.start >= own_start]

    if agreed := claim.best_sentences(agreed_to(texts[place], hidden[:own_start])):
        shown = [*agreed, *own]
    else:
        shown = [sentence for sentence in claim.best_sentences(own) if claim.terms_of([sentence])]
    spans = [(sentence.start, sentence.end) for sentence in shown or own[:1]]

    # What follows may take the words back.
    around = [one for one in own if shown and shown[0].start <= one.start][: len(shown) + 1]
    evidence = "\n".join(hidden[one.start : one.end] for one in around)
    stance = Stance.UNCLEAR if agreed else stance_of(evidence, claim_of(entry_text))
    return place, stance.value, hidden != whole, spans
