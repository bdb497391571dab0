"""What the logs have said of a conflict since its two sides were learned, in sections that neither cites.

One entry cites Monday's log and its rival Tuesday's. If Wednesday's says that the value went back, the older
entry is the true one.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from math import ceil
from typing import NamedTuple

from memgit.history.evidence.kind import Passage
from memgit.history.index.postings import Pool, Spot
from memgit.history.library import Library
from memgit.history.weighing import Later, Side, line_number
from memgit.patterns import lazy_pattern
from memgit.store.layouts import Role
from memgit.text.relations import Relation, assess
from memgit.text.search_terms import search_terms
from memgit.text.subjects import bare_text, is_marked
from memgit.text.support import sides_with, statements
from memgit.text.tokens import Sort, has_sort, has_value, terms, tokenize
from memgit.text.vocabulary import LIGHT_VERB_FORMS, LIGHT_VERBS

# Only this many of the latest sections on a pair's topic are read.
_MAX_SECTIONS = 12
# What a text needs of the terms that set a side apart, and of those that both sides have.
_MIN_OWN_SHARE = 2 / 3
_MIN_TOPIC_SHARE = 1 / 2

_REVERSAL = lazy_pattern(r"\b(?:revert\w*|roll\w* (?:\w+ ){0,3}back|rollback|undid|undone)\b|回滚|撤销", re.IGNORECASE)
_CHANGE = lazy_pattern(
    r"\b(?:moved|switched|changed|migrated|raised|lowered|bumped|upgraded|downgraded|restored|returned|replaced"
    r"|corrected|renamed|back|again|now|longer)\b|改|迁|遷|恢复|戻|変更",
    re.IGNORECASE,
)
_REVERTED_TO = lazy_pattern(r"\b(?:reverted|rolled back)\b(?P<what>[^.,;]{0,60}?)(?: back)? to\b", re.IGNORECASE)


class _Reading(NamedTuple):
    """What one line says of one side. The index keeps these, so the line goes by its number in the section."""

    number: int
    bears_on_side: bool
    """If not, it only gives the topic some other value."""
    supported: bool | None
    is_change: bool
    is_plain: bool
    """It names the whole subject, and states the side's value as news."""


def with_later_evidence(first: Side, second: Side, libraries: Sequence[Library]) -> tuple[Side, Side]:
    """Give each side the last log line that bears on it, if that is later than the evidence of both."""
    since = _newest_evidence(first, second)
    cited = {*first.recorded, *second.recorded, *(side.ref for side in (first, second) if side.supported)}
    passages = []
    for library in libraries:
        passages += _passages_on(library, first.entry.text, second.entry.text, since[0])
    uncited = [passage for passage in passages if passage.ref not in cited]
    uncited.sort(key=lambda passage: (passage.day, passage.line), reverse=True)

    def with_later(side: Side, rival: Side) -> Side:
        later = _last_word(_read_all(uncited, side, rival, libraries[0]))
        return replace(side, later=later) if later and later.said_at > since else side

    return with_later(first, second), with_later(second, first)


def _newest_evidence(first: Side, second: Side) -> tuple[date, int]:
    """If no log supports either side, any from the day of the older one on may tell."""
    supported = [side.said_at for side in (first, second) if side.supported]
    said_at = max(supported) if supported else min(first.said_at, second.said_at)
    return said_at.day, said_at.log_line


def _passages_on(library: Library, first: str, second: str, since: date) -> list[Passage]:
    """Return the latest sections that have the whole topic, or a side's own words and some of the topic."""
    pool = Pool(library.live(Role.LOG, Role.ARCHIVE))

    def having(wanted: frozenset[str], share: float) -> dict[Spot, date]:
        least = ceil(share * len(wanted))
        ranking = library.rank(pool, wanted, lambda scores: (n for n, got in scores.matched.items() if got >= least))
        return {match.spots[0]: match.day for match in ranking.matches if match.day and match.day >= since}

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
    return library.passages_at(list(dict.fromkeys(spots)))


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
        is_decisive = reading.is_plain and not is_overtaken
        return Later(passage.ref, passage.day, line, reading.supported, said_at, reading.is_change, is_decisive)
    return None


def _read(section: str, claim: str, rival: str) -> list[_Reading]:
    ours = terms(bare_text(claim))
    theirs = terms(bare_text(rival))
    own = ours - theirs
    topic = (ours & theirs) - LIGHT_VERBS
    lines = statements(section)
    heading = lines[0] if lines and lines[0].startswith("#") else ""

    readings = []
    for number, line in enumerate(lines):
        has_own_value = not own.isdisjoint(terms(line))
        names_topic = bool(topic) and topic <= terms(line)
        if line == heading or not (has_own_value or names_topic):
            continue
        supported = sides_with(f"{heading}\n{_as_move(line, topic)}", claim, rival)
        is_reversal = bool(_REVERSAL.search(line))
        is_news = is_reversal or bool(_CHANGE.search(line))
        is_change = is_news or has_sort(tokenize(line), Sort.NEGATION)

        if has_own_value or not own:
            is_near_topic = len(topic & terms(line)) >= _MIN_TOPIC_SHARE * len(topic)
            bears_on_side = supported is not False or (is_change and is_near_topic)
        else:
            # "Reverted the staging port" has neither value, and puts both in doubt.
            bears_on_side = is_reversal
            supported = None
        if bears_on_side:
            is_plain = bool(supported) and names_topic and (is_news or _is_marked_repeat(line, claim))
            readings.append(_Reading(number, True, supported, is_change, is_plain))
        elif names_topic and (is_change or has_value(tokenize(line)) or _disputes(line, claim)):
            readings.append(_Reading(number, False, False, is_change, False))
    return readings


def _as_move(line: str, topic: frozenset[str]) -> str:
    """Read "reverted staging to 8443" as a move. "Reverted the move to 9443" is not one."""

    def reword(match: re.Match[str]) -> str:
        return f"moved{match['what']} to" if terms(match["what"]) <= topic else match[0]

    return _REVERTED_TO.sub(reword, line)


def _is_marked_repeat(line: str, claim: str) -> bool:
    """A bare repeat may be the agent reading its own memory back. One that it marked as a lesson is news."""
    assessment = assess(claim, line)
    return is_marked(line) and assessment.relation is Relation.DUPLICATE and assessment.is_certain


def _disputes(line: str, claim: str) -> bool:
    return assess(claim, line).relation is Relation.CONFLICT
