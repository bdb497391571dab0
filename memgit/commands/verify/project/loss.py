"""One thing that a project has lost."""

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
