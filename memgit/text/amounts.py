"""Spelling each amount in a text in one unit, so that "1h30m" and "90 minutes" compare equal."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from memgit.patterns import lazy_pattern
from memgit.text import units


class _Unit(NamedTuple):
    size: Decimal
    base: str


_SCALES = {
    # Right after a number, "m" and "w" are units too.
    "seconds": units.SECONDS | units.FOREIGN_SECONDS | {"m": units.SECONDS["minute"], "w": units.SECONDS["week"]},
    "months": units.MONTHS | units.FOREIGN_MONTHS,
    "metres": units.METRES,
    "grams": units.GRAMS,
    "bps": units.BITS_PER_SECOND,
}
_UNITS = {name: _Unit(size, base) for base, sizes in _SCALES.items() for name, size in sizes.items()}
_WORD_NUMBERS = dict(enumerate("one two three four five six seven eight nine ten eleven twelve".split(), 1))
_WORD_NUMBERS |= {15: "fifteen", 14: "fourteen", 24: "twenty-four", 45: "forty-five", 48: "forty-eight"}
_WORD_NUMBERS |= {20: "twenty", 30: "thirty", 40: "forty", 50: "fifty", 60: "sixty", 90: "ninety"}
_SPELLED = {word: Decimal(number) for number, word in _WORD_NUMBERS.items()}
_SPELLED |= {"a": Decimal(1), "an": Decimal(1), "half a": Decimal("0.5"), "half an": Decimal("0.5")}
_SIZE_PREFIXES = "kmgt"
_BYTES_PER_KILOBYTE = (1000, 1024)
# What a month and a year are usually taken for.
_DAYS_PER_MONTH = (Decimal(30), Decimal(365) / 12)

_DIGITS = r"(?P<number>\d{1,3}(?:,\d{3}){1,4}|\d{1,12}(?:\.\d{1,6})?)[ -]?"
_STARTS_NUMBER = r"(?<![A-Za-z\d_.,:$€£-])"
# A capital M is a million, so a unit is in lower case unless its table says otherwise.
_UNIT = rf"(?P<unit>{'|'.join(sorted(_UNITS, key=len, reverse=True))})s?(?:(?![^\W\d])|(?<=[^\x00-\u2fff]))"
_AMOUNT = lazy_pattern(
    rf"(?:{_STARTS_NUMBER}{_DIGITS}|(?<![\w-])(?P<spelled>{'|'.join(_SPELLED)})[ -](?=\w{{3}})){_UNIT}"
)
# The "30m" of "1h30m", or the "and 30 minutes" of "1 hour and 30 minutes".
_SMALLER_AMOUNT = lazy_pattern(rf"(?: and | ?){_DIGITS}{_UNIT}")
_EVERY = lazy_pattern(r"\bevery (?=(?:second|minute|hour|day|week|month|year)\b)")
_FREQUENCY = lazy_pattern(r"\b(?:(?P<unit>hour|week|month|year)ly|daily)(?=\W*$)")
_PERCENT = lazy_pattern(r"(?<=\d) ?(?:%|per ?cent\b)")
# A small b is a bit.
_SIZE = lazy_pattern(
    rf"{_STARTS_NUMBER}{_DIGITS}(?P<prefix>[kKMGT]|kilo|mega|giga|tera)(?P<binary>i?)(?:B|bytes?)(?![A-Za-z])"
)
_MONTHS = lazy_pattern(r"(?P<number>\d+(?:\.\d+)?) months\b")
_CLOCK = lazy_pattern(r"\b(?P<hour>1[0-2]|0?[1-9])(?::(?P<minute>[0-5]\d))? ?(?P<half>[ap])m\b", re.IGNORECASE)


@lru_cache(maxsize=1 << 12)
def in_base_units(text: str) -> str:
    """Spell every duration, length, weight and time of day in one way. This is exact."""
    text = _FREQUENCY.sub(lambda match: f"every {match['unit'] or 'day'}", text)
    text = _EVERY.sub("every 1 ", text)
    text = _PERCENT.sub("%", text)
    return _CLOCK.sub(_as_24_hours, _convert_amounts(text))


def loose_readings(first: str, second: str) -> Iterator[tuple[str, str]]:
    """Yield both texts in base units, once for each size that a kilobyte and a month may have."""
    first, second = in_base_units(first), in_base_units(second)
    seen = set()
    for kilobyte in _BYTES_PER_KILOBYTE:
        for month in _DAYS_PER_MONTH:
            reading = (_read_loosely(first, kilobyte, month), _read_loosely(second, kilobyte, month))
            if reading not in seen:
                seen.add(reading)
                yield reading


def _convert_amounts(text: str) -> str:
    pieces = []
    end = 0
    while match := _AMOUNT.search(text, end):
        pieces.append(text[end : match.start()])
        unit = _UNITS[match["unit"]]
        number = _SPELLED[match["spelled"]] if match["spelled"] else _number_in(match)
        total = number * unit.size
        end = match.end()
        while (part := _SMALLER_AMOUNT.match(text, end)) and _is_part_of(part, unit):
            unit = _UNITS[part["unit"]]
            total += _number_in(part) * unit.size
            end = part.end()
        # The g of "5g1" is no unit.
        is_amount = not text[end : end + 1].isdigit()
        pieces.append(f"{total.normalize():f} {unit.base}" if is_amount else text[match.start() : end])
    return "".join(pieces) + text[end:]


def _is_part_of(part: re.Match[str], larger: _Unit) -> bool:
    unit = _UNITS[part["unit"]]
    return unit.base == larger.base and _number_in(part) * unit.size < larger.size


def _as_24_hours(match: re.Match[str]) -> str:
    hour = int(match["hour"]) % 12
    if match["half"].lower() == "p":
        hour += 12
    return f"{hour:02}:{match['minute'] or '00'}"


def _read_loosely(text: str, kilobyte: int, days_per_month: Decimal) -> str:
    def as_bytes(match: re.Match[str]) -> str:
        step = 1024 if match["binary"] else kilobyte
        power = _SIZE_PREFIXES.index(match["prefix"][0].lower()) + 1
        return f"{(_number_in(match) * step**power).normalize():f} bytes"

    def as_seconds(match: re.Match[str]) -> str:
        return f"{_number_in(match) * days_per_month * units.SECONDS['day']:.0f} seconds"

    return _MONTHS.sub(as_seconds, _SIZE.sub(as_bytes, text))


def _number_in(match: re.Match[str]) -> Decimal:
    return Decimal(match["number"].replace(",", ""))
