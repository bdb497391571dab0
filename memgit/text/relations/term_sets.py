"""Comparing two texts that are too far apart to align, as sets of terms. No such relation is certain."""

from memgit.text import differences
from memgit.text.relations.assessment import Relation
from memgit.text.relations.wording import Wording, are_both, is_relabelled
from memgit.text.similarity import overlap
from memgit.text.subjects import Form
from memgit.text.tokens import Sort, has_value, terms
from memgit.text.vocabulary import CONTRASTS, are_opposites

# The overlap of terms at which two texts are about one thing, if their subjects do not tell.
_MIN_OVERLAP = 0.6
_MIN_OVERLAP_WITH_MANY_SHARED = 0.5
# This applies to a row, and to texts with other labels or other tickets.
_MIN_OVERLAP_IN_DOUBT = 0.75
_MIN_SHARED_TERMS = 2
_MANY_SHARED_TERMS = 6
# The overlap of the words alone counts too, less this much, since the values may be what changed.
_WORDS_ONLY_PENALTY = 0.05

# A share is the part of a text's tokens that the other text lacks.
# If both shares are above this, the texts say different things.
_REWRITTEN_SHARE = 0.5
# So they do if the older text loses more than the first of these, and the newer gains more than the second.
_DISTINCT_LOST_SHARE = 0.6
_DISTINCT_GAINED_SHARE = 0.3
# A refinement loses at most the first of these, and gains a value or at least the second.
_MAX_REFINED_LOST_SHARE = 0.25
_MIN_REFINED_GAINED_SHARE = 0.25
# In texts this short, each word that was swapped matters.
_MAX_SHORT_TEXT_TOKENS = 8
# A "not" on one side is a contradiction only in a text of about a sentence.
_MAX_SENTENCE_TOKENS = 15


def overlap_enough(old: Wording, new: Wording) -> bool:
    """Whether the terms show one subject. The more speaks against that, the more the texts must share."""
    old_terms = old.terms()
    new_terms = new.terms()
    word_overlap = overlap(old.terms(Sort.WORD), new.terms(Sort.WORD))
    score = max(overlap(old_terms, new_terms), word_overlap - _WORDS_ONLY_PENALTY)
    if Form.ROW in (old.claim.form, new.claim.form):
        return score >= _MIN_OVERLAP_IN_DOUBT

    old_tickets = old.terms(Sort.TICKET)
    new_tickets = new.terms(Sort.TICKET)
    share_a_ticket = bool(old_tickets & new_tickets)
    old_label = terms(old.claim.subject)
    new_label = terms(new.claim.subject)
    if is_relabelled(old, new) and len(old_label) > 1 and len(new_label) > 1:
        return share_a_ticket or score >= _MIN_OVERLAP_IN_DOUBT
    if old_tickets and new_tickets and not share_a_ticket:
        return score >= _MIN_OVERLAP_IN_DOUBT

    shared = len(old_terms & new_terms)
    if shared >= _MANY_SHARED_TERMS:
        return score >= _MIN_OVERLAP_WITH_MANY_SHARED
    return shared >= _MIN_SHARED_TERMS and score >= _MIN_OVERLAP


def relate_as_sets(old: Wording, new: Wording) -> Relation:
    """Two texts are about one thing. Compare what each has that the other lacks."""
    lost = old.without(new)
    gained = new.without(old)
    if _contradict(old, new, lost, gained):
        return Relation.CONFLICT

    lost_share = len(lost.tokens) / len(old.tokens)
    gained_share = len(gained.tokens) / len(new.tokens)
    if lost_share > _REWRITTEN_SHARE and gained_share > _REWRITTEN_SHARE:
        has_one_value = are_both(Form.LABEL, old, new) and not old.is_many_valued
        return Relation.CONFLICT if has_one_value else Relation.DISTINCT

    lost_words = lost.terms(Sort.WORD)
    gained_words = gained.terms(Sort.WORD)
    is_short = max(len(old.tokens), len(new.tokens)) <= _MAX_SHORT_TEXT_TOKENS
    if is_short and lost_words and gained_words:
        # In so few words, a name that only one side has is the point, not a turn of phrase.
        is_pointed = lost.has_name or gained.has_name or bool(gained_words & CONTRASTS)
        return Relation.CONFLICT if is_pointed else Relation.DISTINCT

    keeps_most = lost_share <= _MAX_REFINED_LOST_SHARE
    adds_enough = has_value(gained.tokens) or gained_share >= _MIN_REFINED_GAINED_SHARE
    if keeps_most and adds_enough and len(gained.tokens) > len(lost.tokens):
        return Relation.REFINES
    if not keeps_most and lost_words and Sort.NUMBER in gained.value_sorts:
        return Relation.CONFLICT
    if lost_share > _DISTINCT_LOST_SHARE and gained_share > _DISTINCT_GAINED_SHARE:
        return Relation.DISTINCT
    return Relation.DUPLICATE


def _contradict(old: Wording, new: Wording, lost: Wording, gained: Wording) -> bool:
    """Whether a value, a state, a count, a "not" or the order of two roles has changed."""
    if lost.value_sorts & gained.value_sorts:
        return True
    if are_opposites(lost.terms(Sort.WORD), gained.terms(Sort.WORD)):
        return True
    if differences.counts_differ(old.tokens, new.tokens):
        return True
    if len(old.tokens) <= _MAX_SENTENCE_TOKENS and differences.negations_differ(old.claim.text, new.claim.text):
        return True
    have_same_tokens = not lost.tokens and not gained.tokens
    return have_same_tokens and differences.swaps_roles(old.claim.text, new.claim.text)
