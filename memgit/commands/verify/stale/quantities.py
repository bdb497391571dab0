"""Reading the figures in a line: their amounts, what they are of, and whether they are levels or steps."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from memgit.commands.verify import mood
from memgit.commands.verify.days import DAY
from memgit.commands.verify.lines import Clause, Line
from memgit.commands.verify.stale.subjects import subject_terms
from memgit.patterns import lazy_pattern

_FIGURE = lazy_pattern(
    r"(?<![\w#@/.,$€£¥^])(?<!\w-)(?<!\d:)(?P<sign>[+−-])?[~≈]?(?P<currency>[$€£¥])?"
    r"(?P<number>(?:\d{1,3}(?:,\d{3})+|\d{1,15})(?:\.\d{1,18})?)(?P<scale>[kKMB])?(?P<percent>%)?(?![\w+×]|[-/.:,]\w)",
    re.ASCII,
)
_SCALES = {None: 1, "k": 10**3, "K": 10**3, "M": 10**6, "B": 10**9}
_NOUN = lazy_pattern(r" (?:of )?((?:[^\W\d]+[ -]){0,1}?[^\W\d]{2,}s|[^\W\d]+)\b(?![=:])|\s?([^\x00-\x7f\W]{1,4})")
_LINK = lazy_pattern(
    r"(?:[:：=|為为是]|\b(?:is|are|at|now|port|version|limit|timeout|budget|cap|quota))\s*$", re.IGNORECASE
)
_NUMBERED = lazy_pattern(
    r"(?i)\b(?:step|phase|stage|tier|level|layer|part|chapter|section|wave|shard|zone|day|week|sprint|season|grade"
    r"|class|category|option|priority|severity|generation)\s$|第\s?$"
)
_YEAR = lazy_pattern(r"20[23]\d")
_ROW_OF_TWO = lazy_pattern(r"\| (?P<label>[^|]+) \| (?P<value>[^|]+)\|")
_PRESENT = lazy_pattern(
    r"\b(?:as of|current(?:ly)?|now|so far|to date|total|latest|stands at|up to)\b|目前|[當当]前|[現现]在|截至|共",
    re.IGNORECASE,
)
# The words before a figure that is a former one, a step, an aim or a rate, and no level.
_NO_LEVEL_BEFORE = lazy_pattern(
    r"(?:\b(?:from|was|were|vs\.?|by|than|over|under|above|below|within|every|top|last|first|next|past|another|of"
    r"|plus|toward|towards|until|for|after|in|reach|added|gained|lost|crossed|passed)|[<>≥≤→])\s*$"
    r"|\b(?:new|target|goal|threshold|milestone|projected|previous\w*|prior|delta|change|avg\w*|average|per|peak\w*"
    r"|daily|today|24h|7d|30d)\b[^,]*$|新增",
    re.IGNORECASE,
)
_NO_LEVEL_AFTER = lazy_pattern(
    r"\s*(?:→|->)|(?: [\w-]+){0,2}?(?: (?:new|more|fewer|ago|away|left|added|per|by|in \d"
    r"|today|this|each|24h|7d|30d)\b|/\w)",
    re.IGNORECASE,
)

# A sentence with more is a dump of data, and each figure costs a search.
_MAX_FIGURES_OF_CLAUSE = 30
# A figure of fewer than three digits meets its like by chance.
_MIN_TELLING_STEPS = 100
# A running figure that has moved by more than this factor is taken for another thing's.
_MAX_DRIFT = Decimal("1.5")


class Figure(NamedTuple):
    spelling: str
    amount: Decimal
    precision: Decimal
    """One in its last digit."""
    unit: str
    noun: frozenset[str]
    """The terms of the word after it, as in "733 stars"."""
    lead: frozenset[str]
    """The terms before it in its phrase, as in "Stars: 733"."""
    trail: frozenset[str]
    """All the terms after it in its phrase."""
    is_labelled: bool
    """Whether `lead` is what it measures, as in "Stars: 733" or "port 80", and not what it names, as in "step 4"."""
    is_level: bool
    """Whether it says how much there is, and is no step, rate, aim or former value."""
    is_marked_present: bool
    """Whether its clause has a word such as "currently" or "as of"."""
    clause: Clause
    shown: str
    """It and its label, as a reason names them."""

    @property
    def label(self) -> frozenset[str]:
        return self.noun or self.lead

    @property
    def is_telling(self) -> bool:
        return self.amount / self.precision >= _MIN_TELLING_STEPS

    def equals(self, other: "Figure") -> bool:
        """Either may be the other, rounded."""
        return abs(self.amount - other.amount) < max(self.precision, other.precision)

    def is_near(self, other: "Figure") -> bool:
        return other.amount / _MAX_DRIFT <= self.amount <= other.amount * _MAX_DRIFT


def read_levels(line: Line) -> list[Figure]:
    """Return the figures that a log's line reports as the present level of something."""
    return [] if mood.is_planned(line) else [figure for figure in read_figures(line) if figure.is_level]


