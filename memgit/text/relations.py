"""How two entries relate, decided by subject and value: first whether they are about the same thing,
then whether they say the same of it.

"Staging uses port 8443" and "Staging uses port 9443" are nearly the same string and conflict. "Production
uses port 8443" is just as near, and is distinct.

The closer two texts are, the finer the test. Twins have the same words in the same order. Variants are one
sentence with a few things swapped or added. Any others are compared as sets of terms, and are never certain.
"""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from enum import StrEnum
from typing import NamedTuple

from memgit.text import certainty, differences
from memgit.text.differences import content, spelled
from memgit.text.similarity import overlap
from memgit.text.subjects import Form, Match, ParsedClaim, asides, match_subjects, read_claim
from memgit.text.tokens import VALUE_SORTS, Sort, Token, terms
from memgit.text.vocabulary import CONTRASTS, EVENT_VERBS, MANY_VALUED, UNITS, are_opposites

_MAX_ALIGNED_TOKENS = 400
_SHORT_VALUE_TERMS = 3
_SHORT_TEXT_TERMS = 8
_SENTENCE_TERMS = 15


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


_DISTINCT = Assessment(Relation.DISTINCT)


class _Text(NamedTuple):
    """A claim and the tokens of it that carry meaning."""

    claim: ParsedClaim
    tokens: Sequence[Token]

    @property
    def keys(self) -> list[str]:
        return [token.key for token in self.tokens]

    def terms(self, *sorts: Sort) -> frozenset[str]:
        return frozenset(token.term for token in self.tokens if not sorts or token.sort in sorts)

    def without(self, other: "_Text") -> "_Text":
        shared = set(other.keys)
        return _Text(self.claim, [token for token in self.tokens if token.key not in shared])

    @property
    def value_sorts(self) -> set[Sort]:
        return {token.sort for token in self.tokens} & VALUE_SORTS

    @property
    def is_event(self) -> bool:
        """Whether it reports something that happened, which a later report does not contradict."""
        return any(token.spelling.lower() in EVENT_VERBS for token in self.tokens[:4])

    @property
    def is_many_valued(self) -> bool:
        """Whether it gives one of several values, as "User likes tea" and "Hobbies: chess" do."""
        label = content(self.claim.subject)[-1:] if self.claim.form is Form.LABEL else []
        head = label + content(self.claim.value)[:1]
        is_plural_label = len(head) > 1 and re.search(r"[^su]s$", head[0].spelling)
        return any(token.term in MANY_VALUED for token in head) or bool(is_plural_label and head[1].sort is Sort.WORD)


class _Edit(NamedTuple):
    """At token `at` of the older text, `gone` gave way to `come`."""

    at: int
    gone: Sequence[Token]
    come: Sequence[Token]


def compare(older: str, newer: str) -> Relation:
    """Say whether `newer` repeats `older`, contradicts it, adds to it, or is about something else."""
    return assess(older, newer).relation


def assess(older: str, newer: str) -> Assessment:
    old, new = (_Text(claim, content(claim.text)) for claim in map(read_claim, (older, newer)))
    match = match_subjects(older, newer)
    if match is Match.OTHER_KEY:
        return _DISTINCT
    if not old.tokens or not new.tokens:
        found = Assessment(Relation.DUPLICATE, True) if old.claim.text == new.claim.text else _DISTINCT
    elif old.keys == new.keys:
        found = _assess_twins(old, new)
    elif variant := _assess_variants(old, new):
        found = variant
    else:
        found = Assessment(_relate(old, new)) if _share_subject(old, new, match) else _DISTINCT
    if not found.is_certain:
        return found
    ours, theirs = asides(older), asides(newer)
    is_unsure = ours.is_tentative or theirs.is_tentative if found.relation is Relation.CONFLICT else ours != theirs
    return found._replace(is_certain=not is_unsure)


def _assess_twins(old: _Text, new: _Text) -> Assessment:
    if differences.years_differ(old.tokens, new.tokens):
        return _DISTINCT if old.claim.form is Form.ROW or old.is_event else Assessment(Relation.CONFLICT)
    if differences.small_print_differs(old.claim.text, new.claim.text):
        return Assessment(Relation.CONFLICT)
    return Assessment(Relation.DUPLICATE, certainty.is_same_statement(old.claim.text, new.claim.text))


