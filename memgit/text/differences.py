"""Small differences between two texts that turn a repetition into a contradiction."""

import re
from collections.abc import Sequence

from memgit.patterns import lazy_pattern
from memgit.text.tokens import Sort, Token, terms, tokenize
from memgit.text.vocabulary import SYNONYMS

_CLAUSE_END = lazy_pattern(r"[,;.:()—，。；]")
_PIVOT = lazy_pattern(r"\b(?:over|than|before|after|instead of|not|to|then|depends on|calls|replaces)\b|→|->")
_SYMBOLS = lazy_pattern(r"[<>≤≥≠%$€£✅❌✓✗☑☐?]|[!=]=|\[[ xX]\]|~~|(?<!\w)--?[A-Za-z]\w*|(?<!\w)\w*[/\\][\w/\\.-]*")
_OPPOSED_FILLERS = (("on", "off"), ("from", "to"), ("and", "or"))
# Looking for a run of tokens can take three times as long with each one.
_MAX_SPELLED_TOKENS = 8


def content(text: str) -> list[Token]:
    """Return the tokens that carry meaning, with synonyms made one."""
    tokens = (token for token in tokenize(text) if token.sort is not Sort.FILLER)
    return [token._replace(term=SYNONYMS[token.term]) if token.term in SYNONYMS else token for token in tokens]


def negations_differ(first: str, second: str) -> bool:
    """Whether a word that both have is negated in only one."""
    return _negated(first, second) != _negated(second, first)


def counts_differ(old: Sequence[Token], new: Sequence[Token]) -> bool:
    """Catch a small number that changed in place, though both values occur elsewhere in the texts."""
    ours, theirs = _numbers_in_context(old), _numbers_in_context(new)
    return any(context in theirs and not values & theirs[context] for context, values in ours.items())


def years_differ(old: Sequence[Token], new: Sequence[Token]) -> bool:
    years = zip(*([token.detail for token in side if token.sort is Sort.DATE] for side in (old, new)), strict=False)
    return any(ours and theirs and ours != theirs for ours, theirs in years)


def small_print_differs(first: str, second: str) -> bool:
    """Whether a symbol or a little word has become its opposite: "<" and ">", "on" and "off"."""
    for pair in _OPPOSED_FILLERS:
        ours, theirs = ([token.term for token in tokenize(text) if token.term in pair] for text in (first, second))
        if ours != theirs and len(ours) == len(theirs):
            return True
    ours, theirs = _SYMBOLS.findall(first), _SYMBOLS.findall(second)
    return bool(ours and theirs) and ours != theirs


def swaps_roles(first: str, second: str) -> bool:
    """The same words in another order repeat a claim, except around "over", "before" and their like."""
    ours, theirs = _PIVOT.split(first, 1), _PIVOT.split(second, 1)
    if len(ours) != 2 or len(theirs) != 2:
        return False
    return bool(terms(ours[0]) & terms(theirs[1]) and terms(ours[1]) & terms(theirs[0]))


def spelled(text: str, tokens: Sequence[Token]) -> str:
    """Return the stretch of `text` that `tokens` came from, with a unit that is attached to it."""
    pattern = r"\W{0,3}(?:\w+ ){0,2}?".join(re.escape(token.spelling) for token in tokens)
    pattern = rf"(?<![\d.]){pattern}(?:%|[A-Za-z]{{1,3}}\b)?(?!\d)"
    match = re.search(pattern, text) if len(tokens) <= _MAX_SPELLED_TOKENS else None
    return match[0] if match else " ".join(token.spelling for token in tokens)


def _negated(text: str, other: str) -> set[str]:
    """Return the words of `other` that stand next to a "not" in `text`, within one clause."""
    negated: set[str] = set()
    for tokens in map(content, _CLAUSE_END.split(text)):
        for at, token in enumerate(tokens):
            if token.sort is Sort.NEGATION:
                negated.update(near.term for near in tokens[at + 1 : at + 2] or tokens[at - 1 : at])
    return negated & {token.term for token in content(other)}


def _numbers_in_context(tokens: Sequence[Token]) -> dict[tuple[str, str], set[str]]:
    found: dict[tuple[str, str], set[str]] = {}
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if token.sort is Sort.NUMBER:
            found.setdefault((before.term, after.term), set()).add(token.term)
    return found
