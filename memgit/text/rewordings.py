"""Whether a text that took another's place is beyond doubt a rewording of it, and no look-alike."""

from memgit.text.relations import Relation, assess
from memgit.text.tokens import terms

# Two facts that are cut from one pattern are short, or differ in more than this.
_MIN_LONG_TERMS = 12
_MIN_SHARED_OF_LONG = 0.8


def is_clear_rewording(older: str, newer: str) -> bool:
    """It is if it only adds words, changes a few words of a long text, or certainly changes a value."""
    old_terms, new_terms = terms(older), terms(newer)
    if old_terms and old_terms <= new_terms:
        return True
    shared = len(old_terms & new_terms)
    if shared >= _MIN_LONG_TERMS and shared >= _MIN_SHARED_OF_LONG * len(old_terms | new_terms):
        return True
    assessment = assess(older, newer)
    return assessment.is_certain and assessment.relation is not Relation.DISTINCT
