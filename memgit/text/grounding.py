"""Whether a judge's words stay within the evidence it was shown.

Only the wording is compared, so a count that the judge has worked out, or a time in another form, may not pass.
"""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import permutations, product

from memgit.patterns import lazy_pattern
from memgit.text.tokens import VALUE_SORTS, Sort, Token, tokenize

# The first group is the inside of a code span, and the second any other name.
_IDENTIFIER = lazy_pattern(
    r"`([^`\n]+)`|("
    r"(?:https?://|(?<![\w.])(?:~?/|@))[\w@][^\s`)\]>]*"  # https://host/page, ~/site or @ana
    r"|\b[\w-]+(?:[_@][\w.-]+|(?:/[\w.-]+){2,}|\.[a-z]{2,5}\b)+"  # snake_case, ana@host, a/b/c or setup.py
    r"|\b[A-Za-z]+\d\w*"  # k8s
    r"|\b[A-Z]?[a-z]+[A-Z]\w*"  # CamelCase
    r")",
    re.ASCII,
)
_DECIMAL = lazy_pattern(r"\d+(?:\.\d+)?")
_DISTANCE = r"(?:\w+ )?(?:away|short|left|to go|remaining|more|fewer|from|below|above|off)\b"
_MIN_ROUNDED_DIGITS = 2
_MIN_SUBTRACTED = 100
"""Among smaller numbers, almost any is the difference of two others."""


def find_ungrounded(text: str, evidence: str) -> list[str]:
    """Return the numbers, dates and identifiers in `text` that `evidence` lacks, each once."""
    missing = [*_missing_values(text, evidence), *_missing_identifiers(text, evidence)]
    return list(dict.fromkeys(missing))


def find_underived(text: str, evidence: str) -> list[str]:
    """Like `find_ungrounded`, but let pass what plainly follows from the evidence.

    That is a name written as a handle, a rounded number, and how far a number in `text` is from another one: as a
    difference, or in percent.
    """
    missing = find_ungrounded(text, evidence)
    derived = {name for name in missing if name.startswith("@") and not find_ungrounded(f"`{name[1:]}`", evidence)}
    numbers = _numbers_in(text)
    shown = list(_numbers_in(evidence).values()) if missing else []
    derived |= {token.spelling for token, value in numbers.items() if _is_rounded(token, value, shown)}

    grounded = [value for token, value in numbers.items() if token.spelling in derived or token.spelling not in missing]
    pairs = product(grounded, [*grounded, *shown])
    differences = {abs(own - other) for own, other in pairs if min(own, other) >= _MIN_SUBTRACTED}
    percents = [abs(own / other - 1) * 100 for own, other in permutations(grounded, 2) if own and other]
    for token, value in numbers.items():
        spelling = re.escape(token.spelling)
        is_distance = re.search(rf"(?:\+|\b(?:up|down|by) ){spelling}|{spelling} {_DISTANCE}", text)
        is_percent = re.search(rf"{spelling}% {_DISTANCE}", text)
        if (is_distance and value in differences) or (is_percent and _is_rounded(token, value, percents)):
            derived.add(token.spelling)
    return [spelling for spelling in missing if spelling not in derived]


def _numbers_in(text: str) -> dict[Token, Decimal]:
    numbers = (token for token in tokenize(text) if token.sort is Sort.NUMBER and _DECIMAL.fullmatch(token.term))
    return {token: Decimal(token.term) for token in numbers}


def _is_rounded(token: Token, value: Decimal, exact_values: Iterable[Decimal]) -> bool:
    """Whether one of the exact values reads so when rounded or cut to these digits, as 227,917 reads $228K."""
    written = _DECIMAL.search(token.spelling.replace(",", ""))
    if not written:
        return False
    _, digits, exponent = Decimal(written[0]).as_tuple()
    if len(digits) < _MIN_ROUNDED_DIGITS or not value:
        return False
    last_place = Decimal(10) ** int(exponent) * value / Decimal(written[0])
    return any(-last_place / 2 <= exact - value < last_place for exact in exact_values)


def _missing_values(text: str, evidence: str) -> Iterator[str]:
    """A ticket may be given as a bare number, and so may the year of a date."""
    shown = tokenize(evidence)
    years = {token.detail for token in shown if token.sort is Sort.DATE and token.detail}
    known = years | {token.term.lstrip("#") for token in shown if token.sort in VALUE_SORTS}
    for token in tokenize(text):
        if token.sort not in VALUE_SORTS or token.spelling.lower() == "one":
            continue
        has_year = token.sort is Sort.DATE and token.detail
        has_other_year = has_year and years and token.detail not in years
        if has_other_year or token.term.lstrip("#") not in known:
            yield token.spelling


def _missing_identifiers(text: str, evidence: str) -> Iterator[str]:
    folded_evidence = evidence.casefold()
    for code, name in _IDENTIFIER.findall(text):
        identifier = (code or name).rstrip(".,;:!?")
        # A folder ends in its slash, whatever follows, and a tool's name may have been made a verb.
        start = "(?<![a-z0-9])" if identifier[:1].isalnum() else ""
        end = "(?:ed|ing)?(?![a-z0-9])" if identifier[-1:].isalnum() else ""
        if not re.search(start + re.escape(identifier.casefold()) + end, folded_evidence):
            yield identifier
