"""What an update takes from an entry without putting anything in its place."""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

from memgit.formats.entries import read_stamp
from memgit.patterns import lazy_pattern
from memgit.text.cautions import Caution, Force, find_cautions, is_about
from memgit.text.tokens import Sort, has_sort, is_value_or_date, term_list, terms, tokenize

_FACT_END = lazy_pattern(r"[.,;:](?:\s|$)|[。，；、()（）|\n]|\s(?:[—–+·/-]|and|but)\s")
_WORD = lazy_pattern(r"[^\s,;:()|*]+")
_LIFTED = lazy_pattern(r"(?i)\b(?:no longer|any ?more|lifted|safe|allowed|permitted|can now|may now|fixed)\b|不再|解除")


def find_dropped(old: str, new: str) -> list[str]:
    """Return the facts of `old` that `new` neither keeps nor gives another value for."""
    old = read_stamp(old).body
    facts = list(_dropped_facts(old, new))
    in_those = terms(" ".join(facts))
    return facts + [words for words in _deleted_words(old, new) if terms(words).isdisjoint(in_those)]


def _dropped_facts(old: str, new: str) -> Iterator[str]:
    """Yield the phrases whose subject is gone, however much else has changed."""
    kept = Counter(term_list(new))
    for fact in _FACT_END.split(old):
        own = terms(fact)
        tickets = {term for term in own if term.startswith("#")}
        names = {term for term in own if not is_value_or_date(term)}
        values = own - names - tickets
        # In "high: 90, now 5% below the high", the one "high" that is left can keep only one of the two figures.
        is_renewed = bool(values) and values.isdisjoint(kept)
        found = {name for name in names if (kept[name] > 0 if is_renewed else name in kept)}
        kept.subtract(found)
        # One word alone, such as "open" or "new", is a state that the update has changed.
        is_lost = 2 * len(found) < len(names) and len(own) > 1
        if is_lost or not tickets.issubset(kept):
            yield fact.strip("*_ ")


def _deleted_words(old: str, new: str) -> Iterator[str]:
    """Yield the stretches that are simply gone, as "in Frankfurt" or a "not" may be from the middle of a phrase."""
    old_words, new_words = ([word.rstrip(".") for word in _WORD.findall(text)] for text in (old, new))
    for op, start, stop, first, last in SequenceMatcher(None, old_words, new_words, autojunk=False).get_opcodes():
        gone = " ".join(old_words[start:stop])
        lost = terms(gone) - terms(new)
        is_replaced = op == "replace" and len(lost) <= 2 * (last - first)
        drops_denial = has_sort(tokenize(gone), Sort.NEGATION) and not has_sort(tokenize(new), Sort.NEGATION)
        if op != "equal" and (drops_denial or (lost and not is_replaced)):
            yield gone


def find_unlifted_warning(old: str, new: str, log_line: str) -> Caution | None:
    """Return a warning that `old` has and `new` lacks, unless `log_line` says that it no longer applies."""
    kept = [terms(caution.phrase) for caution in find_cautions(new) if caution.force is Force.WARNING]
    for caution in find_cautions(old):
        subject = terms(caution.phrase)
        is_kept = any(subject & other or not subject for other in kept)
        is_lifted = is_about(log_line, caution) and _LIFTED.search(log_line)
        if caution.force is Force.WARNING and not is_kept and not is_lifted:
            return caution
    return None
