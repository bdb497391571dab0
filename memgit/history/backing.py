"""What evidence says of a claim. Reading it closely is slow, so the index keeps the verdicts."""

from collections.abc import Sequence
from heapq import nlargest
from typing import NamedTuple

from memgit.history.evidence.kind import Passage
from memgit.history.index import Index
from memgit.text.subjects import bare_text
from memgit.text.support import Stance, has_words_of, sides_with, stance_of, statements, supporting_lines
from memgit.text.tokens import terms

_CLOSELY_READ_PASSAGES = 10


class Backing(NamedTuple):
    stance: Stance
    passage: Passage
    """A ref names every section with its slug, and this is the one that has most of the claim's words."""
    lines: tuple[str, ...]


def find_backings(claims: Sequence[tuple[str, Sequence[Passage]]], index: Index) -> list[Backing]:
    """Check each claim against its passages, of which it has at least one."""
    calls = [(claim, *(passage.text for passage in passages)) for claim, passages in claims]
    backings = []
    for (_, passages), (stance, best, lines) in zip(claims, index.results_of("stance", _check, calls), strict=True):
        backings.append(Backing(Stance(stance), passages[best], _lines_at(lines, passages[best].text)))
    return backings


def closest_passage(claim: str, passages: Sequence[Passage]) -> Passage | None:
    """Return the one of many passages that the claim was likeliest drawn from, or None if none has its words."""
    claimed = terms(bare_text(claim))

    def rough_count(passage: Passage) -> int:
        words = passage.words.lower()
        return sum(term in words for term in claimed)

    # Cutting thousands of passages into terms is slow, so only the likeliest are.
    likeliest = nlargest(_CLOSELY_READ_PASSAGES, passages, key=rough_count)
    drawn = [passage for passage in likeliest if has_words_of(passage.words, claim)]
    return max(drawn, key=lambda passage: len(claimed & terms(passage.words)), default=None)


def lines_for(claim: str, evidence: str, index: Index) -> tuple[str, ...]:
    """Return the `supporting_lines`."""
    (lines,) = index.results_of("lines", _number_lines, [(claim, evidence)])
    return _lines_at(lines, evidence)


def takes_side(passages: Sequence[Passage], claim: str, rival: str, index: Index) -> list[bool | None]:
    """Return for each passage whether it `sides_with` the claim."""
    calls = [(passage.text, claim, rival) for passage in passages]
    return [verdict for (verdict,) in index.results_of("sides", lambda *texts: [sides_with(*texts)], calls)]


def _check(claim: str, *texts: str) -> list[object]:
    # Cutting a whole section into terms is slow, and most refs name only one.
    best = texts[0] if len(texts) == 1 else max(texts, key=lambda text: len(terms(text) & terms(claim)))
    return [stance_of("\n".join(texts), claim).value, texts.index(best), _number_lines(claim, best)]


def _number_lines(claim: str, evidence: str) -> list[int]:
    return list(map(statements(evidence).index, supporting_lines(claim, evidence)))


def _lines_at(numbers: Sequence[int], evidence: str) -> tuple[str, ...]:
    return tuple(statements(evidence)[number] for number in numbers)
