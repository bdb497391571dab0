"""The words by which a text warns, commands, sets a condition or denies. Without them it would permit more."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from memgit.patterns import lazy_pattern
from memgit.text.tokens import Sort, has_sort, terms, tokenize


class Force(StrEnum):
    WARNING = "warning"
    COMMAND = "command"
    CONDITION = "condition"
    DENIAL = "denial"


_WORDS = {
    Force.WARNING: lazy_pattern(
        # "It never started" tells of the past.
        r"\b(?:never(?! \w+[^e\W]ed\b(?<!embed))"
        r"|don['’]?t|do not|(?:must|should|may) ?n[o'’]t|under no|avoid|beware"
        r"|be careful|careful(?= with|\W{0,2}[:!,])|caution|danger\w*"
        r"|forbidden|prohibited|not allowed|unsafe|irreversibl\w+|destructive|allerg\w+"
        r"|nunca|jamais|jamás|niemals|cuidado|achtung|proibido|prohibido|verboten|interdit|никогда|нельзя)\b"
        r"|\b(?:warning|important|critical)\W{0,2}[:!]|(?-i:\b(?:WARNING|IMPORTANT|CRITICAL|NOT)\b)"
        r"|[⚠⛔🚫🚨❗]|禁止|[嚴严]禁|不要|不可|不得|不能|切勿|[請请]勿|注意|警告|[過过]敏|絶対|ないで|금지",
        re.IGNORECASE,
    ),
    Force.COMMAND: lazy_pattern(
        r"\b(?:always|must|mandatory|required|make sure|be sure to|sempre|siempre|toujours|immer|всегда)\b"
        r"|\brules?\W{0,2}:|必[須须ず]|[務务]必|一定要|一律|반드시",
        re.IGNORECASE,
    ),
    Force.CONDITION: lazy_pattern(
        r"(?<!-)\b(?:only|unless|except|if|until|provided|as long as|but|however|otherwise|before|while|when"
        r"|mas|pero|mais|aber|somente|apenas|exceto|excepto|sauf|nur)\b(?!-)|除非|如果|只[有能在]|[僅仅]|但|場合",
        re.IGNORECASE,
    ),
}
_PHRASE_END = lazy_pattern(r"[.,;:!?](?:\s|$)|[。，；：！\n()（）|]|\s[—–-]\s")
# This much of what a caution is about must be in the one that stands for it.
_MIN_KEPT_SHARE = 0.5


class Caution(NamedTuple):
    force: Force
    phrase: str
    """From the telling word to the end of its phrase. For a denial, or a word that ends it, the whole phrase."""


def is_binding(text: str) -> bool:
    """Whether it warns of something or lays down a rule."""
    return bool(_WORDS[Force.WARNING].search(text) or _WORDS[Force.COMMAND].search(text))


def opens_with_binding(text: str) -> bool:
    return bool(_WORDS[Force.WARNING].match(text) or _WORDS[Force.COMMAND].match(text))


def is_qualified(text: str) -> bool:
    """Whether it has a caution of any force."""
    return any(find_cautions(text))


def find_cautions(text: str) -> Iterator[Caution]:
    for force, words in _WORDS.items():
        for word in words.finditer(text):
            sequel = _PHRASE_END.split(text[word.end() :].lstrip("*_:! "), 1)[0]
            before = "" if sequel else _PHRASE_END.split(text[: word.start()])[-1]
            yield Caution(force, f"{before} {word[0]} {sequel}".strip())
    for phrase in _PHRASE_END.split(text):
        if has_sort(tokenize(phrase), Sort.NEGATION):
            yield Caution(Force.DENIAL, phrase.strip())


def find_lost_cautions(old: str, new: str) -> Iterator[Caution]:
    """Yield the cautions of `old` for which `new` has none of the same force, on the same thing."""
    kept = list(find_cautions(new))
    for caution in find_cautions(old):
        if not any(own.force is caution.force and is_about(own.phrase, caution) for own in kept):
            yield caution


def is_about(text: str, caution: Caution) -> bool:
    wanted = terms(caution.phrase)
    return len(wanted & terms(text)) >= _MIN_KEPT_SHARE * len(wanted)
