"""Days as files, options and prose spell them, and the UTC timestamps that memgit writes.

The upper-case strings are pieces of regular expressions, for other modules to build their own from.
"""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from memgit.patterns import lazy_pattern

ISO_DAY = r"\d{4}-\d\d-\d\d"
"""2026-01-05. It has no groups; `read_iso_day` reads what it matched."""

LOOSE_DAY = r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)"
"""2026-01-05, 2026/1/5 or 2026.01.05. `matched_day` reads a match of a pattern that holds it."""

# English, whatever the locale.
MONTHS = "january february march april may june july august september october november december".split()
_MONTHS = [month[:3] for month in MONTHS]
MONTH_NAME = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}"
_AFTER_YEAR = "[-/.年]"
_AFTER_MONTH = "[-/.月]"
ORDINAL_SUFFIX = "(?:st|nd|rd|th)"

# Prose is read in two ways. A mention is one token among others, so it must not take in a version or a
# ratio such as 5/10/26, and it may have no year. A written date is expected to be there, and names one day.
DAY_MENTION = rf"""
    # 2026-01-05 or 2026年1月5日, but not the start of 2026.1.5.2
    (?P<year>\d{{4}}){_AFTER_YEAR}(?P<month>\d\d?){_AFTER_MONTH}(?P<day>\d\d?)(?:日|T(?=\d)|(?!\d|\.\d))
    # Jan 5 or January 5th, 2026
    |\b(?P<name>{MONTH_NAME})\.?[ -](?P<name_day>[0-3]?\d){ORDINAL_SUFFIX}?\b(?![.,]\d)
     (?:,?[ ](?P<name_year>20\d\d)\b)?
    # 5 Jan or 5th January 2026
    |\b(?P<day_name>[0-3]?\d){ORDINAL_SUFFIX}?[ ](?P<late_name>{MONTH_NAME})\b(?![ -]\d\d?\b)
     (?:[ ](?P<late_year>20\d\d)\b)?
    # 01-05 or 1月5日
    |(?P<short_month>0[1-9]|1[0-2]|[1-9](?=月))[-月](?P<short_day>[0-3]\d|\d(?=日))(?:日|\b(?![-.]\d))
"""
"""Alternatives for a pattern with the flags VERBOSE and IGNORECASE. `read_mention` reads a match."""

