"""Claims that were marked false, and that no flush may promote again."""

from typing import Any, NamedTuple

from memgit.formats.entries import entry_id
from memgit.store.snapshot import Snapshot, damaged_state
from memgit.text.differences import negations_differ
from memgit.text.relations import Relation, assess
from memgit.text.subjects import read_claim
from memgit.text.tokens import terms
from memgit.text.vocabulary import BOUNDS, LIGHT_VERBS, are_opposites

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
    wanted = terms(read_claim(claim).text)
    missing = wanted - terms(text)
    if len(missing) * 2 > len(wanted):
        return False
    relation = assess(claim, text).relation
    if relation is not Relation.DISTINCT:
        return relation is not Relation.CONFLICT
    # A sentence that is turned round has another subject, and at most a small word is lost.
    is_recast = len(wanted) >= 5 and missing <= BOUNDS | LIGHT_VERBS and not are_opposites(missing, terms(text))
    return is_recast and not negations_differ(claim, text)
