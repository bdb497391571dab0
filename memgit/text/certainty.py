"""When a relation is sure enough to change memory unasked.

`relations` gives a best guess from the words that matter most. Here every word and symbol counts, and only
a few known shapes pass. "The timeout is 30 s" has room for one value, so another value contradicts it.
"Retry on error 502" and "Allergy: peanuts" look the same, and have room for many.
"""

import re
from collections.abc import Sequence

from memgit.patterns import lazy_pattern
from memgit.text import vocabulary
from memgit.text.subjects import Form, ParsedClaim
from memgit.text.tokens import VALUE_SORTS, Sort, Token, term_list, terms, tokenize

_IDLE_WORDS = frozenset("the a an now currently still please just very".split())
_COPULAS = frozenset({"is", "are", "has", "have"})
_CJK_COPULAS = ("是", "为", "為", "は")
_LEAD_INS = frozenset({"at", "on", "to", "of", "for", "about", "after", "set"})
_PRONOUNS = frozenset("it its he his she her they their this that these those".split())
_NOT_A_STANDING_FACT = lazy_pattern(
    r"\?|\b(?:was|were|had|did)(?:n['’]t)?\b"
    r"|\b(?:might|could|would|maybe|perhaps|probably|if|unless|sometimes|today|tonight|yesterday|tomorrow)\b",
    re.IGNORECASE,
)
# Code, paths and file names, where a letter's case or a plural is a difference. Then any other symbol.
_LITERALS = lazy_pattern(
    r"(?<=`)[^`\s][^`]*(?=`)|(?<!\w)--?[A-Za-z]\w*|(?<!\w)\w*[/\\][\w/\\.-]*[\w/]|(?<!\w)[A-Za-z]\w*(?:\.\w+)+"
    r"|\[[ xX]\]|(?<=\w)-(?![\w-])|!=|[^\w\s,.;:!*`'\"’“”()—–，。；：、-]"
)
_ADDS_DETAIL = lazy_pattern(
    r"[.,;:]\s|\s[(—–-]|[，；。]|\s(?:and|because|so|since|behind|via|through|with|using|over|which)\s", re.IGNORECASE
)
_TAKES_BACK = lazy_pattern(
    r"\?|\b(?:but|until|wrong|false|mistakes?|incorrect|outdated|obsolete|unverified|deprecated|or)\b", re.IGNORECASE
)


def is_same_statement(first: str, second: str) -> bool:
    """Whether only articles, synonyms, inflection and the spelling of values differ."""
    return _skeleton(first) == _skeleton(second) and _LITERALS.findall(first) == _LITERALS.findall(second)


def is_plain_denial(first: ParsedClaim, second: ParsedClaim) -> bool:
    """Whether one is the other with a "not" put in."""
    ours, theirs = ([w for w in _skeleton(c.text) if w not in ("not", "do", "does")] for c in (first, second))
    return _is_standing(first) and ours == theirs and _LITERALS.findall(first.text) == _LITERALS.findall(second.text)


def is_plain_extension(first: ParsedClaim, second: ParsedClaim) -> bool:
    """Whether `second` opens with `first` word for word, and goes on without narrowing it or taking it back."""
    opening = first.text.rstrip(" .|")
    head, rest = second.text[: len(opening)], second.text[len(opening) :]
    return (
        len(terms(opening)) >= 3
        and head.casefold() == opening.casefold()
        and is_same_statement(head, opening)
        and _ADDS_DETAIL.match(rest) is not None
        and not _TAKES_BACK.search(rest)
        and not any(token.sort is Sort.NEGATION or token.term in vocabulary.CONTRASTS for token in tokenize(rest))
    )


def is_replaced_value(first: ParsedClaim, second: ParsedClaim, was: str, now: str) -> bool:
    """Whether the texts differ only in `was` and `now`, at a place that has room for one value."""
    at = first.text.rfind(was)
    before, after = first.text[:at], first.text[at + len(was) :]
    if at <= 0 or not is_same_statement(before + now + after, second.text) or not _is_standing(first):
        return False
    if any(token.sort is Sort.NEGATION for token in tokenize(before)):
        return False
    if first.form is Form.ROW:
        # A dated row records one run, and a day may have several.
        return not any(token.sort is Sort.DATE for token in tokenize(first.text)) and first.subject in before
    if _measure(was) != _measure(now):
        return False
    if any(token.sort in VALUE_SORTS for token in tokenize(was)):
        return _holds_one_number(first, before, was)
    return not terms(after) and _holds_one_word(first, before, was, now)


