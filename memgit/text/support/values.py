"""Numbers, versions, days and times as ranges, so that "95,594" can bear out "about 96K" and refute "over 96,000"."""

from collections.abc import Sequence
from enum import Enum
from math import inf
from typing import NamedTuple

from memgit.formats.dates import MONTHS
from memgit.text import units
from memgit.text.tokens import Sort, Token, stem

PLAIN = ""
YEAR = "year"
MONTH = "month"
DAY = "day"
VERSION = "version"
_CLOCK = "clock"


def _by_stem(table: dict[str, float]) -> dict[str, float]:
    return {stem(name): amount for names, amount in table.items() for name in names.split()}


_OTHER_NAMES = {"second": "秒", "minute": "minuto 分钟", "hour": "hora 小时", "day": "dia 天", "week": "semana 周"}
_MEAN_MONTH_SECONDS = 2629800
_SECONDS = {f"{name} {_OTHER_NAMES.get(name, '')}": float(size) for name, size in units.SECONDS.items()}
_SECONDS |= {name: float(size * _MEAN_MONTH_SECONDS) for name, size in units.MONTHS.items()}
_BYTES = {"byte": 1.0} | {name: float(size * 1000) for name, size in units.KILOBYTES.items()}
_MEASURES = {
    "duration": _by_stem(_SECONDS),
    "size": _by_stem(_BYTES),
    "share": _by_stem({"percent pct": 1}),
}
# 2048 MB may be 2 GB, and 30 days a month. So two units need agree only this well.
_CONVERSION_ERROR = 0.025
_SCALES = _by_stem({"hundred": 1e2, "thousand": 1e3, "万": 1e4, "million mn": 1e6, "billion bn": 1e9, "trillion": 1e12})
_SUFFIX_SCALES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9}
_TEENS = "thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty".split()
_TENS = "thirty forty fifty sixty seventy eighty ninety".split()
_NUMBER_WORDS = dict(zip(_TEENS + _TENS, [*range(13, 21), *range(30, 100, 10)], strict=True))
_MONTH_NUMBERS = {name.title(): number for number, name in enumerate(MONTHS, 1)}
_YEARS = range(1800, 2100)
# Rounding may move a number by this share of it, and "about" by that.
_MAX_ROUNDING = 0.05
_ABOUT = 0.1
# Further digits are noise of floating point, and of no value that memory holds.
_PRECISION = 1e-12
_MAX_NUMBER_CHARS = 15
_HALF_DAY_MINUTES = 12 * 60


class Bound(Enum):
    EXACT = "exact"
    ABOUT = "about"
    ABOVE = "above"
    BELOW = "below"
    AT_LEAST = "at least"
    AT_MOST = "at most"


_BOUND_PHRASES = {
    Bound.ABOUT: "about, around, roughly, approximately, approx, nearly, almost, circa, cerca de",
    Bound.ABOVE: "over, above, exceeds, exceeded, exceeding, more than, greater than, higher than, larger than, "
    "longer than, later than, mais de",
    Bound.BELOW: "under, below, less than, fewer than, lower than, smaller than, shorter than, earlier than, menos de",
    Bound.AT_LEAST: "at least, no less than, no fewer than",
    Bound.AT_MOST: "at most, no more than, within",
}
_BOUNDS = {tuple(phrase.split()): bound for bound, phrases in _BOUND_PHRASES.items() for phrase in phrases.split(", ")}
# These bound only a point in time: what "expires after 2 hours" does not take longer.
_TIME_BOUNDS = {("after",): Bound.ABOVE, ("before",): Bound.BELOW, ("prior", "to"): Bound.BELOW}
_BOUND_OPENINGS = {phrase[0] for phrase in (*_BOUNDS, *_TIME_BOUNDS)}
_LONGEST_BOUND_WORDS = 3


class Fit(Enum):
    """What a value in evidence says of a claimed one, if both are of the same thing."""

    SHOWS = "shows"
    OPEN = "open"
    EXCLUDES = "excludes"


class Value(NamedTuple):
    """For "about 1.5 hours", `amount` is 5400 seconds, `unit` 3600, and `step`, the worth of the last digit, 360."""

    kind: str
    amount: float
    term: str
    bound: Bound = Bound.EXACT
    unit: float = 1
    step: float = 0
    """0 for a number that nobody rounds, such as a port."""
    year: int | None = None

    @property
    def is_date(self) -> bool:
        return self.kind in (DAY, MONTH, YEAR)

    @property
    def is_bound(self) -> bool:
        return self.bound not in (Bound.EXACT, Bound.ABOUT)

    def span(self, slack: float = 0) -> tuple[float, float]:
        """Return the least and the most that it may be. `slack` widens a value that is no bound."""
        least_gap = max(abs(self.amount), 1e-9) * _PRECISION
        match self.bound:
            case Bound.ABOVE:
                return self.amount + 2 * least_gap, inf
            case Bound.BELOW:
                return -inf, self.amount - 2 * least_gap
            case Bound.AT_LEAST:
                return self.amount, inf
            case Bound.AT_MOST:
                return -inf, self.amount
        return self.amount - slack, self.amount + slack


