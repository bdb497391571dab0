"""Telling what bytes are that are not valid UTF-8: UTF-8 with a few strays, Western text, or some other encoding.

Other encodings are never read, since a few entries are too little to tell them apart, and a wrong guess
would be written back. One is guessed only to word the refusal.
"""

import re
from contextlib import suppress

from memgit.errors import RefusedError
from memgit.patterns import lazy_pattern

_STRAY_BYTE = lazy_pattern("[\udc80-\udcff]")
# These are searched in the bytes read as Latin-1, where each is one character.
_WORD = lazy_pattern(r"[A-Za-z\x80-\xff]+")
_HIGH_BYTE = lazy_pattern(r"[\x80-\xff]")
_NOT_WESTERN = lazy_pattern(
    r"[\x81\x8d\x8f\x90\x9d]"  # cp1252 has no such character
    r"|([\x80-\xff])(?!\1)[\x80-\xff]{3}"  # four accents or signs in a row
    r"|^([\xa1-\xff])(?!\2)[\xa1-\xff]+$"  # a word with no plain letter
    r"|[\x82\x83\xa4-\xa6].*[\x80-\xff]"  # the first bytes of kana, in Shift-JIS and others
    r"|[A-Za-z][\xa3\xa5\xb1\xb3\xb6\xb9\xbf][A-Za-z]"  # a sign inside a word, where Polish has a letter
    r"|[a-z]{2}[\xb9\xbf]|[aeiouy]\xb3"  # or at its end
)
# Fewer may be what is left of one character that was cut off.
_MIN_FOREIGN_BYTES = 4
_KANA = "[\u3041-\u30ff]"
# The name, which both Python and iconv know, and what text in it is sure to hold.
_GUESSES = (
    ("Shift_JIS", _KANA),
    ("EUC-JP", _KANA),
    ("EUC-KR", r"\A[^\u4e00-\u9fff]*[\uac00-\ud7a3][^\u4e00-\u9fff]*\Z"),
    ("GB2312", "[\u4e00-\u9fff]"),
    ("Big5", "[\u4e00-\u9fff]"),
)


def is_legacy(data: bytes) -> bool:
    """Whether `data`, which is not valid UTF-8, is neither mostly that nor likely to be cp1252."""
    text = data.decode("latin-1")
    high_bytes = len(_HIGH_BYTE.findall(text))
    strays = len(_STRAY_BYTE.findall(data.decode("utf-8", "surrogateescape")))
    if strays * 3 <= high_bytes:
        return False
    # Western text never happens to spell kana in Shift-JIS, so one word is enough there.
    if _guess_by_delimiter(data) or _guess_by_script(data) == "Shift_JIS":
        return True
    foreign_words = [word for word in _WORD.findall(text) if _NOT_WESTERN.search(word)]
    foreign = len(_HIGH_BYTE.findall("".join(foreign_words)))
    return foreign >= _MIN_FOREIGN_BYTES and foreign * 3 >= high_bytes


def legacy_error(path: str, data: bytes = b"") -> RefusedError:
    guess = _guess_by_delimiter(data) or _guess_by_script(data)
    perhaps = f", perhaps {guess}" if guess else ""
    message = f"{path} is not UTF-8 but in a legacy encoding{perhaps}; nothing changed"
    return RefusedError(
        "encoding", message, f"save it as UTF-8, for example with `iconv -f {guess or 'NAME'} -t utf-8`"
    )


def _guess_by_delimiter(data: bytes) -> str | None:
    """The `§` between entries may be the only character that is not ASCII."""
    lines = set(data.splitlines())
    return next((name for name, _ in _GUESSES if "§".encode(name) in lines), None)


def _guess_by_script(data: bytes) -> str | None:
    for name, script in _GUESSES:
        with suppress(UnicodeDecodeError):
            if re.search(script, data.decode(name)):
                return name
    return None
