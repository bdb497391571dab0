"""How much of a claim one turn says."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple

from memgit.conversations.turns import Speaker, Turn
from memgit.history.turns.speech import Sentence, Subject, agreed_to, denied_terms, read_sentences
from memgit.patterns import lazy_pattern
from memgit.text.search_terms import search_terms, telling_terms
from memgit.text.tokens import is_value

# What only its source can have told: an address, a path or a name in code.
_IDENTIFIER = lazy_pattern(r"[\w.+-]{1,80}@[\w.-]{1,80}|\b[\w-]{2,80}(?:[./_]+[A-Za-z][\w-]{1,80})+")
_YEAR = lazy_pattern(r"20\d\d")
# Of Portuguese and Spanish.
_ROMANCE_FUNCTION_WORDS = (
    "o os um uma de da das dos em na nas ao para por com que e é el la los las un una del en con y"
)

_SENTENCES_READ_TOGETHER = 4
# Against 1 for a term that is stated: a value, a term that is only asked about, and one from the talk just before.
_VALUE_WEIGHT = 1.5
_ASKED = 0.4
_CONTEXT = 0.3
# What is added for having the claim's terms in their order.
_SAME_PHRASES = 0.4
_TURNS_OF_CONTEXT = 3
_MIN_PREFIX_CHARS = 4


class Place(NamedTuple):
    """A turn, and those that lead up to it."""

    turn: Turn
    before: Sequence[Turn]

    @property
    def speech_before(self) -> list[Turn]:
        return list(filter(is_speech, self.before))

    @property
    def answered(self) -> Turn | None:
        """The last words of the user or the model."""
        return next(filter(is_speech, reversed(self.before)), None)


class Report(NamedTuple):
    """What a turn says of a claim."""

    place: Place
    worded_in: Turn
    """The turn itself, or the proposal that it agrees to."""
    words: str
    said: frozenset[str]
    """The claim's terms that it states, and does not just ask about."""
    support: float
    """About 1 if it has all of the claim's terms."""
    repeated: float = 0
    """The share of the claim that it has from the talk just before it."""

    @property
    def turn(self) -> Turn:
        return self.place.turn

    @property
    def speaker(self) -> Speaker:
        return self.place.turn.speaker


def is_speech(turn: Turn) -> bool:
    return turn.speaker in (Speaker.USER, Speaker.MODEL) and not turn.is_echo and not turn.is_call


