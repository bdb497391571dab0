"""The answer to how two entries relate."""

from enum import StrEnum
from typing import NamedTuple


class Relation(StrEnum):
    DUPLICATE = "duplicate"
    CONFLICT = "conflict"
    REFINES = "refines"
    DISTINCT = "distinct"


class Assessment(NamedTuple):
    """Only a certain relation may change memory unasked. `was` is the older value, if one was swapped."""

    relation: Relation
    is_certain: bool = False
    was: str = ""


DISTINCT = Assessment(Relation.DISTINCT)
POSSIBLE_CONFLICT = Assessment(Relation.CONFLICT)
