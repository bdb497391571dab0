"""The sentences of a turn, and which of them the speaker gives as a fact of their own."""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from memgit.commands.verify import mood
from memgit.commands.verify.lines import Line, plain, split_lines
from memgit.formats.untrusted import trusted_text
from memgit.patterns import lazy_pattern
from memgit.text.sentences import SENTENCE_END

# The rest of a longer turn was pasted, not typed.
_MAX_TYPED_CHARS = 3000

_TAGGED = lazy_pattern(r"<([A-Za-z][\w-]*)[^<>]*>.*?</\1>", re.DOTALL)
# A rule, a heading, the header of a mail, a line of a log, or a shell's prompt.
_START_OF_PASTE = lazy_pattern(
    r"^(?:[-=_\"']{3,}|#+ |(?:From|Subject|To): |\[?\d{4}-\d\d-\d\d[ T]\d\d:|(?:\S+@\S+ ?)?[$❯] )", re.MULTILINE
)
# One or two words in quotation marks are a name.
_QUOTATION = lazy_pattern(
    r"[\"“](?:[^\"“”\s]+\s+){2,}[^\"“”]*[\"”]|(?<!\w)['‘](?:[^'‘\s]+ +){2,}[^'‘\n]*['’](?!\w)"
    r"|`(?:[^`\s]+ +){3,}[^`\n]*`|「[^」]{6,}」"
)
_MARKER = lazy_pattern(r"^\d\d?[.)] (?=\S)")
# Within a sentence, a comma ends a statement before a "but" or a request: "it moved to 9443, can you try again?"
_STATEMENT_END = lazy_pattern(
    r"(?<=;)\s+|(?<=[。！？；])|(?<=\w,) (?=but )| (?=but (?:it|that|now)\b)"
    r"|(?<=\w,) (?=(?:so )?(?:(?:can|could|would|will) you|what|how|please|let['’]?s)\b|so (?!it|we|that))"
)
# These may stand before a colon, and what follows is still the speaker's own.
_OWN_NEWS = r"updates?|changes?|corrections?|fyi|notes?|news|heads[- ]up|remember|reminder|facts?|memory|更正|记住"
_ANNOUNCES = lazy_pattern(rf"\b(?:{_OWN_NEWS})(?: this| that| for you)?\W*$", re.IGNORECASE)
_INTRODUCES = lazy_pattern(r"(?i)^here(?:['’]s| is| are)\b|\b(?:below|the following|pasted?|forwarded|fwd)\b|[:：]$")
_OPENING = lazy_pattern(
    r"(?:(?:(?P<denial>no+|nope|nah|wrong(?: \w+(?=,))?|incorrect|not quite|not any ?more(?=,)"
    r"|(?:that|this)(?:['’]s| is) (?:wrong|incorrect|not right|(?:old|outdated|out of date)(?=,))"
    r"|your (?:memory|notes?) (?:is|are) \w+|不对|不是|不)(?=\W*[,.!:，—–-]|\W*$| (?:it|that|we|i|they)\b)"
    r"|(?P<amends>actually|correction|in fact|wait|sorry|my (?:bad|mistake)|scratch that|never ?mind|i meant?|but)\b"
    r"|(?:oh|ah|hm+|um+|ok(?:ay)?|well|so|and|also|hey|btw|by the way|fyi|ps|heads[- ]up|thanks|yes|yeah|right)\b"
    r"|(?:please )?(?:remember|note|just so you know|for the record|(?:as |like )?i (?:said|told you))(?: that)?\b"
    rf"|(?:[\w']+ ){{0,3}}(?:{_OWN_NEWS})[:：])[\s,.!:，—–-]*)*",
    re.IGNORECASE,
)
_QUESTION = lazy_pattern(
    r"^(?:is|are|was|were|do(?! not)|does|did|has|have|can|could|should|would|will|isn['’]t|aren['’]t|didn['’]t"
    r"|what|which|who|why|how|where|when|any)\b|[?？]\W*$|[吗嗎呢]\W*$|\bwonder"
    r"|, (?:right|no|correct|yeah|\w+n['’]?t (?:it|we|they))$",
    re.IGNORECASE,
)
# All that follows these is make-believe, a text to be written or worked on, a fault, or what is only wanted.
_SUPPOSING = lazy_pattern(
    r"\b(?:suppose|imagine|pretend|hypothetical\w*|what if|let['’]?s say|role[- ]?play|for (?:example|instance)"
    r"|scenario)\b|^(?:say|assum\w+)\b|假[设設如]"
    r"|^(?:(?:please|can you|could you) )?(?:translate|summari[sz]e|proofread|rephrase|rewrite|draft|write)\b"
    r"|^(?:\w*(?:error|exception)|bug|issue|problem|warning|symptoms?|expected|actual|repro\w*)(?: \w+)?:"
    r"|^(?:acceptance criteria|requirements?|spec|definition of done)(?::|$)",
    re.IGNORECASE,
)
_HEARSAY = lazy_pattern(
    r"\b(?:says?|said|saying|wrote|writes|reads|told|tells|claims?|thinks?|thought|believes?|guess|heard|according to"
    r"|apparently|mentions?|mentioned|shows|states|suggests|not sure|unsure|doubt|wish|dreamt?|not true)\b|听说|据说",
    re.IGNORECASE,
)
_CONDITION = lazy_pattern(r"\b(?:if|unless|whether|in case|maybe|perhaps|probably|might)\b", re.IGNORECASE)
_PLAN = lazy_pattern(
    r"\b(?:will|gonna|going to|soon|eventually|someday|tomorrow|next (?:week|month|quarter|year|sprint|\w+day)|moves"
    r"|(?:starting|from|as of) (?:next|\w+(?<!to)(?<!yester)day)|(?:mov|switch|chang|migrat)ing)\b|['’]ll\b",
    re.IGNORECASE,
)
_ORDER = lazy_pattern(
    r"(?:(?:please|now|then|just) )*(?:let['’]?s|set|change|move|switch|cut|update|upgrade|bump|make|try|use|run|add"
    r"|put|check|test|find|fix|look|show|tell|explain|go|start|stop|restart|deploy|connect|replace|rename|remove|search"
    r"|grep|don['’]?t|do not|never|always|quit)\b(?! (?:is|are|was|has|runs|uses|moved|changed)\b)"
    r"|(?:please )?(?!given|now|seeing)\w+ that (?:the|our|we)\b",
    re.IGNORECASE,
)
_CHOOSES = lazy_pattern(r"(?i)(?:(?:please|just|let['’]?s) )*(?:use|don['’]?t|do not|(?:go|switch|move) back)\b")
_LASTING = lazy_pattern(
    r"(?i)\b(?:from now on|going forward|from here on|any ?more|always|never|(?:stop|quit) using|we use \S+ now)\b"
)
_EXCEPTION = lazy_pattern(
    r"\b(?:this (?:time|once)|(?:for|in|on) (?:this|that) \w+|(?:on|in) my (?:laptop|machine|branch|fork|copy)|locally"
    r"|here(?! on)|for (?:a|the) (?:moment|while|bit|minute|demo)|until|just kidding|jk|used to)\b"
    r"|\b(?:too|as well)$"
    # It is for a while or by accident, and will be put back.
    r"|\b(?:(?:for|while) (?:debugging|testing)|to debug|accidentally|by (?:mistake|accident))\b"
    r"|\b(?:is|are)\b.*(?<!as of)(?<!from)(?<!since) (?:today|tonight|this week)\b"
    # It is someone else's, or only one of its kind.
    r"|^(?:their|his|her|(?:this|that) (?!is|was|one|has|changed|moved|morning|week|month|year)\w+ (?:is|has|uses))\b"
    # It tells of the world's newest release, or of a checkout.
    r"|\b(?:latest|newest|upstream)\b|^I (?:just )?switched (?:back )?from (?:main|master|dev|develop) to ",
    re.IGNORECASE,
)
_TAKES_BACK = lazy_pattern(
    r"(?:\w+\W+){0,3}(?:scratch that|never ?mind|(?:ignore|forget|disregard) (?:that|what i said)|just kidding|jk"
    r"|i was wrong|my mistake|(?:revert|undo) (?:that|it|this)|(?:put|change|set) it back)\b",
    re.IGNORECASE,
)