def fit(claimed: Value, shown: Value) -> Fit | None:
    """Return None if the two are not of one kind."""
    if VERSION in (claimed.kind, shown.kind):
        return _fit_versions(claimed, shown)
    if claimed.is_date and shown.is_date:
        return _fit_dates(claimed, shown)
    if claimed.kind == shown.kind:
        return _fit_amounts(claimed, shown)
    # One side may leave out the unit, and 2048 may be a year or a count.
    kinds = {claimed.kind, shown.kind}
    if not kinds & {PLAIN, YEAR} or kinds & {DAY, MONTH, _CLOCK} or claimed.is_bound or shown.is_bound:
        return None
    return Fit.SHOWS if claimed.term == shown.term else None


def _fit_amounts(claimed: Value, shown: Value) -> Fit:
    size = abs(claimed.amount)
    error = size * _CONVERSION_ERROR if claimed.unit != shown.unit else 0
    rounding = min(claimed.step / 2, size * _MAX_ROUNDING)
    if claimed.bound is Bound.ABOUT:
        rounding = size * _ABOUT
    low, high = claimed.span(max(error, rounding) + size * _PRECISION)
    least, most = shown.span()
    if low <= least and most <= high:
        return Fit.SHOWS
    # "At most 50" is fairly noted as "the limit is 50".
    if shown.is_bound and not claimed.is_bound and claimed.amount == shown.amount:
        return Fit.SHOWS if shown.bound in (Bound.AT_LEAST, Bound.AT_MOST) else Fit.OPEN
    if _may_be_loose(claimed, shown):
        return Fit.OPEN
    low, high = claimed.span(error + _doubt(claimed))
    least, most = shown.span(_doubt(shown))
    return Fit.EXCLUDES if most < low or high < least else Fit.OPEN


def _may_be_loose(claimed: Value, shown: Value) -> bool:
    """Whether one could be the other put loosely: 88 for 87.6, or 4:00 for 4 pm."""
    if claimed.is_bound or shown.is_bound:
        return False
    gap = abs(claimed.amount - shown.amount)
    if claimed.kind == _CLOCK:
        return gap == _HALF_DAY_MINUTES
    return claimed.kind == PLAIN and gap < 1 and ("." in claimed.term) != ("." in shown.term)


def _doubt(value: Value) -> float:
    """How far the truth may lie from a value that was rounded or cut off."""
    if value.bound is Bound.ABOUT:
        return 3 * _ABOUT * abs(value.amount)
    return min(value.step, 3 * _ABOUT * abs(value.amount))


def _fit_versions(claimed: Value, shown: Value) -> Fit | None:
    if not {claimed.kind, shown.kind} <= {VERSION, PLAIN}:
        return None
    if f"{shown.term}.".startswith(f"{claimed.term}."):
        return Fit.SHOWS if claimed.bound is shown.bound or claimed.bound is Bound.AT_LEAST else Fit.OPEN
    if "." not in claimed.term or "." not in shown.term:
        return None
    is_open = claimed.is_bound or shown.is_bound or claimed.term.startswith(f"{shown.term}.")
    return Fit.OPEN if is_open else Fit.EXCLUDES


def _fit_dates(claimed: Value, shown: Value) -> Fit | None:
    """Compare by the largest part in which they differ. A year or a month says nothing of a day in it."""
    ours, theirs = _calendar_parts(claimed), _calendar_parts(shown)
    common = [part for part in ours if part in theirs]
    if not common:
        return None
    deciding = next((part for part in common if ours[part] != theirs[part]), common[-1])
    if ours[deciding] == theirs[deciding] and deciding != claimed.kind:
        return None
    return _fit_amounts(claimed._replace(amount=ours[deciding]), shown._replace(amount=theirs[deciding]))


def _calendar_parts(value: Value) -> dict[str, float]:
    month, day = divmod(value.amount, 100) if value.kind != YEAR else (0, 0)
    return {part: number for part, number in ((YEAR, value.year), (MONTH, month), (DAY, day)) if number}


