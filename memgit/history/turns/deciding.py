"""Choosing the turn that an entry came from.

The turn that says most of the entry is often not its origin, since the model tells back what it has heard, in the
words that it then writes down. So the choice starts there and walks back:

    tool   PORT=7011                           <- the origin
    model  The till listens on port 7011.      <- says most
    model  calls Write: "Till port: 7011"      <- the write, where the search ends

The cases are in tests/history/turns/test_deciding.py.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from memgit.conversations.turns import Speaker, Turn
from memgit.history.turns.reports import Claim, Place, Report, is_speech
from memgit.history.turns.speech import read_sentences, subject_of, takes_note
from memgit.patterns import lazy_pattern
from memgit.text.ranking import rarity
from memgit.text.search_terms import search_terms, telling_terms
from memgit.text.subjects import bare_text
from memgit.text.tokens import is_value

LEAD_UP_TURNS = 40
"""How far back the model is taken to retell what it has heard or read."""

# Support. Less will do where the conversation is known, since there are few turns to match by chance.
_MIN_SUPPORT = 0.35
_MIN_SUPPORT_IF_NARROWED = 0.3
_MIN_PROMPT_SUPPORT = 0.2
_TOOL_SUPPORT_FACTOR = 1.5
_MIN_TERMS = 2
_SHORT_ENTRY_TERMS = 10
# What the merit of a report is multiplied by, and what it loses for repeating the talk before it.
_OF_ANOTHER_PARTY = 0.5
_OF_A_LIKELY_CONVERSATION = 1.5
_OF_ANOTHER_SENSE = 0.8
_REPEATING = 0.3

# A runner-up with this share of the best merit makes it a toss-up, unless the best has sure support.
_CLOSE_SHARE = 0.9
_SURE_SUPPORT = 0.65

# How much of what a turn says another must have said, to take its place.
_SAME_REPORT_SHARE = 0.9
_USER_TOO_SHARE = 0.65
_RETOLD_SHARE = 0.5
_RETOLD_SHARE_WITH_KEYS = 0.3

# How many of an entry's pairs of terms a call must have, to be the one that wrote it.
_WRITTEN_SHARE = 0.8
_NAMES_MEMORY = lazy_pattern(
    r"(?i:memor|memgit|remember)|\b(?:AGENTS|CLAUDE|GEMINI|SOUL|TOOLS|USER)[.\w]*\.md|\brules/"
)
_LINK_TARGET = lazy_pattern(r"(?<=\])\([^()\s:]{1,300}\)")
_MAX_PARTS = 8
_MIN_PART_TERMS = 3


class Known(NamedTuple):
    """What is known of the moment at which a claim was written."""

    is_narrowed: bool = False
    """The turns are of the conversation that wrote it."""
    prompt: Turn | None = None
    """The user's last words before the write."""
    news: frozenset[str] = frozenset()
    """The few terms that it put in the place of others."""
    likely: frozenset[str] = frozenset()
    """The conversations that its neighbours point to."""


def deciding_reports(claim: str, turns: Sequence[Turn]) -> list[Report]:
    """Return what `find_reports` does, among the consecutive turns that led up to the writing of `claim`."""
    text = claim_of(claim)
    end = next((place for place, turn in enumerate(turns) if is_write(turn, claim)), len(turns))
    places = places_in(turns[:end])
    return find_reports(text, places, _rarities_among(text, places), Known(True, last_prompt(turns[:end])))


def claim_of(entry_text: str) -> str:
    """Leave out what nobody said: a stamp, or the file that an index line leads to."""
    return _LINK_TARGET.sub("", bare_text(entry_text))


def is_write(turn: Turn, entry_text: str) -> bool:
    """Whether the turn is a call that puts these words into memory."""
    if not turn.is_call or not any(map(_NAMES_MEMORY.search, (turn.tool, turn.target, turn.text))):
        return False
    wanted = search_terms(bare_text(entry_text))
    # Arguments may be quoted for JSON or a shell.
    written = search_terms(turn.text.replace("\\n", "\n"))
    phrases = set(pairwise(wanted))
    has_order = len(phrases.intersection(pairwise(written))) >= _WRITTEN_SHARE * len(phrases)
    return bool(wanted) and has_order and set(written).issuperset(wanted)


def last_prompt(turns: Sequence[Turn]) -> Turn | None:
    return next((turn for turn in reversed(turns) if turn.speaker is Speaker.USER and not turn.is_echo), None)


