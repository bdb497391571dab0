"""Having a judge read log sections for what nobody marked, and checking what it says it found."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from memgit.config import FlushSettings
from memgit.errors import MemgitError
from memgit.formats.entries import entry_id, read_stamp
from memgit.formats.logs import Section
from memgit.formats.refs import parse_ref, split_tags
from memgit.jobs.editing import clean_text, target_file
from memgit.jobs.flush.ledger import Ledger
from memgit.jobs.flush.marks import Fact, find_facts
from memgit.jobs.flush.promotion import Promoter
from memgit.jobs.topics import is_history
from memgit.layouts import Role
from memgit.meaning.grounding import find_ungrounded
from memgit.meaning.index import NeighbourIndex
from memgit.meaning.tokens import terms
from memgit.model import Entry, Item, Kind, excerpt
from memgit.plan import Plan, quoted
from memgit.secrets import HIDDEN, hide_secrets

MAX_PART_CHARS = 6000
_MAX_RELATED = 4
_MAX_SECTIONS = 20
_PROMPT = (
    "This is one section of the agent's daily log. Is anything in it worth keeping for weeks: a lesson or "
    "workaround, something built or published, an important finding, an idea that still matters, a milestone, or a "
    "newly urgent priority? Routine status is not. What is under `marked` is promoted anyway. `related` has entries "
    "that memory holds already: do not repeat one, but update it if this section has newer or fuller facts on its "
    "subject. If a `topic` is given, promote only what concerns it."
)
_CHOICES = {
    "promote": (
        "Give one item for each fact. `text` is one line of at most 240 characters that makes sense alone, or a whole "
        "row `| a | b |` for a section that is a table. `section` is one of `sections` without its columns, a new "
        "short title, or a file such as topics/deploys.md. `source` is this question's source. `replaces` is empty, or "
        "the id of the related entry that the text takes the place of."
    ),
    "skip": "Nothing here is worth keeping.",
}


class Part(NamedTuple):
    """A section, or a piece of a long one. A section that grows gets a new `key`, and is read again."""

    section: Section
    text: str
    key: str

    @property
    def day(self) -> date:
        return self.section.log.day


def unread_parts(sections: Sequence[Section], ledger: Ledger) -> list[Part]:
    parts = (Part(section, text, "r" + entry_id(text)[1:]) for section in sections for text in _cut(section.text))
    return [part for part in parts if not ledger.has(part.day, part.key)]


def read_parts(plan: Plan, parts: Sequence[Part], promoter: Promoter, ledger: Ledger, topic: str | None) -> list[Part]:
    """Ask about each part and promote what the answers give. Return the parts that remain unread."""
    memory = _Memory(plan)
    questions = [(part, memory.evidence(part, topic)) for part in parts]
    shown: dict[str, list[Part]] = {}
    for part in parts:
        shown.setdefault(str(part.section.ref), []).append(part)
    unread = []
    for part, evidence in questions:
        answer = plan.ask("promote", _PROMPT, _CHOICES, evidence)
        items = answer.items if answer and answer.choice == "promote" else ()
        facts = [_checked(plan, item, part, shown, evidence) for item in items]
        stored = [fact is not None and promoter.promote(fact) for fact in facts]
        # Under a topic the judge passed over everything else, so the section is still to be read for that.
        if answer and all(stored) and not topic:
            ledger.record(part.day, part.key)
        elif answer and all(stored):
            promoter.passed_over.append(part.day)
        else:
            unread.append(part)
    return unread


class _Memory:
    """The store before the run: what a question shows must not depend on other answers."""

    def __init__(self, plan: Plan) -> None:
        start = plan.start
        self._settings: FlushSettings = start.settings.flush
        entries = start.entries()
        self._entries = [e for e in entries if start.role(e.path) is Role.HOT or (e.sources and not is_history(e.path))]
        self._index = NeighbourIndex([entry.text for entry in self._entries])
        self._sections: list[str] = []
        for block in start.document(target_file(start, None)).blocks:
            if block.kind is Kind.HEADING and block.level > 1:
                self._sections.append(excerpt(block.title))
            elif block.kind is Kind.TABLE_HEADER and self._sections and "|" not in self._sections[-1]:
                self._sections[-1] += " " + excerpt(block.raw.partition("\n")[0], 100)

    def evidence(self, part: Part, topic: str | None) -> dict[str, Any]:
        near = (self._entries[n] for n in self._index.neighbours(part.text, _MAX_RELATED))
        related = [entry for entry in near if _is_related(entry, part.text)]
        evidence = {
            "source": str(part.section.ref),
            "log": part.text,
            "marked": [excerpt(hide_secrets(fact.text), 100) for fact in find_facts(part.section, self._settings)][:10],
            "related": [{"id": entry.id, "text": hide_secrets(entry.text)} for entry in related],
            "sections": self._sections[:_MAX_SECTIONS],
            "topic": topic,
        }
        return {key: value for key, value in evidence.items() if value}


def _is_related(entry: Entry, text: str) -> bool:
    """A judge may replace only an entry that it was shown whole, so a long one is not offered."""
    own = terms(entry.text)
    return len(entry.text) <= 600 and len(own & terms(text)) * 3 >= len(own)


def _checked(
    plan: Plan, item: Item, part: Part, shown: Mapping[str, Sequence[Part]], evidence: Mapping[str, Any]
) -> Fact | None:
    """Return the item as a fact, or report why it cannot be trusted."""
    text = read_stamp(" ".join(split_tags(item.text)[0].split()).removeprefix("- ")).body
    cited = shown.get(str(parse_ref(item.source)), [])
    related = {entry["id"]: entry["text"] for entry in evidence.get("related", ())}
    basis = "\n".join(f"{other.day}\n{other.section.heading}\n{other.text}" for other in cited)
    try:
        clean_text(text)
        clean_text(item.section or "none")
        file = target_file(plan.snapshot, item.section) if item.section.endswith(".md") else None
    except MemgitError as error:
        problem = error.message.removesuffix("; nothing changed")
    else:
        missing = find_ungrounded(text, f"{basis}\n{related.get(item.replaces, '')}")
        if not cited:
            problem = "it does not cite a section that the judge was shown"
        elif item.replaces and item.replaces not in related:
            problem = "it replaces an entry that the judge was not shown"
        elif missing:
            problem = f"{item.source} does not have {excerpt(', '.join(missing))}"
        elif HIDDEN in text or len(terms(text) & terms(f"{basis} {related.get(item.replaces, '')}")) * 4 < max(
            len(terms(text)), 1
        ):
            problem = f"{item.source} does not say this"
        else:
            title = "" if file else excerpt(re.split(r"[|\n]", item.section)[0].strip("# "), 60) or "Notes"
            source = part if part in cited else cited[0]
            return Fact(entry_id(text), source.section, title, text, None, item.replaces, file, tuple(plan.judged))
    message = f"the judge's {quoted(text)} was rejected: {problem}"
    plan.report("answer-rejected", message, path=part.section.log.path, line=part.section.line)
    return None


def _cut(text: str) -> Iterator[str]:
    """Yield pieces of bounded size, cut between lines where possible, and with no secret in them."""
    text = hide_secrets(text)
    while len(text) > MAX_PART_CHARS:
        end = text.rfind("\n", MAX_PART_CHARS // 2, MAX_PART_CHARS)
        end = end if end > 0 else MAX_PART_CHARS
        yield text[:end]
        text = text[end:].lstrip("\n")
    yield text