@lru_cache(maxsize=1 << 13)
def read_figures(line: Line) -> Sequence[Figure]:
    figures = []
    for clause in line.clauses:
        text = DAY.sub(lambda day: "_" * len(day[0]), clause.text)
        start = 0
        for match in islice(_FIGURE.finditer(text), _MAX_FIGURES_OF_CLAUSE):
            noun = _NOUN.match(text, match.end())
            figures.append(_read_figure(clause, match, start, noun[1] or noun[2] if noun else ""))
            start = noun.end() if noun else match.end()
    return figures


def _read_figure(clause: Clause, match: re.Match[str], start: int, noun: str) -> Figure:
    """`start` is where the words of the figure before it end."""
    text = match.string
    before = mood.phrase_before(text[start:], match.start() - start) if start < match.start() else ""
    if (row := _ROW_OF_TWO.fullmatch(text)) and row.start("value") == match.start():
        before = f"{row['label']}: "
    number = Decimal(match["number"].replace(",", ""))
    scale = _SCALES[match["scale"]]
    digits_after_point = len(match["number"].partition(".")[2])
    counts_noun = not before.endswith("=") and not _is_ordinal(match, before)
    nouns = subject_terms(noun) if counts_noun else frozenset()
    # In "Suites: shop 26 tests" the line's label is no part of whose tests they are.
    own_lead = subject_terms(re.split("[:：]", before)[-1]) if nouns else frozenset()
    is_present = bool(_PRESENT.search(text))
    # In "500 readers (currently 342)" the label stands before the parenthesis.
    borrowed = subject_terms(clause.host.rpartition(" ")[2]) if is_present and not nouns else frozenset()
    return Figure(
        spelling=match[0],
        amount=number * scale,
        precision=Decimal(scale).scaleb(-digits_after_point),
        unit=match["currency"] or match["percent"] or "",
        noun=nouns,
        lead=own_lead or subject_terms(before) or borrowed,
        trail=subject_terms(mood.phrase_after(text, match.end())),
        is_labelled=bool(_LINK.search(before) or match["currency"] or match["percent"] or "," in match["number"]),
        is_level=_is_level(match, before),
        is_marked_present=is_present,
        clause=clause,
        shown=f"{match[0]} {noun}" if nouns else f"{' '.join(before.split()[-2:])} {match[0]}".strip(),
    )


def _is_ordinal(match: re.Match[str], before: str) -> bool:
    """Whether it says which one and not how many, as in "tier 2 customers" or "copy 2 of the backups"."""
    if not match[0].isdigit():
        return False
    follows_name = before.rstrip()[-1:].isalpha() and not _LINK.search(before)
    return bool(_NUMBERED.search(before)) or (follows_name and match.string.startswith(" of ", match.end()))


def _is_level(match: re.Match[str], before: str) -> bool:
    text = match.string
    if match["sign"] or _YEAR.fullmatch(match[0]):
        return False
    if _NO_LEVEL_BEFORE.search(before) or _NO_LEVEL_AFTER.match(text, match.end()):
        return False
    return not mood.is_hedged(text, match.start()) and not mood.is_denied(text, match.start())
