"""What a rewording changed, and what that means for another text that said the same in its own words."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from memgit.patterns import lazy_pattern
from memgit.text.differences import swaps_roles
from memgit.text.subjects import FORMER_VALUE
from memgit.text.tokens import Sort, has_sort, terms, tokenize
from memgit.text.word_diff import UNSPACED

# "v1.2" and "build-7.md" are one word each, but the port in "host:8443" is its own.
_WORD = lazy_pattern(rf"[^\W{UNSPACED}]+(?:[-.,'’][^\W{UNSPACED}]+)*|[{UNSPACED}]")
_SENTENCE_END = lazy_pattern(r"[.!?]\s|[。\n]")
_CLAUSE_END = lazy_pattern(r"[.!?;,]\s|\s[—–·|-]\s|[。；，]|\n\s*[-*+] ")
# A link or a tag names something else, and keeps its spelling.
_REFERENCE = lazy_pattern(r"\[\[[^\]]*\]\]|\]\([^)]*\)|\[source:[^\]]*\]")
# A clause with one of these tells of another time, or sets the value against another.
_OF_THE_PAST = lazy_pattern(
    r"(?i)\b(?:was|were|had|formerly|previously|originally|until|old|used to|instead of|(?:moved|changed) from)\b"
    r"|\b\d{4}-\d\d-\d\d\b|~~"
)
# These only join a subject to its value, so one may take another's place.
_JOINING = frozenset("the a an now currently is are on at to uses runs listens lives serves".split())
_JOINING_TERMS = terms(" ".join(_JOINING))
# So does "is called". Anywhere else, "call" and "name" tell one thing from another.
_NAMING = lazy_pattern(r"(?i)\b(?:is|are)\s+(?:(?:now|currently)\s+)?(?:called|named)\b")
_MAX_SWAPPED_WORDS = 3
_MAX_WORDS_AFTER_TENSE = 3
# A shorter value, as the 3 of "3 retries", is the same one only beside the same word.
_MIN_TELLING_CHARS = 3
# A clause rests on a text that has this many of its terms.
_MIN_RESTING_SHARE = 0.6
_MIN_RESTING_TERMS = 2


class Swap(NamedTuple):
    """A few words that gave way to others, and that the new text has nowhere."""

    old: str
    new: str
    neighbours: frozenset[str]
    """The terms of the words on either side."""
    clause: str
    """Of the old text."""
    is_plain: bool
    """Whether all else in its sentence says what it said."""

    @property
    def is_value(self) -> bool:
        return _is_value(self.old)


class Revision:
    """`new` is empty for a text that was removed."""

    def __init__(self, old: str, new: str) -> None:
        self.old = old
        self.new = FORMER_VALUE.sub("", new) if not FORMER_VALUE.search(old) else new

    @cached_property
    def swaps(self) -> list[Swap]:
        old_words = list(_WORD.finditer(self.old))
        new_words = list(_WORD.finditer(self.new))
        pairs = list(_replaced_runs(old_words, new_words))
        swapped = {word for old, new in pairs for word in _folded(old_words[old] + new_words[new])}
        are_values = all(_is_value(_stretch(self.old, old_words[old])) for old, _ in pairs)

        swaps = []
        for old, new in pairs:
            old_text = _stretch(self.old, old_words[old])
            if _find(self.new, old_text):
                continue
            old_start, new_start = old_words[old][0].start(), new_words[new][0].start()
            said = words_of(_around(self.old, old_start, _SENTENCE_END))
            says = words_of(_around(self.new, new_start, _SENTENCE_END))
            is_plain = (are_values or len(pairs) == 1) and said ^ says <= swapped | _JOINING
            neighbours = _neighbours(self.old, old_start, old_start + len(old_text))
            clause = _around(self.old, old_start, _CLAUSE_END)
            swaps.append(Swap(old_text, _stretch(self.new, new_words[new]), neighbours, clause, is_plain))
        return swaps

    def find_old_words(self, text: str) -> list[tuple[Swap, re.Match[str]]]:
        """Return where `text` has, as if it still held, what a swap took away. The last comes first."""
        found: dict[int, tuple[Swap, re.Match[str]]] = {}
        for swap in self.swaps:
            for match in _find(text, swap.old):
                clause = _around(text, match.start(), _CLAUSE_END)
                is_telling = swap.is_value and len(swap.old) >= _MIN_TELLING_CHARS
                is_same_thing = is_telling or swap.neighbours & _neighbours(text, *match.span())
                is_history = _is_former(clause, swap.old) and not _is_former(swap.clause, swap.old)
                if is_same_thing and not is_history and not _find(clause, swap.new):
                    found.setdefault(match.start(), (swap, match))
        return [found[start] for start in sorted(found, reverse=True)]

    def applied_to(self, text: str) -> str:
        """Return `text` with the new words in place of the old, whether or not that is certainly right."""
        for swap, match in self.find_old_words(text):
            text = text[: match.start()] + swap.new + text[match.end() :]
        return text

    def surely_applies_to(self, text: str, *, known: str, known_of_text: str | None = None) -> bool:
        """Whether each clause of `text` that has old words certainly speaks of what was reworded.

        It does if it says nothing but what the old text and `known` do. With `known_of_text`, it also does if
        the reworded clause says nothing but what that and `text` do.
        """
        found = self.find_old_words(text)
        for swap, match in found:
            rivals = [other for other in self.swaps if other.old == swap.old and other.new != swap.new]
            if not swap.is_plain or rivals or len(_find(text, swap.old)) > 1:
                return False
            clause = _around(text, match.start(), _CLAUSE_END)
            if _are_opposed(clause, swap.clause) or _OF_THE_PAST.search(clause):
                return False
            # A common word turns up anywhere, and a scrap of a clause around it says no more than any text does.
            is_scrap = not swap.is_value and len(_own_terms(clause) - _own_terms(swap.old)) < _MIN_RESTING_TERMS
            is_copy = _own_terms(clause) == _own_terms(swap.clause)
            is_summary = (is_copy or not is_scrap) and _says_no_more(clause, f"{self.old} {known}")
            is_detail = known_of_text is not None and _says_no_more(swap.clause, f"{text} {known_of_text}")
            if not is_summary and not is_detail:
                return False
        return bool(found)

    def finds_old_words_borne_out(self, text: str, *, by: str) -> bool:
        """Whether a clause of `text` that has old words says nothing but what `by` does."""
        clauses = [_around(text, match.start(), _CLAUSE_END) for _, match in self.find_old_words(text)]
        return any(_says_no_more(clause, by) for clause in clauses)

    def reverses(self, text: str) -> bool:
        """Whether a clause of `text` agrees with the old text, on a point that the new one turns round."""
        for old, new in self._reversals:
            for clause in split_clauses(text):
                is_about_it = _rests_on(clause, old) or _rests_on(old, clause)
                if is_about_it and _are_opposed(clause, new) and not _are_opposed(clause, old):
                    return True
        return False

    @cached_property
    def _reversals(self) -> list[tuple[str, str]]:
        """Each old clause that is gone, with a new one that says the opposite."""
        old, new = split_clauses(self.old), split_clauses(self.new)
        gone = [clause for clause in old if clause not in new]
        come = [clause for clause in new if clause not in old]
        return [(was, now) for was in gone for now in come if _rests_on(was, now) and _are_opposed(was, now)]

    def strands(self, summary: str, remaining: Sequence[str]) -> bool:
        """Whether a clause of `summary` rested on the old text, and none of the `remaining` bears it out as well."""
        for clause in split_clauses(summary):
            own = _own_terms(clause)
            shared = own & terms(self.old)
            values = [word for word in words_of(clause) & words_of(self.old) if _is_value(word)]
            telling = [value for value in values if len(value) >= _MIN_TELLING_CHARS]
            if any(not _find(" ".join(remaining), value) and not _is_former(clause, value) for value in telling):
                return True
            if _rests_on(clause, self.old) and all(len(own & terms(text)) < len(shared) for text in remaining):
                return True
        return False


def split_clauses(text: str) -> list[str]:
    return _CLAUSE_END.split(text)


def without_references(text: str) -> str:
    return _REFERENCE.sub(" ", text)


def _replaced_runs(old: Sequence[re.Match[str]], new: Sequence[re.Match[str]]) -> Iterator[tuple[slice, slice]]:
    """Yield the places of the old and new words of each short replacement. Of a longer one, only its one value."""
    old_words, new_words = _folded(old), _folded(new)
    for tag, old_start, old_stop, new_start, new_stop in SequenceMatcher(None, old_words, new_words).get_opcodes():
        if tag != "replace":
            continue
        gone = [index for index in range(old_start, old_stop) if old_words[index] not in _JOINING]
        come = [index for index in range(new_start, new_stop) if new_words[index] not in _JOINING]
        values_gone = [index for index in gone if _is_value(old_words[index])]
        values_come = [index for index in come if _is_value(new_words[index])]
        if len(values_gone) == len(values_come) == 1:
            gone, come = values_gone, values_come
        if gone and len(gone) == len(come) <= _MAX_SWAPPED_WORDS:
            yield slice(gone[0], gone[-1] + 1), slice(come[0], come[-1] + 1)


def _folded(words: Sequence[re.Match[str]]) -> list[str]:
    return [word[0].casefold() for word in words]


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _stretch(text: str, words: Sequence[re.Match[str]]) -> str:
    return text[words[0].start() : words[-1].end()]


def _is_value(words: str) -> bool:
    return any(map(str.isdigit, words))


def _find(text: str, words: str) -> list[re.Match[str]]:
    """Find whole words in any case and however they are wrapped, but not inside a link or a tag."""
    pattern = re.compile(r"\s+".join(map(re.escape, words.split())), re.IGNORECASE)
    matches = list(pattern.finditer(text))
    if not matches:
        return []
    starts, ends = zip(*(word.span() for word in _WORD.finditer(text)), strict=True)
    references = [range(*reference.span()) for reference in _REFERENCE.finditer(text)]
    whole = [match for match in matches if match.start() in starts and match.end() in ends]
    return [match for match in whole if not any(match.start() in reference for reference in references)]


def _around(text: str, position: int, boundary: re.Pattern[str]) -> str:
    """Return the stretch between two boundaries that holds `position`."""
    start = 0
    for end in boundary.finditer(text):
        if end.start() > position:
            return text[start : end.start()]
        start = end.end()
    return text[start:]


def _neighbours(text: str, start: int, end: int) -> frozenset[str]:
    """Return the terms of the nearest word on each side that has any."""
    words_before, words_after = (_WORD.findall(_NAMING.sub("is", side)) for side in (text[:start], text[end:]))
    before = next(filter(None, map(_own_terms, reversed(words_before))), frozenset[str]())
    after = next(filter(None, map(_own_terms, words_after)), frozenset[str]())
    return before | after


def _own_terms(text: str) -> frozenset[str]:
    return terms(_NAMING.sub("is", without_references(text))) - _JOINING_TERMS


def _is_former(clause: str, words: str) -> bool:
    """Whether a clause gives these words as what held once, as in "it was on port 80"."""
    before, _, _ = clause.casefold().partition(words.casefold())
    return bool(_OF_THE_PAST.search(" ".join(before.split()[-_MAX_WORDS_AFTER_TENSE:])))


def _are_opposed(first: str, second: str) -> bool:
    """Of two clauses on one point: whether just one denies it, or they rank two things differently."""
    first_denies, second_denies = (has_sort(tokenize(clause), Sort.NEGATION) for clause in (first, second))
    return first_denies != second_denies or swaps_roles(first, second)


def _says_no_more(clause: str, text: str) -> bool:
    return _own_terms(clause) <= terms(text)


def _rests_on(clause: str, text: str) -> bool:
    own = _own_terms(clause)
    return len(own & terms(text)) >= max(_MIN_RESTING_TERMS, _MIN_RESTING_SHARE * len(own))