def read_value(tokens: Sequence[Token], start: int) -> tuple[Value, int] | None:
    """Read the value that starts at `start`, with its bound and its unit. Return it and where it ends."""
    if tokens[start].spelling.lower() not in _BOUND_OPENINGS:
        return _read_exact(tokens, start)
    words = tuple(token.spelling.lower() for token in tokens[start : start + _LONGEST_BOUND_WORDS])
    for length in range(len(words), 0, -1):
        bound = _BOUNDS.get(words[:length]) or _TIME_BOUNDS.get(words[:length])
        if bound and (found := _read_exact(tokens, start + length)):
            value, end = found
            if words[:length] in _BOUNDS or value.is_date or value.kind == _CLOCK:
                return value._replace(bound=bound), end
    return _read_exact(tokens, start)


def _read_exact(tokens: Sequence[Token], start: int) -> tuple[Value, int] | None:
    if start >= len(tokens):
        return None
    token = tokens[start]
    following = tokens[start + 1] if start + 1 < len(tokens) else None
    if token.sort is Sort.DATE or token.spelling in _MONTH_NUMBERS:
        return _read_date(token, following, start + 1)
    if token.sort is Sort.WORD and token.spelling.lower() not in _NUMBER_WORDS:
        return None
    is_half_day = following is not None and following.spelling.lower() in ("am", "pm")
    if token.sort is Sort.TIME or (is_half_day and token.term.isdecimal() and len(token.term) <= 2):
        return _read_clock(token, following if is_half_day else None), start + 1 + is_half_day
    if token.sort is Sort.NUMBER and (token.term.count(".") > 1 or token.spelling[0] in "vV"):
        return Value(VERSION, 0, token.term), start + 1
    amount = _amount_of(token, following)
    return None if amount is None else _read_quantity(tokens, start, amount)


def _read_date(token: Token, following: Token | None, end: int) -> tuple[Value, int]:
    """The amount of March 5 is 305, and that of March 300."""
    year = int(token.detail) if token.detail else None
    if not year and following and _is_year(following):
        year = int(following.term)
        end += 1
    if token.sort is not Sort.DATE:
        return Value(MONTH, 100 * _MONTH_NUMBERS[token.spelling], token.term, year=year), end
    return Value(DAY, int(token.term.lstrip("@").replace("-", "")), token.term, year=year), end


def _read_clock(token: Token, half_day: Token | None) -> Value:
    hours, _, minutes = token.term.partition(":")
    hour = int(hours)
    if half_day:
        hour = hour % 12 + (12 if half_day.spelling.lower() == "pm" else 0)
    return Value(_CLOCK, 60 * hour + int(minutes or 0), token.term)


def _amount_of(token: Token, following: Token | None) -> float | None:
    word = token.spelling.lower()
    if word in ("a", "an"):
        # "an hour" is an amount, and "a second try" or "5 a day" is none.
        return 1 if following and following.spelling in ("hour", "minute", "million", "billion") else None
    if token.sort is not Sort.NUMBER:
        return _NUMBER_WORDS.get(word)
    # A hash or a long id is a name.
    if not token.term.replace(".", "").isdecimal() or len(token.term) > _MAX_NUMBER_CHARS:
        return None
    return float(token.term) * (-1 if token.detail.startswith("-") else 1)


def _read_quantity(tokens: Sequence[Token], start: int, amount: float) -> tuple[Value, int]:
    token = tokens[start]
    end = start + 1
    scale = _SUFFIX_SCALES.get(token.spelling[-1], 1)
    if end < len(tokens) and tokens[end].term in _SCALES:
        scale = _SCALES[tokens[end].term]
        amount *= scale
        end += 1
    decimals = sum(map(str.isdigit, token.spelling.partition(".")[2]))
    step = scale / 10 ** min(decimals, _MAX_NUMBER_CHARS)
    if "," in token.spelling and not decimals:
        # Whoever writes "1,300" has counted, and may have rounded.
        step *= 10 ** (len(token.term) - len(token.term.rstrip("0")))
    for kind, sizes in _MEASURES.items():
        if end < len(tokens) and (unit := sizes.get(tokens[end].term)):
            return Value(kind, amount * unit, token.term, unit=unit, step=step * unit), end + 1
    if scale == 1 and _is_year(token):
        return Value(YEAR, amount, token.term, year=int(amount)), end
    if step > 1 or scale > 1 or token.spelling.lstrip("-−").startswith(("$", "€", "£")):
        return Value(PLAIN, amount, token.term, step=step), end
    # Python 3.10 is not Python 3.1.
    if token.detail.endswith("0"):
        return Value(VERSION, 0, token.spelling), end
    return Value(PLAIN, amount, token.term), end


def _is_year(token: Token) -> bool:
    return len(token.spelling) == len("2026") and token.spelling.isdecimal() and int(token.spelling) in _YEARS
