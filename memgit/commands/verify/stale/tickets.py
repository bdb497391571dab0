"""An issue or a pull request that memory holds open and a log closes, or the other way round."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memgit.commands.verify import mood
from memgit.commands.verify.lines import Clause, Line, terms_of
from memgit.commands.verify.stale.claims import FINISHED, Bearing, Correction, Period, Report
from memgit.commands.verify.stale.corrections import with_value_replaced
from memgit.commands.verify.stale.logs import LogLine, Logs
from memgit.commands.verify.stale.ticket_mentions import (
    REPOSITORY,
    Mention,
    find_states,
    is_title_of_open_tickets,
    read_mentions,
)
from memgit.model import Entry
from memgit.patterns import lazy_pattern

# It is an issue's fix that is merged, and a pull request that is fixed still has to be.
_NOT_FINAL = {"issue": ("merged", "landed"), "pull": ("fixed", "resolved", "done", "completed")}
_NONE_OPEN = lazy_pattern(
    r"\b(?:0|no|zero) open PRs\b(?! (?:on|in|for|from|with|older|over|stalled|match|touch))", re.I
)
_PLAIN_TITLE = lazy_pattern(r"\W*(?:bugs|issues|tickets)\W*", re.IGNORECASE)
# A task that opens so is done when its ticket is. "Deploy #7" and "Revert #7" only begin then.
_TASK_OF_TICKET = lazy_pattern(r"\W*(?:(?:fix|close|resolve|merge|land|review|finish|get)\b\W*)?", re.IGNORECASE)
# These bring in something that may outlast the ticket.
_FURTHER_FACT = lazy_pattern(
    r"\b(?:and|so|until|always|never|lesson|remember|note|also|then|after\w*|once|don['’]t|do not|workaround)\b",
    re.IGNORECASE,
)


class TicketClaim(NamedTuple):
    entry: Entry
    line: Line
    ticket: Mention
    is_open: bool
    as_of: str = ""

    @property
    def terms(self) -> frozenset[str]:
        return terms_of(f"{self.ticket.name} {self.ticket.state}")

    def find_reports(self, logs: Logs, period: Period) -> Iterator[Report]:
        spellings = {terms_of(self.ticket.name), terms_of(self.ticket.name.lower())}
        sections = {section for terms in spellings for section in logs.having(terms, period.earliest)}
        # A list of open tickets is often behind, so it takes no closing back. It counts if there was none.
        listed_as_open = []
        for line in logs.read(sections):
            if not any(terms <= line.terms_in_context for terms in spellings):
                continue
            mentions = [mention for mention in read_mentions(line) if self._is_reported_by(mention, line)]
            if not mentions:
                continue
            mention = mentions[-1]
            if mention.is_open and not mention.state.lower().endswith("opened") and not _is_denial(mention):
                listed_as_open.append(line)
            elif mention.is_open == self.is_open:
                yield Report(line, Bearing.AGREES)
            elif not _is_denial(mention):
                yield self._report_change(line, mention)
        if self.is_open:
            reports = [Report(line, Bearing.AGREES) for line in listed_as_open] + self._find_none_open(logs, period)
            yield from sorted(reports, key=lambda report: report.line.order, reverse=True)

    def _find_none_open(self, logs: Logs, period: Period) -> list[Report]:
        """A pull request is often merged by a person, and all that the log says is "no open PRs"."""
        if self.ticket.kind != "pull":
            return []
        for line in logs.read(logs.having(terms_of("open PRs"), period.earliest)):
            for clause in line.clauses:
                none_open = _NONE_OPEN.search(clause.text)
                if none_open and mood.is_stated(line, clause.text, none_open.start()) and self._is_here(line, clause):
                    return [Report(line, Bearing.DIFFERS, f"no pull request is open, so {self.ticket.name} is not")]
        return []

    def _is_here(self, line: Line, clause: Clause) -> bool:
        """Both must name the same repository, or neither any."""
        if self.ticket.place:
            return terms_of(self.ticket.place) <= terms_of(clause.text)
        return not REPOSITORY.search(" ".join([*self.line.above, self.line.text, *line.above, line.text]))

    def _is_reported_by(self, mention: Mention, line: Line) -> bool:
        ours = self.ticket
        if mention.is_open is None or mention.term != ours.term or len({mention.kind, ours.kind} - {""}) > 1:
            return False
        if _is_interim(mention, mention.kind or ours.kind):
            return False
        if not mention.is_open and mood.is_planned(line) and not line.text.startswith("✅"):
            return False
        is_elsewhere = mention.place and not terms_of(mention.place) <= self.line.terms_in_context
        return not (is_elsewhere and ours.place and not terms_of(ours.place) <= line.terms_in_context)

    def _report_change(self, line: LogLine, mention: Mention) -> Report:
        state = mention.state.lower()
        # Every repository has its own #7.
        is_same_place = not self.ticket.place or mention.place.lower() in ("", self.ticket.place.lower())
        text = self._corrected(state) if is_same_place and self.is_open else None
        correction = None if text is None else Correction(text, mention.stated, f"{state} {mention.place}")
        return Report(line, Bearing.CHANGES, f"{self.ticket.name} is {state}", correction)

    def _corrected(self, state: str) -> str | None:
        """Only an entry that is about this ticket alone can be put right without knowing what the rest means."""
        ticket, text = self.ticket, self.line.text
        is_alone = all(mention.term == ticket.term for mention in read_mentions(self.line))
        if ticket.opening is None or not is_alone or "\n" in self.entry.text or _FURTHER_FACT.search(text):
            return None
        if _is_listed_as_open(self.line):
            is_task = _TASK_OF_TICKET.fullmatch(ticket.opening) or (ticket.state and ticket.place)
            return FINISHED if is_task or is_title_of_open_tickets(" ".join(self.line.above[-1:])) else None
        ends_phrase = re.search(rf"\b{re.escape(ticket.state)}(?:$|[.:)]| [—–|-])", text)
        if ends_phrase and len(find_states(text)) == 1:
            return with_value_replaced(self.entry, ticket.state, state)
        return None


def read_claims(entry: Entry, line: Line) -> Iterator[TicketClaim]:
    by_term: dict[str, list[Mention]] = {}
    for mention in read_mentions(line):
        # Unless it is given a state, only capitals tell "OPS-7" from "sonnet-4", and "#1" alone is often a rank.
        if mention.state or (mention.name in line.text if "-" in mention.term else mention.kind):
            by_term.setdefault(mention.term, []).append(mention)
    for mentions in by_term.values():
        first = mentions[0]
        stated = [mention for mention in mentions if mention.state and not _is_interim(mention, mention.kind)]
        if stated:
            yield TicketClaim(entry, line, stated[-1]._replace(opening=first.opening), bool(stated[-1].is_open))
        elif first.opening is not None and _is_open_by_heading(line):
            yield TicketClaim(entry, line, first, is_open=True)


def _is_interim(mention: Mention, kind: str) -> bool:
    return mention.state.lower() in _NOT_FINAL.get(kind, ())


def _is_denial(mention: Mention) -> bool:
    return mention.state.startswith("not ")


def _is_open_by_heading(line: Line) -> bool:
    # A "(resolved)" at the end is too far from the id to be read as its state, and still speaks against the heading.
    if any(state["closed"] and not state.start() for state in find_states(line.clauses[-1].text)):
        return False
    return _is_listed_as_open(line) or any(map(_PLAIN_TITLE.fullmatch, line.above[-1:]))


def _is_listed_as_open(line: Line) -> bool:
    if mood.is_listed_as_done(line):
        return False
    return mood.is_planned(line) or any(map(is_title_of_open_tickets, line.above[-1:]))
