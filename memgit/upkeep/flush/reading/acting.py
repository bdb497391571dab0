"""Carrying out the items of a judge's answers that the logs bear out."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from memgit.commands.add import target_file
from memgit.engine.plan import Plan
from memgit.errors import MemgitError
from memgit.formats import trailers
from memgit.formats.entries import entry_id
from memgit.formats.logs import Section
from memgit.messages import cause_of, quoted
from memgit.model import Entry, Item, Kind
from memgit.patterns import lazy_pattern
from memgit.text.cleaning import clean_text
from memgit.text.tokens import terms
from memgit.upkeep.flush.grounds import Grounds, UngroundedError
from memgit.upkeep.flush.items import revise, split_replaces
from memgit.upkeep.flush.marks import Fact, facts_or_none
from memgit.upkeep.flush.promotion import Promoter
from memgit.upkeep.flush.reading.asking import Proposal
from memgit.upkeep.flush.reading.context import ShownMemory, title_in
from memgit.upkeep.flush.reading.parts import Part
from memgit.upkeep.flush.revising import Reviser
from memgit.upkeep.flush.standalone import with_day
from memgit.upkeep.judge_text import own_words

# One to four words of letters only, as in "Tools & Services".
_PLAIN_TITLE = lazy_pattern(r"[^\W\d_]{1,20}(?:(?:[ /-]| & )[^\W\d_]{1,20}){0,3}")


class Actor:
    """`sections` are all that an item may cite."""

    def __init__(self, plan: Plan, memory: ShownMemory, sections: Sequence[Section]) -> None:
        self._plan = plan
        self._memory = memory
        self._grounds = Grounds(sections, memory.entries)
        self.unread: set[Part] = set()
        """The parts to ask about again, since an item on them was rejected or could not be stored."""

    def revise_all(self, proposals: Sequence[Proposal], reviser: Reviser) -> None:
        """Make the updates and removals, those that cite an earlier day first."""
        for proposal in sorted(proposals, key=lambda proposal: proposal.item.source.strip().partition("#")[0]):
            if proposal.item.replaces.strip():
                with self._reporting_rejection(proposal):
                    self._revise(proposal, reviser)

    def add_all(self, proposals: Sequence[Proposal], promoter: Promoter) -> None:
        for proposal in proposals:
            if not proposal.item.replaces.strip():
                with self._reporting_rejection(proposal):
                    self._add(proposal, promoter)

    @contextmanager
    def _reporting_rejection(self, proposal: Proposal) -> Iterator[None]:
        try:
            yield
        except UngroundedError as error:
            section = self._leave_unread(proposal, error.section)
            item = proposal.item
            is_removal = item.replaces and not item.text.strip()
            what = f"removal of {quoted(item.replaces)}" if is_removal else quoted(item.text)
            message = f"the judge's {what} was rejected: {error}"
            self._plan.report("answer-rejected", message, path=section.log.path, line=section.line)

    def _leave_unread(self, proposal: Proposal, section: Section | None) -> Section:
        """Have the judge asked again about `section`, or about all the parts if it is not among them."""
        parts = [part for part in proposal.parts if part.section == section] or proposal.parts
        self.unread.update(parts)
        return parts[0].section

    def _revise(self, proposal: Proposal, reviser: Reviser) -> None:
        item = proposal.item
        entry = self._named_by(item)
        is_elsewhere = proposal.is_quoting and item.section.strip() and not _is_under(entry, item.section)
        can_move = entry.kind is Kind.BULLET and entry.path in self._memory.lines and not item.section.endswith(".md")
        move_to = _safe_title(item.section, self._memory.headings) if is_elsewhere and can_move else ""
        revise(reviser, self._grounds, entry, item, is_default_source=proposal.has_default_source, move_to=move_to)

    def _named_by(self, item: Item) -> Entry:
        """The same words in two places have one id, and then the item's `section` has to tell which it means."""
        wanted, _ = split_replaces(item)
        entries = [entry for entry in self._memory.changeable if entry.id == wanted]
        if not entries:
            raise UngroundedError("it replaces an entry that the judge was not shown")
        shown = [entry for entry in entries if entry.path in self._memory.lines] or entries
        in_section = [entry for entry in shown if _is_under(entry, item.section)] or shown
        if len({(entry.path, entry.headings) for entry in in_section}) > 1:
            raise UngroundedError(f"{wanted} is in more than one place, and its `section` does not say which")
        return in_section[0]

    def _add(self, proposal: Proposal, promoter: Promoter) -> None:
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
            section="" if file else _safe_title(item.section, self._memory.headings),
            text=with_day(text, support.section.log.day),
            file=file,
            trailers=(*((trailers.SOURCE, ref) for ref in support.further), *self._plan.judged),
        )
        if not promoter.promote(fact):
            self._leave_unread(proposal, support.section)

    def _fact_key(self, text: str, evidence: Section) -> str:
        """A marked bullet keeps its own key, or a judge could bring it back after it was forgotten."""
        for fact in facts_or_none(evidence, self._plan.start.settings.flush):
            if terms(fact.text) == terms(text):
                return fact.key
        return entry_id(text)


def _is_under(entry: Entry, section: str) -> bool:
    """Whether `section` names the entry's file or headings, as "Staging > Db" does."""
    return terms(title_in(section)) <= terms(" ".join([entry.path, *entry.headings, entry.lead_in]))


def _safe_title(wanted: str, known: Sequence[str]) -> str:
    """A heading cites no source, so a new one is a few plain words and cannot carry a claim."""
    title = title_in(wanted)
    if title and (title in map(title_in, known) or _PLAIN_TITLE.fullmatch(title)):
        return title
    return "Notes"
