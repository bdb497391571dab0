"""Putting each day's unread logs to a judge."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from memgit.agents.protocol import MAX_BATCH_CHARS
from memgit.commands.verify.verdicts import Conclusion
from memgit.engine.plan import Plan
from memgit.history.library import Library
from memgit.messages import safe_excerpt
from memgit.model import Answer, Entry, Item
from memgit.text.tokens import terms
from memgit.upkeep.flush.grounds import split_source
from memgit.upkeep.flush.marks import facts_or_none
from memgit.upkeep.flush.reading.context import RelatedEntries, ShownMemory, title_in
from memgit.upkeep.flush.reading.folding import GAP, Folder
from memgit.upkeep.flush.reading.parts import Part, split_runs

_KIND = "promote"
_MAX_DOUBTS = 20
_MAX_DOUBT_CHARS = 200
_MAX_MARKED = 10
_MAX_MARKED_CHARS = 100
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


class Proposal(NamedTuple):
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


class Replies(NamedTuple):
    proposals: list[Proposal]
    unanswered: set[Part]
    hinted: list[Entry]
    """The entries of which the judge was told, in a question that it answered, that they may be stale."""


class Asker:
    """`stale` has the findings of `verify`. `topic` narrows what the judge is asked to add."""

    def __init__(
        self,
        plan: Plan,
        library: Library,
        memory: ShownMemory,
        stale: Mapping[Entry, Sequence[Conclusion]],
        topic: str | None,
    ) -> None:
        self._plan = plan
        self._memory = memory
        self._stale = stale
        self._topic = topic
        self._related = RelatedEntries(library)
        self._folder = Folder(tracked=frozenset().union(*(terms(entry.text) for entry in memory.entries)))

    def ask(self, parts: Sequence[Part]) -> Replies:
        runs = split_runs(parts, lambda run: self._plan.is_answered(_KIND, _CHOICES, self._evidence(run)))
        # A judge that reads only its question needs memory repeated there, which only a small request can afford.
        has_room = self._memory.chars + sum(len(part.text) for part in parts) <= MAX_BATCH_CHARS
        replies = Replies(proposals=[], unanswered=set(), hinted=[])
        for run in runs:
            answer = self._ask(run, has_room=has_room)
            if answer is None:
                replies.unanswered.update(run)
                continue
            # Beside a small request the findings are questions of their own, and those stay open until answered.
            if not has_room:
                replies.hinted.extend(entry for entry, _ in self._doubts_from(run))
            if answer.choice == "promote":
                # "promote" with no item is rejected like an empty item, so that the parts stay unread.
                replies.proposals.extend(Proposal(item, run) for item in answer.items or [Item("")])
        return replies

    def _evidence(self, run: Sequence[Part]) -> dict[str, Any]:
        """The id hashes the whole text, since how it is folded depends on what else is unread."""
        evidence = {"source": str(run[0].section.ref), "log": "\n\n".join(part.text for part in run)}
        if self._topic:
            evidence["topic"] = self._topic
        return evidence

    def _ask(self, run: Sequence[Part], *, has_room: bool) -> Answer | None:
        sections = dict.fromkeys(part.section for part in run)
        settings = self._plan.start.settings.flush
        marked = [fact for section in sections for fact in facts_or_none(section, settings)]
        context = {
            "log": "\n".join(self._folder.fold(part) for part in run),
            "marked": [safe_excerpt(fact.text, _MAX_MARKED_CHARS) for fact in marked[:_MAX_MARKED]],
            "related": self._related.describe(run, has_room=has_room),
            "sections": self._memory.headings if has_room else list(map(title_in, self._memory.headings)),
            "may_be_stale": [f"{entry.id} {reason}" for entry, reason in self._doubts_from(run)],
        }
        context = {name: value for name, value in context.items() if value}
        return self._plan.ask(_KIND, _PROMPT, _CHOICES, self._evidence(run), context, self._memory.lines)

    def _doubts_from(self, run: Sequence[Part]) -> list[tuple[Entry, str]]:
        """Return the entries that `verify` finds overtaken by these parts, each with the reason."""
        refs = {str(part.section.ref) for part in run}
        shown = {entry.id for entry in self._memory.changeable}
        doubts = []
        for entry, findings in self._stale.items():
            for finding in findings:
                if finding.evidence[0].ref in refs and entry.id in shown:
                    doubts.append((entry, safe_excerpt(finding.reason, _MAX_DOUBT_CHARS)))
        return doubts[:_MAX_DOUBTS]
