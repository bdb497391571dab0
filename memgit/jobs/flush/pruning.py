"""Removing what is over: resolved lessons, finished priorities, and pull requests that are no longer open."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memgit.formats.document import Document
from memgit.formats.entries import is_protected
from memgit.formats.logs import Section, slugify
from memgit.formats.placement import find_heading, section_range
from memgit.jobs.gc.removal import locate, writable_files
from memgit.meaning.ranking import Ranker
from memgit.meaning.support import statements
from memgit.meaning.tokens import terms
from memgit.model import Entry, Kind, excerpt
from memgit.plan import Plan, quoted, saved
from memgit.secrets import hide_secrets
from memgit.snapshot import Snapshot

_MAX_LINES = 4
_PROMPT = (
    "This entry is a lesson or a priority. `log_lines` has the recent log lines that come closest to it. Do they "
    "show that it is over: the priority done or abandoned, or the problem behind the lesson fixed for good?"
)
_CHOICES = {
    "keep": "It still applies, or the lines do not show otherwise.",
    "remove": "The lines show that it is over.",
}
_PULL = re.compile(r"https?://[^/\s]+/([\w.-]+/[\w.-]+)/pull/(\d+)|(?<![\w/&])([\w.-]+/[\w.-]+)?(?:PR ?#?|#)(\d+)\b")


class OpenPulls(NamedTuple):
    """All the open pull requests of one repository, which is `owner/name` in lower case if that is known."""

    numbers: frozenset[int]
    repository: str | None


def plan_pruning(plan: Plan, sections: Sequence[Section], pulls: OpenPulls | None) -> list[str]:
    """Ask the judge about each lesson and priority that the logs touch on. Return lines for the report."""
    words = plan.snapshot.settings.flush.prune_sections
    lines = [(str(s.ref), line) for s in sections for line in statements(hide_secrets(s.body))]
    ranker = Ranker([line for _, line in lines])
    done = []
    for entry in (entry for path in writable_files(plan) for entry in plan.start.document(path).entries):
        is_prunable = any(word.casefold() in entry.section.casefold() for word in words)
        if not is_prunable or entry.kind is Kind.PARAGRAPH or is_protected(entry):
            continue
        near = (lines[n] for n, _ in ranker.rank(entry.text)[: 3 * _MAX_LINES])
        needed = 1 + len(terms(entry.text)) // 5
        found = [
            (ref, line)
            for ref, line in near
            if len(terms(line) & terms(entry.text)) >= needed and line.find(entry.text) < 0
        ]
        facts = {"open_pull_requests": len(pulls.numbers)} if pulls and re.search(r"\bPRs?\b", entry.text) else {}
        if not found and not facts:
            continue
        shown = [{"source": ref, "text": excerpt(line, 400)} for ref, line in found[:_MAX_LINES]]
        evidence = {
            "entry": excerpt(hide_secrets(entry.text), 1200),
            "section": entry.section,
            "log_lines": shown,
            **facts,
        }
        answer = plan.ask("prune", _PROMPT, _CHOICES, evidence)
        if answer and answer.choice == "remove" and (current := locate(plan.snapshot, entry)):
            plan.add(
                "prune",
                f"prune {quoted(entry.text)}",
                saved(plan.snapshot.document(entry.path).without([current])),
                entries=[entry.id],
                sources=[ref for ref, _ in found[:1]],
                reason="the logs show that it is over",
                trailers=plan.judged,
            )
            done.append(f"Pruned {entry.id} from {entry.section}")
    return done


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
