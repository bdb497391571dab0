"""Whether a report leaves no doubt, so that memory could be corrected unasked.

Doubt can be worded in endless ways, so it is not looked for in the report. Instead its words must say nothing but
the change: "OPS-7 is resolved on staging" has a word that the entry lacks, and that is enough.
"""

import re
import unicodedata
from collections.abc import Iterator

from memgit.commands.verify import mood
from memgit.commands.verify.lines import Line, terms_of
from memgit.commands.verify.stale.claims import Correction
from memgit.commands.verify.stale.logs import LogLine, Logs
from memgit.commands.verify.stale.subjects import subject_terms
from memgit.patterns import lazy_pattern

_PLAIN_WORDS = """
    pr issue ticket status marked flipped confirmed finally successfully both all got squash today yesterday morning
    afternoon evening utc z am pm main master correction actually update use run"""
_PLAIN_CHARACTERS = "已了把将將从從由的"
# Anywhere in the line, these limit a change or put it in another's mouth.
_RESERVATION = lazy_pattern(
    r"\b(?:also|too|only|except|but|local(?:ly)?|accident\w*|according|says?|said|heard|today['’]s|tonight['’]s"
    r"|for now|not|never|still)\b|n['’]t\b|[?？]|但|也",
    re.IGNORECASE,
)
_REVERSALS = "reverted rolled rollback undid undone undo scratch reopened"
_REVERSAL = lazy_pattern(
    r"\b(?:revert(?:ed)?|roll(?:ed)? ?back|undid|undone|scratch that|re-?opened)\b|改回|回[滾滚]|撤[銷销]",
    re.IGNORECASE,
)
_SETBACK = lazy_pattern(
    r"\b(?:again|back|still|open|pending|recur\w*|regress\w*|fail\w*|broke\w*|wrong\w*|mistake\w*|premature\w*|not|never)\b"
    r"|\b(?:no longer|stopped using)\b|不再|n['’]t\b|仍|又|失[敗败]",
    re.IGNORECASE,
)
_PRONOUN = lazy_pattern(r"\b(?:it|that|this|them|the change)\b", re.IGNORECASE)


def is_plainly_stated(correction: Correction, line: LogLine, entry_line: Line) -> bool:
    known = entry_line.terms_in_context | terms_of(f"{correction.expected} {_PLAIN_WORDS}")
    unknown = (term for term in terms_of(correction.stated) - known if term[0].isalpha() and not _is_ideograph(term[0]))
    # Chinese has no words to go by, only characters.
    written = f"{' '.join(entry_line.above)} {entry_line.text} {correction.expected} {_PLAIN_CHARACTERS}"
    unknown_characters = (char for char in correction.stated if _is_ideograph(char) and char not in written)
    # The "not" of "is 9443, not 8443" is expected.
    rest = " ".join(line.parts_with(_names_in(entry_line)) or [line.text]).replace(correction.expected, "")
    return not any(unknown) and not any(unknown_characters) and not _RESERVATION.search(rest)


def _is_ideograph(char: str) -> bool:
    return unicodedata.east_asian_width(char) == "W" and char.isalpha()


def is_taken_back(line: LogLine, entry_line: Line, logs: Logs) -> bool:
    """Whether a later line reverses something of the claim's, as "Reverted the port change" does, with no value."""
    for later in _lines_after(line, entry_line, logs):
        reversal = _REVERSAL.search(later.text)
        if reversal and mood.is_stated(later, later.text, reversal.start()):
            named = subject_terms(_REVERSAL.sub("", mood.phrase_around(later.text, reversal.start())))
            if named and named <= entry_line.terms_in_context and not re.search(r"\b(?:to|from)\b|\d", later.text):
                return True
    return False


def is_doubted_later(correction: Correction, line: LogLine, entry_line: Line, logs: Logs) -> bool:
    """Whether a later line on the subject tells of any setback, or has a figure other than the new one."""
    names = _names_in(entry_line)
    new_figures = _figures_in(correction.expected) - entry_line.terms
    for later in _lines_after(line, entry_line, logs):
        for part in later.parts_with(names):
            has_other_figure = new_figures and _figures_in(part) and not new_figures <= _figures_in(part)
            if has_other_figure or _REVERSAL.search(part) or _SETBACK.search(part):
                return True
        if _refers_back(later, line):
            return True
    return False


def _figures_in(text: str) -> frozenset[str]:
    return frozenset(term for term in terms_of(text) if term[0].isdigit())


def _refers_back(later: LogLine, line: LogLine) -> bool:
    """Match an "Undid that" anywhere, or an "It fails" in the same section."""
    opening = later.clauses[0].text if later.clauses else ""
    is_setback = later.section == line.section and _SETBACK.search(opening)
    return bool(_PRONOUN.search(opening) and (is_setback or _REVERSAL.search(opening)))


def _names_in(line: Line) -> frozenset[str]:
    tickets = frozenset(term for term in line.terms if term.startswith("#"))
    return tickets or subject_terms(line.text)


def _lines_after(line: LogLine, entry_line: Line, logs: Logs) -> Iterator[LogLine]:
    sections = {line.section}
    for terms in (_names_in(entry_line), terms_of(_REVERSALS)):
        sections |= logs.closest(terms, line.day)
    return (later for later in logs.read(sections) if later.order > line.order and not later.is_echo)
