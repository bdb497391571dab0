"""Whether a judge's words stay within the evidence it was shown."""

import re
from collections.abc import Iterator

from memgit.patterns import lazy_pattern
from memgit.text.tokens import VALUE_SORTS, Sort, tokenize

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


def find_ungrounded(text: str, evidence: str) -> list[str]:
    """Return the numbers, dates and identifiers in `text` that `evidence` lacks, each once."""
    missing = [*_missing_values(text, evidence), *_missing_identifiers(text, evidence)]
    return list(dict.fromkeys(missing))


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
        as_whole_word = rf"(?<![a-z0-9]){re.escape(identifier.casefold())}(?![a-z0-9])"
        if not re.search(as_whole_word, folded_evidence):
            yield identifier
