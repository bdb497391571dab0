"""Reading which tickets a line names, and the state that it gives each.

One line often closes one ticket and carries another, so a word counts only for the ids right beside it.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from memgit.commands.verify import mood
from memgit.commands.verify.lines import Clause, Line, terms_of
from memgit.patterns import lazy_pattern

_ID = r"(?:(?:PRs?|MRs?|issues?|tickets?) ?#?\d{1,6}|#\d{1,6}|[A-Z]{2,10}-\d{1,6})(?![\w%]|[.:]\d)"
# "#7", "PRs #7, #8 and #12", "OPS-003/004" or "#54-#58"
_GROUP = lazy_pattern(
    rf"(?<![&#\d])(?:(?<![\w-])|(?=#)){_ID}"
    rf"(?:(?:[-–/]|\.\.)\d{{1,6}}\b|(?: ?[-–/+&,、] ?|,? and | to | through |\.\.){_ID})*",
    re.IGNORECASE | re.ASCII,
)
_KIND = lazy_pattern(r"(?<![a-z])(?:(?P<pull>[pm]rs?|pull requests?)|(?P<issue>issues?|tickets?|bugs?))(?![a-z])", re.I)
REPOSITORY = lazy_pattern(r"(?<![\w/.])[A-Za-z][\w-]*/([A-Za-z][\w-]*)(?![\w/-]|\.\w)")
_NAME_BEFORE = lazy_pattern(r"([A-Za-z][\w-]*)(?:['’]s)?:? ?$")
_NAME_AFTER = lazy_pattern(r" (?:on|in) (?:[\w-]+/)?([A-Za-z][\w-]*)")

_OPEN = (
    r"re-?opened|open|unresolved|unmerged|unfixed|pending|outstanding|in[- ]flight|in[- ]progress|in review"
    r"|under review|await(?:s|ing)|waiting|proposes|stalled|overdue|unpaid|blocked|draft"
    r"|needs review|ready (?:for review|to merge)"
)
_STATE = lazy_pattern(
    rf"(?<![a-z-])(?:(?P<open>{_OPEN}|待合[併并]|[未沒没]解[決决]|待[審审修])"
    r"|(?P<closed>merged|landed|closed|resolved|fixed|done|completed|paid"
    r"|已?合[併并]|已[關关][閉闭]|已解[決决]|已修[復复]))"
    r"(?![a-z-])",
    re.IGNORECASE,
)
# These may stand between a ticket and its state.
_LINKING_WORDS = lazy_pattern(
    r"(?:\W|\b(?:is|are|was|were|has|have|had|been|got|now|both|all|also|since|still|remains?|stays?|finally|already"
    r"|just|not|yet|never|marked|flipped|confirmed|status|state|as|to|squash|auto|successfully|itself|today)\b|[还還仍])*",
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
_OBLIQUE = lazy_pattern(
    r"\b(?:by|via|in|for|of|from|to|with|on|like|as|than|see|per|after|since|about|behind|blocking) \W*$", re.IGNORECASE
)
_PART_OF_TICKET = lazy_pattern(r"['’]s| (?:fix|work|patch|follow|part|sub)")
_ARROW = lazy_pattern(r" ?(?:→|->) ?")
_TAKES_OBJECT = lazy_pattern(
    r" (?:the|a|an|its|our|this(?! (?:morning|afternoon|evening|week))|that|some|most|part|#?\d+\b(?![-:])|[A-Z]+-\d)"
)
_LIST_TITLE = lazy_pattern(r"\W*(?:(?:prs?|issues?|recently) )?(?=(?:merged|landed|closed|resolved)\b[^#\d]*$)", re.I)
_OPEN_TITLE = lazy_pattern(r"\b(?:open|active|known|unresolved|current|tracking)\b", re.IGNORECASE)
_AWAITED = lazy_pattern(r"\b(?:(?:waiting|blocked) (?:on|for|by)|awaiting) $", re.IGNORECASE)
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
    stated: str = ""
    """The phrase that has that word, without its ids."""
    opening: str | None = None
    """If the line opens with the ticket, the word or two before it."""


def is_title_of_open_tickets(title: str) -> bool:
    return bool(_OPEN_TITLE.search(title) and _KIND.search(title))


def find_states(text: str) -> list[re.Match[str]]:
    """Return every word for a ticket's state, whatever it is said of. The group `closed` or `open` has matched."""
    return list(_STATE.finditer(text))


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
            before = clause.text[: group.start()]
            opening = before if clause is line.clauses[0] and not position and _opens_line(before) else None
            for ticket in _tickets_in(line, group):
                state = (
                    _find_state(ticket, group, start, end)
                    or _find_state_after_aside(clause, group)
                    or _find_state_of_list(line, clause, group)
                )
                mentions.append(_with_state(ticket._replace(opening=opening), state))
    return mentions or _read_status_line(line)


