"""Whether a piece of evidence really says what an entry claims, and in which lines."""

import re
from functools import lru_cache
from typing import NamedTuple

from memgit.patterns import lazy_pattern
from memgit.text.subjects import Match, bare_text, match_subjects, read_claim
from memgit.text.tokens import VALUE_SORTS, Sort, terms, tokenize
from memgit.text.vocabulary import COMMON_SUBJECTS, LIGHT_VERBS, SYNONYMS, are_opposites

_STATEMENT_START = lazy_pattern(r"\n\s*\n|\n(?=\s*(?:[-*+#|]|\d+[.)] )|\S)")
_CLAUSE_END = lazy_pattern(r"[;,()。；，—]|[.!?:]\s|\sbut\s")
# "moved from 8443 to 9443" has both numbers, and asserts only the second.
_FORMER = lazy_pattern(
    r"\bfrom\s.{1,60}?\s(?=to\s)|(?<![^\s→])[^\s→]+\s?(?=→|->)"
    r"|\b(?:instead of|rather than|previously|formerly|replacing|replaces)\b[^,;.]*"
    r"|[(,;]\s*(?:it )?was\s[^,;)]*|[从從].{1,20}?(?=改|到|迁)",
    re.IGNORECASE,
)
_PART_END = lazy_pattern(r"[;,。；，]\s|[.!?]\s|[。；，]|\s(?:and|but|while|whereas)\s")
# A question, a plan or an attempt has the words of a fact, and does not assert it.
_UNSETTLED = lazy_pattern(
    r"\?(?:\s|$)|\b(?:plan(?:s|ned|ning)?(?= to|:)|propos\w+|consider\w*|suggest\w*|maybe|might|todo|tried|trying"
    r"|attempt\w*|revert\w*|roll(?:ed)? ?back|next (?:week|month|year)|unconfirmed|unverified|typo)\b",
    re.IGNORECASE,
)
_MAX_LINES = 3


@lru_cache(maxsize=1 << 10)
def statements(text: str) -> tuple[str, ...]:
    """Cut evidence into bullets and lines, each with its wrapped lines joined."""
    return tuple(filter(None, (" ".join(part.split()) for part in _STATEMENT_START.split(text))))


def supporting_lines(claim: str, evidence: str) -> tuple[str, ...]:
    """Return the few lines of `evidence` that cover most of the claim, in their own order."""
    lines = [line for line in statements(evidence) if not line.startswith("#")]
    left, chosen = set(_terms(bare_text(claim))), list[str]()
    while lines and len(chosen) < _MAX_LINES:
        line = max(lines, key=lambda line: sum(1 + (not term[0].isalpha()) for term in _terms(line) & left))
        if len(_terms(line) & left) < (2 if chosen else 1):
            break
        chosen.append(line)
        left -= _terms(line)
    return tuple(line for line in dict.fromkeys(lines) if line in chosen)


def supports(evidence: str, claim: str) -> bool:
    """Whether `evidence` has most of the claim's values, and a fair part of its words."""
    claim = bare_text(claim)
    ours, shown = _terms(claim), _terms(evidence)
    values = {t.term for t in tokenize(claim) if t.sort in VALUE_SORTS and t.sort is not Sort.DATE}
    return len(values & shown) * 4 >= len(values) * 3 and len(ours & shown) * 5 >= len(ours) * 2 > 0


def sides_with(evidence: str, claim: str, rival: str) -> bool | None:
    """Whether `evidence` asserts `claim` at the point where it differs from `rival`. None if that is unclear."""
    ours, theirs = _Point.of(claim, rival), _Point.of(rival, claim)
    verdicts = {ours.verdict(line, evidence) for line in statements(evidence)}
    if verdicts - {False}:
        return True in verdicts or None
    # A number is there or not, but "it does not" and "it is disabled" can be said in many ways.
    is_wordy = not ours.own or not theirs.own or are_opposites(ours.own, theirs.own)
    is_on_topic = len(ours.common & _terms(evidence)) * 2 >= len(ours.common)
    if is_wordy and is_on_topic and not any(theirs.verdict(line, evidence) for line in statements(evidence)):
        return None
    return False


class _Point(NamedTuple):
    """`own` has the terms that set a claim apart from its rival, and `common` those that both have."""

    claim: str
    own: frozenset[str]
    common: frozenset[str]
    subject: frozenset[str]

    @classmethod
    def of(cls, claim: str, rival: str) -> "_Point":
        claim = bare_text(claim)
        ours, theirs = _terms(claim), _terms(bare_text(rival))
        # Where numbers differ, they are the point, and the wording around them is not.
        numbers = frozenset(term for term in ours - theirs if not term[0].isalpha() and term[0] != "@")
        return cls(claim, numbers or ours - theirs, ours & theirs, _terms(read_claim(claim).subject) & theirs)

    def verdict(self, line: str, evidence: str) -> bool | None:
        asserted = line if _FORMER.search(self.claim) else _FORMER.sub(" ", line)
        point = self.own or self.common
        if len(point & _terms(asserted)) * 3 < len(point) * (2 if self.own else 3):
            return False
        if not _agrees(asserted, self.claim, point):
            return False
        # A word can stand alone, as in "switched to zed". A bare number could be anything.
        stands_alone = len(self.common) <= 1 and any(term.isalpha() for term in self.own)
        clause = max(_PART_END.split(asserted), key=lambda part: (len(_terms(part) & point), self._is_named_in(part)))
        if not stands_alone and not self._is_about(line, clause, evidence):
            return False
        if _UNSETTLED.search(line) and not _UNSETTLED.search(self.claim):
            return None
        return True if stands_alone or not self._has_other_subject(clause) else None

    def _is_about(self, line: str, clause: str, evidence: str) -> bool:
        is_close = len(_terms(line) & self.common) * 2 >= len(self.common) or _terms(clause) & self.common - LIGHT_VERBS
        is_elsewhere = not self.subject & _terms(evidence) or match_subjects(self.claim, line) is Match.OTHER
        return bool(is_close) and (not self.subject or bool(self.subject & _terms(line)) or not is_elsewhere)

    def _is_named_in(self, clause: str) -> bool:
        """The staging database is not named by "the production database"."""
        return (self.subject - COMMON_SUBJECTS or self.subject) <= _terms(clause)

    def _has_other_subject(self, clause: str) -> bool:
        named = _terms(read_claim(clause).subject)
        return not self._is_named_in(clause) and bool(named - _terms(self.claim) - COMMON_SUBJECTS)


def _terms(text: str) -> frozenset[str]:
    return frozenset(SYNONYMS.get(term, term) for term in terms(text))


def _agrees(line: str, claim: str, point: frozenset[str]) -> bool:
    """Whether both affirm `point`, or both deny it."""

    def is_denied(text: str) -> bool:
        clause = max(_CLAUSE_END.split(text), key=lambda clause: len(_terms(clause) & point))
        tokens = tokenize(clause)
        last = max((n for n, token in enumerate(tokens) if SYNONYMS.get(token.term, token.term) in point), default=0)
        return any(token.sort is Sort.NEGATION for token in tokens[:last])

    return is_denied(line) == is_denied(claim)
