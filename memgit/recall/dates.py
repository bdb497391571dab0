"""Dates and times as people and agents write them in recall notes and their index."""

import re
from datetime import date, datetime, time

from memgit.errors import UsageError
from memgit.formats.dates import find_date
from memgit.patterns import lazy_pattern

_CLOCK = lazy_pattern(
    r"(?:T|,?\s+(?:at\s+)?)(?P<hour>\d\d?)(?=:|\s*[ap]\.?m)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?)?"
    r"(?:\s*(?P<half>[ap])\.?m\b\.?)?(?:\s*(?P<utc>Z|UTC|GMT)\b)?(?:\s*(?P<offset>[-+]\d\d(?::?\d\d)?))?",
    re.IGNORECASE,
)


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
