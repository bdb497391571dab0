"""What the logs have said of a conflict since its two sides were learned.

One entry cites Monday's log and its rival Tuesday's. If Wednesday's says that the value went back, the older
entry is the true one.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from math import ceil
from typing import NamedTuple

from memgit.formats.untrusted import trusted_text
from memgit.history.evidence.kind import Passage
from memgit.history.index.postings import Pool, Spot
from memgit.history.library import Library
from memgit.history.weighing import Later, Side, line_number
from memgit.patterns import lazy_pattern
from memgit.store.layouts import Role
from memgit.store.pairs import leans_on_scope
from memgit.text.relations import Relation, assess
from memgit.text.search_terms import search_terms
from memgit.text.subjects import bare_text, is_marked, read_asides, read_claim
from memgit.text.support import sides_with, statements, void_lines
from memgit.text.support.hedges import REASON, REPLACING_VERBS
from memgit.text.support.lines import has_share
from memgit.text.tokens import Sort, has_sort, has_value, is_value, terms, tokenize
from memgit.text.vocabulary import LIGHT_VERB_FORMS, LIGHT_VERBS, SETTINGS

# Only this many of the latest sections on a pair's topic are read.
_MAX_SECTIONS = 12
# What a text needs of the terms that set a side apart, and of those that both sides have.
_MIN_OWN_SHARE = 2 / 3
_MIN_TOPIC_SHARE = 1 / 2
# A topic this short may be named by the heading alone.
_MAX_SHORT_TOPIC_TERMS = 3

_REVERSAL = lazy_pattern(r"\b(?:revert\w*|roll\w* (?:\w+ ){0,3}back|rollback|undid|undone)\b|回滚|撤销", re.IGNORECASE)
_CHANGE_WORDS = f"{REPLACING_VERBS} restored returned corrected back again now longer"
_CHANGE = lazy_pattern(rf"\b(?:{'|'.join(_CHANGE_WORDS.split())})\b|→|->|改|迁|遷|恢复|戻|変更", re.IGNORECASE)
# With the words of the two entries, these are all that a plain statement of one of them needs.
_PLAIN_TERMS = terms(f"{_CHANGE_WORDS} went set listens rolled reverted re once more today") | LIGHT_VERBS
_NOT_A_FACT = lazy_pattern(r"\b(?:if|when|unless|will|would|should|could|can|may|must|also|was|were)\b", re.IGNORECASE)
_OPENS_WITH_ACTOR = lazy_pattern(
    r"^[-*+\s]*[A-Z]\w+ (?=(?:moved|switched|changed|set|went) (?:\w+ ){0,3}(?:back|to)\b)"
)
_QUOTATION = lazy_pattern(r"[-*+\s]*[>\"“]")
_CLAUSE_END = lazy_pattern(r"[,;.:]\s|\s[(—–-]|\s(?:because|since|after|as|due to|and|but)\s")
_REVERTED_TO = lazy_pattern(r"\b(?:reverted|rolled back)\b(?P<what>[^.,;]{0,60}?)(?: back)? to\b", re.IGNORECASE)


class _Reading(NamedTuple):
    """What one line says of one side. The index keeps these, so the line goes by its number in the section."""

    number: int
    bears_on_side: bool
    """If not, it only gives the topic some other value."""
    supported: bool | None
    is_change: bool
    is_clear: bool = False
    is_news: bool = False
    """It names the subject and states the change, with nothing more but a reason."""


class Logs(NamedTuple):
    """A store's live and archived logs. Listing them is slow, so it is done once for all pairs."""

    library: Library
    pool: Pool

    @classmethod
    def of(cls, library: Library) -> "Logs":
        return cls(library, Pool(library.live(Role.LOG, Role.ARCHIVE)))


