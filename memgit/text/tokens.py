"""Cutting text into words and values, spelled so that equal things compare equal."""

import re
import unicodedata
from collections.abc import Callable
from enum import Enum
from functools import cache, lru_cache, wraps
from typing import NamedTuple, TypeVar

from memgit.formats.dates import DAY_MENTION, ORDINAL_SUFFIX, read_mention

_Result = TypeVar("_Result")


class Sort(Enum):
    WORD = "word"
    FILLER = "filler"
    NEGATION = "negation"
    NUMBER = "number"
    DATE = "date"
    TIME = "time"
    TICKET = "ticket"
    """An issue or pull request number."""


VALUE_SORTS = frozenset({Sort.NUMBER, Sort.DATE, Sort.TIME, Sort.TICKET})


class Token(NamedTuple):
    """`term` is the normal form. `detail` is what only a close comparison needs: a sign, a year, a unit."""

    sort: Sort
    term: str
    spelling: str
    detail: str = ""

    @property
    def key(self) -> str:
        """Equal for two spellings of one thing. A date may leave out its year."""
        return self.term if self.sort is Sort.DATE else self.term + self.detail


_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# These are written like a ticket's key, as in SHA-256.
_STANDARDS = "sha|utf|aes|rsa|iso|tls|http|gpl|bsd|gpt"
_MAX_SHORT_TEXT_CHARS = 600
_SCALE_DIGITS = {"k": 3, "K": 3, "M": 6, "B": 9}
_NUMBER_NAMES = "zero one two three four five six seven eight nine ten eleven twelve".split()
_NUMBER_WORDS = {word: str(number) for number, word in enumerate(_NUMBER_NAMES)}
_NEGATIONS = frozenset("not no never cannot without none neither nor lacks lack unable".split())
_CJK_NEGATIONS = ("ありません", "ません", "ない", "没有", "不再", "不", "没", "未", "無", "无", "않", "없")
_FILLERS = frozenset(
    """a an the of to in on at by for from with as and or is are was were be been being am it its this that
    these those there here has have had do does did will would can could should shall may might must so then
    than also just very now currently still already please we our us i my me you your they their them he she
    his her which who whom what when while if into onto via per but because since about s off""".split()
)


@cache
def _pattern(has_cjk: bool) -> re.Pattern[str]:
    """The wide ranges take longer to compile than all the rest, so most texts get a pattern without them."""
    cjk = _CJK if has_cjk else r"\x00"
    return re.compile(
        rf"""(?P<plain>[a-z]{{2,}}+(?=[ ](?!\d)|[,;:)]|$))
        |{DAY_MENTION}
        |(?P<time>\d\d?:\d\d)(?::\d\d)?Z?(?!\d)
        |(?:\#|\b(?:pull|issues)/|(?:(?<=\bPR[ ])|(?<=\bissue[ ])|(?<=\bticket[ ])))(?P<ticket>\d+)\b
        |\b(?!(?:{_STANDARDS})-)(?P<key>(?-i:[A-Z]{{2,10}}-\d{{1,6}})|[a-z]{{2,10}}-0\d{{2,5}})\b(?![-.]\d)
        |\bv?(?P<version>\d+(?:\.\d+){{2,}})|\bv(?P<short_version>\d+\.\d+)
        |(?P<hex>\b(?:0x[0-9a-f]+|(?=\d+[a-f]+\d)[0-9a-f]{{7,}})\b)
        |(?P<sign>(?<![\w)%-])[-−](?=[$€£]?\d))?[$€£]?
         (?P<number>(?:\d{{1,3}}(?:,\d{{3}})+(?!\d)|\d+)(?:\.\d+)?)(?:(?P<scale>(?-i:[kKMB]))\b|{ORDINAL_SUFFIX}\b)?
        |(?P<cjk>(?=\w)[{cjk}]+)
        |(?P<word>[^\W\d_{cjk}][^\W_{cjk}]*(?:['’]t\b|\+\+|\#(?!\d))?)""",
        re.IGNORECASE | re.VERBOSE,
    )


