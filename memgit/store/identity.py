"""When two entries are the same one. An entry is its words and its place.

"Port: 80" under "Staging" and under "Production" has one id, and is two entries. So code that
compares entries says which of these it means: the words alone, the place alone, or both.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memgit.formats.entries import entry_id, read_stamp
from memgit.model import Entry
from memgit.patterns import lazy_pattern

# `code`, *italic* or **bold**, but not the stars of 2*3*4.
_EMPHASIS = lazy_pattern(r"`([^`]*)`|(?<![\w*])(\*\*?)(?=\w)(.+?)(?<=\S)\2(?![\w*])")


class Place(NamedTuple):
    """A file, and the title of the nearest heading above. It outlasts any shift of the lines."""

    path: str
    section: str

    def __str__(self) -> str:
        return f"{self.path} › {self.section}" if self.section else self.path


def place_of(entry: Entry) -> Place:
    return Place(entry.path, entry.section)


Address = tuple[str, tuple[str, ...]]


def address_of(entry: Entry) -> Address:
    """Return the file and all the headings above an entry, which tell apart two sections that have one title."""
    return entry.path, entry.headings


class Headings:
    """The headings that have entries under them, in an earlier and a later version of some files."""

    def __init__(self, earlier: Iterable[Entry], later: Iterable[Entry]) -> None:
        self._earlier = _with_outer_headings(earlier)
        self._later = _with_outer_headings(later)

    def is_one_place(self, old: Entry, new: Entry) -> bool:
        """Whether the two have one address, but for headings that were renamed between the versions."""
        if old.path != new.path or len(old.headings) != len(new.headings):
            return False
        for depth, (old_title, new_title) in enumerate(zip(old.headings, new.headings, strict=True), 1):
            is_gone = (old.path, (*new.headings[: depth - 1], old_title)) not in self._later
            is_new = (old.path, (*old.headings[: depth - 1], new_title)) not in self._earlier
            was_there = (old.path, old.headings[:depth]) in self._earlier
            if old_title != new_title and not (was_there and is_gone and is_new):
                return False
        return True


def _with_outer_headings(entries: Iterable[Entry]) -> set[Address]:
    addresses: set[Address] = set()
    for path, headings in set(map(address_of, entries)):
        addresses.update((path, headings[:depth]) for depth in range(1, len(headings) + 1))
    return addresses


def words_of(entry: Entry) -> str:
    """Return a key for what an entry says, wherever it stands and whatever its marker, date, tags and spacing.

    This is its id, so a category such as `[env]` counts as a word.
    """
    return entry.id


def words_in_place(entry: Entry) -> tuple[Place, str]:
    """Return the key that is equal only for the same entry."""
    return place_of(entry), entry.id


def words_at_address(entry: Entry) -> tuple[Address, str]:
    return address_of(entry), entry.id


def words_in_file(entry: Entry) -> tuple[str, str]:
    """Return a key that follows an entry from one heading of its file to another."""
    return entry.path, entry.id


def is_exact_copy(first: Entry, second: Entry) -> bool:
    """Whether they have one place and the same lines, with marker, date and tags."""
    # Any write to a `§` file takes the spaces around every entry.
    return place_of(first) == place_of(second) and first.raw.strip() == second.raw.strip()


def find_same_words(entries: Sequence[Entry], text: str) -> Entry | None:
    """Return an entry that has the words of `text`, whatever the date and category of either."""
    wanted = _unstamped_id(text)
    for entry in entries:
        if entry.id == wanted:
            return entry
    for entry in entries:
        if entry.text.startswith("[") and _unstamped_id(entry.text) == wanted:
            return entry
    return None


def loose_words(text: str) -> str:
    """Return the words of a text without case, emphasis, a remark's label or a final full stop."""
    from memgit.text.subjects import bare_text

    plain = _EMPHASIS.sub(lambda match: match[1] or match[3] or "", bare_text(text))
    return " ".join(plain.casefold().split()).rstrip(".")


def _unstamped_id(text: str) -> str:
    return entry_id(read_stamp(text).body)