def with_later_evidence(first: Side, second: Side, stores: Sequence[Logs]) -> tuple[Side, Side]:
    """Give each side the last log line that bears on it, if that is later than the evidence of both."""
    since = _newest_evidence(first, second)
    passages = []
    for logs in stores:
        passages += _passages_on(logs, first.entry.text, second.entry.text, since[0])
    passages.sort(key=lambda passage: (passage.day, passage.line), reverse=True)

    def with_later(side: Side, rival: Side) -> Side:
        uncited = [passage for passage in passages if not side.rests_on(passage.ref)]
        readings = _read_all(uncited, side, rival, stores[0].library)
        # The rival's own source is bound to mention this side. It counts only if it ends by going back.
        later = _last_word(found for found in readings if found[1].is_clear or not rival.rests_on(found[0].ref))
        if later is None or later.said_at <= since:
            return side
        # "The server" of a log need not be the one that the entry's heading means.
        if leans_on_scope(side.entry) or _is_someone_elses(later.line, side, rival):
            later = replace(later, is_decisive=False)
        return replace(side, later=later)

    return with_later(first, second), with_later(second, first)


def _is_someone_elses(line: str, side: Side, rival: Side) -> bool:
    """Whether a setting such as "Editor: vim" is changed by a person whom neither side nor its evidence names."""
    actor = _OPENS_WITH_ACTOR.match(line)
    if actor is None or not terms(read_claim(side.entry.text).subject) <= SETTINGS:
        return False
    known = " ".join(["user", side.entry.text, rival.entry.text, *side.lines, *rival.lines])
    return not terms(actor[0]) <= terms(known)


def _newest_evidence(first: Side, second: Side) -> tuple[date, int]:
    """If no log supports either side, any from the day of the older one on may tell."""
    supported = [side.said_at for side in (first, second) if side.supported]
    said_at = max(supported) if supported else min(first.said_at, second.said_at)
    return said_at.day, said_at.log_line


def _passages_on(logs: Logs, first: str, second: str, since: date) -> list[Passage]:
    """Return the latest sections that have the whole topic, or a side's own words and some of the topic."""
    library, pool = logs

    def having(wanted: frozenset[str], share: float) -> dict[Spot, date]:
        matches = library.having(pool, wanted, ceil(share * len(wanted)))
        return {match.spots[0]: match.day for match in matches if match.day and match.day >= since}

    ours = frozenset(search_terms(bare_text(first)))
    theirs = frozenset(search_terms(bare_text(second)))
    topic = (ours & theirs) - frozenset(search_terms(LIGHT_VERB_FORMS))
    with_value = having(ours - theirs, _MIN_OWN_SHARE) | having(theirs - ours, _MIN_OWN_SHARE)
    # After one word, as in "editor: zed", the value can stand alone: "switched to zed".
    if len(topic) > 1:
        near_topic = having(topic, _MIN_TOPIC_SHARE)
        with_value = {spot: day for spot, day in with_value.items() if spot in near_topic}

    # Each kind has its own share, so that talk of the topic cannot crowd out the line with the value.
    spots = [*_latest(with_value), *_latest(having(topic, 1))]
    passages = library.passages_at(list(dict.fromkeys(spots)))
    return [replace(passage, text=trusted_text(passage.text)) for passage in passages]


def _latest(days: dict[Spot, date]) -> list[Spot]:
    return sorted(days, key=lambda spot: (days[spot], spot))[-_MAX_SECTIONS:]


def _read_all(
    passages: Sequence[Passage], side: Side, rival: Side, library: Library
) -> Iterator[tuple[Passage, _Reading]]:
    """Yield the lines that have to do with `side`, the last first."""
    for passage in passages:
        (readings,) = library.index.results_of("later", _read, [(passage.text, side.entry.text, rival.entry.text)])
        for reading in reversed(readings):
            yield passage, _Reading(*reading)


def _last_word(readings: Iterator[tuple[Passage, _Reading]]) -> Later | None:
    is_overtaken = False
    for passage, reading in readings:
        if not reading.bears_on_side:
            is_overtaken = True
            continue
        assert passage.day
        line = statements(passage.text)[reading.number]
        said_at = (passage.day, line_number(passage, line))
        return Later(
            passage.ref,
            passage.day,
            line,
            reading.supported,
            said_at,
            is_change=reading.is_change,
            is_clear=reading.is_clear and not is_overtaken,
            is_decisive=reading.is_news and not is_overtaken,
        )
    return None


