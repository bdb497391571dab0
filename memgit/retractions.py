"""Claims that were marked false, and that no flush may promote again."""

from typing import Any, NamedTuple

from memgit.formats.entries import entry_id
from memgit.meaning.relations import Relation, assess
from memgit.meaning.tokens import terms
from memgit.snapshot import Snapshot, damaged_state

RETRACTED = "retracted"
"""The state file. It maps an entry's id to its `text` and the `date` it was retracted."""


class Retraction(NamedTuple):
    id: str
    text: str
    date: str


def read_retractions(snapshot: Snapshot) -> list[Retraction]:
    state: dict[str, Any] = snapshot.state(RETRACTED)
    try:
        return [Retraction(key, str(record["text"]), str(record["date"])) for key, record in state.items()]
    except (LookupError, TypeError):
        raise damaged_state(RETRACTED) from None


def find_retracted(snapshot: Snapshot, text: str) -> Retraction | None:
    """Return the retraction that `text` repeats, in the same words or in others."""
    return next((found for found in read_retractions(snapshot) if restates(text, found.text)), None)


def restates(text: str, claim: str) -> bool:
    """Whether `text` asserts `claim`. A correction of the claim does not."""
    if entry_id(text) == entry_id(claim):
        return True
    if len(terms(text) & terms(claim)) * 2 < len(terms(claim)):
        return False
    return assess(claim, text).relation in (Relation.DUPLICATE, Relation.REFINES)
