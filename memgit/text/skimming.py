"""Picking out the texts worth a close reading. Cutting a megabyte into terms takes most of a second; this does not."""

import math
from collections.abc import Sequence
from heapq import nlargest

from memgit.text.subjects import bare_text
from memgit.text.tokens import terms

# Stemming changes the end of a word, and seldom these letters.
_PREFIX_CHARS = 4


def skim(texts: Sequence[str], claim: str, limit: int) -> list[int]:
    """Return the places of the texts that have most of the claim's words as plain substrings, best first.

    A rare word counts for more, or the many lines of a table would crowd out the one that matters.
    """
    lowered = [text.lower() for text in texts]
    scores = [0.0] * len(texts)
    for prefix in sorted({term[:_PREFIX_CHARS] if term.isalpha() else term for term in terms(bare_text(claim))}):
        having = [place for place, text in enumerate(lowered) if prefix in text]
        for place in having:
            scores[place] += 1 + math.log(len(texts) / len(having))
    return nlargest(limit, range(len(texts)), key=scores.__getitem__)
