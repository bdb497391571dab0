"""What an entry is about: the key of a row, the label before a colon, or the words before the verb."""

import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from memgit.formats.entries import read_stamp, split_cells
from memgit.formats.refs import split_tags
from memgit.patterns import lazy_pattern
from memgit.text.tokens import VALUE_SORTS, Sort, Token, term_list, terms, tokenize

# Labels that say what sort of remark follows, and nothing of its subject.
_REMARK = lazy_pattern(
    r"[*_]{0,2}(?:lessons?(?: learned)?|learn(?:ed|ing)|takeaway|gotcha|pitfall|workaround|root cause|remember"
    r"|notes?(?: for(?: the)? future| to self)?|decision|decided|todo|idea|tip|warning|important|fix|fact"
    r"|finding|update|correction|reminder|question|fyi)[*_]{0,2}[:：][*_]{0,2}\s*",
    re.IGNORECASE,
)
FORMER_VALUE = lazy_pattern(r"\s*\(was ([^()]*)\)(?=[.\s|]*$)")
_POINTER = lazy_pattern(r"(?:\.\.\.)? \(see `[^`]+\.md`\)")
_LABEL_END = lazy_pattern(r"[:：](?=[\s*_]|$|[^\x00-\x7f])|\s[—–=-]\s|\s?→\s?|\s\(|=")
_VERB = lazy_pattern(
    r"\b(?:is|are|was|were|has|have|had|does|do|did|can|cannot|will|must|should|needs?|uses?|prefers?|runs?"
    r"|listens?|lives?|works?|likes?|loves?|hates?|wants?|requires?|supports?|lacks?|takes?|costs?|expires?"
    r"|owns?|goes|stays?|starts?|ends?|points?|defaults?|rotates?|happens?|moved|switched|changed|at"
    r"|\w+n['’]t)\b|使用|改为|喜欢|偏好|[是为は在用은는]",
    re.IGNORECASE,
)
_LEAD_IN = lazy_pattern(r"\*\*(?!\[)([^*\n]{1,120}[.!])\*\*\s")
_TENTATIVE = lazy_pattern("todo|idea|question|root cause|workaround|fix", re.IGNORECASE)
_COUNT = lazy_pattern(r"(?<![\w#.-])\d[\d,]{0,40}(?=\+? (?:[a-z-]+ ){0,2}[a-z-]+[^\Wsu]s\b)|[$€£][\d,.]+\w?")
_MAX_SUBJECT_TERMS = 8


class Form(Enum):
    ROW = "row"
    LABEL = "label"
    SENTENCE = "sentence"
    NONE = "none"


class Match(Enum):
    SAME = "same"
    OTHER_KEY = "other key"
    """Two of a series: another row date, ticket or batch."""
    OTHER = "other"
    UNKNOWN = "unknown"


class ParsedClaim(NamedTuple):
    """An entry's text, cut into what it is about and what it says of that."""

    form: Form
    subject: str
    value: str
    text: str
    project: str = ""
    """The argument of its category: `~/site` for `[proj:~/site]`."""


class Asides(NamedTuple):
    """What `bare_text` drops, though two entries that differ in it are not interchangeable."""

    is_tentative: bool
    """Its label makes it a plan, or a remark on one incident."""
    former_value: list[str]


def asides(text: str) -> Asides:
    body = _unstamped(text)[1]
    label = _REMARK.match(body)
    return Asides(bool(label and _TENTATIVE.search(label[0])), FORMER_VALUE.findall(body[-500:]))


def _unstamped(text: str) -> tuple[str | None, str]:
    stamp = read_stamp(re.sub(r"^\s*[-*+]\s+", "", split_tags(text)[0].strip()))
    return stamp.category, stamp.body


def bare_text(text: str) -> str:
    """Drop what is no part of the claim: marker, stamp, tags, a remark's label, a pointer, a former value."""
    text = _POINTER.sub("", _unstamped(text)[1])
    if match := _REMARK.match(text):
        text = text[match.end() :]
    return FORMER_VALUE.sub("", text) if "(was " in text and len(text) < 5000 else text


@lru_cache(maxsize=1 << 14)
def read_claim(text: str) -> ParsedClaim:
    project = (_unstamped(text)[0] or "").partition(":")[2].strip().rstrip("/")
    return _cut(bare_text(text))._replace(project=project)


