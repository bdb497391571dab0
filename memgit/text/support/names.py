"""Whether a line has a claim's sentence with another name in it: "lives in Munich" for "lives in Berlin".

Any two words can differ, so only a name counts, or the value of a setting, and only where there is room for one.

A nickname that starts differently, as Bob does for Robert, is taken for another name.
"""

from collections.abc import Sequence

from memgit.patterns import lazy_pattern
from memgit.text.subjects import bare_text
from memgit.text.support.hedges import UNSETTLED
from memgit.text.support.lines import plain_terms
from memgit.text.tokens import Sort, tokenize
from memgit.text.vocabulary import LASTING_SETTINGS, MANY_VALUED, RECURRING, SETTINGS, STATE_SIDES

_REPORTING = lazy_pattern(
    r"(?i)^(?:(?:checked|verified|looked at|asked) [^:.]{1,40}:"
    r"|(?:learned|found|noticed|confirmed|turns out)(?: that|:)"
    r"|(?:turns out|\w+ (?:said|says|confirmed|mentioned|told me))(?: that)?) "
)
# In "Dana said she lives in Porto", the speaker is the subject.
_SPEAKS_OF_SELF = lazy_pattern(r"(?i)\b(?:said|says|confirmed|mentioned|told me)(?: that)? (?:he|she|they) ")
_SENTENCE_END = lazy_pattern(r"[.;!,](?:\s|$)|\s[(—–]|\s(?:because|since)\s")
_IDLE_WORDS = ("now", "currently", "still")
_MARKUP = '*_`"“”'

# What comes before a name that there is one of, and after one.
_BEFORE_NAME = lazy_pattern(
    r"(?i).*\b(?:(?:is|are) (?:named|called)|uses|(?:lives?|based|located|stored|kept|hosted|runs?|works?|is|are) "
    r"(?:in|at|on)|(?:go|goes) to)"
)
_AFTER_NAME = lazy_pattern(r"(?:owns|leads|manages|maintains|is the)\b")
_ENDS_SUBJECT = lazy_pattern(r"(?P<subject>.*?)(?:(?P<label>:)| is)")
_LITERAL = lazy_pattern(r"[A-Za-z][/.@_][A-Za-z]|^~?/[A-Za-z]|[a-z]-[a-z]+-\d")
_CHOSEN = ("default", "preferred", "favourite", "favorite", "primary")
_MAX_NAME_WORDS = 3
# Names that start alike for this long may be one, as "Mike" and "Michael" are.
_SHARED_OPENING_CHARS = 2


def without_reporting(line: str) -> str:
    """Drop the words that tell only how something was learned, as "Checked the config:" does."""
    return _REPORTING.sub("", _SPEAKS_OF_SELF.sub("", bare_text(line)))


def names_another(line: str, claim: str, lines: Sequence[str]) -> bool:
    """Whether `line` has another name in the place of the claim's, which none of the `lines` has."""
    if plain_terms(claim).isdisjoint(plain_terms(line)) or UNSETTLED.search(line):
        return False
    ours = _words(claim.removesuffix("."))
    for sentence in _SENTENCE_END.split(without_reporting(line)):
        name = _replaced_name(ours, _words(sentence))
        if name and not any(plain_terms(name) <= plain_terms(other) for other in lines):
            return True
    return False


def _words(sentence: str) -> list[str]:
    words = [word.strip(_MARKUP).replace("**", "") for word in sentence.split()]
    if words and words[0].lower() == "the":
        del words[0]
    return [word for word in words if word and word.lower() not in _IDLE_WORDS]


def _replaced_name(ours: Sequence[str], theirs: Sequence[str]) -> str | None:
    """Return our name, if the sentences differ only in that."""
    start = _count_equal(ours, theirs)
    tail = _count_equal(ours[start:][::-1], theirs[start:][::-1])
    name, rival = ours[start : len(ours) - tail], theirs[start : len(theirs) - tail]
    if not all(0 < len(words) <= _MAX_NAME_WORDS for words in (name, rival)) or _may_be_one(name, rival):
        return None
    before, after = " ".join(ours[:start]), " ".join(ours[len(ours) - tail :])
    if any(token.sort is Sort.NEGATION for token in tokenize(" ".join([*ours, *rival]))):
        return None
    if all(map(_is_name, (*name, *rival))):
        is_replaced = _has_room_for_one(before, after)
    else:
        is_replaced = not after and _is_setting(before) and _is_choice(name) and _is_choice(rival)
    return " ".join(name) if is_replaced else None


def _count_equal(ours: Sequence[str], theirs: Sequence[str]) -> int:
    count = 0
    for our_word, their_word in zip(ours, theirs, strict=False):
        if _spelling(our_word) != _spelling(their_word):
            break
        count += 1
    return count


def _spelling(word: str) -> frozenset[str] | str:
    return plain_terms(word) or word.lower()


def _is_name(word: str) -> bool:
    """Numbers and days have a comparison of their own."""
    if _LITERAL.search(word):
        return True
    tokens = tokenize(word)
    return word != word.lower() and bool(tokens) and tokens[0].sort is Sort.WORD and tokens[0].term not in STATE_SIDES


def _is_choice(words: Sequence[str]) -> bool:
    """Match the "main" of "the default branch is main", and not the "protected"."""
    word = words[0]
    return len(words) == 1 and _is_name(word.title()) and not word.endswith(("ed", "ing"))


def _may_be_one(name: Sequence[str], rival: Sequence[str]) -> bool:
    """Whether one may be short for the other, as "NYC" is for "New York", or a part of it."""
    shorter, longer = sorted((" ".join(name).lower(), " ".join(rival).lower()), key=len)
    if plain_terms(shorter) <= plain_terms(longer) or plain_terms(longer) <= plain_terms(shorter):
        return True
    if _LITERAL.search(shorter) or _LITERAL.search(longer):
        # A name may describe a path or an address, as "CET" does "Europe/Berlin".
        return not (_LITERAL.search(shorter) and _LITERAL.search(longer))
    initials = "".join(word[0] for word in longer.split())
    if len(initials) > 1 and shorter.startswith(initials[:2]):
        return True
    letters = iter(longer)
    is_contraction = shorter[0] == longer[0] and all(letter in letters for letter in shorter)
    return is_contraction or longer.startswith(shorter[:_SHARED_OPENING_CHARS])


def _has_room_for_one(before: str, after: str) -> bool:
    if not before:
        return bool(_AFTER_NAME.match(after))
    if " a " in f" {before.lower()} ":
        return False
    if _BEFORE_NAME.fullmatch(before):
        return True
    opening = _ENDS_SUBJECT.fullmatch(before)
    if opening is None:
        return False
    subject = opening["subject"]
    last = plain_terms(subject.rpartition(" ")[2])
    # "Dana is German" and "Dana is CTO" both hold, as do two lines under "Hobby:".
    return bool(last & SETTINGS) or (len(plain_terms(subject)) > 1 and last.isdisjoint(MANY_VALUED | RECURRING))


def _is_setting(before: str) -> bool:
    opening = _ENDS_SUBJECT.fullmatch(before)
    if opening is None:
        return False
    words = opening["subject"].split() or [""]
    if any(word.lower() in _CHOSEN for word in words):
        return True
    return bool(opening["label"] and plain_terms(words[-1]) & LASTING_SETTINGS)
