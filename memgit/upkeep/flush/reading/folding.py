"""Showing a judge what is new in a section, and not what its job prints every time.

    - Mode: nightly
    - Checked the relay, the queue, the index and the mirror, as configured: 2 alerts

After a run that said the same with "0 alerts", that is shown as

    - Checked the relay, … as configured: 2 alerts

A section is compared with the last one of its name alone, so a state that comes back is shown again.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import date
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple

from memgit.formats.dates import days_before
from memgit.formats.logs import Section
from memgit.patterns import lazy_pattern
from memgit.text.cautions import is_binding
from memgit.text.support.lines import indented_statements
from memgit.text.tokens import Sort, has_sort, without_fillers
from memgit.upkeep.flush.reading.parts import Part

GAP = "…"

# A sentence runs to a full stop or a semicolon that is outside brackets and code.
_SENTENCE = lazy_pattern(r"(?:\([^()]{0,300}\)|`[^`]{0,300}`|(?![.;]\s|[。；]).)+(?:[.;]\s|[。；])?|.")
_TIME_AGO = lazy_pattern(r"~?\d[\d.hm]*[hm] ago")
_WHICH_RUN = lazy_pattern(r"(?i)\b(?:\d+(?:st|nd|rd|th)|second|third|fourth) run\b|\bre-?run\b|\b(?:run \d+|UTC)\b")
_WHEN = (Sort.DATE, Sort.TIME)
_LABEL = lazy_pattern(r"[^:：]{1,40}(?::(?:\*\*)? |：)")
_TITLE_LINE = lazy_pattern(r"[^-*+|].*[:：]|\*\*[^*]+\*\*:?")
_LIST_MARKERS = ("- ", "* ", "+ ")
_OPENING_WORDS = 2
_MIN_LIKENESS = 0.5
_CONTEXT_WORDS = 2
_MIN_GAP_CHARS = 30
_MAX_COMPARED_LINES = 8
_MIN_DUMP_CHARS = 1500
_MAX_FIGURE_ROWS = 3
_MIN_FIGURES_IN_ROW = 3

_Place = tuple[str, ...]
"""The lines that a line stands under, and its own first words."""


class _Line(NamedTuple):
    indent: int
    text: str
    timeless: str
    """The text to compare. It has as many words as `text`."""
    parents: tuple[int, ...]
    """The positions of the lines without which it makes no sense."""


class Folder:
    """Takes parts in the order of the logs. `tracked` has the terms of memory, whose figures are always shown."""

    def __init__(self, tracked: Collection[str]) -> None:
        self._tracked = tracked
        self._last_run: dict[str, dict[_Place, list[_Line]]] = {}

    def fold(self, part: Part) -> str:
        lines = _read_lines(part.body, part.day)
        name = _name_of(part.section)
        # With "Status:" twice at one level, only the lines between say what each is the status of.
        labels = [(line.parents, label[0]) for line in lines if (label := _LABEL.match(line.text))]
        last_run = self._last_run.get(name, {}) if len(set(labels)) == len(labels) else {}
        this_run: dict[_Place, list[_Line]] = defaultdict(list)
        news = []
        for line in lines:
            place = (*(lines[parent].timeless for parent in line.parents), *line.timeless.split()[:_OPENING_WORDS])
            this_run[place].append(line)
            news.append(_news_in(line, last_run.get(place, ())))
        self._last_run[name] = this_run

        if len(part.text) >= _MIN_DUMP_CHARS:
            news = self._without_rows_of_figures(news)
        is_all_new = all(new == line.text for new, line in zip(news, lines, strict=True))
        body = part.body if is_all_new else "\n".join(_with_parents(lines, news))
        return f"{part.heading}\n{body}".strip("\n")

    def _without_rows_of_figures(self, texts: Sequence[str]) -> list[str]:
        """Keep the first few sentences that are raw data, and leave a gap for the rest."""
        rows = 0
        kept = []
        for text in texts:
            shown = ""
            for sentence in _SENTENCE.findall(text):
                is_row = self._is_row_of_figures(sentence)
                rows += is_row
                if not is_row or rows <= _MAX_FIGURE_ROWS:
                    shown += sentence
                elif not shown.endswith(f"{GAP} "):
                    shown += f"{GAP} "
            kept.append(shown.rstrip())
        return kept

    def _is_row_of_figures(self, sentence: str) -> bool:
        """Whether it is mostly numbers, such as a row of prices, under a name that memory does not have."""
        tokens = without_fillers(sentence)
        if has_sort(tokens, Sort.TICKET) or has_sort(tokens, Sort.NEGATION) or is_binding(sentence):
            return False
        figures = sum(token.sort is Sort.NUMBER for token in tokens)
        words = [token for token in tokens if token.sort is Sort.WORD and len(token.spelling) > 1]
        name = takewhile(lambda token: token.sort is not Sort.NUMBER, tokens[1:])
        is_tracked = any(token.term in self._tracked for token in (*tokens[:1], *name))
        prose = sum(not word.spelling.isupper() for word in words)
        return figures >= max(_MIN_FIGURES_IN_ROW, prose) and not is_tracked


def _name_of(section: Section) -> str:
    """Return the words of its headings, so that "deploy (staging)" is not "deploy (production)" but is its 2nd run."""
    heading = f"{section.owner.heading if section.owner else ''} {section.heading}"
    words = [token.term for token in without_fillers(_WHICH_RUN.sub(" ", heading)) if token.sort not in _WHEN]
    return " ".join(words) or section.slug


def _read_lines(body: str, day: date) -> list[_Line]:
    lines: list[_Line] = []
    for indent, text in indented_statements(body):
        lines.append(_Line(indent, text, _timeless(text, day), _parents_of(indent, text, lines)))
    return lines


def _timeless(text: str, day: date) -> str:
    """A job's report names the time of its run and of the run before, and those are no news."""
    text = re.sub(rf"{day}(?:T[\d:.]+Z?)?", "today", text)
    text = re.sub(rf"{days_before(day, 1)}(?:T[\d:.]+Z?)?", "yesterday", text)
    return _TIME_AGO.sub("hours ago", text)