def _opens_line(before: str) -> bool:
    return len(re.findall(r"\w\S*", before)) <= _MAX_WORDS_BEFORE_SUBJECT and not _OBLIQUE.search(before)


def _read_aside(line: Line, clause: Clause) -> Iterator[Mention]:
    """Read the "(merged today)" of "#7 (merged today)"."""
    groups = [group for group in _GROUP.finditer(clause.host) if group.end() == len(clause.host)]
    states = [state for state in _STATE.finditer(clause.text) if _opens_phrase(clause.text, state.start())]
    if groups and states:
        yield from (_with_state(ticket, states[-1]) for ticket in _tickets_in(line, groups[0]))


def _read_status_line(line: Line) -> list[Mention]:
    """Read a "Status: resolved" under a heading or a bullet that names one ticket."""
    state = _STATE.search(line.text) if line.above and line.label.lower() in ("status", "state") else None
    groups = list(_GROUP.finditer(line.above[-1])) if state and _opens_phrase(line.text, state.start()) else []
    return [_with_state(ticket, state) for ticket in _tickets_in(line, groups[0])] if len(groups) == 1 else []


def _opens_phrase(text: str, position: int) -> bool:
    return bool(_LINKING_WORDS.fullmatch(mood.phrase_before(text, position)))


def _tickets_in(line: Line, group: re.Match[str]) -> Iterator[Mention]:
    before = group.string[: group.start()]
    kinds = (_KIND.match(group[0]), *map(_KIND.search, (before[-16:], line.label, *line.above[-1:])))
    kind = next((match.lastgroup or "" for match in kinds if match), "")
    spelled = re.sub(r"(?i)\b(?:[pm]rs?|issues?|tickets?) ?#?(?=\d)", "#", group[0]).upper()
    spelled = re.sub(" (?:TO|THROUGH) ", " to ", spelled)
    for term in sorted(terms_of(spelled)):
        key, _, number = term.removeprefix("#").rpartition("-")
        if term.startswith("#") and key:
            yield Mention(f"{key}-{int(number)}", f"{key.upper()}-{number}", "issue", "")
        elif term.startswith("#"):
            yield Mention(term, term, kind, _place_of(line, group))


def _place_of(line: Line, group: re.Match[str]) -> str:
    """Return the "shop" of "shop PR #7", "#7 in shop" or "acme/shop: #7"."""
    before = _KIND.sub("", _STATE.sub("", group.string[: group.start()])).strip()
    named = _NAME_AFTER.match(group.string, group.end()) or REPOSITORY.search(before) or _NAME_BEFORE.search(before)
    if named and terms_of(named[1]):
        return named[1]
    in_title = REPOSITORY.search(" ".join(line.above))
    return in_title[1] if in_title else ""


