"""Dates and times as people and agents write them in recall notes and their index."""

import re
from datetime import date, datetime, time

from memgit.errors import UsageError
from memgit.formats.dates import find_date
from memgit.patterns import lazy_pattern

# The time of day that follows a date: "T09:00:07.5Z", " 09:00 -0500", " at 12:05 am" or " 2pm UTC+02:00".
_CLOCK = lazy_pattern(
    r"(?:T|,?\s+(?:at\s+)?)(?P<hour>\d\d?)(?=:|\s*[ap]\.?m)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?)?"
    r"(?:\s*(?P<half>[ap])\.?m\b\.?)?(?:\s*(?P<utc>Z|UTC|GMT)\b)?(?:\s*(?P<offset>[-+]\d\d(?::?\d\d)?))?",
    re.IGNORECASE,
)


def read_time(text: str, *, is_whole: bool = True) -> datetime | None:
    """Read the date and time of day that open `text`, and the zone if there is one.

    Return None if either is missing. With `is_whole`, nothing may follow them.
    """
    text = text.strip()
    written = find_date(text)
    if written is None or written.start > 0:
        return None
    clock = _CLOCK.match(text, written.end)
    if clock is None or (is_whole and clock.end() < len(text)):
        return None
    try:
        time_of_day = _read_clock(clock)
    except ValueError:
        return None
    return datetime.combine(written.day(), time_of_day)


def require_time(given: datetime | str, what: str) -> datetime:
    """Read a date with its time of day, or raise a `UsageError` that calls it `what`."""
    text = given.isoformat() if isinstance(given, datetime) else str(given)
    moment = read_time(text)
    if moment is None:
        message = f"the {what}, {str(given)!r}, is not a date and a time; nothing changed"
        raise UsageError("bad-time", message, "give both, as in 2026-05-10T14:30 or '5/10/26 2:30 PM'")
    return moment


def format_time(moment: datetime) -> str:
    return moment.isoformat(" ", "seconds" if moment.second else "minutes")


def format_day(day: date) -> str:
    """Write 5/10/26. A year before 2000 is written in full, since two digits are read as this century."""
    year = f"{day:%y}" if day.year >= 2000 else day.year
    return f"{day.month}/{day.day}/{year}"


def zoned(moment: datetime, like: datetime) -> datetime:
    """Read a time that names no zone as being in the zone of `like`."""
    return moment if moment.tzinfo else moment.replace(tzinfo=like.tzinfo)


def _read_clock(clock: re.Match[str]) -> time:
    """Raise `ValueError` for a time that no clock shows, such as 25:00."""
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour %= 12
        if clock["half"] in "pP":
            hour += 12
    minute = clock["minute"] or "00"
    second = clock["second"] or "00"
    zone = clock["offset"] or ""
    if clock["utc"] and not zone:
        zone = "Z"
    return time.fromisoformat(f"{hour:02}:{minute}:{second}{zone}")
