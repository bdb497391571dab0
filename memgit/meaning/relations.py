"""How two entries relate, decided by subject and value: first whether they are about the same thing,
then whether they say the same of it.

"Staging uses port 8443" and "Staging uses port 9443" are nearly the same string and conflict. "Production
uses port 8443" is just as near, and is distinct.
"""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from enum import StrEnum
from typing import NamedTuple

from memgit.meaning.kinship import overlap
from memgit.meaning.subjects import Claim, Form, Match, match_subjects, read_claim
from memgit.meaning.tokens import VALUE_SORTS, Sort, Token, terms, tokenize
from memgit.meaning.vocabulary import (
    CONTRASTS,
    EVENT_VERBS,
    MANY_VALUED,
    SYNONYMS,
    UNITS,
    are_opposites,
)


class Relation(StrEnum):
    DUPLICATE = "duplicate"
    CONFLICT = "conflict"
    REFINES = "refines"
    DISTINCT = "distinct"


class Assessment(NamedTuple):
    """Only a certain relation may change memory unasked. `was` is the older value in a certain conflict."""

    relation: Relation
    is_certain: bool = False
    was: str = ""


_DISTINCT = Assessment(Relation.DISTINCT)
_MAX_ALIGNED_TOKENS = 400
_SHORT_VALUE_TERMS = 3
# These change what a sentence says, though they are too common to help in finding it.
_DECISIVE_FILLERS = frozenset("and or from to if must should can may might will would was were had into".split())
_SYMBOLS = re.compile(r"[<>≤≥≠%$€£✅❌✓✗☑☐?]|\[[ xX]\]|~~|(?<!\w)--?[A-Za-z]\w*|\w*[/\\][\w/\\.-]*")


def compare(older: str, newer: str) -> Relation:
    """Say whether `newer` repeats `older`, contradicts it, adds to it, or is about something else."""
    return assess(older, newer).relation


def assess(older: str, newer: str) -> Assessment:
    first, second = read_claim(older), read_claim(newer)
    old, new = _content(first.text), _content(second.text)
    if not old or not new:
        return Assessment(Relation.DUPLICATE, True) if first.text == second.text else _DISTINCT
    if _keys(old) == _keys(new):
        return _assess_twins(first, second)
    match = match_subjects(older, newer)
    if match is Match.OTHER_KEY:
        return _DISTINCT
    if aligned := _assess_aligned(first, second, old, new):
        return aligned
    if not _share_subject(first, second, match):
        return _DISTINCT
    return Assessment(_relate(first, second, old, new))


def _content(text: str) -> list[Token]:
    tokens = (token for token in tokenize(text) if token.sort is not Sort.FILLER)
    return [token._replace(term=SYNONYMS.get(token.term, token.term)) for token in tokens]


def _key(token: Token) -> str:
    return token.term if token.sort is Sort.DATE else token.term + token.detail


def _keys(tokens: Sequence[Token]) -> list[str]:
    return [_key(token) for token in tokens]


def _assess_twins(first: Claim, second: Claim) -> Assessment:
    """The same words and values in the same order. Only the small print can still differ."""
    old, new = tokenize(first.text), tokenize(second.text)
    dates = zip(*([t.detail for t in side if t.sort is Sort.DATE] for side in (old, new)), strict=True)
    if any(ours and theirs and ours != theirs for ours, theirs in dates):
        is_series = first.form is Form.ROW or _is_event(old)
        return _DISTINCT if is_series else Assessment(Relation.CONFLICT)
    ours, theirs = ([t.term for t in side if t.sort is Sort.FILLER] for side in (old, new))
    for pair in (("on", "off"), ("from", "to"), ("and", "or")):
        left, right = ([term for term in side if term in pair] for side in (ours, theirs))
        if left != right and len(left) == len(right):
            return Assessment(Relation.CONFLICT)
    symbols = [_SYMBOLS.findall(claim.text) for claim in (first, second)]
    if symbols[0] != symbols[1] and all(symbols):
        return Assessment(Relation.CONFLICT)
    decisive = [
        [term for term in side if term in _DECISIVE_FILLERS or term in ("he", "she", "i", "my", "your")]
        for side in (ours, theirs)
    ]
    return Assessment(Relation.DUPLICATE, decisive[0] == decisive[1] and symbols[0] == symbols[1])


