"""Acting on the entries that `verify` finds stale: correcting the certain ones, and asking about the others."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date

from memgit.commands.verify.checked import plan_keeping
from memgit.commands.verify.verdicts import Conclusion
from memgit.engine.plan import Plan
from memgit.errors import MemgitError
from memgit.formats.logs import Section
from memgit.messages import cause_of, excerpt_about, quoted, safe_excerpt
from memgit.model import Answer, Entry, Item
from memgit.remedies import Command, Remedy
from memgit.secrets import hide_secrets
from memgit.store.pairs import related_to
from memgit.text.relations import Relation
from memgit.text.subjects import FORMER_VALUE
from memgit.text.tokens import terms
from memgit.upkeep.flush.grounds import Grounds, Support, UngroundedError
from memgit.upkeep.flush.items import revise
from memgit.upkeep.flush.records import HINTED, WEIGHED, WRITTEN, Ledger, ledger_key
from memgit.upkeep.flush.revising import Reviser, Update, may_be_revised
from memgit.upkeep.flush.scope import citable_sections
from memgit.upkeep.judge_text import MAX_SHOWN_TITLE_CHARS, shown
from memgit.upkeep.removal import locate

_KIND = "refresh"
_MAX_LINE_CHARS = 300
_MAX_LISTED_CHARS = 80
_MAX_REASON_CHARS = 200
_PROMPT = (
    "A later log seems to overtake this entry. A plan, an echo of memory or a report on another thing does not. If "
    "another of your answers changes the entry, that one counts."
)
_CHOICES = {
    "keep": "You cannot tell.",
    "current": "The finding is wrong, and the entry holds as it is.",
    "update": "Give one item whose `text` is all of the entry anew, with every fact that still holds.",
    "remove": "All of it is done, or no longer so.",
}


class Refresher:
    """`window` has the sections that a judge was shown besides, on which an update may draw."""

    def __init__(self, plan: Plan, reviser: Reviser, ledger: Ledger, window: Sequence[Section]) -> None:
        self._plan = plan
        self._reviser = reviser
        self._ledger = ledger
        self._window = window

    def refresh(self, stale: Mapping[Entry, Sequence[Conclusion]], asked_already: Collection[Entry]) -> list[str]:
        """Return a line for the flush's report about each stale entry that stands."""
        plan = self._plan
        standing = []
        for entry, findings in stale.items():
            if not locate(plan.snapshot, entry):
                continue
            may_ask = entry not in asked_already and not self._ledger.is_marked(WRITTEN, entry, plan.today)
            if not self._settle(entry, findings, may_ask=may_ask):
                standing.append(self._report_standing(entry, findings[0]))
        return standing

    def _settle(self, entry: Entry, findings: Sequence[Conclusion], *, may_ask: bool) -> bool:
        """Return whether the entry was corrected or removed, or found to hold."""
        plan = self._plan
        cited = list(self._cited_sections(findings))
        if not cited or not may_be_revised(plan, entry):
            return False
        steps_before = len(plan.steps)
        try:
            if self._is_certain(entry, findings):
                self._correct(entry, findings[0], cited[0])
            elif may_ask and plan.judge:
                self._ask(entry, findings, cited)
        except MemgitError as error:
            message = f"{entry.id} was not refreshed: {cause_of(error)}"
            plan.report("not-promoted", message, path=entry.path, line=entry.line)
        except UngroundedError as error:
            message = f"the judge's text for {entry.id} was rejected: {error}"
            plan.report("answer-rejected", message, path=entry.path, line=entry.line)
        return len(plan.steps) > steps_before

    def _is_certain(self, entry: Entry, findings: Sequence[Conclusion]) -> bool:
        first, *further = findings
        correction = first.correction
        # With a finding on another claim, the corrected entry would cite a log that overtakes it.
        if correction is None or not all(_is_same_change(first, finding) for finding in further):
            return False
        if not correction:
            return True
        # If memory has the new value too, `resolve` or a person has seen the pair and kept both.
        others = [other for other in self._plan.snapshot.document(entry.path).entries if other.id != entry.id]
        related = related_to(FORMER_VALUE.sub("", correction), others)
        return not any(assessment.relation is Relation.DUPLICATE for _, assessment in related)

    def _cited_sections(self, findings: Sequence[Conclusion]) -> Iterator[Section]:
        """Yield the sections behind the findings, the deciding one first. A log that is held back has none."""
        for finding in findings:
            for citation in finding.evidence:
                day = date.fromisoformat(citation.date or "")
                sections = citable_sections(self._plan, self._plan.snapshot.logs(day, day))
                named = [section for section in sections if str(section.ref) == citation.ref]
                if not named:
                    return
                yield from named

    def _correct(self, entry: Entry, finding: Conclusion, section: Section) -> None:
        reason = f"stale: {safe_excerpt(finding.reason, _MAX_REASON_CHARS)}"
        if finding.correction:
            self._reviser.update(entry, Update(finding.correction), Support(section), reason=reason, is_judged=False)
        else:
            self._reviser.remove(entry, Support(section), reason=reason, is_judged=False)

    def _ask(self, entry: Entry, findings: Sequence[Conclusion], cited: Sequence[Section]) -> None:
        """A judge who could not tell is not asked again until the evidence changes."""
        lines = _describe_lines(findings)
        day = cited[0].log.day
        key = ledger_key(WEIGHED, f"{entry.id} {lines}")
        if self._ledger.has(day, key):
            return
        evidence = {
            "entry": shown(entry.text),
            "section": safe_excerpt(entry.section, MAX_SHOWN_TITLE_CHARS),
            "finding": safe_excerpt("; ".join(finding.reason for finding in findings), _MAX_LINE_CHARS),
            "log_lines": lines,
        }
        # It has just read the day with this finding beside it, and has left the entry alone.
        was_hinted = self._ledger.is_marked(HINTED, entry, self._plan.today)
        if was_hinted and not self._plan.is_answered(_KIND, _CHOICES, evidence):
            return
        if answer := self._plan.ask(_KIND, _PROMPT, _CHOICES, evidence):
            self._follow(answer, entry, findings, cited)
            self._ledger.record(day, key)

    def _follow(self, answer: Answer, entry: Entry, findings: Sequence[Conclusion], cited: Sequence[Section]) -> None:
        deciding = findings[0].evidence[0]
        if answer.choice == "current":
            plan_keeping(self._plan, entry, findings, is_judged=True)
        elif answer.choice == "remove":
            reason = f"stale: {safe_excerpt(findings[0].reason, _MAX_REASON_CHARS)}"
            self._reviser.remove(entry, Support(cited[0]), reason=reason, is_judged=True)
        elif answer.choice == "update":
            if len(answer.items) != 1 or not answer.items[0].text.strip() or shown(entry.text) != entry.text:
                raise UngroundedError("the judge must see all of the entry, and give one new text for it")
            sections = sorted(dict.fromkeys([*self._window, *cited]), key=lambda section: section.log.day)
            item = Item(answer.items[0].text, source=f'{deciding.ref} "{" ".join(deciding.lines[:1])}"')
            revise(self._reviser, Grounds(sections), entry, item)

    def _report_standing(self, entry: Entry, finding: Conclusion) -> str:
        source = finding.evidence[0].ref
        what = f"{quoted(entry.text, _MAX_LISTED_CHARS)}: {safe_excerpt(finding.reason, _MAX_REASON_CHARS)}"
        current = locate(self._plan.snapshot, entry) or entry
        fix = Remedy("see ", Command("memgit", "verify", entry.id))
        self._plan.report("stale", f"{what} ({source})", level="note", path=entry.path, line=current.line, fix=fix)
        return f"MAY BE STALE: {entry.id} {what} (see {source})"


def _is_same_change(certain: Conclusion, other: Conclusion) -> bool:
    """Two rules may find one change. A certain finding's line says nothing else, and its correction has both values."""
    return other.evidence == certain.evidence or terms(other.reason) <= terms(f"{certain.reason} {certain.correction}")


def _describe_lines(findings: Sequence[Conclusion]) -> list[dict[str, str]]:
    lines = []
    for finding in findings:
        for citation in finding.evidence:
            for line in citation.lines:
                text = excerpt_about(hide_secrets(line), finding.reason, _MAX_LINE_CHARS)
                lines.append({"source": citation.ref, "text": text})
    return lines
