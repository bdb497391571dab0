"""Asking a judge about each day's unread logs, and acting on the items that those logs bear out."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from memgit.agents.protocol import MAX_BATCH_CHARS
from memgit.commands.add import target_file
from memgit.commands.verify.verdicts import Conclusion
from memgit.engine.plan import Plan
from memgit.errors import MemgitError, RefusedError
from memgit.formats import trailers
from memgit.formats.entries import entry_id
from memgit.formats.logs import Section
from memgit.history.library import Library
from memgit.messages import cause_of, quoted, safe_excerpt
from memgit.model import Answer, Entry, Item, Kind
from memgit.patterns import lazy_pattern
from memgit.store.layouts import Role
from memgit.store.records import is_history
from memgit.text.cleaning import clean_text
from memgit.text.tokens import terms
from memgit.upkeep.flush.grounds import Grounds, UngroundedError, split_source
from memgit.upkeep.flush.items import revise, split_replaces
from memgit.upkeep.flush.marks import Fact, find_facts
from memgit.upkeep.flush.promotion import Promoter
from memgit.upkeep.flush.reading.context import RelatedEntries, ShownMemory, describe_sections
from memgit.upkeep.flush.reading.folding import GAP, Folder
from memgit.upkeep.flush.reading.parts import Part, split_runs
from memgit.upkeep.flush.records import HINTED, Ledger, ledger_key
from memgit.upkeep.flush.revising import Reviser
from memgit.upkeep.flush.standalone import with_day
from memgit.upkeep.judge_text import own_words

_KIND = "promote"
_MAX_DOUBTS = 20
_MAX_DOUBT_CHARS = 200
_MAX_MARKED = 10
_MAX_MARKED_CHARS = 100
# One to four words of letters only, as in "Tools & Services".
_PLAIN_TITLE = lazy_pattern(r"[^\W\d_]{1,20}(?:(?:[ /-]| & )[^\W\d_]{1,20}){0,3}")
_PROMPT = (
    f"`log` is from one day of the agent's log; `{GAP}` stands for what the last section of that name said too, or for "
    "rows of figures. Bring `memory` up to date. First go through its entries one by one: update each whose figure, "
    "count, date or state the logs have overtaken, and remove what is done, past or no longer so, a problem that is "
    "over included. `may_be_stale` and `related` are hints. Then add what is worth keeping for weeks: each new thing "
    "of a kind that a table or list there tracks, a lesson or workaround, a finding, a milestone, a new priority. "
    "Routine status is not. Read all the days first, and change an entry once, to its latest state. Keep entries "
    "under 240 characters where you can, and keep their warnings. You may round a figure, and work out a difference "
    "or percent from two that the entry gives. memgit stores anything `marked` itself, and moves old entries out to "
    "make room. If there is a `topic`, add only what concerns it."
)
_CHOICES = {
    "promote": (
        'Give one item for each change. `source` cites a section and words of the deciding line: logs/DAY#heading "its '
        'words". To add: `text` is a line that makes sense alone, or a row `| a | b |`, and `section` is a heading, a '
        "new short title, or a file such as topics/deploys.md. To update: `replaces` is the entry's id, and `text` all "
        "of it anew, with every fact that still holds; or `replaces` is the id, a space and exact words of the entry, "
        "and `text` takes only their place. To remove: the same, with no `text`. An update moves a bullet if you give "
        "another `section`. If an id is there twice, `section` says which."
    ),
    "skip": "This changes nothing in memory.",
}


class _Proposal(NamedTuple):
    """An item, and the parts that the judge was asked about."""

    item: Item
    parts: Sequence[Part]

    @property
    def has_default_source(self) -> bool:
        """A judge that knows one section to a question cites the question's `source` for everything."""
        return self.item.source.strip() == str(self.parts[0].section.ref)

    @property
    def is_quoting(self) -> bool:
        """Such a judge knows too that it may remove an entry, and that naming another section moves one."""
        return bool(split_source(self.item.source)[1])


