"""An issue or a pull request that memory holds open and a log closes, or the other way round."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from memgit.commands.verify import mood
from memgit.commands.verify.lines import Clause, Line, terms_of
from memgit.commands.verify.stale.claims import FINISHED, Bearing, Period, Report
from memgit.commands.verify.stale.corrections import with_value_replaced
from memgit.commands.verify.stale.logs import LogLine, Logs
from memgit.model import Entry
from memgit.patterns import lazy_pattern

_ID = r"(?:(?:PRs?|MRs?|issues?|tickets?) ?#?\d{1,6}|#\d{1,6}|[A-Z]{2,10}-\d{1,6})(?![\w%]|[.:]\d)"
# "#7", "PRs #7, #8 and #12", "OPS-003/004" or "#54-#58"
_GROUP = lazy_pattern(
    rf"(?<![&#\d])(?:(?<![\w-])|(?=#)){_ID}"
    rf"(?:(?:[-–/]|\.\.)\d{{1,6}}\b|(?: ?[-–/+&,、] ?|,? and | to | through |\.\.){_ID})*",
    re.IGNORECASE | re.ASCII,
)
_KIND = lazy_pattern(r"(?<![a-z])(?:(?P<pull>[pm]rs?|pull requests?)|(?P<issue>issues?|tickets?|bugs?))(?![a-z])", re.I)
_REPOSITORY = lazy_pattern(r"(?<![\w/.])[A-Za-z][\w-]*/([A-Za-z][\w-]*)(?![\w/-]|\.\w)")
_NAME_BEFORE = lazy_pattern(r"([A-Za-z][\w-]*)(?:['’]s)?:? ?$")
_NAME_AFTER = lazy_pattern(r" (?:on|in) (?:[\w-]+/)?([A-Za-z][\w-]*)")

_OPEN = (
    r"re-?opened|open|unresolved|unmerged|unfixed|pending|outstanding|in[- ]flight|in[- ]progress|in review"
    r"|under review|await(?:s|ing)|waiting|proposes|stalled|overdue|unpaid|blocked|draft"
    r"|needs review|ready (?:for review|to merge)"
)
_STATE = lazy_pattern(
    rf"(?<![a-z-])(?:(?P<open>{_OPEN}|待合[併并]|未解[決决]|待[審审修])"
    r"|(?P<closed>merged|landed|closed|resolved|fixed|done|completed|paid"
    r"|已?合[併并]|已[關关][閉闭]|已解[決决]|已修[復复]))"
    r"(?![a-z-])",
    re.IGNORECASE,
)
# These may stand between a ticket and its state.
_LINKING_WORDS = lazy_pattern(
    r"(?:\W|\b(?:is|are|was|were|has|have|had|been|got|now|both|all|also|since|still|remains?|stays?|finally|already"
    r"|just|not|yet|never|marked|flipped|confirmed|status|state|as|to|squash|auto|successfully|itself|today)\b)*",
    re.IGNORECASE,
)
# A pull request's title may stand there too, but none of these, which bring in another subject.
_OTHER_SUBJECT = lazy_pattern(
    r"\b(?:after|because|since|that|which|where|and|but|with|by|of|than|on top|depends|needs|others?|rest)\b|\d+ \w+ $",
    re.IGNORECASE,
)
_FIRST_OF_TWO_VERBS = lazy_pattern(
    r"\W+(?:(?:is|was|got) )?\w+ed\b[^,;]{0,40}?(?:,? and|,? then| \+| &) ", re.IGNORECASE
)
# After one of these, a ticket is what something else was done by or for: "fixed in #7", "a workaround for OPS-3".
_OBLIQUE = lazy_pattern(r"\b(?:by|via|in|for|of|from|to|with|on|like|as|than|see|per|after|since) \W*$", re.IGNORECASE)
_TAKES_OBJECT = lazy_pattern(r" (?:the|a|an|its|our|this|that|some|most|part|#?\d+\b(?![-:])|[A-Z]+-\d)")
_LIST_TITLE = lazy_pattern(r"\W*(?:(?:prs?|issues?|recently) )?(?=(?:merged|landed|closed|resolved)\b[^#\d]*$)", re.I)
_PLAIN_TITLE = lazy_pattern(r"\W*(?:bugs|issues|tickets)\W*", re.IGNORECASE)
_OPEN_TITLE = lazy_pattern(r"\b(?:open|active|known|unresolved|current|tracking)\b", re.IGNORECASE)
_OUTLASTS_TICKET = lazy_pattern(r"\b(?:always|never|lesson|remember|note|also|then|after\w*|once|don't|do not)\b", re.I)
_MAX_WORDS_BEFORE_SUBJECT = 2
_MAX_TITLE_WORDS = 8


class Mention(NamedTuple):
    """One ticket in a line. `state` is the line's word for its state, or "" if there is none."""

    term: str
    name: str
    kind: str
    """`pull`, `issue` or "", for a number alone."""
    place: str
    """The repository, or whatever other word stands where that would."""
    state: str = ""
    is_open: bool | None = None
    is_subject: bool = False
    """Whether the line opens with it."""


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
        for line in logs.read(sections):
            if all(not terms <= line.terms for terms in spellings):
                continue
            mentions = [mention for mention in read_mentions(line) if self._is_named_by(mention, line)]
            if stated := [mention for mention in mentions if mention.is_open is not None]:
                yield self._report(line, stated[-1])
            elif mentions and mood.has_second_thoughts(line.text):
                yield Report(line, Bearing.DOUBTS)

    def _is_named_by(self, mention: Mention, line: Line) -> bool:
        ours = self.ticket
        if mention.term != ours.term or (mention.kind and ours.kind and mention.kind != ours.kind):
            return False
        is_elsewhere = mention.place and not terms_of(mention.place) <= self.line.terms_in_context
        return not (is_elsewhere and ours.place and not terms_of(ours.place) <= line.terms_in_context)

    def _report(self, line: LogLine, mention: Mention) -> Report:
        if mention.is_open == self.is_open:
            return Report(line, Bearing.AGREES)
        finding = f"{self.ticket.name} is {mention.state.lower()}"
        if mention.is_open and not mention.state.lower().endswith("opened"):
            # A list of open tickets is often behind, and a merged pull request stays merged.
            return Report(line, Bearing.DOUBTS)
        is_same_place = "-" in mention.term or mention.place.lower() in ("", self.ticket.place.lower())
        return Report(line, Bearing.CHANGES, finding, self._correction(mention) if is_same_place else None)

    def _correction(self, closing: Mention) -> str | None:
        """Only an entry that is about this ticket alone can be put right without knowing what the rest means."""
        others = [mention for mention in read_mentions(self.line) if mention.term != self.ticket.term]
        if "\n" in self.entry.text or any(mention.is_open for mention in others):
            return None
        states = [state[0] for state in _STATE.finditer(self.line.text)]
        if _is_listed_as_open(self.line):
            is_only_task = self.ticket.is_subject and not others and not _OUTLASTS_TICKET.search(self.line.text)
            return FINISHED if self.is_open and is_only_task else None
        if states == [self.ticket.state] and len(self.line.clauses) == 1:
            return with_value_replaced(self.entry, self.ticket.state, closing.state.lower())
        return None


