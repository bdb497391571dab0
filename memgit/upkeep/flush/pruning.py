"""Removing what is over: resolved lessons, finished priorities, and pull requests that are no longer open."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from memgit.engine.plan import Plan
from memgit.formats.document import Document
from memgit.formats.entries import entry_id, is_protected
from memgit.formats.logs import Section, slugify
from memgit.formats.placement import find_heading, section_range
from memgit.formats.refs import newest_day
from memgit.messages import excerpt, quoted
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.secrets import hide_secrets
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot, saved
from memgit.text.index import NeighbourIndex
from memgit.text.support import statements
from memgit.text.tokens import terms
from memgit.upkeep.ages import must_stay
from memgit.upkeep.flush.ledger import Ledger
from memgit.upkeep.removal import locate, writable_files

_MAX_LINES = 4
_PROMPT = (
    "This entry is a lesson or a priority. `log_lines` has the recent log lines that come closest to it. Do they "
    "show that it is over: the priority done or abandoned, or the problem behind the lesson fixed for good?"
)
_CHOICES = {
    "keep": "It still applies, or the lines do not show otherwise.",
    "remove": "The lines show that it is over.",
}
_NAMES_PULLS = lazy_pattern(r"\b(?:PRs?|[Pp]ull [Rr]equests?)\b")
_PULL = lazy_pattern(r"https?://[^/\s]+/([\w.-]+/[\w.-]+)/pull/(\d+)|(?<![\w/&])([\w.-]+/[\w.-]+)?(?:PR ?#?|#)(\d+)\b")


class OpenPulls(NamedTuple):
    """All the open pull requests of one repository, which is `owner/name` in lower case if that is known."""

    numbers: frozenset[int]
    repository: str | None


class Pruner:
    """Asks the judge about each lesson and priority that later log lines touch on, once for each line."""

    def __init__(self, plan: Plan, sections: Sequence[Section], ledger: Ledger, pulls: OpenPulls | None) -> None:
        self._plan = plan
        self._sections = sections
        self._ledger = ledger
        self._pulls = pulls

    def prune(self) -> list[str]:
        """Return lines for the report."""
        plan = self._plan
        standing = {(entry.path, entry.raw) for entry in plan.snapshot.entries(Role.HOT)}
        entries = [e for e in _prunable(plan.start) if e.path not in plan.held and (e.path, e.raw) in standing]
        return [f"Pruned {entry.id} from {entry.section}" for entry in entries if self._review(entry)]

    @cached_property
    def _lines(self) -> list[tuple[Section, str]]:
        return [(section, line) for section in self._sections for line in statements(hide_secrets(section.body))]

    @cached_property
    def _index(self) -> NeighbourIndex:
        return NeighbourIndex([line for _, line in self._lines])

    def _touching(self, entry: Entry) -> list[tuple[Section, str]]:
        """What a log said before an entry was learned, or in teaching it, cannot show that it is over."""
        own, learned = terms(entry.text), newest_day(entry.sources) or date.min
        near = (self._lines[n] for n in self._index.neighbours(entry.text, 3 * _MAX_LINES))
        found = [
            (section, line)
            for section, line in near
            if len(terms(line) & own) > len(own) // 5 and entry.text not in line and section.log.day >= learned
        ]
        taught = (section for section, _ in found if str(section.ref) in entry.sources)
        first = min(taught, key=lambda section: section.line, default=None)
        return [(section, line) for section, line in found if section is not first][:_MAX_LINES]

    def _review(self, entry: Entry) -> bool:
        plan, found = self._plan, self._touching(entry)
        keys = [(section.log.day, _key(entry, line)) for section, line in found]
        evidence: dict[str, Any] = {
            "entry": excerpt(hide_secrets(entry.text), 1200),
            "section": excerpt(hide_secrets(entry.section), 200),
            "log_lines": [{"source": str(section.ref), "text": excerpt(line, 400)} for section, line in found],
        }
        if self._pulls and _NAMES_PULLS.search(entry.text):
            evidence["open_pull_requests"] = len(self._pulls.numbers)
            keys.append((plan.today, _key(entry, str(len(self._pulls.numbers)))))
        if all(self._ledger.has(*key) for key in keys):
            return False
        answer = plan.ask("prune", _PROMPT, _CHOICES, evidence)
        if answer is None:
            return False
        for key in keys:
            self._ledger.record(*key)
        current = locate(plan.snapshot, entry)
        if answer.choice != "remove" or current is None:
            return False
        plan.add(
            "prune",
            f"prune {quoted(entry.text)}",
            saved(plan.snapshot.document(entry.path).without([current])),
            entries=[entry.id],
            sources=[str(section.ref) for section, _ in found[:1]],
            reason="the logs show that it is over",
            trailers=plan.judged,
        )
        return True


def _key(entry: Entry, line: str) -> str:
    return "p" + entry_id(f"{entry.id} {line}")[1:]


def _prunable(snapshot: Snapshot) -> list[Entry]:
    words = [word.casefold() for word in snapshot.settings.flush.prune_sections]
    listed = (e for e in snapshot.entries(Role.HOT) if e.kind is not Kind.PARAGRAPH and not must_stay(e))
    return [entry for entry in listed if any(word in entry.section.casefold() for word in words)]


def waits_on_pulls(snapshot: Snapshot) -> bool:
    """Whether a lesson or priority, such as "Merge open PRs", may depend on what is open."""
    return any(_NAMES_PULLS.search(entry.text) for entry in _prunable(snapshot))


def lists_pulls(snapshot: Snapshot, paths: Sequence[str]) -> bool:
    return any(find_heading(snapshot.document(path), snapshot.settings.flush.pull_request_section) for path in paths)


def plan_pulls(plan: Plan, pulls: OpenPulls | None) -> list[str]:
    """Drop the listed pull requests that are no longer open, and the section with the last of them."""
    title = plan.snapshot.settings.flush.pull_request_section
    done = []
    for path in filter(lambda path: lists_pulls(plan.snapshot, [path]), writable_files(plan)):
        if pulls is None:
            plan.report("prs-unknown", f"gh is missing or failed, so {title} stays as it is", level="note", path=path)
            continue
        document = plan.snapshot.document(path)
        closed = [e for e in document.entries if slugify(e.section) == slugify(title) and _is_closed(e, pulls)]
        if closed:
            changed = _without_empty_section(document.without(closed), title)
            subject = f"prune {len(closed)} closed from {quoted(title)}"
            plan.add("prune", subject, saved(changed), entries=[e.id for e in closed], waives=["mass-loss"])
            done.append(f"Pruned {len(closed)} closed from {title}")
    return done


def _is_closed(entry: Entry, pulls: OpenPulls) -> bool:
    """An entry that names no pull request, or one of another repository, is unknown and so stays."""
    named = [((a or c).lower(), int(b or d)) for a, b, c, d in _PULL.findall(entry.text)]
    is_ours = all(not repository or pulls.repository in (None, repository) for repository, _ in named)
    is_listed = entry.kind is not Kind.PARAGRAPH and not is_protected(entry)
    return bool(named) and is_ours and is_listed and pulls.numbers.isdisjoint(number for _, number in named)


def _without_empty_section(document: Document, title: str) -> Document:
    heading = find_heading(document, title)
    span = section_range(document, heading)
    following = document.blocks[span.stop : span.stop + 1]
    has_parts = any(heading and block.level > heading.level for block in following)
    if has_parts or any(document.blocks[n].kind not in (Kind.BLANK, Kind.TABLE_HEADER) for n in span):
        return document
    return document.restructured(dict.fromkeys(range(span.start - 1, span.stop)))
