"""One thing that a project has lost."""

from collections.abc import Callable
from typing import NamedTuple


class Loss(NamedTuple):
    thing: str
    """As a reason names it: `src/a.py`, or `the make target lint`."""
    commit: str | None
    """None while the change is not committed."""
    lines: tuple[str, ...]
    """What shows it in that commit."""
    new_name: str | None = None
    """What it is called now."""
    replacement: str | None = None
    """What the entry should have for the words that named it, if that is sure."""
    went_later: bool = False
    """Whether the commit only renamed it, and what it became is gone too."""


def follow_renames(first: Loss, exists: Callable[[str], bool], find_removal: Callable[[str], Loss | None]) -> Loss:
    """Give a loss the name at the end of its chain of renames, or none if the chain ends in a removal."""
    name = first.new_name
    seen = set()
    while name and name not in seen:
        if exists(name):
            return first._replace(new_name=name, replacement=name)
        seen.add(name)
        later = find_removal(name)
        name = later.new_name if later else None
    return first._replace(new_name=None, went_later=bool(first.new_name))
