"""Two ways of saying one thing, which look like a contradiction: "1 hour" and "60 minutes", "not on" and "off"."""

import re
from collections.abc import Sequence
from decimal import Decimal

from memgit.patterns import lazy_pattern
from memgit.text import units, vocabulary
from memgit.text.differences import content, small_print_differs, swaps_roles, years_differ
from memgit.text.tokens import Sort, Token, has_value

# Right after a number, "m" and "w" are units too.
_SECONDS = units.SECONDS | {"m": units.SECONDS["minute"], "w": units.SECONDS["week"]}
_UNITS = {name: (size, "seconds") for name, size in _SECONDS.items()}
_UNITS |= {name: (size, "months") for name, size in units.MONTHS.items()}
_SIZE_PREFIXES = "kmgt"
_BYTES_PER_KILOBYTE = (1000, 1024)

_NUMBER = r"(?<![\w.,:$€£-])(?P<number>\d{1,3}(?:,\d{3}){1,4}|\d{1,12}(?:\.\d{1,6})?)[ -]?"
# A capital M is a million, so units are in lower case.
_DURATION = lazy_pattern(rf"(?:{_NUMBER}|\b(?:an?|one) (?=\w{{3}}))(?P<unit>{'|'.join(_UNITS)})s?\b")
# A small b is a bit.
_SIZE = lazy_pattern(rf"{_NUMBER}(?P<prefix>[kKMGT])(?P<binary>i?)B\b")
_CLOCK = lazy_pattern(r"\b(?P<hour>1[0-2]|0?[1-9])(?::(?P<minute>[0-5]\d))? ?(?P<half>[ap])m\b", re.IGNORECASE)

# Phrases, and the word that each comes to.
_PHRASES = (
    (lazy_pattern(r"\b(?:instead of|rather than)\b", re.IGNORECASE), "not"),
    (lazy_pattern(r"\b(?:(?:not|never) exceed|no more than|less than|at most|up to)\b", re.IGNORECASE), "under"),
    (lazy_pattern(r"\b(?:no less than|at least)\b", re.IGNORECASE), "above"),
)
_PREFERRED_OVER = lazy_pattern(r"(\bprefer\w* [^.;]{1,80}? )over\b", re.IGNORECASE)


def in_base_units(text: str) -> str:
    """Spell every duration and time of day in one way. This is exact, so equal results mean equal texts."""
    return _CLOCK.sub(_as_24_hours, _DURATION.sub(_as_base_duration, text))


def is_paraphrase(first: str, second: str) -> bool:
    """Whether the texts probably say the same, in other units, with near synonyms, or by denying the opposite."""
    if small_print_differs(first, second) or swaps_roles(first, second):
        return False
    if years_differ(content(first), content(second)):
        return False
    for kilobyte in _BYTES_PER_KILOBYTE:
        if _say_the_same(_plain_tokens(first, kilobyte), _plain_tokens(second, kilobyte)):
            return True
    return False


def _as_base_duration(match: re.Match[str]) -> str:
    size, base = _UNITS[match["unit"]]
    return f"{(_number_in(match) * size).normalize():f} {base}"


def _as_24_hours(match: re.Match[str]) -> str:
    hour = int(match["hour"]) % 12
    if match["half"].lower() == "p":
        hour += 12
    return f"{hour:02}:{match['minute'] or '00'}"


def _in_bytes(text: str, kilobyte: int) -> str:
    def convert(match: re.Match[str]) -> str:
        step = 1024 if match["binary"] else kilobyte
        power = _SIZE_PREFIXES.index(match["prefix"].lower()) + 1
        return f"{(_number_in(match) * step**power).normalize():f} bytes"

    return _SIZE.sub(convert, text)


def _number_in(match: re.Match[str]) -> Decimal:
    """With no number, as in "an hour", it is one."""
    return Decimal((match["number"] or "1").replace(",", ""))


def _plain_tokens(text: str, kilobyte: int) -> list[Token]:
    text = _in_bytes(in_base_units(text), kilobyte)
    text = _PREFERRED_OVER.sub(r"\1not", text)
    for phrase, word in _PHRASES:
        text = phrase.sub(word, text)
    tokens = [token for token in content(text) if token.term not in vocabulary.EMPHASIS]
    return [token._replace(term=vocabulary.NEAR_SYNONYMS.get(token.term, token.term)) for token in tokens]


def _say_the_same(ours: Sequence[Token], theirs: Sequence[Token]) -> bool:
    """The order counts, since "5 retries in 10 s" has the words of "10 retries in 5 s"."""
    while ours and theirs and ours[0].key == theirs[0].key:
        ours, theirs = ours[1:], theirs[1:]
    while ours and theirs and ours[-1].key == theirs[-1].key:
        ours, theirs = ours[:-1], theirs[:-1]
    if not ours and not theirs:
        return True
    shorter, longer = sorted((ours, theirs), key=len)
    return _denies_opposite(longer, shorter) or _abbreviates(shorter, longer)


def _denies_opposite(denial: Sequence[Token], statement: Sequence[Token]) -> bool:
    """Match "not enabled" and "disabled", and "relay not support TLS" and "TLS unsupported by relay"."""
    stated = {token.term for token in statement}
    extra = [token for token in denial if token.term not in stated]
    if [token.sort for token in extra] != [Sort.NEGATION, Sort.WORD]:
        return False
    rest = stated - {token.term for token in denial}
    return len(rest) == 1 and vocabulary.are_opposites([extra[1].term], rest)


def _abbreviates(short: Sequence[Token], long: Sequence[Token]) -> bool:
    """Match "VS" and "Visual Studio"."""
    if len(short) != 1 or len(long) < 2 or has_value(long):
        return False
    return short[0].spelling == "".join(token.spelling[0] for token in long).upper()