def read_claims(entry: Entry, line: Line) -> Iterator[TicketClaim]:
    by_term: dict[str, list[Mention]] = {}
    for mention in read_mentions(line):
        # Only capitals tell "OPS-7" from "sonnet-4", and "#1" alone is more often a rank.
        is_ticket = mention.name in line.text if "-" in mention.term else mention.kind or mention.is_open is not None
        if is_ticket:
            by_term.setdefault(mention.term, []).append(mention)
    for mentions in by_term.values():
        if stated := [mention for mention in mentions if mention.is_open is not None]:
            last = stated[-1]._replace(is_subject=mentions[0].is_subject)
            yield TicketClaim(entry, line, last, bool(last.is_open))
        elif mentions[0].is_subject and (_is_listed_as_open(line) or any(map(_PLAIN_TITLE.fullmatch, line.above[-1:]))):
            yield TicketClaim(entry, line, mentions[0], is_open=True)


def _is_listed_as_open(line: Line) -> bool:
    if mood.is_listed_as_done(line):
        return False
    return mood.is_planned(line) or any(_OPEN_TITLE.search(title) and _KIND.search(title) for title in line.above[-1:])


@lru_cache(maxsize=1 << 12)
def read_mentions(line: Line) -> Sequence[Mention]:
    mentions: list[Mention] = []
    for clause in line.clauses:
        groups = list(_GROUP.finditer(clause.text))
        if not groups:
            mentions += _read_aside(line, clause)
        for position, group in enumerate(groups):
            start = groups[position - 1].end() if position else 0
            end = groups[position + 1].start() if position + 1 < len(groups) else len(clause.text)
            is_subject = clause is line.clauses[0] and not position and _opens_line(clause.text[: group.start()])
            for ticket in _tickets_in(line, group):
                state = _find_state(ticket, group, start, end) or _find_state_of_list(line, clause, group)
                mentions.append(_with_state(ticket._replace(is_subject=is_subject), line, state))
    return mentions


def _opens_line(before: str) -> bool:
    return len(re.findall(r"\w\S*", before)) <= _MAX_WORDS_BEFORE_SUBJECT and not _OBLIQUE.search(before)


def _read_aside(line: Line, clause: Clause) -> Iterator[Mention]:
    """Read the "(merged today)" of "#7 (merged today)"."""
    groups = [group for group in _GROUP.finditer(clause.host) if group.end() == len(clause.host)]
    states = [state for state in _STATE.finditer(clause.text) if _opens_phrase(clause.text, state.start())]
    if groups and states:
        yield from (_with_state(ticket, line, states[-1]) for ticket in _tickets_in(line, groups[0]))