def _read(section: str, claim: str, rival: str) -> list[_Reading]:
    lines = statements(section)
    heading = lines[0] if lines and lines[0].startswith("#") else ""
    reader = _Reader(claim, rival, heading)
    readings = []
    for number, line in enumerate(lines):
        reading = reader.read(number, line) if line != heading else None
        if reading and reading.supported and line in void_lines(section):
            reading = _Reading(number, True, None, reading.is_change)
        if reading:
            readings.append(reading)
    return readings


class _Reader:
    """Reads the lines under one heading for what they say of a claim, as against its rival."""

    def __init__(self, claim: str, rival: str, heading: str) -> None:
        self._claim = claim
        self._rival = rival
        self._heading = heading
        ours = terms(bare_text(claim))
        theirs = terms(bare_text(rival))
        self._own = ours - theirs
        # Where numbers differ, they are the point, and the wording around them is not.
        self._point = frozenset(filter(is_value, self._own)) or self._own
        self._topic = (ours & theirs) - LIGHT_VERBS
        self._known = ours | theirs | _PLAIN_TERMS

    def read(self, number: int, line: str) -> _Reading | None:
        found = terms(line)
        has_own_value = bool(self._point) and has_share(_MIN_OWN_SHARE, self._point, found)
        names_topic = bool(self._topic) and self._topic <= found
        if not has_own_value and not names_topic:
            return None
        is_reversal = bool(_REVERSAL.search(line))
        is_change = is_reversal or bool(_CHANGE.search(line)) or has_sort(tokenize(line), Sort.NEGATION)

        supported = self._sides_with(line)
        if supported:
            return _Reading(number, True, True, is_change, self._is_clear(line), self._is_news(line))
        if has_own_value or not self._own:
            is_near_topic = has_share(_MIN_TOPIC_SHARE, self._topic, found)
            is_short = len(self._topic) <= _MAX_SHORT_TOPIC_TERMS
            if (supported is None and (is_near_topic or is_short)) or (is_change and is_near_topic):
                return _Reading(number, True, supported, is_change)
        elif is_reversal:
            # "Reverted the staging port" has neither value, and puts both in doubt.
            return _Reading(number, True, None, is_change)
        if names_topic and (is_change or has_value(tokenize(line)) or self._is_disputed_by(line)):
            return _Reading(number, False, False, is_change)
        return None

    def _sides_with(self, line: str) -> bool | None:
        """Read "reverted staging to 8443" as a move. "Reverted the move to 9443" is not one."""

        def as_move(match: re.Match[str]) -> str:
            return f"moved{match['what']} to" if terms(match["what"]) <= self._topic else match[0]

        return sides_with(f"{self._heading}\n{_REVERTED_TO.sub(as_move, line)}", self._claim, self._rival)

    def _is_clear(self, line: str) -> bool:
        """Whether the clause with the value says nothing else. "Port 8443 on staging is free" has all the words too."""
        if _QUOTATION.match(line) or _NOT_A_FACT.search(REASON.split(line)[0]):
            return False
        clauses = _CLAUSE_END.split(self._without_actor(line))
        point = self._own or self._topic
        return any(point <= terms(clause) <= self._known for clause in clauses)

    def _is_news(self, line: str) -> bool:
        """A bare repeat may be the agent reading its own memory back. One that it marked as a lesson is news."""
        statement = self._without_actor(REASON.split(bare_text(line))[0])
        subject = terms(read_claim(self._claim).subject) or self._topic
        if not self._is_clear(line) or not subject <= terms(statement) <= self._known:
            return False
        if read_asides(line).is_tentative:
            return False
        return is_marked(line) or bool(_CHANGE.search(statement) or _REVERSAL.search(statement))

    def _without_actor(self, line: str) -> str:
        """Drop the "Ana" of "Ana switched back to vim", which may be any name."""
        actor = _OPENS_WITH_ACTOR.match(line)
        return line[actor.end() :] if actor and not terms(actor[0]) <= self._known else line

    def _is_disputed_by(self, line: str) -> bool:
        return assess(self._claim, line).relation is Relation.CONFLICT
