"""Telling a line that stands in for text which its writer left out, as "(the rest as before)" does.

Such a line says nothing of its own. So it is known by its cue words together with the lack of other words:
"Other entries unchanged" is one, and "Other ports are unchanged behind the firewall" is a fact.
"""

import re
from collections.abc import Collection
from enum import IntEnum

from memgit.patterns import lazy_pattern

_MAX_CHARS = 240
_MAX_OWN_WORDS_IN_ASIDE = 4
_MAX_CHARS_WITHOUT_SPACES = 30


class Likeness(IntEnum):
    """How far its words alone make a line a placeholder."""

    NONE = 0
    POSSIBLE = 1
    """A bare ellipsis, or half of the phrase: "(snip)", "12 more entries"."""
    CLEAR = 2
    """It names other text, and says that this is as it was or is left out."""


# Words for the text that is meant, in English and then in other languages that are written with spaces.
_OTHER_TEXT = frozenset(
    """
    rest remaining remainder other others else everything existing previous previously prior earlier older old
    original more above below following further additional subsequent preceding
    resto restante restantes demás demais anteriores otras otros outras outros reste autres précédentes
    übrige übrigen restliche restlichen weitere bisherige altre altri rimanenti overige остальное остальные прочие
    """.split()
)
# Words that say it is as it was, or is not written out.
_LEFT_OUT = frozenset(
    """
    unchanged unmodified untouched unaltered unaffected unedited same identical intact verbatim as-is no-change
    ditto omitted omitting elided truncated snip snipped abbreviated abridged brevity not-shown etc so-on
    igual iguales iguais omitido omitidos omitidas inalterado inalterados inalteradas antes cambios alterações
    inchangé inchangés inchangées omis avant unverändert zuvor bisher gehabt gekürzt invariato invariate
    ongewijzigd изменений прежнему опущено
    """.split()
)
# These can say so too, but are as common in facts and orders: "Keep the existing tests".
_PERHAPS_LEFT_OUT = frozenset(
    """
    before kept keep retained retain preserved preserve remain remains stay stays continue continues continued
    carried omit skipped collapsed here follow follows
    """.split()
)
# Words that add no fact to those.
_NEUTRAL = frozenset(
    """
    a an the of as is are was were be been it its this that these those they them all any and or for from to in on
    at by with than has have had will should go goes see left just exactly still also too over not there what
    entry entries item items line lines row rows bullet bullets note notes fact facts lesson lessons memory
    memories section sections content contents text file document list table data version stuff things part
    space length insert place current last many several
    de del des du la las le les el los o os da das do dos der die und wie sin sem como comme il di
    entradas entrées einträge voci notas archivo arquivo fichier datei bleibt bleiben без по записи
    """.split()
)
# These say that the text was meant to go.
_REMOVED = lazy_pattern(r"\b(?:moved|archived?|pruned|removed|deleted|dropped|rotated|merged|consolidated|expired)\b")
_PHRASES = (
    (lazy_pattern(r"\b(?:\w+ed )?(?:for brevity|for length|to save space)\b"), "brevity"),
    (lazy_pattern(r"\bas (?:before|is|it is|it was|they are|they were|was|above|previously|earlier)\b"), "as-is"),
    (lazy_pattern(r"\b(?:no|not|nothing|without)(?: \w+){0,2}? (?:chang|modif|edit|updat|touch)\w*"), "no-change else"),
    (lazy_pattern(r"\bnot (?:shown|repeated|listed|included|reproduced)\b|\bleft out\b|\bcut\b"), "not-shown"),
    (lazy_pattern(r"\b(?:see|refer to) (?:the )?(?:(?:previous|earlier|old) version|git history)\b"), "not-shown"),
    (lazy_pattern(r"\bso (?:on|forth)\b"), "so-on"),
)
# Chinese, Japanese and Korean have no words to count, so there the line must be short.
_OTHER_TEXT_CJK = lazy_pattern("其[余餘他它]|[剩][余餘]|以[下上前]|原有|残り|その他|他の|既存|나머지|이하|기존")
_LEFT_OUT_CJK = lazy_pattern(
    "不[变變]|同[上前じ様]|省略|[中后後前下]略|照[旧舊]|変更(?:なし|無し)|そのまま|동일|생략|그대로"
)

_MARKER = lazy_pattern(r"^\s*(?:(?:[-*+>]|#{1,6}|\d+[.)])\s+)*")
_ELLIPSIS = lazy_pattern(r"\. ?\. ?\.|[…⋯⋮]")
# A comment, brackets or italics around the whole line.
_ASIDE = lazy_pattern(r"(?:<!--.*>|[(\[{<（【].*[)\]}>）】]|[*_][^*_].*[*_]|//.*|/\*.*)[.*_]*")
_WORD = lazy_pattern(r"[^\W\d_]+(?:-[^\W\d_]+)?")


def placeholder_likeness(line: str, titles: Collection[str] = ()) -> Likeness:
    """`titles` are the headings of the file, by which a placeholder may name what it stands for."""
    if len(line) > _MAX_CHARS:
        return Likeness.NONE
    text = " ".join(_MARKER.sub("", line).casefold().split())
    has_ellipsis = _ELLIPSIS.search(text) is not None
    if has_ellipsis and not re.search(r"\w", text):
        return Likeness.POSSIBLE
    for phrase, word in _PHRASES:
        text = phrase.sub(word, text)
    if _REMOVED.search(text):
        return Likeness.NONE
    if len(text) <= _MAX_CHARS_WITHOUT_SPACES and _LEFT_OUT_CJK.search(text):
        if _OTHER_TEXT_CJK.search(text):
            return Likeness.CLEAR
        return Likeness.POSSIBLE if _ASIDE.fullmatch(text) else Likeness.NONE
    likeness = _likeness_of_words(text, titles)
    is_title = line.startswith("#") and not _ASIDE.fullmatch(text)
    return Likeness.NONE if is_title and likeness is Likeness.POSSIBLE else likeness


def _likeness_of_words(text: str, titles: Collection[str]) -> Likeness:
    words = set(_WORD.findall(text))
    names_other_text = not words.isdisjoint(_OTHER_TEXT)
    says_left_out = not words.isdisjoint(_LEFT_OUT)
    may_say_left_out = says_left_out or not words.isdisjoint(_PERHAPS_LEFT_OUT)
    subjects = words.difference(_OTHER_TEXT, _LEFT_OUT, _PERHAPS_LEFT_OUT, _NEUTRAL)
    own_words = subjects.difference(_WORD.findall(" ".join(titles).casefold()))

    opens_with_ellipsis = _ELLIPSIS.match(text.lstrip("<!-([{|*_/ ")) is not None
    if opens_with_ellipsis or _ASIDE.fullmatch(text):
        has_both_cues = names_other_text and may_say_left_out
        max_own_words = _MAX_OWN_WORDS_IN_ASIDE
        has_one_cue = says_left_out or ((names_other_text or may_say_left_out) and not own_words)
        is_possible = has_both_cues or opens_with_ellipsis or has_one_cue
    else:
        has_both_cues = names_other_text and (says_left_out or (may_say_left_out and not subjects))
        max_own_words = 1
        is_counted_or_cut = re.search(r"\d", text) is not None or _ELLIPSIS.search(text) is not None
        has_one_cue = not subjects and (says_left_out or (names_other_text and is_counted_or_cut))
        is_possible = has_both_cues or has_one_cue

    if has_both_cues and not own_words:
        return Likeness.CLEAR
    return Likeness.POSSIBLE if is_possible and len(own_words) <= max_own_words else Likeness.NONE
