"""Which entries upkeep understands well enough to age."""

from datetime import date
from typing import NamedTuple

from memgit.formats.blocks import DELIMITER
from memgit.formats.entries import CATEGORY, is_protected, read_stamp
from memgit.model import Entry
from memgit.patterns import lazy_pattern

_LINE_START = lazy_pattern(r"^[\s§*+-]+")


class Age(NamedTuple):
    """`argument` is what follows the colon in `proj:~/site`."""

    days: int
    family: str
    argument: str


def read_age(entry: Entry, today: date) -> Age | None:
    """Return None for an entry that lacks a date or a known category, or that holds other entries."""
    stamp = read_stamp(entry.text)
    if not stamp.day or not stamp.category or not CATEGORY.fullmatch(stamp.category) or holds_others(entry):
        return None
    return Age((today - stamp.day).days, stamp.family or "", stamp.category.partition(":")[2].strip())


def holds_others(entry: Entry) -> bool:
    """Whether a later line has a category of its own or is a damaged separator, so that two entries read as one."""
    later = entry.raw.splitlines()[1:]
    return any(line.strip() == DELIMITER or read_stamp(_LINE_START.sub("", line)).category for line in later)


def must_stay(entry: Entry) -> bool:
    """Whether not even a judge may remove the entry."""
    return is_protected(entry) or holds_others(entry)
