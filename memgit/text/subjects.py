"""What an entry is about: the key of a row, the label before a colon, or the words before the verb."""

import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from memgit.formats.citations import without_citations
from memgit.formats.entries import Stamp, read_stamp, split_cells
from memgit.formats.refs import split_tags
from memgit.patterns import lazy_pattern
from memgit.text.labels import FOREIGN_INCIDENTS, FOREIGN_REMARKS
from memgit.text.tokens import VALUE_SORTS, Sort, Token, term_list, terms, tokenize, without_fillers

FORMER_VALUE = lazy_pattern(r"\s*\(was ([^()]*)\)(?=[.\s|]*$)")
"""The "(was 8443)" at the end of an entry whose value was replaced."""

# Labels that say what sort of remark follows, and nothing of its subject.
_REMARK = lazy_pattern(
    r"[*_]{0,2}(?:lessons?(?: learned)?|learn(?:ed|ing)|takeaway|gotcha|pitfall|workaround|root cause|remember"
    r"|notes?(?: for(?: the)? future| to self)?|decision|decided|todo|idea|tip|warning|important|fix|fact"
    r"|finding|update|correction|reminder|question|fyi|"
    rf"{'|'.join(FOREIGN_REMARKS)})[*_]{{0,2}}[:：][*_]{{0,2}}\s*",
    re.IGNORECASE,
)
# Those of them that mark a plan, or a remark on one incident.
_TENTATIVE = lazy_pattern("|".join(["todo|idea|question|root cause|workaround|fix", *FOREIGN_INCIDENTS]), re.IGNORECASE)
# What a shortened entry ends in: "... (see `topics/deploy.md`)".
_POINTER = lazy_pattern(r"(?:\.\.\.)? \(see `[^`]+\.md`\)")
# A colon (not that of 9:30 or a URL), a dash between spaces, an arrow, an opening bracket or an equals sign.
_LABEL_END = lazy_pattern(r"：(?!\d\d\b)|:(?=[\s*_]|$|[^\x00-\x7f])|\s[—–=-]\s|\s?→\s?|\s\(|=")
# Where the subject of a sentence ends.
_VERB = lazy_pattern(
    r"\b(?:is|are|was|were|has|have|had|does|do|did|can|cannot|will|must|should|needs?|uses?|prefers?|runs?"
    r"|listens?|lives?|works?|likes?|loves?|hates?|wants?|requires?|supports?|lacks?|takes?|costs?|expires?"
    r"|owns?|goes|stays?|starts?|ends?|points?|defaults?|rotates?|happens?|moved|switched|changed|at"
    r"|\w+n['’]t)\b|使用|改为|喜欢|偏好|[是为は在用은는]",
    re.IGNORECASE,
)
# A bold sentence that serves as a label: "**Pin the version.** Otherwise ...".
_BOLD_LEAD_IN = lazy_pattern(r"\*\*(?!\[)([^*\n]{1,120}[.!])\*\*\s")
# A number shortly before a plural, as in "14 open issues", or a price.
_COUNT = lazy_pattern(r"(?<![\w#.-])\d[\d,]{0,40}(?=\+? (?:[a-z-]+ ){0,2}[a-z-]+[^\Wsu]s\b)|[$€£][\d,.]+\w?")
# In "Server 2 logs" the number comes before a plural too, and is part of a name.
_NUMBERED_NAME = lazy_pattern(r"[A-Za-z] \d+ [a-z-]+s\W*$")

# An opening that is longer than this is no subject.
_MAX_SUBJECT_TERMS = 8
_MAX_SUBJECT_CHARS = 200
# A former value is looked for in this much of the end of a text, and is left in a text as long as this.
_FORMER_VALUE_TAIL_CHARS = 500
_LONG_TEXT_CHARS = 5000
# Under one label, values this short are rivals.
_MAX_SHORT_VALUE_TERMS = 3
# A label with a ticket in it is about that ticket, unless it is longer than this.
_MAX_TICKET_LABEL_TERMS = 3
# How much of a value, or of a text without a subject, counts as its opening.
_OPENING_TERMS = 3
# Two rows may be one if their keys share this much of the shorter key.
_MIN_SHARED_ROW_KEY = 2 / 3


