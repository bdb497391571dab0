"""A thing that memory holds to be broken, missing, waiting, off or on, and that a log reports otherwise."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from memgit.commands.verify import mood
from memgit.commands.verify.lines import Clause, Line, terms_of
from memgit.commands.verify.stale.claims import Bearing, Correction, Period, Report
from memgit.commands.verify.stale.corrections import with_value_replaced
from memgit.commands.verify.stale.logs import Logs
from memgit.commands.verify.stale.subjects import Subject, is_same_subject, name_terms, names_owner, owner_of, telling
from memgit.commands.verify.stale.values import TICKET
from memgit.model import Entry
from memgit.patterns import lazy_pattern


class _State(NamedTuple):
    holds: re.Pattern[str]
    ends: re.Pattern[str]


def _state(holds: str, ends: str) -> _State:
    return _State(*(lazy_pattern(rf"(?<![a-z-])(?:{words})(?![a-z-])", re.IGNORECASE) for words in (holds, ends)))


# That a thing works is no such state: it fails for an hour, and the log seldom says when it recovers.
_STATES = (
    _state(
        r"broken|down|failing|degraded|offline|unreachable|unavailable|not working|crashing|expired|suspended|blocked"
        r"|[壞坏]了|故障|失效",
        r"fixed|repaired|resolved|restored|recovered|unblocked|renewed|unsuspended|reinstated|back up|up again"
        r"|online|healthy|green|passing|working(?! on)|works|已?修[復复好]|已?恢[復复]",
    ),
    _state(
        r"missing|unset|not (?:yet )?(?:set(?: up)?|configured|installed|connected)(?: yet)?"
        r"|needs (?:an? )?(?:api )?(?:key|token|credentials|setup)|未[設设][置定]|未配置|未安[裝装]",
        r"(?:is|now|been) set(?: up)?|set up|configured|installed|connected|added|已[設设][置定]|已配置|已安[裝装]",
    ),
    _state(
        r"in[- ]progress|underway|wip|(?:in|under) review"
        r"|not (?:yet )?started|(?:pending|awaiting|waiting (?:for|on))(?: [a-z-]+){0,2}"
        r"|(?:[進进]行|[開开][發发]|[審审]核|申[請请])中",
        r"done|completed?|finished|shipped|launched|approved|accepted|claimed|verified|granted|signed off|rejected"
        r"|已?完成|已?通[過过]|已上[線线]",
    ),
    _state(
        r"disabled|paused|on hold|turned off|inactive|已?停用|已?[暫暂]停",
        r"(?:re-?)?enabled|resumed|unpaused|reactivated|turned (?:back )?on|已?[啟启]用",
    ),
    _state(
        r"enabled|active|已[啟启]用",
        r"disabled|paused|cancell?ed|decommissioned|retired|deactivated|turned off|shut down|已?停用|已?取消",
    ),
)
# In "Sync is broken" or "Sync: paused" the word is said of the subject. In "failing tests" it is part of one.
_AFTER_PREDICATE = lazy_pattern(
    r"\s*(?:$|[^\w\s]|\d|(?:since|until|for|due|because|again|now|today|fine|and|by|on|as|with|in|at|to)\b)",
    re.IGNORECASE,
)
# These are adjectives, or take no object that would be what they are said of.
_TAKES_NO_OBJECT = ("online", "healthy", "green", "passing", "working", "works", "complete", "done")
_OBJECT_END = lazy_pattern(r"\s(?:by|after|with|for|to|on|in|at|via|and)\s")
_LINKING_END = lazy_pattern(r"(?:[^\w)]|\b(?:is|are|was|has|been|still|currently)\b){0,12}$")
_MAX_SUBJECT_TERMS = 5


class _Statement(NamedTuple):
    subject: str
    word: str
    clause: Clause
    is_predicate: bool


class StateClaim(NamedTuple):
    entry: Entry
    line: Line
    state: _State
    statement: _Statement
    subject: frozenset[str]
    as_of: str = ""

    @property
    def terms(self) -> frozenset[str]:
        return terms_of(f"{self.statement.subject} {self.statement.word}")

    def find_reports(self, logs: Logs, period: Period) -> Iterator[Report]:
        for line in logs.read(logs.closest(self.subject, period.earliest)):
            if self.subject.isdisjoint(line.terms_in_context):
                continue
            if (ending := self._find_in(line, self.state.ends)) and not mood.is_passing(line.text):
                word = ending.word.lower().removeprefix("is ")
                name = self.statement.subject if name_terms(self.statement.subject) else self.line.above[-1]
                yield Report(line, Bearing.CHANGES, f"{name} is {word}", self._correction(ending, word, line))
            elif self._find_in(line, self.state.holds):
                yield Report(line, Bearing.AGREES)

    def _find_in(self, line: Line, words: re.Pattern[str]) -> _Statement | None:
        return next((found for found in _read_statements(line, words) if self._is_about(found, line)), None)

    def _is_about(self, statement: _Statement, line: Line) -> bool:
        theirs = name_terms(statement.subject)
        # "Brave API key" is not all of "Brave Search", but has nothing that "Brave Search needs an API key" lacks.
        if telling(theirs) & self.subject and len(theirs) > 1 and theirs <= self.line.terms:
            return True
        return is_same_subject(self.subject, self.line, Subject(theirs, line.terms_around(statement.clause)))

    def _correction(self, ending: _Statement, word: str, line: Line) -> Correction | None:
        is_all_it_says = self.line.terms <= self.terms
        is_same_label = telling(self.subject) and name_terms(ending.subject) == self.subject
        if not (is_all_it_says and is_same_label and names_owner(line, self.line)):
            return None
        text = with_value_replaced(self.entry, self.statement.word, word)
        stated = mood.phrase_around(ending.clause.text, ending.clause.text.find(ending.word))
        return Correction(text, stated, word) if text else None


def read_claims(entry: Entry, line: Line) -> Iterator[StateClaim]:
    for state in _STATES:
        if state.ends.search(state.holds.sub("", line.text)):
            continue
        # A heading such as "Blocked" makes a log's line a plan, but takes nothing from an entry's.
        for statement in _read_statements(Line(line.written, ()), state.holds):
            subject = name_terms(statement.subject) or owner_of(line)
            if statement.is_predicate and 0 < len(subject) <= _MAX_SUBJECT_TERMS and not TICKET.search(line.text):
                yield StateClaim(entry, line, state, statement, subject)


@lru_cache(maxsize=1 << 12)
def _read_statements(line: Line, words: re.Pattern[str]) -> Sequence[_Statement]:
    statements = []
    for clause in line.clauses:
        for word in words.finditer(clause.text):
            is_predicate = not word[0].isascii() or bool(_AFTER_PREDICATE.match(clause.text, word.end()))
            is_of_another_word = not is_predicate and word[0].lower() in _TAKES_NO_OBJECT
            if not is_of_another_word and mood.is_stated(line, clause.text, word.start()):
                subjects = _find_subjects(clause, word, is_predicate=is_predicate)
                statements += [_Statement(subject, word[0], clause, is_predicate) for subject in subjects]
    return statements


def _find_subjects(clause: Clause, word: re.Match[str], *, is_predicate: bool) -> list[str]:
    """It is the verb's object or comes before the word in its phrase. Failing both, it opens the sentence."""
    its_object = "" if is_predicate else _OBJECT_END.split(mood.phrase_after(clause.text, word.end()))[0]
    label, _, before = mood.phrase_before(clause.text, word.start()).rpartition(": ")
    nearby = list(filter(name_terms, [its_object, before if name_terms(before) else label]))
    opening = mood.PHRASE_END.split(f"{clause.host} {clause.text[: word.start()]}".strip("| "))[0]
    # In "Status: registered, pending" that leaves no name, since the subject is in the heading.
    return [_LINKING_END.sub("", subject).strip() for subject in nearby or [opening.partition(": ")[0]]]
