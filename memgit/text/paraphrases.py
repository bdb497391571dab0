"""Two ways of saying one thing, which look like a contradiction: "1 hour" and "60 minutes", "not on" and "off"."""

import re
from collections.abc import Sequence

from memgit.patterns import lazy_pattern
from memgit.text import vocabulary
from memgit.text.amounts import loose_readings
from memgit.text.certainty import is_same_statement
from memgit.text.differences import content, small_print_differs, swaps_roles, years_differ
from memgit.text.tokens import Sort, Token, has_value

# Phrases, and the word that each comes to.
_PHRASES = (
    (lazy_pattern(r"\b(?:instead of|rather than)\b", re.IGNORECASE), "not"),
    (lazy_pattern(r"\b(?:(?:not|never) exceed|no more than|less than|at most|up to)\b", re.IGNORECASE), "under"),
    (lazy_pattern(r"\b(?:no less than|at least)\b", re.IGNORECASE), "above"),
)
_PREFERRED_OVER = lazy_pattern(r"(\bprefer\w* [^.;]{1,80}? )over\b", re.IGNORECASE)


def differs_only_in_units(first: str, second: str) -> bool:
    """Whether the texts are one statement, if a kilobyte may be 1024 bytes and a month 30 days."""
    return any(is_same_statement(ours, theirs) for ours, theirs in loose_readings(first, second))


def is_paraphrase(first: str, second: str) -> bool:
    """Whether the texts probably say the same, in other units, with near synonyms, or by denying the opposite."""
    if small_print_differs(first, second) or swaps_roles(first, second):
        return False
    if years_differ(content(first), content(second)):
        return False
    readings = loose_readings(first, second)
    return any(_say_the_same(_plain_tokens(ours), _plain_tokens(theirs)) for ours, theirs in readings)


def _plain_tokens(text: str) -> list[Token]:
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