def _skeleton(text: str) -> list[str]:
    words = []
    for n, token in enumerate(tokenize(text)):
        if token.sort is Sort.NEGATION:
            verb = re.fullmatch(r"(\w+?)(?:n['’]t|not)", token.spelling.lower())
            words += [{"ca": "can", "wo": "will"}.get(verb[1], verb[1]), "not"] if verb else ["not"]
        elif token.term not in _IDLE_WORDS or (n and token.spelling == "A"):
            words.append(vocabulary.SYNONYMS.get(token.term, token.key))
    return words


def _is_standing(claim: ParsedClaim) -> bool:
    """Whether it says how a named thing is, and not what happened once or what may be."""
    opening = tokenize(claim.text)[:1]
    return not _NOT_A_STANDING_FACT.search(claim.text) and not any(token.term in _PRONOUNS for token in opening)


def _measure(value: str) -> tuple[object, ...]:
    """Return what a value measures: its sorts, the kind of its unit, and its currency."""
    sorts = {token.sort for token in tokenize(value)} & VALUE_SORTS
    return sorts, terms(value).isdisjoint(vocabulary.SIZE_UNITS), re.findall("[$€£%]", value)


def _holds_one_word(claim: ParsedClaim, before: str, was: str, now: str) -> bool:
    is_labelled = _is_label(claim, before)
    if vocabulary.are_opposites(terms(was), terms(now)):
        last = [token.term for token in tokenize(before) if token.term not in _IDLE_WORDS][-1:]
        is_state = is_labelled or not _COPULAS.isdisjoint(last)
        return (is_state or terms(was) <= vocabulary.FREQUENCIES) and not _is_one_of_many(claim)
    label = term_list(claim.subject)
    is_setting = is_labelled and (label[-1] in vocabulary.SETTINGS or label[0] in vocabulary.SINGLING_OUT)
    return is_setting and len(terms(was)) == len(terms(now)) == 1


def _holds_one_number(claim: ParsedClaim, before: str, was: str) -> bool:
    if _is_one_of_many(claim):
        return False
    if _is_label(claim, before) or before.rstrip().endswith(_CJK_COPULAS):
        return True
    words = list(tokenize(before))
    if any(token.spelling in ("a", "an", "A", "An") for token in words) and not terms(before) & vocabulary.ATTRIBUTES:
        return False
    words = [token for token in words if token.term not in _IDLE_WORDS]
    while words and words[-1].term in _LEAD_INS:
        words.pop()
    if len(words) < 2:
        return False
    last = words[-1].term
    if last in _COPULAS or last in vocabulary.BOUNDS or last in vocabulary.MEASURING_VERBS:
        return True
    # In "broken in version 2", the number says where the claim holds.
    if claim.form is Form.NONE or words[-2].term in ("in", "for", "from", "since", "with", "befor", "until"):
        return False
    return last in vocabulary.ATTRIBUTES or _is_version(words, was)


def _is_version(words: Sequence[Token], value: str) -> bool:
    """Match "uses Node 18" and "runs on Python 3.12". Tests are run on several versions at once."""
    *rest, product = (token for token in words if token.term != "on")
    is_name = not product.spelling.islower() or "." in value
    is_tested = any(token.term in ("ci", "test") for token in rest)
    return is_name and not is_tested and any(token.spelling in ("uses", "runs", "is") for token in rest[-1:])


def _is_label(claim: ParsedClaim, before: str) -> bool:
    """Whether `before` is the claim's label and nothing more."""
    return claim.form is Form.LABEL and term_list(before) == term_list(claim.subject)


def _is_one_of_many(claim: ParsedClaim) -> bool:
    """Whether the subject is a kind of thing, as in "Holiday" or "Blocked IP", and not one thing."""
    words = [token for token in tokenize(claim.subject) if token.sort is not Sort.FILLER]
    if not words or words[0].term in vocabulary.SINGLING_OUT:
        return False
    is_list = claim.form is Form.LABEL and words[0].spelling.endswith("ed") and len(words[0].spelling) > 5
    return is_list or words[-1].term in vocabulary.RECURRING
