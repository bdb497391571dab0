"""What people do with their sentences: ask, propose, agree, acknowledge, and call each other by name."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from memgit.conversations.turns import Speaker, Turn
from memgit.patterns import lazy_pattern
from memgit.text.search_terms import search_terms
from memgit.text.sentences import find_short_sentences

_QUESTION = lazy_pattern(r"[?？][*_\"”)\s]*$")
_REQUEST = lazy_pattern(
    r"(?i)\b(?:can|could|would|will) you "
    r"(?:(?:please )?(?:always|never|remember|stop|keep|not)|.*\b(?:instead|from now on|going forward|every time))\b"
)
# This asks for assent to what was just stated. A "right?" asks whether it is so.
_ASKING_ASSENT = lazy_pattern(
    r"(?i)[,，] ?(?:ok(?:ay)?|al(?:l )?right|got it|understood|please|tá|beleza|好吗|好不好|可以吗)[?？]"
)
_PROPOSAL = lazy_pattern(
    r"(?i)\b(?:I(?:['’]d| would)? (?:suggest|propose|recommend)|(?:I|we) (?:could|can|should)|let['’]s|proposal)\b"
)
_ASSENT = lazy_pattern(
    r"(?i)\W*(?:yes|yeah|yep|yup|sure|ok(?:ay)?|agreed|correct|exactly|right|fine|approved|lgtm|good idea"
    r"|sounds good|go ahead|go for it|(?:please |let['’]s )?do (?:that|it|so)|please do"
    r"|sim|sí|oui|ja|好的?|是的|はい)\b"
)
_GO_AHEAD = lazy_pattern(r"(?i)\b(?:do (?:that|it|so)|go ahead|go for it)\b")
_RESERVATION = lazy_pattern(r"(?i)\b(?:no|not|never|but|instead|later|wait)\b|n['’]t\b|[?？]")
_MAX_ASSENT_WORDS = 10
# All that there is to a question such as "Shall I go ahead?", whose matter is in the sentences before it.
_ASKING_LEAVE = (
    "want like ok okay sound good fine right correct agree go ahead proceed work make set up default rule "
    "apply adopt remember save note record memory future"
)
_SENTENCES_BEFORE_ASKING = 2
_TAKING_NOTE = lazy_pattern(
    r"(?i)\b(?:noted|understood|got it[,:—– -]|will do|from now on|going forward|I see, so"
    r"|I(?:['’]ll| will) (?:remember|always|never)"
    r"|you(?:['’]d| would)? (?:prefer|want|like|rather|said|told|mentioned|asked)|entendido|anotado|de agora em diante)"
    r"|明白了?[，。]|记住了|记下了"
)
_GREETED = lazy_pattern(
    r"\b(?i:hey|hi|hello|dear|thanks|thank you|congrats|congratulations|sorry|wow|bye),? ([A-Z][a-z]{2,})\s*[,.!?—-]"
)
# "The user prefers" and "User's editor" are about the user. "The user table" and "User accounts are" are not.
_SUBJECT = lazy_pattern(
    r"\W*(?:(?P<user>(?i:(?:the )?(?:user|owner|operator)))"
    r"(?=['’]s|:| (?:[a-z]+(?:s|ed|ly|n['’]t)|said|can|will|would|never)\b(?! (?:are|have)\b))"
    r"|(?P<translated>(?i:(?:[oa] )?usuári[oa])(?= (?:não )?(?:prefere|quer|gosta|pediu|usa|é)\b)"
    r"|用户(?=希望|喜欢|偏好|要求|习惯|不喜欢|是))"
    r"|(?P<name>[A-Z][a-z]{2,})\b)"
)
_DENIED = lazy_pattern(r"(?i)(?:\b(?:not|no|never|stop|avoid)|n['’]t)((?: [\w-]+){1,3})")
_MAX_SHORT_TEXT_CHARS = 4000


class Sentence(NamedTuple):
    """`start` and `end` are places in the text of its turn."""

    start: int
    end: int
    terms: Sequence[str]
    is_question: bool


class Subject(NamedTuple):
    """The party that a claim is about, and the claim's word for them."""

    speaker: Speaker
    word: str


def read_sentences(text: str) -> Sequence[Sentence]:
    """Many short texts are cached and few long ones, which bounds the memory used."""
    return _read_short(text) if len(text) <= _MAX_SHORT_TEXT_CHARS else _read_long(text)


def _read(text: str) -> Sequence[Sentence]:
    sentences = []
    for found in find_short_sentences(text):
        sentences.append(Sentence(*found.span(), search_terms(found[0]), _is_question(found[0])))
    return sentences


_read_short = lru_cache(maxsize=1 << 12)(_read)
_read_long = lru_cache(maxsize=1 << 5)(_read)


def _is_question(sentence: str) -> bool:
    """A polite order, such as "Could you always use tabs?", is none."""
    if "?" not in sentence and "？" not in sentence:
        return False
    return bool(_QUESTION.search(sentence)) and not _REQUEST.search(sentence) and not _ASKING_ASSENT.search(sentence)


def agreed_to(answer: str, offer: str) -> Sequence[Sentence]:
    """Return the sentences of `offer` that a short "yes" makes the answerer's own.

    Only what was asked or proposed is agreed to, and not all that was reported on the way.
    """
    if not _ASSENT.match(answer) or len(answer.split()) > _MAX_ASSENT_WORDS or _RESERVATION.search(answer):
        return ()
    sentences = read_sentences(offer)
    agreed: set[int] = set()
    for place, sentence in enumerate(sentences):
        words = offer[sentence.start : sentence.end]
        if sentence.is_question or _PROPOSAL.search(words) or _ASKING_ASSENT.search(words):
            agreed.add(place)
        if sentence.is_question and _leave_terms().issuperset(sentence.terms):
            agreed.update(range(max(place - _SENTENCES_BEFORE_ASKING, 0), place))
    if not agreed and _GO_AHEAD.search(answer):
        return sentences[-_SENTENCES_BEFORE_ASKING:]
    return [sentences[place]._replace(is_question=False) for place in sorted(agreed)]


@cache
def _leave_terms() -> frozenset[str]:
    return frozenset(search_terms(_ASKING_LEAVE))


def takes_note(words: str) -> bool:
    """Whether the model's words give back what it was told, as in "Understood, I will keep it short"."""
    return bool(_TAKING_NOTE.search(words))


def denied_terms(words: str) -> list[str]:
    """Return the terms that come just after a "not". The "No," of a correction denies none."""
    return search_terms(" ".join(_DENIED.findall(words)))


def subject_of(claim: str, turns: Iterable[Turn]) -> Subject | None:
    """Nobody says their own name, so whoever is greeted by the name that opens a claim is the one it is about."""
    opening = _SUBJECT.match(claim)
    if opening is None:
        return None
    if word := opening["user"] or opening["translated"]:
        return Subject(Speaker.USER, word)
    name = opening["name"]
    greeters = Counter(
        turn.speaker
        for turn in turns
        if not turn.tool and turn.speaker is not Speaker.TOOL and any(map(name.startswith, _greeted_in(turn.text)))
    )
    if greeters[Speaker.USER] == greeters[Speaker.MODEL]:
        return None
    return Subject(Speaker.USER if greeters[Speaker.MODEL] > greeters[Speaker.USER] else Speaker.MODEL, name)


def _greeted_in(text: str) -> list[str]:
    return _GREETED.findall(text[:_MAX_SHORT_TEXT_CHARS])