def _assess_aligned(first: Claim, second: Claim, old: Sequence[Token], new: Sequence[Token]) -> Assessment | None:
    """Judge two texts that are one sentence with a few things swapped or added. Return None for others."""
    if max(len(old), len(new)) > _MAX_ALIGNED_TOKENS:
        return None
    codes = SequenceMatcher(None, _keys(old), _keys(new), autojunk=False).get_opcodes()
    edits = [(i, old[i:j], new[k:m]) for tag, i, j, k, m in codes if tag != "equal"]
    changed = [token for _, gone, come in edits for token in (*gone, *come)]
    if len(edits) == len(codes):
        return None
    subject = len(_content(first.subject))
    is_same_subject = first.form is not Form.NONE and terms(first.subject) == terms(second.subject)
    is_lasting = not _is_event(old) and not _is_many_valued(first)
    if all(token.sort is Sort.NEGATION for token in changed):
        is_flipped = len(changed) % 2 == 1
        return Assessment(Relation.CONFLICT, is_flipped and not _is_event(old), first.text if is_flipped else "")
    if not any(gone for _, gone, _ in edits):
        return _assess_addition(first, second, old, edits, is_same_subject)
    if not all(gone and come for _, gone, come in edits):
        return None
    was = ", ".join(_spelled(first.text, gone) for _, gone, _ in edits)
    if all(token.sort in VALUE_SORTS or token.term in UNITS for token in changed):
        sorts = {token.sort for token in changed}
        if Sort.TICKET in sorts or (_is_event(old) and sorts & {Sort.DATE, Sort.TIME}):
            # Another ticket or another day is another event, unless a label says that one list is meant.
            return None if first.form in (Form.LABEL, Form.ROW) or len(old) > 12 else _DISTINCT
        is_named = is_same_subject or (first.form is Form.NONE and edits[0][0] >= 2)
        # In "Port 80 redirects to 443", or with two values changed, the first value may be the subject.
        return Assessment(
            Relation.CONFLICT, is_named and is_lasting and len(edits) == 1 and _ends_claim(old, edits[0]), was
        )
    if len(edits) > 1 or max(len(edits[0][1]), len(edits[0][2])) > _SHORT_VALUE_TERMS:
        return None
    ((at, gone, come),) = edits
    if are_opposites([token.term for token in gone], [token.term for token in come]):
        return Assessment(Relation.CONFLICT, at > 0 and at + len(gone) == len(old), was)
    if at < max(subject, 1) or _is_many_valued(first) or (_is_event(old) and first.form is not Form.LABEL):
        return _DISTINCT
    is_whole_value = at + len(gone) == len(old) and at <= subject + 1
    if is_whole_value and first.form is Form.SENTENCE and not _is_like_for_like(gone, come):
        return _DISTINCT
    # "Use pytest for tests" and "Use pytest for benchmarks" differ in what they are for, not in the value.
    if re.search(rf"\b(?:for|before|after|when|about) (?:the |a |an )?{re.escape(gone[0].spelling)}", first.text):
        return _DISTINCT
    is_setting = first.form is Form.LABEL and is_same_subject and at == subject and is_whole_value
    return Assessment(Relation.CONFLICT, is_setting and len(gone) == len(come) == 1, was)