class Form(Enum):
    """How a text names its subject."""

    ROW = "row"
    """| staging | 8443 |"""
    LABEL = "label"
    """Staging port: 8443"""
    SENTENCE = "sentence"
    """Staging uses port 8443"""
    NONE = "none"


class Match(Enum):
    """How the subjects of two texts compare."""

    SAME = "same"
    OTHER_KEY = "other key"
    """Two of a series: another row date, ticket or batch."""
    OTHER = "other"
    UNKNOWN = "unknown"


class ParsedClaim(NamedTuple):
    """An entry's bare `text`, cut into what it is about and what it says of that."""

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


def read_asides(text: str) -> Asides:
    body = _split_stamp(text).body
    label = _REMARK.match(body)
    is_tentative = bool(label and _TENTATIVE.search(label[0]))
    return Asides(is_tentative, FORMER_VALUE.findall(body[-_FORMER_VALUE_TAIL_CHARS:]))


def is_marked(text: str) -> bool:
    """Whether it opens with a label such as "Lesson:" or "Decision:"."""
    return bool(_REMARK.match(_split_stamp(text).body))


def bare_text(text: str) -> str:
    """Drop what is no part of the claim: marker, stamp, tags, citations, a label, a pointer, a former value."""
    text = _POINTER.sub("", without_citations(_split_stamp(text).body))
    if label := _REMARK.match(text):
        text = text[label.end() :]
    if "(was " in text and len(text) < _LONG_TEXT_CHARS:
        text = FORMER_VALUE.sub("", text)
    return text


@lru_cache(maxsize=1 << 14)
def read_claim(text: str) -> ParsedClaim:
    """Cut an entry's text into subject and value. If it names no subject, all of it is the value."""
    category = _split_stamp(text).category or ""
    project = category.partition(":")[2].strip().rstrip("/")
    bare = bare_text(text)
    claim = _cut_row(bare) or _cut_lead_in(bare) or _cut_prose(bare) or ParsedClaim(Form.NONE, "", bare, bare)
    return claim._replace(project=project)


def match_subjects(older: str, newer: str) -> Match:
    """Say whether two texts are about the same thing, as far as their subjects tell."""
    first = read_claim(older)
    second = read_claim(newer)
    is_other_project = first.project and second.project and first.project != second.project
    if is_other_project or _has_other_key(first, second):
        return Match.OTHER_KEY
    is_one_a_row = (first.form is Form.ROW) != (second.form is Form.ROW)
    if is_one_a_row or Form.NONE in (first.form, second.form):
        return Match.UNKNOWN

    ours = terms(first.subject) - _counts(first.subject)
    theirs = terms(second.subject) - _counts(second.subject)
    if first.form is second.form is Form.LABEL and _is_same_ticket(ours, theirs):
        return Match.SAME
    if ours == theirs:
        return Match.SAME if _names_one_thing(ours, first, second) else Match.UNKNOWN
    if first.form is Form.ROW:
        is_close = len(ours & theirs) >= _MIN_SHARED_ROW_KEY * min(len(ours), len(theirs))
        return Match.UNKNOWN if is_close else Match.OTHER_KEY
    # "Staging port" and "The port of staging" are cut differently, so look in the whole of the other text.
    if ours <= terms(second.text) or theirs <= terms(first.text):
        return Match.UNKNOWN
    return Match.OTHER


def _split_stamp(text: str) -> Stamp:
    """Read the stamp of a text that may still have its marker and tags. The body has neither."""
    untagged, _ = split_tags(text)
    return read_stamp(re.sub(r"^\s*[-*+]\s+", "", untagged.strip()))


def _cut_row(text: str) -> ParsedClaim | None:
    if not text.startswith("|"):
        return None
    cells = split_cells(text)
    if len(cells) < 2:
        return None
    # A date alone names no row, since a day has several.
    key_cells = 2 if len(cells) > 2 and _is_date(cells[0]) else 1
    return ParsedClaim(Form.ROW, " | ".join(cells[:key_cells]), " | ".join(cells[key_cells:]), text)


