"""The terms by which texts are found: Snowball's stems, and values in one spelling.

Comparing two entries uses the gentler stems of `tokens.py`. Snowball makes one of "product" and "production", which
helps a search and would make a false duplicate.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache, lru_cache
from itertools import chain, filterfalse, starmap
from typing import Any

from memgit.formats.dates import MONTH_NAME, MONTHS
from memgit.patterns import lazy_pattern
from memgit.text.tokens import TERMLESS_SORTS, Sort, Token, function_word, read_tokens
from memgit.text.units import KILOBYTES, SECONDS
from memgit.text.vocabulary import LIGHT_VERB_FORMS

_MAX_RANGE_IDS = 50
_FACTORS = {name: ("s", size) for name, size in SECONDS.items()}
_FACTORS |= {name: ("kb", size) for name, size in KILOBYTES.items()}

_WORDS_BEFORE_NUMBERS = {
    *(form for month in MONTHS for form in (month, month[:3], rf"{month[:3]}\.")),
    *("sept", "pr", "issue", "ticket"),
}
_AFTER_SUCH_A_WORD = "|".join(f"(?<={word} )" for word in sorted(_WORDS_BEFORE_NUMBERS))
_MONTH_OR_UNIT = "|".join([MONTH_NAME, *_FACTORS])
# The spaces in "Jan 5, 2026", "PR 12", "5th Jan" or "5 GB". Looking behind a space is quicker than trying each word.
_SPACE_IN_VALUE = lazy_pattern(
    rf" (?:(?=\d)(?:(?=20\d\d\b)|(?i:{_AFTER_SUCH_A_WORD}))"
    rf"|(?:(?<=\d )|(?<=\d[a-z][a-z] ))(?=(?i:{_MONTH_OR_UNIT})s?\b))"
)
_MARKUP = "*`,;:."
# No word or value has one of these inside it. In code and JSON they join common pieces into ones that never repeat.
_SEPARATORS = '()[]{}<>="'
_MAX_CACHED_PIECES = 1 << 17
_MAX_CACHED_CHARS = 120
_GLUE = "\0"
_LETTERS = lazy_pattern(r"[A-Za-z]+")
_MORE_THAN_WORDS = lazy_pattern(r"[\d'+#]")
_QUANTITY = lazy_pattern(rf"(\d(?<![\w.,]\d)[\d,]{{0,12}}(?:\.\d{{1,6}})?)[ -]?((?i:{'|'.join(_FACTORS)}))s?\b")
# #12-15, #12 to #15, OPS-003..OPS-006 or OPS-003/004/009
_ID_RUN = lazy_pattern(
    r"(?P<key>[#A-Z](?:(?<=#)|(?<!\w.)[A-Z]{1,9}-))(?P<first>\d{1,6})"
    r"(?:(?:[-–→]|\.\.|(?: [-–] | to | through )(?=(?P=key)))(?P=key)?(?P<last>\d{1,6})|(?P<more>(?:/\d{1,6})+))\b"
)


def search_terms(text: str) -> list[str]:
    """Return the terms of `text`, in order and with repeats. The ids that a range leaves unsaid come last."""
    # Text repeats its words, so it is cut at spaces and each piece is read once.
    spaced = _SPACE_IN_VALUE.sub(_GLUE, text)
    for separator in _SEPARATORS:
        spaced = spaced.replace(separator, " ")
    pieces = spaced.split()
    found = list(chain.from_iterable(map(_TERMS_BY_PIECE.__getitem__, pieces)))
    for run in _ID_RUN.finditer(text):
        found += _ids_after_first(run)
    return found


def telling_terms(text: str) -> list[str]:
    """Return the terms, without the verbs that fit any subject."""
    return list(filterfalse(_light_verbs().__contains__, search_terms(text)))


@cache
def _light_verbs() -> frozenset[str]:
    return frozenset(search_terms(LIGHT_VERB_FORMS))


class _TermsByPiece(dict[str, tuple[str, ...]]):
    """A cache that is asked for every word of every log, and is three times as quick as `lru_cache`."""

    def __missing__(self, piece: str) -> tuple[str, ...]:
        if len(self) > _MAX_CACHED_PIECES:
            self.clear()
        bare = piece.strip(_MARKUP)
        found = _terms_of_piece(piece) if bare == piece else self[bare]
        if len(piece) <= _MAX_CACHED_CHARS:
            self[piece] = found
        return found


_TERMS_BY_PIECE = _TermsByPiece()


def _terms_of_piece(piece: str) -> tuple[str, ...]:
    if piece.isascii() and not _MORE_THAN_WORDS.search(piece):
        return tuple(filter(None, map(_term_of_word, _LETTERS.findall(piece))))
    text = piece.replace(_GLUE, " ")
    found = list(map(_term_of, read_tokens(text)))
    found += starmap(_quantity, _QUANTITY.findall(text))
    return tuple(filter(None, found))


@lru_cache(maxsize=1 << 16)
def _term_of_word(spelling: str) -> str:
    token = function_word(spelling)
    return _term_of(token) if token else str(_stemmer().stemWord(spelling.lower()))


def _term_of(token: Token) -> str:
    """Return "" for a word that says nothing of the subject."""
    if token.sort is Sort.WORD:
        return _term_of_word(token.spelling)
    return "" if token.sort in TERMLESS_SORTS else token.term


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