def _assess_addition(
    first: Claim,
    second: Claim,
    old: Sequence[Token],
    edits: Sequence[tuple[int, Sequence[Token], Sequence[Token]]],
    is_same_subject: bool,
) -> Assessment | None:
    """The newer text has all of the older one, in order, and more."""
    added = [token for _, _, come in edits for token in come]
    is_appended = len(edits) == 1 and edits[0][0] == len(old)
    if not is_appended and _negations(second.text, first.text) != _negations(first.text, second.text):
        return Assessment(Relation.CONFLICT)
    if any(token.term in CONTRASTS or are_opposites([t.term for t in old], [token.term]) for token in added):
        return Assessment(Relation.CONFLICT if len(old) <= 6 and not is_appended else Relation.REFINES)
    if len(old) < 2 or (
        not is_appended
        and (len(added) > 2 * len(old) or (first.form is second.form is Form.LABEL and not is_same_subject))
    ):
        return None
    if len(added) * 6 < len(old) and not any(token.sort in VALUE_SORTS for token in added):
        return Assessment(Relation.DUPLICATE)
    # Replacing the older text is safe only if the newer one opens with it word for word.
    stem = first.text.rstrip(" .|").casefold()
    keeps_all = (
        len(old) >= 3 and re.match(rf"{re.escape(stem)}(?:[.,;:]?\s|[，；。])", second.text.casefold()) is not None
    )
    return Assessment(Relation.REFINES, keeps_all and not any(token.sort is Sort.NEGATION for token in added))


def _share_subject(first: Claim, second: Claim, match: Match) -> bool:
    ours, theirs = (frozenset(t.term for t in _content(claim.text)) for claim in (first, second))
    words = [frozenset(t.term for t in _content(claim.text) if t.sort is Sort.WORD) for claim in (first, second)]
    likeness = max(overlap(ours, theirs), overlap(*words) - 0.05)
    if match is Match.SAME:
        return True
    if match is Match.OTHER:
        return False
    subjects = terms(first.subject), terms(second.subject)
    if first.form is second.form is Form.ROW:
        return likeness >= 0.75
    if Form.ROW in (first.form, second.form):
        return likeness >= 0.65
    if first.form is second.form is Form.LABEL and subjects[0] != subjects[1] and min(map(len, subjects)) > 1:
        # "Open web PRs" and "Open web-admin PRs" are two lists, however alike they read.
        return likeness >= 0.8 or bool(_tickets(first) & _tickets(second))
    if _tickets(first) and _tickets(second) and not _tickets(first) & _tickets(second):
        return likeness >= 0.75
    shared = len(ours & theirs)
    return shared >= 2 and likeness >= (0.5 if shared >= 6 else 0.6)


def _relate(first: Claim, second: Claim, old: Sequence[Token], new: Sequence[Token]) -> Relation:
    """Two texts are about one thing. Compare what each has that the other lacks."""
    only_old = [token for token in old if _key(token) not in _keys(new)] if len(old) < 2000 else []
    only_new = [token for token in new if _key(token) not in _keys(old)] if len(new) < 2000 else list(new)
    words_old, words_new = ({t.term for t in side if t.sort is Sort.WORD} for side in (only_old, only_new))
    values_old, values_new = ({t.sort for t in side if t.sort in VALUE_SORTS} for side in (only_old, only_new))
    if values_old & values_new or are_opposites(words_old, words_new) or _counts_differ(old, new):
        return Relation.CONFLICT
    if _negations(first.text, second.text) != _negations(second.text, first.text) and len(old) <= 15:
        return Relation.CONFLICT
    if not only_old and not only_new:
        return Relation.CONFLICT if _swaps_roles(first.text, second.text) else Relation.DUPLICATE
    lost, gained = len(only_old) / len(old), len(only_new) / len(new)
    if lost > 0.5 and gained > 0.5:
        return (
            Relation.CONFLICT
            if first.form is second.form is Form.LABEL and not _is_many_valued(first)
            else Relation.DISTINCT
        )
    if words_old and words_new and max(len(old), len(new)) <= 8 and not (len(words_old) == 1 and gained > 0.4):
        # In so few words, a name that only one side has is the point, not a turn of phrase.
        names = [t for t in (*only_old, *only_new) if t.sort is Sort.WORD and not t.spelling.islower()]
        return Relation.CONFLICT if names or words_new & CONTRASTS else Relation.DISTINCT
    if only_new and lost <= 0.25 and (values_new or gained >= 0.25) and len(only_new) > len(only_old):
        return Relation.REFINES
    if Sort.NUMBER in values_new and words_old and lost > 0.25:
        return Relation.CONFLICT
    return Relation.DISTINCT if only_new and lost > 0.6 else Relation.DUPLICATE


