"""Whether a piece of evidence really says what an entry claims, and in which lines."""

import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from memgit.patterns import lazy_pattern
from memgit.text.subjects import Match, bare_text, match_subjects, read_claim
from memgit.text.tokens import VALUE_SORTS, Sort, has_sort, is_value, terms, tokenize
from memgit.text.vocabulary import COMMON_SUBJECTS, LIGHT_VERBS, SYNONYMS, are_opposites

# A blank line, or a line break before anything but an indented continuation.
_STATEMENT_START = lazy_pattern(r"\n\s*\n|\n(?=\s*(?:[-*+#|]|\d+[.)] )|\S)")
# How far a "not" reaches.
_CLAUSE_END = lazy_pattern(r"[;,()。；，—]|[.!?:]\s|\sbut\s")
# Where a line may turn to another subject.
_PART_END = lazy_pattern(r"[;,。；，]\s|[.!?]\s|[。；，]|\s(?:and|but|while|whereas)\s")
# "moved from 8443 to 9443" has both numbers, and asserts only the second.
_FORMER = lazy_pattern(
    r"\bfrom\s.{1,60}?\s(?=to\s)|(?<![^\s→])[^\s→]+\s?(?=→|->)"
    r"|\b(?:instead of|rather than|previously|formerly|replacing|replaces)\b[^,;.]*"
    r"|[(,;]\s*(?:it )?was\s[^,;)]*|[从從].{1,20}?(?=改|到|迁)",
    re.IGNORECASE,
)
# A question, a plan or an attempt has the words of a fact, and does not assert it.
_UNSETTLED = lazy_pattern(
    r"\?(?:\s|$)|\b(?:plan(?:s|ned|ning)?(?= to|:)|propos\w+|consider\w*|suggest\w*|maybe|might|todo|tried|trying"
    r"|attempt\w*|revert\w*|roll(?:ed)? ?back|next (?:week|month|year)|unconfirmed|unverified|typo)\b",
    re.IGNORECASE,
)

_CHECKED_SORTS = VALUE_SORTS - {Sort.DATE}
_MAX_SUPPORTING_LINES = 3
# A supporting line after the first must cover this many further terms.
_MIN_FURTHER_TERMS = 2
# In choosing those lines, a value counts for this many words.
_VALUE_WEIGHT = 2
# What evidence must have of a claim's values, and of all its terms, to support it.
_MIN_VALUE_SHARE = 3 / 4
_MIN_TERM_SHARE = 2 / 5
# What a line must have of the terms that set a claim apart from its rival, to state it.
_MIN_STATED_SHARE = 2 / 3
# What a text must have of the terms that two rivals share, to be on their topic.
_MIN_TOPIC_SHARE = 1 / 2


class Stance(Enum):
    """What a piece of evidence says of a claim, as far as words can tell."""

    SUPPORTS = "supports"
    CONTRADICTS = "contradicts"
    """It gives another value for the same thing, the opposite state, or a denial."""
    UNRELATED = "unrelated"
    """It shares next to nothing with the claim."""
    UNCLEAR = "unclear"

    @property
    def supported(self) -> bool | None:
        """The answer as an origin gives it."""
        return None if self is Stance.UNCLEAR else self is Stance.SUPPORTS


@lru_cache(maxsize=1 << 10)
def statements(text: str) -> tuple[str, ...]:
    """Cut evidence into bullets and lines, each with its wrapped lines joined."""
    joined = [" ".join(part.split()) for part in _STATEMENT_START.split(text)]
    return tuple(filter(None, joined))


def supporting_lines(claim: str, evidence: str) -> tuple[str, ...]:
    """Return the few lines of `evidence` that cover most of the claim, in their own order."""
    lines = [line for line in statements(evidence) if not line.startswith("#")]
    uncovered = set(_terms(bare_text(claim)))

    def coverage(line: str) -> int:
        return sum(1 if term[0].isalpha() else _VALUE_WEIGHT for term in _terms(line) & uncovered)

    chosen: list[str] = []
    while lines and len(chosen) < _MAX_SUPPORTING_LINES:
        best = max(lines, key=coverage)
        covered = _terms(best) & uncovered
        if len(covered) < (_MIN_FURTHER_TERMS if chosen else 1):
            break
        chosen.append(best)
        uncovered -= covered
    return tuple(sorted(chosen, key=lines.index))


def stance_of(evidence: str, claim: str) -> Stance:
    if supports(evidence, claim):
        return Stance.SUPPORTS
    return Stance.UNRELATED


def supports(evidence: str, claim: str) -> bool:
    """Whether `evidence` has most of the claim's values other than dates, and a fair part of its words."""
    claim = bare_text(claim)
    claimed = _terms(claim)
    if not claimed:
        return False
    shown = _terms(evidence)
    values = frozenset(token.term for token in tokenize(claim) if token.sort in _CHECKED_SORTS)
    return _has_share(_MIN_VALUE_SHARE, values, shown) and _has_share(_MIN_TERM_SHARE, claimed, shown)


