"""The lines of a piece of evidence, and which of them have a claim's words."""

from functools import lru_cache

from memgit.patterns import lazy_pattern
from memgit.text.subjects import bare_text
from memgit.text.tokens import VALUE_SORTS, Sort, terms, tokenize
from memgit.text.vocabulary import SYNONYMS

# A blank line, or a line break before anything but an indented continuation.
_STATEMENT_START = lazy_pattern(r"\n\s*\n|\n(?=\s*(?:[-*+#|]|\d+[.)] )|\S)")

_CHECKED_SORTS = VALUE_SORTS - {Sort.DATE}
_MAX_SUPPORTING_LINES = 3
# A supporting line after the first must cover this many further terms.
_MIN_FURTHER_TERMS = 2
# In choosing those lines, a value counts for this many words.
_VALUE_WEIGHT = 2
# What evidence must have of a claim's values, and of all its terms, to have its words.
_MIN_VALUE_SHARE = 3 / 4
_MIN_TERM_SHARE = 2 / 5


@lru_cache(maxsize=1 << 10)
def statements(text: str) -> tuple[str, ...]:
    """Cut evidence into bullets and lines, each with its wrapped lines joined."""
    return tuple(line for _, line in indented_statements(text))


def indented_statements(text: str) -> list[tuple[int, str]]:
    """Return each of the `statements` after the depth of its indentation."""
    parts = filter(str.strip, _STATEMENT_START.split(text))
    return [(len(part) - len(part.lstrip()), " ".join(part.split())) for part in parts]


def supporting_lines(claim: str, evidence: str) -> tuple[str, ...]:
    """Return the few lines of `evidence` that cover most of the claim, in their own order."""
    lines = [line for line in statements(evidence) if not line.startswith("#")]
    uncovered = set(plain_terms(bare_text(claim)))

    def coverage(line: str) -> int:
        return sum(1 if term[0].isalpha() else _VALUE_WEIGHT for term in plain_terms(line) & uncovered)

    chosen: list[str] = []
    while lines and len(chosen) < _MAX_SUPPORTING_LINES:
        best = max(lines, key=coverage)
        covered = plain_terms(best) & uncovered
        if len(covered) < (_MIN_FURTHER_TERMS if chosen else 1):
            break
        chosen.append(best)
        uncovered -= covered
    return tuple(sorted(chosen, key=lines.index))


def has_words_of(evidence: str, claim: str) -> bool:
    """Whether `evidence` has most of the claim's values other than dates, and a fair part of its words.

    The claim may then have been drawn from it, rightly or wrongly. `stance_of` says which.
    """
    claim = bare_text(claim)
    claimed = plain_terms(claim)
    if not claimed:
        return False
    shown = plain_terms(evidence)
    values = frozenset(token.term for token in tokenize(claim) if token.sort in _CHECKED_SORTS)
    return has_share(_MIN_VALUE_SHARE, values, shown) and has_share(_MIN_TERM_SHARE, claimed, shown)


@lru_cache(maxsize=1 << 10)
def plain_terms(text: str) -> frozenset[str]:
    """Return the terms of `text`, with synonyms made one."""
    return frozenset(SYNONYMS.get(term, term) for term in terms(text))


def has_share(share: float, wanted: frozenset[str], found: frozenset[str]) -> bool:
    """Whether at least this `share` of `wanted` is in `found`. Of nothing, it always is."""
    return not wanted or len(wanted & found) / len(wanted) >= share
