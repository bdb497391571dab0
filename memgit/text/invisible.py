"""Characters that a model reads and a person does not see, less those that a script or an emoji needs."""

import re
import unicodedata
from collections.abc import Iterator

from memgit.patterns import lazy_pattern

_TAGS = "\U000e0000-\U000e007f"
_SELECTORS = "\u180b-\u180d\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef"
_DIRECTIONS = "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
_ZERO_WIDTH = "\u034f\u180e\u200b-\u200d\u2060-\u2064\u206a-\u206f\ufeff\ufff9-\ufffb"
_FILLERS = "\u115f\u1160\u3164\uffa0"
_RUN = lazy_pattern(f"[{_TAGS}{_SELECTORS}{_DIRECTIONS}{_ZERO_WIDTH}{_FILLERS}]+")

_TAG = lazy_pattern(f"[{_TAGS}]")
_BLACK_FLAG = "\U0001f3f4"
# Scotland's flag is a black flag, "gbsct" in tags, and a closing tag.
_REGION = lazy_pattern("[\U000e0061-\U000e007a]{2}[\U000e0030-\U000e0039\U000e0061-\U000e007a]{1,3}\U000e007f\ufe0f?")
_SELECTOR = lazy_pattern(f"[{_SELECTORS}]")
_IDEOGRAPH_SELECTOR = "\U000e0100"
_KEYCAPS = "0123456789#*"
_DIRECTION = lazy_pattern(f"[{_DIRECTIONS}]")
_REVERSAL = "\u202e"
_REORDERING = lazy_pattern("[\u202a\u202b\u202d\u2066-\u2068]")
_PHONE_NUMBER = lazy_pattern("[\u202a\u202d\u2066][-+() .\\d\u00a0\u2011]{3,30}[\u202c\u2069]")
_SCRIPT_REACH_CHARS = 200
_MAX_NEEDED_RUN = 3
"""Typists of Persian repeat a non-joiner, and a direction mark may follow it."""


def find_invisible(text: str) -> Iterator[re.Match[str]]:
    """Yield each run of invisible characters that hides, splits or reorders text."""
    if text.isascii():
        return
    for run in _RUN.finditer(text):
        if not _is_harmless(text, run):
            yield run


def without_invisible(text: str) -> str:
    """Return `text` with no invisible character at all, for comparing."""
    return text if text.isascii() else _RUN.sub("", text)


def _is_harmless(text: str, run: re.Match[str]) -> bool:
    characters = run[0]
    before = text[run.start() - 1 : run.start()]
    after = text[run.end() : run.end() + 1]
    if _TAG.search(characters):
        return before == _BLACK_FLAG and _REGION.fullmatch(characters) is not None
    if len(characters) > _MAX_NEEDED_RUN or _REVERSAL in characters:
        return False
    if selectors := _SELECTOR.findall(characters):
        return _selects_a_form(before, selectors)
    if _DIRECTION.search(characters) and _is_near_right_to_left(text, run):
        return True
    if _REORDERING.search(characters):
        # Address books wrap a number in these, and it is pasted with them.
        return _PHONE_NUMBER.match(text, run.end() - 1) is not None
    if any(not char.isascii() and char.isalpha() for char in before + after):
        return True
    # One that came with pasted text says nothing. Inside a word it gets that word past a search.
    splits_word = before.isalpha() and after.isalpha()
    return len(characters) == 1 and not splits_word


def _selects_a_form(base: str, selectors: list[str]) -> bool:
    """One selector chooses how `base` is drawn. Any other stands for a byte of a message."""
    if len(selectors) > 1 and set(selectors) != {"\ufe0f"}:
        return False
    if selectors[0] >= _IDEOGRAPH_SELECTOR:
        return base != "" and unicodedata.name(base, "").startswith("CJK")
    # An emoji's selector is often left behind when the emoji is deleted.
    return not base.isascii() or base in _KEYCAPS or (selectors[0] == "\ufe0f" and not base.isalpha())


def _is_near_right_to_left(text: str, run: re.Match[str]) -> bool:
    before = text[max(run.start() - _SCRIPT_REACH_CHARS, 0) : run.start()].rpartition("\n")[2]
    after = text[run.end() : run.end() + _SCRIPT_REACH_CHARS].partition("\n")[0]
    return any(char.isalpha() and unicodedata.bidirectional(char) in ("R", "AL") for char in set(before + after))