def sides_with(evidence: str, claim: str, rival: str) -> bool | None:
    """Whether `evidence` asserts `claim` at the point where it differs from `rival`. None if that is unclear."""
    ours = _Position.of(claim, rival)
    theirs = _Position.of(rival, claim)
    lines = statements(evidence)
    verdicts = {ours.is_asserted_by(line, evidence) for line in lines}
    if True in verdicts:
        return True
    if None in verdicts:
        return None
    # A number is there or not, but "it does not" and "it is disabled" can be said in many ways.
    has_many_wordings = not ours.own or not theirs.own or are_opposites(ours.own, theirs.own)
    if not has_many_wordings or not _has_share(_MIN_TOPIC_SHARE, ours.common, _terms(evidence)):
        return False
    asserts_rival = any(theirs.is_asserted_by(line, evidence) for line in lines)
    return False if asserts_rival else None


class _Position(NamedTuple):
    """A claim as against its rival.

    For "Staging uses port 8443" against "Staging uses port 9443", `own` is the term of "8443", `common` has
    those of "Staging uses port", and `subject` has that of "Staging".
    """

    claim: str
    own: frozenset[str]
    common: frozenset[str]
    subject: frozenset[str]

    @classmethod
    def of(cls, claim: str, rival: str) -> "_Position":
        claim = bare_text(claim)
        ours = _terms(claim)
        theirs = _terms(bare_text(rival))
        own = ours - theirs
        # Where numbers differ, they are the point, and the wording around them is not.
        numbers = frozenset(filter(is_value, own))
        subject = _terms(read_claim(claim).subject)
        return cls(claim, numbers or own, ours & theirs, subject & theirs)

    @property
    def point(self) -> frozenset[str]:
        """The terms in dispute. If the claim has none of its own, as when only a "not" differs, that is all."""
        return self.own or self.common

    def is_asserted_by(self, line: str, evidence: str) -> bool | None:
        """Judge one line of `evidence`. None if it has the words, and may be unsure or mean another thing."""
        asserted = line if _FORMER.search(self.claim) else _FORMER.sub(" ", line)
        if not self._is_stated_in(asserted):
            return False
        if _is_denied(self.point, asserted) != _is_denied(self.point, self.claim):
            return False
        # A word can stand alone, as in "switched to zed". A bare number could be anything.
        stands_alone = len(self.common) <= 1 and any(term.isalpha() for term in self.own)
        clause = self._closest_clause(asserted)
        if not stands_alone and not self._is_topic_of(line, clause, evidence):
            return False
        if _UNSETTLED.search(line) and not _UNSETTLED.search(self.claim):
            return None
        if not stands_alone and self._has_other_subject(clause):
            return None
        return True

    def _is_stated_in(self, text: str) -> bool:
        if self.own:
            return _has_share(_MIN_STATED_SHARE, self.own, _terms(text))
        return self.common <= _terms(text)

    def _closest_clause(self, text: str) -> str:
        """Return the clause that has most of the point. Of several, prefer one that names the subject."""
        clauses = _PART_END.split(text)
        return max(clauses, key=lambda clause: (len(_terms(clause) & self.point), self._is_named_in(clause)))

    def _is_topic_of(self, line: str, clause: str, evidence: str) -> bool:
        shares_a_word = bool(_terms(clause) & (self.common - LIGHT_VERBS))
        if not shares_a_word and not _has_share(_MIN_TOPIC_SHARE, self.common, _terms(line)):
            return False
        if not self.subject or self.subject & _terms(line):
            return True
        # The subject may be named in another line, such as the heading, if this line has no other.
        is_named_elsewhere = bool(self.subject & _terms(evidence))
        return is_named_elsewhere and match_subjects(self.claim, line) is not Match.OTHER

    def _is_named_in(self, clause: str) -> bool:
        """The staging database is not named by "the production database"."""
        telling_terms = (self.subject - COMMON_SUBJECTS) or self.subject
        return telling_terms <= _terms(clause)

    def _has_other_subject(self, clause: str) -> bool:
        if self._is_named_in(clause):
            return False
        its_subject = _terms(read_claim(clause).subject)
        return bool(its_subject - _terms(self.claim) - COMMON_SUBJECTS)


def _terms(text: str) -> frozenset[str]:
    """Return the terms of `text`, with synonyms made one."""
    return frozenset(SYNONYMS.get(term, term) for term in terms(text))


def _has_share(share: float, wanted: frozenset[str], found: frozenset[str]) -> bool:
    """Whether at least this `share` of `wanted` is in `found`. Of nothing, it always is."""
    return not wanted or len(wanted & found) / len(wanted) >= share


def _is_denied(point: frozenset[str], text: str) -> bool:
    """Whether, in the clause that has most of `point`, a negation comes before the last of its terms."""
    clause = max(_CLAUSE_END.split(text), key=lambda clause: len(_terms(clause) & point))
    tokens = tokenize(clause)
    last = 0
    for position, token in enumerate(tokens):
        if SYNONYMS.get(token.term, token.term) in point:
            last = position
    return has_sort(tokens[:last], Sort.NEGATION)
