"""Comparing variants: two texts that are one sentence, with a few things swapped or added."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from memgit.text import certainty, differences
from memgit.text.amounts import in_base_units
from memgit.text.differences import content, spelled
from memgit.text.paraphrases import is_paraphrase
from memgit.text.relations.assessment import DISTINCT, POSSIBLE_CONFLICT, Assessment, Relation
from memgit.text.relations.wording import Wording, is_relabelled
from memgit.text.subjects import Form
from memgit.text.tokens import VALUE_SORTS, Sort, Token, has_value, stem
from memgit.text.vocabulary import CONTRASTS, UNITS, are_opposites

# Aligning can take quadratic time, so texts longer than this are compared as sets.
_MAX_ALIGNED_TOKENS = 400
# A swap of more words than this is a rewording, and no change of value.
_MAX_SWAPPED_TOKENS = 3
# A word of contrast put into a text this short reverses it. In a longer one it adds a detail.
_MAX_REVERSED_TOKENS = 6
# A variant by addition needs an older text this long.
_MIN_EXTENDED_TOKENS = 2
# Adding less than one word for this many tokens adds nothing.
_TOKENS_PER_IDLE_WORD = 6


class _Edit(NamedTuple):
    """At token `at` of the older text, `removed` gave way to `added`. One of them may be empty."""

    at: int
    removed: Sequence[Token]
    added: Sequence[Token]


def assess_variants(old: Wording, new: Wording) -> Assessment | None:
    """Return None if the texts are further apart than a negation, an addition or a swap."""
    edits = _find_edits(old, new)
    if edits is None:
        return None
    changed: list[Token] = []
    for edit in edits:
        changed += edit.removed
        changed += edit.added

    if all(token.sort is Sort.NEGATION for token in changed):
        is_certain = len(changed) == 1 and not old.is_event and certainty.is_plain_denial(old.claim, new.claim)
        return Assessment(Relation.CONFLICT, is_certain)
    if {token.term for token in changed} == {"not", stem("always")}:
        return POSSIBLE_CONFLICT
    if not any(edit.removed for edit in edits):
        return _assess_addition(old, new, changed, is_inserted=edits[0].at < len(old.tokens))
    if not all(edit.removed and edit.added for edit in edits):
        return None
    if all(token.sort in VALUE_SORTS or token.term in UNITS for token in changed):
        return _assess_other_values(old, new, edits, {token.sort for token in changed})
    if len(edits) == 1:
        return _assess_other_words(old, new, edits[0])
    return None


def as_paraphrase(older: str, newer: str) -> Assessment | None:
    """Return the duplicate that two texts are, if they only seem to contradict each other."""
    if not is_paraphrase(older, newer):
        return None
    return Assessment(Relation.DUPLICATE, certainty.is_same_statement(in_base_units(older), in_base_units(newer)))


def _find_edits(old: Wording, new: Wording) -> list[_Edit] | None:
    """Return None if the texts are too long to align, or have no token in common."""
    if max(len(old.tokens), len(new.tokens)) > _MAX_ALIGNED_TOKENS:
        return None
    opcodes = SequenceMatcher(None, old.keys, new.keys, autojunk=False).get_opcodes()
    edits = []
    for tag, old_start, old_end, new_start, new_end in opcodes:
        if tag != "equal":
            edits.append(_Edit(old_start, old.tokens[old_start:old_end], new.tokens[new_start:new_end]))
    return edits if len(edits) < len(opcodes) else None


def _assess_addition(old: Wording, new: Wording, added: Sequence[Token], *, is_inserted: bool) -> Assessment | None:
    """The newer text has all of the older one, in order, and more. Unless it `is_inserted`, that is at the end."""
    size = len(old.tokens)
    if is_inserted and differences.negations_differ(old.claim.text, new.claim.text):
        return POSSIBLE_CONFLICT
    old_terms = old.terms()
    added_terms = {token.term for token in added}
    if any(term in CONTRASTS or are_opposites([term], old_terms) for term in added_terms):
        is_reversed = is_inserted and size <= _MAX_REVERSED_TOKENS
        return POSSIBLE_CONFLICT if is_reversed else Assessment(Relation.REFINES)
    if size < _MIN_EXTENDED_TOKENS:
        return None
    if is_inserted and is_relabelled(old, new):
        return None
    if len(added) * _TOKENS_PER_IDLE_WORD < size and not has_value(added):
        return Assessment(Relation.DUPLICATE)
    return Assessment(Relation.REFINES, certainty.is_plain_extension(old.claim.text, new.claim.text))


def _assess_other_values(old: Wording, new: Wording, edits: Sequence[_Edit], sorts: set[Sort]) -> Assessment | None:
    """The texts differ only in values of these `sorts`, and in their units."""
    is_other_time = old.is_event and (Sort.DATE in sorts or Sort.TIME in sorts)
    if Sort.TICKET not in sorts and not is_other_time:
        return _assess_swap(old, new, edits)
    # Another ticket or another day is another event, unless a label says that one list is meant.
    may_be_list = old.claim.form in (Form.LABEL, Form.ROW)
    return None if may_be_list else DISTINCT


def _assess_other_words(old: Wording, new: Wording, edit: _Edit) -> Assessment | None:
    """The texts differ in one place, and not only in values."""
    if max(len(edit.removed), len(edit.added)) > _MAX_SWAPPED_TOKENS:
        return None
    if _is_other_verb(old, new, edit):
        return as_paraphrase(old.claim.text, new.claim.text) or DISTINCT
    return _assess_swap(old, new, [edit]) if _words_compete(old, edit) else DISTINCT


def _is_other_verb(old: Wording, new: Wording, edit: _Edit) -> bool:
    """Whether only a verb before a preposition differs: "Ana lives in Porto" and "Ana teaches in Porto" both hold."""
    has_object = edit.at + len(edit.removed) < len(old.tokens)
    if not has_object or len(edit.removed) != 1 or len(edit.added) != 1:
        return False
    (removed,), (added,) = edit.removed, edit.added
    if are_opposites([removed.term], [added.term]) or Sort.NEGATION in (removed.sort, added.sort):
        return False
    if not re.search(rf"\b{re.escape(removed.spelling)} (?:in|on|at|with|for) ", old.claim.text):
        return False
    verbs = [text.claim.value.partition(" ")[0] for text in (old, new) if text.claim.form is Form.SENTENCE]
    return removed.spelling in verbs or added.spelling in verbs


def _words_compete(old: Wording, edit: _Edit) -> bool:
    """Whether the swapped words are the value. If they are part of the subject, there are two subjects."""
    removed_terms = [token.term for token in edit.removed]
    added_terms = [token.term for token in edit.added]
    if are_opposites(removed_terms, added_terms):
        return True
    subject_size = len(content(old.claim.subject))
    is_in_subject = edit.at < max(subject_size, 1)
    if is_in_subject or old.is_many_valued:
        return False
    if old.is_event and old.claim.form is not Form.LABEL:
        return False
    # The one token between them is the verb.
    follows_subject = edit.at <= subject_size + 1
    is_whole_value = follows_subject and edit.at + len(edit.removed) == len(old.tokens)
    if is_whole_value and old.claim.form is Form.SENTENCE and not _is_like_for_like(edit):
        return False
    # "Use pytest for tests" and "Use pytest for benchmarks" differ in what they are for.
    as_purpose = rf"\b(?:for|before|after|when|about) (?:the |a |an )?{re.escape(edit.removed[0].spelling)}"
    return not re.search(as_purpose, old.claim.text)


def _is_like_for_like(edit: _Edit) -> bool:
    """Postgres competes with MySQL, and not with port 80. Names compete whatever their length."""
    if has_value(edit.removed) != has_value(edit.added):
        return False
    if len(edit.removed) == len(edit.added):
        return True
    return all(token.spelling[0].isupper() for token in (*edit.removed, *edit.added))


def _assess_swap(old: Wording, new: Wording, edits: Sequence[_Edit]) -> Assessment:
    """Return the conflict in which some values took the place of others."""
    was = ", ".join(spelled(old.claim.text, edit.removed) for edit in edits)
    if len(edits) > 1 or old.is_event or old.is_many_valued:
        return Assessment(Relation.CONFLICT, was=was)
    now = spelled(new.claim.text, edits[0].added)
    return Assessment(Relation.CONFLICT, certainty.is_replaced_value(old.claim, new.claim, was, now), was)
