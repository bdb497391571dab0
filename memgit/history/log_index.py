"""Finding the few days of a long history whose logs may speak of an entry, without reading them all again."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date

from memgit.formats.logs import Section
from memgit.patterns import lazy_pattern

# A CJK character, a number, or the start of a word: "staging moved to v2.1" has "stagi", "moved" and "2.1".
# The first letters of a word stand in for its stem, which is many times quicker than cutting text into terms.
_KEY = lazy_pattern(r"[\u3040-\u9fff\uac00-\ud7af]|\d[\d.]*\d|\d|(?<![^\W\d_])[^\W\d_]{3,5}")
_RAREST_KEYS = 16
_MAX_POSTINGS = 400
_BEST_SECTIONS = 24
_RARITY_SCALE = 100


class LogIndex:
    """Built in one pass. Each lookup reads a bounded number of postings, the oldest first."""

    def __init__(self, sections: Iterable[Section]) -> None:
        self._days: list[date] = []
        self._postings: dict[str, array[int]] = defaultdict(lambda: array("I"))
        """Maps each key to the positions, in `_days`, of the sections that have it."""
        for position, section in enumerate(sections):
            self._days.append(section.log.day)
            for key in _keys(section.text):
                self._postings[key].append(position)

    def days_about(self, text: str, before: date) -> set[date]:
        """Return the days of the sections that have most of the text's rare words. A tie goes to the earlier."""
        rarest_first = sorted((len(self._postings[key]), key) for key in _keys(text) if key in self._postings)
        scores: Counter[int] = Counter()
        for count, key in rarest_first[:_RAREST_KEYS]:
            rarity = round(_RARITY_SCALE * math.log(1 + len(self._days) / count))
            for position in self._postings[key][:_MAX_POSTINGS]:
                if self._days[position] < before:
                    scores[position] += rarity
        best_first = sorted(scores, key=lambda position: (-scores[position], position))
        return {self._days[position] for position in best_first[:_BEST_SECTIONS]}


def _keys(text: str) -> set[str]:
    return set(_KEY.findall(text.lower()))
