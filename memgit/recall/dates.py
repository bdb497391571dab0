"""Dates and times as people and agents write them in recall notes and their index."""

import re
from datetime import date, datetime, time
from typing import NamedTuple

from memgit.errors import UsageError
from memgit.formats.months import MONTH, MONTHS
from memgit.patterns import lazy_pattern

_DATE = lazy_pattern(
    rf"""(?<![0-9A-Z/])(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}}\.?,?\s+)?(?:
     (?P<y1>\d{{4}})\s?[-/.年]\s?(?P<m1>\d\d?)\s?[-/.月]\s?(?P<d1>\d\d?)日?
    |(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<y2>\d{{4}}|\d\d)
    |(?P<m3>{MONTH})\.?[ -](?P<d3>\d\d?)(?:st|nd|rd|th)?,?[ -](?P<y3>\d{{4}})
    |(?P<d4>\d\d?)(?:st|nd|rd|th|\.)?[ -](?P<m4>{MONTH})\.?,?[ -](?P<y4>\d{{4}}|\d\d(?!:))
    )(?!\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_CLOCK = lazy_pattern(
    r"(?:T|,?\s+(?:at\s+)?)(?P<hour>\d\d?)(?=:|\s*[ap]\.?m)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?)?"
    r"(?:\s*(?P<half>[ap])\.?m\b\.?)?(?:\s*(?P<utc>Z|UTC|GMT)\b)?(?:\s*(?P<offset>[-+]\d\d(?::?\d\d)?))?",
    re.IGNORECASE,
)


class Written(NamedTuple):
    """A date in a text. In 5/10/26 either reading is possible; in 25/10/26 `month_first` is None."""

    start: int
    end: int
    month_first: date | None
    day_first: date | None

    def day(self, prefers_day_first: bool = False) -> date:
        day = (self.day_first if prefers_day_first else None) or self.month_first or self.day_first
        assert day
        return day


def find_date(text: str) -> Written | None:
    """Return the first real date in `text`."""
    for match in _DATE.finditer(text):
        if match["first"]:
            usual = _date(match["y2"], match["first"], match["second"])
            other = _date(match["y2"], match["second"], match["first"])
            if match["mark"] == ".":
                # Nobody who writes dots puts the month first.
                usual = other = other or usual
        else:
            form = next(n for n in "134" if match[f"y{n}"])
            usual = other = _date(match[f"y{form}"], match[f"m{form}"], match[f"d{form}"])
        if usual or other:
            return Written(match.start(), match.end(), usual, other)
    return None


def read_time(text: str, *, is_whole: bool = True) -> datetime | None:
    """Read a date with its time of day, and its zone if it has one. Unless it `is_whole`, more may follow."""
    text = text.strip()
    written = find_date(text)
    clock = _CLOCK.match(text, written.end) if written and not written.start else None
    if not written or not clock or (is_whole and clock.end() < len(text)):
        return None
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"] in "pP" else 0)
    zone = clock["offset"] or ("Z" if clock["utc"] else "")
    try:
        of_day = time.fromisoformat(f"{hour:02}:{clock['minute'] or '00'}:{clock['second'] or '00'}{zone}")
    except ValueError:
        return None
    return datetime.combine(written.day(), of_day)


def require_time(given: datetime | str, what: str) -> datetime:
    moment = read_time(given.isoformat() if isinstance(given, datetime) else str(given))
    if moment is None:
        message = f"the {what}, {str(given)!r}, is not a date and a time; nothing changed"
        raise UsageError("bad-time", message, "give both, as in 2026-05-10T14:30 or '5/10/26 2:30 PM'")
    return moment


def format_time(moment: datetime) -> str:
    return moment.isoformat(" ", "seconds" if moment.second else "minutes")


def format_day(day: date) -> str:
    """Write 5/10/26. Two digits of a year mean this century."""
    year = f"{day:%y}" if day.year >= 2000 else day.year
    return f"{day.month}/{day.day}/{year}"


def zoned(moment: datetime, like: datetime) -> datetime:
    """Read a time that names no zone as being in the zone of `like`."""
    return moment if moment.tzinfo else moment.replace(tzinfo=like.tzinfo)


def _date(year: str, month: str, day: str) -> date | None:
    try:
        number = int(month) if month.isdigit() else MONTHS.index(month[:3].lower()) + 1
        found = date(int(year) + (2000 if len(year) == 2 else 0), number, int(day))
    except ValueError:
        return None
    return found if 1971 <= found.year < 2100 else None