class LogReader:
    """`sections` are all that an item may cite, and `stale` has the findings of `verify`."""

    def __init__(
        self,
        plan: Plan,
        library: Library,
        sections: Sequence[Section],
        stale: Mapping[Entry, Sequence[Conclusion]],
        ledger: Ledger,
        topic: str | None,
    ) -> None:
        self._stale = stale
        self._plan = plan
        self._ledger = ledger
        self._topic = topic
        self._memory = ShownMemory(plan.snapshot)
        self._related = RelatedEntries(library)
        self._headings = describe_sections(plan.snapshot)
        self._folder = Folder(tracked=frozenset().union(*(terms(entry.text) for entry in self._memory.entries)))
        self._grounds = Grounds(sections, self._memory.entries)
        topic_entries = [entry for entry in plan.snapshot.entries(Role.TOPIC) if not is_history(entry.path)]
        self._changeable = [*self._memory.entries, *(entry for entry in topic_entries if entry.sources)]
        self._unanswered: set[Part] = set()
        self._unread: set[Part] = set()
        self.weighed: set[Section] = set()
        """The sections that were read by a judge who quotes lines, and so knows that it may remove entries too."""
        self.passed_over: list[date] = []
        """The days of the sections that the judge has read for the topic only."""

    def read(self, parts: Sequence[Part], reviser: Reviser, new_promoter: Callable[[], Promoter]) -> list[Part]:
        """Return the parts that remain unread: those with no answer, and those behind an item that was rejected."""
        proposals = self._ask_about([part for part in parts if not self._ledger.has(part.day, self._key_of(part))])
        # What is removed goes first, or a new wording of it would be taken for a repeat. A ref opens with its day.
        for proposal in sorted(proposals, key=lambda proposal: proposal.item.source.strip().partition("#")[0]):
            if proposal.item.replaces.strip():
                self._act_on(proposal, lambda proposal: self._revise(proposal, reviser))
        promoter = new_promoter()
        for proposal in proposals:
            if not proposal.item.replaces.strip():
                self._act_on(proposal, lambda proposal: self._add(proposal, promoter))

        if any(proposal.is_quoting for proposal in proposals):
            self.weighed = {part.section for part in parts if part not in self._unanswered}
        for part in parts:
            if part not in self._unread:
                self._ledger.record(part.day, self._key_of(part))
                if self._topic:
                    self.passed_over.append(part.day)
        return [part for part in parts if part in self._unread]

    def _key_of(self, part: Part) -> str:
        # Under a topic the judge passes over everything else, so the section is still to be read for that.
        return ledger_key("t", f"{self._topic} {part.key}") if self._topic else part.key

    def _ask_about(self, parts: Sequence[Part]) -> list[_Proposal]:
        runs = split_runs(parts, lambda run: self._plan.is_answered(_KIND, _CHOICES, self._evidence(run)))
        # A judge that reads only its question needs memory repeated there, which only a small request can afford.
        has_room = self._memory.chars + sum(len(part.text) for part in parts) <= MAX_BATCH_CHARS
        proposals = []
        for run in runs:
            answer = self._ask(run, has_room=has_room)
            if answer is None:
                self._unanswered.update(run)
                self._unread.update(run)
                continue
            # Beside a small request the findings are questions of their own, and those stay open until answered.
            for entry, _ in self._doubts_from(run) if not has_room else ():
                self._ledger.mark(HINTED, entry.id, self._plan.today)
            if answer.choice == "promote":
                # "promote" with no item is rejected like an empty item, so that the parts stay unread.
                proposals += [_Proposal(item, run) for item in answer.items or [Item("")]]
        return proposals

    def _evidence(self, run: Sequence[Part]) -> dict[str, Any]:
        """The id hashes the whole text, since how it is folded depends on what else is unread."""
        evidence = {"source": str(run[0].section.ref), "log": "\n\n".join(part.text for part in run)}
        if self._topic:
            evidence["topic"] = self._topic
        return evidence

    def _ask(self, run: Sequence[Part], *, has_room: bool) -> Answer | None:
        sections = dict.fromkeys(part.section for part in run)
        marked = [fact for section in sections for fact in self._marked_in(section)]
        context = {
            "log": "\n".join(self._folder.fold(part) for part in run),
            "marked": [safe_excerpt(fact.text, _MAX_MARKED_CHARS) for fact in marked[:_MAX_MARKED]],
            "related": self._related.describe(run, has_room=has_room),
            "sections": self._headings if has_room else list(map(_title_of, self._headings)),
            "may_be_stale": [f"{entry.id} {reason}" for entry, reason in self._doubts_from(run)],
        }
        context = {name: value for name, value in context.items() if value}
        return self._plan.ask(_KIND, _PROMPT, _CHOICES, self._evidence(run), context, self._memory.lines)

    def _doubts_from(self, run: Sequence[Part]) -> list[tuple[Entry, str]]:
        """Return the entries that `verify` finds overtaken by these parts, each with the reason."""
        refs = {str(part.section.ref) for part in run}
        shown = {entry.id for entry in self._changeable}
        doubts = []
        for entry, findings in self._stale.items():
            for finding in findings:
                if finding.evidence[0].ref in refs and entry.id in shown:
                    doubts.append((entry, safe_excerpt(finding.reason, _MAX_DOUBT_CHARS)))
        return doubts[:_MAX_DOUBTS]

    def _act_on(self, proposal: _Proposal, act: Callable[[_Proposal], None]) -> None:
        try:
            act(proposal)
        except UngroundedError as error:
            section = self._leave_unread(proposal, error.section)
            item = proposal.item
            what = (
                quoted(item.text) if item.text.strip() or not item.replaces else f"removal of {quoted(item.replaces)}"
            )
            message = f"the judge's {what} was rejected: {error}"
            self._plan.report("answer-rejected", message, path=section.log.path, line=section.line)

    def _leave_unread(self, proposal: _Proposal, section: Section | None) -> Section:
        """Have the judge asked again about `section`, or about all the parts if it is not among them."""
        parts = [part for part in proposal.parts if part.section == section] or proposal.parts
        self._unread.update(parts)
        return parts[0].section

    def _revise(self, proposal: _Proposal, reviser: Reviser) -> None:
        item = proposal.item
        entry = self._named_by(item)
        is_elsewhere = proposal.is_quoting and item.section.strip() and not _is_under(entry, item.section)
        can_move = entry.kind is Kind.BULLET and entry.path in self._memory.lines and not item.section.endswith(".md")
        move_to = _safe_title(item.section, self._headings) if is_elsewhere and can_move else ""
        revise(reviser, self._grounds, entry, item, is_default_source=proposal.has_default_source, move_to=move_to)

    def _named_by(self, item: Item) -> Entry:
        """The same words in two places have one id, and then the item's `section` has to tell which it means."""
        wanted, _ = split_replaces(item)
        entries = [entry for entry in self._changeable if entry.id == wanted]
        if not entries:
            raise UngroundedError("it replaces an entry that the judge was not shown")
        shown = [entry for entry in entries if entry.path in self._memory.lines] or entries
        in_section = [entry for entry in shown if _is_under(entry, item.section)] or shown
        if len({(entry.path, entry.headings) for entry in in_section}) > 1:
            raise UngroundedError(f"{wanted} is in more than one place, and its `section` does not say which")
        return in_section[0]

    def _add(self, proposal: _Proposal, promoter: Promoter) -> None:
        item = proposal.item
        text = own_words(item.text)
        try:
            clean_text(text)
            clean_text(item.section or "none")
            file = target_file(self._plan.snapshot, item.section) if item.section.endswith(".md") else None
        except MemgitError as error:
            raise UngroundedError(cause_of(error)) from None
        support = self._grounds.support(text, None, item.source, is_default=proposal.has_default_source)
        fact = Fact(
            key=self._fact_key(text, support.section),
            evidence=support.section,
            section="" if file else _safe_title(item.section, self._headings),
            text=with_day(text, support.section.log.day),
            file=file,
            trailers=(*((trailers.SOURCE, ref) for ref in support.further), *self._plan.judged),
        )
        if not promoter.promote(fact):
            self._leave_unread(proposal, support.section)

    def _fact_key(self, text: str, evidence: Section) -> str:
        """A marked bullet keeps its own key, or a judge could bring it back after it was forgotten."""
        for fact in self._marked_in(evidence):
            if terms(fact.text) == terms(text):
                return fact.key
        return entry_id(text)

    def _marked_in(self, section: Section) -> list[Fact]:
        try:
            return list(find_facts(section, self._plan.start.settings.flush))
        except RefusedError:
            # A section that cannot be parsed has been reported already, and a judge can still read it.
            return []


def _is_under(entry: Entry, section: str) -> bool:
    """Whether `section` names the entry's file or headings, as "Staging > Db" does."""
    return terms(_title_of(section)) <= terms(" ".join([entry.path, *entry.headings, entry.lead_in]))


def _title_of(section: str) -> str:
    return re.split(r"[|\n]", section)[0].strip("# ")


def _safe_title(wanted: str, known: Sequence[str]) -> str:
    """A heading cites no source, so a new one is a few plain words and cannot carry a claim."""
    title = _title_of(wanted)
    if title and (title in map(_title_of, known) or _PLAIN_TITLE.fullmatch(title)):
        return title
    return "Notes"