_WRITTEN_DATE = lazy_pattern(
    rf"""(?<![0-9A-Z/])(?:{_WEEKDAY}\.?,?\s+)?(?:
    # 2026-05-10 or 2026年 5月 10日
     (?P<year>\d{{4}})\s?{_AFTER_YEAR}\s?(?P<month>\d\d?)\s?{_AFTER_MONTH}\s?(?P<day>\d\d?)日?
    # 5/10/26 or 10.05.2026
    |(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<last_year>\d{{4}}|\d\d)
    # May 10th, 2026
    |(?P<name>{MONTH_NAME})\.?[ -](?P<name_day>\d\d?){ORDINAL_SUFFIX}?,?[ -](?P<name_year>\d{{4}})
    # 10 May 2026 or 10-May-26, but the 14 of "10 May 14:30" is no year
    |(?P<day_name>\d\d?)(?:{ORDINAL_SUFFIX}|\.)?[ -](?P<late_name>{MONTH_NAME})\.?,?[ -]
     (?P<late_year>\d{{4}}|\d\d(?!:))
    )(?!\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_LOOSE_DAY = lazy_pattern(LOOSE_DAY)
_UNAMBIGUOUS_FORMATS = ("%Y %m %d", "%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y")
_PLAUSIBLE_YEARS = range(1971, 2100)


class Written(NamedTuple):
    """A date in a text. In 5/10/26 either reading is possible; in 25/10/26 `month_first` is None."""

    start: int
    end: int
    month_first: date | None
    day_first: date | None

    def day(self, prefers_day_first: bool = False) -> date:
        if prefers_day_first and self.day_first:
            return self.day_first
        day = self.month_first or self.day_first
        assert day
        return day


def make_day(year: int, month: int, day: int) -> date | None:
    """Return the day, or None if the calendar has no such day."""
    try:
        return date(year, month, day)
    except ValueError:
        return None


def matched_day(match: re.Match[str]) -> date | None:
    """Return the day in the groups `year`, `month` and `day`, or None if the calendar has no such day."""
    return make_day(int(match["year"]), int(match["month"]), int(match["day"]))


def is_plausible(day: date) -> bool:
    """Whether the year is one that a memory could be from: 1971 to 2099."""
    return day.year in _PLAUSIBLE_YEARS


def read_iso_day(text: str) -> date | None:
    """Read a text that is one day in ISO 8601, such as 2026-01-05, and nothing else."""
    try:
        return date.fromisoformat(text)
    except ValueError:
        return None


def looks_like_day(text: str) -> bool:
    """Whether `text` has the shape that `read_loose_day` reads. 2026-02-30 has."""
    return bool(_LOOSE_DAY.fullmatch(text))


def read_loose_day(text: str) -> date | None:
    """Read a day as it is given to an option: 2026-01-05, 2026/1/5 or 2026.01.05, and nothing else."""
    match = _LOOSE_DAY.fullmatch(text)
    return matched_day(match) if match else None


def read_unambiguous_day(text: str) -> date | None:
    """Read a text that is one day, with its year first or its month by name, and nothing else."""
    words = " ".join(re.split(r"[-/., \t]+", text))
    for form in _UNAMBIGUOUS_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(words, form).date()
    return None


def read_mention(match: re.Match[str]) -> tuple[str, int, int]:
    """Return the year as written ("" for none), the month and the day of a `DAY_MENTION`, real or not."""
    year = match["year"] or match["name_year"] or match["late_year"] or ""
    day = int(match["day"] or match["name_day"] or match["day_name"] or match["short_day"])
    name = match["name"] or match["late_name"]
    if not name:
        return year, int(match["month"] or match["short_month"]), day
    # IGNORECASE lets a few other letters pass for ASCII ones, as in "auguſt".
    month = _month_number(name) if name.isascii() else 0
    return year, month, day


def find_date(text: str) -> Written | None:
    """Return the first real date in `text` that has a plausible year."""
    for match in _WRITTEN_DATE.finditer(text):
        month_first, day_first = _readings(match)
        if month_first or day_first:
            return Written(match.start(), match.end(), month_first, day_first)
    return None


def days_before(day: date, days: int) -> date:
    """Go back by `days`, but no further than the first day of the calendar."""
    return day - timedelta(min(days, day.toordinal() - 1))


def utc_timestamp(moment: datetime) -> str:
    """Write 2026-01-05T09:00:00Z."""
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def compact_utc_timestamp(moment: datetime) -> str:
    """Write 20260105T090000Z, for use in a name."""
    return utc_timestamp(moment).replace("-", "").replace(":", "")


def utc_digits(moment: datetime) -> str:
    """Write 20260105090000."""
    return re.sub(r"\D", "", utc_timestamp(moment))


def _readings(match: re.Match[str]) -> tuple[date | None, date | None]:
    """Return what a written date means if its month comes first, and if its day does."""
    if match["first"]:
        month_first = _written_day(match["last_year"], match["first"], match["second"])
        day_first = _written_day(match["last_year"], match["second"], match["first"])
        if match["mark"] != ".":
            return month_first, day_first
        # Nobody who writes dots puts the month first.
        day = day_first or month_first
    elif match["year"]:
        day = _written_day(match["year"], match["month"], match["day"])
    elif match["name"]:
        day = _written_day(match["name_year"], match["name"], match["name_day"])
    else:
        day = _written_day(match["late_year"], match["late_name"], match["day_name"])
    return day, day


def _written_day(year: str, month: str, day: str) -> date | None:
    century = 2000 if len(year) == 2 else 0
    month_number = int(month) if month.isdigit() else _month_number(month)
    found = make_day(century + int(year), month_number, int(day))
    return found if found and is_plausible(found) else None


def _month_number(name: str) -> int:
    """Return 1 for "Jan" or "January", and 0 for a name that is no month's."""
    short = name[:3].lower()
    return _MONTHS.index(short) + 1 if short in _MONTHS else 0
