"""Whether a judge's words stay within the evidence it was shown."""

import re

from memgit.patterns import lazy_pattern
from memgit.text.tokens import VALUE_SORTS, Sort, tokenize

# Code, links, paths, addresses, snake_case, CamelCase, and names that mix letters with digits.
_IDENTIFIER = lazy_pattern(
    r"`([^`\n]+)`|((?:https?://|(?<![\w.])(?:~?/|@))[\w@][^\s`)\]>]*"
    r"|\b[\w-]+(?:[_@][\w.-]+|(?:/[\w.-]+){2,}|\.[a-z]{2,5}\b)+"
    r"|\b[A-Za-z]+\d\w*|\b[A-Z]?[a-z]+[A-Z]\w*)",
    re.ASCII,
)


def find_ungrounded(text: str, evidence: str) -> list[str]:
    """Return the numbers, dates and identifiers in `text` that `evidence` lacks."""
    shown = tokenize(evidence)
    values = {token.term.lstrip("#") for token in shown if token.sort in VALUE_SORTS}
    years = {token.detail for token in shown if token.sort is Sort.DATE and token.detail}
    missing = [
        token.spelling
        for token in tokenize(text)
        if token.sort in VALUE_SORTS
        and token.spelling.lower() != "one"
        and (
            token.term.lstrip("#") not in values | years
            or (token.sort is Sort.DATE and token.detail and years and token.detail not in years)
        )
    ]
    folded = evidence.casefold()
    names = ((code or name).rstrip(".,;:!?") for code, name in _IDENTIFIER.findall(text))
    missing += [
        name for name in names if not re.search(rf"(?<![a-z0-9]){re.escape(name.casefold())}(?![a-z0-9])", folded)
    ]
    return list(dict.fromkeys(missing))