def _assess_variants(old: _Text, new: _Text) -> Assessment | None:
    """Return None if the texts are further apart than a negation, an addition or a swap."""
    if max(len(old.tokens), len(new.tokens)) > _MAX_ALIGNED_TOKENS:
        return None
    codes = SequenceMatcher(None, old.keys, new.keys, autojunk=False).get_opcodes()
    edits = [_Edit(i, old.tokens[i:j], new.tokens[k:m]) for tag, i, j, k, m in codes if tag != "equal"]
    changed = [token for edit in edits for token in (*edit.gone, *edit.come)]
    if len(edits) == len(codes):
        return None
    if all(token.sort is Sort.NEGATION for token in changed):
        is_certain = len(changed) == 1 and not old.is_event and certainty.is_plain_denial(old.claim, new.claim)
        return Assessment(Relation.CONFLICT, is_certain)
    if not any(edit.gone for edit in edits):
        return _assess_addition(old, new, edits)
    if not all(edit.gone and edit.come for edit in edits):
        return None
    if all(token.sort in VALUE_SORTS or token.term in UNITS for token in changed):
        return _assess_other_values(old, new, edits)
    if len(edits) == 1 and max(len(edits[0].gone), len(edits[0].come)) <= _SHORT_VALUE_TERMS:
        return _swap(old, new, edits) if _words_compete(old, edits[0]) else _DISTINCT
    return None


def _assess_addition(old: _Text, new: _Text, edits: Sequence[_Edit]) -> Assessment | None:
    """The newer text has all of the older one, in order, and more."""
    added = _Text(new.claim, [token for edit in edits for token in edit.come])
    size = len(old.tokens)
    is_inserted = edits[0].at < size
    if is_inserted and differences.negations_differ(old.claim.text, new.claim.text):
        return Assessment(Relation.CONFLICT)
    if any(term in CONTRASTS or are_opposites(old.terms(), [term]) for term in added.terms()):
        return Assessment(Relation.CONFLICT if is_inserted and size <= 6 else Relation.REFINES)
    is_relabelled = _are_both(Form.LABEL, old, new) and terms(old.claim.subject) != terms(new.claim.subject)
    if size < 2 or (is_inserted and (is_relabelled or len(added.tokens) > 2 * size)):
        return None
    if len(added.tokens) * 6 < size and not added.value_sorts:
        return Assessment(Relation.DUPLICATE)
    return Assessment(Relation.REFINES, certainty.is_plain_extension(old.claim, new.claim))


def _assess_other_values(old: _Text, new: _Text, edits: Sequence[_Edit]) -> Assessment | None:
    sorts = {token.sort for edit in edits for token in (*edit.gone, *edit.come)}
    if Sort.TICKET in sorts or (old.is_event and sorts & {Sort.DATE, Sort.TIME}):
        # Another ticket or another day is another event, unless a label says that one list is meant.
        return None if old.claim.form in (Form.LABEL, Form.ROW) or len(old.tokens) > 12 else _DISTINCT
    return _swap(old, new, edits)


def _words_compete(old: _Text, edit: _Edit) -> bool:
    """Whether the swapped words are the value. If they are part of the subject, there are two subjects."""
    (at, gone, come), form = edit, old.claim.form
    if are_opposites([token.term for token in gone], [token.term for token in come]):
        return True
    subject_size = len(content(old.claim.subject))
    if at < max(subject_size, 1) or old.is_many_valued or (old.is_event and form is not Form.LABEL):
        return False
    is_whole_value = at + len(gone) == len(old.tokens) and at <= subject_size + 1
    if is_whole_value and form is Form.SENTENCE and not _is_like_for_like(gone, come):
        return False
    # "Use pytest for tests" and "Use pytest for benchmarks" differ in what they are for.
    purpose = rf"\b(?:for|before|after|when|about) (?:the |a |an )?{re.escape(gone[0].spelling)}"
    return not re.search(purpose, old.claim.text)


def _is_like_for_like(gone: Sequence[Token], come: Sequence[Token]) -> bool:
    """Postgres competes with MySQL, and not with port 80."""
    ours, theirs = (any(token.sort in VALUE_SORTS for token in side) for side in (gone, come))
    return ours == theirs and (len(gone) == len(come) or all(token.spelling[0].isupper() for token in (*gone, *come)))


