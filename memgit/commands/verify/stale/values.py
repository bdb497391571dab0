"""Values in prose: where one ends, and which of a line's values another would replace."""

import re
from typing import NamedTuple

from memgit.commands.verify import mood
from memgit.commands.verify.days import DAY
from memgit.commands.verify.lines import terms_of
from memgit.commands.verify.stale.subjects import subject_terms
from memgit.patterns import lazy_pattern
from memgit.text.subjects import Form, ParsedClaim, read_claim

_OPENING_WORDS = lazy_pattern(
    r"(?:\W+(?![\w])|(?:the|a|an|our|its|on|at|in|is|are|be|uses?|using|runs?|running|listens?|lives?|called|set|to)\s)*",
    re.IGNORECASE,
)
_VALUE_END = lazy_pattern(
    r"\s(?:to|for|as|on|in|at|with|by|from|per|via|due|today|yesterday|now|this|last|starting|going|effective|instead"
    r"|anymore|again|when|until|is|was)\b|[:：,](?!\S)|\s[^\w$€£~/.@#]",
    re.IGNORECASE,
)
# A value of one of these sorts is replaced only by another of its sort.
_SORTED_VALUE = lazy_pattern(
    r"(?<![\w.:/#@-])(?:(?P<url>https?://\S*[\w/])|(?P<mail>[\w.+-]+@[\w-]+\.[\w.]*\w)|(?P<handle>@\w+)"
    r"|(?P<path>~?/[\w./-]*[\w/])|(?P<address>\d{1,3}(?:\.\d{1,3}){3})|(?P<version>v?\d+(?:\.\d+){2}|v\d+(?:\.\d+)?)"
    r"|(?P<time>\d\d?:\d\d(?: ?[ap]m)?|\d\d? ?[ap]m)|(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)days?)"
    r"|(?P<frequency>hourly|daily|nightly|weekly|monthly)|(?P<money>[$€£¥]\d[\d,]*(?:\.\d+)?[km]?)"
    r"|(?P<share>\d+(?:\.\d+)?%)"
    r"|(?P<duration>\d+(?:\.\d+)? ?(?:ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?))"
    r"|(?P<size>\d+(?:\.\d+)? ?[kmgt]i?b)|(?P<number>\d+(?:[.,]\d+)*k?))(?![\w%]|[.:-]\w|/(?!mo|y|w|d|h)\w)",
    re.IGNORECASE | re.ASCII,
)
_NUMERAL = lazy_pattern(r"\d[\d.,:]*")
_LITERAL = lazy_pattern(r"[\w-][./_@:-][\w-]*[a-z]|\d{4}|\d\.\d+\.\d|[a-z]\d|^@\w", re.IGNORECASE)
# How a sentence names a choice, and the verbs that change it.
_CHOICES = {
    r"(?:lives|is based) in |在": ("moved", "relocated", "搬"),
    r"(?:runs|is hosted|is deployed) on ": ("moved", "migrated", "switched"),
    r"uses? ": ("switched", "migrated"),
    r"is ": ("changed", "switched"),
}
TICKET = lazy_pattern(r"#\d|\b[A-Z]{2,10}-\d")
_MAX_VALUE_WORDS = 4


class Rival(NamedTuple):
    subject: frozenset[str]
    """What the entry says that the value is of."""
    old: str
    new: str


def opening_value(text: str) -> str:
    """Return the "port 9443" of "the port 9443 for all clients", or "" if it goes on like a sentence."""
    rest = text.strip()
    opening = _OPENING_WORDS.match(rest)
    value = _VALUE_END.split(rest[opening.end() if opening else 0 :], 1)[0].strip(" .,\"'“”")
    return value if len(value.split()) <= _MAX_VALUE_WORDS else ""


def new_value(text: str) -> str:
    """Like `opening_value`, but the "06:50" of "goes out at 06:50" too."""
    value = opening_value(text)
    further = _SORTED_VALUE.search(text)
    if further and not is_figure(value) and len(text[: further.start()].split()) <= _MAX_VALUE_WORDS:
        return further[0] if further.lastgroup != "number" else value
    return value


