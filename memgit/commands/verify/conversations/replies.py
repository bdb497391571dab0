"""Finding what a reply such as "no, it is 9443 now" is about, in the words that came before it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memgit.commands.verify import mood
from memgit.commands.verify.conversations.idioms import NOW, is_state
from memgit.commands.verify.conversations.sentences import Sentence
from memgit.commands.verify.lines import terms_of
from memgit.commands.verify.stale import values
from memgit.commands.verify.stale.subjects import name_terms, subject_terms, telling
from memgit.patterns import lazy_pattern

_IT = r"(?:it|that|this|they|that one)"
_CHANGED = r"(?:changed|moved|switched|renamed|bumped|raised|lowered|upgraded|updated|migrated|reverted|went|pushed)"
_ADVERBS = r"(?:(?:now|actually|still|really|back|just|already|since|been|was|got|has|have|is|are) )*"
_NEW = rf"(?P<new>.+?)(?:,? (?:{NOW}|again|after all|instead|actually))*(?:,? \(?(?:not|instead of) (?P<old>[^)]+)\)?)?"
_REPLIES = tuple(
    lazy_pattern(rf"{opening}{_NEW}(?:, .*| (?:since|because) .*)?$", re.IGNORECASE)
    for opening in (
        rf"(?:{_IT}|we|i)?(?:['’](?:s|ve))? ?{_ADVERBS}{_CHANGED} (?:{_IT} )?"
        r"(?:back |over )?(?:from (?P<former>.+?) )?to ",
        rf"{_IT}(?:['’]?s|['’]re)? {_ADVERBS}(?:(?:run|use|listen|live|start)s? )?",
        r"(?:(?:we|i)(?:['’]re|['’]m| are| am)? )?(?:now )?(?P<verb>use|using|prefer|on|live in|work at) ",
        rf"(?P<subject>[\w-]+(?: [\w-]+){{0,3}}?)(?:['’]s| is| are| runs| uses| listens) {_ADVERBS}",
        r"(?P<bare>)",
    )
)
_CORRECTS = lazy_pattern(rf"\b(?:{NOW}|{_CHANGED}|actually|still|back|again|not|instead)\b", re.IGNORECASE)
_OUTDATED = lazy_pattern(
    rf"not any ?more$|{_IT}(?:['’]s| is| has)? (?:out ?dated|out of date|stale|changed"
    r"|no longer (?:true|right|the case)|not (?:true|right|the case) any ?more)$",
    re.IGNORECASE,
)
# Where a sentence names a choice. The first that the context has is taken.
_CHOICES = tuple(
    lazy_pattern(rf"\b(?:{verbs}) (?=\w)", re.IGNORECASE)
    for verbs in (r"uses?|using|prefers?|lives? in|works? at|changed from .+ to", r"is|are", r"with|via")
)
_PHRASE_END = lazy_pattern(r", (?:and |while )?| and | while | [—–|] ")
_TELLS_TIME = lazy_pattern(r"(?i)it(?:['’]?s| is) (?:now |already |still )?(?:\d\d?(?::\d\d| ?[ap]m)|\w+day|20\d\d\b)")
_ALREADY = lazy_pattern(r"(?i)\balready\b")
_OPEN_QUESTION = lazy_pattern(r"(?i)(?:what|which|who|when|where|how (?:many|much|long|often))\b")
_HTTP_STATUS = lazy_pattern(r"20[014]|30[12478]|40[0-9]|41[035]|42[29]|50[0-4]")
_PERSON = lazy_pattern(r"(?i)\b(?:I|we|you)\b")
_PORT_OF_HOST = lazy_pattern(r"(?<=[a-z]):(?=\d{2,5}\b)")
# A reply to a longer turn could be to any part of it, unless a value tells which.
_MAX_SENTENCES_OF_ONE_TOPIC = 2
_MAX_VALUE_WORDS = 2
_MAX_REPLY_CHARS = 200


class _Reply(NamedTuple):
    new: str
    """It is "" where the reply only says that something is out of date."""
    old: str = ""
    subject: frozenset[str] = frozenset()
    """The "port" of "the port is 9443 now", which does not say whose."""


class _Topic(NamedTuple):
    """A value that the context gives, in its phrase, with the words of its sentence up to there."""

    value: str
    phrase: str
    lead: str = ""


def spell_out(sentence: Sentence, context: Sequence[Sequence[Sentence]]) -> str | None:
    """Return "staging port changed from 8443 to 9443" for a reply that lacks its subject.

    `context` is the turns before it, the nearest first. Return None if the reply could be to several things.
    """
    reply = _read_reply(sentence)
    if reply is None:
        return None
    for distance, whole_turn in enumerate(context):
        turn = _replied_to(whole_turn)
        question = next((earlier[-1].text for earlier in context[distance + 1 :] if earlier), "")
        topics = [topic._replace(phrase=_subject_of(topic, question)) for topic in _find_topics(reply, turn)]
        named = [topic for topic in topics if reply.subject <= terms_of(topic.phrase)]
        if len({topic.value for topic in named}) == 1:
            return _as_change(named[-1].phrase, named[-1].value, reply.new)
        if topics or len(turn) > _MAX_SENTENCES_OF_ONE_TOPIC:
            return None
        asked = _subject_words(turn[-1].text) if turn and turn[-1].is_question else ""
        if values.is_figure(reply.new) and telling(subject_terms(asked)) and reply.subject <= terms_of(asked):
            return _as_change(asked, reply.old, reply.new)
    return None


def is_reply(sentence: Sentence) -> bool:
    return _read_reply(sentence) is not None


def _replied_to(turn: Sequence[Sentence]) -> Sequence[Sentence]:
    """After "which ticket is this for?", a number is the ticket, whatever else the turn has said."""
    return turn[-1:] if turn and _OPEN_QUESTION.match(turn[-1].text) and turn[-1].written.endswith("?") else turn


def _read_reply(sentence: Sentence) -> _Reply | None:
    text = sentence.text
    if _OUTDATED.match(text):
        return _Reply("")
    if len(text) > _MAX_REPLY_CHARS or not (sentence.corrects or _CORRECTS.search(text)):
        return None
    match = next(filter(None, (pattern.match(text) for pattern in _REPLIES)), None)
    if match is None or not mood.is_stated_in(text, match.start("new")):
        return None
    parts = match.groupdict("")
    new = values.opening_value(parts["new"])
    if not new or is_state(new) or terms_of(parts["new"]) != terms_of(new) or len(new.split()) > _MAX_VALUE_WORDS:
        return None
    if "bare" in parts and new not in values.figures_in(new) and not parts["old"]:
        return None
    # Without a "no", "we use Redis now" may be news beside what was said, and "it is Monday now" tells the time.
    if ("verb" in parts or _TELLS_TIME.match(text)) and not sentence.corrects:
        return None
    if _TELLS_TIME.match(text) and _ALREADY.search(text):
        return None
    old = values.opening_value(parts["old"] or parts.get("former", ""))
    return _Reply(new, old, name_terms(parts.get("subject", "")))


def _find_topics(reply: _Reply, turn: Sequence[Sentence]) -> list[_Topic]:
    phrases = list(_cut_phrases(turn))
    if reply.old:
        return [phrase._replace(value=reply.old) for phrase in phrases if values.has_value(phrase.phrase, reply.old)]
    if values.is_figure(reply.new):
        return _find_figures(reply.new, phrases)
    if values.is_distinctive(reply.new) and (names := list(_find_names(phrases))):
        return names
    if len(turn) > _MAX_SENTENCES_OF_ONE_TOPIC:
        return []
    if not reply.new and (figures := _find_figures("", phrases)):
        return figures
    for choice in _CHOICES:
        if topics := list(_find_choices(reply.new, phrases, choice)):
            return topics
    return []


def _cut_phrases(turn: Sequence[Sentence]) -> Iterator[_Topic]:
    for sentence in turn:
        phrases = _PHRASE_END.split(_PORT_OF_HOST.sub(" port ", sentence.text))
        for number, phrase in enumerate(phrases):
            yield _Topic("", phrase, " ".join(phrases[:number]))


def _find_figures(new: str, phrases: Sequence[_Topic]) -> list[_Topic]:
    topics = []
    for phrase in phrases:
        for value in values.figures_in(phrase.phrase, like=new):
            if _may_replace(value, new) and not values.has_value(new, value):
                topics.append(phrase._replace(value=value))
    return topics


def _may_replace(old: str, new: str) -> bool:
    """Of "3 tests failed on port 8443", 9443 can replace only one, and "it's 502 now" neither."""
    if not (old.isdigit() and new.isdigit()):
        return True
    return len(old) == len(new) if _HTTP_STATUS.fullmatch(new) else abs(len(old) - len(new)) <= 1


def _find_names(phrases: Sequence[_Topic]) -> Iterator[_Topic]:
    """Yield the likes of `db1.example.com`."""
    for phrase in phrases:
        for word in phrase.phrase.rstrip("?").split():
            if values.is_distinctive(word) and not values.figures_in(word):
                yield phrase._replace(value=word)


def _find_choices(new: str, phrases: Sequence[_Topic], choice: re.Pattern[str]) -> Iterator[_Topic]:
    for phrase in phrases:
        for verb in choice.finditer(phrase.phrase):
            old = values.opening_value(phrase.phrase[verb.end() :].rstrip("?"))
            if old and not is_state(old) and not values.is_figure(old) and (not new or values.look_alike(old, new)):
                yield phrase._replace(value=old)


def _subject_of(topic: _Topic, question: str) -> str:
    """A phrase such as "on port 8443" has its subject earlier in its sentence, or in the question that it answers."""
    before, _, after = topic.phrase.partition(topic.value)
    if telling(subject_terms(_subject_words(before))) or _PERSON.search(before):
        return _subject_words(f"{before} {after}")
    lead = _subject_words(topic.lead)
    return f"{lead if telling(subject_terms(lead)) else _subject_words(question or after)} {_subject_words(before)}"


def _subject_words(text: str) -> str:
    """Leave out the words of a plan or a question, which would make the change one too."""
    words = re.sub(r"['’](?:ll|re|ve|s|d|m)\b|[?:](?!\S)", "", text).split()
    return " ".join(word for word in words if subject_terms(word) and mood.is_stated_in(word, len(word)))


def _as_change(subject: str, old: str, new: str) -> str:
    if not new:
        return f"{subject} no longer {old}"
    return f"{subject} changed from {old} to {new}" if old else f"{subject} changed to {new}"
