"""Whether an entry says of itself that its work is finished, or still open. No log is read."""

import re

from memgit.commands.verify import mood
from memgit.commands.verify.ageing import OUTCOMES, find_work_under_way
from memgit.commands.verify.lines import Line, lines_of
from memgit.commands.verify.stale.tasks import is_problem, opens_with_order
from memgit.commands.verify.stale.ticket_mentions import find_states, is_title_of_open_tickets
from memgit.commands.verify.stale.values import TICKET
from memgit.model import Entry
from memgit.patterns import lazy_pattern

_GIVEN_UP = r"cancell?ed|abandoned|superseded|obsolete|deprecated|won['’]?t ?fix|rejected|reverted|rolled back"
_ENDED = lazy_pattern(
    rf"(?<![a-z-])(?:{OUTCOMES}|{_GIVEN_UP}|conclu[ií]d[oa]|resolvido|resuelto|terminé|erledigt)(?![a-z-])"
    r"|✅|✔|已完成|完了|已取消",
    re.IGNORECASE,
)
_FAILED = lazy_pattern(r"(?<![a-z-])(?:failed|withdrawn|declined|retracted|on hold|deferred)(?![a-z-])|❌", re.I)
# These end a deadline or describe a habit as often as they end a piece of work.
_NOT_OF_WORK = frozenset("paid met passed missed reached crossed expired deprecated".split())
# In "closed source" and "a fixed address" the word describes a thing.
_AFTER_PREDICATE = lazy_pattern(r"\s*(?:$|[^\w\s]|\d|(?:in|on|by|with|via|and|as|last|today|the|a|an|PR|issue)\b)")
_OPEN_AS_NO_STATE = lazy_pattern(r"(?<=to )open|(?<=\d )open|open (?:the|an?|PR|issue)\b|open `", re.IGNORECASE)
_LEFT_TO_DO = lazy_pattern(
    r"\b(?:still|yet|remain\w*|unbuilt|to-?do|next|queued|follow[- ]?ups?|needs?|partly|partial\w*"
    r"|falta\w*|pendentes?)\b|\b\d\d? ?% (?:done|complete|finished)"
    r"|\b(?P<part>\d+)(?: of |/)(?!(?P=part)\b)\d+ (?:\w+ )?(?:done|complete|finished)|\bfailed(?:[,.;]|$)|❌"
    r"|\b(?:não|nicht|pas) (?:\w+ )?(?:conclu|resolv|erledigt|termin)",
    re.IGNORECASE,
)
# "The shop is closed on Mondays" and "Port 22 is closed" say how a thing is, and end no work.
_STATE_OF_THING = lazy_pattern(r"\b(?:is|are|stays?) (?:closed|fixed|rejected|deprecated|obsolete)$", re.IGNORECASE)
_OF_WORK = lazy_pattern(r"\b(?:bug|issue|ticket|task|PR|incident|problem|error|crash|leak|test)s?\b", re.IGNORECASE)
_PHRASE_START = lazy_pattern(r"[:;.]\s|[(（：]")
_STRUCK_OUT = lazy_pattern(r"~~[^~]+~~[^~]{0,40}")
_OPEN_TITLE = lazy_pattern(r"\b(?:targets?|objectives?|deadlines?)\b", re.IGNORECASE)


def find_statuses(text: str) -> list[re.Match[str]]:
    """Return every word that may tell how some work stands, in order."""
    by_start = {word.start(): word for word in (*_ENDED.finditer(text), *_FAILED.finditer(text), *find_states(text))}
    return [by_start[start] for start in sorted(by_start)]


def is_ticked_off(entry: Entry) -> bool:
    """Whether all of it is checked or struck out, which needs no reading of its words."""
    is_checked = entry.text.startswith(("[x]", "[X]")) and "[ ]" not in entry.text
    return is_checked or bool(_STRUCK_OUT.fullmatch(entry.text))


def is_finished(entry: Entry) -> bool:
    """Whether it gives its work as over, and leaves no part of it open."""
    lines = lines_of(entry)
    if not lines or any(map(_has_open_part, lines)):
        return False
    if mood.is_listed_as_done(lines[0]):
        return True
    if not _is_listed_as_open(lines[0]):
        return _tells_of_end(lines[0], must_stand_apart=opens_with_order(lines[0].text))
    # Of several statements among the priorities, the one that is over is seldom the reason for the entry.
    statements = [clause for line in lines for clause in line.clauses if not clause.host]
    return len(statements) == 1 and _tells_of_end(lines[0], must_stand_apart=True)


def is_open(entry: Entry) -> bool:
    """Whether its words or the titles above it make it something to do, to wait for or to reach."""
    lines = lines_of(entry)
    if find_work_under_way(lines):
        return True
    return any(_is_listed_as_open(line) or _has_open_status(line.text) for line in lines)


def _has_open_status(text: str) -> bool:
    """Whether something is said to be open, as in "#7 is open" and not in "open source"."""
    return any(state["open"] and is_predicate(state) for state in find_states(text))


def _is_listed_as_open(line: Line) -> bool:
    has_open_title = any(_OPEN_TITLE.search(title) or is_title_of_open_tickets(title) for title in line.above[-1:])
    return has_open_title or mood.is_planned(line) or is_problem(line)


def _has_open_part(line: Line) -> bool:
    if line.text.startswith("[ ]") or _LEFT_TO_DO.search(line.text) or _has_open_status(line.text):
        return True
    return bool(find_work_under_way([Line(line.written, ())]))


def _tells_of_end(line: Line, *, must_stand_apart: bool) -> bool:
    """An end in the middle of a line may be that of one step, so it must open a phrase, close the line or be shouted.

    Where the line may be a task, "Tell Ana that it is done" and "Merged the fix, tell Ana" are no ends either.
    """
    text = line.text.strip("| ")
    closed = [state for state in find_states(text) if state["closed"]]
    for word in (*closed, *_ENDED.finditer(text)):
        if not is_predicate(word) or (word[0].lower() in _NOT_OF_WORK and not word[0].isupper()):
            continue
        if mood.is_hedged(text, word.start()) or mood.is_denied(text, word.start()):
            continue
        if _STATE_OF_THING.search(text, 0, word.end()) and not (TICKET.search(text) or _OF_WORK.search(text)):
            continue
        rest = re.sub(r"\([^()]*\)", "", text[word.end() :])
        closes_line = not mood.PHRASE_END.search(rest) and not re.search(r"[.;。；]\s*\w{2,}\s", rest)
        before = _PHRASE_START.split(mood.phrase_before(text, word.start()))[-1]
        opens_phrase = not before.strip() or bool(TICKET.fullmatch(before.strip().removeprefix("PR ")))
        is_shouted = word[0].isupper()
        if must_stand_apart and (opens_phrase or is_shouted) and closes_line:
            return True
        if not must_stand_apart and (opens_phrase or is_shouted or closes_line):
            return True
    return False


def is_predicate(word: re.Match[str]) -> bool:
    """Whether a status is said of something, and is no part of its name."""
    if not word[0].isascii() or word[0].isupper():
        return True
    if _OPEN_AS_NO_STATE.match(word.string, word.start()):
        return False
    return bool(_AFTER_PREDICATE.match(word.string, word.end()))
