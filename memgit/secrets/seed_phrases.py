"""A wallet's seed phrase: twelve or more words in a row from the English list of BIP-39.

The list lacks "the", "and", plurals and past tenses, so prose does not stay within it for long.
"""

from collections.abc import Iterator
from functools import cache
from itertools import groupby

from memgit.patterns import lazy_pattern
from memgit.secrets.spans import Span

_MIN_WORDS = 12
_MIN_DISTINCT_WORDS = 9
"""Test wallets have well-known phrases that repeat one word."""
_MIN_PHRASE_CHARS = len("act ") * _MIN_WORDS - 1

# Between two words may stand spaces, commas, quotes, or the marks of a list or a table.
_RUN = lazy_pattern(
    rf"(?<![a-z])[a-z]{{3,8}}+(?:[-\s,\"'`|*>.)\d]{{1,16}}+[a-z]{{3,8}}+(?![a-z])){{{_MIN_WORDS - 1},}}"
)
_WORD = lazy_pattern(r"[a-z]+")


def find_seed_phrases(text: str, lowered: str) -> Iterator[Span]:
    if len(text) < _MIN_PHRASE_CHARS:
        return
    for run in _RUN.finditer(lowered):
        words = _WORD.finditer(lowered, *run.span())
        for is_listed, group in groupby(words, lambda word: word[0] in _listed_words()):
            phrase = list(group)
            if is_listed and _is_drawn_by_chance([word[0] for word in phrase]):
                yield Span(phrase[0].start(), phrase[-1].end(), "seed phrase")


def _is_drawn_by_chance(words: list[str]) -> bool:
    return len(words) >= _MIN_WORDS and len(set(words)) >= _MIN_DISTINCT_WORDS and words != sorted(words)


@cache
def _listed_words() -> frozenset[str]:
    from pathlib import Path

    credit_and_words = Path(__file__).with_name("bip39-english.txt").read_text("utf-8")
    return frozenset(credit_and_words.partition("\n\n")[2].split())
