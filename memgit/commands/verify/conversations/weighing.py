"""The user's last word on an entry."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import chain
from math import inf
from typing import NamedTuple

from memgit.commands.tracing import Tracer
from memgit.commands.verify.conversations import timing
from memgit.commands.verify.conversations.lines import TurnLine, TurnLines
from memgit.commands.verify.conversations.searching import StatementSearch
from memgit.commands.verify.lines import Line, lines_of, plain, terms_of
from memgit.commands.verify.stale import certainty, values
from memgit.commands.verify.stale.claims import UNEXPLAINED, Bearing, Claim, Period, Report
from memgit.commands.verify.stale.deciding import rules_for
from memgit.commands.verify.stale.subjects import owner_of, subject_terms, telling
from memgit.commands.verify.stale.timing import Age, Order
from memgit.commands.verify.stale.wordings import read_changes
from memgit.commands.verify.verdicts import Conclusion, Verdict, confirmed_by
from memgit.formats.listings import read_listings
from memgit.history.index.memo import key_of
from memgit.history.lineage import TracedChange
from memgit.history.provenance import TurnOrigin
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.secrets import find_secrets
from memgit.store.records import is_record
from memgit.text.subjects import bare_text
from memgit.text.support import Stance, has_words_of, stance_of
from memgit.text.support.hedges import FORMER

_ALL_TIME = Period(date.min, date.max)
# An entry that says "tabs over spaces" does not have the value "spaces".
_RUNNER_UP = lazy_pattern(r"(?i)(?:(?<=[a-z]) over(?= [a-z])|, not| instead of| rather than) [^,;.()—]+")
# To "stop using npm" is no news to an entry that says "never npm".
_REJECTED = lazy_pattern(
    r"(?i)\b(?:not|never|no|avoids?|dislikes?|hates?|stop|stopped|(?:do|does)n['’]t|bans?|without) [^,;.()—]+"
)
_LIMIT = lazy_pattern(r"(?i)\b(?:timeout|limit|threshold|budget|cap|quota|ttl|target|max\w*|min|minimum)\b")
_MEASURED = lazy_pattern(r"(?i)\b(?:takes?|took|costs?|spends?|spent|uses|(?:is|are) at|hit|reached)\b")
_RETURNING = "let go went going gone switched moved reverted rolled return returned after stick sticking keep"


class Objection(NamedTuple):
    """The newest statement on one claim of an entry, which goes against it."""

    line: TurnLine
    finding: str
    claim: Claim
    is_bare: bool
    """It gives another value, and nothing shows that the entry's came first."""


class Stated(NamedTuple):
    """What the user has said of an entry, before or after it was written."""

    objections: Sequence[Objection] = ()
    """Newest first."""
    confirmation: TurnLine | None = None


class UserStatements:
    """With `max_bytes`, it reads no more than that of what is new, and `is_complete` says whether that was enough."""

    def __init__(self, tracer: Tracer, max_bytes: float = inf) -> None:
        self._tracer = tracer
        self._search = StatementSearch(tracer.turns, max_bytes)
        self._has_skipped_origin = False

    @property
    def is_complete(self) -> bool:
        return self._search.is_complete and not self._has_skipped_origin

    def origins(self, entry: Entry, history: Sequence[TracedChange]) -> list[TurnOrigin] | None:
        """Return None if there is too much to read."""
        if not self._search.is_small:
            self._has_skipped_origin = True
            return None
        return self._tracer.turn_origins.find([(entry, history)])[0]

    def weigh(self, entry: Entry, age: Age) -> Conclusion | None:
        """Return `stale`, which is never certain, or `supported`."""
        stated = self.about(entry)
        if not stated.objections:
            return confirmed_by(stated.confirmation.cite()) if stated.confirmation else None
        later = (objection for objection in stated.objections if self._is_later(objection, entry, age))
        return next((_conclude_stale(entry, objection) for objection in later), None)

    def _is_later(self, objection: Objection, entry: Entry, age: Age) -> bool:
        order = timing.order_by_commits(self._tracer, objection.line, objection.claim, age)
        if order is Order.UNKNOWN:
            order = self._order_by_origin(objection.line, entry, age)
        if order is Order.UNKNOWN:
            return timing.may_be_old(objection.claim, age) and not objection.is_bare
        return order is Order.AFTER

    def _order_by_origin(self, line: TurnLine, entry: Entry, age: Age) -> Order:
        tracer = self._tracer
        commits = (change.commit.id for change in age.history if change.commit)
        file_text = tracer.snapshot.text(entry.path)
        key = key_of("said after origin", self._search.key, line.turn.ref, file_text, entry.line, *commits)
        (order,) = tracer.turns.index.recall([key])
        if order is None and not self._search.is_small:
            self._has_skipped_origin = True
            return Order.BEFORE
        if order is None:
            order = timing.order_by_origin(tracer, line, entry, age).value
            tracer.turns.index.remember({key: order})
        return Order(order)

    def about(self, entry: Entry) -> Stated:
        """Most entries meet no objection. For those the index keeps which turn confirms them, if any does."""
        index = self._tracer.turns.index
        marks = self._search.closest(terms_of(" ".join([bare_text(entry.text), *entry.headings[-1:]])))
        if not marks:
            return Stated()
        is_order = self._tracer.snapshot.is_instructions(entry.path)
        lines = [] if is_record(entry) else lines_of(entry)
        lines += list(_hook_lines(entry, lines))
        place = (entry.kind, *entry.headings, entry.lead_in, is_order, len(lines))
        key = key_of("stated", entry.text, *place, *((mark.digest, mark.time) for mark in marks))
        (confirming,) = index.recall([key])
        if confirming is not None:
            said = TurnLines(chain.from_iterable(self._search.read(marks[number]) for number in confirming))
            return _compare(entry, (), said, is_order=is_order)

        rows = list(map(self._search.read, marks))
        stated = _compare(entry, lines, TurnLines(chain.from_iterable(rows)), is_order=is_order)
        # A row is empty if it could not be read this time.
        if not stated.objections and all(rows):
            turn = stated.confirmation.turn if stated.confirmation else None
            index.remember({key: [number for number, row in enumerate(rows) if any(one.turn == turn for one in row)]})
        return stated