def _find_state(ticket: Mention, group: re.Match[str], start: int, end: int) -> re.Match[str] | None:
    """Return the word for the group's state, between `start` and `end`: one after it, or else one before."""
    clause = group.string
    if _AWAITED.search(clause, start, group.start()):
        return _STATE.search(clause, start, group.start())
    # "The test for OPS-7 is done" says nothing of the ticket.
    after = [] if _OBLIQUE.search(clause, start, group.start()) else _STATE.finditer(clause, group.end(), end)
    for state in after:
        gap = clause[group.end() : state.start()]
        is_of_next = end < len(clause) and not _KIND.sub("", clause[state.end() : end]).strip(": ")
        if is_of_next and mood.PHRASE_END.search(gap):
            break
        if arrow := _ARROW.match(clause, state.end()):
            return _STATE.match(clause, arrow.end())
        takes_object = state["closed"] and _TAKES_OBJECT.match(clause, state.end())
        if not takes_object and (_LINKING_WORDS.fullmatch(gap) or _can_span(ticket, gap, state)):
            return state

    before = list(_STATE.finditer(clause, start, group.start()))
    return before[-1] if before and _governs(before[-1], group) else None


def _governs(state: re.Match[str], group: re.Match[str]) -> bool:
    """Whether a word is said of the ids after it, as in "Merged shop PR #7" or "PRs closed: #7"."""
    clause = group.string
    gap = _KIND.sub("", clause[state.end() : group.start()])
    if len(gap.split()) > 1 or _OBLIQUE.search(gap) or mood.PHRASE_END.search(gap):
        return False
    if not state["closed"]:
        return True
    # In "Fixed #7's tests" and "The mail gap is closed: #7" it is said of something else.
    subject = mood.phrase_before(clause, state.start())
    has_own_subject = ":" in gap and terms_of(subject) and not _KIND.search(subject)
    return not has_own_subject and not _PART_OF_TICKET.match(clause, group.end())


def _find_state_after_aside(clause: Clause, group: re.Match[str]) -> re.Match[str] | None:
    """Return the "landed" of "The new cache (#7) landed"."""
    if clause.text != group[0]:
        return None
    sentence = clause.host + clause.sequel
    state = _STATE.search(sentence, len(clause.host))
    return state if state and _LINKING_WORDS.fullmatch(sentence, len(clause.host), state.start()) else None


def _find_state_of_list(line: Line, clause: Clause, group: re.Match[str]) -> re.Match[str] | None:
    """Return the "Merged" of "Merged: docs (#7), tests (#8)", of "Merged the docs (#7)", or of a heading above."""
    before = mood.phrase_before(clause.text, group.start())
    if _OBLIQUE.search(before) or len(before.rpartition(":")[2].split()) > 1:
        return None
    if not clause.host or clause.text == group[0]:
        for title in (line.label, clause.host, *line.above[-1:]):
            if opening := _LIST_TITLE.match(title):
                return _STATE.match(title, opening.end())
    is_any_closed = any(state["closed"] for state in _STATE.finditer(clause.text))
    if not clause.host and not is_any_closed and is_title_of_open_tickets(line.label):
        return _STATE.match(line.label)
    return None


def _can_span(ticket: Mention, gap: str, state: re.Match[str]) -> bool:
    """Whether a state is the ticket's though words such as its title stand between them."""
    if _FIRST_OF_TWO_VERBS.fullmatch(gap):
        return True
    if _OTHER_SUBJECT.search(gap) or len(gap.split()) > _MAX_TITLE_WORDS:
        return False
    if _opens_phrase(gap, len(gap)):
        # What is "fixed" after a description is often the cause, while the ticket stays open.
        return state[0].lower() != "fixed" or not state.string[state.end() :].strip(" .✅")
    return ticket.kind != "issue" and state[0].lower() in ("merged", "open") and not mood.PHRASE_END.search(gap)


def _with_state(ticket: Mention, state: re.Match[str] | None) -> Mention:
    if state is None:
        return ticket
    clause, word = state.string, state[0]
    is_denied = mood.is_denied(clause, state.start())
    if state["open"]:
        is_former = clause[: state.start()].endswith("was ") and not word.lower().endswith("opened")
        return ticket if is_denied or is_former else ticket._replace(state=word, is_open=True)
    if "until " in mood.phrase_before(clause, state.start()):
        return ticket._replace(state=f"not {word}", is_open=True)
    if mood.is_hedged(clause, state.start()):
        return ticket
    stated = _GROUP.sub("", mood.phrase_around(clause, state.start()))
    return ticket._replace(state=f"not {word}" if is_denied else word, is_open=is_denied, stated=stated)