class Force(Enum):
    NONE = "none"
    CHOICE = "choice"
    """An order such as "use pnpm". It may be for the task at hand only, so it can confirm an entry and no more."""
    FACT = "fact"


class Sentence(NamedTuple):
    written: str
    text: str
    """Without markup, and without the "no," or "by the way" that opens it."""
    force: Force
    corrects: bool
    """It opens with a "no" or an "actually", or follows one that stands alone."""
    takes_back: bool

    @property
    def is_question(self) -> bool:
        return bool(_QUESTION.search(self.text))


def read_sentences(text: str) -> list[Sentence]:
    """Return the speaker's own sentences, without what they quoted or pasted."""
    sentences = []
    corrects = is_supposed = False
    for line, written in _own_sentences(text):
        # Alone, "9443." looks like the marker of a list.
        bare = Line(written, ()).text or plain(written)
        opening = _OPENING.match(bare)
        assert opening
        words = bare[opening.end() :].rstrip(" .!;,。！；")
        corrects = corrects or bool(opening["denial"] or opening["amends"])
        is_supposed = is_supposed or bool(_SUPPOSING.search(words))
        force = Force.NONE if is_supposed or mood.is_planned(line) else _force_of(words)
        sentences.append(Sentence(written, words, force, corrects, bool(_TAKES_BACK.match(bare))))
        corrects = corrects and not words
        # "Ana wrote: it is down. It moved to 9443."
        is_supposed = is_supposed or bool(_HEARSAY.search(words.rpartition(": ")[0]))
    return sentences


def _own_sentences(text: str) -> Iterator[tuple[Line, str]]:
    typed = _TAGGED.sub("", trusted_text(text)[: 4 * _MAX_TYPED_CHARS])
    if len(typed) > _MAX_TYPED_CHARS:
        typed = typed[:_MAX_TYPED_CHARS].partition("\n\n")[0]
    typed = _QUOTATION.sub("", _START_OF_PASTE.split(typed, 1)[0])
    # A line of a chat is seldom wrapped, and often starts in lower case.
    for line in split_lines(typed.replace("\n", "\n\n"), ()):
        for sentence in SENTENCE_END.split(_MARKER.sub("", line.written)):
            yield from ((line, statement) for statement in _STATEMENT_END.split(sentence) if statement)
        if _INTRODUCES.search(line.text) and not _ANNOUNCES.search(line.text):
            return


def _force_of(words: str) -> Force:
    if any(pattern.search(words) for pattern in (_QUESTION, _HEARSAY, _CONDITION, _PLAN, _EXCEPTION)):
        return Force.NONE
    if not words or mood.is_passing(words):
        return Force.NONE
    if not _ORDER.match(words) or _LASTING.search(words):
        return Force.FACT
    return Force.CHOICE if _CHOOSES.match(words) else Force.NONE