class Claim:
    """An entry's words, each with its weight.

    `news` are terms that took the place of others, and count as values do. `keys` are the values and addresses.
    """

    def __init__(
        self, text: str, rarities: Mapping[str, float], subject: Subject | None = None, news: Collection[str] = ()
    ) -> None:
        unsaid = {*search_terms(subject.word if subject else ""), *_foreign_function_words(text)}
        wanted = [term for term in telling_terms(text) if term not in unsaid]
        self.subject = subject.speaker if subject else None
        self.terms = frozenset(wanted)
        self.news = self.terms.intersection(news)
        self.values = self.news | (self.terms & _values_in(text))
        self.keys = self.values | self.terms.intersection(search_terms(" ".join(_IDENTIFIER.findall(text))))
        self.is_denial = self.is_denied_in(text)
        self._phrases = set(pairwise(wanted))
        self._weights = {
            term: rarities.get(term, 1) * (_VALUE_WEIGHT if term in self.values else 1) for term in self.terms
        }

        self._long_words = sorted(term for term in self.terms - self.keys if len(term) >= _MIN_PREFIX_CHARS)
        self._own_term = cache(self._find_own_term)

    @classmethod
    def unweighted(cls, text: str) -> "Claim":
        return cls(text, {})

    def weight(self, terms: Iterable[str]) -> float:
        # The order of a set varies from run to run, and `fsum` gives one result whatever the order.
        return math.fsum(map(self._weights.__getitem__, terms))

    def share(self, had: frozenset[str], of: frozenset[str]) -> float:
        return self.weight(had & of) / self.weight(of) if of else 0

    def is_denied_in(self, words: str) -> bool:
        return not self.terms.isdisjoint(denied_terms(words))

    def said_in(self, text: str) -> frozenset[str]:
        return self.terms_of(self.best_sentences(read_sentences(text)))

    def read(self, place: Place) -> Report | None:
        """Return None for a turn that states nothing of the claim."""
        turn = worded_in = place.turn
        sentences = read_sentences(turn.text)
        answered = place.answered
        if answered and answered.speaker is Speaker.MODEL and turn.speaker is Speaker.USER:
            agreed = agreed_to(turn.text, answered.text)
            if self.weight(self.terms_of(agreed)) > self.weight(self.terms_of(sentences)):
                worded_in, sentences = answered, agreed

        best = self.best_sentences(sentences)
        said = self.terms_of(sentence for sentence in best if not sentence.is_question)
        if not said:
            return None
        # A file's name says what its lines are about.
        said |= self.terms.intersection(search_terms(turn.target)) - self.keys
        asked = self.terms_of(best) - said
        # What has just been talked of goes without saying.
        context = {earlier.text: self.said_in(earlier.text) for earlier in place.speech_before[-_TURNS_OF_CONTEXT:]}
        understood = frozenset[str]().union(*context.values()) - said - asked
        weight = self.weight(said) + _ASKED * self.weight(asked) + _CONTEXT * self.weight(understood)

        phrases = self._phrases.intersection(pairwise(self._in_order(best)))
        support = weight / self.weight(self.terms) + _SAME_PHRASES * len(phrases) / len(self.terms)
        words = worded_in.text[best[0].start : best[-1].end]
        repeated = said & self._said_alike(words, context) if is_speech(turn) else frozenset()
        return Report(place, worded_in, words, said, support, self.share(repeated, self.terms))

    def best_sentences(self, sentences: Sequence[Sentence]) -> Sequence[Sentence]:
        """Return the few neighbouring sentences that have most of the claim. A long page has any words somewhere."""
        found = [self.terms_of([sentence]) for sentence in sentences]

        def merit(start: int) -> tuple[float, int]:
            return self.weight(frozenset[str]().union(*found[start : start + _SENTENCES_READ_TOGETHER])), start

        starts = [place for place, terms in enumerate(found) if terms]
        if not starts:
            return ()
        first = max(starts, key=merit)
        last = max(place for place in starts if place < first + _SENTENCES_READ_TOGETHER)
        return sentences[first : last + 1]

    def terms_of(self, sentences: Iterable[Sentence]) -> frozenset[str]:
        return frozenset(self._in_order(sentences))

    def _said_alike(self, words: str, context: Mapping[str, frozenset[str]]) -> frozenset[str]:
        """Return the terms of those earlier texts that have the sense of `words`. To contradict is not to repeat."""
        is_denial = self.is_denied_in(words)
        alike = (terms for text, terms in context.items() if terms and self.is_denied_in(text) == is_denial)
        return frozenset[str]().union(*alike)

    def _find_own_term(self, term: str) -> str:
        """Return the claim's term that this one stands for, as "config" does for "configuration", or ""."""
        if term in self.terms:
            return term
        if len(term) < _MIN_PREFIX_CHARS or not term.isalpha():
            return ""
        return next((own for own in self._long_words if own.startswith(term) or term.startswith(own)), "")

    def _in_order(self, sentences: Iterable[Sentence]) -> Iterator[str]:
        return filter(None, map(self._own_term, chain.from_iterable(sentence.terms for sentence in sentences)))


def _foreign_function_words(text: str) -> list[str]:
    """Terms leave out only English ones, and a conversation has too few turns to show that these are common."""
    found = set(text.lower().split()).intersection(_ROMANCE_FUNCTION_WORDS.split())
    # One alone may be a name, such as "OS".
    return search_terms(" ".join(found)) if len(found) > 1 else []


def _values_in(text: str) -> frozenset[str]:
    """Return the values that are written in digits. A writer works out a date or a year from "yesterday"."""
    in_digits = search_terms(" ".join(word for word in text.split() if any(map(str.isdigit, word))))
    return frozenset(term for term in in_digits if is_value(term) and not _YEAR.fullmatch(term))
