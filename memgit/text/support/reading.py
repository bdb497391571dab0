"""Reading a line closely: its words and values, where each stands, and whether the line asserts it."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from memgit.patterns import lazy_pattern
from memgit.text.support.hedges import CHANGE, FORMER, UNSETTLED
from memgit.text.support.values import Value, read_value
from memgit.text.tokens import Sort, Token, has_value, read_tokens
from memgit.text.vocabulary import STATE_SIDES, SYNONYMS

COPULAS = ("is", "are", "was", "were")
# Within its sentence, a plan unsettles this much of what follows, and any other sign as much before it too.
_UNSETTLED_CHARS = 100
# These unsettle the rest of their clause.
_CONDITIONS = frozenset({"if", "unless", "whether", "will", "would", "could", "should"})

_SENTENCE_END = lazy_pattern(r"(?<=[.!?])[*_]{0,2}\s(?!\d\d?\b)|(?<=[。！？])")
# The comma of "March 5, 2026" ends nothing, nor does that of "1,200".
_CLAUSE_END = lazy_pattern(
    r"[;()|；，（）—·]|,(?!(?<=\d,)\d| (?:19|20)\d\d\b)|\s(?:and|but|while|whereas|because|so|with|[-–])\s"
)
# Signs that the tokens leave out, as the words that they stand for.
_SIGN = lazy_pattern(r"%|(?:[~≈≥≤]|(?<![-=\w])[<>]=?) ?(?=[$€£]?\d)|(?<=[$€£]) (?=\d)| (?=,)")
_SIGN_WORDS = {"%": " percent ", "~": " about ", "≈": " about ", ">": " over ", "<": " under ", "": ""}
_SIGN_WORDS |= {"≥": " at least ", ">=": " at least ", "≤": " at most ", "<=": " at most "}
# Turns of phrase, as the plainer words that are read below.
_PHRASES = (
    (lazy_pattern(r"(?<![\w.,$#-])(\$?\d[\d.,]{0,20}[kKM]?)(?:\+(?![\w$])| or (?:more|later)\b)"), r"at least \1"),
    (lazy_pattern(r"(?<![\w+])\+(?=\$?\d)"), "by "),
    (lazy_pattern(r"\b(?:[Ff]ail(?:s|ed) to|[Ss]topped(?= \w+ing\b))\b"), "not"),
    (lazy_pattern(r"\b(?:[Nn]eeds?|[Ww]ants?|[Gg]oing|[Ss]till ha(?:ve|s)|yet) to\b"), "would"),
    (lazy_pattern(r"(?<!\bis )(?<!\bare )(?<!\bwas )(?<!\bbe )\bused to\b"), "formerly"),
    (lazy_pattern(r"(\bis|\bare|:) on(?=\s*(?:[.,;]|$))"), r"\1 enabled"),
    (lazy_pattern(r"(\bis|\bare|:) off(?=\s*(?:[.,;]|$))"), r"\1 disabled"),
    (lazy_pattern(r"(\b(?i:moved|switched|migrated)\b[^,;.]{0,40}?) (?:from|off) (?!.{0,60}\bto )"), r"\1 formerly "),
    (lazy_pattern(r"(refer.{1,40}?) over\b"), r"\1 rather than"),
)
_OTHER_NEGATIONS = frozenset({"não", "nao", "nunca", "sem", "nothing", "nobody", "non"})
# A pair of characters with one of these spans two words.
_CHINESE_FILLERS = frozenset("是为的了在从已")

# How far apart two things stand, in words, when one of these is between them.
_CLAUSE_GAP = 3
_SENTENCE_GAP = 6


class Standing(Enum):
    ASSERTED = "asserted"
    REPLACED = "replaced"
    """The 8443 of "moved from 8443 to 9443"."""
    UNSETTLED = "unsettled"
    """Planned, asked or tried."""


class Part(NamedTuple):
    """A word, an identifier or a value."""

    token: Token
    term: str
    value: Value | None
    position: int
    place: int
    """Like its position, but the end of a clause or a sentence counts for several."""
    clause: int
    is_denied: bool
    standing: Standing
    link: str
    """The filler just before it, such as "is" or "to", if there is one."""
    is_predicate: bool
    """In its clause it comes after "is" or the like, or after a label."""

    @property
    def is_name(self) -> bool:
        """Whether it is a ticket, a hash, a word such as `k8s`, or one with a capital."""
        spelling = self.token.spelling
        return self.value is None and (not self.term.isalpha() or spelling != spelling.lower())


def read_parts(line: str) -> tuple[Part, ...]:
    reader = _Reader()
    line = _SIGN.sub(lambda sign: _SIGN_WORDS[sign[0].strip()], line)
    for phrase, plainer in _PHRASES:
        line = phrase.sub(plainer, line)
    for sentence in _SENTENCE_END.split(line):
        reader.read_sentence(sentence)
    return tuple(reader.parts)


class _Reader:
    def __init__(self) -> None:
        self.parts: list[Part] = []
        self._place = 0
        self._clause = 0
        self._is_denied = False
        self._is_condition = False
        self._is_predicate = False

    def read_sentence(self, sentence: str) -> None:
        for stretch, standing in _stretches(sentence):
            first, *others = _CLAUSE_END.split(stretch)
            self._read(first, standing)
            for clause in others:
                self._end_clause(_CLAUSE_GAP)
                self._read(clause, standing)
        self._end_clause(_SENTENCE_GAP)

    def _end_clause(self, gap: int) -> None:
        self._place += gap
        self._clause += 1
        self._is_denied = self._is_condition = self._is_predicate = False

    def _read(self, text: str, standing: Standing) -> None:
        """A "not" in a label does not reach past its colon."""
        for number, piece in enumerate(text.split(": ")):
            if number:
                self._is_denied = False
                self._is_predicate = True
            self._read_tokens(read_tokens(piece), standing)

    def _read_tokens(self, tokens: Sequence[Token], standing: Standing) -> None:
        # In "from port 8443 to 9443", the port is still a port.
        words_stand = standing is Standing.REPLACED and has_value(tokens)
        position = 0
        link = ""
        while position < len(tokens):
            token = tokens[position]
            word = token.spelling.lower()
            value, position = read_value(tokens, position) or (None, position + 1)
            if word in _CONDITIONS:
                self._is_condition = True
            elif word in COPULAS:
                self._is_predicate = True
            elif value is None and (token.sort is Sort.NEGATION or word in _OTHER_NEGATIONS):
                self._deny(is_last=position == len(tokens))
            elif value or not _is_filler(token):
                self._add(token, value, Standing.ASSERTED if words_stand and not value else standing, link)
            link = word if value is None and _is_filler(token) else ""

    def _deny(self, is_last: bool) -> None:
        self._is_denied = True
        # "Notification sent: no" denies what came before.
        if is_last and self.parts and self.parts[-1].clause == self._clause:
            self.parts[-1] = self.parts[-1]._replace(is_denied=True)

    def _add(self, token: Token, value: Value | None, standing: Standing, link: str) -> None:
        term = value.term if value else SYNONYMS.get(token.term, token.term)
        # "Is required" is a state, and no synonym of "needs".
        if link in COPULAS and token.term in STATE_SIDES:
            term = token.term
        if self._is_condition:
            standing = Standing.UNSETTLED
        self._place += 1
        where = (len(self.parts), self._place, self._clause)
        self.parts.append(Part(token, term, value, *where, self._is_denied, standing, link, self._is_predicate))


def _is_filler(token: Token) -> bool:
    return token.sort is Sort.FILLER or not _CHINESE_FILLERS.isdisjoint(token.term)


def _stretches(sentence: str) -> Iterator[tuple[str, Standing]]:
    """Cut a sentence where its standing changes."""
    start = 0
    for begin, end in _unsettled_spans(sentence):
        if end > start:
            begin = max(begin, start)
            yield from _settled_stretches(sentence[start:begin])
            yield sentence[begin:end], Standing.UNSETTLED
            start = end
    yield from _settled_stretches(sentence[start:])


def _unsettled_spans(sentence: str) -> list[tuple[int, int]]:
    spans = []
    for sign in UNSETTLED.finditer(sentence):
        is_plan = sign.lastgroup == "plan"
        begin = sign.start() if is_plan else sentence.rfind(" ", 0, max(sign.start() - _UNSETTLED_CHARS, 0)) + 1
        end = sentence.find(" ", sign.end() + _UNSETTLED_CHARS)
        spans.append((begin, len(sentence) if end < 0 else end))
    return sorted(spans)


def _settled_stretches(text: str) -> Iterator[tuple[str, Standing]]:
    start = 0
    for former in FORMER.finditer(text):
        if _is_replaced(former):
            yield text[start : former.start()], Standing.ASSERTED
            yield former[0], Standing.REPLACED
            start = former.end()
    yield text[start:], Standing.ASSERTED


def _is_replaced(former: re.Match[str]) -> bool:
    """An arrow also means "leads to", so it replaces only a number by a number."""
    after = former.string[former.end() : former.end() + 6]
    if after.startswith(("→", "->")):
        return _starts_with_number(former[0].rpartition("=")[2]) and _starts_with_number(after.lstrip("→-> "))
    return bool(CHANGE.search(former.string, max(former.start() - 80, 0), former.end() + 1))


def _starts_with_number(text: str) -> bool:
    return text.lstrip("*`(~$€£v")[:1].isdigit()
