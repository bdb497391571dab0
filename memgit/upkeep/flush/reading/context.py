"""What a judge is shown of memory beside the logs. An answer outlives changes to it."""

import re
from collections.abc import Collection, Sequence
from itertools import product
from typing import Any

from memgit.formats.blocks import Block
from memgit.history.index.postings import FileVersion
from memgit.history.library import Library
from memgit.messages import safe_excerpt
from memgit.model import Entry, Kind
from memgit.secrets import hide_secrets
from memgit.store.budgets import measure_budgets
from memgit.store.layouts import Force, Role
from memgit.store.records import is_history
from memgit.store.snapshot import Snapshot
from memgit.text.search_terms import search_terms
from memgit.text.subjects import read_claim
from memgit.text.tokens import is_value_or_date
from memgit.upkeep.flush.reading.parts import Part
from memgit.upkeep.judge_text import MAX_SHOWN_TITLE_CHARS
from memgit.upkeep.mentions import entries_near

_MAX_MEMORY_CHARS = 120_000
_MAX_SECTIONS = 20
_MAX_HEADER_CHARS = 100
_MAX_RELATED = 4
_MAX_RELATED_CHARS = 600

_MIN_RELATEDNESS = 0.4
_SUBJECT_BONUS = 0.25


class ShownMemory:
    """The hot files as a judge sees them, and the entries that it may therefore change. No heading is among those."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.lines: dict[str, list[str]] = {}
        """By path: the file's size, its headings and table headers, and each entry after its id."""
        self.entries: list[Entry] = []
        self.chars = 0
        for path in snapshot.paths(Role.HOT):
            self.lines[path] = self._show_file(snapshot, path)
        self.headings = _describe_sections(snapshot)
        in_topics = [entry for entry in snapshot.entries(Role.TOPIC) if entry.sources and not is_history(entry.path)]
        self.changeable = [*self.entries, *in_topics]
        """A topic's entry with no source may be a person's own note."""

    def _show_file(self, snapshot: Snapshot, path: str) -> list[str]:
        document = snapshot.document(path)
        lines = {block.line: line for block in document.blocks if (line := _show_structure(block))}
        for entry in document.entries:
            if self.chars + len(entry.text) > _MAX_MEMORY_CHARS:
                lines[entry.line] = "(an entry for which there is no room here)"
                continue
            self.chars += len(entry.text)
            lines[entry.line] = f"{entry.id} {hide_secrets(entry.text)}"
            self.entries.append(entry)
        limits = [str(budget) for budget in measure_budgets(snapshot, path) if budget.force is not Force.ADVICE]
        size = [f"(uses {'; '.join(limits)})"] if limits else []
        return size + [lines[number] for number in sorted(lines)]


def _show_structure(block: Block) -> str | None:
    if block.kind is Kind.HEADING:
        return f"{'#' * block.level} {safe_excerpt(block.title, MAX_SHOWN_TITLE_CHARS)}"
    if block.kind is Kind.TABLE_HEADER:
        return safe_excerpt(block.raw.partition("\n")[0], MAX_SHOWN_TITLE_CHARS)
    return None


def _describe_sections(snapshot: Snapshot) -> list[str]:
    """Return the main file's headings. That of a table has its columns too, as in "Articles | Date | Title |"."""
    main = snapshot.path_of(Role.HOT)
    if not main:
        return []
    sections: list[str] = []
    for block in snapshot.document(main).blocks:
        if block.kind is Kind.HEADING and block.level > 1:
            sections.append(safe_excerpt(block.title))
        elif block.kind is Kind.TABLE_HEADER and sections and "|" not in sections[-1]:
            columns = block.raw.partition("\n")[0]
            sections[-1] += " " + safe_excerpt(columns, _MAX_HEADER_CHARS)
    return sections[:_MAX_SECTIONS]


def title_in(section: str) -> str:
    """Return the heading alone, of a section as it was described to a judge or as the judge names it."""
    return re.split(r"[|\n]", section)[0].strip("# ")


class RelatedEntries:
    """Finds the entries that a run of parts may repeat or update, in the store before the flush."""

    def __init__(self, library: Library) -> None:
        self._library = library
        # They are ranked apart, or the many entries of topics that are never shown would crowd out the hot ones.
        self._hot_files = library.live(Role.HOT)
        self._topic_files = [file for file in library.live(Role.TOPIC) if not is_history(file.path)]

    def describe(self, parts: Sequence[Part], *, has_room: bool) -> list[dict[str, Any]]:
        """Return the closest first, each whole. Those of the hot files, which `memory` has, only if there is room."""
        files = [self._hot_files, self._topic_files] if has_room else [self._topic_files]
        scores: dict[Entry, float] = {}
        for part in parts:
            for entry, score in self._score(part, files).items():
                scores[entry] = max(score, scores.get(entry, 0))

        closest = sorted(scores, key=lambda entry: -scores[entry])[:_MAX_RELATED]
        related = [entry for entry in closest if scores[entry] >= _MIN_RELATEDNESS]
        return [{"id": entry.id, "text": hide_secrets(entry.text)} for entry in related]

    def _score(self, part: Part, files: Sequence[Collection[FileVersion]]) -> dict[Entry, float]:
        heading = part.section.heading
        part_terms = set(search_terms(part.text))
        scores = {}
        # The entry that a section updates often shares only its subject with it, since the values are new.
        for query, pool in product((heading, part.text), files):
            for entry in entries_near(self._library, pool, query):
                if len(entry.text) <= _MAX_RELATED_CHARS and (pool is self._hot_files or entry.sources):
                    scores[entry] = _relatedness(entry, heading, part_terms)
        return scores


def _relatedness(entry: Entry, heading: str, part_terms: set[str]) -> float:
    """Return the share of the entry's words that the section has, and more if it has the entry's subject."""
    words = {term for term in search_terms(entry.text) if not is_value_or_date(term)}
    score = len(words & part_terms) / max(len(words), 1)
    subject = set(search_terms(read_claim(entry.text).subject))
    if subject and (subject <= part_terms or subject.intersection(search_terms(heading))):
        score += _SUBJECT_BONUS
    return score
