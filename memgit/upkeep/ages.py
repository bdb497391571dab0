"""How old an entry is by its own `[date][category]` stamp."""

from datetime import date
from typing import NamedTuple

from memgit.formats.entries import CATEGORY, read_stamp
from memgit.model import Entry
from memgit.upkeep.removal import holds_others


class Age(NamedTuple):
    """In the category `proj:~/site`, the `family` is `proj` and the `argument` is `~/site`."""

    days: int
    family: str
    argument: str


def read_age(entry: Entry, today: date) -> Age | None:
    """Return None for an entry that lacks a date or a known category, or that holds other entries."""
    stamp = read_stamp(entry.text)
    if not stamp.day or not stamp.category:
        return None
    if not CATEGORY.fullmatch(stamp.category) or holds_others(entry):
        return None
    return Age((today - stamp.day).days, stamp.family or "", category_argument(entry))


def read_ages(entries: list[Entry], today: date) -> list[tuple[Entry, Age]]:
    """Return those of `entries` that have an age, each with it, in the same order."""
    aged = []
    for entry in entries:
        if age := read_age(entry, today):
            aged.append((entry, age))
    return aged


def category_argument(entry: Entry) -> str:
    """Return what follows the colon in the entry's category, or "" if nothing does."""
    category = read_stamp(entry.text).category or ""
    return category.partition(":")[2].strip()