def _opens_phrase(text: str, position: int) -> bool:
    return bool(_LINKING_WORDS.fullmatch(mood.phrase_before(text, position)))


def _tickets_in(line: Line, group: re.Match[str]) -> Iterator[Mention]:
    before = group.string[: group.start()]
    kinds = (_KIND.match(group[0]), *map(_KIND.search, (before[-16:], line.label, *line.above[-1:])))
    kind = next((match.lastgroup or "" for match in kinds if match), "")
    spelled = re.sub(r"(?i)\b(?:[pm]rs?|issues?|tickets?) ?#?(?=\d)", "#", group[0]).upper().replace(" TO ", " to ")
    for term in sorted(terms_of(spelled)):
        key, _, number = term.removeprefix("#").rpartition("-")
        if term.startswith("#") and key:
            yield Mention(f"{key}-{int(number)}", f"{key.upper()}-{number}", "issue", "")
        elif term.startswith("#"):
            yield Mention(term, term, kind, _place_of(line, group))


def _place_of(line: Line, group: re.Match[str]) -> str:
    """Return the "shop" of "shop PR #7", "#7 in shop" or "acme/shop: #7"."""
    before = _KIND.sub("", _STATE.sub("", group.string[: group.start()])).strip()
    named = _NAME_AFTER.match(group.string, group.end()) or _REPOSITORY.search(before) or _NAME_BEFORE.search(before)
    return named[1] if named and terms_of(named[1]) else ""


def _find_state(ticket: Mention, group: re.Match[str], start: int, end: int) -> re.Match[str] | None:
    """Return the word for the group's state, between `start` and `end`: one after it, or else one before."""
    clause = group.string
    is_oblique = bool(_OBLIQUE.search(clause, start, group.start()))
    for state in _STATE.finditer(clause, group.end(), end):
        gap = clause[group.end() : state.start()]
        is_of_next = end < len(clause) and not _KIND.sub("", clause[state.end() : end]).strip(": ")
        if is_of_next and mood.PHRASE_END.search(gap):
            break
        if _LINKING_WORDS.fullmatch(gap):
            is_transitive = state[0].lower() in ("fixed", "resolved") and ticket.kind == "pull"
            if not is_transitive and not (state["closed"] and _TAKES_OBJECT.match(clause, state.end())):
                return state
        elif not is_oblique and _can_span(ticket, gap, state):
            return state

    for state in reversed(list(_STATE.finditer(clause, start, group.start()))):
        gap = _KIND.sub("", clause[state.end() : group.start()])
        # In "Fixed #7's tests" and "Merged OPS-7 fix", it is not the ticket.
        names_part = state["closed"] and re.match(r"['’]s| (?:fix|work|patch|follow|part|sub)", clause[group.end() :])
        if len(gap.split()) <= 1 and not _OBLIQUE.search(gap) and not mood.PHRASE_END.search(gap) and not names_part:
            return state
    return None


def _find_state_of_list(line: Line, clause: Clause, group: re.Match[str]) -> re.Match[str] | None:
    """Return the "Merged" of "Merged: docs (#7), tests (#8)", of "Merged the docs (#7)", or of a heading above."""
    before = mood.phrase_before(clause.text, group.start())
    if _OBLIQUE.search(before) or len(before.rpartition(":")[2].split()) > 1:
        return None
    if not clause.host or clause.text == group[0]:
        for title in (line.label, clause.host, *line.above[-1:]):
            if opening := _LIST_TITLE.match(title):
                return _STATE.match(title, opening.end())
    if not clause.host and _OPEN_TITLE.match(line.label) and _KIND.search(line.label):
        return _STATE.match(line.label)
    return None


def _can_span(ticket: Mention, gap: str, state: re.Match[str]) -> bool:
    """Whether a state is the ticket's though words such as its title stand between them."""
    if _FIRST_OF_TWO_VERBS.fullmatch(gap):
        return True
    if _OTHER_SUBJECT.search(gap) or len(gap.split()) > _MAX_TITLE_WORDS:
        return False
    if _opens_phrase(gap, len(gap)):
        return True
    return ticket.kind != "issue" and state[0].lower() in ("merged", "open") and not mood.PHRASE_END.search(gap)


def _with_state(ticket: Mention, line: Line, state: re.Match[str] | None) -> Mention:
    if state is None:
        return ticket
    word = state[0]
    is_denied = mood.is_denied(state.string, state.start())
    if state["open"]:
        return ticket if is_denied else ticket._replace(state=word, is_open=True)
    # It is the fix that is merged, and its issue may stay open.
    if ticket.kind == "issue" and word.lower() in ("merged", "landed"):
        return ticket
    if not mood.is_settled(Line(line.written, ()), state.string, state.start()):
        return ticket
    return ticket._replace(state=f"not {word}" if is_denied else word, is_open=is_denied)
