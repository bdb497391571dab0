"""Cutting text into words and values, spelled so that equal things compare equal."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from enum import Enum
from functools import cache, lru_cache, wraps
from typing import NamedTuple, TypeVar

from memgit.formats.dates import DAY_MENTION, ORDINAL_SUFFIX, read_mention

_Result = TypeVar("_Result")


class Sort(Enum):
    WORD = "word"
    FILLER = "filler"
    """A word such as "the" or "is", which says nothing of the subject."""
    NEGATION = "negation"
    NUMBER = "number"
    """A number, a version or a hash."""
    DATE = "date"
    TIME = "time"
    TICKET = "ticket"
    """An issue or pull request number."""


VALUE_SORTS = frozenset({Sort.NUMBER, Sort.DATE, Sort.TIME, Sort.TICKET})
TERMLESS_SORTS = (Sort.FILLER, Sort.NEGATION)


class Token(NamedTuple):
    """A word or a value. `spelling` is how the text has it, and `term` is its normal form.

    The term of "merged" is "merg", of "1.5K" "1500", of "March 1" "@03-01" and of "OPS-7" "#ops-7".
    `detail` is what only a close comparison needs: a date's year, or a number's sign and trailing zero.
    """

    sort: Sort
    term: str
    spelling: str
    detail: str = ""

    @property
    def key(self) -> str:
        """Equal for two spellings of one thing. A date may leave out its year."""
        return self.term if self.sort is Sort.DATE else self.term + self.detail


# Kana, Chinese characters and Hangul, as the inside of a character class.
_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# These are written like a ticket's key, as in SHA-256.
_STANDARDS = "sha|utf|aes|rsa|iso|tls|http|gpl|bsd|gpt"
_MAX_SHORT_TEXT_CHARS = 600
# How far a suffix moves the decimal point.
_SCALE_DIGITS = {"k": 3, "K": 3, "M": 6, "B": 9}
_NUMBER_NAMES = "zero one two three four five six seven eight nine ten eleven twelve".split()
_NUMBER_WORDS = {word: str(number) for number, word in enumerate(_NUMBER_NAMES)}
# Each of these gets the term "not".
_NEGATIONS = frozenset("not no never cannot without none neither nor lacks lack unable".split())
_CJK_NEGATIONS = ("ありません", "ません", "ない", "没有", "不再", "不", "没", "未", "無", "无", "않", "없")
_FILLERS = frozenset(
    """a an the of to in on at by for from with as and or is are was were be been being am it its this that
    these those there here has have had do does did will would can could should shall may might must so then
    than also just very now currently still already please we our us i my me you your they their them he she
    his her which who whom what when while if into onto via per but because since about s off""".split()
)
# The final s of "class", "status", "analysis" and "https" is no ending.
_NOT_PLURAL = ("ss", "us", "is", "tps")


@cache
def _pattern(is_for_cjk: bool) -> re.Pattern[str]:
    """The wide ranges take longer to compile than all the rest, so most texts get a pattern without them."""
    cjk = _CJK if is_for_cjk else r"\x00"
    return re.compile(
        rf"""
        # A word that can open none of the values below. Most are such, and are spared the other tries.
        (?P<plain>[a-z]{{2,}}+(?![^\W_]|['’+\#]|\.?[ /-]\d))
        # So are spaces and punctuation.
        |(?=[\w\#$€£−-])(?:
        {DAY_MENTION}
        # 9:30 or 09:30:15Z
        |(?P<time>\d\d?:\d\d)(?::\d\d)?Z?(?!\d)
        # #12, pull/12 or PR 12
        |(?:\#|\b(?:pull|issues)/|(?:(?<=\bPR[ ])|(?<=\bissue[ ])|(?<=\bticket[ ])))(?P<ticket>\d+)\b
        # OPS-7, or ops-007: in lower case, only the leading zero tells a ticket from a name
        |\b(?!(?:{_STANDARDS})-)(?P<key>(?-i:[A-Z]{{2,10}}-\d{{1,6}})|[a-z]{{2,10}}-0\d{{2,5}})\b(?![-.]\d)
        # 1.2.3 or v1.2
        |\bv?(?P<version>\d+(?:\.\d+){{2,}})|\bv(?P<short_version>\d+\.\d+)
        # 0xff or 3fa91c2
        |(?P<hex>\b(?:0x[0-9a-f]+|(?=\d+[a-f]+\d)[0-9a-f]{{7,}})\b)
        # -$1,200.50, 1.5K or 3rd
        |(?P<sign>(?<![\w)%-])[-−](?=[$€£]?\d))?[$€£]?
         (?P<number>(?:\d{{1,3}}(?:,\d{{3}})+(?!\d)|\d+)(?:\.\d+)?)(?:(?P<scale>(?-i:[kKMB]))\b|{ORDINAL_SUFFIX}\b)?
        |(?P<cjk>(?=\w)(?-i:[{cjk}]+))
        # Any other word, such as k8s, don't, C++ or C#
        |(?P<word>(?-i:[^\W\d_{cjk}][^\W_{cjk}]*)(?:['’]t\b|\+\+|\#(?!\d))?))""",
        re.IGNORECASE | re.VERBOSE,
    )


def _cached_by_length(function: Callable[[str], _Result]) -> Callable[[str], _Result]:
    """Cache many short texts and few long ones, which bounds the memory used."""
    for_short_text = lru_cache(maxsize=1 << 14)(function)
    for_long_text = lru_cache(maxsize=1 << 9)(function)

    @wraps(function)
    def cached(text: str) -> _Result:
        if len(text) <= _MAX_SHORT_TEXT_CHARS:
            return for_short_text(text)
        return for_long_text(text)

    return cached


@_cached_by_length
def tokenize(text: str) -> tuple[Token, ...]:
    """Return the words and values of `text`, in order. Punctuation and symbols give no token."""
    return tuple(read_tokens(text))


def read_tokens(text: str) -> list[Token]:
    """Like `tokenize`, for a caller that has a cache of its own."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    tokens: list[Token] = []
    for match in _pattern(has_cjk(text)).finditer(text):
        if match.lastgroup in ("plain", "word"):
            tokens.append(_word_token(match[0]))
        elif match.lastgroup == "cjk":
            tokens += _cjk_tokens(match[0])
        else:
            tokens.append(_value_token(match))
    return tokens


def has_cjk(text: str) -> bool:
    return not text.isascii() and any(_CJK[0] <= char <= _CJK[-1] for char in set(text))


@_cached_by_length
def terms(text: str) -> frozenset[str]:
    """Return the words and values that carry meaning."""
    return frozenset(term_list(text))


def term_list(text: str) -> list[str]:
    """Return the words and values that carry meaning, in order and with repeats."""
    return [token.term for token in tokenize(text) if token.sort not in TERMLESS_SORTS]


def without_fillers(text: str) -> list[Token]:
    """Return the tokens of `text` that are not fillers. Negations stay."""
    return [token for token in tokenize(text) if token.sort is not Sort.FILLER]


def is_value_or_date(term: str) -> bool:
    return not term[0].isalpha()


def is_value(term: str) -> bool:
    """Whether a term is a number, a time or a ticket. The term of a date starts with `@`, as in `@01-05`."""
    return is_value_or_date(term) and not term.startswith("@")


def has_sort(tokens: Iterable[Token], sort: Sort) -> bool:
    return any(token.sort is sort for token in tokens)


def has_value(tokens: Iterable[Token]) -> bool:
    return any(token.sort in VALUE_SORTS for token in tokens)


def stem(word: str) -> str:
    """Strip the common English endings, so that "merged", "merges" and "merge" agree."""
    if len(word) <= 2 or not word.isalpha():
        return word
    if word.endswith(("ies", "ied")) and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith("s") and not word.endswith(_NOT_PLURAL):
        word = word[:-1]
    if word.endswith(("ing", "ed")):
        word = _without_verb_ending(word)
    if word.endswith("e") and len(word) > 2:
        word = word[:-1]
    return word


def _without_verb_ending(word: str) -> str:
    """Make "stop" of "stopped" and "call" of "calling". "red" and "string" have no such ending."""
    root = word.removesuffix("ing" if word.endswith("ing") else "ed")
    if len(root) < 2 or not re.search("[aeiouy]", root):
        return word
    is_doubled = len(root) > 3 and root[-1] == root[-2] and root[-1] not in "lsz"
    return root[:-1] if is_doubled else root


@lru_cache(maxsize=1 << 16)
def _word_token(spelling: str) -> Token:
    return function_word(spelling) or Token(Sort.WORD, stem(spelling.lower()), spelling)


def function_word(spelling: str) -> Token | None:
    """Return the token of a negation, a filler or a number in letters, and None for a word that has a stem."""
    word = spelling.lower()
    if word in _NEGATIONS or word.endswith(("n't", "n’t")):
        return Token(Sort.NEGATION, "not", spelling)
    if word in _NUMBER_WORDS:
        return Token(Sort.NUMBER, _NUMBER_WORDS[word], spelling)
    if word in _FILLERS:
        return Token(Sort.FILLER, word, spelling)
    return None


def _cjk_tokens(run: str) -> list[Token]:
    """These scripts put no space between words, so overlapping pairs of characters stand in for them."""
    # With a group in the pattern, every second part is a negation.
    parts = re.split(f"({'|'.join(_CJK_NEGATIONS)})", run)
    tokens = [Token(Sort.NEGATION, "not", negation) for negation in parts[1::2]]
    characters = "".join(parts[::2])
    if len(characters) == 1:
        tokens.append(Token(Sort.WORD, characters, characters))
    for start in range(len(characters) - 1):
        pair = characters[start : start + 2]
        tokens.append(Token(Sort.WORD, pair, pair))
    return tokens


def _value_token(match: re.Match[str]) -> Token:
    spelling = match[0]
    if number := match["number"]:
        detail = "-" if match["sign"] else ""
        # "3.10" may be a version, so the trailing zero survives in the detail.
        if len(spelling) == len("3.10") and re.fullmatch(r"\d\.\d0", spelling):
            detail += "0"
        return Token(Sort.NUMBER, _normal_number(number, match["scale"]), spelling, detail)
    if ticket := match["ticket"] or match["key"]:
        return Token(Sort.TICKET, f"#{ticket.lower()}", spelling)
    if version := match["version"] or match["short_version"] or match["hex"]:
        return Token(Sort.NUMBER, version.lower(), spelling)
    if time := match["time"]:
        return Token(Sort.TIME, time.zfill(len("09:30")), spelling)
    year, month, day = read_mention(match)
    return Token(Sort.DATE, f"@{month:02}-{day:02}", spelling, year)


def _normal_number(number: str, scale: str | None) -> str:
    """Spell "1.50K" as "1500", by moving the point, so that no digit is rounded."""
    if not scale and number.isdigit():
        return number.lstrip("0") or "0"
    whole, _, fraction = number.replace(",", "").partition(".")
    shift = _SCALE_DIGITS[scale] if scale else 0
    whole += fraction[:shift].ljust(shift, "0")
    whole = whole.lstrip("0") or "0"
    fraction = fraction[shift:].rstrip("0")
    return f"{whole}.{fraction}" if fraction else whole