def _hook_lines(entry: Entry, lines: Sequence[Line]) -> Iterator[Line]:
    """Yield what an index line says after each link. Read whole, it has the link's title for its subject.

    A title that names something says whose the value is, as a heading does.
    """
    for listing in read_listings(entry):
        line = next((line for line in lines if listing.read(listing.link) in line.written), None)
        if line is None or not listing.hook_text or entry.kind is Kind.ROW:
            continue
        title = listing.read(listing.title) or listing.target.removesuffix(".md").replace("_", " ")
        under_title = Line(listing.hook_text, [*line.above, plain(title)])
        yield under_title if owner_of(under_title) else Line(listing.hook_text, line.above)


def _compare(entry: Entry, lines: Sequence[Line], said: TurnLines, *, is_order: bool) -> Stated:
    confirmation = next((line for line in said.newest_first if _confirms(line, entry)), None)
    objections: list[Objection] = []
    for line in lines:
        for read_claims in rules_for(is_order=is_order):
            for claim in read_claims(entry, Line(_RUNNER_UP.sub("", line.written), line.above)):
                reports = list(claim.find_reports(said, _ALL_TIME))
                objections += _find_objection(claim, reports, said, confirmation)
    return Stated(sorted(objections, key=lambda objection: objection.line.order, reverse=True), confirmation)


def _confirms(line: TurnLine, entry: Entry) -> bool:
    """A correction has most of the entry's words too, so those that it rejects do not count, and no name may lack."""
    words = " ".join([*line.above, line.text])
    if not has_words_of(words, entry.text):
        return False
    claim = plain(bare_text(entry.text))
    if _replaces_value(line, claim):
        return False
    rejected = telling(terms_of(words) - terms_of(_without_rejected(words)))
    if not rejected.isdisjoint(terms_of(_without_rejected(claim))):
        return False
    names = [name for word in claim.split() if values.is_distinctive(name := word.strip(".,;:()\"'"))]
    return all(values.has_value(words, name) for name in names) and stance_of(words, entry.text) is Stance.SUPPORTS


def _replaces_value(line: TurnLine, claim: str) -> bool:
    """Such a line can have all of the claim's words, as "my manager is now Tom, Priya left" does."""
    changes = [change for change in read_changes(line) if change.new]
    if any(terms_of(change.new) & (terms_of(claim) - terms_of(change.old)) for change in changes):
        return False
    return bool(changes)


def _without_rejected(text: str) -> str:
    return _REJECTED.sub("", FORMER.sub(" ", text))


def _find_objection(
    claim: Claim, reports: Sequence[Report], said: TurnLines, confirmation: TurnLine | None
) -> Iterator[Objection]:
    if not reports or reports[0].bearing is Bearing.AGREES:
        return
    newest = reports[0]
    line = newest.line
    assert isinstance(line, TurnLine)
    if confirmation and confirmation.order >= line.order:
        return
    if newest.was and not values.has_value(_REJECTED.sub("", claim.line.text), newest.was):
        return
    if newest.bearing is Bearing.DIFFERS and newest.was and not values.look_alike(newest.was, newest.now):
        return
    if _is_of_other_quantity(line, newest.now, claim):
        return
    later = [other for other in said.newest_first if other.order > line.order]
    if any(_returns_to(newest.was, claim, other) for other in later) or certainty.is_taken_back(line, claim.line, said):
        return
    was_agreed = confirmation is not None or any(report.bearing is Bearing.AGREES for report in reports)
    yield Objection(line, newest.finding, claim, newest.bearing is Bearing.DIFFERS and not was_agreed)


def _is_of_other_quantity(line: TurnLine, value: str, claim: Claim) -> bool:
    """Neither does "1200 messages" replace "4 partitions", nor "it takes 14 minutes" a timeout of 10."""
    number = value.partition(" ")[0]
    counted = re.search(rf"\b{number} ([a-z]+(?:s|ing))\b", line.text) if number.isdigit() else None
    is_unit = counted and counted[0] in values.figures_in(counted[0])
    if counted and not is_unit and not subject_terms(counted[1]) <= claim.line.terms_in_context:
        return True
    return bool(_LIMIT.search(claim.line.text) and _MEASURED.search(line.text) and not _LIMIT.search(line.text))


def _returns_to(value: str, claim: Claim, line: TurnLine) -> bool:
    """Whether the line has the entry's value again, and no other subject. Less will do here than to confirm it."""
    asserted = _without_rejected(line.text)
    if not value or not values.has_value(asserted, value):
        return False
    return telling(subject_terms(asserted)) <= claim.line.terms_in_context | terms_of(_RETURNING)


def _conclude_stale(entry: Entry, objection: Objection) -> Conclusion:
    citation = objection.line.cite()
    # A reason quotes values without the words that show them to be secret.
    has_secret = find_secrets(entry.text) or find_secrets(f"{objection.line.whole}\n{objection.line.text}")
    is_told = objection.finding != UNEXPLAINED and not has_secret
    reason = f"{objection.finding}, says the user" if is_told else "the user later said otherwise"
    # `--keep` commits a hash of what it is `about`, and the hash of a short line could be guessed.
    return Conclusion(Verdict.STALE, reason, (citation,), about=(citation.ref,))
