"""How two entries relate: first whether they are about the same thing, then whether they say the same of it.

"Staging uses port 8443" and "Staging uses port 9443" are nearly the same string and conflict. "Production
uses port 8443" is just as near, and is distinct.

The closer two texts are, the finer the test. Twins have the same words in the same order. Variants are one
sentence with a few things swapped or added. Any others are compared as sets of terms, and are never certain.
"""

from memgit.text import certainty, differences
from memgit.text.amounts import in_base_units
from memgit.text.relations.assessment import DISTINCT, POSSIBLE_CONFLICT, Assessment, Relation
from memgit.text.relations.term_sets import overlap_enough, relate_as_sets
from memgit.text.relations.variants import as_paraphrase, assess_variants
from memgit.text.relations.wording import Wording
from memgit.text.subjects import Form, Match, match_subjects, read_asides

__all__ = ["Assessment", "Relation", "assess", "compare"]


def compare(older: str, newer: str) -> Relation:
    """Say whether `newer` repeats `older`, contradicts it, adds to it, or is about something else."""
    return assess(older, newer).relation


def assess(older: str, newer: str) -> Assessment:
    """Like `compare`, and say whether that is certain."""
    match = match_subjects(older, newer)
    if match is Match.OTHER_KEY:
        return DISTINCT
    old, new = Wording.read(older), Wording.read(newer)
    found = _assess_claims(old, new, match)
    if found.relation is Relation.CONFLICT:
        found = as_paraphrase(old.claim.text, new.claim.text) or found
    if not found.is_certain and _open_alike(old, new):
        found = _as_near_copy(old.claim.text, new.claim.text) or found
    if found.is_certain and _do_asides_cast_doubt(older, newer, found.relation):
        return found._replace(is_certain=False)
    return found


def _assess_claims(old: Wording, new: Wording, match: Match) -> Assessment:
    if not old.tokens or not new.tokens:
        is_identical = old.claim.text == new.claim.text
        return Assessment(Relation.DUPLICATE, is_certain=True) if is_identical else DISTINCT
    if old.keys == new.keys:
        return _assess_twins(old, new)
    if as_variants := assess_variants(old, new):
        return as_variants
    if match is Match.SAME or (match is Match.UNKNOWN and overlap_enough(old, new)):
        return Assessment(relate_as_sets(old, new))
    return DISTINCT


def _open_alike(old: Wording, new: Wording) -> bool:
    """A quick test that most pairs fail."""
    return bool(old.tokens) and old.tokens[0].key in new.keys


def _as_near_copy(older: str, newer: str) -> Assessment | None:
    """Return the certain relation of a text to itself in other units, or with a further clause."""
    ours, theirs = in_base_units(older), in_base_units(newer)
    if (ours, theirs) != (older, newer) and certainty.is_same_statement(ours, theirs):
        return as_paraphrase(older, newer)
    if certainty.is_plain_extension(ours, theirs):
        return Assessment(Relation.REFINES, is_certain=True)
    return None


def _do_asides_cast_doubt(older: str, newer: str, relation: Relation) -> bool:
    """An idea contradicts no fact, and a text stands in for another only if it has the same asides."""
    ours = read_asides(older)
    theirs = read_asides(newer)
    if relation is Relation.CONFLICT:
        return ours.is_tentative or theirs.is_tentative
    return ours != theirs


def _assess_twins(old: Wording, new: Wording) -> Assessment:
    if differences.years_differ(old.tokens, new.tokens):
        is_record = old.claim.form is Form.ROW or old.is_event
        return DISTINCT if is_record else POSSIBLE_CONFLICT
    if differences.small_print_differs(old.claim.text, new.claim.text):
        return POSSIBLE_CONFLICT
    return Assessment(Relation.DUPLICATE, certainty.is_same_statement(old.claim.text, new.claim.text))