def without_shared_words(old: str, new: str) -> tuple[str, str]:
    """Make "8443" and "9443" of "port 8443" and "port 9443"."""
    old_start, _, old_rest = old.partition(" ")
    if old_start.isalpha() and _NUMERAL.fullmatch(old_rest) and _NUMERAL.fullmatch(new):
        # "From port 8443 to 9443" says the word once, and means it twice.
        new = f"{old_start} {new}"
    new_start, _, new_rest = new.partition(" ")
    if old_rest and new_rest and old_start.lower() == new_start.lower() and not DAY.match(old):
        return without_shared_words(old_rest, new_rest)
    return old, new


def has_value(text: str, value: str) -> bool:
    """A name such as `shop/api` must be there as it is spelled. Of other values, the terms must."""
    if " " not in value and _LITERAL.search(value) and not re.fullmatch(r"[\W\d]+|v[\d.]+", value):
        return bool(re.search(rf"(?<![\w-]){re.escape(value)}(?![\w-]|\.\w)", text, re.IGNORECASE | re.ASCII))
    wanted = terms_of(value)
    return bool(wanted) and wanted <= terms_of(text)


def is_distinctive(value: str) -> bool:
    """Whether two lines are unlikely to have it by chance."""
    return bool(_LITERAL.search(_without_days(value)))


def is_figure(value: str) -> bool:
    """Whether it is a number, a time, a version or the like. Two days around an arrow are mostly a span."""
    return bool(_sorted_values(value).keys() - {"day"}) and not TICKET.search(value)


def figures_in(text: str, like: str = "") -> list[str]:
    """Return its numbers, times, addresses and so on, or only those of the sort of the one in `like`."""
    by_sort = _sorted_values(text)
    sorts = list(_sorted_values(like))[:1] or by_sort
    return [value for sort in sorts for value in by_sort.get(sort, ())]


def are_of_one_sort(old: str, new: str) -> bool:
    """Whether one could replace the other. What becomes of a ticket is another rule's business."""
    return bool(_sorted_values(old)) == bool(_sorted_values(new)) and not TICKET.search(old)


def look_alike(old: str, new: str) -> bool:
    """In "Lead is now unreachable", a lower-case word after a name is a state, and no other name."""
    return is_figure(old) or (is_distinctive(old) == is_distinctive(new) and old.islower() == new.islower())


def find_rival(statement: str, subject: frozenset[str], verb: str, new: str) -> Rival | None:
    """Return the value of `statement` that a log replaces when it says that `subject` was changed to `new`."""
    claim = read_claim(statement)
    whose = subject_terms(claim.subject)
    for sort, (now, *others) in _sorted_values(new).items():
        olds = _sorted_values(statement).get(sort, [])
        if len(olds) != 1 or others:
            return None
        # A bare number is of the word before it, such as "port".
        before = subject_terms(mood.phrase_before(statement, statement.find(olds[0])) if sort == "number" else "")
        return Rival(whose or before, olds[0], now) if before <= subject | subject_terms(new) | whose else None

    old = _chosen_in(claim, verb)
    if not old or _sorted_values(old) or not terms_of(new):
        return None
    return Rival(whose, old, old if has_value(statement, new) else new)


def _chosen_in(claim: ParsedClaim, verb: str) -> str:
    """Return the "vim" of "Editor: vim" or of "Ana uses vim". That Ana moved says nothing of the second."""
    value = claim.value.strip(" .*")
    if claim.form is Form.LABEL:
        return value if opening_value(value) == value else ""
    for wording, changing_verbs in _CHOICES.items():
        if (choice := re.match(wording, value)) and verb.startswith(changing_verbs):
            return opening_value(value[choice.end() :])
    return ""


def _without_days(text: str) -> str:
    """2026.1.5 is more often a version."""
    return DAY.sub(lambda day: day[0] if day[0].count(".") == 2 else " ", text)


def _sorted_values(text: str) -> dict[str, list[str]]:
    days = [day[0] for day in DAY.finditer(text) if not _without_days(day[0]).strip()]
    by_sort = {"day": days} if days else {}
    for match in _SORTED_VALUE.finditer(_without_days(text)):
        by_sort.setdefault(match.lastgroup or "", []).append(match[0])
    return by_sort