def _cut_lead_in(text: str) -> ParsedClaim | None:
    lead_in = _BOLD_LEAD_IN.match(text)
    if lead_in and _can_be_subject(lead_in[1]):
        return ParsedClaim(Form.LABEL, lead_in[1], text[lead_in.end() :], text)
    return None


def _cut_prose(text: str) -> ParsedClaim | None:
    """Cut at the end of a label or before a verb, whichever first leaves a subject. A label wins a tie."""
    head = text[:_MAX_SUBJECT_CHARS]
    cuts = []
    if label_end := _LABEL_END.search(head):
        cuts.append(ParsedClaim(Form.LABEL, text[: label_end.start()], text[label_end.end() :], text))
    # A verb that opens the text, as in "Use tabs", has no subject before it.
    if verb := _VERB.search(head, 1):
        cuts.append(ParsedClaim(Form.SENTENCE, text[: verb.start()], text[verb.start() :], text))
    for claim in sorted(cuts, key=lambda cut: len(cut.subject)):
        if _can_be_subject(claim.subject):
            return claim
    return None


def _can_be_subject(text: str) -> bool:
    return 0 < len(terms(text)) <= _MAX_SUBJECT_TERMS


def _is_date(text: str) -> bool:
    tokens = tokenize(text)
    return bool(tokens) and all(token.sort in (Sort.DATE, Sort.TIME) for token in tokens)


def _names_one_thing(subject: frozenset[str], first: ParsedClaim, second: ParsedClaim) -> bool:
    """Whether the `subject` that both have is one thing.

    It may be a category or an actor ("Goal: ...", "User likes ..."), which many entries share.
    """
    if first.form is Form.ROW:
        return True
    if len(subject) == 1 and _opening(first) == _opening(second):
        return True
    if first.form is not Form.LABEL:
        return False
    if len(subject) > 1:
        return True
    return max(len(terms(first.value)), len(terms(second.value))) <= _MAX_SHORT_VALUE_TERMS


def _opening(claim: ParsedClaim) -> list[str]:
    return term_list(claim.value)[:_OPENING_TERMS]


def _is_same_ticket(ours: frozenset[str], theirs: frozenset[str]) -> bool:
    """Whether both labels are one ticket, with at most a word or two about it."""
    if max(len(ours), len(theirs)) > _MAX_TICKET_LABEL_TERMS:
        return False
    tickets = _tickets(ours)
    return len(tickets) == 1 and tickets == _tickets(theirs)


def _tickets(label: frozenset[str]) -> set[str]:
    return {term for term in label if term.startswith("#")}


def _counts(subject: str) -> set[str]:
    """Return the numbers that count things, as in "14 open issues", or price them. Others name a thing."""
    counts: set[str] = set()
    if not _NUMBERED_NAME.search(subject):
        for number in _COUNT.findall(subject):
            counts |= terms(number)
    return counts


def _has_other_key(first: ParsedClaim, second: ParsedClaim) -> bool:
    """Whether both have a key of one sort and share none of it, as "Server 1" and "Server 2" do."""
    theirs = _keys(second)
    return any(sort in theirs and keys.isdisjoint(theirs[sort]) for sort, keys in _keys(first).items())


@lru_cache(maxsize=1 << 12)
def _keys(claim: ParsedClaim) -> dict[Sort, set[str]]:
    """Return, by sort, the values that say which one of a series a claim is about."""
    tokens = _opening_keys(claim.text) if claim.form is Form.NONE else tokenize(claim.subject)
    counts = _counts(claim.subject)
    keys: dict[Sort, set[str]] = {}
    for token in tokens:
        if token.sort in VALUE_SORTS and token.term not in counts:
            keys.setdefault(token.sort, set()).add(token.term)
    return keys


def _opening_keys(text: str) -> list[Token]:
    """Return the date or ordinal that a text opens with, and the tickets among its first words."""
    opening = without_fillers(text)[:_OPENING_TERMS]
    keys = [token for token in opening if token.sort is Sort.TICKET]
    if opening and _is_date_or_ordinal(opening[0]):
        keys.append(opening[0])
    return keys


def _is_date_or_ordinal(token: Token) -> bool:
    if token.sort is Sort.NUMBER:
        return token.spelling.endswith(("st", "nd", "rd", "th"))
    return token.sort is Sort.DATE