def _cut(text: str) -> ParsedClaim:
    if text.startswith("|") and len(cells := split_cells(text)) > 1:
        # A date alone names no row, since a day has several.
        width = 2 if len(cells) > 2 and _is_date(cells[0]) else 1
        return ParsedClaim(Form.ROW, " | ".join(cells[:width]), " | ".join(cells[width:]), text)
    if (lead := _LEAD_IN.match(text)) and 0 < len(terms(lead[1])) <= _MAX_SUBJECT_TERMS:
        return ParsedClaim(Form.LABEL, lead[1], text[lead.end() :], text)
    head = text[:200]
    ends = [(Form.LABEL, _LABEL_END.search(head)), (Form.SENTENCE, _VERB.search(head, 1))]
    for form, end in sorted(ends, key=lambda pair: pair[1].start() if pair[1] else len(head)):
        if end and 0 < len(terms(head[: end.start()])) <= _MAX_SUBJECT_TERMS:
            return ParsedClaim(
                form, head[: end.start()], text[end.end() if form is Form.LABEL else end.start() :], text
            )
    return ParsedClaim(Form.NONE, "", text, text)


def match_subjects(older: str, newer: str) -> Match:
    first, second = read_claim(older), read_claim(newer)
    if _has_other_key(first, second) or len({first.project, second.project} - {""}) > 1:
        return Match.OTHER_KEY
    if Form.NONE in (first.form, second.form) or (first.form is Form.ROW) != (second.form is Form.ROW):
        return Match.UNKNOWN
    ours, theirs = (terms(claim.subject) - _counts(claim.subject) for claim in (first, second))
    if first.form is second.form is Form.LABEL and _is_same_ticket(ours, theirs):
        return Match.SAME
    if ours == theirs:
        # One word may be a category or an actor ("Goal: ...", "User likes ..."), which many entries share.
        is_short = max(len(terms(first.value)), len(terms(second.value))) <= 3
        is_specific = len(ours) > 1 and first.form is not Form.SENTENCE
        is_specific |= len(ours) == 1 and _opening(first) == _opening(second)
        is_same = first.form is Form.ROW or is_specific or (is_short and first.form is Form.LABEL)
        return Match.SAME if is_same else Match.UNKNOWN
    if first.form is Form.ROW:
        return Match.UNKNOWN if len(ours & theirs) * 3 >= min(len(ours), len(theirs)) * 2 else Match.OTHER_KEY
    # "Staging port" and "The port of staging" are cut differently, so look in the whole of the other text.
    is_apart = ours - terms(second.text) and theirs - terms(first.text)
    return Match.OTHER if is_apart else Match.UNKNOWN


def _is_same_ticket(ours: frozenset[str], theirs: frozenset[str]) -> bool:
    """Whether both labels are one ticket, with at most a word or two about it."""
    tickets = [{term for term in side if term[0] == "#"} for side in (ours, theirs)]
    return len(tickets[0]) == 1 and tickets[0] == tickets[1] and max(len(ours), len(theirs)) <= 3


def _counts(subject: str) -> set[str]:
    """Return the numbers that count things, as in "14 open issues", or price them. Others name a thing."""
    is_named = re.search(r"[A-Za-z] \d+ [a-z-]+s\W*$", subject) is not None
    return set() if is_named else {term for number in _COUNT.findall(subject) for term in terms(number)}


def _opening(claim: ParsedClaim) -> list[str]:
    return term_list(claim.value)[:3]


def _is_serial(token: Token) -> bool:
    return token.sort is Sort.DATE or (token.sort is Sort.NUMBER and token.spelling.endswith(("st", "nd", "rd", "th")))


def _is_date(text: str) -> bool:
    tokens = tokenize(text)
    return bool(tokens) and all(token.sort in (Sort.DATE, Sort.TIME) for token in tokens)


def _has_other_key(first: ParsedClaim, second: ParsedClaim) -> bool:
    ours, theirs = _keys(first), _keys(second)
    return any(sort in theirs and not values & theirs[sort] for sort, values in ours.items())


def _keys(claim: ParsedClaim) -> dict[Sort, set[str]]:
    """Return the values in the subject, or the date or ticket that a text without one opens with."""
    tokens = tokenize(claim.subject)
    if claim.form is Form.NONE:
        opening = [token for token in tokenize(claim.text) if token.sort is not Sort.FILLER][:3]
        tokens = tuple(t for n, t in enumerate(opening) if t.sort is Sort.TICKET or (not n and _is_serial(t)))
    counts = _counts(claim.subject)
    keys: dict[Sort, set[str]] = {}
    for token in tokens:
        if token.sort in VALUE_SORTS and token.term not in counts:
            keys.setdefault(token.sort, set()).add(token.term)
    return keys
