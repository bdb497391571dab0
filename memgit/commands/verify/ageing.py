"""Entries that time alone has put in doubt: a deadline, a relative date, or work that nobody has touched."""

import re
from collections.abc import Iterator
from datetime import date, timedelta

from memgit.commands.verify import mood
from memgit.commands.verify.days import DAY, read_day
from memgit.commands.verify.lines import Line, lines_of
from memgit.commands.verify.verdicts import Conclusion, Verdict
from memgit.model import Entry
from memgit.patterns import lazy_pattern
from memgit.store.records import is_record

# A deadline with no year is the next such day, unless one has only just gone by.
_LEAN_AHEAD = timedelta(days=160)
_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_SPAN = r"(?:\d+|a|two|three|a few) (?:days?|weeks?|months?)"
_LIMIT = lazy_pattern(
    r"\b(?:by|due(?: on| by)?|deadline(?: is)?|until|till|expires?(?: on)?|ends?(?: on)?|valid (?:through|to))"
    rf":? (?:{_WEEKDAY},? )?|截止(?:日期)?[:： ]?|到期[:： ]?",
    re.IGNORECASE,
)
OUTCOMES = (
    r"passed|missed|met|crossed|cleared|exceeded|reached|expired|ended|done|completed?|finished|shipped|resolved|closed"
)
"""The words for how something turned out, as a piece of a pattern."""
# The entry knows how it turned out, or tells of a limit in the past.
_OUTCOME = lazy_pattern(rf"\b(?:{OUTCOMES}|overdue|extended|was|were|had)\b|✅|已", re.IGNORECASE)
_RELATIVE = lazy_pattern(
    rf"\b(?:tomorrow|yesterday|tonight|(?:next|last|this(?: coming)?) (?:week(?:end)?|month|{_WEEKDAY})"
    rf"|in {_SPAN}|{_SPAN} (?:ago|away|left)|(?:earlier|later|due|ends?|opened|filed|started) today)\b(?!['’]s)"
    r"|明天|昨天|後天|后天|[上下本這这](?:[週周]|個月|个月)",
    re.IGNORECASE,
)
# In a rule, "yesterday" is whichever day came before, and "in 3 days" may be how long a thing takes.
_RULE = lazy_pattern(
    r"\b(?:always|never|every|each|daily|weekly|monthly|if|when|whenever|usually|must|should|don't|do not|e\.g|avoid"
    r"|like|such as|the (?:next|last))\b|每",
    re.IGNORECASE,
)
_QUOTED = lazy_pattern(r"`[^`]*`|\"[^\"]*\"|“[^”]*”|(?<!\w)'[^']*'(?!\w)")
_UNDER_WAY = lazy_pattern(
    r"^\[ \]|^todo:|🚧|(?:進行|进行)中|等待"
    # Before a noun, these describe a thing and not the work: "pending orders", "an in-progress deploy".
    r"|\b(?<!an )(?<!the )(?:in[- ]progress|in flight|wip|underway)\b(?! (?!since|on|until)[a-z])"
    r"|(?:\b(?:is|are|still)|:) pending\b(?=$|[.,;]| (?:since|on|until|review|approval))"
    r"|\b(?:currently|still|I am) (?:work|debugg|investigat|build|migrat|implement|refactor|wait|await)ing\b"
    r"|(?:^|: )(?:working on|waiting (?:on|for)|awaiting|blocked (?:on|by))\b|\bawaiting (?:review|merge|approval)\b",
    re.IGNORECASE,
)
_UNDER_WAY_TITLE = lazy_pattern(
    r"\b(?:in[- ]progress|in flight|wip|current (?:work|tasks?|focus|sprint)|active (?:work|tasks?))\b|進行中|进行中",
    re.IGNORECASE,
)


def find_ageing(entry: Entry, written: date, confirmed: list[date], today: date, max_days: int) -> Iterator[Conclusion]:
    """`written` is the day of its present words. Work may go untouched and unconfirmed for `max_days`."""
    if is_record(entry):
        return
    lines = [line for line in lines_of(entry) if not mood.is_listed_as_done(line)]
    yield from _find_outdated_days(lines, written, today)
    last = max([written, *confirmed])
    if (today - last).days > max_days and (words := find_work_under_way(lines)):
        reason = f'unfinished ("{words}"), and not touched or confirmed since {last}'
        yield Conclusion(Verdict.AGED, reason, about=(words,))


def find_passed_deadlines(entry: Entry, written: date, today: date) -> Iterator[Conclusion]:
    for line in lines_of(entry):
        yield from _find_deadlines(line, written, today)


def _find_deadlines(line: Line, written: date, today: date) -> Iterator[Conclusion]:
    for limit in _LIMIT.finditer(line.text):
        deadline = read_day(line.text[limit.end() :], near=written + _LEAN_AHEAD)
        if deadline and deadline < today and not _OUTCOME.search(line.text):
            yield Conclusion(Verdict.AGED, f"its deadline, {deadline}, has passed", about=(str(deadline),))


def _find_outdated_days(lines: list[Line], written: date, today: date) -> Iterator[Conclusion]:
    """Yield `aged` for a deadline that has passed, or a relative date."""
    for line in lines:
        yield from _find_deadlines(line, written, today)
        for clause in Line(_QUOTED.sub("", line.written), ()).clauses:
            relative = _RELATIVE.search(clause.text)
            if relative and not _RULE.search(f"{clause.host} {clause.text}") and not DAY.search(line.text):
                reason = f'it says "{relative[0]}", and was written by {written}'
                yield Conclusion(Verdict.AGED, reason, about=(relative[0],))


def find_work_under_way(lines: list[Line]) -> str | None:
    """Return the words by which they describe work in progress, if they do."""
    for line in lines:
        words = Line(_QUOTED.sub("", line.written), ()).text
        in_title = _UNDER_WAY_TITLE.search(line.above[-1]) if line.above else None
        if found := in_title or (not _RULE.search(words) and _UNDER_WAY.search(words)):
            return found[0].strip(": ")
    return None
