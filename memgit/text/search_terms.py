"""The terms by which texts are found: Snowball's stems, and values in one spelling.

Comparing two entries uses the gentler stems of `tokens.py`. Snowball makes one of "product" and "production", which
helps a search and would make a false duplicate.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache, lru_cache
from itertools import chain
from string import punctuation
from typing import Any

from memgit.formats.dates import MONTH_NAME
from memgit.patterns import lazy_pattern
from memgit.text.tokens import Sort, Token, read_tokens, word_token

_MAX_RANGE_IDS = 50
# How many of the first unit each of the others is.
_UNITS = {
    "s": {"ms millisecond": "0.001", "s sec second": "1", "min minute": "60", "h hr hour": "3600"}
    | {"d day": "86400", "week": "604800"},
    "kb": {"kb kib": "1", "mb mib": "1000", "gb gib": "1000000", "tb tib": "1000000000"},
}
_FACTORS = {
    name: (base, Decimal(factor))
    for base, factors in _UNITS.items()
    for names, factor in factors.items()
    for name in names.split()
}

# Text repeats its words, so it is cut at spaces and each piece is read once. "Jan 5", "5 Jan" and "PR 12" stay whole.
_PIECE = lazy_pattern(rf"(?i:\W?(?:{MONTH_NAME}\.?|pr|issue|ticket) (?=\d)|\d\d?(?:\w\w)? (?={MONTH_NAME}\b))?\S+")
_QUANTITY = lazy_pattern(rf"(\d(?<![\w.,]\d)[\d,]{{0,12}}(?:\.\d{{1,6}})?)[ -]?((?i:{'|'.join(_FACTORS)}))s?\b")
# #12-15, #12 to #15, OPS-003..OPS-006 or OPS-003/004/009
_ID_RUN = lazy_pattern(
    r"(?P<key>#|\b[A-Z]{2,10}-)(?P<first>\d{1,6})"
    r"(?:(?:[-–→]|\.\.|(?: [-–] | to | through )(?=(?P=key)))(?P=key)?(?P<last>\d{1,6})|(?P<more>(?:/\d{1,6})+))\b"
)
_MAY_HAVE_ID_RUN = lazy_pattern(r"[#-]\d+(?:[-–→/]|\.\.| [-–] | to | through )")


def search_terms(text: str) -> list[str]:
    """Return the terms of `text`, with repeats. Its words and values come first, in their order."""
    found = list(chain.from_iterable(map(_terms_of_piece, _PIECE.findall(text))))
    found += [_quantity(number, unit) for number, unit in _QUANTITY.findall(text)]
    if _MAY_HAVE_ID_RUN.search(text):
        for run in _ID_RUN.finditer(text):
            found += _ids_after_first(run)
    return found


@lru_cache(maxsize=1 << 16)
def _terms_of_piece(piece: str) -> tuple[str, ...]:
    word = piece.strip(punctuation)
    is_plain_word = word.isascii() and word.isalpha() and not piece.endswith(("+", "#"))
    tokens = [word_token(word)] if is_plain_word else read_tokens(piece)
    return tuple(_term_of(token) for token in tokens if token.sort not in (Sort.FILLER, Sort.NEGATION))


def _term_of(token: Token) -> str:
    return _stem(token.spelling) if token.sort is Sort.WORD else token.term


@lru_cache(maxsize=1 << 16)
def _stem(spelling: str) -> str:
    stem: str = _stemmer().stemWord(spelling.lower())
    return stem


@cache
def _stemmer() -> Any:
    from Stemmer import Stemmer

    # It needs no cache of its own.
    return Stemmer("english", 0)


def _quantity(number: str, unit: str) -> str:
    """Spell both "1 hour" and "60 min" as "3600s"."""
    base, factor = _FACTORS.get(unit.lower(), (unit, 1))
    amount = Decimal(number.replace(",", "")) * factor
    return f"{amount.normalize():f}{base}"


def _ids_after_first(run: re.Match[str]) -> Iterator[str]:
    """Yield the ids that a range or a list names without spelling them out."""
    first = int(run["first"])
    numbers = [int(number) for number in (run["more"] or "").split("/")[1:]]
    if run["last"] and int(run["last"]) - first <= _MAX_RANGE_IDS:
        numbers = list(range(first + 1, int(run["last"]) + 1))
    key = run["key"].removeprefix("#").lower()
    for number in numbers:
        yield f"#{key}{number:0{len(run['first'])}}"