def places_in(turns: Sequence[Turn]) -> list[Place]:
    """Return those of some consecutive turns that could be an origin."""
    return [
        Place(turn, turns[max(place - LEAD_UP_TURNS, 0) : place])
        for place, turn in enumerate(turns)
        if not turn.is_echo and not turn.is_call
    ]


def parts_of(text: str) -> list[str]:
    """Return the sentences of a claim that has several, each of which may have an origin of its own."""
    sentences = [text[one.start : one.end] for one in read_sentences(text) if len(set(one.terms)) >= _MIN_PART_TERMS]
    return sentences[:_MAX_PARTS] if len(sentences) > 1 else []


def find_reports(text: str, places: Sequence[Place], rarities: Mapping[str, float], known: Known) -> list[Report]:
    """Return the first report of a claim, and then those of any sentences that it leaves out.

    `places` are in order of time.
    """
    subject = subject_of(text, dict.fromkeys(turn for place in places for turn in (*place.before, place.turn)))
    found: list[Report] = []
    for part in [text, *parts_of(text)]:
        claim = Claim(part, rarities, subject if text.startswith(part) else None, known.news)
        if any(claim.share(claim.said_in(one.worded_in.text), claim.terms) >= _SAME_REPORT_SHARE for one in found):
            continue
        report = _Choice(claim, places, known).first_report()
        if report and all(report.turn != other.turn for other in found):
            found.append(report)
    return found


def is_sure(report: Report) -> bool:
    return report.support >= _SURE_SUPPORT


def _rarities_among(text: str, places: Sequence[Place]) -> dict[str, float]:
    wanted = frozenset(search_terms(text))
    counts: Counter[str] = Counter()
    for place in places:
        counts.update(wanted.intersection(term for one in read_sentences(place.turn.text) for term in one.terms))
    return {term: rarity(counts[term], len(places)) for term in wanted}


