"""Asking a judge which lessons and priorities the logs show to be over, and removing those."""

from collections.abc import Collection, Sequence
from datetime import date
from typing import Any

from memgit.commands.verify.lines import split_lines, terms_of
from memgit.engine.plan import Plan
from memgit.formats.logs import Section
from memgit.formats.refs import newest_day
from memgit.history.library import Library
from memgit.messages import excerpt_about, safe_excerpt
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot
from memgit.text.search_terms import search_terms
from memgit.upkeep.flush.grounds import Support
from memgit.upkeep.flush.pulls import PullFacts
from memgit.upkeep.flush.records import WEIGHED, WRITTEN, Ledger, ledger_key
from memgit.upkeep.flush.revising import Reviser
from memgit.upkeep.judge_text import MAX_SHOWN_TITLE_CHARS
from memgit.upkeep.mentions import LogLine, LogLines, matching, most_telling
from memgit.upkeep.removal import locate, must_stay

_KIND = "prune"
_MAX_LINES = 4
# A line must share two terms with an entry, unless the entry has no more than this many.
_MAX_SHORT_ENTRY_TERMS = 4
_MAX_LINE_CHARS = 300
_MAX_ENTRY_CHARS = 1200
_PROMPT = (
    "This entry is a lesson or a priority. `log_lines` has the recent log lines that come closest to it. Do they "
    "show that it is over: the priority done or abandoned, or the problem behind the lesson fixed for good?"
)
_CHOICES = {
    "keep": "It still applies, or the lines do not show otherwise.",
    "remove": "The lines show that it is over.",
}
_NAMES_PULLS = lazy_pattern(r"\b(?:PRs?|[Pp]ull [Rr]equests?)\b(?! ?#?\d)")


class Pruner:
    """Asks the judge about each lesson and priority that later log lines touch on, once for each line."""

    def __init__(
        self, plan: Plan, library: Library, sections: Sequence[Section], ledger: Ledger, pulls: PullFacts | None
    ) -> None:
        self._plan = plan
        self._log = LogLines(library, sections)
        self._ledger = ledger
        self._open_count = pulls.open_count if pulls else None

    def prune(self, reviser: Reviser, weighed: Collection[Section]) -> list[Entry]:
        """Return the entries that the judge was asked about.

        It is not asked about one that it has just written, or about lines of the sections that it has `weighed`.
        """
        plan = self._plan
        asked = []
        for entry in _prunable_entries(plan.start):
            if entry.path in plan.held or self._ledger.is_marked(WRITTEN, entry, plan.today):
                continue
            if locate(plan.snapshot, entry) and self._weigh(entry, reviser, weighed):
                asked.append(entry)
        return asked

    def _lines_about(self, entry: Entry, after: date) -> list[LogLine]:
        """Return the log lines of the days `after` that come closest to the entry, best first.

        What a log said before an entry was learned, or in teaching it, cannot show that it is over.
        """
        near = self._log.near(entry.text, since=newest_day(entry.sources) or date.min)
        near = [line for line in near if line.section.log.day > after]
        # A heading names a subject, and a copy of the entry says nothing new of it.
        lines = [line for line in near if not line.is_heading and entry.text not in line.text]
        is_short = len(set(search_terms(entry.text))) <= _MAX_SHORT_ENTRY_TERMS
        found = matching(entry.text, lines, min_shared_terms=1 if is_short else 2)
        # Several sections may share a ref. The first of them counts as the one that taught the entry.
        cited = [line.section for line in found if str(line.section.ref) in entry.sources]
        taught_by = min(cited, key=lambda section: section.line, default=None)
        later = [line for line in found if line.section is not taught_by]
        if not any(_speaks_of(entry, line) for line in later):
            return []
        return most_telling(entry.text, later, _MAX_LINES)

    def _weigh(self, entry: Entry, reviser: Reviser, weighed_sections: Collection[Section]) -> bool:
        """Remove the entry if the judge says so. Return False, unasked, if it has weighed all of this before."""
        lines = self._lines_about(entry, after=reviser.last_checked(entry))
        evidence: dict[str, Any] = {
            "entry": safe_excerpt(entry.text, _MAX_ENTRY_CHARS),
            "section": safe_excerpt(entry.section, MAX_SHOWN_TITLE_CHARS),
            "log_lines": [_describe(line, entry) for line in lines],
        }
        weighed = [(line.section.log.day, _weighed_key(entry, line.text)) for line in lines]
        open_count = self._open_count
        if open_count is not None and _NAMES_PULLS.search(entry.text):
            evidence["open_pull_requests"] = open_count
            weighed.append((self._plan.today, _weighed_key(entry, str(open_count))))
        if all(self._ledger.has(day, key) for day, key in weighed):
            return False

        is_settled = "open_pull_requests" not in evidence and all(line.section in weighed_sections for line in lines)
        if is_settled and not self._plan.is_answered(_KIND, _CHOICES, evidence):
            self._ledger.record_all(weighed)
            return False

        answer = self._plan.ask(_KIND, _PROMPT, _CHOICES, evidence)
        if answer is None:
            return True
        self._ledger.record_all(weighed)
        if answer.choice == "remove":
            support = Support(lines[0].section) if lines else None
            reviser.remove(entry, support, reason="the logs show that it is over", is_judged=True)
        return True


def _speaks_of(entry: Entry, line: LogLine) -> bool:
    """Whether one clause of the line is about the entry. Long lines share a few words with every lesson."""
    wanted = terms_of(entry.text)
    if len(wanted) <= _MAX_SHORT_ENTRY_TERMS:
        return True
    for parsed in split_lines(line.text, headings=()):
        for clause in parsed.clauses:
            own = terms_of(clause.text)
            shared = len(wanted & own)
            # A third of the entry's words, or two thirds of the clause's.
            if shared > 1 and 3 * shared >= min(len(wanted), 2 * len(own)):
                return True
    return False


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


def _describe(line: LogLine, entry: Entry) -> dict[str, str]:
    return {"source": str(line.section.ref), "text": excerpt_about(line.text, entry.text, _MAX_LINE_CHARS)}


def _weighed_key(entry: Entry, evidence: str) -> str:
    return ledger_key(WEIGHED, f"{entry.id} {evidence}")