def _parents_of(indent: int, text: str, earlier: Sequence[_Line]) -> tuple[int, ...]:
    """A line belongs to the one that it is indented under, a row to its table's header, and a list to its lead-in."""
    if not earlier or (not indent and _TITLE_LINE.fullmatch(text)):
        return ()
    position = len(earlier) - 1
    while earlier[position].indent > indent and earlier[position].parents:
        position = earlier[position].parents[-1]
    before = earlier[position]
    is_in_table = any(earlier[parent].text.startswith("|") for parent in before.parents)
    follows_header = text.startswith("|") and before.text.startswith("|") and not is_in_table
    follows_prose = text.startswith(_LIST_MARKERS) and not before.text.startswith((*_LIST_MARKERS, "|"))
    if before.indent < indent or follows_header or follows_prose or _TITLE_LINE.fullmatch(before.text):
        return (*before.parents, position)
    is_list_over = not indent and before.text.startswith((*_LIST_MARKERS, "|")) and before.text[0] != text[0]
    return () if is_list_over else before.parents


def _news_in(line: _Line, last_time: Sequence[_Line]) -> str:
    """Return the line with a gap for each long stretch that it had last time too, or the gap alone if that is all."""
    if any(earlier.timeless == line.timeless for earlier in last_time):
        return GAP
    # An order that has changed must be read with its warning, which has not.
    if is_binding(line.text):
        return line.text
    compared = line.timeless.split()
    matchers = [
        SequenceMatcher(None, earlier.timeless.split(), compared) for earlier in last_time[:_MAX_COMPARED_LINES]
    ]
    closest = max(matchers, key=SequenceMatcher.ratio, default=None)
    if closest is None or closest.ratio() < _MIN_LIKENESS:
        return line.text

    words = line.text.split()
    for _, start, length in reversed(closest.get_matching_blocks()):
        first = start + _CONTEXT_WORDS + (0 if start else _OPENING_WORDS)
        last = len(compared) if start + length == len(compared) else start + length - _CONTEXT_WORDS
        if len(" ".join(words[first : max(first, last)])) >= _MIN_GAP_CHARS:
            words[first:last] = [GAP]
    return " ".join(words)


def _with_parents(lines: Sequence[_Line], news: Sequence[str]) -> Iterator[str]:
    """Yield the lines that have news, those that they stand under, and one gap for each stretch between."""
    with_news = {position for position, text in enumerate(news) if text != GAP}
    needed = with_news.union(*(lines[position].parents for position in with_news))
    for position, line in enumerate(lines):
        if position in needed:
            yield " " * line.indent + (news[position] if position in with_news else line.text)
        elif position == 0 or position - 1 in needed:
            yield GAP
