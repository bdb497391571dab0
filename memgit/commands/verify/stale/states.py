"""A thing that memory holds to be broken, missing, off or on, and that a log reports otherwise."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from memgit.commands.verify import mood
from memgit.commands.verify.lines import Clause, Line, terms_of
from memgit.commands.verify.stale.claims import Bearing, Period, Report
from memgit.commands.verify.stale.corrections import with_value_replaced
from memgit.commands.verify.stale.logs import Logs
from memgit.commands.verify.stale.subjects import (
    Subject,
    is_mostly_in,
    is_same_subject,
    owner_of,
    subject_terms,
    telling,
)
from memgit.model import Entry
from memgit.patterns import lazy_pattern

# For each state, the words for it and then those for its end. That a thing works is no such state: it fails for
# an hour, and the log seldom says when it recovers.
_WORDS = {
    "broken": (
        r"broken|down|failing|degraded|offline|unreachable|unavailable|not working|crashing|expired|suspended|blocked"
        r"|[壞坏]了|故障|失效",
        r"fixed|repaired|resolved|restored|recovered|unblocked|renewed|unsuspended|reinstated|back (?:up|online)"
        r"|(?:up|online|healthy|green|passing|work(?:s|ing)) (?:again|now)|now (?:up|online|healthy|work(?:s|ing))"
        r"|已?修[復复好]|已?恢[復复]",
    ),
    "missing": (
        r"missing|unset|not (?:yet )?(?:set(?: up)?|configured|installed|connected)|未[設设][置定]|未配置|未安[裝装]",
        r"(?:is|now|been) set(?: up)?|set up|configured|installed|connected|added|已[設设][置定]|已配置|已安[裝装]",
    ),
    "off": (
        r"disabled|paused|on hold|turned off|inactive|已?停用|已?[暫暂]停",
        r"(?:re-?)?enabled|resumed|unpaused|reactivated|turned (?:back )?on|已?[啟启]用",
    ),
    "on": (
        r"enabled|active|已[啟启]用",
        r"disabled|paused|cancell?ed|decommissioned|retired|deactivated|turned off|shut down|已?停用|已?取消",
    ),
}
_HOLDS = {name: lazy_pattern(rf"(?<![a-z-])(?:{words})(?![a-z-])", re.I) for name, (words, _) in _WORDS.items()}
_ENDS = {name: lazy_pattern(rf"(?<![a-z-])(?:{words})(?![a-z-])", re.I) for name, (_, words) in _WORDS.items()}
# In "Dishwasher is broken" or "Sync: paused" the word is said of the subject. In "failing tests" it is part of one.
_AFTER_PREDICATE = lazy_pattern(
    r"\s*(?:$|[^\w\s]|(?:since|until|for|due|because|again|by|on|as|with|in|at)\b|\d)", re.I
)
_TICKET = lazy_pattern(r"#\d|\b[A-Z]{2,10}-\d")
_MAX_SUBJECT_TERMS = 5


class _Statement(NamedTuple):
    subject: str
    word: str
    clause: Clause


class StateClaim(NamedTuple):
    entry: Entry
    line: Line
    state: str
    statement: _Statement
    as_of: str = ""

    @property
    def terms(self) -> frozenset[str]:
        return terms_of(f"{self.statement.subject} {self.statement.word}")

    def find_reports(self, logs: Logs, period: Period) -> Iterator[Report]:
        ours = subject_terms(self.statement.subject) or owner_of(self.line)
        for line in logs.near(period.earliest, ours):
            if not is_mostly_in(ours, line.terms_in_context):
                continue
            ends = [found for found in _read_statements(line, _ENDS[self.state]) if self._is_about(ours, found, line)]
            holds = [found for found in _read_statements(line, _HOLDS[self.state]) if self._is_about(ours, found, line)]
            if ends:
                word = ends[0].word.lower().removeprefix("is ")
                finding = f"{self.statement.subject or self.line.above[-1]} is {word}"
                yield Report(line, Bearing.CHANGES, finding, self._correction(ends[0], word))
            elif holds:
                yield Report(line, Bearing.AGREES)
            elif mood.has_second_thoughts(line.text):
                yield Report(line, Bearing.DOUBTS)

    def _is_about(self, ours: frozenset[str], statement: _Statement, line: Line) -> bool:
        theirs = subject_terms(statement.subject)
        if telling(ours) and ours <= theirs and len(theirs - self.line.terms_in_context) <= len(ours):
            return True
        return is_same_subject(ours, self.line, Subject(theirs, line.terms_around(statement.clause)))

    def _correction(self, ending: _Statement, word: str) -> str | None:
        is_all_it_says = self.line.terms <= self.terms
        is_same_label = subject_terms(ending.subject) == subject_terms(self.statement.subject)
        if is_all_it_says and is_same_label and telling(subject_terms(ending.subject)):
            return with_value_replaced(self.entry, self.statement.word, word)
        return None


def read_claims(entry: Entry, line: Line) -> Iterator[StateClaim]:
    for state, pattern in _HOLDS.items():
        if _ENDS[state].search(line.text):
            continue
        for statement in _read_statements(Line(line.written, ()), pattern):
            subject = subject_terms(statement.subject) or owner_of(line)
            is_predicate = _AFTER_PREDICATE.match(line.text, line.text.find(statement.word) + len(statement.word))
            if is_predicate and 0 < len(subject) <= _MAX_SUBJECT_TERMS and not _TICKET.search(statement.subject):
                yield StateClaim(entry, line, state, statement)


@lru_cache(maxsize=1 << 12)
def _read_statements(line: Line, pattern: re.Pattern[str]) -> Sequence[_Statement]:
    """The subject is before the word in its phrase, or else after it, or else all that comes before in the line."""
    statements = []
    for clause in line.clauses:
        for word in pattern.finditer(clause.text):
            if mood.is_stated(line, clause.text, word.start()):
                subjects = (
                    mood.phrase_before(clause.text, word.start()),
                    "" if _AFTER_PREDICATE.match(clause.text, word.end()) else _object_after(clause.text, word.end()),
                    f"{clause.host} {clause.text[: word.start()]}",
                )
                subject = next(filter(subject_terms, subjects), "")
                statements.append(_Statement(_without_verb(subject), word[0], clause))
    return statements


def _object_after(clause: str, position: int) -> str:
    return re.split(r"\s(?:by|after|with|for|to|on|in|at|via|and)\s", mood.phrase_after(clause, position))[0]


def _without_verb(subject: str) -> str:
    return re.sub(r"(?:\W|\b(?:is|are|was|has|been|still|currently)\b)*$", "", subject[-200:]).strip()
