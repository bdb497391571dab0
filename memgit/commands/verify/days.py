"""The days that an entry names, often without their year."""

import re
from datetime import date

from memgit.formats.dates import DAY_MENTION, make_day, read_mention
from memgit.patterns import lazy_pattern

DAY = lazy_pattern(rf"(?<![0-9A-Z.])(?:{DAY_MENTION})", re.IGNORECASE | re.VERBOSE)
_AS_OF = lazy_pattern(r"\b(?:as (?:of|at)|updated|checked):? ?|截至 ?", re.IGNORECASE)


def read_day(text: str, near: date) -> date | None:
    """Read the day that `text` opens with. Without a year, it is the one closest to `near`."""
    match = DAY.match(text)
    if match is None:
        return None
    year, month, day = read_mention(match)
    years = [int(year)] if year else [near.year - 1, near.year, near.year + 1]
    days = [found for candidate in years if (found := make_day(candidate, month, day))]
    return min(days, key=lambda found: abs(found - near), default=None)


def find_as_of(*texts: str) -> str:
    """Return the "Jan 5" of the first "as of Jan 5" in `texts`, or ""."""
    for text in texts:
        for marker in _AS_OF.finditer(text):
            if day := DAY.match(text[marker.end() :]):
                return day[0]
    return ""
