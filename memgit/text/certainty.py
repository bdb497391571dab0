"""When a relation is sure enough to change memory unasked.

`relations` gives a best guess from the words that matter most. Here every word and symbol counts, and only
a few known shapes pass. "The timeout is 30 s" has room for one value, so another value contradicts it.
"Retry on error 502" and "Allergy: peanuts" look the same, and have room for many.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memgit.patterns import lazy_pattern
from memgit.text import vocabulary
from memgit.text.subjects import Form, ParsedClaim
from memgit.text.tokens import (
    VALUE_SORTS,
    Sort,
    Token,
    has_sort,
    has_value,
    term_list,
    terms,
    tokenize,
    without_fillers,
)

# The only words that two spellings of one statement may differ in.
_IDLE_WORDS = frozenset("the a an now currently still please just very".split())
# What a denial adds: "supports" becomes "does not support".
_DENYING_WORDS = ("not", "do", "does")
# What is left of "can't" and "won't" without their "n't".
_CONTRACTED_VERBS = {"ca": "can", "wo": "will"}
_COPULAS = frozenset({"is", "are", "has", "have"})
_CJK_COPULAS = ("是", "为", "為", "は")
_INDEFINITE_ARTICLES = ("a", "an", "A", "An")
# These may stand between a verb and its number, as in "is set to 30".
_LEAD_INS = frozenset({"at", "on", "to", "of", "for", "about", "after", "set"})
# After one of these stems, as in "broken in version 2", a number says where the claim holds.
_SCOPE_WORDS = ("in", "for", "from", "since", "with", "befor", "until")
# The verbs that name the one version of a product in use, and the words that allow several.
_VERSION_VERBS = ("uses", "runs", "is")
_TESTING_WORDS = ("ci", "test")
# A claim that opens with one of these does not name its subject.
_PRONOUNS = frozenset("it its he his she her they their this that these those".split())
# A text with fewer terms is never certain to be extended by another.
_MIN_EXTENDED_TERMS = 3
_MAX_RESPELLING_CHARS = 30
# "Blocked" is a participle, and "Speed" is not.
_MIN_PARTICIPLE_CHARS = 6

# A question, the past tense, a hedge, a condition or a passing day.
_NOT_A_LASTING_FACT = lazy_pattern(
    r"\?|\b(?:was|were|had|did)(?:n['’]t)?\b"
    r"|\b(?:might|could|would|maybe|perhaps|probably|if|unless|sometimes|today|tonight|yesterday|tomorrow)\b",
    re.IGNORECASE,
)
# Code, paths and file names, where a letter's case or a plural is a difference. Then any other symbol.
_LITERALS = lazy_pattern(
    r"(?<=`)[^`\s][^`]*(?=`)"  # `users`
    r"|(?<!\w)--?[A-Za-z]\w*"  # --force
    r"|(?<!\w)\w*[/\\][\w/\\.-]*[\w/]"  # src/app
    r"|(?<!\w)[A-Za-z]\w*(?:\.\w+)+"  # setup.py
    r"|\[[ xX]\]"  # a check box
    r"|(?<=\w)-(?![\w-])"  # the minus of A-
    r"|!=|[^\w\s,.;:!*`'\"’“”()—–，。；：、-]"
)
# How a further clause opens. "green tea ice cream" does not add to "green tea".
_ADDS_DETAIL = lazy_pattern(
    r"[.,;:]\s|\s[(—–-]|[，；。]|\s(?:and|because|so|since|behind|via|through|with|using|over|which|or|otherwise"
    r"|to (?:avoid|prevent))\s",
    re.IGNORECASE,
)
# "Or the relay drops it" says what would go wrong. "Or split it" and "or 9000 on Sundays" allow something else.
_GOES_WRONG = (
    r"will|won['’]t|\w+['’]ll|gets?|(?:does|do)(?:n['’]t| not)|can(?:not|['’]t)|\w+s (?:it|them|you|us)"
    r"|(?:is|are) (?:\w+ed|lost)"
    r"|(?:fail|break|cut|drop|reject|refuse|truncate|hang|die|drift|lose|expire|stall|block|stop"
    r"|complain|throw|return|bounce|leak|overflow|error)s?|crash(?:es)?|times? out|go(?:es)? \w+|runs? out"
)
_EXPLAINS = lazy_pattern(
    r"[\s.,;:(—–，；-]+(?:(?:because|or else|else|otherwise|to avoid|to prevent|so that)\b|否则|否則|因为|因為|不然"
    r"|or (?=(?:lose|risk)\b|(?!(?:\d|(?:use|on|in|at|for|with|to|via|by|just)\b))"
    rf"(?:(?!(?:if|when|to|that|and)\b)[^\s,;]+ ){{1,4}}(?:{_GOES_WRONG})\b))",
    re.IGNORECASE,
)
_CAUSE_FIRST = lazy_pattern(r"[^.;:]{1,200}?, so ")
_NARROWS = lazy_pattern(r"^\W*(?:if|when|whenever|while|provided|as long as|so long as)\b|或", re.IGNORECASE)
_TAKES_BACK = lazy_pattern(
    r"\?|\b(?:but|until|wrong|false|mistakes?|incorrect|outdated|obsolete|unverified|deprecated|or)\b", re.IGNORECASE
)


class _Measure(NamedTuple):
    """What a value measures. "$10" does not replace "€9", nor "5 GB" "5 days"."""

    sorts: set[Sort]
    is_size: bool
    symbols: list[str]


def is_same_statement(first: str, second: str) -> bool:
    """Whether only articles, synonyms, inflection and the spelling of values differ."""
    return _skeleton(first) == _skeleton(second) and _have_same_literals(first, second)


def is_plain_denial(first: ParsedClaim, second: ParsedClaim) -> bool:
    """Whether one is the other with a "not" put in."""
    return (
        _is_lasting_fact(first)
        and _affirmed_skeleton(first.text) == _affirmed_skeleton(second.text)
        and _have_same_literals(first.text, second.text)
    )


def is_plain_extension(first: str, second: str) -> bool:
    """Whether `second` holds the statement `first`, and adds to it without narrowing it or taking it back."""
    statement = first.rstrip(" .|。")
    own_terms = _terms_with_synonyms(statement)
    if len(own_terms) < _MIN_EXTENDED_TERMS or not own_terms < _terms_with_synonyms(second):
        return False
    if (cause := _CAUSE_FIRST.match(second)) and is_same_statement(second[cause.end() :], statement):
        return not _TAKES_BACK.search(cause[0])
    # An article or a spelling may make the same words a little longer or shorter.
    for clause in _ADDS_DETAIL.finditer(second, max(len(statement) - _MAX_RESPELLING_CHARS, 0)):
        if clause.start() > len(statement) + _MAX_RESPELLING_CHARS:
            break
        if is_same_statement(second[: clause.start()], statement):
            return _only_adds(second[clause.start() :])
    return False


def _terms_with_synonyms(text: str) -> set[str]:
    return {vocabulary.SYNONYMS.get(term, term) for term in terms(text)}


def _only_adds(rest: str) -> bool:
    """Whether the words after a statement leave all of it standing."""
    # In a reason or a consequence, a "not" denies something else.
    explanation = _EXPLAINS.match(rest)
    words = rest[explanation.end() :] if explanation else rest
    if _TAKES_BACK.search(words) or (not explanation and _NARROWS.search(words)):
        return False
    if not terms(words).isdisjoint(vocabulary.CONTRASTS):
        return False
    _, *later_sentences = re.split(r"[.;]\s", words)
    may_deny = " ".join(later_sentences) if explanation else words
    return not has_sort(tokenize(may_deny), Sort.NEGATION)


def is_replaced_value(first: ParsedClaim, second: ParsedClaim, was: str, now: str) -> bool:
    """Whether the texts differ only in `was` and `now`, at a place that has room for one value."""
    before, _, after = first.text.rpartition(was)
    if not before or not is_same_statement(before + now + after, second.text):
        return False
    if not _is_lasting_fact(first) or has_sort(tokenize(before), Sort.NEGATION):
        return False
    if first.form is Form.ROW:
        # A dated row records one run, and a day may have several.
        is_dated = has_sort(tokenize(first.text), Sort.DATE)
        return not is_dated and first.subject in before
    if _measure(was) != _measure(now):
        return False
    if has_value(tokenize(was)):
        return _holds_one_number(first, before, was)
    return not terms(after) and _holds_one_word(first, before, was, now)


def _have_same_literals(first: str, second: str) -> bool:
    return _LITERALS.findall(first) == _LITERALS.findall(second)


def _skeleton(text: str) -> list[str]:
    """Return every word but the idle ones, in normal form."""
    words = []
    for position, token in enumerate(tokenize(text)):
        if token.sort is Sort.NEGATION:
            words += _expand_negation(token.spelling)
            continue
        # In "Server A", that is a name and no article.
        is_name = position > 0 and token.spelling == "A"
        if is_name or token.term not in _IDLE_WORDS:
            words.append(vocabulary.SYNONYMS.get(token.term, token.key))
    return words


def _affirmed_skeleton(text: str) -> list[str]:
    return [word for word in _skeleton(text) if word not in _DENYING_WORDS]


def _expand_negation(spelling: str) -> list[str]:
    """Return "can" and "not" for "can't" or "cannot", and only "not" for "never"."""
    contraction = re.fullmatch(r"(\w+?)(?:n['’]t|not)", spelling.lower())
    if not contraction:
        return ["not"]
    verb = contraction[1]
    return [_CONTRACTED_VERBS.get(verb, verb), "not"]


def _is_lasting_fact(claim: ParsedClaim) -> bool:
    """Whether it says how a named thing is, and not what happened once or what may be."""
    tokens = tokenize(claim.text)
    if tokens and tokens[0].term in _PRONOUNS:
        return False
    return not _NOT_A_LASTING_FACT.search(claim.text)


def _measure(value: str) -> _Measure:
    return _Measure(
        sorts={token.sort for token in tokenize(value)} & VALUE_SORTS,
        is_size=not terms(value).isdisjoint(vocabulary.SIZE_UNITS),
        symbols=re.findall("[$€£%]", value),
    )


def _without_idle_words(text: str) -> list[Token]:
    return [token for token in tokenize(text) if token.term not in _IDLE_WORDS]


def _holds_one_word(claim: ParsedClaim, before: str, was: str, now: str) -> bool:
    """Whether the place after `before` is a state, a frequency or a setting, which has one word at a time."""
    is_labelled = _is_label(claim, before)
    if vocabulary.are_opposites(terms(was), terms(now)):
        words = _without_idle_words(before)
        follows_copula = bool(words) and words[-1].term in _COPULAS
        is_frequency = terms(was) <= vocabulary.FREQUENCIES
        return (is_labelled or follows_copula or is_frequency) and not _is_one_of_many(claim)
    if not is_labelled:
        return False
    label = term_list(claim.subject)
    is_setting = label[-1] in vocabulary.SETTINGS or label[0] in vocabulary.SINGLING_OUT
    return is_setting and len(terms(was)) == len(terms(now)) == 1


def _holds_one_number(claim: ParsedClaim, before: str, was: str) -> bool:
    """Whether the words in `before` lead up to a number that there is only one of."""
    if _is_one_of_many(claim):
        return False
    if _is_label(claim, before) or before.rstrip().endswith(_CJK_COPULAS):
        return True
    # "A daughter aged 5" may be one of several, and "a timeout of 30 s" is not.
    is_indefinite = any(token.spelling in _INDEFINITE_ARTICLES for token in tokenize(before))
    if is_indefinite and terms(before).isdisjoint(vocabulary.ATTRIBUTES):
        return False
    words = _without_idle_words(before)
    while words and words[-1].term in _LEAD_INS:
        words.pop()
    if len(words) < 2:
        return False
    last = words[-1].term
    if last in _COPULAS or last in vocabulary.BOUNDS or last in vocabulary.MEASURING_VERBS:
        return True
    if claim.form is Form.NONE or words[-2].term in _SCOPE_WORDS:
        return False
    return last in vocabulary.ATTRIBUTES or _is_version(words, was)


def _is_version(words: Sequence[Token], value: str) -> bool:
    """Match "uses Node 18" and "runs on Python 3.12". Tests are run on several versions at once."""
    *opening, product = [token for token in words if token.term != "on"]
    if not opening or opening[-1].spelling not in _VERSION_VERBS:
        return False
    is_name = not product.spelling.islower() or "." in value
    is_tested = any(token.term in _TESTING_WORDS for token in opening)
    return is_name and not is_tested


def _is_label(claim: ParsedClaim, before: str) -> bool:
    """Whether `before` is the claim's label and nothing more."""
    return claim.form is Form.LABEL and term_list(before) == term_list(claim.subject)


def _is_one_of_many(claim: ParsedClaim) -> bool:
    """Whether the subject is a kind of thing, as in "Holiday" or "Blocked IP", and not one thing."""
    words = without_fillers(claim.subject)
    if not words or words[0].term in vocabulary.SINGLING_OUT:
        return False
    first = words[0].spelling
    opens_with_participle = first.endswith("ed") and len(first) >= _MIN_PARTICIPLE_CHARS
    if claim.form is Form.LABEL and opens_with_participle:
        return True
    return words[-1].term in vocabulary.RECURRING
