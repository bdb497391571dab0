"""What evidence says of a claim. Reading it closely is slow, so the index keeps the verdicts."""

from collections.abc import Sequence
from typing import NamedTuple

from memgit.history.evidence.kind import Passage
from memgit.history.index import Index
from memgit.history.index.memo import key_of
from memgit.text.support import sides_with, statements, supporting_lines, supports
from memgit.text.tokens import terms


class Backing(NamedTuple):
    is_support: bool
    passage: Passage
    """A ref names every section with its slug, and this is the one that has most of the claim's words."""
    lines: tuple[str, ...]


def find_backing(claim: str, passages: Sequence[Passage], index: Index) -> Backing:
    texts = [passage.text for passage in passages]

    def work_out() -> list[object]:
        best = max(texts, key=lambda text: len(terms(text) & terms(claim))) if len(texts) > 1 else texts[0]
        return [supports("\n".join(texts), claim), texts.index(best), _number_lines(claim, best)]

    is_support, best, numbers = index.remembered(key_of("backing", claim, *texts), work_out)
    return Backing(is_support, passages[best], _lines_at(numbers, texts[best]))


def lines_for(claim: str, evidence: str, index: Index) -> tuple[str, ...]:
    """Return the `supporting_lines`."""
    numbers = index.remembered(key_of("lines", claim, evidence), lambda: _number_lines(claim, evidence))
    return _lines_at(numbers, evidence)


def takes_side(passages: Sequence[Passage], claim: str, rival: str, index: Index) -> list[bool | None]:
    """Return for each passage whether it `sides_with` the claim."""
    texts = [passage.text for passage in passages]
    key = key_of("sides", claim, rival, *texts)
    verdicts: list[bool | None] = index.remembered(key, lambda: [sides_with(text, claim, rival) for text in texts])
    return verdicts


def _number_lines(claim: str, evidence: str) -> list[int]:
    return list(map(statements(evidence).index, supporting_lines(claim, evidence)))


def _lines_at(numbers: Sequence[int], evidence: str) -> tuple[str, ...]:
    return tuple(statements(evidence)[number] for number in numbers)