def _swap(old: _Text, new: _Text, edits: Sequence[_Edit]) -> Assessment:
    """A conflict in which some values took the place of others."""
    was = ", ".join(spelled(old.claim.text, edit.gone) for edit in edits)
    is_lasting = len(edits) == 1 and not old.is_event and not old.is_many_valued
    now = spelled(new.claim.text, edits[0].come)
    return Assessment(
        Relation.CONFLICT, is_lasting and certainty.is_replaced_value(old.claim, new.claim, was, now), was
    )


def _share_subject(old: _Text, new: _Text, match: Match) -> bool:
    """Where the subjects themselves do not tell, the texts must be the more alike the more speaks against it."""
    if match is not Match.UNKNOWN:
        return match is Match.SAME
    likeness = max(overlap(old.terms(), new.terms()), overlap(old.terms(Sort.WORD), new.terms(Sort.WORD)) - 0.05)
    if Form.ROW in (old.claim.form, new.claim.form):
        return likeness >= (0.75 if _are_both(Form.ROW, old, new) else 0.65)
    labels = terms(old.claim.subject), terms(new.claim.subject)
    tickets = old.terms(Sort.TICKET), new.terms(Sort.TICKET)
    if _are_both(Form.LABEL, old, new) and labels[0] != labels[1] and min(map(len, labels)) > 1:
        # "Open web PRs" and "Open web-admin PRs" are two lists, however alike they read.
        is_reworded = overlap(*labels) >= 0.7 and not (labels[0] < labels[1] or labels[1] < labels[0])
        return likeness >= (0.55 if is_reworded else 0.8) or bool(tickets[0] & tickets[1])
    if all(tickets) and not tickets[0] & tickets[1]:
        return likeness >= 0.75
    shared = len(old.terms() & new.terms())
    return shared >= 2 and likeness >= (0.5 if shared >= 6 else 0.6)


def _relate(old: _Text, new: _Text) -> Relation:
    """Two texts are about one thing. Compare what each has that the other lacks."""
    lost, gained = old.without(new), new.without(old)
    if _contradict(old, new, lost, gained):
        return Relation.CONFLICT
    lost_share, gained_share = len(lost.tokens) / len(old.tokens), len(gained.tokens) / len(new.tokens)
    lost_words, gained_words = lost.terms(Sort.WORD), gained.terms(Sort.WORD)
    if lost_share > 0.5 and gained_share > 0.5:
        return Relation.CONFLICT if _are_both(Form.LABEL, old, new) and not old.is_many_valued else Relation.DISTINCT
    is_short = max(len(old.tokens), len(new.tokens)) <= _SHORT_TEXT_TERMS
    if is_short and lost_words and gained_words and not (len(lost_words) == 1 and gained_share > 0.4):
        # In so few words, a name that only one side has is the point, not a turn of phrase.
        has_name = any(t.sort is Sort.WORD and not t.spelling.islower() for t in (*lost.tokens, *gained.tokens))
        return Relation.CONFLICT if has_name or gained_words & CONTRASTS else Relation.DISTINCT
    if len(gained.tokens) > len(lost.tokens) and lost_share <= 0.25 and (gained.value_sorts or gained_share >= 0.25):
        return Relation.REFINES
    if Sort.NUMBER in gained.value_sorts and lost_words and lost_share > 0.25:
        return Relation.CONFLICT
    return Relation.DISTINCT if lost_share > 0.6 and gained_share > 0.3 else Relation.DUPLICATE


def _contradict(old: _Text, new: _Text, lost: _Text, gained: _Text) -> bool:
    first, second = old.claim.text, new.claim.text
    return (
        bool(lost.value_sorts & gained.value_sorts)
        or are_opposites(lost.terms(Sort.WORD), gained.terms(Sort.WORD))
        or differences.counts_differ(old.tokens, new.tokens)
        or (len(old.tokens) <= _SENTENCE_TERMS and differences.negations_differ(first, second))
        or (not lost.tokens and not gained.tokens and differences.swaps_roles(first, second))
    )


def _are_both(form: Form, old: _Text, new: _Text) -> bool:
    return old.claim.form is new.claim.form is form