class _Choice:
    """One claim against some turns."""

    def __init__(self, claim: Claim, places: Sequence[Place], known: Known) -> None:
        self._claim = claim
        self._known = known
        self._reports = [report for report in map(claim.read, places) if report and not self._is_recited(report)]

    def first_report(self) -> Report | None:
        supported = list(filter(self._is_supported, self._reports))
        # Talk of the subject is no report of an address or a number that only another turn has.
        complete = [report for report in supported if report.said >= self._claim.keys]
        ranked = sorted(complete or supported, key=self._merit, reverse=True)
        if not ranked:
            return self._prompt_in_other_words()
        if self._is_a_toss_up(ranked):
            return None
        best = self._earliest_like(ranked[0])
        if best.speaker is Speaker.MODEL:
            if self._claim.subject is Speaker.MODEL:
                return best
            best = self._earliest_like(self._retold_by(best) or best)
        if best.speaker is not Speaker.USER:
            # What the user said too is the user's, whoever said it first.
            best = self._first_by(Speaker.USER, best, _USER_TOO_SHARE) or best
        return best

    def _merit(self, report: Report) -> float:
        # A reaction has the words of what it reacts to, and is no first report of them.
        merit = report.support - _REPEATING * report.repeated
        if self._is_likely(report):
            merit *= _OF_A_LIKELY_CONVERSATION
        if self._is_hearsay(report):
            merit *= _OF_ANOTHER_PARTY
        if not self._has_same_sense(report):
            merit *= _OF_ANOTHER_SENSE
        return merit

    def _is_likely(self, report: Report) -> bool:
        return report.turn.conversation in self._known.likely

    def _is_placed(self, report: Report) -> bool:
        """Whether more than its own words point to its conversation."""
        return self._known.is_narrowed or self._is_likely(report)

    def _is_hearsay(self, report: Report) -> bool:
        """People know best about themselves."""
        return self._claim.subject not in (None, report.speaker) and is_speech(report.turn)

    def _has_same_sense(self, report: Report) -> bool:
        """Whether both it and the claim deny something, or neither does."""
        return self._claim.is_denied_in(report.words) == self._claim.is_denial

    def _is_supported(self, report: Report) -> bool:
        claim = self._claim
        has_value = not report.said.isdisjoint(claim.values)
        if claim.values and not has_value and len(claim.terms) < _SHORT_ENTRY_TERMS:
            return False
        # An entry of one word is in many a page.
        is_any_page = report.speaker is Speaker.TOOL and not self._known.is_narrowed
        least_terms = _MIN_TERMS if is_any_page else min(_MIN_TERMS, len(claim.terms))
        if len(report.said) < least_terms and not self._is_bare_answer(report):
            return False
        if is_speech(report.turn) and report.said > claim.news and any(map(is_value, claim.news)):
            # A correction has the new value, and no more of the subject than it needs.
            return True
        least = _MIN_SUPPORT_IF_NARROWED if self._is_placed(report) else _MIN_SUPPORT
        has_keys = bool(claim.keys) and report.said >= claim.keys
        if report.speaker is Speaker.TOOL and not (has_keys and self._known.is_narrowed):
            # Tools give back so much text that some of it has any few words.
            least *= _TOOL_SUPPORT_FACTOR
        if self._is_hearsay(report) and not self._known.is_narrowed:
            least /= _OF_ANOTHER_PARTY
        return report.support >= least

    def _prompt_in_other_words(self) -> Report | None:
        """Return the user's last words, if they have a little of the claim and no turn has more."""
        best = max(reversed(self._reports), key=lambda report: report.support, default=None)
        if best is None or best.turn != self._known.prompt or not best.said >= self._claim.keys:
            return None
        return best if best.support >= _MIN_PROMPT_SUPPORT else None

    def _is_bare_answer(self, report: Report) -> bool:
        """Whether it is such as "No, 9443 now" or "I'm Ada", which has one term of the claim and little else."""
        is_brief = len(telling_terms(report.turn.text)) <= _MIN_PART_TERMS
        is_in_context = report.support > self._claim.share(report.said, self._claim.terms)
        needs_no_subject = report.said <= self._claim.values or report.speaker is self._claim.subject
        return is_brief and (is_in_context or (self._known.is_narrowed and needs_no_subject))

    def _is_a_toss_up(self, ranked: Sequence[Report]) -> bool:
        """Whether two turns each have a different little of the claim."""
        best, *others = ranked
        if self._is_placed(best) or not others or is_sure(best):
            return False
        return self._merit(others[0]) > _CLOSE_SHARE * self._merit(best) and others[0].said != best.said

    def _is_recited(self, report: Report) -> bool:
        """Whether the model says what it had just read in memory."""
        if report.speaker is not Speaker.MODEL or not self._is_supported(report):
            return False
        readings = (turn for turn in report.place.before if turn.is_echo and not turn.is_call)
        return any(self._has(self._claim.said_in(turn.text), report, _USER_TOO_SHARE) for turn in readings)

    def _earliest_like(self, best: Report) -> Report:
        earliest = self._first_by(best.speaker, best, _SAME_REPORT_SHARE) or best
        # It may have been said before, but this is the time that it was written down.
        return best if self._is_likely(best) and not self._is_likely(earliest) else earliest

    def _first_by(self, speaker: Speaker, like: Report, least_share: float) -> Report | None:
        for report in self._reports:
            is_alike = report.speaker is speaker and self._has(report.said, like, least_share)
            if is_alike and self._has_same_sense(report) == self._has_same_sense(like):
                return report
        return None

    def _retold_by(self, telling: Report) -> Report | None:
        """Return what the user or a tool had said, if the model only tells it back."""
        has_keys = not telling.said.isdisjoint(self._claim.keys)
        least_share = _RETOLD_SHARE_WITH_KEYS if has_keys else _RETOLD_SHARE
        heard = [
            report
            for report in self._reports[: self._reports.index(telling)]
            if report.speaker is not Speaker.MODEL
            and self._has(report.said, telling, least_share if report.turn in telling.place.before else _USER_TOO_SHARE)
        ]
        if heard:
            return max(heard, key=lambda report: self._claim.share(report.said, telling.said))
        return self._noted_by(telling)

    def _noted_by(self, telling: Report) -> Report | None:
        """Return the user's last words, if the model takes note of them in words of its own."""
        told = telling.place.answered
        if told is None or told.speaker is not Speaker.USER or told != telling.place.before[-1]:
            return None
        said = self._claim.said_in(told.text)
        is_statement = not all(sentence.is_question for sentence in read_sentences(told.text))
        is_about_user = self._claim.subject is Speaker.USER
        opening = telling.turn.text[: telling.turn.text.index(telling.words) + len(telling.words)]
        if not is_statement or not (is_about_user or takes_note(opening)):
            return None
        return Report(Place(told, telling.place.before[:-1]), told, told.text, said, telling.support)

    def _has(self, said: frozenset[str], report: Report, least_share: float) -> bool:
        """Whether these terms are enough of what `report` says, with all its values and addresses."""
        return said >= report.said & self._claim.keys and self._claim.share(said, report.said) >= least_share
