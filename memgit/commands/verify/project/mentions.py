"""What an entry can name that a project could have."""

from enum import Enum, auto
from typing import NamedTuple


class Sort(Enum):
    PATH = auto()
    LINK = auto()
    SYMBOL = auto()
    PACKAGE_SCRIPT = auto()
    PACKAGE_COMMAND = auto()
    """A script, or failing that a dependency's program, as in `yarn jest`."""
    PYTHON_SCRIPT = auto()
    MAKE_TARGET = auto()
    JUST_RECIPE = auto()


class Mention(NamedTuple):
    """`start` and `end` are where the entry's text has the name."""

    sort: Sort
    name: str
    start: int
    end: int


class Piece(NamedTuple):
    """A stretch of an entry that is all code or all prose."""

    text: str
    start: int
    is_code: bool
