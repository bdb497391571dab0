"""Asking a judge which lessons and priorities the logs show to be over, and removing those."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from memgit.engine.plan import Plan
from memgit.formats.logs import Section
from memgit.formats.refs import newest_day
from memgit.messages import excerpt, quoted, safe_excerpt
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.secrets import hide_secrets
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot, saved
from memgit.text.index import NeighbourIndex
from memgit.text.support import statements
from memgit.text.tokens import terms
from memgit.upkeep.flush.pulls import PullFacts
from memgit.upkeep.flush.records import Ledger, ledger_key
from memgit.upkeep.judge_text import MAX_SHOWN_TITLE_CHARS
from memgit.upkeep.removal import locate, must_stay

_MAX_LINES = 4
_MAX_CANDIDATE_LINES = 3 * _MAX_LINES
_MAX_LINE_CHARS = 400
_MAX_ENTRY_CHARS = 1200
_PROMPT = (
    "This entry is a lesson or a priority. `log_lines` has the recent log lines that come closest to it. Do they "
    "show that it is over: the priority done or abandoned, or the problem behind the lesson fixed for good?"
)
_CHOICES = {
    "keep": "It still applies, or the lines do not show otherwise.",
    "remove": "The lines show that it is over.",
}
_NAMES_PULLS = lazy_pattern(r"\b(?:PRs?|[Pp]ull [Rr]equests?)\b")


class _LogLine(NamedTuple):
    section: Section
    text: str


class Pruner:
    """Asks the judge about each lesson and priority that later log lines touch on, once for each line."""

    def __init__(self, plan: Plan, sections: Sequence[Section], ledger: Ledger, pulls: PullFacts | None) -> None:
        self._plan = plan
        self._sections = sections
        self._ledger = ledger
        self._open_count = pulls.open_count if pulls else None

    def prune(self) -> list[Entry]:
        """Return the entries that were removed. One that this flush has added or changed is not asked about."""
        plan = self._plan
        present = {(entry.path, entry.raw) for entry in plan.snapshot.entries(Role.HOT)}
        pruned = []
        for entry in _prunable_entries(plan.start):
            if entry.path in plan.held or (entry.path, entry.raw) not in present:
                continue
            lines = self._lines_about(entry)
            if self._ask_if_over(entry, lines) and self._remove(entry, lines):
                pruned.append(entry)
        return pruned

    @cached_property
    def _lines(self) -> list[_LogLine]:
        lines = []
        for section in self._sections:
            for text in statements(hide_secrets(section.body)):
                lines.append(_LogLine(section, text))
        return lines

    @cached_property
    def _index(self) -> NeighbourIndex:
        return NeighbourIndex([line.text for line in self._lines])

    def _lines_about(self, entry: Entry) -> list[_LogLine]:
        """Return the log lines that come closest to the entry, best first.

        What a log said before an entry was learned, or in teaching it, cannot show that it is over.
        """
        own_terms = terms(entry.text)
        learned_on = newest_day(entry.sources) or date.min
        found = []
        for position in self._index.neighbours(entry.text, _MAX_CANDIDATE_LINES):
            line = self._lines[position]
            shares_over_a_fifth = len(terms(line.text) & own_terms) > len(own_terms) // 5
            if shares_over_a_fifth and entry.text not in line.text and line.section.log.day >= learned_on:
                found.append(line)
        # Several sections may share a ref. The first of them counts as the one that taught the entry.
        cited = [line.section for line in found if str(line.section.ref) in entry.sources]
        taught_by = min(cited, key=lambda section: section.line, default=None)
        return [line for line in found if line.section is not taught_by][:_MAX_LINES]

    def _ask_if_over(self, entry: Entry, lines: Sequence[_LogLine]) -> bool:
        """Return whether the judge says to remove the entry. It is not asked if it has weighed all of this before."""
        evidence: dict[str, Any] = {
            "entry": safe_excerpt(entry.text, _MAX_ENTRY_CHARS),
            "section": safe_excerpt(entry.section, MAX_SHOWN_TITLE_CHARS),
            "log_lines": [_describe(line) for line in lines],
        }
        weighed = [(line.section.log.day, _weighed_key(entry, line.text)) for line in lines]
        open_count = self._open_count
        if open_count is not None and _NAMES_PULLS.search(entry.text):
            evidence["open_pull_requests"] = open_count
            weighed.append((self._plan.today, _weighed_key(entry, str(open_count))))
        if all(self._ledger.has(day, key) for day, key in weighed):
            return False

        answer = self._plan.ask("prune", _PROMPT, _CHOICES, evidence)
        if answer is None:
            return False
        for day, key in weighed:
            self._ledger.record(day, key)
        return answer.choice == "remove"

    def _remove(self, entry: Entry, lines: Sequence[_LogLine]) -> bool:
        """Remove the entry, citing the closest line. Return False if it is gone already."""
        plan = self._plan
        current = locate(plan.snapshot, entry)
        if current is None:
            return False
        plan.add(
            "prune",
            f"prune {quoted(entry.text)}",
            saved(plan.snapshot.document(entry.path).without([current])),
            entries=[entry.id],
            sources=[str(lines[0].section.ref)] if lines else [],
            reason="the logs show that it is over",
            trailers=plan.judged,
        )
        return True


def waits_on_pulls(snapshot: Snapshot) -> bool:
    """Whether a lesson or priority, such as "Merge open PRs", may depend on what is open."""
    return any(_NAMES_PULLS.search(entry.text) for entry in _prunable_entries(snapshot))


def _prunable_entries(snapshot: Snapshot) -> list[Entry]:
    """Return the hot entries under a heading that `prune_sections` names, except prose and what must stay."""
    words = [word.casefold() for word in snapshot.settings.flush.prune_sections]
    prunable = []
    for entry in snapshot.entries(Role.HOT):
        if entry.kind is Kind.PARAGRAPH or must_stay(entry):
            continue
        if any(word in entry.section.casefold() for word in words):
            prunable.append(entry)
    return prunable


def _describe(line: _LogLine) -> dict[str, str]:
    return {"source": str(line.section.ref), "text": excerpt(line.text, _MAX_LINE_CHARS)}


def _weighed_key(entry: Entry, evidence: str) -> str:
    return ledger_key("p", f"{entry.id} {evidence}")