def _negations(text: str, other: str) -> set[str]:
    """Return the words of `other` that `text` negates: each follows a "not" closely in the same clause."""
    negated: set[str] = set()
    for clause in re.split(r"[,;.:()—，。；]", text):
        tokens = _content(clause)
        for at, token in enumerate(tokens):
            if token.sort is Sort.NEGATION:
                negated.update(following.term for following in tokens[at + 1 : at + 2] or tokens[at - 1 : at])
    return negated & {token.term for token in _content(other)}


def _counts_differ(old: Sequence[Token], new: Sequence[Token]) -> bool:
    """Catch a small number that changed in place, though both values occur elsewhere in the texts."""

    def in_context(tokens: Sequence[Token]) -> dict[tuple[str, str], set[str]]:
        found: dict[tuple[str, str], set[str]] = {}
        for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
            if token.sort is Sort.NUMBER:
                found.setdefault((before.term, after.term), set()).add(token.term)
        return found

    ours, theirs = in_context(old), in_context(new)
    return any(context in theirs and not values & theirs[context] for context, values in ours.items())


def _swaps_roles(first: str, second: str) -> bool:
    """The same words in another order repeat a claim, except around "over", "before" and their like."""
    pivot = re.compile(r"\b(?:over|than|before|after|instead of|not|to|then|depends on|calls|replaces)\b|→|->")
    ours, theirs = pivot.split(first, 1), pivot.split(second, 1)
    return len(ours) == len(theirs) == 2 and bool(
        terms(ours[0]) & terms(theirs[1]) and terms(ours[1]) & terms(theirs[0])
    )


def _tickets(claim: Claim) -> set[str]:
    return {token.term for token in tokenize(claim.text) if token.sort is Sort.TICKET}


def _is_event(tokens: Sequence[Token]) -> bool:
    """Whether the text reports something that happened, which a later report does not contradict."""
    return any(token.spelling.lower() in EVENT_VERBS for token in tokens[:4])


def _is_many_valued(claim: Claim) -> bool:
    head = (
        [*_content(claim.subject)[-1:], *_content(claim.value)[:1]]
        if claim.form is not Form.NONE
        else _content(claim.text)[:1]
    )
    is_plural_label = claim.form is Form.LABEL and len(head) > 1 and re.search(r"[^su]s$", head[0].spelling) is not None
    has_verb = any(token.term in MANY_VALUED for token in head)
    return has_verb or (is_plural_label and head[1].sort is Sort.WORD)


def _is_like_for_like(gone: Sequence[Token], come: Sequence[Token]) -> bool:
    """ "uses Postgres" and "uses MySQL" compete. "uses Postgres" and "uses port 80" do not."""
    has_value = [any(token.sort in VALUE_SORTS for token in side) for side in (gone, come)]
    return has_value[0] == has_value[1] and (
        len(gone) == len(come) or all(t.spelling[0].isupper() for t in (*gone, *come))
    )


def _ends_claim(old: Sequence[Token], edit: tuple[int, Sequence[Token], Sequence[Token]]) -> bool:
    """Whether the changed value is the text's only number, or its last thing but for a unit."""
    at, gone, _ = edit
    others = [token for token in (*old[:at], *old[at + len(gone) :]) if token.sort in VALUE_SORTS]
    return not others or len(old) - at - len(gone) <= 1


def _spelled(text: str, tokens: Sequence[Token]) -> str:
    """Return the stretch of `text` that `tokens` came from, with a unit that is attached to it."""
    pattern = r"\W{0,3}(?:\w+ ){0,2}?".join(re.escape(token.spelling) for token in tokens)
    match = re.search(rf"(?<![\d.]){pattern}(?:%|[A-Za-z]{{1,3}}\b)?", text)
    return match[0] if match else " ".join(token.spelling for token in tokens)
