"""Whether a piece of evidence really says what an entry claims, and in which lines."""

import re
from functools import lru_cache

from memgit.meaning.subjects import Match, bare_text, match_subjects, read_claim
from memgit.meaning.tokens import VALUE_SORTS, Sort, terms, tokenize
from memgit.meaning.vocabulary import LIGHT_VERBS, SYNONYMS

_STATEMENT_START = re.compile(r"\n(?=\s*(?:[-*+#|]|\d+[.)] )|\S)|\n\s*\n")
_CLAUSE_END = re.compile(r"[;,()。；，—]|[.!?:]\s|\sbut\s")
# "moved from 8443 to 9443" has both numbers, and asserts only the second.
_FORMER = re.compile(
    r"\bfrom\s.{1,60}?\s(?=to\s)|[^\s→]+\s?(?=→|->)"
    r"|\b(?:instead of|rather than|previously|formerly|replacing|replaces)\b[^,;.]*"
    r"|[(,;]\s*(?:it )?was\s[^,;)]*|[从從].{1,20}?(?=改|到|迁)",
    re.IGNORECASE,
)
_MAX_LINES = 3


@lru_cache(maxsize=1 << 12)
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


def supports(evidence: str, claim: str, rival: str | None = None) -> bool:
    """Whether `evidence` asserts `claim`. Given a `rival`, what counts is where the two differ."""
    claim = bare_text(claim)
    ours = _terms(claim)
    if rival is None:
        values = {t.term for t in tokenize(claim) if t.sort in VALUE_SORTS and t.sort is not Sort.DATE}
        shown = _terms(evidence)
        return len(values & shown) * 4 >= len(values) * 3 and len(ours & shown) * 5 >= len(ours) * 2 > 0
    theirs = _terms(bare_text(rival))
    own, common = ours - theirs, ours & theirs
    # Where numbers differ, they are the point, and the wording around them is not.
    own = frozenset(term for term in own if not term[0].isalpha() and term[0] != "@") or own
    subject = _terms(read_claim(claim).subject) & common
    for line in statements(evidence):
        asserted = line if _FORMER.search(claim) else _FORMER.sub(" ", line)
        if len(own & _terms(asserted)) * 3 < len(own) * 2 or not _agrees(asserted, claim, own or common):
            continue
        # A word can stand alone, as in "switched to zed". A bare number could be anything.
        if len(common) <= 1 and any(term.isalpha() for term in own):
            return True
        clause = max(_CLAUSE_END.split(line.replace(":", " ")), key=lambda clause: len(_terms(clause) & own))
        is_close = len(_terms(line) & common) * 2 >= len(common) or bool(_terms(clause) & common - LIGHT_VERBS)
        is_elsewhere = not subject & _terms(evidence) or match_subjects(claim, line) is Match.OTHER
        if is_close and (not subject or subject & _terms(line) or not is_elsewhere):
            return True
    return False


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