def _remembered(function: Callable[[str], _Result]) -> Callable[[str], _Result]:
    """Cache many short texts and few long ones, which bounds the memory used."""
    short, long = lru_cache(maxsize=1 << 14)(function), lru_cache(maxsize=1 << 9)(function)
    return wraps(function)(lambda text: short(text) if len(text) <= _MAX_SHORT_TEXT_CHARS else long(text))


@_remembered
def tokenize(text: str) -> tuple[Token, ...]:
    tokens: list[Token] = []
    text = unicodedata.normalize("NFKC", text)
    has_cjk = not text.isascii() and any(_CJK[0] <= char <= _CJK[-1] for char in set(text))
    for match in _pattern(has_cjk).finditer(text):
        if match.lastgroup in ("plain", "word"):
            tokens.append(_word(match[0]))
        elif match.lastgroup == "cjk":
            tokens += _characters(match[0])
        else:
            tokens.append(_value(match))
    return tuple(tokens)


@_remembered
def terms(text: str) -> frozenset[str]:
    """Return the words and values that carry meaning."""
    return frozenset(term_list(text))


def term_list(text: str) -> list[str]:
    return [token.term for token in tokenize(text) if token.sort not in (Sort.FILLER, Sort.NEGATION)]


def stem(word: str) -> str:
    """Strip the common English endings, so that "merged", "merges" and "merge" agree."""
    if len(word) <= 2 or not word.isalpha():
        return word
    if word.endswith(("ies", "ied")) and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith("s") and not word.endswith(("ss", "us", "is", "tps")):
        word = word[:-1]
    for ending in ("ing", "ed"):
        if word.endswith(ending) and len(word) - len(ending) >= 2 and re.search("[aeiouy]", word[: -len(ending)]):
            word = word[: -len(ending)]
            word = word[:-1] if len(word) > 3 and word[-1] == word[-2] and word[-1] not in "lsz" else word
            break
    return word[:-1] if word.endswith("e") and len(word) > 2 else word


@lru_cache(maxsize=1 << 16)
def _word(spelling: str) -> Token:
    word = spelling.lower()
    if word in _NEGATIONS or word.endswith(("n't", "n’t")):
        return Token(Sort.NEGATION, "not", spelling)
    if word in _NUMBER_WORDS:
        return Token(Sort.NUMBER, _NUMBER_WORDS[word], spelling)
    if word in _FILLERS:
        return Token(Sort.FILLER, word, spelling)
    return Token(Sort.WORD, stem(word), spelling)


def _characters(run: str) -> list[Token]:
    """These scripts put no space between words, so overlapping pairs of characters stand in for them."""
    parts = re.split(f"({'|'.join(_CJK_NEGATIONS)})", run)
    tokens = [Token(Sort.NEGATION, "not", part) for part in parts[1::2]]
    run = "".join(parts[::2])
    pairs = [run[n : n + 2] for n in range(max(len(run) - 1, 1))] if run else []
    return tokens + [Token(Sort.WORD, pair, pair) for pair in pairs]


def _scaled(number: str, scale: str | None) -> str:
    """Spell "1.50K" as "1500", by moving the point, so that no digit is rounded."""
    whole, _, fraction = number.replace(",", "").partition(".")
    shift = _SCALE_DIGITS.get(scale or "", 0)
    whole, fraction = whole + fraction[:shift].ljust(shift, "0"), fraction[shift:].rstrip("0")
    return (whole.lstrip("0") or "0") + (f".{fraction}" if fraction else "")


def _value(match: re.Match[str]) -> Token:
    spelling = match[0]
    if number := match["number"]:
        # "3.10" may be a version, so the trailing zero survives in the detail.
        detail = ("-" if match["sign"] else "") + ("0" if re.fullmatch(r"\d\.\d0", spelling) else "")
        return Token(Sort.NUMBER, _scaled(number, match["scale"]), spelling, detail)
    if ticket := match["ticket"] or match["key"]:
        return Token(Sort.TICKET, f"#{ticket.lower()}", spelling)
    if version := match["version"] or match["short_version"] or match["hex"]:
        return Token(Sort.NUMBER, version.lower(), spelling)
    if match["time"]:
        return Token(Sort.TIME, match["time"].zfill(5), spelling)
    year, month, day = read_mention(match)
    return Token(Sort.DATE, f"@{month:02}-{day:02}", spelling, year)
